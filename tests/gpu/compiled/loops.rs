//! Loops that a user writes, parallel or not.

use super::{Fetch, SIZES, alike, indices, launches_and_waits, noise, up};
use dxir::ndarray::{Array2, ArrayView2, Axis};
use dxir::{Flat, differentiable};

#[test]
fn sums_extrema_and_elementwise_work() {
    let f = both!(value_and_grad!(|x: &[f32], y: &[f32], scale: f32| {
        let top = x.iter().fold(-3.0_f32, |top, &x| top.max(x));
        x.iter().zip(y).map(|(x, y)| (x * y - top).exp() * scale).sum::<f32>()
    }));
    for n in SIZES {
        agree!(f, 2e-5, &noise::<f32>(n, 0)[..], &noise::<f32>(n, 1)[..]; 0.5);
    }
}

#[test]
fn a_stencil_and_a_gather_add_where_passes_meet() {
    let f = both!(value_and_grad!(|x: &[f64], at: &[usize]| {
        let mut sum = 0.0;
        for i in 1..x.len() {
            sum += (x[i] - x[i - 1]).powi(2);
        }
        for &i in at {
            if x[i] > -0.5 {
                sum += x[i].sin() * x[(i + 1) % x.len()];
            }
        }
        sum
    }));
    for n in SIZES {
        agree!(f, 1e-13, &noise::<f64>(n, 0)[..], &indices(2 * n, n)[..]);
    }
}

#[test]
fn a_scatter_keeps_huge_tiny_and_infinite_addends() {
    let f = both!(compile!(|x: &[f64], at: &[usize]| {
        let mut sums = vec![0.0; 8];
        for i in 0..x.len() {
            sums[at[i]] += x[i];
        }
        sums
    }));
    let inf = f64::INFINITY;
    let x = [1e308, 5e307, 5e-324, 1e-320, inf, 1.0, inf, -inf, f64::NAN, 2.0, -inf, 1.0, 1e-17];
    let at: [usize; 13] = [0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 6, 6];
    agree!(f, 0.0, &x[..], &at[..]);
}

#[test]
fn passes_that_depend_on_each_other_keep_their_order() {
    let f = both!(value_and_grad!(|x: &[f64]| {
        let (mut state, mut trail) = (0.1_f64, x.to_vec());
        for i in 1..x.len() {
            if x[i] > 0.0 {
                state = (state * x[i]).tanh() + 0.5;
            }
            trail[i] = trail[i - 1] * 0.5 + trail[i] * state;
        }
        trail.iter().map(|t| t * t).sum::<f64>()
    }));
    for n in [0, 1, 300] {
        agree!(f, 1e-12, &noise::<f64>(n, 0)[..]);
    }
}

#[test]
fn strides_that_only_the_call_tells_apart() {
    let f = both!(compile!(|x: &[f64], width: usize, stride: usize| {
        let mut y = vec![1.0; 40 * stride + width];
        for i in 0..40 {
            for j in 0..width {
                y[i * stride + j] = 0.5 * y[i * stride + j] - x[i];
            }
        }
        y
    }));
    for (width, stride) in [(9, 9), (9, 12), (9, 4), (3, 0)] {
        agree!(f, 1e-15, &noise::<f64>(40, 0)[..]; width, stride);
    }
}

#[test]
fn a_recurrence_down_each_column_is_one_launch() {
    let f = both!(compile!(|x: &[f64], width: usize, steps: usize| {
        let mut state = vec![0.5; width];
        for t in 0..steps {
            for j in 0..width {
                state[j] = (state[j] * x[t * width + j]).cos();
            }
        }
        state
    }));
    let x = noise::<f64>(20 * 37, 0);
    let on_device = up(&x);
    let counts = launches_and_waits(|| drop(f.1(&on_device, 37, 20)));
    assert!(counts.is_none_or(|(launches, _)| launches <= 2), "{counts:?}");
    agree!(f, 1e-14, &x[..]; 37, 20);
}

#[test]
fn steps_in_time_around_parallel_loops() {
    let f = both!(value_and_grad!(|start: &[f64], rate: f64, steps: usize| {
        let (mut u, mut energy) = (start.to_vec(), 0.0);
        for _ in 0..steps {
            let mean = u.iter().sum::<f64>() / 50.0;
            u = u.iter().map(|&u| u + rate * (mean - u * u)).collect();
            energy += mean * mean;
        }
        energy + u.iter().sum::<f64>()
    }));
    for (n, steps) in [(0, 2), (37, 0), (300, 5)] {
        agree!(f, 1e-12, &noise::<f64>(n, 0)[..]; 0.1, steps);
    }
}

#[test]
fn the_host_waits_only_for_what_steers_it() {
    let f = both!(compile!(|x: &[f64]| {
        let mut x = x.to_vec();
        while x.iter().map(|x| x * x).sum::<f64>() > 1.0 {
            x.iter_mut().for_each(|x| *x *= 0.5);
        }
        x
    }));
    agree!(f, 0.0, &noise::<f64>(300, 0)[..]);
    let x = up(&[3.0, 0.0][..]);
    assert!(launches_and_waits(|| drop(f.1(&x))).is_none_or(|(_, waits)| waits >= 3));
}

#[test]
fn arrays_broadcast_as_the_call_says() {
    let f = both!(value_and_grad!(|x: &Array2<f64>, shift: &Array2<f64>| {
        (x + shift).mapv(|y| y * y).sum_axis(Axis(0)).mapv(f64::sqrt).sum()
    }));
    let array = |rows, columns| {
        Array2::from_shape_vec((rows, columns), noise(rows * columns, rows)).unwrap()
    };
    for (rows, columns) in [(70, 9), (1, 9), (70, 1), (1, 1)] {
        agree!(f, 1e-13, &array(70, 9), &array(rows, columns));
    }
}

#[test]
fn a_product_that_is_written_as_loops() {
    let (cpu, gpu) = both!(grad!(|a: ArrayView2<f64>, x: &[f64]| {
        let mut sum = 0.0;
        for i in 0..a.nrows() {
            let mut row = 0.0;
            for j in 0..a.ncols() {
                row += a[[i, j]] * x[j];
            }
            sum += row.tanh();
        }
        sum
    }));
    for (rows, columns) in [(0, 3), (3, 0), (5, 3), (41, 77)] {
        let a = Array2::from_shape_vec((rows, columns), noise(rows * columns, 0)).unwrap();
        let x = noise(columns, 1);
        alike(&gpu(&up(&a), &up(&x)).floats(), &cpu(a.view(), &x).to_flat(), 1e-13);
    }
}

#[test]
fn forces_between_pairs_and_sums_down_columns() {
    let f = both!(compile!(|x: &[f64], table: &Array2<f64>| {
        let mut force = vec![0.0; x.len()];
        for i in 0..x.len() {
            for j in 0..x.len() {
                let pull = (x[j] - x[i]).tanh() * x[i];
                force[i] += pull;
                force[j] -= pull;
            }
        }
        (force, table.sum_axis(Axis(0)))
    }));
    for (n, rows) in [(0, 0), (1, 1), (37, 5000)] {
        agree!(
            f,
            1e-12,
            &noise::<f64>(n, 0)[..],
            &Array2::from_shape_vec((rows, 3), noise(rows * 3, 1)).unwrap()
        );
    }
}

#[differentiable]
#[derive(Clone, Debug, PartialEq)]
struct Swarm {
    places: Vec<(f64, [f32; 2])>,
    rows: Vec<Vec<f64>>,
    moves: u32,
    pace: Option<f64>,
}

#[test]
fn mutable_parameters_and_buffers() {
    let weights: [f64; 2] = [0.5, 2.0];
    let (cpu, gpu) = both!(compile!(|swarm: &mut Swarm, total: &mut [f64]| {
        for place in &mut swarm.places {
            place.0 += f64::from(place.1[0]) * swarm.pace.unwrap_or(weights[0]);
        }
        for (i, row) in swarm.rows.iter().enumerate() {
            total[i] += row.iter().sum::<f64>() * weights[i % 2];
        }
        swarm.places.push((1.0, [2.0, 3.0]));
        swarm.moves += 1;
    }));
    let places = noise(40, 0).into_iter().map(|x: f64| (x, [x as f32, 0.0])).collect();
    let rows = vec![vec![1.0, 2.0], vec![], vec![0.25; 300]];
    let (mut swarm, mut total) = (Swarm { places, rows, moves: 7, pace: None }, vec![1.0; 3]);
    let (mut on_device, mut device_total) = (up(&swarm), up(&total));
    for _ in 0..2 {
        cpu(&mut swarm, &mut total);
        gpu(&mut on_device, &mut device_total);
    }
    assert_eq!((on_device.to_host().unwrap(), device_total.to_host().unwrap()), (swarm, total));

    let slopes = dxir::grad_into!(|x: &[f32]| x.iter().map(|x| x * x).sum::<f32>(), target = gpu);
    let mut buffer = up(&[0.0_f32; 2][..]);
    assert_eq!(slopes(&up(&[1.0, 2.0][..]), &mut buffer).floats(), [5.0]);
    assert_eq!(buffer.floats(), [2.0, 4.0]);
}

/// With a width of 0, no pass gets to `width - 1`, though the host sizes memory by it.
#[test]
fn a_count_that_a_branch_guards_takes_no_room() {
    let f = both!(value_and_grad!(|x: &[f64], width: usize| {
        let (mut sum, mut state) = (0.0, 0.3_f64);
        for i in 0..x.len() {
            if width == 0 || x[i] < 0.0 {
                continue;
            }
            for j in 0..width - 1 {
                sum += (x[j] * x[i]).sin();
            }
        }
        for &x in x {
            if width > 0 {
                let mut row = vec![x; width - 1];
                for j in 1..row.len() {
                    row[j] = row[j - 1].sin();
                }
                sum += row.iter().sum::<f64>();
            }
        }
        for _ in x {
            if width > 0 && state > 0.0 {
                for j in 0..width - 1 {
                    state = (state * x[j]).cos();
                }
            }
        }
        sum + state
    }));
    for (n, width) in [(0, 0), (37, 0), (37, 1), (37, 9)] {
        agree!(f, 1e-12, &noise::<f64>(n, 0)[..]; width);
    }
}

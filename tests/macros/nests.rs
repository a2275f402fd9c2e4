//! Nests and recursions that are compiled in several versions, on both sides of each guard.

use dxir::{differentiable, grad, jacobian, value_and_grad};
use support::{agree, close, numbers, outcome};

#[test]
fn lanes_go_across_points_and_skip_what_was_not_nearest() {
    let sizes =
        [(0, 2, 2), (15, 3, 2), (16, 1, 1), (41, 3, 5), (77, 4, 0), (70, 9, 3), (17, 2, 300)];
    for (count, centres, width) in sizes {
        let points = &numbers(count * width, 0.3)[..];
        let (compiled, plain) = both!(|w: &[f64]| {
            let mut sum = 0.0;
            for i in 0..count {
                let mut nearest: f64 = 1e3;
                for j in 0..centres {
                    let apart = |k: usize| points[i * width + k] - w[j * width + k];
                    nearest = nearest.min((0..width).map(|k| apart(k) * apart(k)).sum::<f64>());
                }
                sum += nearest / (1 + width * count) as f64;
            }
            sum
        });
        let w = Vec::from_iter((0..centres * width).map(|at| (0.37 * (at * at) as f64).cos()));
        agree(compiled(&w), plain, &w);
    }
}

#[test]
fn a_row_that_is_not_there_is_not_copied() {
    let total = |points: &[f64], centres: usize, width: usize| {
        let slopes = grad!(|w: &[f64]| {
            let mut sum = 0.0;
            for i in 0..1 << 20 {
                for j in 0..centres {
                    let term = |k: usize| points[i * width + k] * w[j * width + k];
                    sum += (0..width).map(term).sum::<f64>().sin();
                }
            }
            sum
        });
        outcome(|| slopes(&[1.0; 6]))
    };
    assert_eq!(total(&[], 0, 3), Ok(vec![0.0; 6]));
    assert!(total(&[1.0; 60], 2, 3).unwrap_err().message.starts_with("index out of bounds"));
}

#[test]
fn an_absent_element_meets_an_infinite_slope_in_a_nest() {
    let columns = jacobian!(
        |x: &[f64]| {
            let mut y = x.to_vec();
            for _ in 0..x.len() - 1 {
                for i in 0..y.len() {
                    y[i] = y[i].sqrt();
                }
            }
            y
        },
        mode = forward
    );
    let diagonal =
        |first: f64| dxir::ndarray::array![[first, 0., 0.], [0., 0.25, 0.], [0., 0., 0.03125]];
    assert_eq!(columns(&[1.0, 1.0, 16.0]), diagonal(0.25));
    assert_eq!(columns(&[0.0, 1.0, 16.0]), diagonal(f64::INFINITY));

    let last = grad!(|x: &[f64]| {
        let mut y = x.to_vec();
        for _ in 0..x.len() - 1 {
            y.iter_mut().for_each(|y| *y = y.sqrt());
        }
        y[2]
    });
    assert_eq!(last(&[4.0, 1.0, 16.0]), [0.0, 0.0, 0.03125]);
    assert_eq!(last(&[0.0, -1.0, 16.0]), [0.0, 0.0, 0.03125]);
}

#[test]
fn rows_of_a_state_are_saved_side_by_side() {
    for (steps, layers, width) in [(0, 1, 1), (3, 2, 1), (2, 1, 7), (3, 2, 37), (9000, 2, 4)] {
        let (compiled, plain) = both!(|w: &[f64]| {
            let mut state = vec![0.1; 2 * layers * width];
            for t in 0..steps {
                for layer in 0..layers {
                    for i in 0..width {
                        let (fast, slow) = (2 * layer * width + i, (2 * layer + 1) * width + i);
                        let next = f64::sin(w[i] * state[fast] + state[slow] + t as f64);
                        state[slow] = 0.5 * state[slow] + 0.1 * next * w[width + layer];
                        state[fast] = 0.5 * next;
                    }
                }
            }
            state.iter().sum::<f64>()
        });
        let w = numbers(width + layers, 0.9);
        agree(compiled(&w), plain, &w);
    }
}

/// Counts the leaves in `visits`, so that their order matters.
#[differentiable]
fn walk(w: &[f64], depth: usize, x: f64, visits: &mut [usize]) -> f64 {
    if depth < 2 {
        visits[depth] += 1;
        return x * w[visits[depth] % w.len()];
    }
    let left = walk(w, depth - 1, 0.9 * x + 0.1 * w[0], visits);
    0.5 * (left + walk(w, depth - 2, x * w[1] + 0.1 * left.sin(), visits))
}

/// The deepest one fills several chunks.
#[test]
fn a_branching_recursion_is_unfolded_and_cut_into_chunks() {
    let compiled = value_and_grad!(|w: &[f64], depth: usize| walk(w, depth, 1.0, &mut [0; 2]));
    let w = [0.8, 0.9, 1.1];
    for depth in [0, 1, 2, 3, 4, 5, 6, 11, 25] {
        agree(compiled(&w, depth), |w| walk(w, depth, 1.0, &mut [0; 2]), &w);
    }
}

#[differentiable]
fn power(x: f64, n: usize) -> f64 {
    if n == 0 { 1.0 } else { x * power(x, n - 1) }
}

#[test]
fn a_deep_recursion_keeps_its_stack_across_chunks() {
    let (x, n) = (1.000_001, 1_000_000);
    close(grad!(power)(x, n), n as f64 * x.powi(n as i32 - 1), 1e-9);
}

#[test]
fn what_a_loop_does_on_its_way_out_is_done_after_it() {
    for most in [0, 1, 3, 1000] {
        let (compiled, plain) = both!(|w: &[f64]| {
            let mut x = [w[0], w[1]];
            for _ in 0..most {
                let next = [x[0] + 0.1 * x[1], x[1] - 0.1 * x[0] * x[0] - w[2]];
                if next[0] < 0.0 {
                    return x[0] / x[1];
                }
                x = next;
            }
            w[2]
        });
        for w in [[1.0, 0.5, 0.2], [0.01, -1.0, 0.2]] {
            agree(compiled(&w), plain, &w);
        }
    }
}

#[test]
fn a_branch_chooses_a_row_or_only_an_index() {
    let (rows, picks) = (&[[1.0, 2.0], [3.0, 5.0], [7.0, 11.0]][..], &[2_usize, 0, 1, 1][..]);
    check_slice!(
        |w: &[f64]| {
            let (rows, picks): (&[[f64; 2]], &[usize]) = (rows, picks);
            let mut sum = 0.0;
            for i in 0..w.len() {
                let row = if i % 2 == 0 { rows[picks[i]] } else { [w[i], w[0].sin()] };
                let at = if w[i] > 0.0 { picks[picks[i]].min(i) } else { i };
                sum += row[0] * row[1] * w[at];
            }
            sum
        },
        [0.5, -1.0, 2.0, 0.25],
    );
}

#[test]
fn a_nest_whose_index_cancels_a_counter() {
    let (x, width) = (&numbers(60, 0.1)[..], std::hint::black_box(3_usize));
    check_slice!(
        |w: &[f64]| {
            let mut sum = 0.0;
            for i in 0..x.len() / width {
                for j in 0..w.len() {
                    let term =
                        |k: usize| x[(j * width + 1 + i * width + k) - (j * width + 1)] * w[j];
                    sum += (0..width).map(term).sum::<f64>().sin();
                }
            }
            sum
        },
        [0.5, -1.0],
    );
}

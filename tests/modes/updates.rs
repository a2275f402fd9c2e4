//! `&mut` slices, which compiled code updates where they lie if nothing can panic by then.

use dxir::ndarray::{Array1, array};
use dxir::{compile, differentiable, value_and_grad};
use support::{near, numbers, panic_of};

/// Checks a closure of two mutable slices and one more against plain Rust, at several lengths.
macro_rules! check {
    (|$a:ident, $b:ident, $x:ident| $body:expr) => {{
        let plain = |$a: &mut [f64], $b: &mut Vec<f64>, $x: &[f64]| -> f64 { $body };
        let compiled = compile!(|$a: &mut [f64], $b: &mut Vec<f64>, $x: &[f64]| -> f64 { $body });
        for count in [0, 1, 4, 37] {
            let [mut a, mut b, x] = [0.0, 0.3, 0.7].map(|seed| numbers(count, seed));
            let (mut its_a, mut its_b) = (a.clone(), b.clone());
            near([&compiled(&mut its_a, &mut its_b, &x)], [&plain(&mut a, &mut b, &x)], 1e-13);
            near(&its_a, &a, 1e-13);
            near(&its_b, &b, 1e-13);
        }
    }};
}

#[test]
fn old_values_are_read_before_they_go() {
    check!(|a, b, x| {
        a.iter_mut().zip(b.iter_mut()).for_each(|(a, b)| std::mem::swap(a, b));
        x.len() as f64
    });
    check!(|a, b, x| {
        let old = a.to_vec();
        a.iter_mut().zip(x).for_each(|(a, x)| *a = *a * x + 1.0);
        let total = old.iter().rev().zip(a.iter()).map(|(old, new)| old * new).sum();
        *b = old;
        total
    });
    check!(|a, b, x| {
        let mut sum = 0.0;
        for a in a.iter_mut().rev() {
            sum += *a;
            *a = sum;
        }
        if x.len() > 2 {
            b.fill(sum);
        }
        a.iter().chain(b.iter()).sum()
    });
}

#[test]
fn the_fields_of_a_struct() {
    #[differentiable]
    #[derive(Clone, Debug, PartialEq)]
    struct Swarm {
        places: Vec<[f64; 1]>,
        masses: Vec<f32>,
        wind: [f64; 2],
    }
    #[differentiable]
    fn drift(swarm: &mut Swarm, time: f64) -> f64 {
        let wind = swarm.wind;
        swarm.places.iter_mut().for_each(|at| at[0] += time * wind[0]);
        swarm.masses.iter_mut().for_each(|mass| *mass *= 0.5);
        swarm.wind = [wind[1], wind[0]];
        swarm.places.iter().map(|at| at[0] * at[0]).sum()
    }
    let mut swarm = Swarm { places: vec![[1.0], [3.0]], masses: vec![8.0], wind: [1.0, -1.0] };
    let mut expected = swarm.clone();
    assert_eq!(compile!(drift)(&mut swarm, 2.0), drift(&mut expected, 2.0));
    assert_eq!(value_and_grad!(drift)(&mut swarm, 2.0), (drift(&mut expected, 2.0), -8.0));
    assert_eq!(swarm, expected);
}

#[test]
fn a_panic_leaves_a_slice_as_it_was() {
    let before = numbers(37, 0.0);
    let mut y = before.clone();
    let in_the_loop = compile!(|y: &mut [f64], x: &[f64], at: &[usize]| {
        y.iter_mut().zip(at).for_each(|(y, &at)| *y = x[at]);
    });
    panic_of(|| in_the_loop(&mut y, &[1.0], &[0, 0, 1]));
    let after_it = compile!(|y: &mut [f64], x: f64| {
        y.fill(x);
        assert!(x > 0.0);
    });
    panic_of(|| after_it(&mut y, -1.0));
    let out_of_memory = compile!(|y: &mut [f64], count: usize| {
        y.iter_mut().for_each(|y| *y = y.sin());
        let mut sums = vec![y.iter().sum::<f64>(); count];
        sums.iter_mut().fold(0.0, |sum, it| sum + std::mem::replace(it, sum));
        sums.iter().rev().fold(0.0, |sum, it| sum * it + 1.0)
    });
    panic_of(|| out_of_memory(&mut y, 1 << 61));
    let too_long_a_result = compile!(|y: &mut [f64], count: usize| {
        let zeros = vec![0.0; count];
        y.iter_mut().for_each(|y| *y += 1.0);
        zeros
    });
    panic_of(|| too_long_a_result(&mut y, 1 << 61));
    assert_eq!(y, before);

    let beside_an_array = compile!(|y: &mut [f64], a: &mut Array1<f64>, at: usize| {
        a[0] = 5.0;
        a[at] = 6.0;
        y.fill(1.0);
    });
    let mut a = array![1.0, 2.0];
    panic_of(|| beside_an_array(&mut y, &mut a, 2));
    assert!(y == before && a[0].is_nan());
}

#[test]
fn a_body_that_may_leave_early_can_end_in_a_statement() {
    let mut y = [1.0, -2.0, 3.0];
    compile!(|y: &mut [f64]| {
        assert!(y.len() == 3);
        y[0] = 4.0;
    })(&mut y);
    compile!(|y: &mut [f64]| {
        for y in y.iter_mut() {
            if *y < 0.0 {
                break;
            }
            *y += 1.0;
        }
        y[2] = 0.0;
    })(&mut y);
    assert_eq!(y, [5.0, -2.0, 0.0]);

    let inside_an_option = compile!(|y: &mut [f64], at: usize| {
        y.get(at).copied().map(|value| {
            assert!(value > 0.0);
            y[2] = value;
        })
    });
    assert_eq!((inside_an_option(&mut y, 0), inside_an_option(&mut y, 3)), (Some(()), None));
    assert_eq!(y[2], 5.0);

    let only_a_capture = compile!(|at: usize| {
        if at < 3 {
            y[at]
        } else {
            panic!("too far");
        }
    });
    assert_eq!(only_a_capture(1), -2.0);
}

//! `vmap!` of scalar programs, at one thread for each item.

use super::{Fetch, SIZES, indices, launches_and_waits, noise, up};
use dxir::{differentiable, grad};

#[differentiable]
fn miss(angle: f32, speed: f32) -> f32 {
    let (mut x, mut y) = (0.0, 2.0);
    let (mut across, mut rise) = (speed * angle.cos(), speed * angle.sin());
    for _ in 0..38 {
        across -= 0.24 * across * 0.025;
        rise -= (9.81 + 0.24 * rise) * 0.025;
        x += across * 0.025;
        y += rise * 0.025;
    }
    (x - 4.6) * (x - 4.6) + (y - 3.05) * (y - 3.05)
}

#[test]
fn free_throws() {
    let closed = both!(vmap!(grad!(|angle: f32, speed: f32| miss(angle, speed))));
    let looped = both!(vmap!(grad!(|angle: f32, speed: f32| miss(angle, speed)), coarsen = false));
    let items = up(&[1.0_f32; 9][..]);
    assert!(launches_and_waits(|| drop(looped.1(&items, &items))).is_none_or(|it| it == (1, 0)));
    for n in SIZES {
        let (angles, speeds) = (noise::<f32>(n, 0), noise::<f32>(n, 1));
        agree!(closed, 1e-5, &angles[..], &speeds[..]);
        agree!(looped, 1e-5, &angles[..], &speeds[..]);
    }
}

#[test]
fn loops_whose_counts_differ_between_items() {
    let f = both!(vmap!(grad!(|x: f64, count: usize| {
        let mut y = x;
        for _ in 0..count {
            y = if y > 0.0 { (y * x).cos() } else { y * y + 0.1 };
        }
        while y.abs() < 50.0 {
            y = y * y + 1.5;
        }
        y.ln()
    })));
    for n in [0, 1, 300] {
        agree!(f, 1e-11, &noise::<f64>(n, 0)[..], &indices(n, 23)[..]);
    }
}

#[test]
fn items_with_arrays_of_their_own() {
    let size: usize = std::hint::black_box(5);
    let f = both!(vmap!(grad!(|start: [f64; 3]| {
        let mut state: Vec<f64> = (0..size).map(|i| start[i % 3]).collect();
        for _ in 0..size {
            state = (0..size).map(|i| (state[i] * state[(i + 1) % size]).sin() + 0.5).collect();
        }
        state.iter().sum::<f64>()
    })));
    for n in [0, 1, 300] {
        let starts: Vec<_> = noise::<f64>(n, 0).into_iter().map(|x| [x, 0.5 - x, x * x]).collect();
        agree!(f, 1e-12, &starts[..]);
    }
}

/// Against `std`, relative to each result.
#[test]
fn elementary_functions() {
    macro_rules! all {
        ($x:ident, $y:ident) => {
            [
                $x.exp(),
                $x.exp_m1(),
                $x.exp2(),
                $x.ln(),
                $x.ln_1p(),
                $x.log2(),
                $x.log10(),
                $x.sqrt(),
                $x.cbrt(),
                $x.powf($y),
                $x.powi($y as i32 % 9),
                $x.hypot($y),
                $x.sinh(),
                $x.cosh(),
                $x.tanh(),
                $x.asinh(),
                $x.asin(),
                $x.acos(),
                $x.atan(),
                $x.atan2($y),
                $x.round(),
                $x.floor(),
                $x.sin(),
                $x.cos(),
                $x.tan(),
            ]
        };
    }
    dxir_mock_cuda::install();
    let f = dxir::vmap!(
        |x: f64, y: f64| [
            x.exp(),
            x.exp_m1(),
            x.exp2(),
            x.ln(),
            x.ln_1p(),
            x.log2(),
            x.log10(),
            x.sqrt(),
            x.cbrt(),
            x.powf(y),
            x.powi(y as i32 % 9),
            x.hypot(y),
            x.sinh(),
            x.cosh(),
            x.tanh(),
            x.asinh(),
            x.asin(),
            x.acos(),
            x.atan(),
            x.atan2(y),
            x.round(),
            x.floor(),
            x.sin(),
            x.cos(),
            x.tan(),
        ],
        target = gpu
    );
    let sizes = [
        0.0,
        5e-324,
        1e-200,
        1e-5,
        0.3,
        0.5,
        0.999,
        1.0,
        2.0,
        3.0,
        8.0,
        21.5,
        710.0,
        3e8,
        f64::INFINITY,
    ];
    let numbers: Vec<f64> = sizes.iter().flat_map(|&x| [x, -x]).chain([f64::NAN]).collect();
    let (xs, ys): (Vec<f64>, Vec<f64>) =
        numbers.iter().flat_map(|&x| numbers.iter().map(move |&y| (x, y))).unzip();
    let found = f(&up(&xs), &up(&ys)).to_host().unwrap();
    for ((x, y), found) in xs.into_iter().zip(ys).zip(found) {
        for (at, (found, expected)) in found.into_iter().zip(all!(x, y)).enumerate() {
            // The error of `powf` grows with the logarithm of its result.
            let units =
                if at == 9 { 4.0 + 2.0 * expected.abs().ln().abs().min(745.0) } else { 4.0 };
            let is_close =
                (found - expected).abs() <= (units * f64::EPSILON * expected.abs()).max(5e-324);
            let is_same = found == expected || found.is_nan() && expected.is_nan();
            assert!(
                is_same || is_close && expected.is_finite(),
                "function {at} of {x}, {y} is {found}, not {expected}"
            );
        }
    }

    let sine = dxir::vmap!(|x: f32| x.sin(), target = gpu);
    let found = sine(&up(&[1e8, 1e30][..])).floats();
    assert!((found[0] - 1e8_f64.sin()).abs() < 1e-7 && found[1].is_nan());
}

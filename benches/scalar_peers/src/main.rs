//! Times the gradients of the free throw and of the damped swish in `num-dual` and `ad_trait`.

use ad_trait::forward_ad::adfn::adfn;
use ad_trait::reverse_ad::adr::adr;
use ad_trait::{AD, F64};
use nalgebra::{SVector, U2};
use num_dual::{Dual32, DualNum, DualVec};
use simba::scalar::ComplexField;
use std::convert::identity;
use std::hint::black_box;
use std::time::Instant;

/// The programs of `benches/src/programs`. `$number` makes a constant of the library's type, and
/// `$plain` one that it can multiply by or add.
macro_rules! free_throw {
    ($angle:expr, $speed:expr, $number:expr, $plain:expr) => {{
        let (mut x, mut y) = ($number(0.0), $number(2.0));
        let (mut vx, mut vy) = ($speed * $angle.cos(), $speed * $angle.sin());
        for _ in 0..38 {
            vx -= vx * $plain(0.24) * $plain(0.025);
            vy -= (vy * $plain(0.24) + $plain(9.81)) * $plain(0.025);
            x += vx * $plain(0.025);
            y += vy * $plain(0.025);
        }
        let (wide, high) = (x - $plain(4.6), y - $plain(3.05));
        wide * wide + high * high
    }};
}

macro_rules! swish {
    ($x:expr, $plain:expr) => {{
        let softplus = ($x.exp() + $plain(1.0)).ln();
        $x / ((-$x).exp() + $plain(1.0)) / (softplus + $plain(1.0)).sqrt()
    }};
}

/// Prints the least time of a call, once its result is that of central differences of `function`.
fn time<const N: usize>(
    label: [&str; 2],
    point: [f64; N],
    function: fn([f64; N]) -> f64,
    gradient: impl Fn([f64; N]) -> [f64; N],
) {
    for (at, slope) in gradient(point).into_iter().enumerate() {
        let moved = |by: f64| function(std::array::from_fn(|i| point[i] + by * f64::from(i == at)));
        let expected = (moved(1e-6) - moved(-1e-6)) / 2e-6;
        assert!((slope - expected).abs() <= 1e-4 * expected.abs(), "{slope} is not {expected}");
    }
    let round = |_| {
        let start = Instant::now();
        (0..2000).for_each(|_| _ = black_box(gradient(black_box(point))));
        start.elapsed().as_secs_f64() / 2000.0
    };
    let least = (0..50).map(round).fold(f64::INFINITY, f64::min);
    println!("| {} | {} | {:.1} ns |", label[0], label[1], least * 1e9);
}

fn main() {
    println!("| case | library | gradient |\n|---|---|--:|");
    let (point, plain) = ([0.62, 6.4], |[a, s]: [f64; 2]| free_throw!(a, s, f64::from, f64::from));
    time(["free_throw", "num-dual, f32"], point, plain, |point| {
        let miss = |v: SVector<DualVec<f32, U2>, 2>| {
            free_throw!(v[0], v[1], DualVec::from_re, identity::<f32>)
        };
        num_dual::gradient(miss, &point.map(|x| x as f32).into()).1.map(f64::from).into()
    });
    time(["free_throw", "ad_trait, forward, f64"], point, plain, |[angle, speed]| {
        let (angle, speed) = (adfn::new(angle, [1.0, 0.0]), adfn::new(speed, [0.0, 1.0]));
        free_throw!(angle, speed, adfn::<2>::constant, F64).tangent()
    });
    time(["free_throw", "ad_trait, reverse, f64"], point, plain, |[angle, speed]| {
        let (angle, speed) = (adr::new_variable(angle, true), adr::new_variable(speed, false));
        let slopes = free_throw!(angle, speed, adr::constant, F64).get_backwards_mode_grad();
        [slopes.wrt(&angle), slopes.wrt(&speed)]
    });

    let (point, plain) = ([1.75], |[x]: [f64; 1]| swish!(x, f64::from));
    time(["swish", "num-dual, f32"], point, plain, |[x]| {
        let x = Dual32::new(x as f32, 1.0);
        [swish!(x, identity::<f32>).eps.into()]
    });
    time(["swish", "ad_trait, forward, f64"], point, plain, |[x]| {
        let x = adfn::new(x, [1.0]);
        swish!(x, F64).tangent()
    });
    time(["swish", "ad_trait, reverse, f64"], point, plain, |[x]| {
        let x = adr::new_variable(x, true);
        [swish!(x, F64).get_backwards_mode_grad().wrt(&x)]
    });
}

//! The inputs of every program, and the printing of its results. This file is compiled only in
//! generated crates.

use crate::dual::Dual;

/// The length of `v`, `data` and `order`, which no generated index reaches.
const LENGTH: usize = 120;

/// The values of `n`, `m` and `steps`.
const SIZES: [[usize; 3]; 7] =
    [[0, 2, 1], [1, 0, 2], [2, 1, 0], [7, 5, 3], [37, 3, 20], [16, 19, 64], [5, 4, 301]];

/// What a program reads besides its parameters.
pub struct Captures<'a, F> {
    pub data: &'a [F],
    pub order: &'a [usize],
    pub sizes: [usize; 3],
}

/// A program's value, and its slope along a direction. Both the point and the direction hold `x`,
/// `y`, `p` and `v`.
pub type Derived = fn(&[f64], &[f64], &Captures<f64>) -> Dual;

/// A program in plain Rust.
pub type Plain = fn(&[Dual], &Captures<Dual>) -> Dual;

/// A value and a gradient, as the value and the slope along `direction`.
pub fn along(
    (value, (dx, dy, dv, dp)): (f64, (f64, f64, Vec<f64>, [f64; 3])),
    direction: &[f64],
) -> Dual {
    let gradient = [&[dx, dy][..], &dp, &dv].concat();
    Dual(value, gradient.iter().zip(direction).map(|(slope, step)| slope * step).sum())
}

/// Numbers in (-2, 2) with no pattern.
fn numbers(seed: u64, count: usize) -> Vec<f64> {
    let mut state = seed.wrapping_mul(0x9E37_79B9_7F4A_7C15) | 1;
    let next = |_| {
        state =
            state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 11) as f64 / (1_u64 << 51) as f64 - 2.0
    };
    (0..count).map(next).collect()
}

/// Prints the sizes, the way, the value and the slope, for each way and each size.
pub fn run(seed: u64, derived: &[(&str, Derived)], plain: Option<Plain>) {
    for sizes @ [n, m, steps] in SIZES {
        let key = seed * 1000 + n as u64 * 4;
        let [point, direction] = [key, key + 1].map(|key| numbers(key, 5 + LENGTH));
        let [data, order] = [key + 2, key + 3].map(|key| numbers(key, LENGTH));
        let order: Vec<_> = order.iter().map(|number| (number.abs() * 4.0) as usize).collect();
        let print = |way: &str, Dual(value, slope)| {
            println!("n = {n}, m = {m}, steps = {steps};{way};{value:?};{slope:?}");
        };
        for (way, derived) in derived {
            print(
                way,
                derived(&point, &direction, &Captures { data: &data, order: &order, sizes }),
            );
        }

        let Some(plain) = plain else { continue };
        let data: Vec<_> = data.iter().map(|&value| Dual(value, 0.0)).collect();
        let moved = |by: f64| {
            let pairs = point.iter().zip(&direction);
            let point: Vec<_> = pairs.map(|(&at, &along)| Dual(at + by * along, along)).collect();
            plain(&point, &Captures { data: &data, order: &order, sizes })
        };
        let exact = moved(0.0);
        let differences =
            |step: f64| Dual(exact.0, (moved(step).0 - moved(-step).0) / (2.0 * step));
        print("plain", exact);
        print("above", moved(1e-13));
        print("below", moved(-1e-13));
        print("wide differences", differences(1e-6));
        print("differences", differences(1e-7));
    }
}

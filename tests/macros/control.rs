//! Variables, branches and loops.

use proptest::prelude::*;
use support::{agree, seeded};

#[test]
fn counted_loops() {
    check_counted!(|x: f64, n: usize| {
        let (mut a, mut b) = (x, 1.0);
        for _ in 0..n {
            (a, b) = (b * a.sin(), a + 0.5 * b);
        }
        a * b
    });
    check_counted!(|mut x: f64, n: u8| {
        for i in 1..=n {
            for j in (0..i).rev().step_by(3) {
                x -= 0.01 * (x * j as f64).cos();
            }
        }
        x
    });
}

#[test]
fn a_loop_reads_its_bounds_once() {
    #![allow(clippy::mut_range_bound)]
    check_counted!(|x: f64, mut n: i32| {
        let mut y = x;
        for mut i in -1..n {
            i += 2;
            n += i;
            y = (y * x).sin() + 0.01 * n as f64;
        }
        y
    });
}

#[test]
fn branches_in_loops() {
    check_counted!(|x: f64, n: u32| {
        let (mut y, mut hits) = (x, 0);
        for i in 0..n {
            if i % 3 == 0 && y < 2.0 {
                y *= 1.0 + x;
                hits += 1;
            } else if y > 1.5 || hits > 4 {
                y = y.ln() + x;
            }
        }
        y * hits as f64 + x
    });
}

/// Each adaptor and each order of them, weighted so that the order of the items shows.
macro_rules! ranges {
    ($($name:ident: $ty:ty, $number:expr;)*) => {$(
        #[test]
        fn $name() {
            let (compiled, plain) = both!(|x: f64, a: $ty, b: $ty, step: usize| {
                let mut y = x;
                for i in a..b { y = 0.99 * y + x * (i % 101) as f64; }
                for i in (a..=b).rev() { y = 0.99 * y + x * (i % 101) as f64; }
                for i in (a..=b).step_by(step) { y = 0.99 * y + x * (i % 101) as f64; }
                for i in (a..b).step_by(step).rev() { y = 0.99 * y + x * (i % 101) as f64; }
                for i in (a..b).rev().step_by(step).step_by(2) { y = 0.99 * y + x * (i % 101) as f64; }
                y
            });
            proptest!(seeded(300), |(a in $number, b in $number, step in 1..9usize)| {
                let (value, slope) = compiled(1.0, a, b, step);
                prop_assert_eq!(value, plain(1.0, a, b, step));
                prop_assert!((slope - value).abs() < 1e-9);
            });
        }
    )*};
}

ranges! {
    ranges_of_i8: i8, prop_oneof![any::<i8>(), Just(i8::MIN), Just(i8::MAX)];
    ranges_of_u8: u8, prop_oneof![any::<u8>(), Just(0), Just(u8::MAX)];
    ranges_at_the_end_of_usize: usize, usize::MAX - 20..=usize::MAX;
}

#[test]
#[allow(clippy::needless_late_init)]
fn blocks_shadowing_and_late_initialisation() {
    let (compiled, plain) = both!(|x: f64, y: f64| -> f64 {
        let z = {
            let x = x * y;
            let x: f64 = x.sin();
            x + y
        };
        let (near, far);
        let picked: f64;
        if x < y && {
            picked = x * z;
            picked > 0.0
        } {
            (near, far) = (picked, y);
        } else {
            near = y;
            far = x * x;
        }
        let mut nested = (near, (far, 2));
        nested.1.0 *= nested.0;
        let (first, (.., count)) = nested;
        let r = &nested.1.0;
        first + *r * count as f64 + r * x
    });
    for point in [[0.3, 1.2], [-0.3, 1.2], [2.0, 0.4]] {
        let (value, (dx, dy)) = compiled(point[0], point[1]);
        agree((value, [dx, dy]), |at| plain(at[0], at[1]), &point);
    }
}

#[test]
fn conditions_short_circuit() {
    let f = dxir::grad!(|v: &[f64], i: usize| {
        if i < v.len() && v[i] > 0.0 {
            v[i] * v[i]
        } else if v.is_empty() || v[0] > 0.0 {
            0.0
        } else {
            v[0]
        }
    });
    assert_eq!([f(&[3.0], 0), f(&[-3.0], 5), f(&[], 0)], [vec![6.0], vec![1.0], vec![]]);
}

#[test]
fn long_chains_are_ordinary() {
    macro_rules! doubled {
        ($x:ident [$($terms:tt)*]) => { dxir::grad!(|$x: f64| $x $($terms)*) };
        ($x:ident [$($terms:tt)*] twice $($more:tt)*) => { doubled!($x [$($terms)* $($terms)*] $($more)*) };
    }
    let f = doubled!(x [+ x * x] twice twice twice twice twice twice twice twice twice);
    assert_eq!(f(1.0), 1025.0);
}

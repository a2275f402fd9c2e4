//! Constants: those that fold, and those that must not be taken for them.

use dxir::{grad, source};

const N: usize = 2;
const GRAVITY: f32 = 9.81;
const STEPS: u32 = 19 * N as u32;
const DT: f32 = 1.0 / (STEPS + 2) as f32;
const HOOP: (f32, [f32; 2]) = (4.6, [0.0, 3.05]);

#[test]
#[allow(clippy::approx_constant)]
fn every_spelling_prints_the_same_bytes() {
    let literal = source!(grad!(|mut v: f32| {
        for _ in 0..38 {
            v -= (9.81 + 0.24 * v) * 0.025;
        }
        (v - 4.6) * (v - 3.05) * 6.2831855
    }));
    let named = source!(grad!(|mut v: f32| {
        let drag = 0.12 * 2.0;
        for _ in 0..STEPS {
            v -= (GRAVITY + drag * v) * DT;
        }
        (v - HOOP.0) * (v - HOOP.1[1]) * (2.0 * std::f32::consts::PI)
    }));
    assert_eq!(literal, named);
}

/// The length that `[f64; $length]` has, which is only known if the constant folds.
macro_rules! folded {
    ($length:expr) => {
        grad!(|x: f64| x * [0.0; $length].len() as f64)(1.0)
    };
}

#[test]
fn the_nearest_declaration_wins() {
    assert_eq!(folded!(N), 2.0);
    {
        assert_eq!(folded!(N + 1), 4.0);
        const N: usize = 3;
    }
    assert_eq!(grad!(|v: [f64; N]| v[0] * v[N - 1])([3.0, 4.0]), [4.0, 3.0]);
}

mod inner {
    use super::*;
    use crate::consts::N as IMPORTED;
    use deeper::{self as renamed, M as RENAMED};

    pub const TWICE: usize = 2 * N;
    mod deeper {
        pub const M: usize = super::TWICE + super::super::N;
    }

    #[test]
    fn imports_and_paths_are_followed() {
        assert_eq!(
            [folded!(N), folded!(RENAMED), folded!(renamed::M), folded!(self::TWICE)],
            [2.0, 6.0, 6.0, 4.0]
        );
        assert_eq!(grad!(|x: f64| x * IMPORTED as f64)(1.0), 2.0);
    }
}

#[test]
fn what_shadows_a_constant_is_not_taken_for_it() {
    fn generic<T, const N: usize>(_: [T; N]) -> f64 {
        grad!(|x: f64| x * N as f64)(1.0)
    }
    struct Holder;
    impl Holder {
        const N: usize = 5;
        fn slope() -> f64 {
            grad!(|x: f64| x * (10 * Self::N + N) as f64)(1.0)
        }
    }
    fn configured() -> f64 {
        #[cfg(not(test))]
        const N: usize = 6;
        #[cfg(test)]
        const N: usize = 7;
        grad!(|x: f64| x * N as f64)(1.0)
    }
    fn statics() -> f64 {
        static N: usize = 8;
        grad!(|x: f64| x * N as f64)(1.0)
    }
    fn imported() -> f64 {
        use std::f64::consts::E as GRAVITY;
        grad!(|x: f64| x * GRAVITY)(1.0)
    }
    fn globbed() -> f64 {
        use std::sync::atomic::Ordering::*;
        grad!(|x: f64| x * (N + Relaxed as usize) as f64)(1.0)
    }
    let slopes =
        [generic([(); 4]), Holder::slope(), configured(), statics(), imported(), globbed()];
    assert_eq!(slopes, [4.0, 52.0, 7.0, 8.0, std::f64::consts::E, 2.0]);
}

#[test]
fn a_macro_can_move_a_declaration() {
    const MOVED: f64 = 1.0;
    macro_rules! with_own {
        ($closure:expr) => {{
            const MOVED: f64 = 2.0;
            grad!($closure)
        }};
    }
    assert_eq!(with_own!(|x: f64| x * MOVED)(MOVED), 2.0);
}

#[test]
fn other_constants_are_bound_like_captures() {
    const fn cube(x: f64) -> f64 {
        x * x * x
    }
    const COMPUTED: f64 = cube(2.0);
    const LARGE: [f64; 2000] = [0.5; 2000];
    const TABLE: &[f64] = &[1.0, 2.0, f64::NAN];
    const BORROWED: &f64 = &1.0;
    let f = grad!(|x: f64, i: usize| x
        * BORROWED
        * (COMPUTED + LARGE[i] + TABLE[i] + TABLE.len() as f64));
    assert_eq!(f(1.0, 1), 13.5);
}

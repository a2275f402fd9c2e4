//! Closures that arrive through `macro_rules!`.

use dxir::{grad, value_and_grad};

#[test]
fn fragments_keep_their_grouping() {
    macro_rules! built {
        ($x:ident: $ty:ty, $pat:pat = $init:expr, $factor:literal, $count:expr, $stmt:stmt, $body:block) => {
            value_and_grad!(|$x: $ty| {
                let $pat = ($init * $factor, $init.powi(2));
                $stmt;
                for _ in 0..$count * 2 $body
                $init - -$init
            })
        };
    }
    let f = built!(x: f64, (a, b) = x + 1.0, -3.0, 1 + 1, let mut _sum = a, { _sum += b; });
    assert_eq!(f(1.0), (4.0, 2.0));

    macro_rules! scaled {
        ($x:ident, $sum:expr, $count:expr) => {
            grad!(|$x: f64| $sum * 10.0 + $sum.powi($count * 2))
        };
    }
    assert_eq!(scaled!(x, x + x, 2 - 1)(1.0), 28.0);
}

#[test]
fn whole_closures_and_options_pass_through() {
    macro_rules! by {
        ($closure:expr, $name:ident) => {
            (grad!($closure, wrt = [$name]), dxir::source!(grad!($closure)))
        };
    }
    let (f, text) = by!(|a: f64, b: f64| a * b, b);
    assert_eq!((f(2.0, 3.0), text), (2.0, dxir::source!(grad!(|a: f64, b: f64| a * b))));
}

#[test]
fn a_macros_local_does_not_hide_the_callers() {
    macro_rules! shadowing {
        ($x:ident, $body:expr) => {
            grad!(|$x: f64| {
                let (x, k) = (100.0 * $x, 1000.0);
                $body + k * x
            })
        };
    }
    let k = 7.0;
    assert_eq!(shadowing!(x, k * x)(1.0), 100_007.0);
}

#[test]
fn two_captures_of_one_spelling_stay_apart() {
    macro_rules! with_own {
        ($theirs:expr) => {{
            let k = 10.0;
            grad!(|x: f64| x * (k + $theirs))(1.0)
        }};
    }
    let (k, x) = (1.0, 2.0);
    assert_eq!(with_own!(k + x), 13.0);
}

#[test]
fn the_wrappers_names_are_free_for_users() {
    let (param0, input0, source, frame, closure) = (1.0, 2.0, 3.0, 4.0, 5.0);
    let f = value_and_grad!(|value: f64, r#type: f64| value
        * (param0 + input0 + source + frame + closure)
        * r#type);
    assert_eq!(f(1.0, 2.0), (30.0, (30.0, 15.0)));
}

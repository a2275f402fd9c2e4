//! Parameters, `wrt`, and the closure that a macro gives.
#![forbid(unsafe_code)]

use dxir::{grad, source, value_and_grad};

#[test]
fn wrt_selects_and_orders() {
    assert_eq!(
        grad!(|a: f64, b: f64, c: f64| a * b * c, wrt = [c, a],)(2.0, 3.0, 5.0),
        (6.0, 15.0)
    );
    assert_eq!(value_and_grad!(|a: f64, b: f64| a * b, wrt = [b])(2.0, 3.0), (6.0, 2.0));
}

#[test]
fn integers_and_bools_are_not_differentiated() {
    let f =
        grad!(|n: i32, x: f32, negate: bool, _: f64| if negate { -x.powi(n) } else { x.powi(n) });
    assert_eq!([f(3, 2.0, false, 1.0), f(-1, 2.0, true, 1.0)], [(12.0, 0.0), (0.25, 0.0)]);
}

#[test]
fn more_parameters_than_registers() {
    let f = grad!(|a: f64,
                   b: f32,
                   c: f64,
                   d: f64,
                   e: f64,
                   f: f64,
                   g: f64,
                   h: f64,
                   i: f32,
                   j: f64,
                   k: u8,
                   l: i16| {
        a + 2.0 * b as f64
            + 3.0 * c
            + 4.0 * d
            + 5.0 * e
            + 6.0 * f
            + 7.0 * g
            + h * i as f64
            + j * (k as i16 * l) as f64
    });
    let gradient = f(1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 9.0, 8.0, 1.0, 200, -3);
    assert_eq!(gradient, (1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0, -600.0));
}

#[test]
fn tuples_references_and_patterns() {
    let f = grad!(|(a, (n, b)): (f64, (usize, &f64)),
                   p: &([f64; 2], bool),
                   &c: &f64,
                   [d, e]: [f64; 2]| {
        if p.1 { a * b * p.0[n] + c * d * e } else { 0.0 }
    });
    let gradient = f((2.0, (1, &3.0)), &([4.0, 5.0], true), &6.0, [7.0, 8.0]);
    assert_eq!(gradient, ((15.0, (0, 10.0)), ([0.0, 6.0], false), 56.0, [48.0, 42.0]));
}

#[test]
fn the_result_is_a_plain_shareable_fn() {
    fn weighted(weights: Vec<f64>) -> impl Fn(&[f64]) -> Vec<f64> + Clone + Send + Sync + 'static {
        grad!(move |v: &[f64]| weights[0] * v[0] * v[1])
    }
    let f = weighted(vec![2.0]);
    let gradients = std::thread::scope(|scope| {
        [1.0, 2.0]
            .map(|x| {
                scope.spawn({
                    let f = &f;
                    move || f(&[x, 3.0])
                })
            })
            .map(|thread| thread.join().unwrap())
    });
    assert_eq!(gradients, [[6.0, 2.0], [6.0, 4.0]]);

    static SLOPE: fn(f64) -> f64 = grad!(|x: f64| x * x);
    assert_eq!(SLOPE(4.0), 8.0);
}

#[test]
fn generic_functions_and_identical_expansions_share_code() {
    fn slope<T: Into<f64>>(scale: T) -> f64 {
        let scale: f64 = scale.into();
        grad!(|x: f64| scale * x * x)(1.0)
    }
    #[inline(never)]
    fn again(scale: f64) -> f64 {
        grad!(|x: f64| scale * x * x)(1.0) + grad!(|x: f64| scale * x * x)(1.0)
    }
    assert_eq!([slope(2u8), slope(3.0f32), again(4.0)], [4.0, 6.0, 16.0]);
}

#[test]
fn source_has_the_users_names_and_only_what_is_asked_for() {
    const TEXT: &str = source!(grad!(|angle: f32, speed: f32| {
        let height = speed * angle.sin();
        height * height / 19.62
    }));
    assert!(TEXT.contains("pub fn grad(angle: f32, speed: f32) -> (f32, f32)"), "{TEXT}");
    assert!(TEXT.contains("let height = "), "{TEXT}");

    let data = [1.0, 2.0];
    let text = source!(dxir::grad_into!(|w: &[f64], m: [f64; 2]| w[0] * data[1] * m[0], wrt = [w]));
    assert!(
        text.contains("(w: &[f64], m: [f64; 2], data: &[f64], d_w: &mut [f64]) -> f64"),
        "{text}"
    );
}

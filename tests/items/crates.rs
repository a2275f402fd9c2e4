//! Items from another crate.

use dxir::{grad, source, value_and_grad};
use far::spring::Spring;
use support::outcome;

#[dxir::differentiable]
fn through(x: f64) -> f64 {
    far::renamed(x, 1) * far::DEPTH as f64
}

#[test]
fn a_helper_brings_what_only_its_crate_can_name() {
    assert_eq!(value_and_grad!(far::renamed)(2.0, 2), (far::renamed(2.0, 2), 48.75));
    assert_eq!(value_and_grad!(through)(2.0), (through(2.0), 73.5));
}

#[test]
fn private_fields_are_read_and_written() {
    let spring = Spring::new(4.0, 1.0);
    assert_eq!(grad!(Spring::energy)(&spring, 3.0), (Spring::new(2.0, -8.0), 8.0));
    assert_eq!(grad!(Spring::energy, wrt = [self])(&spring, 3.0), Spring::new(2.0, -8.0));
    assert_eq!(grad!(|k: f64| Spring::new(k, 1.0).energy(3.0))(4.0), 2.0);
    let captured = grad!(|length: f64| {
        let spring: &Spring = &spring;
        spring.energy(length)
    });
    assert_eq!(captured(3.0), 8.0);
}

#[test]
fn a_captures_type_is_read_from_its_declaration() {
    fn force(of: &Spring, length: f64) -> f64 {
        -grad!(|length: f64| of.energy(length))(length)
    }
    let spring = far::spring::Spring::new(4.0, 1.0);
    assert_eq!((grad!(|length: f64| spring.energy(length))(3.0), force(&spring, 3.0)), (8.0, -8.0));
}

#[test]
fn a_listed_constant_folds() {
    let folded = source!(grad!(|x: f64| x.powi(far::DEPTH as i32), fold = [far::DEPTH]));
    assert_eq!(folded, source!(grad!(|x: f64| x.powi(3))));
    assert_ne!(folded, source!(grad!(|x: f64| x.powi(far::DEPTH as i32))));
    let sized = grad!(|v: [f64; far::DEPTH]| v[0] * v[2], fold = [far::DEPTH]);
    assert_eq!(sized([1.0, 2.0, 3.0]), [3.0, 0.0, 1.0]);
}

#[test]
fn a_panic_has_the_line_in_the_other_crate() {
    let compiled = outcome(|| grad!(far::element)(&[1.0], 4)).unwrap_err();
    assert_eq!(compiled, outcome(|| far::element(&[1.0], 4)).unwrap_err());
}

// The macro accepts these, and rustc does not.
use dxir::grad;
use std::collections::VecDeque;

macro_rules! declare {
    ($name:ident) => {
        const $name: f64 = 2.0;
    };
}

const SCALE: f64 = 1.0;

fn a_constant_that_the_macro_cannot_see() {
    declare!(SCALE);
    grad!(|x: f64| x * SCALE);
}

fn a_module_in_place_of_the_type() {
    mod f64 {
        pub fn sin(x: f32) -> f32 {
            x
        }
    }
    let _ = grad!(|x: f32| x * f64::sin(1.0) as f32);
}

fn main() {
    let (limit, queue, rows) = (1f32, VecDeque::from([1.0]), vec![VecDeque::from([1.0])]);
    let _ = grad!(|x: f64| if limit > 0.5 { x } else { -x });
    let _ = grad!(|x: f64| x * queue[0]);
    let _ = grad!(|x: f64| x * rows[0][0]);
    let _ = grad!(|x: f64, y: f32| x.max(y));
}

#[allow(non_snake_case, unused_variables)]
fn a_pattern_that_shadows_a_variable(T: f64) {
    let _ = grad!(|v: &[f64]| if let Some(T) = v.first() { T * 2.0 } else { 0.0 });
}

#[allow(non_upper_case_globals)]
fn a_constant_in_small_letters() {
    const one: usize = 1;
    let _ = grad!(|v: &[f64]| if let (one, _) = (v.len(), 0) { v[0] } else { 0.0 });
}

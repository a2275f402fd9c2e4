//! Each name here hides a marked item, and leaves that item's macro in sight.

use dxir::{differentiable, grad};

#[differentiable]
mod marked {
    pub struct Point(pub f64);
    pub const N: usize = 2;

    pub fn square(x: f64) -> f64 {
        x * x
    }

    pub fn apply(f: impl Fn(f64) -> f64, x: f64) -> f64 {
        f(x)
    }

    pub trait Size {
        fn size(&self) -> f64;
    }

    impl Size for Point {
        fn size(&self) -> f64 { self.0 } // hidden
    }
}

impl marked::Point {
    fn size(&self) -> f64 {
        -self.0
    }
}

mod by_items {
    use super::marked::*;
    use super::{differentiable, grad};

    struct Point(f64);
    const N: usize = 3;

    fn square(x: f64) -> f64 {
        -x
    }

    fn apply(f: impl Fn(f64) -> f64, x: f64) -> f64 {
        -f(x)
    }

    #[differentiable]
    fn helper(x: f64) -> f64 {
        square(x) // hidden
    }

    pub fn sites() {
        grad!(|x: f64| square(x)); // hidden
        grad!(square); // hidden
        grad!(|x: f64| apply(|y| y * y, x)); // hidden
        grad!(|p: &Point| p.0); // hidden
        grad!(|x: f64| x * N as f64, fold = [N]); // hidden
    }
}

fn main() {
    use marked::square;
    let square = |x: f64| -x;
    grad!(|x: f64| square(x)); // hidden
}

//! These macros have the names of std's. 

use dxir::{differentiable, grad};

mod own_macros {
    use super::*;

    macro_rules! vec {
        ($x:expr) => { [$x; 2] };
    }
    macro_rules! assert {
        ($holds:expr) => { () };
    }
    macro_rules! never {
        ($($all:tt)*) => { false };
    }
    pub(crate) use never as matches;

    #[differentiable]
    fn helper(x: f64) -> f64 {
        vec![x][0] // hidden
    }

    fn sites() {
        grad!(|x: f64| vec![x][0]); // hidden
        grad!(|x: f64| { assert!(x > 0.0); x }); // hidden
        grad!(|x: f64| if self::matches!(1, 1) { x } else { -x }); // hidden
        grad!(|x: f64| { std::assert!(x > 0.0); std::vec![x][0] });
    }
}

fn main() {}

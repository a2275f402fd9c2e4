use dxir::{differentiable, grad};

struct Plain(f64);

impl Plain {
    #[differentiable]
    fn method(&self) -> f64 {
        self.0
    }
}

fn plain(x: f64) -> f64 {
    x
}

const LIMIT: usize = 3;

#[differentiable(fast)]
fn optioned(x: f64) -> f64 {
    x
}

#[differentiable(slopes = |x, y| x * y)]
fn miscounted(x: f64) -> f64 {
    x
}

#[differentiable(slopes = plain)]
fn sloped(x: f64) -> f64 {
    x
}

#[differentiable]
mod model {
    pub fn unmarked(x: f64) -> f64 {
        2.0 * super::plain(x)
    }

    pub fn bits(x: f64) -> f64 {
        f64::from_bits(x.to_bits())
    }

    pub fn generic<T: Into<f64>>(x: T) -> f64 {
        x.into()
    }

    #[cfg(unix)]
    fn conditional(x: f64) -> f64 {
        x
    }

    pub fn chooses(x: f64) -> f64 {
        conditional(x)
    }
}

#[differentiable(foreign)]
fn slopeless(x: f64) -> f64 {
    x
}

fn main() {
    let closure = |x: f64| x;
    let _ = (Plain(0.0).method(), optioned(0.0), miscounted(0.0), sloped(0.0), closure(0.0));
    grad!(closure);
    grad!(Plain::method);
    grad!(|x: f64| plain(x));
    grad!(|x: f64| closure(x));
    grad!(|x: f64| x * LIMIT as f64, fold = [LIMIT]);
    grad!(model::unmarked);
    grad!(model::bits);
    grad!(|x: f64| model::generic(x));
    grad!(model::chooses);
    grad!(slopeless);
}

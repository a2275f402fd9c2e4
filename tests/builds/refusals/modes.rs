use dxir::{compile, grad, hessian, jacobian, jvp, vmap};

fn main() {
    jacobian!(|x: f64, y: f64| [x, y]);
    jacobian!(|x: f64| [x, x], mode = sideways);
    jacobian!(|x: f32| [x as f64]);
    hessian!(|x: f64| [x, x]);
    jvp!(|x: f64| x > 0.0);
    compile!(|x: f64| x, wrt = [x]);
    vmap!(dxir::grad_into!(|x: f64| x));
    vmap!(|| 1.0);
    vmap!(|x: f64, out: &mut f64| *out = x);
    grad!(|x: f64, out: &mut f64| x * *out, wrt = [out]);
    grad!(vmap!(|x: f64| x));
}

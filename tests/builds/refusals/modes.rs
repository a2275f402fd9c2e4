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
    jacobian!(|v: &[(f64, f64)]| v[0].0);
    grad!(|x: f64, v: Option<&[f64]>| x * v.map_or(0.0, |v| v[0]));
    vmap!(|x: f64| if x > 0.0 { Some(vec![x]) } else { None });
    hessian!(|v: &[f64]| (0..v.len()).map(|i| v[i] * weight(i)).sum::<f64>());
    grad!(|x: f64| if x > weight(1) { Ok(x) } else { Err("too small") });

    grad!(|x: f64| grad!(|y: f64| y * cube(x))(x));
    grad!(|x: f64| dxir::grad_into!(|y: f64| y)(x, &mut 0.0));
    grad!(|x: f64| compile!(|y: &mut f64| *y)(&mut { x }));
}

fn weight(at: usize) -> f64 {
    at as f64
}

fn cube(x: f64) -> f64 {
    x * x * x
}

//! Newton's method on `hessian!`: the shape of a hanging chain of springs.

use dxir::{check_gradient, differentiable, hessian, value_and_grad};
use ndarray::Array2;

/// The free joints, between the two fixed ends.
const JOINTS: usize = 9;

/// The energy of the chain, given x and y of each joint.
#[differentiable]
fn energy(joints: &[f64]) -> f64 {
    let spring = |dx: f64, dy: f64| 100.0 * (dx.hypot(dy) - 0.12).powi(2);
    let (mut x, mut y, mut total) = (0.0, 0.0, 0.0);
    for joint in joints.chunks(2) {
        total += spring(joint[0] - x, joint[1] - y) + 0.5 * joint[1];
        (x, y) = (joint[0], joint[1]);
    }
    total + spring(1.0 - x, -y)
}

/// Solves `matrix · x = b` by elimination, if the matrix is positive definite.
fn solve(mut matrix: Array2<f64>, mut b: Vec<f64>) -> Option<Vec<f64>> {
    for pivot in 0..b.len() {
        let row = matrix.row(pivot).to_owned();
        (row[pivot] > 0.0).then_some(())?;
        for other in (0..b.len()).filter(|&other| other != pivot) {
            let factor = matrix[[other, pivot]] / row[pivot];
            matrix.row_mut(other).scaled_add(-factor, &row);
            b[other] -= factor * b[pivot];
        }
    }
    Some(b.iter().zip(matrix.diag()).map(|(b, diagonal)| b / diagonal).collect())
}

fn main() {
    let (slopes, curvature) = (value_and_grad!(energy), hessian!(energy));
    let along = |joint: usize| joint as f64 / (JOINTS + 1) as f64;
    let mut joints: Vec<_> =
        (1..=JOINTS).map(along).flat_map(|x| [x, -2.0 * x * (1.0 - x)]).collect();

    check_gradient(energy, &joints, &slopes(&joints).1).expect("the gradient is right");
    for (k, row) in curvature(&joints).rows().into_iter().enumerate() {
        check_gradient(|at| slopes(at).1[k], &joints, &row.to_vec()).expect("the Hessian is right");
    }

    println!("step        energy   largest force");
    for step in 0..30 {
        let (value, gradient) = slopes(&joints);
        let force = gradient.iter().fold(0.0, |most: f64, slope| most.max(slope.abs()));
        println!("{step:4}  {value:12.9}  {force:14.2e}");
        if force < 1e-11 {
            return println!("The chain hangs {:.6} below its ends.", -joints[JOINTS]);
        }
        // Far from the minimum, the Hessian is damped until its step goes downhill.
        let hessian = curvature(&joints);
        let attempt = |damping: f64| {
            let change = solve(&hessian + damping * Array2::eye(joints.len()), gradient.clone())?;
            let moved: Vec<_> = joints.iter().zip(change).map(|(at, change)| at - change).collect();
            (energy(&moved) <= value + 1e-14).then_some(moved)
        };
        let mut dampings = [0.0].into_iter().chain((0..20).map(|power| 4_f64.powi(power)));
        joints = dampings.find_map(attempt).expect("enough damping goes downhill");
    }
    panic!("Newton's method did not converge");
}

//! Hand tracking: how far measured points lie from a skinned mesh in a given pose.

use crate::timing::{Call, Result};
use dxir::ndarray::Array2;
use dxir::{compile, differentiable, jacobian};
use serde::Deserialize;
use std::array::from_fn;

/// A transform of homogeneous coordinates.
#[differentiable]
type Matrix = [[f64; 4]; 4];

#[differentiable]
struct Hand {
    /// The bone that each hangs on, which comes before it, or -1.
    parents: Vec<i64>,
    base_relatives: Vec<Matrix>,
    inverse_base_absolutes: Vec<Matrix>,
    base_positions: Vec<[f64; 4]>,
    /// For each vertex, how much each bone moves it.
    weights: Vec<f64>,
    triangles: Vec<[usize; 3]>,
    is_mirrored: bool,
    /// The vertex or the triangle of each point.
    correspondences: Vec<usize>,
    points: Vec<[f64; 3]>,
    /// Where each point lies in its triangle. If there are none, points lie at vertices.
    us: Vec<[f64; 2]>,
}

#[differentiable]
fn product(a: Matrix, b: Matrix) -> Matrix {
    from_fn(|i| from_fn(|j| (0..4).map(|k| a[i][k] * b[k][j]).sum()))
}

/// The rotation by the length of `axis` about it.
#[differentiable]
fn rotation(axis: [f64; 3]) -> [[f64; 3]; 3] {
    let angle = axis.iter().map(|a| a * a).sum::<f64>().sqrt();
    if angle < 1e-4 {
        return [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];
    }
    let ([x, y, z], (sin, cos)) = (axis.map(|a| a / angle), angle.sin_cos());
    let rest = 1.0 - cos;
    [
        [x * x * rest + cos, x * y * rest - z * sin, x * z * rest + y * sin],
        [x * y * rest + z * sin, y * y * rest + cos, y * z * rest - x * sin],
        [x * z * rest - y * sin, y * z * rest + x * sin, z * z * rest + cos],
    ]
}

/// How a bone turns against its parent. After the wrist come five fingers of four bones. In each,
/// the second bone bends and spreads, and the last two bend.
#[differentiable]
fn joint(theta: &[f64], bone: usize) -> Matrix {
    let (finger, link) = (bone.div_ceil(4), (bone + 3) % 4);
    let first = 2 + 4 * finger;
    let (bend, spread) = match (finger, link) {
        (1..=5, 1) => (theta[first], theta[first + 1]),
        (1..=5, 2..) => (theta[first + link], 0.0),
        _ => (0.0, 0.0),
    };
    let ((sx, cx), (sz, cz)) = (bend.sin_cos(), spread.sin_cos());
    [
        [cz, -sz * cx, sz * sx, 0.0],
        [sz, cz * cx, -cz * sx, 0.0],
        [0.0, sx, cx, 0.0],
        [0.0, 0.0, 0.0, 1.0],
    ]
}

/// The vertices in the pose `theta`: a rotation, a translation, and the angles of the joints.
#[differentiable]
fn skin(hand: &Hand, theta: &[f64]) -> Vec<[f64; 3]> {
    let bones = hand.parents.len();
    let mut absolutes = vec![[[0.0; 4]; 4]; bones];
    for bone in 0..bones {
        let relative = product(hand.base_relatives[bone], joint(theta, bone));
        absolutes[bone] = match hand.parents[bone] {
            -1 => relative,
            parent => product(absolutes[parent as usize], relative),
        };
    }
    let transforms: Vec<Matrix> = (0..bones)
        .map(|bone| product(absolutes[bone], hand.inverse_base_absolutes[bone]))
        .collect();

    let turn = rotation([theta[0], theta[1], theta[2]]);
    let place = |(base, weights): (&[f64; 4], &[f64])| {
        let mut p = [0.0; 3];
        for (transform, weight) in transforms.iter().zip(weights) {
            for i in 0..3 {
                p[i] += weight * (0..4).map(|j| transform[i][j] * base[j]).sum::<f64>();
            }
        }
        if hand.is_mirrored {
            p[0] = -p[0];
        }
        from_fn(|i| (0..3).map(|j| turn[i][j] * p[j]).sum::<f64>() + theta[3 + i])
    };
    hand.base_positions.iter().zip(hand.weights.chunks_exact(bones)).map(place).collect()
}

/// The residuals, with `shift` added to all of `hand.us`.
#[differentiable]
fn residuals(hand: &Hand, theta: &[f64], shift: [f64; 2]) -> Vec<[f64; 3]> {
    let vertices = skin(hand, theta);
    let residual = |point: usize| {
        let at = hand.correspondences[point];
        let on_hand = if hand.us.is_empty() {
            vertices[at]
        } else {
            let [a, b, c] = hand.triangles[at].map(|vertex| vertices[vertex]);
            let (u, v) = (hand.us[point][0] + shift[0], hand.us[point][1] + shift[1]);
            from_fn(|i| u * a[i] + v * b[i] + (1.0 - u - v) * c[i])
        };
        from_fn(|i| hand.points[point][i] - on_hand[i])
    };
    (0..hand.points.len()).map(residual).collect()
}

/// The Jacobian by the `us` and the pose. Each point has `us` of its own, so two columns hold the
/// slopes by all of them.
fn compressed_jacobian(hand: &Hand, theta: &[f64]) -> Array2<f64> {
    let shifts: usize = if hand.us.is_empty() { 0 } else { 2 };
    jacobian!(
        |p: &[f64]| residuals(
            hand,
            &p[shifts..],
            if shifts == 0 { [0.0; 2] } else { [p[0], p[1]] }
        ),
        mode = forward
    )(&[&[0.0; 2][..shifts], theta].concat())
}

#[derive(Deserialize)]
struct Input {
    theta: Vec<f64>,
    us: Vec<[f64; 2]>,
    data: Data,
}

#[derive(Deserialize)]
struct Data {
    model: Model,
    correspondences: Vec<usize>,
    points: Vec<[f64; 3]>,
}

#[derive(Deserialize)]
struct Model {
    parents: Vec<i64>,
    base_relatives: Vec<Matrix>,
    inverse_base_absolutes: Vec<Matrix>,
    base_positions: Vec<[f64; 4]>,
    weights: Vec<Vec<f64>>,
    triangles: Vec<[usize; 3]>,
    is_mirrored: bool,
}

pub fn evaluate(call: Call) -> Result {
    let Input { theta, us, data: Data { model, correspondences, points } } = call.input()?;
    let hand = Hand {
        parents: model.parents,
        base_relatives: model.base_relatives,
        inverse_base_absolutes: model.inverse_base_absolutes,
        base_positions: model.base_positions,
        weights: model.weights.concat(),
        triangles: model.triangles,
        is_mirrored: model.is_mirrored,
        correspondences,
        points,
        us,
    };
    match call.function {
        "objective" => {
            call.time_as(|| compile!(residuals)(&hand, &theta, [0.0; 2]), Vec::into_flattened)
        }
        "jacobian" => call.time_as(
            || compressed_jacobian(&hand, &theta),
            |matrix| Vec::from_iter(matrix.rows().into_iter().map(|row| row.to_vec())),
        ),
        _ => call.unknown(),
    }
}

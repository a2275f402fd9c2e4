//! Bundle adjustment: how far points project from where cameras saw them, and the sparse Jacobian.

use crate::timing::{Call, Result};
use dxir::{differentiable, grad, vmap};
use serde::Deserialize;
use serde_json::json;
use std::array::from_fn;

/// The rotation as an axis times an angle, the centre, the focal length, the principal point, and
/// two coefficients of radial distortion.
#[differentiable]
type Camera = [f64; 11];

/// The parameters of one observation: its camera's, its point's, and its weight.
const BLOCK: usize = 15;

/// Rodrigues' rotation of `p`.
#[differentiable]
#[allow(deprecated, reason = "the branch for no rotation has the right slope")]
fn rotated(rotation: [f64; 3], p: [f64; 3]) -> [f64; 3] {
    let dot = |a: [f64; 3], b: [f64; 3]| a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
    let cross = |a: [f64; 3], b: [f64; 3]| {
        [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
    };
    let square = dot(rotation, rotation);
    if square > 0.0 {
        let angle = square.sqrt();
        let ((sin, cos), inverse) = (angle.sin_cos(), 1.0 / angle);
        let axis = rotation.map(|r| r * inverse);
        let (across, along) = (cross(axis, p), dot(axis, p) * (1.0 - cos));
        from_fn(|i| p[i] * cos + across[i] * sin + axis[i] * along)
    } else {
        let across = cross(rotation, p);
        from_fn(|i| p[i] + across[i])
    }
}

#[differentiable]
fn reprojection_error(camera: Camera, point: [f64; 3], weight: f64, seen: [f64; 2]) -> [f64; 2] {
    let [x, y, z] = rotated(from_fn(|i| camera[i]), from_fn(|i| point[i] - camera[3 + i]));
    let image = [x / z, y / z];
    let square = image[0] * image[0] + image[1] * image[1];
    let distortion = 1.0 + camera[9] * square + camera[10] * square * square;
    from_fn(|i| weight * (image[i] * distortion * camera[6] + camera[7 + i] - seen[i]))
}

#[differentiable]
fn weight_error(weight: f64) -> f64 {
    1.0 - weight * weight
}

/// A row of a block, from its entries for the camera, the point and the weight.
#[differentiable]
fn joined<T: Copy>(
    camera: impl Fn(usize) -> T,
    point: impl Fn(usize) -> T,
    weight: T,
) -> [T; BLOCK] {
    from_fn(|i| match i {
        0..11 => camera(i),
        11..14 => point(i - 11),
        _ => weight,
    })
}

struct Problem {
    cameras: Vec<Camera>,
    points: Vec<[f64; 3]>,
    /// The camera and the point of each observation.
    pairs: Vec<[usize; 2]>,
    weights: Vec<f64>,
    features: Vec<[f64; 2]>,
}

/// A matrix in compressed rows. Its entries are in two parts: the reprojections', and the weights'.
struct Sparse {
    rows: Vec<u32>,
    cols: [Vec<u32>; 2],
    vals: [Vec<f64>; 2],
}

impl Problem {
    fn errors(&self) -> (Vec<[f64; 2]>, Vec<f64>) {
        let (cameras, points) = (&self.cameras[..], &self.points[..]);
        vmap!(|pair: [usize; 2], weight: f64, seen: [f64; 2]| {
            let error = reprojection_error(cameras[pair[0]], points[pair[1]], weight, seen);
            (error, weight_error(weight))
        })(&self.pairs, &self.weights, &self.features)
    }

    /// Two rows for each reprojection, and then one for each weight.
    fn jacobian(&self) -> Sparse {
        let (cameras, points) = (&self.cameras[..], &self.points[..]);
        let first_point = 11 * cameras.len();
        let first_weight = first_point + 3 * points.len();
        let weight_columns =
            Vec::from_iter((0..self.pairs.len()).map(|at| (first_weight + at) as u32));
        let blocks = vmap!(|pair: [usize; 2], weight: f64, seen: [f64; 2], column: u32| {
            let row = |row: usize| {
                let slopes = grad!(|camera: Camera, point: [f64; 3], weight: f64| {
                    reprojection_error(camera, point, weight, seen)[row]
                });
                let (camera, point, weight) = slopes(cameras[pair[0]], points[pair[1]], weight);
                joined(|i| camera[i], |i| point[i], weight)
            };
            let (camera, point) = (11 * pair[0], first_point + 3 * pair[1]);
            let columns = joined(|i| (camera + i) as u32, |i| (point + i) as u32, column);
            ([row(0), row(1)], [columns, columns])
        });
        let (vals, cols) = blocks(&self.pairs, &self.weights, &self.features, &weight_columns);
        let cols = [cols.into_flattened().into_flattened(), weight_columns];
        let vals =
            [vals.into_flattened().into_flattened(), vmap!(grad!(weight_error))(&self.weights)];
        let (count, entries) = (self.pairs.len() as u32, vals[0].len() as u32);
        let starts =
            (0..2 * count).map(|row| row * BLOCK as u32).chain(entries..entries + count + 1);
        Sparse { rows: starts.collect(), cols, vals }
    }
}

/// One camera, point, weight and feature, and how often to repeat them.
#[derive(Deserialize)]
struct Input {
    n: usize,
    m: usize,
    p: usize,
    cam: Camera,
    x: [f64; 3],
    w: f64,
    feat: [f64; 2],
}

/// The entries that the eval looks at.
fn ends<T: Copy>(parts: &[Vec<T>]) -> Vec<T> {
    let all = parts.iter().flatten().copied();
    all.clone().take(2 * BLOCK).chain(all.last()).collect()
}

pub fn evaluate(call: Call) -> Result {
    let Input { n, m, p, cam, x, w, feat } = call.input()?;
    let problem = Problem {
        cameras: vec![cam; n],
        points: vec![x; m],
        pairs: (0..p).map(|i| [i % n, i % m]).collect(),
        weights: vec![w; p],
        features: vec![feat; p],
    };
    match call.function {
        "objective" => call.time_as(
            || problem.errors(),
            |(reprojections, weights)| {
                json!({
                    "reproj_error": { "elements": reprojections[0], "repeated": reprojections.len() },
                    "w_err": { "element": weights[0], "repeated": weights.len() },
                })
            },
        ),
        "jacobian" => call.time_as(
            || problem.jacobian(),
            |Sparse { rows, cols, vals }| {
                json!({ "rows": ends(&[rows]), "cols": ends(&cols), "vals": ends(&vals) })
            },
        ),
        _ => call.unknown(),
    }
}

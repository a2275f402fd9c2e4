//! The evals with rotations, against differences of spellings on matrix exponentials.

use crate::{differences, near, numbers, output, random, rows};
use dxir::ndarray::{Array1, Array2, array, aview1, s};
use serde_json::json;

/// The rotation about `axis` by its length, as the series of the exponential of a cross product.
fn rotation(axis: &[f64]) -> Array2<f64> {
    let (x, y, z) = (axis[0], axis[1], axis[2]);
    let cross = array![[0.0, -z, y], [z, 0.0, -x], [-y, x, 0.0]];
    let one = Array2::eye(3);
    (1..25).rev().fold(one.clone(), |sum, k| &one + cross.dot(&sum) / f64::from(k))
}

/// `all` holds the camera, the point and the weight.
fn reprojection_error(all: &[f64], seen: [f64; 2]) -> Vec<f64> {
    let p = rotation(all).dot(&(&aview1(&all[11..14]) - &aview1(&all[3..6])));
    let radius = p[0].hypot(p[1]) / p[2];
    let scale = all[6] * (1.0 + all[9] * radius.powi(2) + all[10] * radius.powi(4)) / p[2];
    (0..2).map(|i| all[14] * (scale * p[i] + all[7 + i] - seen[i])).collect()
}

#[test]
fn ba_agrees_with_and_without_a_rotation() {
    for (turn, count) in [(0.3, 2), (0.3, 37), (0.0, 37)] {
        let (mut all, seen) = (random(15, 11), [0.2, -0.4]);
        all[..3].iter_mut().for_each(|x| *x *= turn);
        all[13] += 4.0;
        let (cameras, points) = (3, 5);
        let input = json!({
            "n": cameras, "m": points, "p": count,
            "cam": all[..11], "x": all[11..14], "w": all[14], "feat": seen,
        });
        let found = output("ba", "objective", &input);
        near(&numbers(&found["reproj_error"]["elements"]), &reprojection_error(&all, seen), 1e-12);
        near(&numbers(&found["w_err"]["element"]), &[1.0 - all[14].powi(2)], 1e-12);
        assert_eq!(found["reproj_error"]["repeated"], count);

        let columns = differences(|all| reprojection_error(all, seen), &all);
        let block = (0..30).map(|at| columns[at % 15][at / 15]);
        let found = output("ba", "jacobian", &input);
        near(&numbers(&found["vals"]), &Vec::from_iter(block.chain([-2.0 * all[14]])), 1e-9);
        let row = Vec::from_iter((0..11).chain(33..36).chain([48]));
        assert_eq!(found["cols"], json!([&row[..], &row, &[47 + count]].concat()));
        assert_eq!([&found["rows"][1], &found["rows"][4]], [15, 60]);
        assert_eq!(found["rows"].as_array().unwrap().last().unwrap(), 31 * count);
    }
}

const BONES: usize = 22;
const VERTICES: usize = 11;

/// A hand of random matrices, whose fingers hang on its first bone.
struct Hand {
    parents: Vec<i64>,
    relatives: Vec<Array2<f64>>,
    inverses: Vec<Array2<f64>>,
    positions: Array2<f64>,
    weights: Array2<f64>,
    is_mirrored: bool,
}

fn matrix(height: usize, width: usize, seed: usize) -> Array2<f64> {
    Array2::from_shape_vec((height, width), random(height * width, seed as u64)).unwrap()
}

fn nested(matrix: &Array2<f64>) -> Vec<&[f64]> {
    rows(matrix.as_slice().unwrap(), matrix.nrows())
}

impl Hand {
    fn vertices(&self, theta: &[f64]) -> Vec<Array1<f64>> {
        let (mut angles, mut absolutes) = (theta[6..].iter().copied(), Vec::<Array2<f64>>::new());
        let mut all = Array2::<f64>::zeros((VERTICES, 4));
        for bone in 0..BONES {
            let mut take = |moves: bool| if moves { angles.next().unwrap() } else { 0.0 };
            let (bend, spread) = (take(bone > 0 && bone % 4 != 1), take(bone % 4 == 2));
            let mut joint = Array2::eye(4);
            let turn = rotation(&[0.0, 0.0, spread]).dot(&rotation(&[bend, 0.0, 0.0]));
            joint.slice_mut(s![..3, ..3]).assign(&turn);
            let parent = absolutes.get(self.parents[bone] as usize).cloned();
            absolutes.push(parent.unwrap_or(Array2::eye(4)).dot(&self.relatives[bone]).dot(&joint));
            let moved = self.positions.dot(&absolutes[bone].dot(&self.inverses[bone]).t());
            all += &(moved * self.weights.slice(s![.., bone..=bone]));
        }
        let mirror = array![if self.is_mirrored { -1.0 } else { 1.0 }, 1.0, 1.0];
        let placed = (&all.slice(s![.., ..3]) * &mirror).dot(&rotation(theta).t());
        placed.rows().into_iter().map(|row| &row + &aview1(&theta[3..6])).collect()
    }
}

#[test]
fn ht_agrees_at_vertices_and_within_triangles() {
    for is_simple in [true, false] {
        let hand = Hand {
            parents: (0..BONES as i64)
                .map(|bone| if bone % 4 == 1 { 0 } else { bone - 1 })
                .collect(),
            relatives: (0..BONES).map(|bone| matrix(4, 4, 100 + bone)).collect(),
            inverses: (0..BONES).map(|bone| matrix(4, 4, 200 + bone)).collect(),
            positions: matrix(VERTICES, 4, 12),
            weights: matrix(VERTICES, BONES, 13),
            is_mirrored: is_simple,
        };
        let triangles = [[0, 1, 2], [10, 4, 7], [3, 9, 8]];
        let (correspondences, points, us) = ([2, 0, 1, 2], matrix(4, 3, 14), matrix(4, 2, 15));
        let theta = random(26, 16);
        let input = json!({
            "theta": theta,
            "us": if is_simple { Vec::new() } else { nested(&us) },
            "data": { "correspondences": correspondences, "points": nested(&points), "model": {
                "parents": hand.parents,
                "base_relatives": Vec::from_iter(hand.relatives.iter().map(nested)),
                "inverse_base_absolutes": Vec::from_iter(hand.inverses.iter().map(nested)),
                "base_positions": nested(&hand.positions),
                "weights": nested(&hand.weights),
                "triangles": triangles,
                "is_mirrored": hand.is_mirrored,
            }},
        });
        let oracle = |all: &[f64]| {
            let vertices = hand.vertices(&all[2..]);
            let residual = |point: usize| {
                let [a, b, c] = triangles[correspondences[point]].map(|at| &vertices[at]);
                let within =
                    c + (a - c) * (us[[point, 0]] + all[0]) + (b - c) * (us[[point, 1]] + all[1]);
                &points.row(point)
                    - if is_simple { &vertices[correspondences[point]] } else { &within }
            };
            (0..4).flat_map(residual).collect()
        };
        let all = [&[0.0; 2], &theta[..]].concat();
        let expected: Vec<f64> = oracle(&all);
        near(&numbers(&output("ht", "objective", &input)), &expected, 1e-12);
        let columns = differences(oracle, &all).split_off(if is_simple { 2 } else { 0 });
        let jacobian =
            Vec::from_iter((0..12).flat_map(|row| columns.iter().map(move |it| it[row])));
        near(&numbers(&output("ht", "jacobian", &input)), &jacobian, 1e-9);
    }
}

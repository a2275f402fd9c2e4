//! The points, their labels, and a picture of a decision boundary.

use crate::{Batch, Input, Output, Points, Scores};
use dxir::{Tensor, nn::Random};

const CENTRE: [f32; 2] = [0.15, -0.10];
const RADIUS: f32 = 0.70;

fn is_inside(points: &Points, at: usize) -> bool {
    (points[[at, 0]] - CENTRE[0]).hypot(points[[at, 1]] - CENTRE[1]) <= RADIUS
}

/// Points uniform in [−1, 1]², with the label 1 inside the circle and −1 outside.
pub fn sample(count: usize, random: &mut Random) -> (Points, Scores) {
    let points = Tensor::from_fn((Batch, Input), [count, 2], |_| random.uniform(-1.0, 1.0) as f32);
    let label = |[at, _]: [usize; 2]| if is_inside(&points, at) { 1.0 } else { -1.0 };
    let labels = Tensor::from_fn((Batch, Output), [count, 1], label);
    (points, labels)
}

/// The square, with what `scores` makes of each place in it.
pub fn draw(scores: impl Fn(&Points) -> Scores) -> String {
    const COLUMNS: usize = 56;
    const ROWS: usize = 28;
    let middle = |at: usize, count: usize| (2 * at + 1) as f32 / count as f32 - 1.0;
    let points = Tensor::from_fn((Batch, Input), [ROWS * COLUMNS, 2], |[at, axis]| {
        [middle(at % COLUMNS, COLUMNS), -middle(at / COLUMNS, ROWS)][axis]
    });
    let scores = scores(&points);
    let mark = |at| match (scores[[at, 0]] > 0.0, is_inside(&points, at)) {
        (true, true) => '#',
        (true, false) => '+',
        (false, true) => 'o',
        (false, false) => '.',
    };
    let row = |row| (row * COLUMNS..(row + 1) * COLUMNS).map(mark).chain(['\n']);
    String::from_iter((0..ROWS).flat_map(row))
        + "# inside   . outside   + wrongly inside   o wrongly outside"
}

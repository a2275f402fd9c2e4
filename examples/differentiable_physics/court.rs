//! The throw in plain Rust and `f64`, sharing nothing with the differentiated closure, and its picture.

use std::fmt;

/// The hoop's centre, in metres from the thrower's feet.
pub const HOOP: [f64; 2] = [4.6, 3.05];
/// The radius of the rim.
const RIM: f64 = 0.23;

/// How the ball leaves the hand, in radians and metres per second.
pub struct Throw {
    pub angle: f64,
    pub speed: f64,
}

impl Throw {
    pub fn new(angle: f32, speed: f32) -> Self {
        Self { angle: angle.into(), speed: speed.into() }
    }

    /// Where the ball is at release and after each step.
    fn path(&self) -> [[f64; 2]; 39] {
        let (gravity, drag, dt) = (9.81, 0.24, 0.025);
        let mut velocity = [self.speed * self.angle.cos(), self.speed * self.angle.sin()];
        let mut path = [[0.0, 2.0]; 39];
        for step in 1..path.len() {
            for (axis, pull) in [0.0, gravity].into_iter().enumerate() {
                velocity[axis] -= (pull + drag * velocity[axis]) * dt;
                path[step][axis] = path[step - 1][axis] + velocity[axis] * dt;
            }
        }
        path
    }

    /// How far from `hoop` the ball ends.
    pub fn miss(&self, hoop: [f64; 2]) -> f64 {
        let [.., [x, y]] = self.path();
        (x - hoop[0]).hypot(y - hoop[1])
    }

    /// Whether the ball ends inside the rim.
    pub fn scores(&self) -> bool {
        self.miss(HOOP) < RIM
    }
}

impl fmt::Display for Throw {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (degrees, speed, miss) = (self.angle.to_degrees(), self.speed, self.miss(HOOP));
        write!(f, "{degrees:.2}° at {speed:.3} m/s, {miss:.2} m from the hoop's centre")
    }
}

/// The court from the side, with each throw drawn in its own mark.
pub fn draw(throws: &[(char, &Throw)]) -> String {
    const COLUMNS: usize = 72;
    const ROWS: usize = 21;
    let mut rows = [[' '; COLUMNS]; ROWS];
    let mut plot = |mark, [x, y]: [f64; 2]| {
        let (column, row) = ((13.0 * x + 2.5) as usize, (5.0 * y + 0.5) as usize);
        if column < COLUMNS && row < ROWS {
            rows[row][column] = mark;
        }
    };

    let [x, y] = HOOP;
    (0..19).for_each(|row| plot('|', [x + RIM + 0.1, 0.2 * f64::from(row)]));
    (-3..=3).for_each(|part| plot('=', [x + RIM * f64::from(part) / 3.0, y]));
    for (mark, throw) in throws {
        throw.path().into_iter().for_each(|ball| plot(*mark, ball));
    }
    rows[0] = ['_'; COLUMNS];
    rows.iter().rev().map(|row| String::from_iter(row).trim_end().to_owned() + "\n").collect()
}

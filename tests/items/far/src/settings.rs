//! Constants that are not marked, in a file of their own.

pub const GAIN: f64 = 3.0;
pub const WEIGHTS: [f64; 3] = [1.0, 2.0, 4.0];

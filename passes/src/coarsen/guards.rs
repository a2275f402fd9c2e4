//! What a closed form must satisfy to stand for its loop, be that known now or only at run time.

use super::matrix::Matrix;
use super::system::System;
use super::wide::{Precision, Term};
use dxir_dialects::{Builder, FloatCmp, Kind, Value};

/// The most that a closed form may lose by cancellation, where the map also magnifies errors.
pub(super) const MAX_CANCELLATION: f64 = 16.0;

/// Products of factors between 2⁻ᴺ and 2ᴺ keep all their bits.
pub(super) const SAFE_EXPONENT: usize = 900;

/// A multiple of a state in this range is applied as an increment. Rounded whole, it would be wrong
/// in the same direction in each pass of an outer loop.
pub(super) const NEAR_ONE: std::ops::RangeInclusive<f64> = 0.5..=2.0;

/// How much the map magnifies errors, whatever the units of the states: the trace of `|M|²`.
pub(super) fn growth(p: Precision, map: &Matrix) -> Term {
    let cycles = map.entries().filter_map(|(row, column, entry)| {
        Some(match p.mul(entry.high, map.0.get(column)?[row]?.high) {
            Term::Known(number) => Term::Known(number.abs()),
            Term::Computed(value) => Term::Computed(p.b.apply(Kind::Abs, &[value])),
        })
    });
    cycles.fold(Term::Known(0.0), |sum, cycle| p.add(sum, cycle))
}

pub(super) fn most_growth(map: &Matrix) -> f64 {
    MAX_CANCELLATION * map.0.len() as f64
}

/// The size up to which, and down to whose reciprocal, no product of the factors leaves the range.
pub(super) fn factor_limit(system: &System) -> f64 {
    2f64.powi((SAFE_EXPONENT / system.factors().len().max(1)) as i32)
}

/// Whether `least <= |value| < bound`.
pub(super) fn is_within(b: Builder, value: Value, least: f64, bound: f64) -> Value {
    let size = b.apply(Kind::Abs, &[value]);
    let is_below = b.cmpf(FloatCmp::Olt, size, b.float(size.ty(), bound));
    if least == 0.0 {
        return is_below;
    }
    b.and(b.cmpf(FloatCmp::Oge, size, b.float(size.ty(), least)), is_below)
}

pub(super) fn all(b: Builder, conditions: Vec<Value>) -> Value {
    conditions.into_iter().reduce(|all, next| b.and(all, next)).unwrap_or_else(|| b.bool(true))
}

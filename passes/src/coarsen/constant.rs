//! The closed form of a loop whose count and coefficients are constants: no loop, and no guard.
//!
//! ```text
//! input:   s = for _ in 0..n with s = p { A·s + B·u }
//! output:  s = Aⁿ·p + (Σ Aⁱ)·B·u
//! ```

use super::affine::Domain;
use super::guards::{NEAR_ONE, SAFE_EXPONENT, factor_limit, growth, most_growth};
use super::matrix::Matrix;
use super::system::System;
use super::wide::{Precision, Wide};
use dxir_dialects::{Builder, Scalar, Value};

/// The map of the whole loop, if it is constant, and safe for any start.
pub(super) fn power(system: &System, step: &Matrix) -> Option<Matrix> {
    let count = system.looped.count().as_int().filter(|&count| count != 0)? as u64;
    (system.domain == Domain::Sums && step.is_known()).then_some(())?;
    let p = Precision { b: Builder::before(system.looped.0), is_paired: true };
    let power = step.known_power(p, count);
    let is_normal = |number: f64| match system.scalar() {
        Scalar::F32 => (number as f32).is_normal(),
        _ => (number * 2f64.powi(-64)).is_normal(),
    };
    // A zero is exact if no power on the way was small enough to underflow when it was squared.
    let is_exact = || {
        let is_large = |it: f64| it == 0.0 || it.abs() > 2f64.powi(-(SAFE_EXPONENT as i32) / 3);
        let mut powers = (1..=count.ilog2()).map(|shift| step.known_power(p, count >> shift));
        powers.all(|power| power.entries().all(|(.., entry)| entry.known().is_some_and(is_large)))
    };
    let numbers: Vec<_> = power.entries().filter_map(|(.., entry)| entry.known()).collect();
    let in_range = numbers.iter().all(|&number| number == 0.0 || is_normal(number))
        && (!numbers.contains(&0.0) || is_exact());
    let has_no_sum = power.0.iter().all(|row| row.iter().flatten().count() == 1);
    let is_calm = growth(p, &power).known()? <= most_growth(&power);
    let is_cheaper = numbers.len() as u64 <= count.saturating_mul(system.cost() as u64);
    let limit = factor_limit(system);
    let is_moderate = |it: f64| it == 0.0 || (1.0 / limit..=limit).contains(&it.abs());
    let is_moderate = system.factors().iter().filter_map(|it| it.as_float()).all(is_moderate);
    (in_range && is_moderate && is_cheaper && (has_no_sum || is_calm)).then_some(power)
}

/// A constant map of the start, in the loop's own type.
pub(super) fn apply(p: Precision, system: &System, map: &Matrix) -> Vec<Value> {
    let (b, columns) = (p.b, system.columns(p.b));
    let number = |wide: Wide| b.float(columns[0].ty(), wide.known().expect("a known map"));
    // Only a loop repeats the rounding of a factor. A shrinking increment makes NaN of an infinity.
    let is_repeated = system.looped.0.ancestors().skip(1).any(|op| op.kind().is_loop());
    let row = |(row, entries): (usize, &Vec<Option<Wide>>)| {
        let (mut constant, mut terms, mut own) = (Wide::ZERO, Vec::new(), None);
        for (at, (&entry, &column)) in entries.iter().zip(&columns).enumerate() {
            let Some(mut entry) = entry else { continue };
            if column.constant().is_some() {
                constant = p.fma(entry, p.widen(column), constant);
                continue;
            }
            let is_increment = |it: f64| NEAR_ONE.contains(&it) && (it >= 1.0 || is_repeated);
            if at == row && entry.known().is_some_and(is_increment) {
                (own, entry) = (Some(column), p.fma(Wide::ONE, entry, p.negate(Wide::ONE)));
            }
            if at != row || own.is_none() || entry != Wide::ZERO {
                terms.push(b.mul(column, number(entry)));
            }
        }
        terms.extend((constant != Wide::ZERO).then(|| number(constant)));
        let sum = terms.into_iter().chain(own).reduce(|sum, term| b.add(sum, term));
        sum.unwrap_or_else(|| number(Wide::ZERO))
    };
    map.0.iter().enumerate().map(row).collect()
}

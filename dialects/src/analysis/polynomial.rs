//! Indices as polynomials, so that two spellings of one index compare equal.

use crate::{Kind, Value};
use std::collections::BTreeMap;

/// An index is a short expression. These keep a long one from costing much.
const MAX_OPS: u32 = 96;
const MAX_TERMS: usize = 32;

/// A value that is not looked into. Their order only makes equal products look the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Factor(Value);

impl Ord for Factor {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        self.0.0.ptr.cmp(&other.0.0.ptr)
    }
}

impl PartialOrd for Factor {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

/// A sum of products of values, in the wrapping arithmetic of `index`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Polynomial(BTreeMap<Vec<Factor>, i64>);

impl Polynomial {
    /// The polynomial that an `index` is, unless it is long.
    pub fn of(index: Value) -> Option<Self> {
        Self::within(&mut { MAX_OPS }, index)
    }

    fn within(budget: &mut u32, index: Value) -> Option<Self> {
        let is_ring = |op: &crate::Op| matches!(op.kind(), Kind::AddI | Kind::SubI | Kind::MulI);
        let Some(op) = index.def().filter(is_ring) else {
            let factor = || Self([(vec![Factor(index)], 1)].into());
            return Some(index.as_int().map_or_else(factor, Self::constant));
        };
        *budget = budget.checked_sub(1)?;
        let (lhs, rhs) =
            (Self::within(budget, op.operand(0))?, Self::within(budget, op.operand(1))?);
        let whole = match op.kind() {
            Kind::AddI => lhs.plus(&rhs),
            Kind::SubI => lhs.minus(&rhs),
            _ => lhs.times(&rhs),
        };
        (whole.0.len() <= MAX_TERMS).then_some(whole)
    }

    /// A polynomial without values.
    pub fn constant(number: i64) -> Self {
        Self::sum([(Vec::new(), number)])
    }

    fn sum(terms: impl IntoIterator<Item = (Vec<Factor>, i64)>) -> Self {
        let mut sum = BTreeMap::new();
        for (factors, coefficient) in terms {
            let total: &mut i64 = sum.entry(factors).or_default();
            *total = total.wrapping_add(coefficient);
        }
        sum.retain(|_, coefficient| *coefficient != 0);
        Self(sum)
    }

    /// The sum of both.
    pub fn plus(&self, other: &Self) -> Self {
        Self::sum(self.0.clone().into_iter().chain(other.0.clone()))
    }

    /// The difference of both.
    pub fn minus(&self, other: &Self) -> Self {
        self.plus(&other.times(&Self::constant(-1)))
    }

    /// The product of both.
    pub fn times(&self, other: &Self) -> Self {
        Self::sum(self.0.iter().flat_map(|(own, &scale)| {
            other.0.iter().map(move |(others, &by)| {
                let mut factors = [&own[..], others].concat();
                factors.sort();
                (factors, scale.wrapping_mul(by))
            })
        }))
    }

    /// The number, if no value has a part in it.
    pub fn as_constant(&self) -> Option<i64> {
        self.0.keys().all(Vec::is_empty).then(|| self.0.values().sum())
    }

    /// The number that `other` is multiplied by to give this, if there is one.
    pub fn multiple_of(&self, other: &Self) -> Option<i64> {
        let (factors, &coefficient) = other.0.last_key_value()?;
        let number = self.0.get(factors).map_or(Some(0), |own| own.checked_div(coefficient))?;
        (other.times(&Self::constant(number)) == *self).then_some(number)
    }

    /// Whether each value that has a part in it passes `test`.
    pub fn has_only(&self, test: impl Fn(Value) -> bool) -> bool {
        self.0.keys().flatten().all(|factor| test(factor.0))
    }

    /// Whether each term of the highest degree is subtracted.
    pub fn is_falling(&self) -> bool {
        let degree = self.0.keys().map(Vec::len).max();
        degree.is_some() && self.0.iter().all(|term| Some(term.0.len()) < degree || *term.1 < 0)
    }

    /// As `slope·variable + rest`. Only the slope may still hold the variable.
    pub fn split(&self, variable: Value) -> (Self, Self) {
        let (mut slope, mut rest) = (Self::default(), Self::default());
        for (mut factors, coefficient) in self.0.clone() {
            let found = factors.iter().position(|factor| factor.0 == variable);
            let part =
                if found.map(|at| factors.remove(at)).is_some() { &mut slope } else { &mut rest };
            part.0.insert(factors, coefficient);
        }
        (slope, rest)
    }
}

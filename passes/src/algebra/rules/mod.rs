//! The identities, as data.
//!
//! # The law
//!
//! Take a rule's variables to be exact, and both sides to be computed in floats.
//!
//! 1. The right side is at most 5 ULPs further from the true value than the left side. A rule that
//!    regroups a sum which can cancel says `in ulps of` which rounded term. In such a term, a
//!    denormal counts as the least normal number, whose ULP it has.
//! 2. Where the left side is finite so is the right, unless the true value is that close to
//!    overflowing. An infinity stays or becomes the true value. The sign of a zero may change.
//! 3. A guard is proved from ranges, or is a part of the right side. Nothing is assumed of an input.
//! 4. A sum is regrouped only through `sole` values. A rounding that is used twice may be the point
//!    of the code, as in compensated sums.
//! 5. A rule that runs ahead of a derivative keeps that right, and finite where it was.
//!
//! `tests` holds every rule in these tables to the first three.

mod arithmetic;
mod merges;
mod stable;

use super::Stage;
use super::range::Range;
use super::term::{Guard, Head, Rule, Term};
use std::collections::BTreeMap;
use std::sync::LazyLock;

/// Rules by the head of their left side.
pub(super) struct Table(pub BTreeMap<Head, Vec<Rule>>);

impl Table {
    fn of<const N: usize>(themes: [Vec<Rule>; N]) -> Self {
        let mut table = BTreeMap::<_, Vec<_>>::new();
        for rule in themes.into_iter().flatten() {
            let Term::Node(head, _) = rule.from else { unreachable!("a rule matches an op") };
            table.entry(head).or_default().push(rule);
        }
        Self(table)
    }

    pub fn at(&self, head: Head) -> &[Rule] {
        self.0.get(&head).map_or(&[], Vec::as_slice)
    }
}

/// Of these, the first that matches replaces its left side.
pub(super) static STABLE: LazyLock<Table> =
    LazyLock::new(|| Table::of([stable::logistic(), stable::logarithms(), stable::lengths()]));

/// Both sides give the same bits.
pub(super) static EXACT: LazyLock<Table> =
    LazyLock::new(|| Table::of([arithmetic::units(), merges::merges(), merges::functions()]));

pub(super) static INEXACT: LazyLock<Table> = LazyLock::new(|| {
    Table::of([arithmetic::cancellations(), arithmetic::constants(), arithmetic::like_terms()])
});

/// These would change a derivative at a kink, or the order in which it meets its factors.
pub(super) static FINAL: LazyLock<Table> = LazyLock::new(|| {
    Table::of([arithmetic::factors(), arithmetic::products(), arithmetic::quotients()])
});

/// The tables that offer alternatives at `stage`, and whether each is exact.
pub(super) fn by_cost(stage: Stage) -> impl Iterator<Item = (&'static Table, bool)> {
    let last = (stage == Stage::Final).then(|| (&*FINAL, false));
    [(&*EXACT, true), (&*INEXACT, false)].into_iter().chain(last)
}

macro_rules! guards {
    ($($(#[$doc:meta])* $name:ident($($term:ident),*) = $test:expr;)*) => {$(
        $(#[$doc])*
        fn $name($($term: impl Into<Term>),*) -> Guard {
            let test = |ranges: &[Range]| matches!(*ranges, [$($term),*] if $test);
            Guard::Ranges(test, vec![$($term.into()),*])
        }
    )*};
}

// Only `finite` and `normal` rule out NaN.
guards! {
    finite(x) = x.is_finite();
    nonzero(x) = !x.may_be_zero();
    not_one(x) = x.value() != Some(1.0);
    varies(x) = x.value().is_none();
    not_negative(x) = x.low >= 0.0;
    normal(x) = x.is_finite() && x.smallest() >= x.min_normal();
    not_denormal(x) = x.least >= x.min_normal();
    /// As a factor, it makes nothing larger.
    shrinks(x) = x.largest() <= 1.0;
    /// As a factor, it makes nothing smaller.
    grows(x) = x.smallest() >= 1.0;
    /// As a factor, it keeps what an underflow lost within a few ULPs.
    small(x) = x.largest() <= 4.0;
    /// Adding it to a finite number cannot overflow.
    bounded(x) = x.largest() <= 1e30;
    /// The constant is no power of two, so a product with it is rounded.
    rounds(c) = c.low.to_bits() << 12 != 0;
    /// The sum of two constants is not rounded.
    adds_exactly(c, d) = { let sum = c.round(c.low + d.low); sum - c.low == d.low && sum - d.low == c.low };
    /// The sum of two constants keeps the size of the first. (x + c) - c is a way to round x.
    keeps_size(c, d) = 16.0 * (c.low + d.low).abs() >= c.low.abs();
}

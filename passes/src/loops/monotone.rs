//! Finds conditions that hold in every pass of a loop if they hold in the first, or in the last.
//!
//! Only ops that are flagged not to wrap are followed. Each has a check of its own that precedes
//! its uses, and that check is found by the same reasoning.

use dxir_dialects::{Arithmetic, IntCmp, Kind, Loop, Op, Sign, Value};

/// The first or the last pass of a loop.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum End {
    First,
    Last,
}

/// How an unsigned integer, or a truth value, changes from pass to pass.
#[derive(Clone, Copy, PartialEq)]
enum Trend {
    Fixed,
    Rising,
    Falling,
}

impl Trend {
    fn reversed(self) -> Self {
        match self {
            Self::Fixed => Self::Fixed,
            Self::Rising => Self::Falling,
            Self::Falling => Self::Rising,
        }
    }

    /// The trend of a function that rises with both its arguments.
    fn with(self, other: Self) -> Option<Self> {
        match (self, other) {
            (Self::Fixed, trend) | (trend, Self::Fixed) => Some(trend),
            _ => (self == other).then_some(self),
        }
    }
}

/// The pass in which `condition` fails if it fails in any.
pub(super) fn hardest_end(condition: Value, looped: Loop) -> Option<End> {
    Some(if trend(condition, looped)? == Trend::Falling { End::Last } else { End::First })
}

/// Whether `value` is monotone, and so can be computed for any pass outside the loop.
pub(super) fn is_known(value: Value, looped: Loop) -> bool {
    trend(value, looped).is_some()
}

fn trend(value: Value, looped: Loop) -> Option<Trend> {
    Search { looped, budget: 64 }.trend(value)
}

struct Search {
    looped: Loop,
    /// An index is a short expression. This keeps a long one from costing much.
    budget: u32,
}

impl Search {
    fn trend(&mut self, value: Value) -> Option<Trend> {
        if !value.is_inside(self.looped.0) {
            return Some(Trend::Fixed);
        } else if value == self.looped.counter() {
            return Some(Trend::Rising);
        }
        self.budget = self.budget.checked_sub(1)?;
        let op = value.def().filter(|op| op.is_speculatable() && op.operand_count() == 2)?;
        let is_bool = value.ty().scalar()?.bits() == 1;
        match op.kind() {
            Kind::AddI | Kind::MulI if op.is_exact(Sign::Unsigned) => self.sum(op),
            Kind::SubI if op.is_exact(Sign::Unsigned) => self.difference(op),
            Kind::MinUi | Kind::MaxUi => self.sum(op),
            Kind::DivUi => self.difference(op),
            Kind::And | Kind::Or if is_bool => self.sum(op),
            Kind::Fits if op.sign() == Sign::Unsigned => match Arithmetic::of(op)? {
                Arithmetic::Sub => self.difference(op),
                _ => self.sum(op).map(Trend::reversed),
            },
            Kind::CmpI => match IntCmp::of(op)? {
                IntCmp::Ugt | IntCmp::Uge => self.difference(op),
                IntCmp::Ult | IntCmp::Ule => self.difference(op).map(Trend::reversed),
                _ => None,
            },
            _ => None,
        }
    }

    fn sum(&mut self, op: Op) -> Option<Trend> {
        self.trend(op.operand(0))?.with(self.trend(op.operand(1))?)
    }

    fn difference(&mut self, op: Op) -> Option<Trend> {
        self.trend(op.operand(0))?.with(self.trend(op.operand(1))?.reversed())
    }
}

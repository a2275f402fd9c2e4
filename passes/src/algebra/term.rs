//! The language that rules are written in.

use super::range::Range;
use dxir_dialects::{Builder, FloatCmp, Kind, Type, Value};
use std::ops::{BitAnd, BitOr};

/// What a node does with its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Head {
    Op(Kind),
    Compare(FloatCmp),
    Not,
    /// A constant, by its bits as an `f64`.
    Number(u64),
    /// A value from outside a segment, by its number there.
    Input(usize),
}

impl Head {
    pub fn number(value: f64) -> Self {
        Self::Number(value.to_bits())
    }

    /// Builds a node on floats of type `ty`. An input is there already, and cannot be built.
    pub fn build(self, b: Builder, ty: Type, operands: &[Value]) -> Value {
        match self {
            Self::Op(kind) => b.op(kind, operands).value(ty),
            Self::Compare(predicate) => b.cmpf(predicate, operands[0], operands[1]),
            Self::Not => b.invert(operands[0]),
            Self::Number(bits) => b.float(ty, f64::from_bits(bits)),
            Self::Input(_) => unreachable!("an input has a value"),
        }
    }
}

/// The variables of rules. `c`, `d` and `e` match only constants; `p` and `q` are conditions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(non_camel_case_types, reason = "they read as in formulas")]
#[rustfmt::skip]
pub(super) enum Var { x, y, z, a, b, c, d, e, p, q }

impl Var {
    pub const COUNT: usize = Self::q as usize + 1;

    pub fn is_constant(self) -> bool {
        matches!(self, Self::c | Self::d | Self::e)
    }
}

#[derive(Clone, Debug)]
pub(super) enum Term {
    Var(Var),
    Node(Head, Vec<Term>),
    /// Matches only a value that has no other use.
    Sole(Box<Term>),
}

impl From<Var> for Term {
    fn from(var: Var) -> Self {
        Self::Var(var)
    }
}

impl From<f64> for Term {
    fn from(value: f64) -> Self {
        Self::Node(Head::number(value), Vec::new())
    }
}

impl From<i32> for Term {
    fn from(value: i32) -> Self {
        f64::from(value).into()
    }
}

impl Term {
    /// Computes something of the whole term, from its variables up.
    pub fn reduce<T>(&self, var: &impl Fn(Var) -> T, node: &mut impl FnMut(Head, &[T]) -> T) -> T {
        match self {
            Self::Var(name) => var(*name),
            Self::Sole(inner) => inner.reduce(var, node),
            Self::Node(head, operands) => {
                let operands: Vec<_> = operands.iter().map(|term| term.reduce(var, node)).collect();
                node(*head, &operands)
            }
        }
    }
}

macro_rules! functions {
    ($($name:ident($($operand:ident),*) = $head:expr;)*) => {$(
        pub(super) fn $name($($operand: impl Into<Term>),*) -> Term {
            use {Head::*, Kind::*};
            Term::Node($head, vec![$($operand.into()),*])
        }
    )*};
}

functions! {
    add(x, y) = Op(AddF); sub(x, y) = Op(SubF); mul(x, y) = Op(MulF); div(x, y) = Op(DivF);
    neg(x) = Op(NegF); abs(x) = Op(Abs); max(x, y) = Op(MaxF); min(x, y) = Op(MinF);
    sqrt(x) = Op(Sqrt); hypot(x, y) = Op(Hypot);
    exp(x) = Op(Exp); ln(x) = Op(Ln); ln_1p(x) = Op(Ln1p);
    sigmoid(x) = Op(Sigmoid); softplus(x) = Op(Softplus);
    phi(p, x, y) = Op(Select); custom(value, x, y, by_x, by_y) = Op(Custom);
}

pub(super) fn not(condition: Var) -> Term {
    Term::Node(Head::Not, vec![condition.into()])
}

pub(super) fn compare(x: impl Into<Term>, predicate: FloatCmp, y: impl Into<Term>) -> Term {
    Term::Node(Head::Compare(predicate), vec![x.into(), y.into()])
}

pub(super) fn sole(term: Term) -> Term {
    Term::Sole(Box::new(term))
}

/// What must be proved of a match.
#[derive(Clone, Debug)]
pub(super) enum Guard {
    /// A test of the ranges of some terms.
    Ranges(fn(&[Range]) -> bool, Vec<Term>),
    /// The match is in a loop, or is not.
    InLoop(bool),
    Both(Box<[Guard; 2]>),
    Either(Box<[Guard; 2]>),
}

impl BitAnd for Guard {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        Self::Both(Box::new([self, other]))
    }
}

impl BitOr for Guard {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self::Either(Box::new([self, other]))
    }
}

impl Guard {
    /// Whether the guard holds, given the range of each variable.
    pub fn holds(&self, range: &impl Fn(Var) -> Range, single: bool, in_loop: bool) -> bool {
        let holds = |guard: &Self| guard.holds(range, single, in_loop);
        match self {
            Self::Ranges(test, terms) => {
                let mut node = |head, operands: &[Range]| Range::of(head, operands, single);
                test(&terms.iter().map(|term| term.reduce(range, &mut node)).collect::<Vec<_>>())
            }
            Self::InLoop(wanted) => in_loop == *wanted,
            Self::Both(guards) => guards.iter().all(holds),
            Self::Either(guards) => guards.iter().any(holds),
        }
    }
}

/// Where `guard` holds, `to` may stand for `from`.
#[derive(Clone, Debug)]
#[cfg_attr(not(test), allow(dead_code, reason = "tests read the name and the scale"))]
pub(super) struct Rule {
    pub name: &'static str,
    pub from: Term,
    pub to: Term,
    pub guard: Option<Guard>,
    /// A term whose ULPs the error is counted in, where they are larger than the result's.
    pub scale: Option<Term>,
}

/// `rule!(name: from => to, if guard; in ulps of scale)`. The last two parts are optional.
macro_rules! rule {
    ($name:ident: $from:expr => $to:expr $(, if $guard:expr)? $(; in ulps of $scale:expr)?) => {
        Rule {
            name: stringify!($name),
            from: $from,
            to: $to.into(),
            guard: None$(.or(Some($guard)))?,
            scale: None$(.or(Some($scale.into())))?,
        }
    };
}
pub(super) use rule;

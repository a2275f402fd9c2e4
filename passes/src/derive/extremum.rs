//! Gives a loop's maximum or minimum a derivative that saves nothing and vectorises.
//!
//! Differentiated as written, a running maximum is a recurrence whose every state must be saved.
//! But only the elements that equal the final maximum matter:
//!
//! ```text
//! input:   m = for k in 0..n with m = a { max(m, v(k)) }
//! output:  m = the same loop, with no derivative
//!          and then the derivative of the mean of a and the v(k) that equal m
//! ```
//!
//! For `if v(k) > m { m = v(k) }`, the derivative is that of the one element that the loop keeps.

use super::algebra::Num;
use super::split::is_repeatable;
use dxir_dialects::analysis::{recompute, slice};
use dxir_dialects::{Builder, FloatCmp, Func, IntCmp, Kind, Loop, Mapping, Scalar, Sign, Value};

/// Which of several equal candidates count.
#[derive(Clone, Copy, PartialEq)]
enum Ties {
    Share,
    First,
    Last,
}

struct Extremum {
    looped: Loop,
    /// [`Kind::MaxF`] or [`Kind::MinF`].
    kind: Kind,
    ties: Ties,
    init: Value,
    candidate: Value,
}

pub(super) fn expose(func: Func) {
    for looped in Loop::innermost_first(func.0).into_iter().filter(|looped| !looped.may_stop()) {
        for (position, result) in looped.0.results().into_iter().enumerate() {
            if let Some(extremum) =
                Extremum::at(looped, position).filter(|found| found.can_repeat(func))
            {
                result.replace_with(extremum.build(Builder::after(looped.0)));
            }
        }
    }
}

impl Extremum {
    fn at(looped: Loop, position: usize) -> Option<Self> {
        use FloatCmp::*;
        let (arg, step) = (looped.args()[position], looped.yields()[position].def()?);
        let (kind, ties, candidate, uses) = match (step.kind(), step.operands().as_slice()) {
            (kind @ (Kind::MaxF | Kind::MinF), &[x, y]) if x == arg || y == arg => {
                (kind, Ties::Share, if x == arg { y } else { x }, 1)
            }
            (Kind::Select, &[condition, candidate, kept]) if kept == arg => {
                let compare = condition.def()?;
                let (above, ties) = match FloatCmp::of(compare)? {
                    Ogt => (true, Ties::First),
                    Oge => (true, Ties::Last),
                    Olt => (false, Ties::First),
                    Ole => (false, Ties::Last),
                    _ => return None,
                };
                let operands = compare.operands();
                let swapped = operands == [arg, candidate];
                (swapped || operands == [candidate, arg]).then_some(())?;
                (if above != swapped { Kind::MaxF } else { Kind::MinF }, ties, candidate, 2)
            }
            _ => return None,
        };
        let init = looped.inits()[position];
        (arg.uses().len() == uses && arg.ty().scalar().is_some()).then_some(Self {
            looped,
            kind,
            ties,
            init,
            candidate,
        })
    }

    /// Whether the candidates can be computed again, to the bit, wherever the derivative needs them.
    fn can_repeat(&self, func: Func) -> bool {
        let inside = |value: Value| value.is_inside(self.looped.0);
        let ops = slice(&[self.candidate], inside);
        let inputs: Vec<_> =
            ops.iter().flat_map(|op| op.inputs()).chain([self.candidate]).collect();
        let is_nested = |value: Value| value.block() != func.block();
        // With arrays that are only arguments, the maximum is replayed along with the candidates.
        let reads_arguments = inputs
            .iter()
            .all(|input| !input.ty().is_tensor() || !is_nested(*input) && input.def().is_none());
        ops.iter().all(|op| op.is_pure())
            && !inputs.iter().any(|input| self.looped.args().contains(input))
            && is_repeatable(self.candidate, |value| {
                if reads_arguments { inside(value) } else { is_nested(value) }
            })
    }

    fn candidate_at(&self, b: Builder, counter: Value) -> Value {
        recompute(
            b,
            self.looped.0,
            &[self.candidate],
            Mapping::of(&[self.looped.counter()], &[counter]),
        )[0]
    }

    fn build(&self, b: Builder) -> Value {
        let (count, init) = (self.looped.count(), self.init);
        let best = b.repeat(count, &[init], |b, at, best| {
            vec![b.apply(self.kind, &[best[0], self.candidate_at(b, at)])]
        })[0];
        let one = b.float(init.ty(), 1.0);
        if self.ties == Ties::Share {
            return b.custom(best, &[self.mean_of_ties(b, best)], &[one]);
        }
        // No comparison ever replaces a NaN.
        let best = b.select(b.cmpf(FloatCmp::Uno, init, init), init, best);
        b.custom(best, &[self.kept_candidate(b, best)], &[one])
    }

    fn mean_of_ties(&self, b: Builder, best: Value) -> Value {
        let tally = |b: Builder, value: Value, is_best: Value| {
            [
                b.select(is_best, value, b.zero(value.ty())),
                b.cast(is_best, Sign::Unsigned, Scalar::I64),
            ]
        };
        // The maximum is NaN only if it started so.
        let start = tally(b, self.init, Num(b, best).came_from(Num(b, self.init)));
        let sums = b.repeat(self.looped.count(), &start, |b, at, sums| {
            let candidate = self.candidate_at(b, at);
            sums.iter()
                .zip(tally(b, candidate, b.cmpf(FloatCmp::Oeq, candidate, best)))
                .map(|(&sum, term)| b.add(sum, term))
                .collect()
        });
        b.div(sums[0], b.cast(sums[1], Sign::Signed, best.ty().scalar().expect("a float")))
    }

    fn kept_candidate(&self, b: Builder, best: Value) -> Value {
        // A rank is positive, and highest for the pass whose candidate is kept.
        let count = self.looped.count();
        let rank = b.repeat(count, &[b.index(0)], |b, at, highest| {
            let rank =
                if self.ties == Ties::First { b.sub(count, at) } else { b.add(at, b.index(1)) };
            let is_best = b.cmpf(FloatCmp::Oeq, self.candidate_at(b, at), best);
            vec![b.apply(Kind::MaxSi, &[highest[0], b.select(is_best, rank, b.index(0))])]
        })[0];
        let mut is_replaced = b.cmpi(IntCmp::Ne, rank, b.index(0));
        if self.ties == Ties::First {
            is_replaced = b.and(is_replaced, b.cmpf(FloatCmp::Une, self.init, best));
        }
        let pass =
            if self.ties == Ties::First { b.sub(count, rank) } else { b.sub(rank, b.index(1)) };
        b.if_else(is_replaced, |b| vec![self.candidate_at(b, pass)], |_| vec![self.init])[0]
    }
}

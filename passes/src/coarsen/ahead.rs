//! Counts the passes of a loop ahead, where a counter alone decides when it stops.
//!
//! ```text
//! input:   s = while go with (i, s) = (first, p) { go = i < n;  s = f(s, go);  i += 1 }
//! output:  s = f(for _ in first..n with s = p { f(s, true) }, false)
//! ```

use super::assume::Assumption;
use super::branches::MAX_COPIED;
use super::counters;
use super::report::Notes;
use super::unroll::weight;
use dxir_dialects::{Builder, IntCmp, Kind, Loop, Mapping, Op, Scalar, Sign, Value};

/// What a loop goes on by: a carried integer, perhaps with a constant added, against a bound.
struct Test {
    /// The integer's position among the carried values.
    position: usize,
    /// The op that adds the constant or takes it away, and the constant.
    offset: Option<(Op, i64)>,
    /// How the integer, on the left, compares with the bound.
    predicate: IntCmp,
    bound: Value,
}

/// Makes a counted loop of `looped` if it can, and says whether it did.
pub(super) fn count(looped: Loop, notes: &mut Notes) -> bool {
    let Some(test) = Test::of(looped) else { return false };
    let b = Builder::before(looped.0);
    let [goes_on, stops] = [true, false].map(|it| Assumption::that(looped.yields()[0], it));
    let [going, last] = [&goes_on, &stops].map(|it| it.passes(b, looped, looped.count()));
    let is_small = !last.0.holds_loop() && weight(last.0) <= MAX_COPIED;
    last.0.erase();
    let Some(count) = is_small.then(|| test.passes(going)).flatten() else {
        going.0.erase();
        return false;
    };
    going.0.set_operand(1, count);
    notes.add(looped, "its passes are counted ahead");

    let state = [&[count, b.bool(true)], &going.0.results()[1..]].concat();
    let mut results =
        stops.copy(b, looped.block(), &mut Mapping::of(&looped.block().args(), &state));
    results[0] = b.bool(false);
    looped.0.replace_with(&results);
    true
}

impl Test {
    fn of(looped: Loop) -> Option<Self> {
        (looped.count().as_int()? == -1 && looped.inits()[0].as_int()? == -1).then_some(())?;
        let test = looped.yields()[0].def()?;
        let predicate = IntCmp::of(test)?;
        let side = (0..2).find(|&side| !test.operand(1 - side).is_inside(looped.0))?;
        let tested = test.operand(side);
        let offset = tested.def().filter(|op| matches!(op.kind(), Kind::AddI | Kind::SubI));
        let offset = offset.and_then(|op| Some((op, op.operand(1).as_int()?)));
        let carried = offset.map_or(tested, |(op, _)| op.operand(0));
        Some(Self {
            position: looped.args().iter().position(|&arg| arg == carried)?,
            offset,
            predicate: if side == 0 { predicate } else { predicate.mirrored() },
            bound: test.operand(1 - side),
        })
    }

    /// How many passes go on, if each of them is one of `going` and moves the integer by one.
    fn passes(&self, going: Loop) -> Option<Value> {
        use IntCmp::*;
        let (step, _) =
            counters::step(going, self.position).filter(|it| it.1.as_int() == Some(1))?;
        let rises = step.kind() == Kind::AddI;
        let sign = match self.predicate {
            Slt | Sle | Sgt | Sge => Sign::Signed,
            _ => Sign::Unsigned,
        };
        // A counter that wraps may never get past its bound.
        let is_checked = step.is_exact(sign) && self.offset.is_none_or(|it| it.0.is_exact(sign));
        let takes_bound = match (self.predicate, rises) {
            (Ne, _) | (Slt | Ult, true) | (Sgt | Ugt, false) => false,
            (Sle | Ule, true) | (Sge | Uge, false) if is_checked => true,
            _ => return None,
        };

        let (b, init) = (Builder::before(going.0), going.inits()[self.position]);
        let moved = |(op, by): (Op, i64)| b.apply(op.kind(), &[init, b.int(init.ty(), by)]);
        let first = self.offset.map_or(init, moved);
        let [low, mut high] = if rises { [first, self.bound] } else { [self.bound, first] };
        if self.predicate != Ne {
            high = b.apply(sign.pick(Kind::MaxSi, Kind::MaxUi), &[low, high]);
        }
        let distance = b.cast(b.sub(high, low), Sign::Unsigned, Scalar::Index);
        if !takes_bound {
            return Some(distance);
        }
        let with_bound = b.apply(Kind::MaxUi, &[distance, b.add(distance, b.index(1))]);
        Some(b.select(b.cmpi(self.predicate, first, self.bound), with_bound, b.index(0)))
    }
}

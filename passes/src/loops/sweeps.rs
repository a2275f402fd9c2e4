//! Spares work on an array of which each pass of a nest has one element to itself.
//!
//! A return sweep adds to arrays of zeros, and clears each cotangent that it has used. Here it
//! becomes the plain map that one would write by hand.
//!
//! ```text
//! a = zeros;  for i, j { a[i·w + j] += c[i·w + j];  c[i·w + j] = 0 }
//! a = empty;  for i, j { a[i·w + j] = c[i·w + j] }
//! ```

use dxir_dialects::analysis::{Polynomial, Visit, accesses, is_known_ahead, recompute};
use dxir_dialects::{Builder, Kind, Loop, Mapping, Value};

/// Tidies each array that `looped` carries, and says whether anything has changed.
pub(super) fn tidy(looped: Loop) -> bool {
    (0..looped.0.result_count()).fold(false, |changed, position| {
        let (init, result) = (looped.inits()[position], looped.0.result(position));
        let is_filled = init.def_of(Kind::Splat).is_some()
            || init.constant().is_some_and(|all| all.splat().is_some());
        let is_promising = init.ty().is_tensor() && (is_filled || !result.is_used());
        let Some(sweep) = is_promising.then(|| Sweep::of(looped, position)).flatten() else {
            return changed;
        };
        changed | (!result.is_used() && sweep.drop_last_write() || is_filled && sweep.absorb_fill())
    })
}

/// The way of one array through a nest.
struct Sweep {
    /// The outermost loop and the innermost, each with the position that it carries the array at.
    outer: (Loop, usize),
    inner: (Loop, usize),
    index: Value,
    visit: Visit,
}

impl Sweep {
    fn of(looped: Loop, position: usize) -> Option<Self> {
        let nest: Vec<_> = std::iter::successors(Some((looped, position)), handed_to).collect();
        let inner = *nest.last()?;
        let all = accesses(inner.0, inner.1)?;
        let (first, index) = (all.first()?, Polynomial::of(all.first()?.index));
        let is_same = |other| other == first.index || Polynomial::of(other) == index;
        all.iter().all(|access| is_same(access.index)).then_some(())?;
        let visit = Visit::of(first, &nest.iter().map(|level| level.0).collect::<Vec<_>>())?;
        Some(Self { outer: (looped, position), inner, index: first.index, visit })
    }

    /// Where nothing reads the array after the nest, no pass need leave anything in it.
    fn drop_last_write(&self) -> bool {
        let (looped, position) = self.inner;
        let last = looped.yields()[position];
        let is_update =
            |op: &dxir_dialects::Op| matches!(op.kind(), Kind::Insert | Kind::Accumulate);
        let write = last.def().filter(is_update).filter(|_| last.uses().len() == 1);
        write.map(|write| write.replace_with(&[write.operand(1)])).is_some()
    }

    /// Where the nest visits all of a freshly filled array, fills each element in its own pass.
    fn absorb_fill(&self) -> bool {
        let ((outer, outer_position), (inner, position)) = (self.outer, self.inner);
        let (init, arg) = (outer.inits()[outer_position], inner.args()[position]);
        let outside = Builder::before(outer.0);
        // An index may be spelled with values that cancel, and that the pass has only later.
        if !is_known_ahead(self.index, inner.0, &[inner.counter()])
            || !self.visit.covers(outside.length(init))
        {
            return false;
        }
        let inside = Builder::at_start(inner.block(), inner.0.loc().unnamed());
        let index = recompute(inside, inner.0, &[self.index], Mapping::default())[0];
        let uses = arg.uses();
        let filled = inside.insert(outside.extract(init, outside.index(0)), arg, index);
        uses.into_iter().for_each(|at| at.op.set_operand(at.operand, filled));
        outer.set_init(outer_position, outside.empty(init.ty(), outside.dynamic_length(init)));
        true
    }
}

/// The inner loop that a loop hands an array to and takes it back from, if it does no more with it.
fn handed_to(&(looped, position): &(Loop, usize)) -> Option<(Loop, usize)> {
    let (arg, yielded) = (looped.args()[position], looped.yields()[position]);
    let inner = Loop(yielded.def_of(Kind::For).filter(|op| op.block() == looped.block())?);
    let is_alone = arg.uses().len() == 1 && yielded.uses().len() == 1;
    (is_alone && inner.inits()[yielded.number()] == arg).then_some((inner, yielded.number()))
}

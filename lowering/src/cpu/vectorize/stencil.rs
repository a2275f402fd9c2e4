//! Additions to neighbouring elements, such as the gradient of a stencil makes.
//!
//! Done one by one, `a[k] += x; a[k + 1] += y` loads a vector that overlaps one just stored, and the
//! processor stalls. So the addends are shifted into line and added at once. What is shifted out of
//! the vector is carried into the next step.

use super::lanes::Lanes;
use super::memory::is_consecutive;
use crate::linalg::varying::Varying;
use dxir_dialects::{Builder, Kind, Op, Value};
use indexmap::IndexMap;

/// Additions of every pass to one buffer, at indices that differ by small constants.
pub(super) struct Stencil {
    /// Each `memref.atomic_rmw`, with how far its index is past the first one's.
    pub additions: Vec<(Op, usize)>,
}

impl Stencil {
    /// The stencils of a generic that reach fewer than `lanes` elements ahead.
    pub fn find(generic: Op, varying: &Varying, lanes: usize) -> Vec<Self> {
        let mut groups = IndexMap::<_, Vec<_>>::new();
        for op in generic.blocks()[0].body().into_iter().filter(|op| op.kind() == Kind::AtomicRmw) {
            if !op.operand(1).is_inside(generic) && is_consecutive(varying, op.operand(2)) {
                let (base, offset) = split(op.operand(2));
                groups.entry((op.operand(1), base)).or_default().push((op, offset));
            }
        }
        let stencil = |mut additions: Vec<(Op, i64)>| {
            additions.sort_by_key(|addition| addition.1);
            let first = additions[0].1;
            let additions: Vec<_> = additions
                .into_iter()
                .map(|(op, offset)| (op, offset.abs_diff(first) as usize))
                .collect();
            (1..lanes).contains(&additions.last()?.1).then_some(Self { additions })
        };
        groups.into_values().filter_map(stencil).collect()
    }

    /// What the first step starts from.
    pub fn no_carry(&self, b: Builder, width: usize) -> Value {
        b.float(self.additions[0].0.operand(0).ty().vector(width), -0.0)
    }

    /// Does the additions of one step, and gives the next one's carry.
    pub fn step(&self, b: Builder, lanes: &Lanes, carry: Value) -> Value {
        let (width, nothing) = (lanes.width, self.no_carry(b, lanes.width));
        let (mut sum, mut next) = (carry, nothing);
        for &(op, offset) in &self.additions {
            let (addend, shift) =
                (lanes.vector(b, op.operand(0)), width - offset..2 * width - offset);
            sum = b.add(sum, b.shuffle(nothing, addend, shift.clone()));
            next = b.add(next, b.shuffle(addend, nothing, shift));
        }
        let (buffer, start) = self.start(b, lanes);
        b.store_lanes(b.add(b.load_lanes(sum.ty(), buffer, start, None), sum), buffer, start, None);
        next
    }

    /// Adds the last carry, where the step at `lanes` would have.
    pub fn finish(&self, b: Builder, lanes: &Lanes, carry: Value) {
        let (buffer, start) = self.start(b, lanes);
        for lane in 0..self.additions.last().map_or(0, |addition| addition.1) {
            let index = [b.add(start, b.index(lane))];
            b.store(b.add(b.load(buffer, &index), b.lane(carry, lane)), buffer, &index);
        }
    }

    fn start(&self, b: Builder, lanes: &Lanes) -> (Value, Value) {
        let first = self.additions[0].0;
        (first.operand(1), lanes.in_first_lane(b, first.operand(2)))
    }
}

/// An index as a value plus a constant.
fn split(index: Value) -> (Value, i64) {
    let Some(op) = index.def().filter(|op| matches!(op.kind(), Kind::AddI | Kind::SubI)) else {
        return (index, 0);
    };
    match op.operand(1).as_int() {
        Some(constant) if op.kind() == Kind::SubI => (op.operand(0), constant.wrapping_neg()),
        Some(constant) => (op.operand(0), constant),
        None => (index, 0),
    }
}

//! Additions to neighbouring elements, such as the gradient of a stencil makes.
//!
//! Done one by one, `a[k] += x; a[k + 1] += y` loads a vector that overlaps one just stored, and the
//! processor stalls. So the addends are shifted into line and added at once. What is shifted out of
//! the vector is carried into the next step. The parts of short rows, `a[2k] += x; a[2k + 1] += y`,
//! are interleaved in the same way.

use super::lanes::Lanes;
use super::memory::short_stride;
use dxir_dialects::analysis::{Varying, split_offset};
use dxir_dialects::{Builder, Kind, Op, Value};
use indexmap::IndexMap;

/// Additions of every pass to one buffer, at indices that differ by small constants.
pub(super) struct Stencil {
    /// Each `memref.atomic_rmw`, with how far its index is past the first one's.
    pub additions: Vec<(Op, usize)>,
    /// How far the indices move in each pass.
    stride: usize,
    /// How many elements a step reaches past the start of the next.
    overhang: usize,
}

impl Stencil {
    /// The stencils of a generic that reach fewer than `lanes` elements ahead.
    pub fn find(generic: Op, varying: &Varying, lanes: usize) -> Vec<Self> {
        let mut groups = IndexMap::<_, Vec<_>>::new();
        for op in generic.blocks()[0].body().into_iter().filter(|op| op.kind() == Kind::AtomicRmw) {
            if !op.operand(1).is_inside(generic)
                && let Some(stride @ 1..) = short_stride(varying, op.operand(2))
            {
                let (base, offset) = split_offset(op.operand(2));
                groups
                    .entry((op.operand(1), base, stride as usize))
                    .or_default()
                    .push((op, offset));
            }
        }
        let stencil = |((_, _, stride), mut additions): (_, Vec<(Op, i64)>)| {
            additions.sort_by_key(|addition| addition.1);
            let first = additions[0].1;
            let additions: Vec<_> = additions
                .into_iter()
                .map(|(op, offset)| (op, offset.abs_diff(first) as usize))
                .collect();
            // A step touches all elements up to the next one's start, so its last lane must get that far.
            let reach = additions.last()?.1;
            let overhang = reach.checked_sub(stride - 1)?;
            (1..lanes).contains(&reach).then_some(Self { additions, stride, overhang })
        };
        groups.into_iter().filter_map(stencil).collect()
    }

    /// What the first step starts from.
    pub fn no_carry(&self, b: Builder, width: usize) -> Value {
        b.float(self.additions[0].0.operand(0).ty().vector(width), -0.0)
    }

    /// Does the additions of one step, and gives the next one's carry.
    pub fn step(&self, b: Builder, lanes: &Lanes, carry: Value) -> Value {
        let (width, nothing) = (lanes.width, self.no_carry(b, lanes.width));
        // Adds to `sum` what goes to one vector of the elements from the step's start on.
        let gather = |part: usize, sum: Value| {
            self.additions.iter().fold(sum, |sum, &(op, offset)| {
                let source = |lane: usize| {
                    let distance = (part * width + lane).checked_sub(offset);
                    let pass =
                        distance.filter(|at| at % self.stride == 0).map(|at| at / self.stride);
                    // Lanes of `nothing` that go on from the addend's make a shift one instruction.
                    let filler = width + (lane + width - offset) % width;
                    pass.filter(|&pass| pass < width).unwrap_or(filler)
                };
                let addend = lanes.vector(b, op.operand(0));
                b.add(sum, b.shuffle(addend, nothing, (0..width).map(source)))
            })
        };
        let next = gather(self.stride, nothing);
        let (buffer, start) = self.start(b, lanes);
        for part in 0..self.stride {
            let sum = gather(part, if part == 0 { carry } else { nothing });
            let at = b.add(start, b.index(part * width));
            b.store_lanes(b.add(b.load_lanes(sum.ty(), buffer, at, None), sum), buffer, at, None);
        }
        next
    }

    /// Adds the last carry, where the step at `lanes` would have.
    pub fn finish(&self, b: Builder, lanes: &Lanes, carry: Value) {
        let (buffer, start) = self.start(b, lanes);
        for lane in 0..self.overhang {
            let index = [b.add(start, b.index(lane))];
            b.store(b.add(b.load(buffer, &index), b.lane(carry, lane)), buffer, &index);
        }
    }

    fn start(&self, b: Builder, lanes: &Lanes) -> (Value, Value) {
        let first = self.additions[0].0;
        (first.operand(1), lanes.in_first_lane(b, first.operand(2)))
    }
}

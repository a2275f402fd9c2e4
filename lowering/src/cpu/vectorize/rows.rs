//! Additions to all parts of a row that a table picks, such as the gradient of a mesh makes.
//!
//! Two lanes may pick one row, so they take turns. Each adds its whole row at once.

use super::lanes::Lanes;
use super::memory::short_stride;
use dxir_dialects::analysis::{Varying, split_offset};
use dxir_dialects::{Builder, Kind, Op};
use indexmap::IndexMap;

/// The most parts of a row.
const MAX_PARTS: usize = 4;

/// Additions of every pass to adjacent elements of one buffer, from the lowest.
pub(super) struct Row(pub Vec<Op>);

impl Row {
    pub fn find(generic: Op, varying: &Varying) -> Vec<Self> {
        let mut groups = IndexMap::<_, Vec<_>>::new();
        for op in generic.blocks()[0].body().into_iter().filter(|op| op.kind() == Kind::AtomicRmw) {
            let (buffer, index) = (op.operand(1), op.operand(2));
            if !buffer.is_inside(generic)
                && varying.has(index)
                && short_stride(varying, index).is_none()
            {
                let (base, offset) = split_offset(index);
                groups.entry((buffer, base)).or_default().push((op, offset));
            }
        }
        let row = |mut parts: Vec<(Op, i64)>| {
            parts.sort_by_key(|part| part.1);
            let is_dense = parts.windows(2).all(|pair| pair[0].1.abs_diff(pair[1].1) == 1);
            (is_dense && (2..=MAX_PARTS).contains(&parts.len()))
                .then(|| Self(parts.into_iter().map(|part| part.0).collect()))
        };
        groups.into_values().filter_map(row).collect()
    }

    /// Does the additions of one step, in which all lanes run.
    pub fn step(&self, b: Builder, lanes: &Lanes) {
        let buffer = self.0[0].operand(1);
        let place = lanes.place(b, buffer, self.0[0].operand(2), None);
        for lane in 0..lanes.width {
            let part = |op: &Op| b.lane(lanes.values.get(op.operand(0)), lane);
            let addend = b.gather_lanes(&self.0.iter().map(part).collect::<Vec<_>>());
            let at = place.index(b, lane);
            b.store_lanes(
                b.add(b.load_lanes(addend.ty(), buffer, at, None), addend),
                buffer,
                at,
                None,
            );
        }
    }
}

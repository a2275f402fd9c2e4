//! Fetches the rows that the next pass of an outer loop will read, when they come from memory.
//!
//! The processor's own prefetcher stops while a pass works on rows that it already has, and starts
//! anew at every page. For data that fits the caches, asking only costs time.

use crate::cpu::abi::size_of;
use dxir_dialects::analysis::{recompute, slice};
use dxir_dialects::{Builder, IntCmp, Kind, Loop, Mapping, Op, Value};

/// A buffer of more bytes than this is taken not to be in a cache.
const LARGE: usize = 16 << 20;

const CACHE_LINE: usize = 64;

/// Where the windows of a generic will start in the next pass of the loop around it.
pub(super) struct NextRows {
    is_large: Value,
    starts: Vec<(Value, Value)>,
}

impl NextRows {
    /// The rows among `windows` that move from pass to pass, if this generic is the first to read them.
    pub fn find(generic: Op, windows: &[Value]) -> Option<Self> {
        let outer = Loop::of(generic.parent()?).filter(|outer| outer.is_counted())?;
        let is_first_reader = |buffer: Value| {
            let earlier = outer.block().ops().into_iter().take_while(|&op| op != generic);
            !earlier
                .flat_map(Op::walk)
                .any(|op| op.kind() == Kind::Prefetch && op.operand(0) == buffer)
        };
        let moves = |start: Value| {
            let ops = slice(&[start], |value| value.is_inside(outer.0));
            let uses = |value: Value| {
                start == value || ops.iter().any(|op| op.operands().contains(&value))
            };
            ops.iter().all(|op| op.is_speculatable())
                && uses(outer.counter())
                && !outer.args().into_iter().any(uses)
        };
        let views = windows
            .iter()
            .filter_map(|window| window.def_of(Kind::Subview))
            .filter(|view| view.operand_count() == 3);
        let (buffers, starts): (Vec<_>, Vec<_>) = (views
            .map(|view| (view.operand(0), view.operand(1))))
        .filter(|&(buffer, start)| {
            !buffer.is_inside(outer.0) && moves(start) && is_first_reader(buffer)
        })
        .unzip();

        let (b, first) = (Builder::before(generic), *buffers.first()?);
        let next_pass = Mapping::of(&[outer.counter()], &[b.add(outer.counter(), b.index(1))]);
        let starts = buffers.into_iter().zip(recompute(b, outer.0, &starts, next_pass)).collect();
        let is_large =
            b.cmpi(IntCmp::Ugt, b.length(first), b.index(LARGE / size_of(first.ty().element())));
        Some(Self { is_large, starts })
    }

    /// Asks for the `width` elements of each row from `at` on.
    pub fn fetch(&self, b: Builder, at: Value, width: usize) {
        let inner = b.detached();
        for &(buffer, start) in &self.starts {
            for offset in (0..width).step_by(CACHE_LINE / size_of(buffer.ty().element())) {
                inner.prefetch(buffer, inner.add(inner.add(start, at), inner.index(offset)));
            }
        }
        b.branch(self.is_large, &[inner.yield_(&[])]);
    }
}

//! What can run for several passes of a loop side by side.

use dxir_dialects::analysis::{Varying, written};
use dxir_dialects::{Kind, Loop, Op, Value};

/// Whether elements this far apart are best moved by whole vectors and shuffles.
pub(crate) fn is_short_stride(stride: i64) -> bool {
    (1..=4).contains(&stride.unsigned_abs())
}

/// Whether the body of `scope` holds only what can be built for several passes at once.
pub(crate) fn fits_lanes(scope: Op) -> bool {
    let is_private = |store: Value| store.is_inside(scope);
    let is_array = |buffer: Value| buffer.ty().rank() == Some(1);
    let fits = |op: Op| match op.kind() {
        Kind::Alloc | Kind::GetGlobal => is_array(op.value()),
        Kind::Tape => true,
        _ if op.results().iter().any(|result| result.ty().scalar().is_none()) => false,
        Kind::Load => is_array(op.operand(0)),
        Kind::Store => is_array(op.operand(1)),
        Kind::AtomicRmw => {
            let adds = op.attr("kind").and_then(|kind| kind.int()) == Some(0);
            adds && is_array(op.operand(1)) && !op.value().is_used()
        }
        Kind::Fill | Kind::Copy | Kind::Push | Kind::Pop => written(op).is_some_and(is_private),
        Kind::MemDim => !is_private(op.operand(0)),
        Kind::For | Kind::While => Loop(op).is_counted(),
        Kind::If | Kind::Assert | Kind::LinalgIndex | Kind::LinalgYield => true,
        kind => kind.is_elementwise() || kind.is_yield(),
    };
    scope.walk().into_iter().skip(1).all(fits) && {
        let (allocs, varying) = (scope.find(Kind::Alloc), Varying::of(scope));
        !allocs.into_iter().flat_map(Op::operands).any(|length| varying.has(length))
    }
}

//! Results that take the place of an argument, in its memory.

use dxir_dialects::{Attr, Builder, Func, Kind, Loop, Op, Value};

/// The attribute of a function that lists such results: the position of an argument, that of a
/// result which is as long, and so on.
pub const IN_PLACE: &str = "dxir.in_place";

/// Each argument that is overwritten, and the position of its result.
pub(crate) fn pairs(func: Func) -> Vec<(Value, usize)> {
    let list = func.0.attr(IN_PLACE).map_or_else(Vec::new, Attr::ints);
    list.chunks_exact(2).map(|it| (func.block().arg(it[0] as usize), it[1] as usize)).collect()
}

/// The ops of the function's own block that may run after an argument has been written to.
pub(crate) fn late_ops(func: Func) -> Vec<Op> {
    ops_from_first_write(func, pairs(func).into_iter().map(|(arg, _)| arg))
}

/// Whether `result` is an update of the argument `arg`, which begins only once nothing can panic.
pub fn is_updated_last(func: Func, arg: Value, result: Value) -> bool {
    // A uniform array is allocated where it is used.
    let is_allocated =
        |value: Value| value.is_fresh() && value.ty().is_tensor() && value.ty().length().is_none();
    let may_panic = |op: Op| {
        matches!(op.kind(), Kind::Assert | Kind::Push)
            || op.operands().into_iter().any(is_allocated)
    };
    let mut late = ops_from_first_write(func, [arg]).into_iter().flat_map(Op::walk);
    result.length_source() == arg && !late.any(may_panic)
}

fn ops_from_first_write(func: Func, args: impl IntoIterator<Item = Value>) -> Vec<Op> {
    let uses = args.into_iter().flat_map(Value::uses);
    let writes: Vec<_> = uses.filter(|at| !at.op.only_reads(at.operand)).map(|at| at.op).collect();
    let is_early = |op: &Op| !writes.iter().any(|&write| *op == write || op.contains(write));
    func.block().ops().into_iter().skip_while(is_early).collect()
}

/// Where a loop makes each element of a result from the same element of the argument, and nothing
/// reads that later, lets the loop update the argument.
pub(crate) fn reuse_arguments(func: Func) {
    let ops = func.block().ops();
    for (arg, position) in pairs(func) {
        let result = func.block().terminator().operand(position);
        let Some(looped) = result.def_of(Kind::For).map(Loop) else { continue };
        let (at, counter) = (result.number(), looped.counter());
        let (carried, write) = (looped.args()[at], looped.yields()[at].def_of(Kind::Insert));
        let fills = write.is_some_and(|op| op.operand(1) == carried && op.operand(2) == counter);
        let (Some(write), true) =
            (write, fills && looped.inits()[at].def_of(Kind::Empty).is_some())
        else {
            continue;
        };
        let before =
            |ops: &[Op], end: Op| Vec::from_iter(ops.iter().copied().take_while(|&op| op != end));
        let (earlier, in_pass) = (before(&ops, looped.0), before(&looped.block().ops(), write));
        let is_own = |op: Op| {
            op.kind() == Kind::Extract && op.operand(1) == counter && in_pass.contains(&op)
        };
        let is_over = |op: Op| earlier.iter().any(|&it| it == op || it.contains(op));
        let uses = arg.uses();
        if uses.iter().all(|it| {
            it.op.kind() == Kind::Dim
                || is_own(it.op)
                || is_over(it.op) && it.op.only_reads(it.operand)
        }) {
            uses.iter().filter(|it| is_own(it.op)).for_each(|it| it.op.set_operand(0, carried));
            looped.set_init(at, arg);
        }
    }
}

/// After bufferization: copies each such result to its argument, unless it is there already.
pub(super) fn copy_back(b: Builder, results: Vec<(Value, Value)>) {
    let staged = |(arg, result): (Value, Value)| {
        // Any other buffer may be one of the arguments.
        if result.def_of(Kind::Alloc).is_some() {
            return (arg, result);
        }
        let length = result.ty().length().is_none().then(|| b.length(result));
        let copy = b.allocate(Kind::Alloc, result.ty(), length);
        b.copy_buffer(result, copy);
        (arg, copy)
    };
    let moves: Vec<_> = results.into_iter().filter(|it| it.0 != it.1).map(staged).collect();
    moves.into_iter().for_each(|(arg, result)| b.copy_buffer(result, arg));
}

//! Lowers the call of a [task](crate::cpu::tasks): directly if its work is small, and else through the
//! frame, with the words that [`dxir_runtime::tasks`] reads.

use super::frame::Frame;
use super::pointers::{self, from_word, pointer_type, to_word};
use super::{FORWARDS, status};
use crate::cpu::tasks::{PASSES, TASKS, WORK};
use dxir_dialects::{Attr, Builder, Func, IntCmp, Kind, Op, Scalar, Value};
use dxir_runtime::tasks::TASK_WORK;

/// The passes in one step of the widest vector loop.
const LANES: usize = 64;

/// `call` is in `func`. Both it and its callee have their C signatures by now.
pub(super) fn lower(func: Func, frame: Frame, call: Op) {
    let (b, task) = (Builder::before(call), Func::called_by(call).expect("a task has a body"));
    let flatten = |value: Value| match value.ty() {
        ty if !ty.is_buffer() => vec![value],
        ty if ty.length().is_some() => vec![pointers::data_of(b, value)],
        _ => vec![pointers::data_of(b, value), b.length(value)],
    };
    let groups: Vec<_> = call.operands().into_iter().map(flatten).collect();
    let args = groups.concat();

    let divided = |b: Builder| {
        let sums = call.attr(TASKS).map_or_else(Vec::new, Attr::ints);
        let is_across_lanes = task.0.walk().iter().all(|op| op.attr(PASSES).is_none());
        let sizes = [if is_across_lanes { LANES } else { 1 }, sums.len() / 2, args.len()];
        let mut words = vec![entry(b, task)];
        words.extend(sizes.map(|size| b.index(size)));
        for [position, length] in sums.chunks(2).map(|pair| [pair[0] as usize, pair[1] as usize]) {
            let (sum, word) = (call.operand(position), groups[..position].concat().len());
            words.extend([
                b.index(word),
                call.operand(length),
                b.index(pointers::size_of(sum.ty().element())),
            ]);
        }
        let words: Vec<_> = words.iter().chain(&args).map(|&value| to_word(b, value)).collect();
        vec![frame.split(b, pointers::on_stack(b, func, &words))]
    };
    let is_small = b.cmpi(IntCmp::Ult, call.operand(WORK), b.index(2 * TASK_WORK));
    let outcome =
        b.if_else(is_small, |b| b.call(task, &[&[frame.0], &args[..]].concat()), divided)[0];
    b.assert(b.cmpi(IntCmp::Eq, outcome, status(b, 0)), "", &[outcome])
        .set_attr(FORWARDS, b.unit_attr());
    call.erase();
}

/// The address of a new function that calls `task` with a frame and the arguments in some words.
fn entry(b: Builder, task: Func) -> Value {
    let (body, pointer) = (b.detached(), pointer_type(b));
    let [frame, words] = [(); 2].map(|()| body.block().add_arg(pointer, b.loc()));
    let word = b.ty(Scalar::I64);
    let load = |(at, ty)| {
        let address = pointers::element_at(body, word, words, body.index(at));
        from_word(body, pointers::load(body, word, address), ty)
    };
    let args = task.signature().0.into_iter().skip(1).enumerate().map(load);
    let outcome = body.call(task, &[frame].into_iter().chain(args).collect::<Vec<_>>());
    let name = format!("{}.entry", task.name());
    Builder::before(task.0).func(&name, false, body.return_(&outcome));
    let ty = b.parse_type("(!llvm.ptr, !llvm.ptr) -> i32");
    let function = b.op(Kind::FuncConstant, &[]).attr("value", b.symbol_attr(&name)).value(ty);
    b.op(Kind::UnrealizedCast, &[function]).value(pointer)
}

//! Gives results and carried arrays a buffer of their own to be written to.

use super::overwrite;
use dxir_dialects::{Attr, Builder, Func, Kind, Loop, Op, Scalar};

/// The attribute of a function that lists the results whose length its caller does not know.
pub const UNSIZED: &str = "dxir.unsized";

pub(super) fn plan(func: Func) {
    func.0.find(Kind::Copy).into_iter().for_each(fill_directly);
    Loop::innermost_first(func.0).into_iter().for_each(carry_in_place);
    pass_results_as_buffers(func);
}

/// Where a buffer is filled only to be copied, fills the copy. Upstream makes such a buffer for an
/// array that grows, since the new one and the old one leave the same branch.
fn fill_directly(copy: Op) {
    let Some(alloc) = copy.operand(0).def_of(Kind::Alloc) else { return };
    let others: Vec<_> = alloc.value().uses().into_iter().filter(|at| at.op != copy).collect();
    if let [only] = others[..]
        && only.op.kind() == Kind::Fill
        && alloc.block() == copy.block()
        && copy.block().ops().iter().take_while(|&&op| op != copy).any(|&op| op == only.op)
    {
        only.op.set_operand(only.operand, copy.operand(1));
        only.op.move_before(copy);
        copy.erase();
        alloc.erase();
    }
}

/// Keeps each array of fixed size that a loop replaces in one buffer, which each pass copies into.
fn carry_in_place(looped: Loop) {
    let keep: Vec<_> = looped
        .args()
        .iter()
        .map(|arg| !arg.ty().is_buffer() || arg.ty().length().is_none())
        .collect();
    if !keep.contains(&false) {
        return;
    }
    let (outside, end) = (Builder::before(looped.0), Builder::before(looped.block().terminator()));
    let mut moves = Vec::new();
    for position in (0..keep.len()).filter(|&position| !keep[position]) {
        let init = looped.inits()[position];
        // The new arrays may be made of the old ones, so none is overwritten until all are staged.
        let [home, staged] = [(); 2].map(|()| outside.allocate(Kind::Alloc, init.ty(), None));
        outside.copy_buffer(init, home);
        end.copy_buffer(looped.yields()[position], staged);
        looped.args()[position].replace_with(home);
        looped.0.result(position).replace_with(home);
        moves.push((staged, home));
    }
    moves.into_iter().for_each(|(staged, home)| end.copy_buffer(staged, home));
    looped.0.keep_results(&keep);
}

/// Turns each result into a last argument to write to. An array is built there if it can be.
fn pass_results_as_buffers(func: Func) {
    let (body, end) = (func.block(), func.block().terminator());
    let (b, unsized_) = (Builder::before(end), func.0.attr(UNSIZED).map(Attr::ints));
    let overwritten = overwrite::pairs(func);
    for position in (0..end.operand_count()).filter(|at| overwritten.iter().all(|it| it.1 != *at)) {
        let result = end.operand(position);
        if !result.ty().is_buffer() {
            b.store(result, body.add_arg(result.ty().buffer(&[]), b.loc()), &[]);
            continue;
        }
        let alloc = result.def_of(Kind::Alloc);
        let output = if unsized_.as_ref().is_some_and(|all| all.contains(&(position as i64))) {
            let b = alloc.map_or(b, Builder::before);
            let request = body.add_arg(b.ty(Scalar::I64).buffer(&[]), b.loc());
            b.op(Kind::Output, &[request, b.length(result)]).value(result.ty())
        } else {
            body.add_arg(result.ty(), b.loc())
        };
        match alloc {
            Some(alloc) => alloc.replace_with(&[output]),
            None => b.copy_buffer(result, output),
        }
    }
    overwrite::copy_back(b, overwritten.iter().map(|&(arg, at)| (arg, end.operand(at))).collect());
    end.set_operands(&[]);
    func.0.remove_attr(overwrite::IN_PLACE);
    func.0.remove_attr(UNSIZED);
    func.redeclare(&[]);
}

//! Makes the elementary functions of a very long loop body calls of one copy of each.
//!
//! Each expands to tens of instructions. Hundreds of copies would overflow the instruction cache,
//! and LLVM's time grows faster than the length of a block.

use super::levels;
use crate::elementary::has_expansion;
use dxir_dialects::{Builder, Func, Kind, Op, Result, Type};
use indexmap::IndexMap;

/// The attribute of a function that holds elementary functions alone, and keeps its signature.
pub(super) const OUTLINED: &str = "dxir.outlined";

/// The most expansions that stand directly in one loop, or outside all.
const MAX_EXPANDED: usize = 64;

pub(super) fn outline(module: Op) -> Result {
    for func in Func::all(module).into_iter().filter(|&func| levels::is_version(func)) {
        let mut by_loop = IndexMap::<_, Vec<Op>>::new();
        for op in func.0.walk().into_iter().filter(|op| has_expansion(op.kind())) {
            by_loop.entry(op.ancestors().find(|op| op.kind().is_loop())).or_default().push(op);
        }
        // Functions of one value share a call, as a sine and a cosine share most of their work.
        let mut calls = IndexMap::<_, Vec<Op>>::new();
        for op in by_loop.into_values().filter(|ops| ops.len() > MAX_EXPANDED).flatten() {
            calls.entry((op.block(), op.operand(0))).or_default().push(op);
        }
        let mut callees = IndexMap::new();
        for ops in calls.into_values() {
            let x = ops[0].operand(0);
            let name = format!("{}.{}", func.name(), callees.len());
            let kinds: Vec<_> = ops.iter().map(|op| op.kind()).collect();
            let callee = (callees.entry((kinds.clone(), x.ty())))
                .or_insert_with(|| function_of(&kinds, x.ty(), &name, func));
            let results = Builder::before(ops[0]).call(*callee, &[x]);
            ops.into_iter().zip(results).for_each(|(op, result)| op.replace_with(&[result]));
        }
    }
    Ok(())
}

fn function_of(kinds: &[Kind], ty: Type, name: &str, caller: Func) -> Func {
    let b = Builder::before(caller.0);
    let body = b.detached();
    let x = body.block().add_arg(ty, b.loc());
    let results: Vec<_> = kinds.iter().map(|&kind| body.apply(kind, &[x])).collect();
    let func = b.func(name, false, body.return_(&results));
    levels::set_level(func, levels::level(caller));
    [OUTLINED, "no_inline"].into_iter().for_each(|flag| func.0.set_attr(flag, b.unit_attr()));
    func
}

//! Replaces calls by their callees' bodies. Upstream's inliner weighs costs; a derivative needs
//! every call gone.

use dxir_dialects::{Builder, Func, Kind, Mapping, Op, Result};

/// Inlines every call in `func` to a function with a body.
pub(crate) fn inline_calls(func: Func) -> Result {
    let mut pending: Vec<_> =
        func.0.find(Kind::Call).into_iter().map(|call| (call, vec![func])).collect();
    while let Some((call, callers)) = pending.pop() {
        let Some(callee) = Func::called_by(call) else { continue };
        let callers = entered(call, callee, &callers)?;
        let (b, mut mapping) =
            (Builder::before(call), Mapping::of(&callee.block().args(), &call.operands()));
        for op in callee.block().body() {
            let calls = b.copy(op, &mut mapping).find(Kind::Call);
            pending.extend(calls.into_iter().map(|call| (call, callers.clone())));
        }
        call.replace_with(&mapping.get_all(&callee.block().yields()));
    }
    Ok(())
}

/// The stack of functions once `op` has entered `callee`, which must not be on it.
pub(crate) fn entered(op: Op, callee: Func, callers: &[Func]) -> Result<Vec<Func>> {
    if callers.contains(&callee) {
        return Err(op.error(format!("cannot expand `{}`, which is recursive", callee.name())));
    }
    callee.make_structured()?;
    Ok([callers, &[callee]].concat())
}

//! Calls of plain Rust. They have no derivative, so none may be given a float that has one.

use super::Emitter;
use super::boundary::Form::Loose;
use super::lint::dependents;
use super::value::Val;
use crate::model::Expr;
use crate::refusal::{Reason, Result, unsupported};
use dxir_dialects::{Func, Kind, Request, Value};
use indexmap::IndexSet;

impl Emitter<'_> {
    pub(super) fn callback(&mut self, expr: &Expr, args: &[Expr]) -> Result<Val> {
        let number = self.types.position(expr);
        let (callback, args) = (&self.types.callbacks[number], Val::Tuple(self.exprs(args)?));
        self.at(expr.span);
        if !args.is_data() {
            let what = "a mutable reference in a call of plain Rust";
            return unsupported(expr.span, what, "pass the value, and assign the result");
        }
        // Nothing differentiates the slopes of the highest order.
        let is_slope = self.rules > 0 && self.rules >= self.order;
        let passed = if is_slope { self.stopped(&args)? } else { args.clone() };
        let operands: Vec<_> = passed.fields().iter().map(|arg| self.ir(arg.num())).collect();
        self.oldest_write = 0;
        let types = self.ir_types(&callback.result);
        let mut results = self.b.callback(number as u32, &callback.name, &operands, &types);
        self.callbacks.extend(self.b.block().ops().pop().map(|op| (op, number)));
        for result in results.iter_mut().filter(|result| is_slope && result.ty().holds_floats()) {
            *result = self.without_slopes(*result, &args)?;
        }
        Ok(self.rebuild(Loose, &callback.result, &mut results.into_iter()))
    }

    /// Refuses a callback that a derivative would have to pass through. The module is finished.
    pub(super) fn check_callbacks(&self) -> Result {
        if self.callbacks.is_empty() {
            return Ok(());
        }
        let ops = self.module.block().ops().into_iter().flat_map(|func| func.walk());
        let mut active = IndexSet::new();
        for request in ops.filter(|op| matches!(op.kind(), Kind::Jvp | Kind::Vjp)) {
            let body = Func::called_by(request).expect("a request names a function").block();
            active.extend(Request(request).wrt().into_iter().map(|at| body.arg(at)));
        }
        let mut next = 0;
        while let Some(value) = active.get_index(next) {
            for used in value.uses() {
                if let Some(&number) = self.callbacks.get(&used.op) {
                    let callback = &self.types.callbacks[number];
                    let reason = match callback.is_foreign {
                        true => Reason::Slopeless(callback.name.clone()),
                        false => Reason::Call(format!("`{}`", callback.name)),
                    };
                    return Err(reason.at(callback.span));
                }
                // A rule's value and slopes do not pass their tangents on.
                let inputs = 1..=used.op.operand_count() / 2;
                if used.op.kind() == Kind::Custom && !inputs.contains(&used.operand) {
                    continue;
                }
                let is_call = used.op.kind() == Kind::Call || used.op.kind().is_request();
                let callee = is_call.then(|| Func::called_by(used.op)).flatten();
                let inside = callee.and_then(|it| it.block().args().get(used.operand).copied());
                let floats = |value: &Value| value.ty().holds_floats();
                active.extend(dependents(used).into_iter().chain(inside).filter(floats));
            }
            next += 1;
        }
        Ok(())
    }
}

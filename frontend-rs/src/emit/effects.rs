//! Code whose order, or how often it runs, the macro cannot tell. It must then make no difference.

use super::Emitter;
use super::places::Located;
use super::state::Slot;
use super::value::Val;
use crate::infer::Callee;
use crate::model::{Expr, ExprKind, Ty, Written};
use crate::refusal::{Reason, Result, unsupported};
use std::collections::HashSet;

/// The variables that some code reads and writes.
#[derive(Default)]
pub struct Touched {
    pub read: HashSet<Slot>,
    pub written: HashSet<Slot>,
}

impl Emitter<'_> {
    /// Runs `work`, which is refused if it changes anything outside. `place` says what it is.
    pub(super) fn unchanging<T>(
        &mut self,
        place: &'static str,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let (before, first) = (self.oldest_write, self.variables.len());
        self.oldest_write = usize::MAX;
        let result = work(self)?;
        if self.oldest_write < first {
            return Err(Reason::Effect(place).at(self.span));
        }
        self.oldest_write = before;
        Ok(result)
    }

    fn touching<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<(T, Touched)> {
        let outer = std::mem::take(&mut self.touched);
        let result = work(self);
        let own = std::mem::replace(&mut self.touched, outer);
        self.touched.read.extend(&own.read);
        self.touched.written.extend(&own.written);
        Ok((result?, own))
    }

    /// The two sides of `target += value`. Rust takes the right one first, unless it is a reference.
    pub(super) fn sides(&mut self, target: &Expr, value: &Expr) -> Result<(Val, Located)> {
        match self.is_reference(value) {
            Some(true) => {
                let place = self.locate(target)?;
                Ok((self.expr(value)?, place))
            }
            Some(false) => Ok((self.expr(value)?, self.locate(target)?)),
            None => {
                let (found, right) = self.touching(|emitter| emitter.expr(value))?;
                let (place, mut left) = self.touching(|emitter| emitter.locate(target))?;
                // While the left side is borrowed, rustc lets nothing write to it.
                if let Located::Place(place) = &place {
                    left.read.remove(&place.slot());
                }
                let ours = [
                    (&right.written, &left.read),
                    (&left.written, &right.read),
                    (&left.written, &right.written),
                ];
                if ours.iter().all(|(written, used)| written.is_disjoint(used)) {
                    return Ok((found, place));
                }
                let what = "this assignment, one of whose sides changes what the other reads";
                unsupported(value.span, what, "keep one side in a `let` first")
            }
        }
    }

    /// Whether a number is a reference to one, if its syntax tells.
    fn is_reference(&self, expr: &Expr) -> Option<bool> {
        use ExprKind::*;
        let routine = |id| match self.function.routines[&id].result {
            Written::Known(Ty::Prim(_)) => Some(false),
            Written::Shared(_) => Some(true),
            _ => None,
        };
        match (&expr.kind, self.types.target(expr).map(|target| target.callee)) {
            (Shared(_) | Borrow(_), _) => Some(true),
            (Method(..), Some(Callee::Routine(id))) => routine(id),
            (_, Some(Callee::Number(_)))
            | (Number(_) | Constant(_) | Cast(..) | Callback(..), _) => Some(false),
            (Unary(..) | Binary(..), None) => Some(false),
            (Block(_, value), _) => self.is_reference(value),
            (Call(callee, _), _) => self.types.routine(callee).and_then(|id| {
                routine(id).or_else(|| {
                    let is_finite = !self.types.is_recursive(id);
                    is_finite.then(|| self.is_reference(&self.function.routines[&id].body))?
                })
            }),
            _ => None,
        }
    }
}

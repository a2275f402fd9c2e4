//! A macro inside a body.

use super::Callee;
use crate::emit::boundary::Form::Slots;
use crate::emit::value::Val;
use crate::emit::{Emitter, lint};
use crate::model::{Derived, Ty};
use crate::refusal::Result;
use crate::request::Chain;
use crate::signature::Signature;
use proc_macro2::Span;

impl Emitter<'_> {
    /// Runs the lints on the user's function inside `chain`, and notes whether it calls plain Rust.
    pub(in crate::emit) fn inspected(&mut self, chain: &Chain, f: Callee) -> Callee {
        self.warnings.extend(lint::check(&chain.modes[0], &f, &self.comparisons));
        let callback = f.find_callback().map(|op| self.types.callbacks[self.callbacks[&op]].span);
        f.calling(callback)
    }

    pub(in crate::emit) fn derived(&mut self, derived: &Derived, span: Span) -> Result<Val> {
        let Derived { chain, types, routine, .. } = derived;
        let (function, values) = (self.expr(&derived.function)?, self.exprs(&derived.args)?);
        let (result, outer) = (self.types.signature(*routine).1, self.order);
        let signature = Signature { params: types.clone(), result: result.clone() };
        self.at(span);
        let t = self.tracer();
        self.order += chain.order();
        let f = t.callee("closure", signature, |t, args| {
            let value = self.isolated(t.b, |emitter| {
                let arg = |(ty, slots): (_, &Vec<_>)| {
                    (emitter.rebuild(Slots, ty, &mut slots.iter().copied()), ty, false)
                };
                let args = types.iter().zip(args).map(arg).collect();
                emitter.with_outputs(args, |emitter, args| emitter.call(&function, args))
            })?;
            let (ty, mut slots) = (Ty::Tuple(vec![result]), Vec::new());
            self.within(t.b, |emitter| emitter.flatten(Slots, &value, &ty, &mut slots))
                .map(|()| slots)
        })?;
        self.order = outer;

        let f = self.inspected(chain, f);
        let f = self.chain(t, chain, f, self.function.routines[routine].body.span)?;
        let mut args = vec![Vec::new(); values.len()];
        for ((value, ty), slots) in values.iter().zip(&f.signature.params).zip(&mut args) {
            self.flatten(Slots, value, ty, slots)?;
        }
        let results = f.call(self.b, &args).into_values();
        Ok(self.rebuild(Slots, &f.signature.result, &mut results.into_iter()))
    }
}

//! The types of a nested macro.

use super::Inference;
use super::table::Var;
use crate::model::Derived;
use crate::refusal::Result;
use crate::signature::Signature;
use proc_macro2::Span;

impl Inference<'_> {
    pub(super) fn derived(&mut self, derived: &Derived, span: Span) -> Result<Var> {
        let (function, args) = (self.expr(&derived.function)?, self.exprs(&derived.args)?);
        let params: Vec<_> = derived.types.iter().map(|ty| self.table.known(ty)).collect();
        let found = self.call(function, &params, span)?;
        // The macro sees only its own closure, so what follows it cannot decide a type in there.
        self.table.apply_defaults_in(found);
        let result = self.table.resolve(found);
        let settled = self.table.known(&result);
        self.unify(settled, found, span)?;

        let body = self.parser.routine(derived.routine).body.span;
        let inner = Signature { params: derived.types.clone(), result };
        let Signature { params, result } = derived.chain.signature(&inner, body)?;
        for (param, arg) in params.iter().zip(args) {
            let param = self.table.known(param);
            self.coerce(param, arg, span)?;
        }
        Ok(self.table.known(&result))
    }
}

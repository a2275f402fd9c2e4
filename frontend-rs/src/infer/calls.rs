//! The types of calls. A routine is checked at its first call, which tells the types of the
//! parameters that a closure leaves out.

use super::Inference;
use super::table::{Node, Table, Var};
use crate::model::{Callback, Class, Expr, Pat, RoutineId, Ty, Written};
use crate::refusal::{Reason, Result, unsupported};
use proc_macro2::Span;

pub struct Signature {
    pub params: Vec<Var>,
    pub result: Var,
    pub is_recursive: bool,
    is_finished: bool,
}

/// A callback whose types may still be open.
pub struct Unsettled {
    callback: Callback,
    args: Vec<Var>,
    pub result: Var,
}

impl Inference<'_> {
    /// The result of calling something of type `callee`.
    pub(super) fn call(&mut self, callee: Var, args: &[Var], span: Span) -> Result<Var> {
        match self.table.node(callee) {
            &Node::Routine(id) => self.call_routine(id, args, span),
            Node::Open(Class::ANY) => Err(Reason::Call("this function".into()).at(span)),
            _ => Err(self.mismatch("a closure or a marked function", callee, span)),
        }
    }

    pub(super) fn call_routine(&mut self, id: RoutineId, args: &[Var], span: Span) -> Result<Var> {
        let routine = self.parser.routine(id);
        if routine.params.len() != args.len() {
            let [expected, found] =
                [routine.params.len(), args.len()].map(|n| format!("{n} arguments"));
            return Err(Reason::Mismatch { expected, found }.at(span));
        }
        if let Some(signature) = self.types.signatures.get_mut(&id) {
            signature.is_recursive |= !signature.is_finished;
            let (params, result) = (signature.params.clone(), signature.result);
            params.iter().zip(args).try_for_each(|(&param, &arg)| self.coerce(param, arg, span))?;
            return Ok(result);
        }
        let params = routine.params.iter().zip(args).map(|(pat, &arg)| self.pat(pat, arg, span));
        let params = params.collect::<Result<Vec<_>>>()?;
        for [value, float] in &routine.floats {
            let [value, float] = [value, float].map(|ty| self.table.written(ty));
            self.holds_only(value, float, span)?;
        }
        let result = self.table.written(&routine.result);
        // An argument that is a closure may call this routine too.
        if self.types.signatures.contains_key(&id) {
            return self.call_routine(id, args, span);
        }
        let signature =
            Signature { params: params.clone(), result, is_recursive: false, is_finished: false };
        self.types.signatures.insert(id, signature);
        self.expect(&routine.body, result)?;
        if let Written::Function(..) = routine.result {
            self.ascribe(&routine.result, result, routine.body.span)?;
        }
        if let Some(rule) = routine.rule {
            self.restrict(result, Class::FLOAT, span)?;
            self.rules.push((rule, params, span));
        }
        self.types.signatures.entry(id).and_modify(|signature| signature.is_finished = true);
        Ok(result)
    }

    /// Checks that a custom rule gives a slope of the right type for each parameter that needs one.
    pub(super) fn rule(&mut self, rule: RoutineId, params: &[Var], span: Span) -> Result {
        let has_slope = |&ty: &Var| {
            *self.table.node(ty) == Node::Open(Class::FLOAT)
                || self.table.resolve(ty).holds_floats()
        };
        let expected = match params.iter().copied().filter(has_slope).collect::<Vec<_>>() {
            only if only.len() == 1 => only[0],
            several => self.table.add(Node::Tuple(several)),
        };
        let slopes = self.call_routine(rule, params, span)?;
        self.coerce(expected, slopes, self.parser.routine(rule).body.span)
    }

    /// Checks the closures that nothing calls. They are not compiled, but they tell the types of
    /// what they use.
    pub(super) fn uncalled(&mut self) {
        for id in 0..self.parser.routine_count() {
            let routine = self.parser.routine(id);
            if !routine.free.is_empty() && !self.types.signatures.contains_key(&id) {
                let param = |pat: &Pat| match pat {
                    Pat::Typed(_, written) => self.table.written(written),
                    _ => self.any(),
                };
                let args: Vec<_> = routine.params.iter().map(param).collect();
                _ = self.call_routine(id, &args, routine.body.span);
            }
        }
    }

    pub(super) fn callback(
        &mut self,
        expr: &Expr,
        callback: &Callback,
        args: &[Expr],
    ) -> Result<Var> {
        let (args, result) = (self.exprs(args)?, self.any());
        self.types.positions.insert(expr.id, self.callbacks.len());
        self.callbacks.push(Unsettled { callback: callback.clone(), args, result });
        Ok(result)
    }
}

impl Unsettled {
    /// Gives the types that are still open those that the callee seems to have. rustc confirms them.
    pub fn guess(&self, table: &mut Table) {
        let params = self.args.iter().zip(self.callback.params.iter().map(|param| param.1));
        let guesses = params
            .filter(|it| !it.1.is_float())
            .chain(self.callback.result.prim().map(|it| (&self.result, it)));
        for (&ty, prim) in guesses {
            if matches!(*table.node(ty), Node::Open(class) if class != Class::ANY && class.meet(prim.class()).is_some())
            {
                table.settle(ty, prim);
            }
        }
    }
    pub fn settle(self, table: &Table) -> Result<Callback> {
        let Self { mut callback, args, result } = self;
        let span = callback.span;
        for (param, &arg) in callback.params.iter_mut().zip(&args) {
            param.1 = match table.resolve(arg) {
                Ty::Prim(prim) if !prim.is_count() => prim,
                Ty::Prim(_) | Ty::Unknown => return Err(Reason::Unsettled.at(span)),
                _ => return Err(Reason::Call(format!("`{}`", callback.name)).at(span)),
            };
        }
        callback.result = table.resolve(result);
        let scalars = callback.result.parts().filter(|_| matches!(callback.result, Ty::Tuple(_)));
        match (table.node(result), scalars.as_deref().unwrap_or(&[callback.result.clone()])) {
            (Node::Open(Class::ANY), _) => {
                let body = &callback.body;
                callback.body = quote::quote_spanned!(Span::mixed_site()=> { let _ = #body; });
                callback.result = Ty::Tuple(Vec::new());
            }
            (_, parts) if parts.iter().all(|ty| matches!(ty, Ty::Prim(of) if !of.is_count())) => {}
            (_, parts) if parts.iter().all(|ty| matches!(ty, Ty::Prim(_) | Ty::Unknown)) => {
                return Err(Reason::Unsettled.at(span));
            }
            _ => {
                let what =
                    format!("the call of `{}` here, where it must give scalars", callback.name);
                return unsupported(span, what, "keep its result in a `let` outside the closure");
            }
        }
        Ok(callback)
    }
}

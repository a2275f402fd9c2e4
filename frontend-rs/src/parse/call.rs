//! Calls: of std's methods, which are compiled, and of plain Rust, which the wrapper runs.

use super::{Parser, refuse, spelling};
use crate::model::{Expr, ExprKind, Method, Prim, Ty};
use crate::refusal::{Reason, Result};
use crate::request::bare;
use proc_macro2::Ident;
use quote::ToTokens;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};

impl Parser<'_> {
    pub(super) fn method_call(&mut self, call: &syn::ExprMethodCall) -> Result<Expr> {
        let receiver = self.expr(&call.receiver)?;
        let Some(method) = method_of(call) else { return refuse::method(&call.method) };
        let start = receiver.start;
        let args = std::iter::once(receiver).chain(self.exprs(&call.args)?).collect();
        Ok(self.node_from(start, ExprKind::Method(method, args), call.method.span()))
    }

    pub(super) fn call(&mut self, call: &syn::ExprCall) -> Result<Expr> {
        let start = call.func.span();
        let Some((prim, name)) = associated(call) else {
            return Err(Reason::Call(spelling(&call.func)).at(start));
        };
        let Some(function) = function_of(call) else { return refuse::method(name) };
        let mut args = self.exprs(&call.args)?;
        let first = args.remove(0);
        let kind = match function {
            Associated::From => ExprKind::Cast(Box::new(self.sealed(first)), prim),
            Associated::Method(method) => {
                let assumed = (call.func.to_token_stream(), prim, method.name);
                self.assumptions.functions.insert(spelling(&call.func), assumed);
                args.insert(0, self.typed(first, Ty::Prim(prim)));
                ExprKind::Method(method, args)
            }
        };
        Ok(self.node_from(start, kind, name.span()))
    }

    /// Whether `syntax` is a call that is not compiled and that needs nothing from the closure.
    pub(super) fn is_plain_call(&mut self, syntax: &syn::Expr) -> bool {
        let is_foreign = match syntax {
            syn::Expr::Call(call) => function_of(call).is_none(),
            syn::Expr::MethodCall(call) => method_of(call).is_none(),
            _ => false,
        };
        is_foreign && {
            let mut search = Dependence { parser: self, found: false };
            search.visit_expr(syntax);
            !search.found
        }
    }

    /// Leaves a plain call, or a field of its result, to the wrapper.
    pub(super) fn plain_call(&mut self, syntax: &syn::Expr) -> Result<Expr> {
        if self.assigned.is_empty() {
            return Ok(self.capture(syntax, true));
        }
        Err(Reason::MisplacedCall(spelling(syntax)).at(syntax.span()))
    }
}

enum Associated {
    From,
    Method(Method),
}

fn method_of(call: &syn::ExprMethodCall) -> Option<Method> {
    Method::find(&call.method.to_string(), call.args.len())
}

/// The type and the name in a call such as `f64::sin(x)`.
fn associated(call: &syn::ExprCall) -> Option<(Prim, &Ident)> {
    let syn::Expr::Path(callee) = bare(&call.func) else { return None };
    match (&callee.qself, &callee.path.segments.iter().collect::<Vec<_>>()[..]) {
        (Some(qself), [name]) => Some((super::prim(&qself.ty)?, &name.ident)),
        (None, [ty, name]) => Some((Prim::named(&ty.ident.to_string())?, &name.ident)),
        _ => None,
    }
}

fn function_of(call: &syn::ExprCall) -> Option<Associated> {
    match (associated(call)?.1.to_string().as_str(), call.args.len().checked_sub(1)?) {
        ("from", 0) => Some(Associated::From),
        (name, arity) => Method::find(name, arity).map(Associated::Method),
    }
}

/// Looks for anything that would mean something else outside the closure.
struct Dependence<'p, 'a> {
    parser: &'p mut Parser<'a>,
    found: bool,
}

impl Visit<'_> for Dependence<'_, '_> {
    fn visit_expr(&mut self, syntax: &syn::Expr) {
        use syn::Expr as E;
        match syntax {
            _ if self.found => {}
            E::Path(path) => self.found = self.parser.locals.find(path).is_some(),
            E::Return(_) | E::Try(_) | E::Break(_) | E::Continue(_) | E::Verbatim(_) => {
                self.found = true;
            }
            // The arguments first: in a long chain of calls, they end the search soonest.
            E::MethodCall(call) => {
                call.args.iter().chain([&*call.receiver]).for_each(|part| self.visit_expr(part));
            }
            _ => visit::visit_expr(self, syntax),
        }
    }

    fn visit_macro(&mut self, _: &syn::Macro) {
        self.found = true;
    }
}

//! What the receiver of a method may be, as far as syntax tells.

use crate::model::Method;
use crate::parse::prim;
use crate::request::bare;
use std::collections::HashMap;
use syn::visit::{self, Visit};
use syn::{Expr, Pat, Type};

/// Methods that give an iterator, and those that do if their receiver is one.
const SOURCES: [&str; 8] =
    ["iter", "iter_mut", "into_iter", "windows", "chunks", "chunks_exact", "enumerate", "rev"];
const ADAPTORS: [&str; 8] = ["map", "zip", "filter", "skip", "take", "step_by", "copied", "cloned"];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Sort {
    /// A scalar, and not a reference to one.
    Scalar,
    Iterator,
    Any,
}

/// For each name, under how many indices it is a scalar and no reference, if that holds wherever
/// the name is declared.
#[derive(Default)]
pub struct Values {
    axes: HashMap<String, Option<usize>>,
    /// Whether arithmetic may give other things than scalars and marked types.
    is_generic: bool,
}

impl Values {
    pub fn of(visit: impl FnOnce(&mut Self)) -> Self {
        let mut values = Self::default();
        visit(&mut values);
        values
    }

    pub fn sort(&self, receiver: &Expr) -> Sort {
        match self.axes_of(receiver, true) {
            Some(0) => Sort::Scalar,
            _ if is_iterator(receiver) => Sort::Iterator,
            _ => Sort::Any,
        }
    }

    /// Names count only if `by_name`: until all are declared, they may still turn out otherwise.
    fn axes_of(&self, expr: &Expr, by_name: bool) -> Option<usize> {
        match bare(expr) {
            Expr::Lit(_) | Expr::Cast(_) => Some(0),
            Expr::Binary(_) | Expr::Unary(syn::ExprUnary { op: syn::UnOp::Neg(_), .. }) => {
                (!self.is_generic).then_some(0)
            }
            Expr::MethodCall(call) => {
                let method = Method::find(&call.method.to_string())?;
                (method.is_arithmetic() && method.args.len() == call.args.len() && !self.is_generic)
                    .then_some(0)
            }
            Expr::Path(path) if by_name => *self.axes.get(&path.path.get_ident()?.to_string())?,
            Expr::Index(index) if !matches!(bare(&index.index), Expr::Range(_)) => {
                self.axes_of(&index.expr, by_name)?.checked_sub(1)
            }
            _ => None,
        }
    }

    fn declare(&mut self, pat: &Pat, axes: Option<usize>) {
        match pat {
            Pat::Ident(syn::PatIdent { ident, by_ref: None, subpat: None, .. }) => {
                let known = self.axes.entry(ident.to_string()).or_insert(axes);
                *known = axes.filter(|_| *known == axes);
            }
            other => self.visit_pat(other),
        }
    }
}

fn is_iterator(expr: &Expr) -> bool {
    let mut receiver = expr;
    while let Expr::MethodCall(call) = bare(receiver) {
        if !ADAPTORS.iter().any(|name| call.method == name) {
            return SOURCES.iter().any(|name| call.method == name);
        }
        receiver = &call.receiver;
    }
    matches!(bare(receiver), Expr::Range(_))
}

fn axes(ty: &Type) -> Option<usize> {
    match ty {
        Type::Group(group) => axes(&group.elem),
        Type::Reference(to) => axes(&to.elem).filter(|&axes| axes > 0),
        Type::Slice(syn::TypeSlice { elem, .. }) | Type::Array(syn::TypeArray { elem, .. }) => {
            Some(axes(elem)? + 1)
        }
        _ => prim(ty).map(|_| 0),
    }
}

impl Visit<'_> for Values {
    fn visit_expr(&mut self, expr: &Expr) {
        crate::depth::deeper(|| visit::visit_expr(self, expr));
    }

    fn visit_type_param(&mut self, _: &syn::TypeParam) {
        self.is_generic = true;
    }

    fn visit_pat_ident(&mut self, pat: &syn::PatIdent) {
        self.axes.insert(pat.ident.to_string(), None);
        visit::visit_pat_ident(self, pat);
    }

    fn visit_pat_type(&mut self, typed: &syn::PatType) {
        self.declare(&typed.pat, axes(&typed.ty));
    }

    fn visit_local(&mut self, local: &syn::Local) {
        local.init.iter().for_each(|init| self.visit_local_init(init));
        self.declare(&local.pat, local.init.as_ref().and_then(|it| self.axes_of(&it.expr, false)));
    }

    fn visit_macro(&mut self, invocation: &syn::Macro) {
        let name = &invocation.path.segments[invocation.path.segments.len() - 1].ident;
        super::arguments(name, &invocation.tokens).iter().for_each(|it| self.visit_expr(it));
    }
}

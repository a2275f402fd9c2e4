//! What a name means: a local, a folded constant or a capture.

use super::{Parser, spelling};
use crate::hygiene::Mark;
use crate::model::{Capture, Expr, ExprKind, LocalId};
use crate::request::bare;
use indexmap::IndexMap;
use proc_macro2::{Ident, Span};
use quote::ToTokens;
use std::collections::HashMap;
use syn::ext::IdentExt;
use syn::spanned::Spanned;

/// The closure's parameters and variables.
#[derive(Default)]
pub struct Locals {
    all: Vec<Option<Ident>>,
    /// Those in scope, from the outermost, by spelling.
    visible: HashMap<String, Vec<(Mark, LocalId)>>,
    /// The spellings of those in scope, from the outermost.
    order: Vec<String>,
    /// Each use that passed over a local of its spelling, with that local.
    distinct: IndexMap<(String, Mark, Mark), [Ident; 2]>,
}

impl Locals {
    /// How many have been declared. Those declared later have this number or a higher one.
    pub fn count(&self) -> usize {
        self.all.len()
    }

    /// Adds a local, which without a name is a temporary.
    pub fn declare(&mut self, name: Option<&Ident>) -> LocalId {
        let id = self.count();
        self.all.push(name.cloned());
        if let Some(name) = name {
            let spelling = name.unraw().to_string();
            self.visible.entry(spelling.clone()).or_default().push((Mark::of(name.span()), id));
            self.order.push(spelling);
        }
        id
    }

    pub fn find(&mut self, path: &syn::ExprPath) -> Option<LocalId> {
        let name = path.path.get_ident().filter(|_| path.qself.is_none())?;
        let (spelling, mark) = (name.unraw().to_string(), Mark::of(name.span()));
        for (other, id) in self.visible.get(&spelling)?.iter().rev() {
            if *other == mark {
                return Some(*id);
            }
            let key = (spelling.clone(), mark.clone(), other.clone());
            self.distinct.insert(key, [name.clone(), self.all[*id].clone()?]);
        }
        None
    }

    pub fn finish(self) -> (Vec<Option<String>>, Vec<[Ident; 2]>) {
        let names = self.all.iter().map(|name| name.as_ref().map(|name| name.unraw().to_string()));
        (names.collect(), self.distinct.into_values().collect())
    }
}

impl Parser<'_> {
    /// Runs `parse`, and then forgets the names that it declared.
    pub(super) fn scoped<T>(&mut self, parse: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.locals.order.len();
        let parsed = parse(self);
        for spelling in self.locals.order.split_off(outer) {
            self.locals.visible.entry(spelling).or_default().pop();
        }
        parsed
    }

    pub(super) fn path(&mut self, syntax: &syn::Expr, path: &syn::ExprPath) -> Expr {
        let span = path.span();
        if let Some(id) = self.locals.find(path) {
            return self.node(ExprKind::Local(id), span);
        }
        match self.consts.value(self.item_scope.as_ref(), path) {
            Some(value) => {
                self.assumptions
                    .folded
                    .insert(spelling(path), (path.to_token_stream(), value.clone()));
                self.node(ExprKind::Constant(value), span)
            }
            None => self.capture(syntax, false),
        }
    }

    /// The capture that `syntax` is, if it is a field or the target of something outside.
    pub(super) fn outer_place(
        &mut self,
        syntax: &syn::Expr,
    ) -> crate::refusal::Result<Option<Expr>> {
        Ok(match place_root(syntax) {
            syn::Expr::Path(path) => (self.locals.find(path).is_none()
                && self.consts.value(self.item_scope.as_ref(), path).is_none())
            .then(|| self.capture(syntax, false)),
            root if self.is_plain_call(root) => Some(self.plain_call(syntax)?),
            _ => None,
        })
    }

    pub(super) fn capture(&mut self, syntax: &syn::Expr, is_call: bool) -> Expr {
        let (text, span) = (spelling(syntax), syntax.span());
        // A call runs as often as it is written.
        let key = if is_call {
            self.captures.len().to_string()
        } else {
            format!("{text} {:?}", Mark::of(root_span(syntax)))
        };
        let entry = self.captures.entry(key);
        let id = entry.index();
        entry.or_insert_with(|| Capture { tokens: syntax.to_token_stream(), text, span, is_call });
        self.node(ExprKind::Capture(id), span)
    }
}

/// What is left under all fields and dereferences.
fn place_root(syntax: &syn::Expr) -> &syn::Expr {
    match bare(syntax) {
        syn::Expr::Field(field) => place_root(&field.base),
        syn::Expr::Unary(syn::ExprUnary { op: syn::UnOp::Deref(_), expr, .. }) => place_root(expr),
        other => other,
    }
}

fn root_span(syntax: &syn::Expr) -> Span {
    match place_root(syntax) {
        syn::Expr::Path(path) => path.path.get_ident().map_or(Span::call_site(), Ident::span),
        _ => Span::call_site(),
    }
}

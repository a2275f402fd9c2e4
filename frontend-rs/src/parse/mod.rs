//! From syntax to the model: resolves names, finds captures, and refuses what is outside the
//! language.

mod call;
mod control;
mod expr;
mod names;
mod pattern;
mod refuse;

pub use pattern::prim;

use crate::consts::{Consts, Scope};
use crate::model::{Capture, Constant, Expr, ExprKind, Function, LocalId, Param, Prim, Ty};
use crate::refusal::{Result, unsupported};
use crate::request::Request;
use indexmap::{IndexMap, IndexSet};
use names::Locals;
use proc_macro2::{Ident, Span, TokenStream};
use quote::ToTokens;
use syn::spanned::Spanned;

/// What the parser took to be true, for rustc to confirm in the expansion.
#[derive(Default)]
pub struct Assumptions {
    /// Paths of constants by their spelling, with the values that were folded.
    pub folded: IndexMap<String, (TokenStream, Constant)>,
    /// Paths such as `f64::sin` by their spelling, with the type and the method that they name.
    pub functions: IndexMap<String, (TokenStream, Prim, &'static str)>,
    /// Identifiers of one spelling that are different names.
    pub distinct: Vec<[Ident; 2]>,
}

/// Parses the closure of a call site.
pub fn closure(request: &Request) -> Result<(Function, Assumptions)> {
    let syntax = &request.closure;
    refuse::attributes(syntax)?;
    if let Some(keyword) = syntax.asyncness {
        return unsupported(keyword.span, "an `async` closure", "remove `async`");
    }
    let mut consts = Consts::default();
    let mut parser = Parser::new(&mut consts, None);
    let mut params = Vec::new();
    for (input, syntax) in syntax.inputs.iter().zip(&request.types) {
        let ty = parser.ty(syntax)?;
        refuse::parameter(&ty, syntax.span())?;
        params.push(Param { pat: parser.pat(input)?, ty, span: syntax.span() });
    }
    let mut body = parser.expr(&syntax.body)?;
    if let syn::ReturnType::Type(_, ty) = &syntax.output {
        let ty = parser.ty(ty)?;
        body = parser.typed(body, ty);
    }
    Ok(parser.finish(params, body))
}

/// Parses a constant expression of type `ty`, as a function of no parameters. Its paths are looked
/// up in `scope`, or else where their tokens are.
pub fn constant(
    consts: &mut Consts,
    scope: Option<Scope>,
    ty: &syn::Type,
    value: &syn::Expr,
) -> Result<(Function, Assumptions)> {
    let mut parser = Parser::new(consts, scope);
    let (ty, value) = (parser.ty(ty)?, parser.expr(value)?);
    let body = parser.typed(value, ty);
    Ok(parser.finish(Vec::new(), body))
}

/// A short piece of syntax, as a message spells it.
pub fn spelling(syntax: &impl ToTokens) -> String {
    syntax.to_token_stream().to_string().split_whitespace().collect()
}

struct Parser<'a> {
    consts: &'a mut Consts,
    /// Where the `const` item is, while its value is parsed.
    item_scope: Option<Scope>,
    locals: Locals,
    /// By a key that is the same for the same place.
    captures: IndexMap<String, Capture>,
    /// For each branch and loop around the cursor, the locals assigned in it so far.
    assigned: Vec<IndexSet<LocalId>>,
    assumptions: Assumptions,
    exprs: usize,
}

impl<'a> Parser<'a> {
    fn new(consts: &'a mut Consts, item_scope: Option<Scope>) -> Self {
        Self {
            consts,
            item_scope,
            locals: Locals::default(),
            captures: IndexMap::new(),
            assigned: Vec::new(),
            assumptions: Assumptions::default(),
            exprs: 0,
        }
    }

    fn finish(self, params: Vec<Param>, body: Expr) -> (Function, Assumptions) {
        let (locals, distinct) = self.locals.finish();
        let captures = self.captures.into_values().collect();
        (Function { params, body, locals, captures }, Assumptions { distinct, ..self.assumptions })
    }

    /// An expression that starts with the token that stands for it.
    fn node(&mut self, kind: ExprKind, span: Span) -> Expr {
        self.node_from(span, kind, span)
    }

    fn node_from(&mut self, start: Span, kind: ExprKind, span: Span) -> Expr {
        self.exprs += 1;
        Expr { kind, id: self.exprs, span, start }
    }

    fn unit(&mut self, span: Span) -> Expr {
        self.node(ExprKind::Tuple(Vec::new()), span)
    }

    fn typed(&mut self, expr: Expr, ty: Ty) -> Expr {
        let (start, span) = (expr.start, expr.span);
        self.node_from(start, ExprKind::Typed(Box::new(expr), ty), span)
    }
}

//! The macros that a body may hold.

use super::{Parser, refuse};
use crate::fragments::Parenthesize;
use crate::model::{BinOp, Comparison, Expr, ExprKind};
use crate::refusal::{Result, unsupported};
use crate::request::Macro;
use proc_macro2::Span;
use quote::{ToTokens, quote_spanned};
use syn::Token;
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::visit_mut::VisitMut;

impl Parser<'_> {
    pub(super) fn invocation(&mut self, syntax: &syn::Macro) -> Result<Expr> {
        let name = syntax.path.segments.last().map(|last| last.ident.to_string());
        let (name, span) = (name.unwrap_or_default(), syntax.path.span());
        let list = || -> Result<Vec<syn::Expr>> {
            let list = syntax.parse_body_with(Punctuated::<_, Token![,]>::parse_terminated)?;
            list.into_iter().map(prepared).collect()
        };
        if let Some(kind) = Macro::named(&syntax.path) {
            return self.derived(kind, syntax);
        }
        match name.strip_prefix("debug_").unwrap_or(&name) {
            "opaque" => self.opaque(syntax),
            "vec" => self.vector(syntax, span),
            "matches" => {
                let (value, arms) =
                    syntax.parse_body_with(|input: ParseStream| matches(input, span))?;
                self.matching(&prepared(value)?, &arms, span)
            }
            "assert" => self.assertion(None, &list()?, span),
            "assert_eq" => self.assertion(Some(Comparison::Eq), &list()?, span),
            "assert_ne" => self.assertion(Some(Comparison::Ne), &list()?, span),
            "panic" => Ok(self.panic(text(&list()?).unwrap_or("explicit panic".into()), span)),
            "unreachable" | "todo" | "unimplemented" => {
                let what = match name.as_str() {
                    "unreachable" => "internal error: entered unreachable code",
                    "todo" => "not yet implemented",
                    _ => "not implemented",
                };
                Ok(self.panic(explained(what.into(), &list()?), span))
            }
            _ => refuse::invocation(syntax, &name),
        }
    }

    fn vector(&mut self, syntax: &syn::Macro, span: Span) -> Result<Expr> {
        let tokens = &syntax.tokens;
        let array = prepared(syn::parse2(quote_spanned!(span=> [#tokens]))?)?;
        let kind = match &array {
            syn::Expr::Repeat(it) => ExprKind::Filled(self.boxed(&it.expr)?, self.boxed(&it.len)?),
            list => ExprKind::Method("to_vec".into(), vec![self.expr(list)?]),
        };
        Ok(self.node(kind, span))
    }

    pub(super) fn panic(&mut self, message: String, span: Span) -> Expr {
        let never = self.bool(false, span);
        self.assert(never, message, Vec::new(), span)
    }

    fn assert(&mut self, condition: Expr, message: String, details: Vec<Expr>, span: Span) -> Expr {
        (self.exits, self.may_hoist) = (self.exits + 1, false);
        self.node(ExprKind::Assert(Box::new(condition), message, details), span)
    }

    /// The arguments of a message are not evaluated, but for those in our own definitions.
    fn assertion(
        &mut self,
        how: Option<Comparison>,
        args: &[syn::Expr],
        span: Span,
    ) -> Result<Expr> {
        match (how, args) {
            (None, [condition, rest @ ..]) => {
                let failed = || format!("assertion failed: {}", condition.to_token_stream());
                let (message, condition) =
                    (text(rest).unwrap_or_else(failed), self.expr(condition)?);
                let details = self.exprs(rest.iter().skip(1).filter({
                    let is_ours = self.context.is_standard;
                    move |_| is_ours
                }))?;
                Ok(self.assert(condition, message, details, span))
            }
            (Some(how), [left, right, rest @ ..]) => {
                let [left, right] = [self.expr(left)?, self.expr(right)?];
                let [(left, first), (right, second)] = [left, right].map(|side| self.keep(side));
                let [a, b, c, d] = [left, right, left, right].map(|id| self.local(id, span));
                let test = ExprKind::Binary(BinOp::Compare(how), Box::new(a), Box::new(b));
                let (test, sign) =
                    (self.node(test, span), if how == Comparison::Eq { "==" } else { "!=" });
                let message = explained(format!("assertion `left {sign} right` failed"), rest);
                let message = message.replace("{}", "{..}") + "\n  left: {}\n right: {}";
                let check = self.assert(test, message, vec![c, d], span);
                Ok(self.sequence(vec![first, second], check))
            }
            _ => unsupported(span, "this assertion", "give it the arguments that it takes"),
        }
    }
}

/// An expression from a macro's tokens, which nothing has looked into yet.
fn prepared(mut syntax: syn::Expr) -> Result<syn::Expr> {
    refuse::attributes(|search| search.visit_expr(&syntax))?;
    Parenthesize.visit_expr_mut(&mut syntax);
    Ok(syntax)
}

/// The format string among the arguments of a panic.
fn text(args: &[syn::Expr]) -> Option<String> {
    let syn::Expr::Lit(literal) = args.first()? else { return None };
    if let syn::Lit::Str(text) = &literal.lit { Some(text.value()) } else { None }
}

fn explained(message: String, args: &[syn::Expr]) -> String {
    text(args).map(|text| format!("{message}: {text}")).unwrap_or(message)
}

/// The `match` that `matches!` stands for.
fn matches(input: ParseStream, span: Span) -> syn::Result<(syn::Expr, [syn::Arm; 2])> {
    let (value, _) = (input.parse()?, input.parse::<Token![,]>()?);
    let pat = syn::Pat::parse_multi_with_leading_vert(input)?;
    let guard = input.parse::<Option<Token![if]>>()?.map(|_| input.parse::<syn::Expr>());
    let (guard, _) = (guard.transpose()?.into_iter(), input.parse::<Option<Token![,]>>()?);
    let yes = syn::parse2(quote_spanned!(span=> #pat #(if #guard)* => true))?;
    Ok((value, [yes, syn::parse2(quote_spanned!(span=> _ => false))?]))
}

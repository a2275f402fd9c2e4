//! The invisible groups that `macro_rules!` puts around its fragments.

use proc_macro2::{Delimiter, Group, Span, TokenStream, TokenTree};
use quote::quote_spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, ExprClosure};

/// Turns each `$s:stmt` that is a `let` into a plain statement. syn would read it as an expression.
pub fn open_lets(tokens: TokenStream) -> TokenStream {
    let (mut tokens, mut opened) = (tokens.into_iter().peekable(), TokenStream::new());
    while let Some(token) = tokens.next() {
        let TokenTree::Group(group) = token else {
            opened.extend([token]);
            continue;
        };
        let inner = open_lets(group.stream());
        let is_let = || matches!(inner.clone().into_iter().next(), Some(TokenTree::Ident(word)) if word == "let");
        if group.delimiter() == Delimiter::None && is_let() {
            let is_semicolon = |token: &TokenTree| matches!(token, TokenTree::Punct(mark) if mark.as_char() == ';');
            tokens.next_if(is_semicolon);
            let inner = inner.into_iter().filter(|token| !is_semicolon(token));
            opened.extend(quote_spanned!(group.span()=> #(#inner)*;));
        } else {
            let mut rebuilt = Group::new(group.delimiter(), inner);
            rebuilt.set_span(group.span());
            opened.extend([TokenTree::Group(rebuilt)]);
        }
    }
    opened
}

/// Makes the groups of `$e:expr` visible. rustc ignores invisible ones in a macro's output, and
/// would read `$e * 2.0` with another precedence.
pub fn parenthesize(closure: &mut ExprClosure) {
    Parenthesize.visit_expr_closure_mut(closure);
}

/// Does that for any syntax.
pub struct Parenthesize;

impl VisitMut for Parenthesize {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        visit_mut::visit_expr_mut(self, expr);
        if let Expr::Group(group) = expr
            && matches!(
                *group.expr,
                Expr::Binary(_)
                    | Expr::Unary(_)
                    | Expr::Cast(_)
                    | Expr::Range(_)
                    | Expr::Reference(_)
            )
        {
            let inner = std::mem::replace(&mut *group.expr, Expr::PLACEHOLDER);
            *expr = Expr::Paren(syn::ExprParen {
                attrs: std::mem::take(&mut group.attrs),
                paren_token: syn::token::Paren(
                    Span::mixed_site().located_at(group.group_token.span),
                ),
                expr: Box::new(inner),
            });
        }
    }
}

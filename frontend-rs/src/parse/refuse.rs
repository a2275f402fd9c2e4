//! What to write instead of each thing that is outside the language.

use super::spelling;
use crate::model::Ty;
use crate::refusal::{Reason, Result, unsupported};
use proc_macro2::{Ident, Span};
use syn::spanned::Spanned;
use syn::visit::Visit;

pub fn expr<T>(syntax: &syn::Expr) -> Result<T> {
    use syn::Expr as E;
    let counted = "use `for _ in 0..limit`, with the work inside an `if`";
    let conditional = "put the rest of the code inside an `if`";
    let (span, what, instead) = match syntax {
        E::Macro(syntax) => return invocation(&syntax.mac),
        E::Reference(syntax) => return mutable_reference(syntax.mutability.span()),
        E::Range(syntax) => return iterator(syntax.limits.span()),
        E::While(syntax) => (syntax.while_token.span, "a `while` loop", counted),
        E::Loop(syntax) => (syntax.loop_token.span, "a `loop`", counted),
        E::Break(syntax) => (syntax.break_token.span, "`break`", conditional),
        E::Continue(syntax) => (syntax.continue_token.span, "`continue`", conditional),
        E::Return(syntax) => {
            (syntax.return_token.span, "`return`", "make the result the value of an `if .. else`")
        }
        E::Try(syntax) => {
            (syntax.question_token.span, "`?`", "handle the error outside the closure")
        }
        E::Match(syntax) => (syntax.match_token.span, "`match`", "use `if` and `else if`"),
        E::Let(syntax) => (syntax.let_token.span, "`if let`", "test the value outside the closure"),
        E::Closure(syntax) => {
            (syntax.or1_token.span, "a closure inside the closure", "write its body in place")
        }
        E::Struct(syntax) => {
            (syntax.path.span(), "a struct", "use a tuple, or one `let` per field")
        }
        E::Unsafe(syntax) => {
            (syntax.unsafe_token.span, "an `unsafe` block", "move it out of the closure")
        }
        E::Block(syntax) => (syntax.label.span(), "a labelled block", "use `if .. else`"),
        other => (other.span(), "this expression", "compute it outside the closure"),
    };
    unsupported(span, what, instead)
}

pub fn invocation<T>(syntax: &syn::Macro) -> Result<T> {
    let name = syntax.path.segments.last().map(|last| last.ident.to_string()).unwrap_or_default();
    let instead = match name.as_str() {
        "vec" => "use an array, as in `[0.0; N]`",
        _ if name.contains("assert") => "check it outside the closure",
        _ if name.contains("print") || name == "dbg" => "print outside the closure",
        _ => "write out what it expands to, or move it out of the closure",
    };
    unsupported(syntax.path.span(), format!("the macro `{name}!`"), instead)
}

pub fn method<T>(name: &Ident) -> Result<T> {
    let span = name.span();
    let instead = match name.to_string().as_str() {
        "iter" | "iter_mut" | "into_iter" | "windows" | "chunks" | "chunks_exact" => {
            return iterator(span);
        }
        bits if bits.ends_with("_bits") || bits.ends_with("_bytes") => {
            return Err(Reason::Bits(bits.into()).at(span));
        }
        "into" | "try_into" | "try_from" => "convert with `as`",
        "clone" | "to_owned" | "to_vec" => "copy with `let`, or with `*`",
        "total_cmp" | "partial_cmp" | "cmp" => "compare with `<`, `>` and `==`",
        "classify" => "use `is_nan`, `is_infinite`, `is_normal` and `is_subnormal`",
        "get" | "first" | "last" | "swap" | "fill" | "copy_from_slice" => "index, as in `v[i]`",
        _ => "write its body in place, with the methods of floats and integers",
    };
    unsupported(span, format!("the method `{name}`"), instead)
}

pub fn iterator<T>(span: Span) -> Result<T> {
    unsupported(span, "this iterator", "loop over a range, as in `for i in 0..v.len()`, and index")
}

pub fn mutable_reference<T>(span: Span) -> Result<T> {
    unsupported(span, "a mutable reference", "assign to a `let mut` or a `mut` parameter directly")
}

pub fn ty<T>(name: &str, span: Span) -> Result<T> {
    let instead = if name.contains("Vec<") {
        "use a slice, `&[T]`"
    } else {
        "spell it with `f32`, `f64`, integers of up to 64 bits, `bool`, arrays, slices and tuples"
    };
    unsupported(span, format!("the type `{name}`"), instead)
}

/// Refuses a parameter whose layout its type does not give.
pub fn parameter(ty: &Ty, span: Span) -> Result {
    let (lengths, element) = ty.axes();
    if lengths.iter().skip(1).any(|length| length.is_none_or(|length| length == 0)) {
        let instead = "use rows of one length above 0, as in `&[[f64; 3]]`, or one flat slice";
        return unsupported(span, format!("a parameter of type `{ty}`"), instead);
    }
    match element {
        Ty::Unknown => Err(Reason::Untyped.at(span)),
        Ty::Tuple(fields) => fields.iter().try_for_each(|field| parameter(field, span)),
        _ => Ok(()),
    }
}

/// Refuses the attributes that could change what the code means, such as `cfg`.
pub fn attributes(closure: &syn::ExprClosure) -> Result {
    struct Search(Result);
    impl Visit<'_> for Search {
        fn visit_attribute(&mut self, attribute: &syn::Attribute) {
            let name = spelling(attribute.path());
            let harmless = ["allow", "expect", "warn", "deny", "doc", "inline", "rustfmt::skip"];
            if self.0.is_ok() && !harmless.contains(&name.as_str()) {
                let what = format!("code under the attribute `{name}`");
                self.0 = unsupported(attribute.path().span(), what, "put it outside the macro");
            }
        }
    }
    let mut search = Search(Ok(()));
    search.visit_expr_closure(closure);
    search.0
}

//! Code that stops the build unless rustc agrees with what the parser assumed.

use super::{ours, prim};
use crate::model::{Constant, Literal, Prim};
use crate::parse::Assumptions;
use proc_macro2::{Ident, Span, TokenStream};
use syn::spanned::Spanned;

pub fn confirm(assumptions: &Assumptions) -> TokenStream {
    let folded = assumptions.folded.iter().map(|(name, (path, value))| {
        let mut tests = Vec::new();
        equals(ours!(value), value, &mut tests);
        let message = format!(
            "DXIR read another value for `{name}` than rustc has: give the constant a name of its own"
        );
        let tests = tests.iter().map(|test| ours!(at path.span() => ::core::assert!(#test, #message);));
        ours!(const _: () = { let value = #path; #(#tests)* };)
    });
    // A module named `f64` would come before the type. Each function has a type of its own.
    let functions = assumptions.functions.values().map(|(path, ty, name)| {
        let (ty, name) = (prim(*ty), Ident::new(name, Span::mixed_site()));
        ours!(at path.span() => const _: () = ::dxir::__private::same_function(&<#ty>::#name, &#path);)
    });
    // If the two were one name, the second `let` would shadow the first.
    let distinct = assumptions.distinct.iter().map(|[used, passed_over]| {
        let used_again = ours!(at used.span() => let _: ::dxir::__private::AnotherName = #used;);
        ours!({ let #used = ::dxir::__private::AnotherName; let #passed_over = (); let () = #passed_over; #used_again })
    });
    folded.chain(functions).chain(distinct).collect()
}

/// Adds the tests that all pass if `place` has the type and the bits of `value`.
fn equals(place: TokenStream, value: &Constant, tests: &mut Vec<TokenStream>) {
    match value {
        Constant::Scalar(literal) => {
            let ty = prim(literal.prim());
            tests.push(match *literal {
                Literal::Int(_, value) => {
                    ours!({ let typed: #ty = #place; typed as ::core::primitive::i128 == #value })
                }
                Literal::Float(_, value) if value.is_nan() => ours!(<#ty>::is_nan(#place)),
                Literal::Float(prim, value) => {
                    let bits = if prim == Prim::F32 {
                        (value as f32).to_bits().into()
                    } else {
                        value.to_bits()
                    };
                    ours!(<#ty>::to_bits(#place) as ::core::primitive::u64 == #bits)
                }
            });
        }
        Constant::Array(elements) => {
            let length = elements.len();
            tests.push(ours!(#place.len() == #length));
            elements
                .iter()
                .enumerate()
                .for_each(|(at, element)| equals(ours!(#place[#at]), element, tests));
        }
        Constant::Tuple(fields) => {
            fields
                .iter()
                .enumerate()
                .for_each(|(at, field)| equals(super::field(place.clone(), at), field, tests));
        }
    }
}

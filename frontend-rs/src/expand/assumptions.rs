//! Code that stops the build unless rustc agrees with what the parser assumed.

use super::{ours, prim};
use crate::consts;
use crate::parse::Assumptions;
use proc_macro2::{Ident, Span, TokenStream};
use syn::spanned::Spanned;

pub fn confirm(assumptions: &Assumptions) -> TokenStream {
    let folded = assumptions.folded.values().map(|(path, value)| consts::confirm(path, value));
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

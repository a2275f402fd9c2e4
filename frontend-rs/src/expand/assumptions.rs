//! Code that stops the build unless rustc agrees with what the parser assumed.

use super::ours;
use crate::consts;
use crate::parse::Assumptions;
use proc_macro2::TokenStream;
use syn::spanned::Spanned;

pub fn confirm(assumptions: &Assumptions) -> TokenStream {
    let folded = assumptions.folded.values().map(|(path, value)| consts::confirm(path, value));
    // Each function has a type of its own.
    let functions = assumptions.functions.values().map(|[path, function]| {
        ours!(at path.span() => const _: () = ::dxir::__private::same_function(&#function, &#path);)
    });
    // If the two were one name, the second `let` would shadow the first.
    let distinct = assumptions.distinct.iter().map(|[used, passed_over]| {
        let used_again = ours!(at used.span() => let _: ::dxir::__private::AnotherName = #used;);
        ours!({ let #used = ::dxir::__private::AnotherName; let #passed_over = (); let () = #passed_over; #used_again })
    });
    let patterns =
        assumptions.patterns.iter().map(|name| ours!(at name.span() => let _ = const { #name };));
    folded
        .chain(functions)
        .chain(distinct)
        .chain(patterns)
        .chain(assumptions.checks.values().cloned())
        .collect()
}

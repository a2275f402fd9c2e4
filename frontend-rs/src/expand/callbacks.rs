//! The plain Rust that compiled code calls back.

use super::{Site, ours, prim};
use crate::model::{Callback, Ty};
use proc_macro2::TokenStream;

/// A closure that runs the callback with a number, on the words that hold its arguments and results.
pub fn dispatcher(site: Site, callbacks: &[Callback]) -> TokenStream {
    let arms = callbacks.iter().zip(0u32..).map(|(callback, number)| {
        let Callback { params, body, result, span, .. } = callback;
        let arguments = params.iter().enumerate().map(|(at, (name, ty))| {
            let ty = prim(*ty);
            ours!(let #name: #ty = ::dxir::__private::Word::read(words[#at]);)
        });
        let (ty, results) = (site.rust_type(result, true), write(result, ours!(result), &mut 0));
        ours!(at *span => #number => { #(#arguments)* let result: #ty = #body; #results })
    });
    ours!(|number, words| match number { #(#arms)* _ => ::core::unreachable!() })
}

/// Statements that put the scalars of `value` in the words from `next` on.
fn write(ty: &Ty, value: TokenStream, next: &mut usize) -> TokenStream {
    match ty {
        Ty::Prim(_) => {
            let at = std::mem::replace(next, *next + 1);
            ours!(words[#at] = ::dxir::__private::Word::write(#value);)
        }
        Ty::Tuple(fields) => (fields.iter().enumerate())
            .map(|(at, field)| write(field, super::field(value.clone(), at), next))
            .collect(),
        _ => TokenStream::new(),
    }
}

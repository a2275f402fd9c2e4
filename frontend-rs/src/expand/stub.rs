//! What a call site becomes when it is refused.

use super::{environment, ours, parameters, returned, user_closure, warning};
use crate::refusal::{Reason, Refusal};
use crate::request::Request;
use proc_macro2::TokenStream;

/// An error. As an expression it has a type that rustc reports nothing more about.
pub fn error(refusal: &Refusal) -> TokenStream {
    let message = refusal.reason.to_string();
    quote::quote_spanned!(refusal.span=> ::core::compile_error!(#message))
}

pub fn refused(request: &Request, refusal: &Refusal) -> TokenStream {
    let (message, closure) = (refusal.reason.to_string(), user_closure(request));
    let is_lenient = std::env::var_os("DXIR_STRICT").is_some_and(|strict| strict == "0");
    let report = match refusal.reason {
        Reason::Call(_) | Reason::Dump { .. } => None,
        _ if is_lenient => Some(warning(&message, refusal.span)),
        // Mostly rustc has a type error of its own to give here, and then it does not evaluate this.
        Reason::Mismatch { .. } | Reason::NoHygiene => {
            Some(ours!(at refusal.span => const { ::core::assert!(false, "{}", #message) };))
        }
        _ => None,
    };
    let Some(report) = report else {
        let error = error(refusal);
        return ours!({ let _ = #closure; #error });
    };

    let (environment, params) = (environment(), parameters(request));
    let panic = quote::quote_spanned!(refusal.span=> ::dxir::__private::refused(#message));
    let conjure = |ty: syn::Type| ours!(::dxir::__private::conjure::<#ty>());
    let args: Vec<_> = request.types.iter().cloned().map(conjure).collect();
    let gradients: Vec<_> =
        request.wrt.iter().map(|&at| conjure(request.gradient_type(at))).collect();
    let buffers = request.buffers().map(|_| ours!(::dxir::__private::conjure()));
    let returned = returned(request.kind, ours!(value), &gradients);
    let result = if request.wants_source {
        ours!({ let text: &'static ::core::primitive::str = #panic; text })
    } else {
        ours!(stub)
    };
    // The stub captures nothing. The array gives it the result type that the derivative would have.
    ours!({
        #environment
        #report
        let stub = |#params| #panic;
        let _ = || {
            let value = #closure(#(#args),*);
            let _ = [#returned, stub(#(#args,)* #(#buffers),*)];
        };
        #result
    })
}

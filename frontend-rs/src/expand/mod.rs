//! The Rust that a call site becomes.
//!
//! ```text
//! {
//!     what the compiler assumed, for rustc to confirm
//!     mod native { global_asm!(..); extern { fn derivative(..) -> u32; } }
//!     |parameters| {
//!         if false { the user's closure, for its types and its captures }
//!         bind the inputs; prepare the outputs; call; panic if a check failed; give the outputs
//!     }
//! }
//! ```
//!
//! Our tokens have the macro's own hygiene, so they shadow nothing and raise no lints.

mod assumptions;
mod inputs;
mod outputs;
mod stub;

pub use stub::{error, refused};

use crate::interface::Interface;
use crate::model::{Function, Prim, Ty};
use crate::parse::Assumptions;
use crate::refusal::Warning;
use crate::request::{Macro, Request};
use proc_macro2::{Ident, Span, TokenStream};
use quote::quote_spanned;

/// Like `quote!`, with the macro's own hygiene, and at a span if one is given.
macro_rules! ours {
    (at $span:expr => $($tokens:tt)*) => {{
        let span = ::proc_macro2::Span::mixed_site().located_at($span);
        ::quote::quote_spanned!(span=> $($tokens)*)
    }};
    ($($tokens:tt)*) => { ours!(at ::proc_macro2::Span::call_site() => $($tokens)*) };
}
use ours;

/// What the compiler made of a call site.
pub struct Derived {
    pub product: Product,
    pub warnings: Vec<(Warning, Span)>,
}

pub enum Product {
    Code(Code),
    /// The readable derivative.
    Source(String),
}

pub struct Code {
    pub assembly: String,
    pub symbol: String,
    pub needs_frame: bool,
    pub checks: Vec<Check>,
}

/// Something that the code tests, and that panics if it fails.
pub struct Check {
    pub message: String,
    /// How many numbers the message holds.
    pub details: usize,
    pub span: Span,
}

/// One argument of the native function.
struct Argument {
    ty: TokenStream,
    value: TokenStream,
}

pub fn derivative(
    request: &Request,
    function: &Function,
    assumptions: &Assumptions,
    interface: &Interface,
    derived: &Derived,
) -> TokenStream {
    let (environment, assumptions) = (environment(), assumptions::confirm(assumptions));
    let warnings = derived.warnings.iter().map(|(text, span)| warning(&text.to_string(), *span));
    let (closure, value) = (user_closure(request), prim(interface.value));
    let (params, names) =
        (parameters(request), (0..request.types.len()).map(|at| local("param", at)));
    let (bind, mut arguments) = inputs::bind(function, interface);
    // Calling it through a reference makes rustc insist on `Fn`.
    let checked = ours! {
        if false {
            let closure = &#closure;
            let _: #value = closure(#(#names),*);
        }
        #bind
    };
    let result = match &derived.product {
        Product::Source(text) => ours! { let _ = |#params| { #checked }; #text },
        Product::Code(code) => {
            let outputs = outputs::Outputs::new(request, interface);
            arguments.extend(outputs.arguments);
            let (native, call) = (native(code, &arguments), call(code, &arguments, &outputs.spoil));
            let (capture, prepare, finish) =
                (&request.closure.capture, outputs.prepare, outputs.finish);
            ours! { #native #capture |#params| { #checked #prepare #call #finish } }
        }
    };
    ours!({ #environment #assumptions #(#warnings)* #result })
}

fn native(code: &Code, arguments: &[Argument]) -> TokenStream {
    let (Code { assembly, symbol, .. }, types) =
        (code, arguments.iter().map(|argument| &argument.ty));
    ours! {
        mod __dxir_native {
            #[cfg(not(all(target_arch = "x86_64", target_os = "linux")))]
            ::core::compile_error!("DXIR makes code only for x86-64 Linux");
            ::core::arch::global_asm!(#assembly, options(att_syntax, raw));
            unsafe extern "C-unwind" {
                #[link_name = #symbol]
                pub(super) fn derivative(_: *mut ::dxir::__private::Frame, #(_: #types),*) -> ::core::primitive::u32;
            }
        }
    }
}

/// The call is sound because each pointer comes with the length of a live slice, the outputs are
/// as long as their inputs and borrowed uniquely, and the code checks every index.
fn call(code: &Code, arguments: &[Argument], spoil: &TokenStream) -> TokenStream {
    let values = arguments.iter().map(|argument| &argument.value);
    let call = ours!(unsafe { __dxir_native::derivative(frame, #(#values),*) });
    if !code.needs_frame {
        return ours! { let frame = ::core::ptr::null_mut(); #call; };
    }
    let panics = code.checks.iter().zip(0u32..).map(|(Check { message, details, span }, site)| {
        let details = ours!(&failure.details[..#details]);
        // With the user's own span, the panic has the user's line.
        let panic = quote_spanned!(*span=> ::dxir::__private::fail(#message, #details));
        ours!(#site => #panic,)
    });
    ours! {
        if let ::core::result::Result::Err(failure) = ::dxir::__private::Frame::run(|frame| #call) {
            #spoil
            match failure.site { #(#panics)* _ => ::core::unreachable!() }
        }
    }
}

/// Makes cargo rebuild the crate when one of our variables changes.
fn environment() -> TokenStream {
    ours! {
        const _: [::core::option::Option<&::core::primitive::str>; 2] =
            [::core::option_env!("DXIR_DUMP_DIR"), ::core::option_env!("DXIR_STRICT")];
    }
}

/// Stable Rust gives a macro no way to warn but to use something deprecated.
fn warning(text: &str, span: Span) -> TokenStream {
    let name = Ident::new("dxir_warning", span);
    ours! {{
        #[deprecated(note = #text)]
        macro_rules! #name { () => {} }
        #name!();
    }}
}

/// The user's closure, borrowing whatever it captures.
fn user_closure(request: &Request) -> TokenStream {
    let closure = syn::ExprClosure { capture: None, ..request.closure.clone() };
    ours!((#closure))
}

/// The parameters of the closure that the user gets.
fn parameters(request: &Request) -> TokenStream {
    let params = request.types.iter().enumerate().map(|(at, ty)| (local("param", at), ours!(#ty)));
    let buffers = request.buffers().map(|at| {
        let ty = request.buffer_type(at);
        (local("buffer", at), ours!(&mut #ty))
    });
    params.chain(buffers).map(|(name, ty)| ours!(#name: #ty,)).collect()
}

/// What the macro's closure returns, given the value and each gradient.
fn returned(kind: Macro, value: TokenStream, gradients: &[TokenStream]) -> TokenStream {
    let gradient = if let [only] = gradients { only.clone() } else { ours!((#(#gradients,)*)) };
    match kind {
        Macro::Grad => gradient,
        Macro::ValueAndGrad => ours!((#value, #gradient)),
        Macro::GradInto => value,
    }
}

fn local(role: &str, number: usize) -> Ident {
    Ident::new(&format!("{role}{number}"), Span::mixed_site())
}

fn prim(prim: Prim) -> TokenStream {
    let name = Ident::new(prim.name(), Span::mixed_site());
    ours!(::core::primitive::#name)
}

/// The Rust type of a scalar, an array or a slice.
fn rust_type(ty: &Ty) -> TokenStream {
    match ty {
        Ty::Array(element, length) => {
            let (element, length) = (rust_type(element), length.iter());
            ours!([#element #(; #length)*])
        }
        other => other.prim().map_or_else(|| ours!(_), prim),
    }
}

/// `base.0.1`.
fn project(base: TokenStream, fields: &[usize]) -> TokenStream {
    let fields = fields.iter().map(|&at| syn::Index::from(at));
    ours!(#base #(.#fields)*)
}

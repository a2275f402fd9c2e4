//! The Rust that a call site becomes.
//!
//! ```text
//! {
//!     what the compiler assumed, for rustc to confirm
//!     mod native { global_asm!(..); extern { fn derivative(..) -> u32; } }
//!     |parameters| {
//!         the user's closure, for its types and its captures
//!         bind the inputs; prepare the outputs; call; panic if a check failed; give the outputs
//!     }
//! }
//! ```
//!
//! Where a site has two [versions](crate::versions), the last line is there for each.
//!
//! Our tokens have the macro's own hygiene, so they shadow nothing and raise no lints.

mod assumptions;
mod callbacks;
mod dispatch;
mod gpu;
mod inputs;
mod outputs;
mod stub;

pub use inputs::Passing;
pub use stub::{error, refused, typed};

use crate::interface::Interface;
use crate::items::Library;
use crate::layout::{Nd, Slot, Step};
use crate::model::{AdtId, Callback, Function, Prim, Ty};
use crate::parse::Assumptions;
use crate::refusal::Warning;
use crate::request::{Chain, Macro, Request};
use crate::settings;
use crate::versions::{Version, Versions};
use dispatch::{dispatch, uneven};
use proc_macro2::{Ident, Span, TokenStream};
use quote::ToTokens;

/// Like `quote!`, with the macro's own hygiene, and at a span if one is given.
macro_rules! ours {
    (at $span:expr => $($tokens:tt)*) => {{
        let span = ::proc_macro2::Span::mixed_site().located_at($span);
        ::quote::quote_spanned!(span=> $($tokens)*)
    }};
    ($($tokens:tt)*) => { ours!(at ::proc_macro2::Span::call_site() => $($tokens)*) };
}
pub(crate) use ours;

/// What the compiler made of a call site.
pub struct Derived {
    pub product: Product,
    /// One for each input.
    pub passing: Vec<Passing>,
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
    pub needs_kernels: bool,
    pub needs_threads: bool,
    /// The same function in Rust, for other targets.
    pub rust: Option<String>,
    pub checks: Vec<Check>,
    pub callbacks: Vec<Callback>,
    /// With `target = gpu`, what the code launches.
    pub kernels: Option<Kernels>,
}

#[derive(serde::Serialize, serde::Deserialize)]
pub struct Kernels {
    pub ptx: String,
    pub names: Vec<String>,
    pub may_fail: bool,
}

/// Something that the code tests, and that panics if it fails.
pub struct Check {
    pub message: String,
    /// How many numbers the message holds.
    pub details: usize,
    /// Whether the code may have begun to overwrite its inputs by then.
    pub is_late: bool,
    pub span: Span,
}

/// One argument of the native function.
struct Argument {
    ty: TokenStream,
    value: TokenStream,
}

/// What the parts of a wrapper need to know.
#[derive(Clone, Copy)]
struct Site<'a> {
    interface: &'a Interface,
    library: &'a Library,
}

/// `watch` is an item that names the files which the versions came from.
pub fn derivative(
    request: &Request,
    function: &Function,
    assumptions: &Assumptions,
    versions: &Versions,
    watch: &TokenStream,
) -> TokenStream {
    let Version { interface, derived } = &versions.wide[0];
    let site = Site { interface, library: &request.library };
    let (environment, assumptions) = (settings::tracked(), assumptions::confirm(assumptions));
    let identities = identities(&interface.chain, request.wants_source);
    let warnings = derived.warnings.iter().map(|(text, span)| warning(&text.to_string(), *span));
    let (closure, types) = (stub::user_closure(request, interface.reruns), &request.types);
    let value = site.rust_type(&interface.closure.result, false);
    let params = parameters(&interface.chain, |at| site.lent(&interface.wrapper.params[at]));

    // Calling it through a reference makes rustc insist on `Fn`.
    let checked = ours! {
    let closure = &#closure;
    if false {
        let _: #value = closure(#(::dxir::__private::conjure::<#types>()),*);
    }
    };
    let result = if let Product::Source(_) = derived.product {
        let ((bind, _), text) =
            (inputs::bind(site, function, &derived.passing, &uneven()), source(&versions.wide));
        ours! { let _ = |#params| { #checked #bind }; #text }
    } else if let Product::Code(code @ Code { kernels: Some(kernels), .. }) = &derived.product {
        let (native, body) = gpu::body(site, function, code, kernels, &derived.passing);
        let (capture, params) = (&request.closure.capture, gpu::parameters(site));
        ours! { #native #capture |#params| { #checked #body } }
    } else {
        let (natives, body) = dispatch(&request.library, function, versions);
        let capture = &request.closure.capture;
        ours! { #natives #capture |#params| { #checked #body } }
    };
    ours!({ #environment #watch #identities #assumptions #(#warnings)* #result })
}

/// The readable derivative. A second version is a module in it.
fn source(versions: &[Version]) -> String {
    let text = |version: &Version| match &version.derived.product {
        Product::Source(text) if version.interface.is_second => {
            let indent = |line: &str| format!("{}\n", format!("    {line}").trim_end());
            let text: String = text.lines().map(indent).collect();
            format!(
                "\n/// The same, for rows that differ in length.\npub mod ragged {{\n{text}}}\n"
            )
        }
        Product::Source(text) => text.clone(),
        Product::Code(_) => unreachable!("the versions of a site have one kind of product"),
    };
    versions.iter().map(text).collect()
}

/// What `grad!(@identity)` and its kin expand to.
pub fn identity(kind: Macro) -> TokenStream {
    let name = Ident::new(kind.name(), Span::mixed_site());
    ours!(::dxir::__private::macros::#name)
}

/// Statements that stop the build unless each inner macro is the one that its name says. They also
/// count as a use of its import. The macros in `source!` need not be in scope.
fn identities(chain: &Chain, wants_source: bool) -> TokenStream {
    let confirm = |mode: &crate::request::Mode| {
        let (path, expected) = (mode.path.as_ref()?, identity(mode.kind));
        Some(ours!(at mode.span => let #expected = #path!(@identity);))
    };
    chain.modes.iter().filter(|_| !wants_source).filter_map(confirm).collect()
}

/// The attribute for code that repeats the user's tokens, which lints have seen once already. It names
/// few lints, as each clashes with a `forbid`; [`adopted`](crate::hygiene::adopted) escapes the others.
pub fn quiet() -> TokenStream {
    ours!(#[allow(warnings, unused_imports, deprecated, clippy::all, clippy::pedantic)])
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

/// The parameters of the closure that the user gets. `inferred` gives the types that none spelled.
fn parameters(chain: &Chain, inferred: impl Fn(usize) -> TokenStream) -> TokenStream {
    let params = chain.params.iter().enumerate().map(|(at, param)| {
        let (name, is_mutable) = (local("param", at), param.is_mutable_view().then(|| ours!(mut)));
        (ours!(#is_mutable #name), param.ty.as_ref().map_or_else(|| inferred(at), |ty| ours!(#ty)))
    });
    let buffers = chain.buffers().iter().map(|&at| {
        let ty = chain.params[at].buffer_type();
        (local("buffer", at).into_token_stream(), ours!(&mut #ty))
    });
    params.chain(buffers).map(|(name, ty)| ours!(#name: #ty,)).collect()
}

fn local(role: &str, number: usize) -> Ident {
    Ident::new(&format!("{role}{number}"), Span::mixed_site())
}

/// A scalar type, by a path that no import changes.
pub fn prim(prim: Prim) -> TokenStream {
    let name = Ident::new(prim.name(), Span::mixed_site());
    ours!(::core::primitive::#name)
}

/// `Ix2` and its kin.
fn dimension(rank: usize) -> TokenStream {
    crate::claims::ndarray(&format!("Ix{rank}"))
}

/// A variant of `Option` or `Result`.
fn variant(id: AdtId, number: usize) -> TokenStream {
    match (id, number) {
        (AdtId::Option, 0) => ours!(::core::option::Option::None),
        (AdtId::Option, _) => ours!(::core::option::Option::Some),
        (_, 0) => ours!(::core::result::Result::Ok),
        _ => ours!(::core::result::Result::Err),
    }
}

/// The length of the array at `path`, given the variable for each slot that is passed.
fn length(layout: &[Slot], path: &[Step], name: impl Fn(&[Step]) -> Ident) -> TokenStream {
    let path = [path, &[Step::Length]].concat();
    match layout.iter().find(|slot| slot.path == path).and_then(|slot| slot.implied) {
        Some((array, row)) => {
            let array = name(&layout[array].path);
            ours!((#array.len() / #row))
        }
        None => name(&path).into_token_stream(),
    }
}

impl Site<'_> {
    /// The module that holds the native function.
    fn module(self) -> Ident {
        local("__dxir_native", self.interface.is_second.into())
    }

    /// The Rust type of a value. An array of open length is a `Vec` if `is_owned`, and else `_`.
    fn rust_type(self, ty: &Ty, is_owned: bool) -> TokenStream {
        let parts = crate::layout::parts(ty);
        let parts: Vec<_> = parts.iter().map(|part| self.rust_type(&part.2, is_owned)).collect();
        match ty {
            Ty::Prim(scalar) => prim(*scalar),
            Ty::Array(_, Some(length)) => ours!([#(#parts)*; #length]),
            Ty::Array(..) | Ty::Vec(_) if is_owned => ours!(::std::vec::Vec<#(#parts)*>),
            Ty::Tuple(_) => ours!((#(#parts,)*)),
            Ty::Struct(adt) | Ty::Enum(adt) => match (adt.id, parts.get(1..).unwrap_or_default()) {
                (AdtId::Marked(id), _) => self
                    .library
                    .adt(id)
                    .ty(adt.arguments.iter().map(|ty| self.rust_type(ty, false))),
                (AdtId::Option, types) => ours!(::core::option::Option<#(#types),*>),
                (AdtId::Result, types) => ours!(::core::result::Result<#(#types),*>),
                (AdtId::Tensor, _) => {
                    let arguments = adt.arguments.iter().map(|ty| self.rust_type(ty, false));
                    ours!(::dxir::Tensor<#(#arguments),*>)
                }
                (AdtId::Nd(rank), _) => {
                    let (element, dimension) =
                        (self.rust_type(&adt.arguments[0], false), dimension(rank));
                    match is_owned {
                        true => ours!(::dxir::ndarray::Array<#element, #dimension>),
                        false => {
                            ours!(::dxir::ndarray::ArrayBase<_, #dimension, #element>)
                        }
                    }
                }
            },
            _ => ours!(_),
        }
    }

    /// The type that a wrapper takes a value as: slices and structs by reference.
    fn lent(self, ty: &Ty) -> TokenStream {
        match (ty, self.rust_type(ty.element().map_or(ty, |(element, _)| element), true)) {
            (Ty::Array(_, None), element) => ours!(&[#element]),
            (Ty::Struct(_), whole) => {
                match Nd::of(ty).map(|nd| (prim(nd.element), dimension(nd.rank))) {
                    Some((element, dimension)) => {
                        ours!(&::dxir::ndarray::ArrayRef<#element, #dimension>)
                    }
                    None => ours!(&#whole),
                }
            }
            (Ty::Tuple(fields), _) => {
                let fields = fields.iter().map(|field| self.lent(field));
                ours!((#(#fields,)*))
            }
            _ => self.rust_type(ty, true),
        }
    }

    /// The field of `place` that `steps` lead to.
    fn project(self, place: TokenStream, steps: &[Step]) -> TokenStream {
        self.follow(place, steps, false)
    }

    fn project_mut(self, place: TokenStream, steps: &[Step]) -> TokenStream {
        self.follow(place, steps, true)
    }

    fn follow(self, place: TokenStream, steps: &[Step], is_mutable: bool) -> TokenStream {
        steps.iter().fold(place, |place, step| match *step {
            Step::Field(at) => field(place, at),
            Step::Member(id, at) if is_mutable => self.library.adt(id).field_mut(&place, 0, at),
            Step::Member(id, at) => self.library.adt(id).field(&place, 0, at),
            Step::Array if is_mutable => ours!((*::dxir::Tensor::as_array_mut(&mut #place))),
            Step::Array => ours!((*::dxir::Tensor::as_array(&#place))),
            _ => unreachable!("only fields are places"),
        })
    }
}

/// `tuple.0`.
fn field(tuple: TokenStream, position: usize) -> TokenStream {
    let position = syn::Index::from(position);
    ours!(#tuple.#position)
}

/// A statement, and then the scalars of `slot` in `array` as a `&mut` slice. Those of an array of several axes may
/// be out of order, and then go by way of the variable `copy`.
fn flat_mut(array: TokenStream, slot: &Slot, copy: Ident) -> (TokenStream, TokenStream) {
    if slot.is_entries() {
        let flat = ours!(::dxir::__private::nd::entries_mut(&mut #array, &mut #copy));
        return (ours!(let mut #copy = ::core::option::Option::None;), flat);
    }
    let flatten = |rows, _| ours!(#rows.as_flattened_mut());
    (TokenStream::new(), slot.axes()[1..].iter().fold(ours!((&mut #array[..])), flatten))
}

//! Binds parameters and captures to the arguments of the native function.

use super::{Argument, local, ours, prim, project};
use crate::interface::{Input, Interface, Reading, Root};
use crate::model::Function;
use indexmap::IndexMap;
use proc_macro2::{Span, TokenStream};

/// The statements that define `input0` and the rest, and the arguments that pass them.
pub fn bind(function: &Function, interface: &Interface) -> (TokenStream, Vec<Argument>) {
    let roots = (0..function.params.len())
        .map(Root::Param)
        .chain((0..function.captures.len()).map(Root::Capture));
    let mut by_root: IndexMap<_, Vec<_>> = roots.map(|root| (root, Vec::new())).collect();
    for (at, input) in interface.inputs.iter().enumerate() {
        by_root[&input.root].push((local("input", at), input));
    }
    let statements = by_root.iter().map(|(root, inputs)| {
        let (source, span) = match *root {
            Root::Param(at) => {
                (quote::ToTokens::into_token_stream(local("param", at)), Span::call_site())
            }
            Root::Capture(id) => (function.captures[id].tokens.clone(), function.captures[id].span),
        };
        let names = inputs.iter().map(|(name, _)| name);
        let values = inputs.iter().map(|(_, input)| read(input, span));
        ours!(let (#(#names,)*) = match &(#source) { source => (#(#values,)*) };)
    });
    let statements = ours!(use ::dxir::__private::Indexed as _; #(#statements)*);
    (
        statements,
        interface.inputs.iter().enumerate().flat_map(|(at, input)| arguments(at, input)).collect(),
    )
}

/// The value of an input, given `source`, a reference to its root. Errors are reported at `span`.
fn read(input: &Input, span: Span) -> TokenStream {
    let (place, ty) = (project(ours!(at span => (*source)), &input.fields), prim(input.prim));
    match input.reading {
        Reading::Value if input.is_array() => {
            let flat = rows(input, input.ty.axes().0.len() - 1, span);
            ours!(at span => ::dxir::__private::elements::<#ty, _>(#flat))
        }
        Reading::Value if input.prim.is_count() => {
            ours!(at span => ::dxir::__private::count(&#place))
        }
        Reading::Value => ours!(at span => ::dxir::__private::scalar::<#ty, _>(&#place)),
        Reading::Axis(0) => {
            let slice = rows(input, 0, span);
            ours!(#slice.len())
        }
        Reading::Axis(axis) => {
            let rows = rows(input, axis - 1, span);
            ours!(at span => ::dxir::__private::width(#rows))
        }
        Reading::Cast => ours!(at span => #place as #ty),
        Reading::Length => ours!(at span => #place.len()),
        Reading::Min => ours!(at span => ::dxir::__private::bounds(&#place).0),
        Reading::Max => ours!(at span => ::dxir::__private::bounds(&#place).1),
    }
}

/// An array as a slice, with its first `flattened` axes merged into the next.
fn rows(input: &Input, flattened: usize, span: Span) -> TokenStream {
    let place = project(ours!(at span => (*source)), &input.fields);
    let mut lengths = input.ty.axes().0.into_iter().map(|length| match length {
        Some(length) => ours!(::core::option::Option::Some(#length)),
        None => ours!(::core::option::Option::None),
    });
    let first = lengths.next();
    let slice =
        ours!(at span => ::dxir::__private::slice(#place.__dxir_indexed(), #place.len(), #first));
    lengths
        .take(flattened)
        .fold(slice, |rows, length| ours!(at span => ::dxir::__private::flatten(#rows, #length)))
}

fn arguments(at: usize, input: &Input) -> Vec<Argument> {
    let (name, ty) = (local("input", at), prim(input.prim));
    if !input.is_array() {
        return vec![Argument { ty, value: ours!(#name) }];
    }
    let pointer = Argument { ty: ours!(*const #ty), value: ours!(#name.as_ptr()) };
    std::iter::once(pointer).chain(length(at, input)).collect()
}

/// The argument that follows the pointer to a slice, or to its gradient.
pub fn length(at: usize, input: &Input) -> Option<Argument> {
    let name = local("input", at);
    input
        .ty
        .size()
        .is_none()
        .then(|| Argument { ty: ours!(::core::primitive::usize), value: ours!(#name.len()) })
}

//! The memory that the native function writes its results to.

use super::{Argument, inputs, local, ours, prim, project, returned, rust_type};
use crate::interface::{Input, Interface, Root, Shape};
use crate::model::{Prim, Ty};
use crate::request::{Macro, Request};
use proc_macro2::TokenStream;

#[derive(Default)]
pub struct Outputs {
    /// Statements for before the call.
    pub prepare: TokenStream,
    pub arguments: Vec<Argument>,
    /// Statements for after a call that failed.
    pub spoil: TokenStream,
    /// The result of a call that succeeded, and so wrote every output.
    pub finish: TokenStream,
}

impl Outputs {
    pub fn new(request: &Request, interface: &Interface) -> Self {
        let mut outputs = Self::default();
        if request.kind.gives_value() {
            let ty = prim(interface.value);
            outputs.prepare = ours!(let mut value = ::core::mem::MaybeUninit::<#ty>::uninit(););
            outputs.pass(ours!(value), interface.value);
        }
        for at in interface.outputs() {
            let (input, name) = (&interface.inputs[at], local("output", at));
            if request.kind == Macro::GradInto {
                outputs.borrow(at, input);
            } else {
                outputs.allocate(at, input);
            }
            outputs.pass(ours!(#name), input.prim);
            outputs.arguments.extend(inputs::length(at, input));
        }
        let gradients: Vec<_> =
            interface.gradients.iter().map(|shape| written(shape, interface)).collect();
        let result = returned(request.kind, ours!(value.assume_init()), &gradients);
        outputs.finish = ours!(unsafe { #result });
        outputs
    }

    fn pass(&mut self, memory: TokenStream, element: Prim) {
        let ty = prim(element);
        self.arguments
            .push(Argument { ty: ours!(*mut #ty), value: ours!(#memory.as_mut_ptr().cast()) });
    }

    fn allocate(&mut self, at: usize, input: &Input) {
        let name = local("output", at);
        self.prepare.extend(match &input.ty {
            Ty::Array(row, None) => {
                let (row, length) = (rust_type(row), length(at, input));
                ours!(let mut #name = ::std::vec::Vec::<#row>::with_capacity(#length);)
            }
            fixed => {
                let ty = rust_type(fixed);
                ours!(let mut #name = ::core::mem::MaybeUninit::<#ty>::uninit();)
            }
        });
    }

    /// Takes the caller's buffer, as a flat slice.
    fn borrow(&mut self, at: usize, input: &Input) {
        let Root::Param(param) = input.root else { unreachable!("only parameters have gradients") };
        let (name, buffer) = (local("output", at), local("buffer", param));
        let place = project(ours!((*#buffer)), &input.fields);
        let flat = match &input.ty {
            Ty::Array(..) => {
                let (length, param) = (length(at, input), &input.name);
                let rows = ours!(::dxir::__private::buffer(&mut #place[..], #length, #param));
                input.ty.axes().0[1..].iter().fold(rows, |rows, _| ours!(#rows.as_flattened_mut()))
            }
            _ => ours!(::core::slice::from_mut(&mut #place)),
        };
        let ty = prim(input.prim);
        self.prepare.extend(ours!(let #name: &mut [#ty] = #flat;));
        if input.prim.is_float() {
            self.spoil.extend(ours!(#name.fill(<#ty>::NAN);));
        }
    }
}

/// The length of the first axis of an array that is a parameter.
fn length(at: usize, input: &Input) -> TokenStream {
    let (name, row) = (local("input", at), input.ty.row_size().unwrap_or(1));
    ours!(#name.len() / #row)
}

/// An owned gradient, in an `unsafe` block that follows a successful call.
fn written(shape: &Shape, interface: &Interface) -> TokenStream {
    match *shape {
        Shape::Tuple(ref fields) => {
            let fields = fields.iter().map(|field| written(field, interface));
            ours!((#(#fields,)*))
        }
        Shape::Input(at) => {
            let (name, input) = (local("output", at), &interface.inputs[at]);
            if input.ty.size().is_some() {
                return ours!(#name.assume_init());
            }
            let length = length(at, input);
            ours!({ #name.set_len(#length); #name })
        }
    }
}

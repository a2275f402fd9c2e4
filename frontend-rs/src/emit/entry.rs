//! The two functions of a call site: the closure, and a request for its derivative.

use super::value::{Array, Num, Val, scalar, tensor};
use super::{Emitter, lint};
use crate::infer::Types;
use crate::interface::{Input, Interface, Shape};
use crate::model::{BinOp, Function, Prim};
use crate::refusal::{Result, Warning};
use crate::request::Request;
use dxir_dialects::{Builder, Func, Module, Position, Type, Value};
use proc_macro2::Span;
use std::collections::HashMap;

/// What the driver needs beside the IR.
pub struct Emitted {
    /// The token at each position in the IR.
    pub spans: HashMap<Position, Span>,
    pub warnings: Vec<(Warning, Span)>,
}

/// Fills an empty module. The bounds that the code turns out to need are added to `interface`.
pub fn module(
    module: &Module,
    request: &Request,
    function: &Function,
    types: &Types,
    interface: &mut Interface,
) -> Result<Emitted> {
    let (b, span) = (module.builder().detached(), request.closure.or1_token.span);
    let mut emitter = Emitter {
        function,
        types,
        interface,
        entry: b.block(),
        b,
        span,
        spans: HashMap::new(),
        locals: vec![Val::UNIT; function.locals.len()],
        captures: Vec::new(),
        comparisons: HashMap::new(),
    };
    emitter.at(span);
    let outer = module.builder().with_loc(emitter.b.loc());
    emitter.closure()?;
    let closure = outer.func("closure", false, b.block());

    emitter.b = outer.detached();
    let results = emitter.derivative(closure, request);
    outer.func(request.kind.name(), true, emitter.b.return_(&results));
    let warnings = lint::check(closure, emitter.interface, &emitter.comparisons);
    Ok(Emitted { spans: emitter.spans, warnings })
}

fn add_argument(b: Builder, input: &Input) -> Value {
    let ty: Type = if input.is_array() {
        tensor(b, input.prim, input.ty.size())
    } else {
        b.ty(scalar(input.prim))
    };
    b.block().add_arg(ty, b.loc().named(&input.name))
}

impl Emitter<'_> {
    /// The closure's argument for an input, which may be the newest.
    pub(super) fn argument(&self, input: usize) -> Value {
        let b = Builder::at_end(self.entry, self.b.loc());
        for missing in &self.interface.inputs[self.entry.args().len()..] {
            add_argument(b, missing);
        }
        self.entry.arg(input)
    }

    fn closure(&mut self) -> Result {
        self.interface.inputs.iter().for_each(|input| _ = add_argument(self.b, input));
        self.captures = self.interface.captures.iter().map(|shape| self.receive(shape)).collect();
        for (at, param) in self.function.params.iter().enumerate() {
            self.bind(&param.pat, Some(self.receive(&self.interface.params[at])));
        }
        let result = self.num(&self.function.body)?;
        self.b.return_(&[self.ir(result)]);
        Ok(())
    }

    /// The value that arrives in the arguments of `shape`.
    fn receive(&self, shape: &Shape) -> Val {
        let at = match shape {
            Shape::Input(at) => *at,
            Shape::Tuple(fields) => {
                return Val::Tuple(fields.iter().map(|field| self.receive(field)).collect());
            }
        };
        let (input, data) = (&self.interface.inputs[at], self.entry.arg(at));
        if !input.is_array() {
            return Num::Ir(data, input.prim).into();
        }
        let mut next = at;
        let mut open_length = || match input.ty.row_size() {
            Some(1) => Num::Ir(self.b.length(data), Prim::Usize),
            Some(size) => {
                self.divide(BinOp::Div, Num::Ir(self.b.length(data), Prim::Usize), Num::usize(size))
            }
            None => {
                next += 1;
                Num::Ir(self.entry.arg(next), Prim::Usize)
            }
        };
        let lengths = input
            .ty
            .axes()
            .0
            .into_iter()
            .map(|fixed| fixed.map_or_else(&mut open_length, Num::usize));
        Val::Array(Array { data, prim: input.prim, lengths: lengths.collect(), offset: None })
    }

    /// Builds the body of the public function, and gives its results.
    fn derivative(&self, closure: Func, request: &Request) -> Vec<Value> {
        let (b, inputs, outputs) = (self.b, &self.interface.inputs, self.interface.outputs());
        let args: Vec<_> = inputs.iter().map(|input| add_argument(b, input)).collect();
        let mut wrt: Vec<_> =
            outputs.iter().copied().filter(|&at| inputs[at].prim.is_float()).collect();
        wrt.sort_unstable();
        let results =
            b.vjp(closure, &args, &wrt, &[b.float(b.ty(scalar(self.interface.value)), 1.0)]);

        // An integer beside the floats of a tuple has a zero in the gradient.
        let gradient = |&at: &usize| match (wrt.binary_search(&at), args[at].ty()) {
            (Ok(position), _) => results[1 + position],
            (_, ty) if ty.is_tensor() => {
                b.splat(ty, b.zero(ty.element()), b.dynamic_length(args[at]))
            }
            (_, ty) => b.zero(ty),
        };
        let value = request.kind.gives_value().then_some(results[0]);
        value.into_iter().chain(outputs.iter().map(gradient)).collect()
    }
}

//! The public function of a call site. It calls what the macros make of the closure.

use super::Emitter;
use super::boundary::Form::Slots;
use super::modes::Tracer;
use super::value::{Num, Val};
use crate::infer::{Binding, Types};
use crate::interface::{Interface, Root};
use crate::model::{Function, Prim, Ty};
use crate::refusal::{Result, Warning, unsupported};
use crate::request::Request;
use dxir_dialects::{Builder, Func, Module, Position, Value};
use proc_macro2::Span;
use std::collections::HashMap;

/// What the driver needs beside the module.
pub struct Emitted {
    pub func: Func,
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
    let (chain, signature) = (interface.chain.clone(), interface.closure.clone());
    let span = request.closure.or1_token.span;
    let mut emitter = Emitter::new(module.builder(), function, types, interface, span);
    emitter.order = chain.order();
    let t = emitter.tracer();
    let params = emitter.interface.wrapper.params.iter().enumerate();
    let args: Vec<_> = params.map(|(at, ty)| emitter.receive(t, Root::Param(at), ty)).collect();
    let capture = |(id, binding): (usize, &Binding)| match binding {
        Binding::Value(ty) => {
            let slots = emitter.receive(t, Root::Capture(id), ty);
            emitter.rebuild(Slots, ty, &mut slots.into_iter())
        }
        Binding::Length => {
            let length = emitter.receive(t, Root::Capture(id), &Ty::Prim(Prim::Usize));
            Num::Ir(length[0], Prim::Usize).into()
        }
        Binding::Casts(_) => Val::UNIT,
    };
    emitter.captures = types.captures.iter().enumerate().map(capture).collect();

    let closure = t.callee("closure", signature, |t, args| emitter.closure(t.b, args))?;
    let closure = emitter.inspected(&chain, closure);
    let hoisted = function.captures.iter().find(|it| it.is_call).map(|it| it.span);
    if let Some(call) = closure.callback.or(hoisted).filter(|_| emitter.interface.reruns) {
        let what = "a call of plain Rust in a function whose error is not marked";
        return unsupported(call, what, "mark the type of the error `#[differentiable]`");
    }
    let results =
        emitter.chain(t, &chain, closure, function.body.span)?.call(t.b, &args).into_values();
    let body = t.b.return_(&t.passed(&emitter.interface.outputs, &results));
    let func = module.builder().with_loc(t.b.loc()).func(request.kind().name(), true, body);
    emitter.check_callbacks()?;
    emitter.fusion.finish();
    Ok(Emitted { func, spans: emitter.spans, warnings: emitter.warnings })
}

impl Emitter<'_> {
    /// The public function's argument for an input, which may be the newest.
    pub(super) fn argument(&self, input: usize) -> Value {
        let b = Builder::at_end(self.entry, self.b.loc());
        for missing in &self.interface.inputs[self.entry.args().len()..] {
            self.entry.add_arg(missing.slot.ty(b), b.loc().named(&missing.name));
        }
        self.entry.arg(input)
    }

    /// The slots of a parameter or a capture.
    fn receive(&self, t: Tracer, root: Root, ty: &Ty) -> Vec<Value> {
        t.complete(ty, &mut self.interface.inputs_of(root).into_iter().map(|at| self.argument(at)))
    }

    /// Builds the closure's body at `b`, and gives its results.
    fn closure(&mut self, b: Builder, args: &[Vec<Value>]) -> Result<Vec<Value>> {
        let params = &self.function.params;
        let outputs: Vec<_> =
            self.interface.chain.modes[0].params.iter().map(|it| it.is_output()).collect();
        let changed =
            params.iter().zip(&outputs).filter(|pair| *pair.1).map(|pair| pair.0.ty.clone());
        let ty =
            Ty::Tuple([self.types.of(&self.function.body)].into_iter().chain(changed).collect());
        self.b = b;
        let value = self.isolated(b, |emitter| {
            let values = params.iter().zip(args).zip(&outputs).map(|((param, arg), &is_output)| {
                (emitter.rebuild(Slots, &param.ty, &mut arg.iter().copied()), &param.ty, is_output)
            });
            let values = values.collect();
            emitter.with_outputs(values, Self::run)
        })?;
        let mut results = Vec::new();
        self.flatten(Slots, &value, &ty, &mut results).map(|()| results)
    }
}

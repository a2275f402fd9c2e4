//! Runs the compiler on one call site.

use crate::expand::{Check, Code, Derived, Product};
use crate::infer::Types;
use crate::interface::{Interface, Root, Shape};
use crate::model::Function;
use crate::refusal::{Reason, Result};
use crate::request::{Macro, Request};
use crate::{dump::Dump, emit};
use dxir_dialects::{Error, Func, Module, Position};
use dxir_lowering::{native, rust};
use proc_macro2::Span;

pub fn derive(
    request: &Request,
    function: &Function,
    types: &Types,
    interface: &mut Interface,
) -> Result<Derived> {
    static REGISTER: std::sync::Once = std::sync::Once::new();
    REGISTER.call_once(|| {
        dxir_passes::register();
        dxir_lowering::register();
    });
    let module = Module::new();
    let emit::Emitted { spans, warnings } =
        emit::module(&module, request, function, types, interface)?;
    let span_at = |position: Option<Position>| {
        position.and_then(|position| spans.get(&position).copied()).unwrap_or_else(Span::call_site)
    };
    let failed = |error: Error| {
        let position =
            if let Error::Diagnostic { position, .. } = &error { position.clone() } else { None };
        Reason::Internal(error.to_string()).at(span_at(position))
    };

    let dump = Dump::of(request);
    dump.write("before.mlir", || Ok(module.text_with_locations()))?;
    module.run(dxir_passes::DERIVE).map_err(failed)?;
    // The printer's comments name the values of the IR as the printer leaves it.
    let print =
        || rust::print(Func::all(module.op())[0], &signature(request, interface)).map_err(failed);
    let source = request.wants_source.then(print).transpose()?;
    dump.write("rs", || source.clone().map_or_else(print, Ok))?;
    dump.write("after.mlir", || Ok(module.text_with_locations()))?;
    if let Some(source) = source {
        return Ok(Derived { product: Product::Source(source), warnings });
    }

    module.run(dxir_passes::CHECKPOINT).map_err(failed)?;
    let native::Native { assembly, symbol, sites, needs_frame } =
        native::compile(&module).map_err(failed)?;
    let check = |site: native::Site| Check {
        message: site.message,
        details: site.details,
        span: span_at(site.position),
    };
    let code =
        Code { assembly, symbol, needs_frame, checks: sites.into_iter().map(check).collect() };
    Ok(Derived { product: Product::Code(code), warnings })
}

fn signature(request: &Request, interface: &Interface) -> rust::Signature {
    let params = interface.inputs.iter().map(|input| rust::Param {
        name: input.name.clone(),
        element: input.prim.name().into(),
        by_reference: !matches!(input.root, Root::Param(at) if request.is_by_value(at)),
    });
    let mut positions = usize::from(request.kind.gives_value())..;
    let (mut buffers, value) = (Vec::new(), rust::Returns::Result(0));
    let mut gradient = || match &interface.gradients[..] {
        [only] => returns(only, &mut positions),
        several => returns(&Shape::Tuple(several.into()), &mut positions),
    };
    let returns = match request.kind {
        Macro::Grad => gradient(),
        Macro::ValueAndGrad => rust::Returns::Tuple(vec![value, gradient()]),
        Macro::GradInto => {
            let names = interface
                .outputs()
                .into_iter()
                .map(|at| format!("d_{}", interface.inputs[at].name));
            buffers = positions.zip(names).collect();
            value
        }
    };
    rust::Signature { name: request.kind.name().into(), params: params.collect(), buffers, returns }
}

fn returns(shape: &Shape, positions: &mut std::ops::RangeFrom<usize>) -> rust::Returns {
    match shape {
        Shape::Input(_) => rust::Returns::Result(positions.next().expect("an endless range")),
        Shape::Tuple(fields) => {
            rust::Returns::Tuple(fields.iter().map(|field| returns(field, positions)).collect())
        }
    }
}

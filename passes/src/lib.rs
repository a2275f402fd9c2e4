//! Derivatives and simplification on the DXIR dialect.

mod checkpoint;
mod derive;
mod finite;
mod inline;
mod loops;
mod recursion;
mod simplify;

use dxir_dialects::{Func, Kind, Op, Pass, Pipeline, Result};
use std::sync::Once;

/// The pipeline that answers every derivative request in a module and simplifies the result.
pub const DERIVE: &str = "dxir-derive";

/// The pass that bounds a derivative's memory. It follows [`DERIVE`], and changes no result, so the
/// readable derivative is printed without it.
pub const CHECKPOINT: &str = "dxir-checkpoint";

/// The pass that finds the first value that is not finite. It follows [`DERIVE`].
pub const CHECK_FINITE: &str = "dxir-check-finite";

static PASSES: [Pass; 11] = [
    Pass {
        name: "dxir-inline",
        summary: "Replace each call by its callee's body, and recursion by a loop",
        run: |module| each_function(module, inline::inline_calls),
    },
    Pass {
        name: "dxir-simplify",
        summary: "Fold, merge and delete what is not needed",
        run: |module| each_function(module, simplify::simplify),
    },
    Pass {
        name: "dxir-hoist",
        summary: "Move invariant code and monotone checks out of loops",
        run: |module| each_function(module, loops::hoist),
    },
    Pass {
        name: "dxir-fuse",
        summary: "Run loops whose order is free upwards, and merge them",
        run: |module| each_function(module, loops::fuse),
    },
    Pass {
        name: "dxir-forward",
        summary: "Replace each dxir.jvp by the forward-mode derivative",
        run: |module| each_function(module, |func| derive::answer(func, Kind::Jvp)),
    },
    Pass {
        name: "dxir-reverse",
        summary: "Replace each dxir.vjp by the reverse-mode derivative",
        run: |module| each_function(module, |func| derive::answer(func, Kind::Vjp)),
    },
    Pass {
        name: "dxir-batch",
        summary: "Replace each dxir.vmap by a loop whose passes may run side by side",
        run: |module| each_function(module, |func| derive::answer(func, Kind::Vmap)),
    },
    Pass {
        name: CHECKPOINT,
        summary: "Bound the tapes of long loops, by running their passes again from saved states",
        run: |module| each_function(module, checkpoint::checkpoint),
    },
    Pass {
        name: CHECK_FINITE,
        summary: "Where a result is not finite, stop at the first value that was not",
        run: |module| each_function(module, finite::check),
    },
    Pass {
        name: "dxir-drop-rules",
        summary: "Replace each dxir.custom by its value, once no derivative is left to take",
        run: |module| each_function(module, derive::drop_rules),
    },
    Pass {
        name: "dxir-lower-tangents",
        summary: "Turn tangents into floats, and masks that say where they are present",
        run: |module| each_function(module, derive::lower_tangents),
    },
];

const PIPELINE: Pipeline = Pipeline {
    name: DERIVE,
    summary: "Optimise, answer every derivative request, and optimise again",
    passes: "dxir-inline,symbol-dce,dxir-simplify,dxir-hoist,dxir-simplify,\
             dxir-forward,dxir-reverse,dxir-batch,symbol-dce,dxir-drop-rules,\
             dxir-simplify,dxir-hoist,dxir-simplify,dxir-fuse",
};

/// Adds this crate's passes and pipelines to MLIR's registry.
pub fn register() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        PASSES.iter().for_each(Pass::register);
        PIPELINE.register();
    });
}

fn each_function(module: Op, run: impl Fn(Func) -> Result) -> Result {
    Func::all(module).into_iter().try_for_each(|func| {
        func.make_structured()?;
        run(func)
    })
}

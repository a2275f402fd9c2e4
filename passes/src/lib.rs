//! Derivatives and simplification on the DXIR dialect.

mod algebra;
mod checkpoint;
mod coarsen;
mod derive;
mod finite;
mod inline;
mod loops;
mod recursion;
mod simplify;
mod unmask;

pub use coarsen::describe_loops;

use dxir_dialects::{Func, Kind, Op, Pass, Pipeline, Result};
use std::sync::Once;

/// The pipeline that answers every derivative request in a module and simplifies the result.
pub const DERIVE: &str = "dxir-derive";

/// The pipeline that bounds a derivative's memory and blocks its loops. It follows [`DERIVE`], and
/// only makes the code longer, so the readable derivative is printed without it.
pub const SCHEDULE: &str = "dxir-schedule";

/// The attribute of a module that is not to be coarsened.
pub const NO_COARSENING: &str = "dxir.no_coarsening";

/// The pass that finds the first value that is not finite. It follows [`DERIVE`].
pub const CHECK_FINITE: &str = "dxir-check-finite";

/// Every pass of this crate.
pub static PASSES: &[Pass] = &[
    Pass {
        name: "dxir-inline",
        summary: "Replace each call by its callee's body, and recursion by a loop",
        run: |module| each_function(module, inline::inline_calls),
    },
    Pass {
        name: "dxir-fold",
        summary: "Fold, merge and delete what is not needed, and keep every bit",
        run: |module| each_function(module, simplify::simplify),
    },
    Pass {
        name: "dxir-simplify",
        summary: "Fold, and give each stretch of arithmetic its cheapest form, to a few ULPs",
        run: |module| {
            let stage = algebra::Stage::of(module);
            each_function(module, |func| algebra::simplify(func, stage))
        },
    },
    Pass {
        name: "dxir-stabilize",
        summary: "Replace textbook formulas that overflow by stable ops",
        run: |module| each_function(module, algebra::stabilize),
    },
    Pass {
        name: "dxir-hoist",
        summary: "Move invariant code and monotone checks out of loops",
        run: |module| each_function(module, loops::hoist),
    },
    Pass {
        name: "dxir-coarsen",
        summary: "Replace loops by closed forms, and unroll small ones",
        run: |module| each_function(module, coarsen::coarsen),
    },
    Pass {
        name: "dxir-expand-wide",
        summary: "Spell out arithmetic on pairs of floats, once no inexact rewrite is left to run",
        run: |module| each_function(module, coarsen::expand_wide),
    },
    Pass {
        name: "dxir-fuse",
        summary: "Run loops whose order is free upwards, and merge them",
        run: |module| each_function(module, loops::fuse),
    },
    Pass {
        name: "dxir-merge-items",
        summary: "Run the few items of a batch through one copy of their loops",
        run: |module| each_function(module, loops::merge_items),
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
        name: "dxir-share",
        summary: "Compute once the elementary functions that all items of a batch have in common",
        run: |module| each_function(module, loops::share),
    },
    Pass {
        name: "dxir-unmask",
        summary: "Run a derivative without the masks of its arrays, and again if that gives a NaN",
        run: |module| each_function(module, unmask::unmask),
    },
    Pass {
        name: "dxir-spool",
        summary: "Have an inner loop write arrays in place of tapes, and save those whole",
        run: |module| each_function(module, loops::spool),
    },
    Pass {
        name: "dxir-version-across",
        summary: "Give a deep nest a version whose lanes go across its outer loop",
        run: |module| each_function(module, loops::version_across),
    },
    Pass {
        name: "dxir-checkpoint",
        summary: "Bound the tapes of long loops, by running their passes again from saved states",
        run: |module| each_function(module, checkpoint::checkpoint),
    },
    Pass {
        name: "dxir-peel",
        summary: "Take the first and last passes out of a loop that tests for them",
        run: |module| each_function(module, loops::peel),
    },
    Pass {
        name: "dxir-collapse",
        summary: "Make one loop of two whose rows follow each other in every array",
        run: |module| each_function(module, loops::collapse),
    },
    Pass {
        name: "dxir-unswitch",
        summary: "Give a loop over arrays that may be broadcast a version for when none is",
        run: |module| each_function(module, loops::unswitch),
    },
    Pass {
        name: "dxir-version-narrow",
        summary: "Give a nest over rows of unknown width a version for narrow rows",
        run: |module| each_function(module, loops::version_narrow),
    },
    Pass {
        name: "dxir-jam",
        summary: "Run several passes of an outer loop through one copy of its inner loops",
        run: |module| each_function(module, loops::jam),
    },
    Pass {
        name: CHECK_FINITE,
        summary: "Where a result is not finite, stop at the first value that was not",
        run: |module| each_function(module, finite::check),
    },
    Pass {
        name: "dxir-drop-rules",
        summary: "Keep only the value of each dxir.custom, once no derivative is left to take",
        run: |module| {
            module.find(Kind::Custom).into_iter().for_each(|op| op.replace_with(&[op.operand(0)]));
            Ok(())
        },
    },
    Pass {
        name: "dxir-lower-tangents",
        summary: "Turn tangents into floats, and masks that say where they are present",
        run: |module| each_function(module, derive::lower_tangents),
    },
];

const PIPELINES: [Pipeline; 2] = [
    Pipeline {
        name: DERIVE,
        summary: "Optimise, answer every derivative request, and optimise again",
        passes: "dxir-inline,symbol-dce,dxir-fold,dxir-stabilize,dxir-hoist,dxir-fold,dxir-coarsen,\
             dxir-simplify,dxir-forward,dxir-reverse,dxir-batch,symbol-dce,dxir-drop-rules,\
             dxir-fuse,dxir-merge-items,dxir-simplify,dxir-expand-wide",
    },
    Pipeline {
        name: SCHEDULE,
        summary: "Bound the memory of derived loops, and block them",
        passes: "dxir-unmask,dxir-spool,dxir-checkpoint,dxir-share,dxir-peel,dxir-collapse,\
             dxir-unswitch,dxir-version-across,dxir-version-narrow,dxir-jam",
    },
];

/// Adds this crate's passes and pipelines to MLIR's registry.
pub fn register() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        PASSES.iter().for_each(Pass::register);
        PIPELINES.iter().for_each(Pipeline::register);
    });
}

fn each_function(module: Op, run: impl Fn(Func) -> Result) -> Result {
    Func::all(module).into_iter().try_for_each(|func| {
        func.make_structured()?;
        run(func)
    })
}

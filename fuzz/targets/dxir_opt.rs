//! Parses a module, and runs the passes that its first line lists, as in `// dxir-fold dxir-fuse`. A
//! diagnostic is fine. A crash, a panic and invalid IR after a pass are findings.

#![no_main]

mod common;
#[path = "../../tools/dxir-opt/src/forms.rs"]
mod forms;

use common::mutate::Syntax;
use dxir_dialects::Module;
use libfuzzer_sys::Corpus;
use std::cell::RefCell;

const MLIR: Syntax = Syntax {
    in_words: ".%@^#!-",
    end: "\n",
    dictionary: &[
        "f16 bf16 f32 f64 f128 i1 i8 i32 i64 i128 i7 ui8 index complex<f64> vector<4xf64> \
         tensor<f64> tensor<?xf64> tensor<2x2xf64> tensor<*xf64> memref<?xf64> !dxir.tangent<f64>",
        "xf16 xf32 xf64 xi1 xi8 xi64 xindex x2xf64 x?xf64",
        "0 1 -1 2 3 4 8 64 1000 4294967296 9223372036854775807",
        "0.0 1.0 -1.0 2.0 0.5 1.0e308 0x7FF0000000000000 0x7FF8000000000000",
        "tensor memref vector",
        "arith.addf arith.subf arith.mulf arith.divf arith.remf arith.maxnumf arith.minnumf \
         arith.maximumf math.powf math.atan2 math.copysign dxir.hypot dxir.custom",
        "arith.addi arith.subi arith.muli arith.divui arith.divsi arith.remui arith.minui \
         arith.maxsi arith.andi arith.xori arith.shli arith.ceildivsi",
        "math.exp math.log math.sqrt math.rsqrt math.sin math.tanh math.erf math.absf math.floor \
         arith.negf dxir.sigmoid dxir.softplus",
        "dxir.vjp dxir.jvp",
    ],
};

common::target!(&MLIR, |text| MODULE.with_borrow_mut(|module| run(module, text)));

thread_local! {
    static MODULE: RefCell<Module> = {
        dxir_passes::register();
        dxir_lowering::register();
        dxir_dialects::Pass::guard_all(forms::check);
        RefCell::default()
    };
}

fn run(module: &mut Module, text: &str) -> Corpus {
    let Some(passes) = text.lines().next().and_then(|line| line.strip_prefix("// ")) else {
        return Corpus::Reject;
    };
    // Each run of this pass makes the module several times as large.
    if passes.matches(dxir_passes::CHECK_FINITE).count() > 2 {
        return Corpus::Reject;
    }
    // Upstream's parser crashes on a dense array of `index`.
    if text.contains("array<index") || module.read(text).is_err() {
        return Corpus::Reject;
    }
    // Upstream's passes are not ours to fix.
    for pass in passes.split_whitespace().filter(|name| name.starts_with("dxir-")) {
        let Err(error) = module.run(pass) else { continue };
        // What MLIR's verifier says. DXIR's own refusals have other words.
        let error = error.to_string();
        assert!(!error.contains("' op ") && !error.contains("dominate"), "{error} after {pass}");
        break;
    }
    Corpus::Keep
}

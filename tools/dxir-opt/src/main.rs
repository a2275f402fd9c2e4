//! `mlir-opt`, with the DXIR dialect and its passes.

use std::process::ExitCode;

fn main() -> ExitCode {
    dxir_passes::register();
    dxir_lowering::register();
    if dxir_dialects::opt_main() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

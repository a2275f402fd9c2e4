//! Kernels as PTX, and the native code that launches them.

use super::{Native, codegen, entry, finish, number_checks};
use crate::gpu;
use dxir_dialects::{Kind, Module, Result};
use inkwell::context::Context;
use inkwell::targets::{InitializationConfig, Target};

/// The kernels of a function.
#[derive(Clone, Debug)]
pub struct Kernels {
    /// A module for `sm_80`, which the driver compiles for that or any later card.
    pub ptx: String,
    /// The name of each kernel, by its number.
    pub names: Vec<String>,
    /// Whether any of them holds a check.
    pub may_fail: bool,
}

/// As [`compile`](super::compile), for a GPU. The native function takes only the arguments that are no
/// [column](gpu::Column), has no results, and must have the runtime's services as its callbacks.
pub fn compile_for_gpu(module: &Module) -> Result<(Native, Kernels)> {
    entry(module)?;
    module.run(gpu::LAUNCHES)?;
    let sites = number_checks(module.op(), &[]);
    let may_fail = module.op().find(Kind::Launch).into_iter().any(|op| op.holds(Kind::Assert));
    module.run(gpu::KERNELS)?;

    let (context, kernels) = (Context::create(), gpu::kernels(module.op()));
    Target::initialize_nvptx(&InitializationConfig::default());
    let target = ["nvptx64-nvidia-cuda", "sm_80", "+ptx70"];
    let unit = codegen::Unit::new(module, kernels, &context, target)?;
    let defined = unit.module.get_functions().filter(|function| function.count_basic_blocks() > 0);
    let names =
        defined.map(|function| function.get_name().to_string_lossy().into_owned()).collect();
    unit.optimise()?;
    let ptx = unit.assembly()?;
    if ptx.contains(".extern") {
        return Err(kernels.error("a kernel calls a function that it does not hold"));
    }
    kernels.erase();

    module.run(gpu::HOST)?;
    Ok((finish(module, sites)?, Kernels { ptx, names, may_fail }))
}

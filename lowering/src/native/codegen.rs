//! LLVM's optimiser and code generator.

use crate::cpu::{FRUGAL, PART};
use dxir_dialects::{Error, Module, Op, Result};
use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::basic_block::BasicBlock;
use inkwell::builder::BuilderError;
use inkwell::module::Linkage;
use inkwell::passes::PassBuilderOptions;
use inkwell::targets::{
    CodeModel, FileType, InitializationConfig, RelocMode, Target, TargetMachine, TargetTriple,
};
use inkwell::values::{BasicValue, FunctionValue, InstructionOpcode};
use inkwell::{AtomicOrdering, GlobalVisibility, OptimizationLevel, context::Context};

/// What the public function is called in [`Object::assembly`].
pub(super) const ENTRY: &str = "dxir_entry_symbol";

/// What code that is already on vectors needs most. It takes a fifth of the time of `default<O2>`.
const CHEAP_PASSES: &str = "function(sroa,early-cse,simplifycfg,instcombine<no-verify-fixpoint>,\
    loop-mssa(loop-rotate,licm),early-cse<memssa>,simplifycfg),deadargelim";

/// LLVM's output for a module.
pub(super) struct Object {
    /// A whole assembly file, whose only symbols are [`ENTRY`] and labels that start with `.L`.
    pub assembly: String,
    pub needs_frame: bool,
}

/// A module of LLVM, and the machine that it is for.
pub(super) struct Unit<'a> {
    pub module: inkwell::module::Module<'a>,
    machine: TargetMachine,
    source: Op,
}

fn failed(source: Op, problem: impl std::fmt::Display) -> Error {
    source.error(format!("LLVM failed: {problem}"))
}

impl<'a> Unit<'a> {
    /// Translates `source`, a module in `owner`, for a triple, a processor and its features.
    pub fn new(
        owner: &Module,
        source: Op,
        context: &'a Context,
        [triple, processor, features]: [&str; 3],
    ) -> Result<Self> {
        // SAFETY: the context is live, and the translated module is in it and has no other owner.
        let module = unsafe {
            inkwell::module::Module::new(owner.translate(source, context.raw().cast())?.cast())
        };
        let triple = TargetTriple::create(triple);
        let machine = (Target::from_triple(&triple).map_err(|error| failed(source, error))?)
            .create_target_machine(
                &triple,
                processor,
                features,
                OptimizationLevel::Default,
                RelocMode::PIC,
                CodeModel::Small,
            )
            .ok_or_else(|| failed(source, format!("no back end for {processor}")))?;
        module.set_triple(&triple);
        module.set_data_layout(&machine.get_target_data().get_data_layout());
        Ok(Self { module, machine, source })
    }

    pub fn optimise(&self) -> Result {
        let passes = if self.source.attr(FRUGAL).is_some() { CHEAP_PASSES } else { "default<O2>" };
        (self.module.run_passes(passes, &self.machine, PassBuilderOptions::create()))
            .map_err(|error| failed(self.source, error))
    }

    pub fn assembly(&self) -> Result<String> {
        let text = self.machine.write_to_memory_buffer(&self.module, FileType::Assembly);
        let text = text.map_err(|error| failed(self.source, error))?;
        Ok(String::from_utf8_lossy(text.as_slice()).trim_end_matches('\0').to_owned())
    }
}

/// Compiles a module in the `llvm` dialect, of which only [`ENTRY`] stays visible.
pub(super) fn compile(source: &Module) -> Result<Object> {
    let (context, failed) =
        (Context::create(), |problem: &dyn std::fmt::Display| failed(source.op(), problem));
    Target::initialize_x86(&InitializationConfig::default());
    let unit =
        Unit::new(source, source.op(), &context, ["x86_64-unknown-linux-gnu", "x86-64", ""])?;
    let module = &unit.module;

    let entry = module.get_function(ENTRY).ok_or_else(|| failed(&"the function is missing"))?;
    // Running out of scratch memory panics, and a panic unwinds through this code.
    let unwind_tables =
        context.create_enum_attribute(Attribute::get_named_enum_kind_id("uwtable"), 2);
    for function in module.get_functions().filter(|function| function.count_basic_blocks() > 0) {
        function.add_attribute(AttributeLoc::Function, unwind_tables);
        function.add_attribute(
            AttributeLoc::Function,
            context.create_string_attribute("tune-cpu", "generic"),
        );
        function.add_attribute(
            AttributeLoc::Function,
            context.create_string_attribute("probe-stack", "inline-asm"),
        );
        function.set_section(Some(&format!(".text.{ENTRY}")));
        function.set_linkage(if function == entry { Linkage::WeakODR } else { Linkage::Private });
    }
    entry.as_global_value().set_visibility(GlobalVisibility::Hidden);

    // The shuffles of LLVM's own vectorisers lengthen the chains that scalar code waits on. Its
    // pipeline ignores the options that turn them off, but they skip a function with this
    // attribute. Array code is in other functions than the entry and its parts.
    let scalar_only = Attribute::get_named_enum_kind_id("noimplicitfloat");
    let part = format!("{ENTRY}{PART}");
    let is_part =
        |function: &FunctionValue| function.get_name().to_bytes().starts_with(part.as_bytes());
    let scalar_code = || module.get_functions().filter(is_part).chain([entry]);
    let attribute = context.create_enum_attribute(scalar_only, 0);
    scalar_code().for_each(|it| it.add_attribute(AttributeLoc::Function, attribute));
    unit.optimise()?;
    scalar_code().for_each(|it| it.remove_enum_attribute(AttributeLoc::Function, scalar_only));
    for block in module.get_functions().flat_map(|function| function.get_basic_blocks()) {
        fence_accesses(&context, block).map_err(|error| failed(&error))?;
    }

    let needs_frame = entry.get_first_param().is_some_and(|frame| frame.get_first_use().is_some());
    Ok(Object { assembly: unit.assembly()?, needs_frame })
}

/// Divides a long block by fences, which take no instruction. Between two, the time of instruction selection
/// is cubic in the stores, which may pass each other, and quadratic in the loads, which it sorts by address.
fn fence_accesses(context: &Context, block: BasicBlock) -> std::result::Result<(), BuilderError> {
    const MOST: [(InstructionOpcode, usize); 2] =
        [(InstructionOpcode::Store, 64), (InstructionOpcode::Load, 128)];
    let builder = context.create_builder();
    for (opcode, most) in MOST {
        let accesses = block.get_instructions().filter(|at| at.get_opcode() == opcode);
        for access in accesses.step_by(most).skip(1) {
            builder.position_before(&access);
            builder.build_fence(AtomicOrdering::SequentiallyConsistent, true, "")?;
        }
    }
    Ok(())
}

//! Native code for the user's binary.

mod codegen;
mod ptx;
mod valgrind;

pub use crate::cpu::ONLY_LEVEL;
pub use crate::gpu::{Column, describe, unsupported as unsupported_on_gpu};
pub use crate::linalg::{IN_PLACE, UNSIZED, is_updated_last};
pub use dxir_runtime::Level;
pub use ptx::{Kernels, compile_for_gpu};

use crate::cpu;
use crate::linalg::overwrite;
use dxir_dialects::{Attr, Builder, Func, Kind, Module, Op, Position, Result, Scalar};
use indexmap::IndexSet;
use xxhash_rust::xxh3::xxh3_128;

/// A compiled function, as assembly for `global_asm!(.., options(att_syntax, raw))`.
///
/// Its symbol is an `extern "C-unwind" fn(*mut Frame, arguments.., results..) -> u32`:
///
/// | in the IR | as an argument | as a result |
/// |---|---|---|
/// | scalar | by value | `*mut T` |
/// | tensor of fixed length | `*const T` | `*mut T` |
/// | tensor of any length | `*const T, usize` | `*mut T, usize` |
/// | the same, listed in [`UNSIZED`] | | [`*mut Output`](dxir_runtime::Output) |
/// | the same, listed in [`IN_PLACE`] | `*mut T, usize` | nothing |
///
/// Outputs may be uninitialised, and overlap nothing else. The status is 0 on success, and else 1
/// more than the position in `sites` of the check that failed, whose details are then in the frame.
#[derive(Clone, Debug, Default)]
pub struct Native {
    /// The assembly. It may be included any number of times in one program.
    pub assembly: String,
    /// The function's symbol, which is a hash of its code.
    pub symbol: String,
    /// The checks that can fail.
    pub sites: Vec<Site>,
    /// Whether the code uses its frame. If not, it never fails and the frame may be null.
    pub needs_frame: bool,
    /// Whether that frame must have its [`Kernels`](dxir_runtime::Kernels).
    pub needs_kernels: bool,
    /// Whether it must have [`Threads`](dxir_runtime::tasks::Threads).
    pub needs_threads: bool,
    /// A module of Rust whose `derivative` does the same, if that was [asked for](compile_with_rust).
    pub rust: Option<String>,
}

/// A check in compiled code.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Site {
    /// The panic's message. The first `details` of its `{}` stand for the frame's details.
    pub message: String,
    /// How many details the check reports.
    pub details: usize,
    /// Where the check is in the user's source.
    pub position: Option<Position>,
    /// Whether an argument may have been overwritten in part by then.
    pub is_late: bool,
}

/// Lowers a module with one public function and no derivative requests, and compiles it.
pub fn compile(module: &Module) -> Result<Native> {
    compile_printing(module, |_| Ok(None))
}

/// As [`compile`], and prints the function too. `inputs` and `outputs` have the Rust type of each of its
/// arguments and results, or that of their elements.
pub fn compile_with_rust(module: &Module, inputs: &[&str], outputs: &[&str]) -> Result<Native> {
    compile_printing(module, |entry| crate::rust::portable::print(entry, inputs, outputs).map(Some))
}

/// As [`compile_with_rust`], but with no assembly.
pub fn only_rust(module: &Module, inputs: &[&str], outputs: &[&str]) -> Result<Native> {
    let (entry, sites) = prepare(module)?;
    Ok(Native {
        needs_frame: !sites.is_empty() || !entry.0.find(Kind::Callback).is_empty(),
        sites,
        rust: Some(crate::rust::portable::print(entry, inputs, outputs)?),
        ..Native::default()
    })
}

/// The function that is to run on the CPU, and its checks.
fn prepare(module: &Module) -> Result<(Func, Vec<Site>)> {
    let entry = entry(module)?;
    overwrite::reuse_arguments(entry);
    Ok((entry, number_checks(module.op(), &overwrite::late_ops(entry))))
}

fn compile_printing(
    module: &Module,
    print: impl FnOnce(Func) -> Result<Option<String>>,
) -> Result<Native> {
    let (entry, mut sites) = prepare(module)?;
    let (has_checks, needs_kernels) =
        (!sites.is_empty(), module.op().walk().iter().any(|op| op.kind().is_kernel()));
    if let Some(level) = cpu::only_level(entry) {
        let b = module.builder();
        entry.0.set_attr(cpu::SITE, b.int_attr(b.ty(Scalar::I32), sites.len() as i64));
        let message = format!(
            "this code was built with DXIR_BUILD_CPU={}, which the processor or DXIR_CPU rules out",
            level.name()
        );
        sites.push(Site { message, details: 0, position: None, is_late: false });
    }
    let rust = print(entry)?;
    module.run(cpu::PIPELINE.name)?;
    let native = finish(module, sites)?;
    Ok(Native { needs_frame: native.needs_frame || has_checks, needs_kernels, rust, ..native })
}

/// The public function, under the name that LLVM's output is to have.
fn entry(module: &Module) -> Result<Func> {
    let entry = Func::all(module.op()).into_iter().find(|func| func.is_public());
    let entry = entry.ok_or_else(|| module.op().error("the module has no public function"))?;
    // The user's name might be that of a function of the C library.
    entry.0.set_attr("sym_name", module.builder().string_attr(codegen::ENTRY));
    Ok(entry)
}

/// Compiles a module that is in the `llvm` dialect.
fn finish(module: &Module, sites: Vec<Site>) -> Result<Native> {
    let needs_threads = module.op().attr(cpu::TASKS).is_some();
    let object = codegen::compile(module)?;
    let symbol = format!("dxir_{:032x}", xxh3_128(object.assembly.as_bytes()));

    Ok(Native {
        assembly: embeddable(&object.assembly, &symbol),
        symbol,
        sites,
        needs_frame: object.needs_frame,
        needs_kernels: false,
        needs_threads,
        rust: None,
    })
}

fn number_checks(module: Op, late: &[Op]) -> Vec<Site> {
    let late: IndexSet<_> = late.iter().flat_map(|op| op.walk()).collect();
    let mut sites = IndexSet::new();
    for check in module.find(Kind::Assert) {
        let (number, _) = sites.insert_full(Site {
            message: check.attr("message").and_then(Attr::string).unwrap_or_default(),
            details: check.operand_count() - 1,
            position: check.loc().position(),
            is_late: late.contains(&check),
        });
        let b = Builder::before(check);
        check.set_attr(cpu::SITE, b.int_attr(b.ty(Scalar::I32), number as i64));
    }
    sites.into_iter().collect()
}

/// Makes an assembly file fit to stand inside another. Equal code has one symbol, which is defined
/// once in each object file, and weakly, so that the linker takes any one.
fn embeddable(assembly: &str, symbol: &str) -> String {
    let is_file_wide =
        |line: &&str| line.starts_with("\t.file") || line.contains(".note.GNU-stack");
    let label = format!(".L{symbol}_");
    // A quoted string is the data of a constant array.
    let rename = |line: &str| match line.trim_start().starts_with(".asci") {
        true => line.to_owned(),
        false => line.replace(".L", &label).replace(codegen::ENTRY, symbol),
    };
    let code = assembly
        .lines()
        .filter(|line| !is_file_wide(line))
        .map(rename)
        .map(valgrind::respelled)
        .collect::<Vec<_>>()
        .join("\n");
    format!(".ifndef {symbol}\n.pushsection .text\n{code}\n.popsection\n.endif\n")
}

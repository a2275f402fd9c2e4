//! Passes written in Rust, as MLIR's pass manager and command line see them.

use crate::ir::{ffi, text};
use crate::{Error, Op, Result, verify};
use melior::dialect::{DialectHandle, DialectRegistry};
use melior::ir::{OperationRef, r#type::TypeId};
use melior::pass::{ExternalPass, create_external};
use melior::utility;
use mlir_sys::{MlirDialectHandle, MlirPass, MlirPassManager, MlirStringRef};
use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::OnceLock;

unsafe extern "C" {
    safe fn mlirGetDialectHandle__dxir__() -> MlirDialectHandle;
    fn dxirRegisterPass(
        create: unsafe extern "C" fn(*const c_void) -> MlirPass,
        definition: *const c_void,
    );
    fn dxirRegisterPipeline(name: MlirStringRef, summary: MlirStringRef, passes: MlirStringRef);
}

/// The dialects that DXIR's passes may create ops of, besides those that these load.
pub(crate) fn dialects() -> [DialectHandle; 6] {
    // SAFETY: the bridge and MLIR return the addresses of static handles.
    let [dxir, vector] = unsafe {
        [mlirGetDialectHandle__dxir__(), mlir_sys::mlirGetDialectHandle__vector__()]
            .map(|handle| DialectHandle::from_raw(handle))
    };
    [
        dxir,
        vector,
        DialectHandle::cf(),
        DialectHandle::linalg(),
        DialectHandle::llvm(),
        DialectHandle::memref(),
    ]
}

/// DXIR and all of upstream's dialects.
pub(crate) fn dialect_registry() -> DialectRegistry {
    let registry = DialectRegistry::new();
    utility::register_all_dialects(&registry);
    dialects()[0].insert_dialect(&registry);
    registry
}

/// A pass over a module.
pub struct Pass {
    /// Its name in a pipeline, and its flag in `dxir-opt`.
    pub name: &'static str,
    /// One line for `--help`.
    pub summary: &'static str,
    /// The pass itself, given the `builtin.module`.
    pub run: fn(Op) -> Result,
}

type Guard = fn(&Pass, Op) -> Result;

static GUARD: OnceLock<Guard> = OnceLock::new();

impl Pass {
    /// Has every pass ask `guard` before it runs, in a process whose IR may come from anywhere.
    pub fn guard_all(guard: Guard) {
        GUARD.get_or_init(|| guard);
    }

    /// Adds the pass to MLIR's global registry. Call this once for each pass.
    pub fn register(&'static self) {
        unsafe extern "C" fn create(definition: *const c_void) -> MlirPass {
            // SAFETY: `definition` is the static pass that was registered below.
            let pass = unsafe { &*definition.cast::<Pass>() };
            let run = |module: OperationRef, handle: ExternalPass| {
                if !pass.run_and_report(Op(module.to_raw())) {
                    handle.signal_failure();
                }
            };
            let Pass { name, summary, .. } = pass;
            create_external(
                run,
                TypeId::create(pass),
                name,
                name,
                summary,
                "builtin.module",
                &dialects(),
            )
            .to_raw()
        }
        utility::register_all_passes();
        // SAFETY: `create` reads the pointer as what it is, and it lives for ever.
        unsafe { dxirRegisterPass(create, std::ptr::from_ref(self).cast()) }
    }

    /// Runs the pass and says whether it succeeded. A panic must not unwind into C++.
    fn run_and_report(&self, module: Op) -> bool {
        let run = || {
            GUARD.get().map_or(Ok(()), |guard| guard(self, module))?;
            (self.run)(module)
        };
        let error = match crate::ir::erased::keep_during(|| catch_unwind(AssertUnwindSafe(run))) {
            Ok(Ok(())) => return true,
            Ok(Err(error)) => error,
            Err(_) => module.error(format!("internal error: the pass `{}` panicked", self.name)),
        };
        let loc = match &error {
            Error::Diagnostic { position: Some(position), .. } => module.loc().at(position),
            _ => module.loc(),
        };
        verify::emit(loc, &error.to_string());
        false
    }
}

/// A named sequence of passes.
pub struct Pipeline {
    /// Its name in other pipelines, and its flag in `dxir-opt`.
    pub name: &'static str,
    /// One line for `--help`.
    pub summary: &'static str,
    /// The passes, as `--pass-pipeline` takes them.
    pub passes: &'static str,
}

impl Pipeline {
    /// Adds the pipeline to MLIR's global registry. Call this once for each pipeline.
    pub fn register(&self) {
        // SAFETY: the strings are static.
        unsafe {
            dxirRegisterPipeline(
                text::lend(self.name),
                text::lend(self.summary),
                text::lend(self.passes),
            )
        }
    }
}

/// Upstream's `canonicalize`, as [`Runner`] takes it, without the patterns that do not suit `op`.
pub fn canonicalizer(op: Op) -> String {
    /// The most pairs of results, over all loops and branches, that upstream is to compare.
    const MAX_PAIRS: usize = 10_000;

    // This takes a loop's array to keep the length that it starts with, which a growing `Vec` does not.
    let mut unfit = vec!["ForOpTensorCastFolder"];
    // This compares all pairs again whenever anything inside their op changes.
    if op.walk().into_iter().map(|op| op.result_count().saturating_sub(1).pow(2)).sum::<usize>()
        > 2 * MAX_PAIRS
    {
        unfit.push("RemoveDuplicateSuccessorInputUses");
    }
    let names: Vec<_> = unfit.iter().map(|name| format!("(anonymous namespace)::{name}")).collect();
    format!("canonicalize{{disable-patterns={{\"{}\"}}}}", names.join("\",\""))
}

/// Registered passes, ready to run on one op any number of times.
pub struct Runner {
    manager: MlirPassManager,
    op: Op,
}

impl Runner {
    /// Prepares `passes`, named as in `--pass-pipeline`, to run on `op`.
    ///
    /// This is for use inside a pass, after which the IR is verified, so these passes skip that.
    pub fn new(op: Op, passes: &str) -> Result<Self> {
        Self::with_verifier(op, passes, false)
    }

    pub(crate) fn with_verifier(op: Op, passes: &str, verifies: bool) -> Result<Self> {
        let manager = ffi!(mlirPassManagerCreate(op.loc().context()));
        ffi!(mlirPassManagerEnableVerifier(manager, verifies));
        let runner = Self { manager, op };
        let (passes, list) = (text::lend(passes), ffi!(mlirPassManagerGetAsOpPassManager(manager)));
        let mut parsed = false;
        let complaint = text::printed(|callback, data| {
            parsed = ffi!(mlirOpPassManagerAddPipeline(list, passes, callback, data)).value != 0;
        });
        if parsed { Ok(runner) } else { Err(Error::Pipeline(complaint)) }
    }

    /// Runs the passes. What went wrong goes to the context's diagnostic handlers.
    pub fn run(&self) -> Result {
        let succeeded = ffi!(mlirPassManagerRunOnOp(self.manager, self.op.0)).value != 0;
        if succeeded { Ok(()) } else { Err(self.op.error("a nested pass failed")) }
    }
}

impl Drop for Runner {
    fn drop(&mut self) {
        ffi!(mlirPassManagerDestroy(self.manager));
    }
}

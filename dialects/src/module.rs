//! A module, with the context that owns its IR.

use crate::ir::{erased, ffi, text};
use crate::{Builder, Error, Loc, Op, Result, Runner, pass};
use melior::diagnostic::DiagnosticSeverity;
use melior::{Context, utility};
use std::{cell::RefCell, ffi::c_void, rc::Rc};

/// A module, with a context of its own in which all that DXIR uses is loaded.
pub struct Module {
    op: Op,
    errors: Rc<RefCell<Vec<Error>>>,
    context: Context,
}

impl Module {
    /// An empty module.
    pub fn new() -> Self {
        let context = Context::new_with_registry(&pass::dialect_registry(), false);
        for dialect in pass::dialects() {
            dialect.load_dialect(&context);
        }
        let errors = Rc::<RefCell<Vec<Error>>>::default();
        let sink = Rc::clone(&errors);
        context.attach_diagnostic_handler(move |diagnostic| {
            if matches!(diagnostic.severity(), DiagnosticSeverity::Error) {
                let position = Loc(diagnostic.location().to_raw()).position();
                sink.borrow_mut()
                    .push(Error::Diagnostic { message: diagnostic.to_string(), position });
            }
            true
        });
        let loc = ffi!(mlirLocationUnknownGet(context.to_raw()));
        let module = ffi!(mlirModuleCreateEmpty(loc));
        Self { op: Op(ffi!(mlirModuleGetOperation(module))), errors, context }
    }

    /// Replaces the module by one from MLIR's text, and keeps the context, which is slow to make.
    pub fn read(&mut self, source: &str) -> Result {
        let source = std::ffi::CString::new(source)
            .map_err(|_| self.op.error("the text holds a NUL byte"))?;
        let source = melior::StringRef::from_c_str(&source).to_raw();
        let parsed = ffi!(mlirModuleCreateParse(self.context.to_raw(), source));
        if parsed.ptr.is_null() {
            return Err(self.first_error());
        }
        erased::free(std::mem::replace(&mut self.op, Op(ffi!(mlirModuleGetOperation(parsed)))));
        Ok(())
    }

    /// The `builtin.module` op.
    pub fn op(&self) -> Op {
        self.op
    }

    /// A builder that adds to the end of the module.
    pub fn builder(&self) -> Builder {
        Builder::at_end(self.op.blocks()[0], self.op.loc())
    }

    /// Verifies the module, then runs registered passes and pipelines, named as in
    /// `--pass-pipeline`.
    pub fn run(&self, passes: &str) -> Result {
        /// A larger module is verified after the last pass, and not after each.
        const MAX_OPS: usize = 10_000;

        let is_small = self.op.walk().len() <= MAX_OPS;
        let runner = Runner::with_verifier(self.op, passes, is_small)?;
        let is_valid = || ffi!(mlirOperationVerify(self.op.0));
        if is_valid() && runner.run().is_ok() && (is_small || is_valid()) {
            Ok(())
        } else {
            Err(self.first_error())
        }
    }

    fn first_error(&self) -> Error {
        self.errors
            .take()
            .into_iter()
            .next()
            .unwrap_or_else(|| self.op.error("failed with no diagnostic"))
    }

    /// The module as text, with source locations.
    pub fn text_with_locations(&self) -> String {
        let flags = ffi!(mlirOpPrintingFlagsCreate());
        ffi!(mlirOpPrintingFlagsEnableDebugInfo(flags, true, false));
        let text = text::printed(|callback, data| {
            ffi!(mlirOperationPrintWithFlags(self.op.0, flags, callback, data))
        });
        ffi!(mlirOpPrintingFlagsDestroy(flags));
        text
    }

    /// Translates `op`, which is this module or one inside it, from the `llvm` dialect. Gives the
    /// `LLVMModuleRef`, which the caller then owns.
    ///
    /// # Safety
    ///
    /// `llvm_context` must be a live `LLVMContextRef`.
    pub unsafe fn translate(&self, op: Op, llvm_context: *mut c_void) -> Result<*mut c_void> {
        utility::register_all_llvm_translations(&self.context);
        let module = ffi!(mlirTranslateModuleToLLVMIR(op.0, llvm_context.cast()));
        if module.is_null() { Err(self.first_error()) } else { Ok(module.cast()) }
    }
}

impl Default for Module {
    fn default() -> Self {
        Self::new()
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        erased::free(self.op);
    }
}

//! The kernels of one call site, which the driver compiles at their first call.

use crate::context::Gpu;
use crate::error::{Error, Result, Status};
use crate::{pool::Buffer, replay::Graphs};
use cudarc::driver::sys::{self, CUjit_option::*};
use dxir_runtime::Failure;
use std::ffi::{CStr, CString};
use std::ptr::{null_mut, without_provenance_mut};
use std::sync::OnceLock;

/// The kernels of one call site.
pub struct Program {
    ptx: &'static str,
    names: &'static [&'static str],
    pub(crate) fail: fn(Failure) -> !,
    pub(crate) may_fail: bool,
    /// Its place in [`Gpu::programs`].
    number: OnceLock<usize>,
}

impl Program {
    /// `names` are those of the kernels, and `fail` panics for a check. `may_fail` says whether a
    /// kernel holds one.
    pub const fn new(
        ptx: &'static str,
        names: &'static [&'static str],
        fail: fn(Failure) -> !,
        may_fail: bool,
    ) -> Self {
        Self { ptx, names, fail, may_fail, number: OnceLock::new() }
    }
}

pub(crate) struct Loaded {
    pub kernels: Vec<sys::CUfunction>,
    pub fail: fn(Failure) -> !,
    pub graphs: Graphs,
    /// What each upload of the last call sent, if it was short, and to where.
    pub sent: Vec<(Vec<u8>, Buffer)>,
}

impl Gpu {
    /// The number of a program.
    pub fn load(&mut self, program: &Program) -> Result<usize> {
        if program.number.get().is_none() {
            let kernels = if program.names.is_empty() { Vec::new() } else { kernels(program)? };
            self.programs.push(Loaded {
                kernels,
                fail: program.fail,
                graphs: Graphs::default(),
                sent: Vec::new(),
            });
        }
        Ok(*program.number.get_or_init(|| self.programs.len() - 1))
    }
}

fn kernels(program: &Program) -> Result<Vec<sys::CUfunction>> {
    let text = |text| CString::new(text).expect("PTX holds no NUL");
    let (ptx, mut module, mut log) = (text(program.ptx), null_mut(), [0u8; 4096]);
    let mut options = [CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES];
    // A number stands in the place of a pointer.
    let mut values = [log.as_mut_ptr().cast(), without_provenance_mut(log.len() - 1)];
    // SAFETY: a context is current, the PTX ends in a NUL, and each of the two options has its value.
    let status = unsafe {
        sys::cuModuleLoadDataEx(
            &mut module,
            ptx.as_ptr().cast(),
            2,
            options.as_mut_ptr(),
            values.as_mut_ptr(),
        )
    };
    status.to("compile a kernel").map_err(|mut error| {
        if let (Error::Driver { reason, .. }, Ok(log)) =
            (&mut error, CStr::from_bytes_until_nul(&log))
        {
            *reason = format!("{reason}\n{}", log.to_string_lossy()).trim_end().into();
        }
        error
    })?;
    let find = |&name| {
        let mut kernel = null_mut();
        // SAFETY: the module is never unloaded, and the name outlives the call.
        unsafe { sys::cuModuleGetFunction(&mut kernel, module, text(name).as_ptr()) }
            .to("find a kernel")?;
        Ok(kernel)
    };
    program.names.iter().map(find).collect()
}

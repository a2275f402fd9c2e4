//! Modules, and launches of their kernels.

use super::{Driver, Out, count, setting, stream::Work};
use crate::fault::{Code, Result, require};
use crate::ptx::{self, Launch};
use std::ffi::{CStr, c_char};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

/// `CUDA_KERNEL_NODE_PARAMS_v2`, without the two last fields, which count only with no function.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Request {
    function: usize,
    grid: [u32; 3],
    block: [u32; 3],
    shared_bytes: u32,
    params: *const *const u8,
    extra: usize,
}

impl Driver {
    /// Checks a launch against the limits of compute capabilities 8 and 9, and reads its parameters.
    pub(super) fn launch(&mut self, request: Request) -> Result<Work> {
        let Request { function, grid, block, shared_bytes, params, extra } = request;
        let kernel = self.kernels.get(function)?.clone();
        let fits = |extents: [u32; 3], limits: [u32; 3]| {
            (0..3).all(|at| (1..=limits[at]).contains(&extents[at]))
        };
        require!(fits(grid, [i32::MAX as u32, 65535, 65535]), InvalidValue, "a grid of {grid:?}");
        let mut launch =
            Launch { grid, block, shared_bytes: shared_bytes as usize, params: Vec::new() };
        let is_allowed = fits(block, [1024, 1024, 64])
            && launch.threads() as u64 <= kernel.max_threads.unwrap_or(1024).min(1024)
            && kernel.required_threads.is_none_or(|required| required == block);
        require!(is_allowed, InvalidValue, "`{}` cannot have a block of {block:?}", kernel.name);
        require!(
            kernel.shared_bytes() + launch.shared_bytes <= 48 << 10,
            InvalidValue,
            "too much shared memory"
        );
        require!(
            extra == 0 && (!params.is_null() || kernel.params.is_empty()),
            InvalidValue,
            "no parameters"
        );
        for (at, &(offset, size)) in kernel.params.iter().enumerate() {
            launch.params.resize(offset, 0);
            // SAFETY: the API has the caller pass a pointer to each of the kernel's parameters.
            let param = unsafe { *params.add(at) };
            require!(
                !param.is_null(),
                InvalidValue,
                "`{}` has more than {at} parameters",
                kernel.name
            );
            // SAFETY: likewise.
            launch.params.extend(unsafe { std::slice::from_raw_parts(param, size) });
        }
        Ok(Work::Kernel(kernel, launch))
    }
}

fn keep(text: &str) {
    if let Some(folder) = std::env::var_os("MOCK_CUDA_KEEP") {
        let name =
            format!("{:016x}.ptx", BuildHasherDefault::<DefaultHasher>::new().hash_one(text));
        std::fs::write(std::path::Path::new(&folder).join(name), text)
            .expect("MOCK_CUDA_KEEP is a folder");
    }
}

exports! {
    current fn cuModuleLoadDataEx(
        driver, handle: Out<usize>, image: *const c_char, _count: u32, _options: usize, _values: usize,
    ) {
        driver.not_capturing()?;
        // SAFETY: the API has the caller end PTX with a 0.
        let text = unsafe { CStr::from_ptr(image) }.to_string_lossy();
        keep(&text);
        let invalid = |error| Code::InvalidPtx.because(error);
        let module = ptx::parse(&text).map_err(invalid)?;
        require!(module.target as usize <= setting("CAPABILITY", 90), NoBinaryForGpu, "PTX for a later device");
        // That of CUDA 12.0, the oldest driver that DXIR takes.
        require!(module.version <= 80, UnsupportedPtxVersion, "PTX of a version after 8.0");
        let kernels = ptx::load(&module, &mut driver.heap).map_err(invalid)?.into_iter();
        let kernels = kernels.map(|it| (it.name.clone(), driver.kernels.add(Arc::new(it)))).collect();
        handle.set(driver.modules.add(kernels))
    }

    current fn cuModuleGetFunction(driver, function: Out<usize>, module: usize, name: *const c_char) {
        // SAFETY: the API has the caller pass a C string.
        let name = unsafe { CStr::from_ptr(name) }.to_string_lossy();
        let found = driver.modules.get(module)?.iter().find(|kernel| kernel.0 == name);
        function.set(found.ok_or_else(|| Code::NotFound.because(format!("no kernel `{name}`")))?.1)
    }

    current fn cuLaunchKernel(
        driver, function: usize, gx: u32, gy: u32, gz: u32, bx: u32, by: u32, bz: u32,
        shared_bytes: u32, stream: usize, params: *const *const u8, extra: usize,
    ) {
        let (grid, block) = ([gx, gy, gz], [bx, by, bz]);
        let work = driver.launch(Request { function, grid, block, shared_bytes, params, extra })?;
        if driver.capture.is_none() {
            count(|counts| &mut counts.launches);
        }
        driver.submit(stream, work)
    }
}

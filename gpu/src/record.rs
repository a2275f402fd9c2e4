//! What a call has asked the GPU to do, in a form that can be compared with what it asked before.

use crate::cublas::{Cublas, Product};
use crate::error::{Error, Result, Status};
use crate::stream::Stream;
use cudarc::driver::sys;
use std::ffi::c_void;
use std::ops::Range;
use std::ptr::null_mut;

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Record {
    pub steps: Vec<Step>,
    /// The parameters of all the launches.
    words: Vec<u64>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Step {
    Launch(Launch),
    Copy { to: u64, from: u64, bytes: usize },
    Product(Product),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Launch {
    kernel: sys::CUfunction,
    blocks: u32,
    threads: u32,
    params: Range<usize>,
}

/// What of a step a graph cannot change.
#[derive(PartialEq, Eq, Hash)]
pub(crate) enum Shape<'a> {
    Kernel(sys::CUfunction),
    All(&'a Step),
}

impl Record {
    pub fn launch(
        &mut self,
        kernel: sys::CUfunction,
        blocks: u64,
        threads: u64,
        params: [&[u64]; 2],
    ) -> Result {
        let extent = |count: u64| {
            let reason = || format!("a grid cannot have {blocks} blocks of {threads} threads");
            i32::try_from(count)
                .map(|count| count as u32)
                .map_err(|_| Error::Driver { action: "launch a kernel", reason: reason() })
        };
        let (blocks, threads, start) = (extent(blocks)?, extent(threads)?, self.words.len());
        params.iter().for_each(|words| self.words.extend_from_slice(words));
        self.steps.push(Step::Launch(Launch {
            kernel,
            blocks,
            threads,
            params: start..self.words.len(),
        }));
        Ok(())
    }

    pub fn shape(&self) -> impl Iterator<Item = Shape<'_>> {
        self.steps.iter().map(|step| match step {
            Step::Launch(launch) => Shape::Kernel(launch.kernel),
            _ => Shape::All(step),
        })
    }

    /// The launches that are not as in a record of the same shape, with their positions.
    pub fn changes<'a>(&'a self, old: &'a Self) -> impl Iterator<Item = (usize, &'a Launch)> {
        self.steps.iter().zip(&old.steps).enumerate().filter_map(|(at, steps)| match steps {
            (Step::Launch(new), Step::Launch(was)) => (new != was
                || self.words[new.params.clone()] != old.words[was.params.clone()])
            .then_some((at, new)),
            _ => None,
        })
    }

    /// Shows `user` a launch as the driver takes it. The driver copies the parameters.
    pub fn describe<T>(
        &self,
        launch: &Launch,
        user: impl FnOnce(&sys::CUDA_KERNEL_NODE_PARAMS) -> T,
    ) -> T {
        let pointers = self.words[launch.params.clone()]
            .iter()
            .map(|word| (&raw const *word).cast_mut().cast());
        // A kernel that has more parameters than it was given then meets a null, and not stray memory.
        let mut pointers: Vec<*mut c_void> = pointers.chain([null_mut()]).collect();
        user(&sys::CUDA_KERNEL_NODE_PARAMS {
            func: launch.kernel,
            gridDimX: launch.blocks,
            gridDimY: 1,
            gridDimZ: 1,
            blockDimX: launch.threads,
            blockDimY: 1,
            blockDimZ: 1,
            sharedMemBytes: 0,
            kernelParams: pointers.as_mut_ptr(),
            extra: null_mut(),
            kern: null_mut(),
            ctx: null_mut(),
        })
    }

    /// Puts one of its steps in the stream.
    pub fn submit(&self, step: &Step, stream: &Stream, cublas: Option<&Cublas>) -> Result {
        match step {
            Step::Launch(launch) => self.describe(launch, |it| {
                let (blocks, threads) = (it.gridDimX, it.blockDimX);
                // SAFETY: each parameter of a kernel is a word, and compiled code gave them all.
                unsafe {
                    sys::cuLaunchKernel(
                        it.func,
                        blocks,
                        1,
                        1,
                        threads,
                        1,
                        1,
                        0,
                        stream.handle,
                        it.kernelParams,
                        it.extra,
                    )
                }
                .to("launch a kernel")
            }),
            &Step::Copy { to, from, bytes } => stream.copy(to, from, bytes),
            Step::Product(product) => cublas.expect("it has taken the product").multiply(product),
        }
    }
}

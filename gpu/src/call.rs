//! One call of a compiled function: the services that its host code asks for.

use crate::column::Column;
use crate::context::{Gpu, Locked, lock};
use crate::cublas::Product;
use crate::device::Value;
use crate::error::{Error, Result};
use crate::pool::Buffer;
use crate::program::Program;
use crate::record::{Record, Step};
use crate::watch::{Origin, Watch};
use dxir_runtime::Frame;
use dxir_runtime::gpu_abi::{Service, contract};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::ptr::with_exposed_provenance_mut;
use std::sync::Arc;

/// The first uploads of a call that are short are not sent again if they are as in the last call.
const REMEMBERED: usize = 256;
const SHORT: usize = 4096;
/// The most steps of a record. A long loop on the host then keeps the GPU busy, in bounded memory.
const LONGEST: usize = 4096;

/// A value that compiled code can name.
pub enum Bound<'a> {
    /// A parameter that it reads.
    Ref(&'a Value),
    /// One that it may change.
    Mut(&'a mut Value),
    /// An empty one that gets a result, and the number of that one's columns.
    New(&'a mut Value, usize),
}

impl Bound<'_> {
    fn given(&self) -> Option<&Value> {
        match self {
            Self::Ref(value) => Some(value),
            Self::Mut(value) => Some(value),
            Self::New(..) => None,
        }
    }
}

/// Runs the host code of a program, and submits what it records. It panics if that fails.
#[track_caller]
pub fn call(program: &Program, values: &mut [Bound], code: impl FnOnce(*mut Frame) -> u32) {
    let outcome = Call::begin(program, values).and_then(|mut call| {
        let serve = &mut |number, words: &mut [u64]| {
            call.serve(Service::numbered(number).expect("compiled code asks for a service"), words);
        };
        match catch_unwind(AssertUnwindSafe(|| Frame::run_with(serve, code))) {
            Ok(Ok(())) => call.finish(),
            Ok(Err(failure)) => (program.fail)(failure),
            Err(panic) => Err(*panic.downcast::<Error>().unwrap_or_else(|it| resume_unwind(it))),
        }
    });
    if let Err(error) = outcome {
        panic!("{error}");
    }
}

struct Call<'a, 'b> {
    program: &'a Program,
    number: usize,
    values: &'a mut [Bound<'b>],
    watch: Arc<Watch>,
    /// What has not been submitted yet.
    record: Record,
    /// Blocks that the record uses. They stay out of the pool until the call ends, since an upload to
    /// one would overtake the record. Those that are `released` can serve later steps.
    scratch: Vec<Buffer>,
    released: Vec<Buffer>,
    /// How many uploads have been remembered, and the blocks of the record's other ones.
    remembered: usize,
    staged: Vec<Buffer>,
    /// The value and the position of each column that is being overwritten, and of each new one.
    updated: Vec<(usize, usize)>,
    outputs: Vec<(usize, usize, Column)>,
    /// Last, so that it is held until the blocks are back.
    gpu: Locked,
}

impl<'a, 'b> Call<'a, 'b> {
    fn begin(program: &'a Program, values: &'a mut [Bound<'b>]) -> Result<Self> {
        let mut gpu = lock()?;
        let (number, watch) = (gpu.load(program)?, gpu.watch()?);
        let origins = values.iter().filter_map(Bound::given).map(|value| &value.origin);
        origins
            .filter(|origin| !origin.is_under(&watch))
            .try_for_each(|origin| origin.check(&gpu))?;
        let (scratch, released, staged, updated, outputs) = Default::default();
        Ok(Self {
            program,
            number,
            values,
            watch,
            record: Record::default(),
            scratch,
            released,
            remembered: 0,
            staged,
            updated,
            outputs,
            gpu,
        })
    }

    /// An error unwinds with no message, so that the panic is told at the caller's line.
    fn serve(&mut self, service: Service, words: &mut [u64]) {
        self.try_serve(service, words).unwrap_or_else(|error| resume_unwind(Box::new(error)));
    }

    fn try_serve(&mut self, service: Service, words: &mut [u64]) -> Result {
        if self.record.steps.len() >= LONGEST {
            self.submit()?;
        }
        match (service, &*words) {
            (Service::Input, &[value, column, place, size, ..]) => {
                let answer = self.input(value as usize, column as usize, place == 0, size)?;
                words[..2].copy_from_slice(&answer);
            }
            (Service::Update, &[value, column, size, ..]) => {
                self.updated.push((value as usize, column as usize));
                let answer = self.input(value as usize, column as usize, false, size)?;
                words[..2].copy_from_slice(&answer);
            }
            (Service::Output, &[value, column, place, size, count, ..]) => {
                let bytes = size.saturating_mul(count) as usize;
                let (new, address) = match place {
                    0 => Column::on_host(bytes),
                    _ => Column::on_device(bytes, self.allocate(bytes)?),
                };
                self.outputs.push((value as usize, column as usize, new));
                words[0] = address;
            }
            (Service::Allocate, &[bytes, ..]) => {
                let buffer = self.allocate(bytes as usize)?;
                words[0] = buffer.address;
                self.scratch.push(buffer);
            }
            (Service::Release, &[address, ..]) => {
                let at = self.scratch.iter().rposition(|buffer| buffer.address == address);
                self.released.extend(at.map(|at| self.scratch.remove(at)));
            }
            (Service::Launch, [_, 0, ..]) | (Service::Upload, [_, _, 0, ..]) => {}
            (Service::Launch, &[kernel, blocks, threads, ref arguments @ ..]) => {
                let kernel = self.gpu.programs[self.number].kernels[kernel as usize];
                let first = [self.watch.address(), (self.number as u64) << 32];
                self.record.launch(kernel, blocks, threads, [&first, arguments])?;
            }
            (Service::Upload, &[to, from, bytes, ..]) => {
                let (from, bytes) = (with_exposed_provenance_mut(from as usize), bytes as usize);
                // SAFETY: compiled code passes memory that it has written.
                let from = self.send(unsafe { std::slice::from_raw_parts(from, bytes) })?;
                self.record.steps.push(Step::Copy { to, from, bytes });
            }
            (Service::Download, &[to, from, bytes, ..]) => {
                self.submit()?;
                self.watch.check_all(&self.gpu)?;
                let mut fetched = vec![0; bytes as usize];
                self.gpu.stream.download(&mut fetched, from)?;
                let to: *mut u8 = with_exposed_provenance_mut(to as usize);
                // SAFETY: compiled code passes room for these bytes.
                unsafe { to.copy_from_nonoverlapping(fetched.as_ptr(), fetched.len()) };
            }
            (Service::Gemm, _) => {
                let product = match Product::new(words) {
                    Some(product) if self.gpu.has_cublas()? => Some(product),
                    _ => None,
                };
                words[0] = product.is_some().into();
                self.record.steps.extend(product.map(Step::Product));
            }
            (Service::Contract, _) => {
                contract(words, &mut |service, words| self.serve(service, words))
            }
            _ => unreachable!("compiled code gives {service:?} its words"),
        }
        Ok(())
    }

    /// The address of a column, and how many elements of `size` bytes it has.
    fn input(
        &mut self,
        value: usize,
        column: usize,
        is_on_host: bool,
        size: u64,
    ) -> Result<[u64; 2]> {
        let column = &self.values[value].given().expect("an input is a parameter").columns[column];
        let address = if is_on_host {
            if column.at_hand().is_none() {
                self.watch.check_all(&self.gpu)?;
            }
            column.host_address(&self.gpu)?
        } else {
            column.device_address(&mut self.gpu)?
        };
        Ok([address, column.bytes() as u64 / size])
    }

    fn allocate(&mut self, bytes: usize) -> Result<Buffer> {
        let suited = (0..self.released.len()).filter(|&at| self.released[at].suits(bytes));
        match suited.min_by_key(|&at| self.released[at].size()) {
            Some(at) => Ok(self.released.swap_remove(at)),
            None => self.gpu.allocate(bytes),
        }
    }

    /// The address of a block that has these bytes before the record runs, and that it does not write.
    fn send(&mut self, bytes: &[u8]) -> Result<u64> {
        let (at, remembers) =
            (self.remembered, self.remembered < REMEMBERED && bytes.len() <= SHORT);
        self.remembered += usize::from(remembers);
        let last = self.gpu.programs[self.number].sent.get(at);
        if let Some((_, buffer)) = last.filter(|last| last.0 == bytes) {
            return Ok(buffer.address);
        }
        let buffer = self.gpu.upload(bytes)?;
        let (address, sent) = (buffer.address, &mut self.gpu.programs[self.number].sent);
        match sent.get_mut(at) {
            _ if !remembers => self.staged.push(buffer),
            Some(place) => *place = (bytes.into(), buffer),
            None => sent.push((bytes.into(), buffer)),
        }
        Ok(address)
    }

    /// From here on, what is being overwritten is valid only if the call gets to its end.
    fn submit(&mut self) -> Result {
        if self.record.steps.is_empty() {
            return Ok(());
        }
        for &(value, _) in &self.updated {
            if let Bound::Mut(value) = &mut self.values[value] {
                value.origin = Origin::Spoiled;
            }
        }
        if self.program.may_fail {
            self.watch.expect();
        }
        let Gpu { stream, programs, cublas, .. } = &mut *self.gpu;
        let cublas = cublas.as_ref().and_then(Option::as_ref);
        programs[self.number].graphs.run(std::mem::take(&mut self.record), stream, cublas)?;
        self.staged.clear();
        Ok(())
    }

    fn finish(mut self) -> Result {
        self.submit()?;
        let mut values: Vec<_> = (self.values.iter_mut())
            .map(|bound| match bound {
                Bound::Ref(_) => None,
                Bound::Mut(value) => Some(&mut **value),
                Bound::New(value, count) => {
                    value.columns.resize_with(*count, Column::default);
                    Some(&mut **value)
                }
            })
            .collect();
        let written = "compiled code writes only to results and `&mut` parameters";
        for (value, column) in self.updated {
            values[value].as_mut().expect(written).columns[column].forget_host();
        }
        for (value, column, new) in self.outputs {
            values[value].as_mut().expect(written).columns[column] = new;
        }
        values.into_iter().flatten().for_each(|value| value.origin = self.watch.origin());
        Ok(())
    }
}

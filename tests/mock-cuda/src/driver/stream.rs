//! The stream, which does nothing until something waits for it.

use super::{Driver, Out, STREAM, count, cublas::Product};
use crate::fault::{Result, require};
use crate::ptx::{self, Kernel, Launch};
use std::sync::Arc;

#[derive(Clone)]
pub enum Work {
    Kernel(Arc<Kernel>, Launch),
    /// From page-locked memory, which is read only when the copy runs.
    Upload {
        to: u64,
        from: usize,
        bytes: usize,
    },
    Copy {
        to: u64,
        from: u64,
        bytes: usize,
    },
    Product(Product),
}

pub fn check(stream: usize) -> Result {
    require!(stream == STREAM, InvalidHandle, "the stream is not one that cuStreamCreate gave");
    Ok(())
}

impl Driver {
    pub(super) fn submit(&mut self, stream: usize, work: Work) -> Result {
        check(stream)?;
        match &mut self.capture {
            Some(capture) => capture.nodes.push(work),
            None => self.queue.push_back(work),
        }
        Ok(())
    }

    fn wait(&mut self, until: usize) -> Result {
        self.not_capturing()?;
        while self.done < until
            && let Some(work) = self.queue.pop_front()
        {
            self.done += 1;
            self.perform(work).inspect_err(|fault| self.sticky = Some(fault.clone()))?;
        }
        Ok(())
    }

    fn perform(&mut self, work: Work) -> Result {
        match work {
            Work::Kernel(kernel, launch) => {
                ptx::run(&kernel, &launch, &mut self.heap, &mut self.clock)
            }
            Work::Upload { to, from, bytes } => {
                let from = std::ptr::with_exposed_provenance(from);
                // SAFETY: it is page-locked memory, which is never freed.
                self.heap.write(to, unsafe { std::slice::from_raw_parts(from, bytes) })
            }
            Work::Copy { to, from, bytes } => self.heap.copy(to, from, bytes),
            Work::Product(product) => product.run(&mut self.heap),
        }
    }
}

exports! {
    current fn cuStreamCreate(_, stream: Out<usize>, flags: u32) {
        require!(flags == 1, InvalidValue, "the mock has only a stream that does not block");
        stream.set(STREAM)
    }

    current fn cuStreamSynchronize(driver, stream: usize) {
        check(stream)?;
        count(|counts| &mut counts.waits);
        driver.wait(usize::MAX)
    }

    current fn cuEventCreate(driver, event: Out<usize>, _flags: u32) {
        event.set(driver.events.add(0))
    }

    current fn cuEventRecord(driver, event: usize, stream: usize) {
        check(stream)?;
        driver.not_capturing()?;
        *driver.events.get(event)? = driver.done + driver.queue.len();
        Ok(())
    }

    current fn cuEventSynchronize(driver, event: usize) {
        count(|counts| &mut counts.waits);
        let until = *driver.events.get(event)?;
        driver.wait(until)
    }

    current fn cuMemcpyHtoDAsync_v2(driver, to: u64, from: usize, bytes: usize, stream: usize) {
        let is_pinned = driver.pinned.iter().any(|it| it.start <= from && from + bytes <= it.end);
        require!(is_pinned, InvalidValue, "nothing says when a copy from pageable memory reads it");
        driver.heap.find(to, bytes)?;
        count(|counts| &mut counts.uploads);
        driver.submit(stream, Work::Upload { to, from, bytes })
    }

    current fn cuMemcpyDtoDAsync_v2(driver, to: u64, from: u64, bytes: usize, stream: usize) {
        require!(bytes > 0, InvalidValue, "a copy is empty");
        driver.submit(stream, Work::Copy { to, from, bytes })
    }

    // To pageable memory it "might be synchronous", and this one is.
    current fn cuMemcpyDtoHAsync_v2(driver, to: *mut u8, from: u64, bytes: usize, stream: usize) {
        check(stream)?;
        count(|counts| &mut counts.downloads);
        driver.wait(usize::MAX)?;
        let from = driver.heap.read(from, bytes)?;
        // SAFETY: the API has the caller pass room for these bytes.
        unsafe { to.copy_from(from.as_ptr(), bytes) };
        Ok(())
    }
}

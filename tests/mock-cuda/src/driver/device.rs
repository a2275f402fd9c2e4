//! The device, its context and its memory.

use super::{CONTEXT, DEPTH, MESSAGE, Out, count, setting};
use crate::fault::{Code, require};
use std::ffi::c_char;

fn capacity() -> usize {
    setting("MEMORY", 1 << 32)
}

exports! {
    always fn cuInit(driver, flags: u32) {
        require!(flags == 0, InvalidValue, "the flags must be 0");
        require!(setting("DEVICES", 1) > 0, NoDevice, "no CUDA-capable device is detected");
        driver.is_initialised = true;
        Ok(())
    }

    always fn cuDriverGetVersion(_, version: Out<i32>) {
        version.set(setting("VERSION", 12080) as i32)
    }

    always fn cuGetErrorString(_, _error: u32, text: Out<*const c_char>) {
        text.set(MESSAGE.get())
    }

    initialised fn cuDeviceGet(_, device: Out<i32>, ordinal: i32) {
        require!((ordinal as usize) < setting("DEVICES", 1), InvalidDevice, "no such device");
        device.set(ordinal)
    }

    initialised fn cuDeviceGetName(_, name: Out<[u8; 10]>, length: i32, _device: i32) {
        require!(length >= 10, InvalidValue, "the name does not fit");
        name.set(*b"Mock CUDA\0")
    }

    initialised fn cuDeviceGetAttribute(_, value: Out<i32>, attribute: u32, _device: i32) {
        let capability = setting("CAPABILITY", 90) as i32;
        match attribute {
            75 => value.set(capability / 10),
            76 => value.set(capability % 10),
            _ => Err(Code::InvalidValue.because("the mock does not know this attribute")),
        }
    }

    initialised fn cuDeviceTotalMem_v2(_, bytes: Out<usize>, _device: i32) {
        bytes.set(capacity())
    }

    initialised fn cuDevicePrimaryCtxRetain(_, context: Out<usize>, _device: i32) {
        context.set(CONTEXT)
    }

    initialised fn cuCtxPushCurrent_v2(_, context: usize) {
        require!(context == CONTEXT, InvalidContext, "no such context");
        DEPTH.set(DEPTH.get() + 1);
        Ok(())
    }

    initialised fn cuCtxPopCurrent_v2(_, context: Out<usize>) {
        require!(DEPTH.get() > 0, InvalidContext, "no context is current");
        DEPTH.set(DEPTH.get() - 1);
        context.set(CONTEXT)
    }

    current fn cuMemGetInfo_v2(driver, free: Out<usize>, total: Out<usize>) {
        free.set(capacity().saturating_sub(driver.heap.used))?;
        total.set(capacity())
    }

    current fn cuMemAlloc_v2(driver, address: Out<u64>, bytes: usize) {
        driver.not_capturing()?;
        require!(bytes > 0, InvalidValue, "an allocation is empty");
        require!(bytes <= capacity().saturating_sub(driver.heap.used), OutOfMemory, "out of memory");
        count(|counts| &mut counts.allocations);
        address.set(driver.heap.allocate(bytes))
    }

    // It "may perform implicit synchronization", and this one does not.
    current fn cuMemFree_v2(driver, address: u64) {
        driver.not_capturing()?;
        driver.heap.free(address)
    }

    current fn cuMemHostAlloc(driver, memory: Out<*mut u8>, bytes: usize, flags: u32) {
        driver.not_capturing()?;
        require!(flags == 0, InvalidValue, "the mock does not know these flags");
        let start: *mut u8 = vec![0u64; bytes.div_ceil(8)].leak().as_mut_ptr().cast();
        driver.pinned.push(start.expose_provenance()..start.addr() + bytes);
        memory.set(start)
    }
}

//! One flat array of a value, which is on the host, on the device, or on both.

use crate::context::Gpu;
use crate::error::Result;
use crate::pool::Buffer;
use std::sync::OnceLock;

/// A column of at most this many bytes keeps its copy on the host. It may hold sizes, which host code
/// reads, and it goes to the device only once a kernel needs it.
const SHORT: usize = 1024;

/// One flat array of a value. The copies that it has are equal, and it has at least one.
#[derive(Default)]
pub(crate) struct Column {
    bytes: usize,
    /// Words, so that it is aligned for any element.
    host: OnceLock<Vec<u64>>,
    device: OnceLock<Buffer>,
}

fn words(bytes: usize) -> Vec<u64> {
    vec![0; bytes.div_ceil(8)]
}

impl Column {
    /// One on the host, and its address, for compiled code to fill.
    pub fn on_host(bytes: usize) -> (Self, u64) {
        let mut host = words(bytes);
        let address = host.as_mut_ptr().expose_provenance() as u64;
        (Self { bytes, host: host.into(), ..Self::default() }, address)
    }

    /// The same on the device.
    pub fn on_device(bytes: usize, buffer: Buffer) -> (Self, u64) {
        let address = buffer.address;
        (Self { bytes, device: buffer.into(), ..Self::default() }, address)
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// The copy on the host, if there is one.
    pub fn at_hand(&self) -> Option<&[u8]> {
        Some(&bytemuck::cast_slice(self.host.get()?)[..self.bytes])
    }

    /// Gives it new contents, at its old address on the device if they fit there.
    pub fn set(&mut self, gpu: &mut Gpu, bytes: &[u8]) -> Result {
        if self.at_hand() == Some(bytes) {
            return Ok(());
        }
        let old = std::mem::take(self).device.take().filter(|buffer| buffer.suits(bytes.len()));
        self.bytes = bytes.len();
        if let Some(buffer) = old {
            gpu.stream.upload(buffer.address, bytes)?;
            self.device = buffer.into();
        } else if bytes.len() > SHORT {
            self.device = gpu.upload(bytes)?.into();
        }
        if bytes.len() <= SHORT {
            let mut host = words(bytes.len());
            bytemuck::cast_slice_mut(&mut host)[..bytes.len()].copy_from_slice(bytes);
            self.host = host.into();
        }
        Ok(())
    }

    /// The words of its copy on the device, which wait for the GPU.
    pub fn download(&self, gpu: &Gpu) -> Result<Vec<u64>> {
        let mut host = words(self.bytes);
        let from = self.device.get().expect("it has a copy").address;
        gpu.stream.download(&mut bytemuck::cast_slice_mut(&mut host)[..self.bytes], from)?;
        Ok(host)
    }

    /// The address of its copy on the host, which it makes and keeps if it has none.
    pub fn host_address(&self, gpu: &Gpu) -> Result<u64> {
        let made = self.host.get().is_none().then(|| self.download(gpu)).transpose()?;
        Ok(self.host.get_or_init(|| made.unwrap_or_default()).as_ptr().expose_provenance() as u64)
    }

    /// The same on the device.
    pub fn device_address(&self, gpu: &mut Gpu) -> Result<u64> {
        let missing = self.at_hand().filter(|_| self.device.get().is_none());
        let made = missing.map(|bytes| gpu.upload(bytes)).transpose()?;
        Ok(self.device.get_or_init(|| made.unwrap_or_default()).address)
    }

    /// For when kernels have overwritten the copy on the device.
    pub fn forget_host(&mut self) {
        self.host.take();
    }

    pub fn try_clone(&self, gpu: &mut Gpu) -> Result<Self> {
        let mut clone = Self { bytes: self.bytes, host: self.host.clone(), ..Self::default() };
        if let Some(from) = self.device.get() {
            let to = gpu.allocate(self.bytes)?;
            gpu.stream.copy(to.address, from.address, self.bytes)?;
            clone.device = to.into();
        }
        Ok(clone)
    }
}

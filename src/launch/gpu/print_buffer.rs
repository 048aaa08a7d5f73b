//! The device memory in which a kernel records its `println!`s, for the host to format.

use crate::device::gpu::GpuStream;
use crate::device::{Device, StridedBytes, Temporary};
use crate::error::Result;
use dualview_compiler::codegen::messages::MessageSites;

/// It holds the words asked for, the words that fit, the capacity, and the records.
pub(super) struct PrintBuffer(Temporary<'static>);

impl PrintBuffer {
    const BYTES: usize = 16 << 20;

    pub(super) fn new(gpu: &'static GpuStream) -> Result<Self> {
        let header = [0, 0, Self::BYTES as u64 / 8 - 3].map(u64::to_le_bytes);
        Temporary::starting_with(gpu, Self::BYTES, header.as_flattened()).map(Self)
    }

    pub(super) fn address(&self) -> usize {
        self.0.address.0
    }

    fn read(&self, count: usize) -> Result<Vec<u64>> {
        let mut words = vec![0_u64; count.min(Self::BYTES / 8)];
        // SAFETY: the block is all of `words`, and no longer than the device's buffer.
        unsafe {
            self.0.gpu.download(
                self.0.address,
                words.as_mut_ptr().cast(),
                &[StridedBytes::contiguous(0, 8 * words.len())],
            )?
        };
        Ok(words)
    }

    /// Waits for the kernel, so that its lines come before whatever the program prints next.
    pub(super) fn print(self, messages: &MessageSites) -> Result<()> {
        let header = self.read(3)?;
        messages.print(&self.read(3 + header[1] as usize)?[3..]);
        if header[0] > header[1] {
            eprintln!("dualview: a loop printed more than {} MiB of values, and the rest is lost", Self::BYTES >> 20);
        }
        Ok(())
    }
}

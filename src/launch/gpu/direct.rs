//! Launching the kernels that are written by hand in `kernels/`, for the algorithms that no loop can express.

use super::kernels::build;
use crate::codegen::{Header, Text};
use crate::device::gpu::{BLOCK_THREADS, Floats, GpuStream, Kernel};
use crate::error::Result;
use crate::exec::Backend;
use parking_lot::RwLock;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// A kernel's file, and what has been made of it.
pub(crate) struct Program {
    pub(crate) file: Header,
    /// What it needs beyond the common headers.
    pub(crate) header: Header,
    /// By the card, and then the constants.
    pub(crate) kernels: RwLock<FxHashMap<SmallVec<[usize; 8]>, Option<Kernel>>>,
}

macro_rules! program {
    ($file:literal, after $header:literal) => {
        Program {
            file: crate::codegen::header!($file),
            header: crate::codegen::header!($header),
            kernels: parking_lot::RwLock::new(rustc_hash::FxHashMap::with_hasher(rustc_hash::FxBuildHasher)),
        }
    };
}
pub(crate) use program;

/// A kernel, and the stream to launch it on.
#[derive(Clone, Copy)]
pub(crate) struct Direct {
    pub(crate) gpu: &'static GpuStream,
    kernel: Kernel,
}

impl Program {
    /// The kernel with these constants defined, if `backend` is a GPU. The emulated device only dumps its text.
    pub(crate) fn on(&self, backend: Backend<'_>, constants: &[(&str, usize)]) -> Result<Option<Direct>> {
        let Some(device) = backend.device() else { return Ok(None) };
        let key = [device.card_id()].into_iter().chain(constants.iter().map(|&(_, value)| value)).collect();
        let known = self.kernels.read().get(&key).copied();
        let kernel = match known {
            Some(kernel) => kernel,
            None => {
                let kernel =
                    build(device, &Text::by_hand(constants, self.header, self.file.1), self.file.0, Floats::Exact)?;
                *self.kernels.write().entry(key).or_insert(kernel)
            }
        };
        Ok(device.gpu().zip(kernel).map(|(gpu, kernel)| Direct { gpu, kernel }))
    }
}

impl Direct {
    /// Queues blocks of [`BLOCK_THREADS`].
    ///
    /// # Safety
    ///
    /// `arguments` are the 64-bit words of the parameters that follow the fault record's, and the kernel is sound when
    /// run with them.
    pub(crate) unsafe fn launch(self, blocks: usize, arguments: &[&[usize]]) -> Result<()> {
        let words = [0; 3].iter().chain(arguments.iter().copied().flatten());
        let mut bytes: SmallVec<[u8; 256]> = words.flat_map(|word| word.to_le_bytes()).collect();
        // SAFETY: the caller's promise.
        unsafe { self.gpu.launch(self.kernel, (blocks, BLOCK_THREADS), &mut bytes, None) }.map(drop)
    }
}

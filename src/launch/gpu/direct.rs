//! Launching the kernels that are written by hand in `compiler/kernels/`, for the algorithms that no loop can express.

use super::kernels::build;
use crate::device::gpu::{BLOCK_THREADS, Floats, GpuStream, Kernel};
use crate::error::Result;
use crate::exec::Backend;
use dualview_compiler::codegen::Text;
use dualview_compiler::kernels::File;
use parking_lot::RwLock;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

/// A kernel's file, and what has been made of it.
pub(crate) struct Program {
    file: &'static File,
    /// What it needs beyond the common headers.
    header: &'static File,
    /// By the card, and then the constants.
    kernels: RwLock<FxHashMap<SmallVec<[usize; 8]>, Option<Kernel>>>,
}

/// A kernel, and the stream to launch it on.
#[derive(Clone, Copy)]
pub(crate) struct Direct {
    pub(crate) gpu: &'static GpuStream,
    kernel: Kernel,
}

impl Program {
    pub(crate) const fn new(file: &'static File, header: &'static File) -> Self {
        Self { file, header, kernels: RwLock::new(FxHashMap::with_hasher(FxBuildHasher)) }
    }

    /// The kernel with these constants defined, if `backend` is a GPU. The emulated device only dumps its text.
    pub(crate) fn on(&self, backend: Backend<'_>, constants: &[(&str, usize)]) -> Result<Option<Direct>> {
        let Some(device) = backend.device() else { return Ok(None) };
        let key = [device.card_id()].into_iter().chain(constants.iter().map(|&(_, value)| value)).collect();
        let known = self.kernels.read().get(&key).copied();
        let kernel = match known {
            Some(kernel) => kernel,
            None => {
                let kernel = build(
                    device,
                    &Text::by_hand(constants, *self.header, self.file.text),
                    self.file.name,
                    Floats::Exact,
                )?;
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

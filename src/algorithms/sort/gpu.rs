//! A GPU's sort: one pass to count every digit, and then one for each byte of the key, least significant first.
//! `compiler/kernels/radix_pass.cpp` has the method.

use super::Pairs;
use crate::algorithms::Scalar;
use crate::algorithms::column::Column;
use crate::algorithms::scalar::kind_of;
use crate::device::gpu::BLOCK_THREADS;
use crate::device::{Device, DevicePtr, StridedBytes, Temporary};
use crate::element::Element;
use crate::error::Result;
use crate::exec::Backend;
use crate::launch::direct::{Direct, Program};
use dualview_compiler::kernels;

static COUNT: Program = Program::new(&kernels::RADIX_COUNT, &kernels::RADIX);
static PASS: Program = Program::new(&kernels::RADIX_PASS, &kernels::RADIX);

const DIGITS: usize = 256;
/// Larger values skip shared memory and go straight to their destinations, since each fills a memory sector by itself.
const MAX_STAGED_BYTES: usize = 16;
/// A 32-bit look-back word has 30 bits for a position. Longer views need 64-bit words.
const NARROW_LEN: usize = 1 << 30;
/// The keys that a block counts. Its counters have 32 bits.
const KEYS_PER_COUNT: usize = 1 << 16;

pub(super) struct Kernels {
    count: Direct,
    pass: Direct,
    /// The pairs that a thread takes in a pass.
    items: usize,
    word_bytes: usize,
}

impl Kernels {
    pub(super) fn new<K: Scalar, V: Element>(
        backend: Backend<'_>,
        len: usize,
        is_strided: bool,
    ) -> Result<Option<Self>> {
        let staged_bytes = if size_of::<V>() <= MAX_STAGED_BYTES { size_of::<V>() } else { 0 };
        let items = match size_of::<K>().max(staged_bytes) {
            ..=4 if staged_bytes == 0 => 32,
            ..=8 => 16,
            _ => 8,
        };
        let word_bytes = if len < NARROW_LEN { 4 } else { 8 };
        let constants = [
            ("KEY_BYTES", size_of::<K>()),
            ("KIND", kind_of::<K>() as usize),
            ("STRIDED", is_strided.into()),
            ("VALUE_BYTES", size_of::<V>()),
            ("VALUE_ALIGN", align_of::<V>()),
            ("STAGED_BYTES", staged_bytes),
            ("ITEMS", items),
            ("WORD_BYTES", word_bytes),
        ];
        let kernels = COUNT.on(backend, &constants[..3])?.zip(PASS.on(backend, &constants)?);
        Ok(kernels.map(|(count, pass)| Self { count, pass, items, word_bytes }))
    }

    /// Takes all the memory for `len` pairs of the types that these kernels were made for.
    pub(super) fn with_memory<K, V>(self, len: usize) -> Result<Workspace> {
        let (gpu, tiles) = (self.pass.gpu, len.div_ceil(self.items * BLOCK_THREADS));
        Ok(Workspace {
            keys: Temporary::uninitialised(gpu, len * size_of::<K>())?,
            values: Temporary::uninitialised(gpu, len * size_of::<V>())?,
            counts: Temporary::zeroed(gpu, size_of::<K>() * DIGITS * size_of::<u64>())?,
            // One row of look-back words for each tile, and one more for the tile counter.
            progress: Temporary::uninitialised(gpu, (1 + tiles) * DIGITS * self.word_bytes)?,
            tiles,
            kernels: self,
        })
    }
}

pub(super) struct Workspace {
    kernels: Kernels,
    tiles: usize,
    keys: Temporary<'static>,
    values: Temporary<'static>,
    counts: Temporary<'static>,
    progress: Temporary<'static>,
}

impl Workspace {
    /// # Safety
    ///
    /// The columns hold `len` cells on this device, which are borrowed exclusively. The workspace was made for them.
    pub(super) unsafe fn sort<K: Scalar, V: Element>(self, pairs: Pairs<K, V>, len: usize, flip: u64) -> Result<()> {
        let (Self { kernels, tiles, keys, values, counts, progress }, passes) = (self, size_of::<K>());
        let buffers = [[pairs.keys.words(), pairs.values.words()], [[keys.address.0, 1], [values.address.0, 1]]];
        let [len, flip] = [len, flip as usize];
        // SAFETY: these are the kernels' parameters. Each pass reads the buffer that the one before it filled.
        unsafe {
            kernels.count.launch(
                len.div_ceil(KEYS_PER_COUNT),
                &[&buffers[0][0], &[len, flip, KEYS_PER_COUNT, counts.address.0]],
            )?;
            for pass in 0..passes {
                progress.clear()?;
                let [from, to] = [pass, pass + 1].map(|turn| buffers[turn % 2].as_flattened());
                kernels.pass.launch(tiles, &[from, to, &[len, flip, pass, counts.address.0, progress.address.0]])?;
            }
            if passes % 2 == 1 {
                copy_back(&keys, pairs.keys, len).and(copy_back(&values, pairs.values, len))?;
            }
        }
        Ok(())
    }
}

/// # Safety
///
/// Both hold `len` cells on the same device.
unsafe fn copy_back<T>(from: &Temporary<'_>, to: Column<T>, len: usize) -> Result<()> {
    let (packed, cell) = (StridedBytes::contiguous(0, len * size_of::<T>()), size_of::<T>());
    let strided =
        StridedBytes { grid: [(len, to.stride * cell)].into_iter().collect(), ..StridedBytes::contiguous(0, cell) };
    let target = if to.stride > 1 { &strided } else { &packed };
    // SAFETY: the caller's promise.
    unsafe { from.gpu.copy((from.address, &packed), (DevicePtr(to.first.addr()), target)) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::prelude::*;

    /// Only a large GPU can run them, but this way every compiler sees them.
    #[test]
    fn the_kernels_for_a_very_long_view_are_built() -> Result<()> {
        let exec = Exec::from_env()?.unshared();
        let kernels = Kernels::new::<u64, u32>(exec.backend(), NARROW_LEN, false)?;
        assert_eq!(
            kernels.map(|kernels| kernels.word_bytes),
            exec.backend().device().and_then(<dyn Device>::gpu).map(|_| 8)
        );
        Ok(())
    }
}

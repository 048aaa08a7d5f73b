//! Where checks and transforms run: wholly on the host, or wholly on a device.

use super::Node;
use super::tree::with_unsigned;
use crate::error::{Error, ErrorKind, Result};
use crate::exec::{DeviceSupport, Executor, TypedBackend, on};
use crate::launch::{ViewUse, fix_side};

/// Any executor, as a single type. A loop that takes it is compiled once, however many executor types a program uses.
pub(super) type AnyBackend<'a> = TypedBackend<'a, FewHostCopies>;

/// Gives each loop one vectorised copy on the host instead of up to four. There are over a hundred of these loops, and
/// most of them follow indices, so the other copies would cost build time and gain no speed.
pub(super) struct FewHostCopies;

impl DeviceSupport for FewHostCopies {
    const DEVICE: bool = true;
    const EVERY_HOST_COPY: bool = false;
}

/// Chooses the host or the device, and runs all of `steps` there, so that their temporary arrays never move.
///
/// For the choice that `auto` makes, the steps read the leaves of `sources` and cost about as much as `passes` light
/// loops over `len` cells.
pub(super) fn on_one_side<T>(
    exec: &impl Executor,
    sources: &[&Node<'_>],
    (len, passes): (usize, usize),
    steps: impl FnMut(&AnyBackend<'_>) -> Result<T>,
) -> Result<T> {
    fix_side(&on(exec).erased_type(), len, passes, arrays_read(sources)).run(steps)
}

/// [`on_one_side`] for steps that make a few passes over every array of a tree.
pub(super) fn on_tree<T>(
    exec: &impl Executor,
    tree: &Node<'_>,
    steps: impl FnMut(&AnyBackend<'_>) -> Result<T>,
) -> Result<T> {
    on_one_side(exec, &[tree], (tree.leaves().iter().map(|leaf| leaf.len()).sum(), 4), steps)
}

/// Every leaf of `sources` but the scalars, which are read on the host.
fn arrays_read<'n>(sources: &[&'n Node<'_>]) -> Vec<ViewUse<'n>> {
    let arrays = sources.iter().flat_map(|source| source.leaves()).filter(|leaf| leaf.len() > 1);
    arrays.map(|leaf| with_unsigned!(leaf.dtype(), |T| ViewUse::reading(leaf.array.get::<T>()))).collect()
}

/// Refuses work that takes at least `bytes` for each point of a grid, if that is more memory than there is.
#[inline]
pub(super) fn check_fits(exec: &impl Executor, coordset: &str, dims: &[usize], bytes: usize) -> Result<()> {
    let (needed, memory) =
        (dims.iter().fold(bytes, |bytes, &along| bytes.saturating_mul(along)), exec.backend().memory_bytes());
    if needed <= memory {
        return Ok(());
    }
    let [needed, memory] = [needed, memory].map(|bytes| bytes as f64 / 1e9);
    let message =
        format!("coordsets/{coordset}: {dims:?} points need at least {needed:.1} GB, and there are {memory:.1}");
    Err(Error::new(ErrorKind::OutOfMemory, message))
}

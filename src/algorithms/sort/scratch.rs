//! The host's scratch memory for sorting. Fresh pages cost about as much as a pass of the sort, so it is kept.

use super::Pairs;
use crate::algorithms::column::Column;
use crate::device::ALIGNMENT;
use crate::error::Result;
use crate::view::host_is_full;
use parking_lot::Mutex;

/// One buffer for the process. It is given up when a sort needs less than this fraction of it.
static KEPT: Mutex<Vec<u8>> = Mutex::new(Vec::new());
const OVERSIZE: usize = 16;

/// Lends uninitialised room for `len` pairs.
pub(super) fn with_scratch<K, V>(len: usize, work: impl FnOnce(Pairs<K, V>)) -> Result<()> {
    let key_bytes = (len * size_of::<K>()).next_multiple_of(ALIGNMENT);
    let (bytes, mut buffer) = (ALIGNMENT + key_bytes + len * size_of::<V>(), std::mem::take(&mut *KEPT.lock()));
    if !(bytes..bytes.saturating_mul(OVERSIZE)).contains(&buffer.capacity()) {
        buffer = Vec::new();
        buffer.try_reserve_exact(bytes).map_err(|_| host_is_full(bytes))?;
    }
    let first = buffer.as_mut_ptr().map_addr(|address| address.next_multiple_of(ALIGNMENT));
    let values = Column { first: first.wrapping_add(key_bytes).cast(), stride: 1 };
    work(Pairs { keys: Column { first: first.cast(), stride: 1 }, values });
    *KEPT.lock() = buffer;
    Ok(())
}

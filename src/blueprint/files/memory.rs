//! Allocations whose size comes from a file. They return `OutOfMemory` where `Vec`'s own methods would abort.

use crate::error::Result;
use crate::view::host_is_full;

pub(super) fn reserve<T>(items: &mut Vec<T>, more: usize) -> Result<()> {
    items.try_reserve(more).map_err(|_| host_is_full(items.len().saturating_add(more).saturating_mul(size_of::<T>())))
}

pub(super) fn collect<T>(items: impl ExactSizeIterator<Item = T>) -> Result<Vec<T>> {
    let mut all = Vec::new();
    reserve(&mut all, items.len())?;
    all.extend(items);
    Ok(all)
}

#[inline]
pub(super) fn copy_text(text: &str) -> Result<String> {
    let mut copy = String::new();
    copy.try_reserve_exact(text.len()).map_err(|_| host_is_full(text.len()))?;
    Ok(copy + text)
}

//! How much memory the host has.

use std::sync::LazyLock;

/// The bytes of the machine's memory, or of this process's control group if that has fewer. Without either, `usize::MAX`.
pub(crate) fn host_memory_bytes() -> usize {
    static BYTES: LazyLock<usize> = LazyLock::new(measure);
    *BYTES
}

fn measure() -> usize {
    #[cfg(unix)]
    // SAFETY: it has no preconditions.
    let [pages, page] = [libc::_SC_PHYS_PAGES, libc::_SC_PAGESIZE].map(|name| unsafe { libc::sysconf(name) } as usize);
    #[cfg(not(unix))]
    let [pages, page] = [usize::MAX; 2];
    let limit = |path| std::fs::read_to_string(path).ok()?.trim().parse().ok();
    let limits =
        ["/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"].into_iter().filter_map(limit);
    limits.fold(pages.saturating_mul(page), usize::min)
}

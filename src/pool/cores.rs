//! Keeping a pool's threads on different cores, without pinning them.
//!
//! On a busy machine, Linux wakes a thread on the core of the thread that woke it, and takes tens of milliseconds to
//! separate the two.

/// The host's cores that this process may use.
pub(crate) fn host_cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// The core that this thread is running on, or 0 if the system cannot tell.
#[inline]
pub(super) fn current() -> u32 {
    cfg_select! {
        target_os = "linux" => {
            // SAFETY: it has no preconditions.
            unsafe { libc::sched_getcpu() }.cast_unsigned()
        }
        _ => { 0 }
    }
}

/// A bit for each core, as Linux's `cpu_set_t` has it.
type Mask = [u64; 16];

/// The cores that this thread may run on, or none if the system cannot tell.
fn affinity() -> Mask {
    affinity_of(0)
}

fn affinity_of(#[cfg_attr(not(target_os = "linux"), expect(unused_variables))] process: u32) -> Mask {
    cfg_select! {
        target_os = "linux" => {{
            let mut mask = Mask::default();
            // SAFETY: the buffer has this size.
            unsafe { libc::sched_getaffinity(process.cast_signed(), size_of::<Mask>(), mask.as_mut_ptr().cast()) };
            mask
        }}
        _ => { Mask::default() }
    }
}

/// Returns whether the system agreed.
fn set_affinity(#[cfg_attr(not(target_os = "linux"), expect(unused_variables))] mask: &Mask) -> bool {
    cfg_select! {
        target_os = "linux" => {
            // SAFETY: the buffer has this size.
            unsafe { libc::sched_setaffinity(0, size_of::<Mask>(), mask.as_ptr().cast()) == 0 }
        }
        _ => { false }
    }
}

/// A hash of this thread's affinity mask, which is equal for threads that are bound to the same cores, and their number.
pub(crate) fn bound_cores() -> (u64, usize) {
    let (mask, hash) = (affinity(), xxhash_rust::xxh3::xxh3_64);
    let count = Some(mask.iter().map(|word| word.count_ones() as usize).sum()).filter(|&count| count > 0);
    (hash(mask.map(u64::to_le_bytes).as_flattened()), count.unwrap_or_else(host_cores))
}

/// The same for the cores that this process's control group allows, by its set or by its quota, whatever the affinity.
pub(crate) fn group_cores() -> (u64, usize) {
    let allowed = affinity();
    set_affinity(&[u64::MAX; _]);
    let count = host_cores();
    set_affinity(&allowed);
    (xxhash_rust::xxh3::xxh3_64(&std::fs::read("/proc/self/cgroup").unwrap_or_default()), count)
}

/// Lets this thread, and those that it starts, run wherever the parent process may.
pub(crate) fn take_parents_cores() {
    #[cfg(target_os = "linux")]
    set_affinity(&affinity_of(std::os::unix::process::parent_id()));
}

/// If this thread is on one of the `taken` cores, migrates it to another that its affinity allows, if there is one. The
/// affinity mask is then restored.
pub(super) fn avoid(taken: impl Iterator<Item = u32> + Clone) {
    let here = current();
    if taken.clone().any(|core| core == here) {
        let allowed = affinity();
        let mut free = allowed;
        taken.for_each(|core| {
            free.get_mut(core as usize / 64).into_iter().for_each(|word| *word &= !(1 << (core % 64)))
        });
        if set_affinity(&free) {
            set_affinity(&allowed);
        }
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn a_thread_leaves_a_taken_core_if_it_can_and_keeps_its_affinity() {
        let allowed = affinity();
        // The system may move the thread back at any time, but not every time.
        let leaves = |_: &usize| {
            let taken = current();
            avoid([taken, u32::MAX].into_iter());
            current() != taken
        };
        assert_eq!((0..20).filter(leaves).count() > 10, allowed.map(u64::count_ones).iter().sum::<u32>() > 1);
        avoid(0..1024);
        assert_eq!(affinity(), allowed);
    }
}

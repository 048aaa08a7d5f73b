//! Other orders of the loops that keep every dependence. An order lists the loops' numbers.

use super::dependences::{Loop, bytes_of};
use dualview_compiler::order::sorted_by;

/// Loops that use fewer bytes than this gain too little from waiting for a later flush.
const WORTH_WAITING_BYTES: usize = 4 << 20;
/// Moving a longer loop could part it from the loop that reads its results.
pub(super) const MOST_MOVED_ITERATIONS: usize = 1 << 20;

/// Puts items that are in the queue's order into another.
pub(in crate::launch::fusion) fn permute<T>(items: &mut [T], order: &[usize]) {
    for (place, mut from) in order.iter().copied().enumerate() {
        // An earlier swap has moved the item on.
        while from < place {
            from = order[from];
        }
        items.swap(place, from);
    }
}

/// For a flush that only the last loop's result is needed from. Large loops that share no view with it, not even through
/// other loops, can wait, and may then join the loops that follow. They come last, and the others are counted.
/// A kernel that can fault does not wait, since a reduction on a device reports the faults before it.
pub(in crate::launch::fusion) fn needed_first(loops: &[Loop]) -> (Vec<usize>, usize) {
    let shares =
        |a: &Loop, b: &Loop| a.accesses.iter().any(|it| b.accesses.iter().any(|other| it.storage == other.storage));
    let mut is_needed = vec![false; loops.len()];
    let mut pending =
        Vec::from_iter((0..loops.len()).filter(|&number| number == loops.len() - 1 || loops[number].can_fault));
    while let Some(number) = pending.pop() {
        if !std::mem::replace(&mut is_needed[number], true) {
            pending
                .extend((0..loops.len()).filter(|&other| !is_needed[other] && shares(&loops[number], &loops[other])));
        }
    }
    let (mut order, waiting): (Vec<_>, Vec<_>) = (0..loops.len()).partition(|&number| is_needed[number]);
    if waiting.iter().all(|&number| bytes_of(&loops[number..=number]) < WORTH_WAITING_BYTES) {
        return (Vec::from_iter(0..loops.len()), loops.len());
    }
    let needed = order.len();
    order.extend(waiting);
    (order, needed)
}

/// Sorts each run of short loops into *waves*, whose loops depend only on earlier waves. Boundary conditions come field by
/// field, and each face waits for the one before, but the same face of all fields can then share a kernel.
pub(super) fn in_waves(loops: &[Loop], is_dropped: &dyn Fn(usize) -> bool) -> Vec<usize> {
    // Temporaries that the program used one after another must not need memory all at once.
    let has_temporary = |it: &Loop| it.accesses.iter().any(|access| is_dropped(access.storage));
    let stays = |it: &Loop| it.reduces || it.range.len() > MOST_MOVED_ITERATIONS || has_temporary(it);
    let (mut waves, mut least) = (Vec::<usize>::new(), 0);
    for (number, later) in loops.iter().enumerate() {
        let follows = |&earlier: &usize| stays(later) || later.dependences_on(&loops[earlier]).next().is_some();
        let wave = (0..number).filter(follows).fold(least, |wave, earlier| wave.max(waves[earlier] + 1));
        waves.push(wave);
        if stays(later) {
            least = wave + 1;
        }
    }
    sorted_by(&Vec::from_iter(0..loops.len()), |&a, &b| waves[a].cmp(&waves[b])).copied().collect()
}

//! Groups for a GPU, each of which is one kernel: the cost model, and the search for the quickest cuts.

use super::dependences::{Loop, is_dead};
use super::order::{MOST_MOVED_ITERATIONS, in_waves};
use super::stages::{Stages, accesses};
use super::{Boundary, Group};

/// This limits the time to compile.
const MOST_LOOPS: usize = 12;
/// The rest of the 4 KiB is for the views and the ranges.
const MOST_ARGUMENT_BYTES: usize = 2304;

/// The cost model counts time in the bytes that a card could move meanwhile. These fit an H100.
const LAUNCH_BYTES: f64 = 4e6;
const WEIGHT_PER_BYTE: f64 = 5.0;
/// What one thread takes to load and then store a cell, and for each unit of weight. A small grid hides none of that.
const ROUND_TRIP_BYTES: f64 = 1e6;
const SERIAL_BYTES_PER_WEIGHT: f64 = 1e4;

/// How one kernel runs several loops.
#[expect(clippy::large_enum_variant, reason = "there are few, and only while a batch is grouped")]
pub(in crate::launch::fusion) enum Sharing {
    /// Each thread runs them all.
    InTurn(Stages),
    /// They are independent, and each has blocks of its own.
    SideBySide,
}

/// Returns the order of the loops and their groups that take the least time. `is_dropped` says so of a storage.
pub(in crate::launch::fusion) fn for_gpu(
    loops: &[Loop],
    is_dropped: &dyn Fn(usize) -> bool,
) -> (Vec<usize>, Vec<Group<Sharing>>) {
    /// Each new group costs a compilation, so a small gain is not worth another order.
    const WORTHWHILE: f64 = 0.95;
    let (given, waves) = (Vec::from_iter(0..loops.len()), in_waves(loops, is_dropped));
    let (time, groups) = cut(loops, is_dropped);
    let reordered =
        (waves != given).then(|| cut(&Vec::from_iter(waves.iter().map(|&it| loops[it].clone())), is_dropped));
    reordered.filter(|(other, _)| *other < WORTHWHILE * time).map_or((given, groups), |(_, groups)| (waves, groups))
}

/// Cuts the loops into the groups that take the least time, and returns that too.
fn cut(loops: &[Loop], is_dropped: &dyn Fn(usize) -> bool) -> (f64, Vec<Group<Sharing>>) {
    let alone = Vec::from_iter(loops.iter().map(|it| Cost::of(std::slice::from_ref(it), None)));
    // For each first loop, the least time from there on, and the group that it begins with.
    let mut best = Vec::from_iter((0..=loops.len()).map(|_| (0.0, None::<Group<Sharing>>)));
    for first in (0..loops.len()).rev() {
        let mut chosen = Group { loops: first..first + 1, method: None, boundary: None };
        let mut least = alone[first].time() + best[first + 1].0;
        let (mut in_turn, mut side_by_side) = (Ok(()), Some(alone[first]));
        for end in first + 2..=loops.len() {
            let group = &loops[first..end];
            if group.len() > MOST_LOOPS || group.iter().map(|it| it.argument_bytes).sum::<usize>() > MOST_ARGUMENT_BYTES
            {
                (in_turn, side_by_side) = (Err(Boundary::TOO_LARGE), None);
            }
            side_by_side = side_by_side.filter(|_| last_is_independent(group)).map(|cost| cost.beside(alone[end - 1]));
            let stages = in_turn
                .and_then(|()| Stages::new(group, &|store| is_dead(store, &loops[end..], is_dropped(store.storage))));
            in_turn = stages.as_ref().map(drop).map_err(|&reason| reason);
            if end == chosen.loops.end + 1 {
                chosen.boundary = in_turn.err().filter(|_| side_by_side.is_none()).or(Some(Boundary::SLOWER));
            }
            let stages = stages.ok().map(|stages| (Cost::of(group, Some(&stages)), Sharing::InTurn(stages)));
            if stages.is_none() && side_by_side.is_none() {
                break;
            }
            for (cost, method) in side_by_side.map(|cost| (cost, Sharing::SideBySide)).into_iter().chain(stages) {
                let time = cost.time() + best[end].0;
                if time < least {
                    (least, chosen) = (time, Group { loops: first..end, method: Some(method), boundary: None });
                }
            }
        }
        best[first] = (least, Some(chosen));
    }
    let (mut groups, mut next) = (Vec::new(), 0);
    while let Some(group) = best[next].1.take() {
        next = group.loops.end;
        groups.push(group);
    }
    (best[0].0, groups)
}

/// Whether the last loop can run beside the others. A long loop could only lose, by having another's count of registers.
fn last_is_independent(loops: &[Loop]) -> bool {
    let (last, earlier) = loops.split_last().expect("there are several");
    loops.iter().all(|it| it.obstacle.is_none() && !it.reduces && it.range.len() <= MOST_MOVED_ITERATIONS)
        && earlier.iter().all(|other| last.dependences_on(other).next().is_none())
}

/// The two limits on a kernel's time.
#[derive(Clone, Copy)]
struct Cost {
    whole_card: f64,
    one_thread: f64,
}

impl Cost {
    fn of(loops: &[Loop], stages: Option<&Stages>) -> Self {
        let window_of = |view: usize| stages.and_then(|stages| stages.window_of(view));
        let mut moved = Vec::<(usize, [usize; 2])>::new();
        for (_, access) in accesses(loops) {
            let window = window_of(access.view);
            let reads = window.is_none() && !access.overwrites;
            let writes = access.writes && window.is_none_or(|window| window.is_stored);
            let bytes = [reads, writes].map(|moves| if moves { access.bytes() } else { 0 });
            match moved.iter_mut().find(|(view, _)| *view == access.view) {
                Some((_, most)) => *most = [0, 1].map(|way| most[way].max(bytes[way])),
                None => moved.push((access.view, bytes)),
            }
        }
        let moving: f64 = moved.iter().flat_map(|(_, bytes)| bytes).map(|&bytes| bytes as f64).sum();
        let weight =
            |number: usize| loops[number].weight as f64 * stages.map_or(1, |stages| stages.shifts[number].len()) as f64;
        let computing =
            (0..loops.len()).map(|it| loops[it].range.len() as f64 * weight(it)).sum::<f64>() / WEIGHT_PER_BYTE;
        let updates = |it: &&Loop| it.accesses.iter().any(|access| access.writes && window_of(access.view).is_none());
        // A warp that reaches the rim runs two copies of the loops.
        let copies = if stages.is_some_and(|stages| stages.inside != stages.hull) { 2.0 } else { 1.0 };
        Self {
            // Moving and computing overlap, but not wholly.
            whole_card: moving.max(computing) + moving.min(computing) / 4.0,
            one_thread: loops.iter().filter(updates).count().max(1) as f64 * ROUND_TRIP_BYTES
                + copies * (0..loops.len()).map(weight).sum::<f64>() * SERIAL_BYTES_PER_WEIGHT,
        }
    }

    fn beside(self, other: Self) -> Self {
        Self { whole_card: self.whole_card + other.whole_card, one_thread: self.one_thread.max(other.one_thread) }
    }

    fn time(self) -> f64 {
        LAUNCH_BYTES + self.whole_card.max(self.one_thread)
    }
}

use super::*;
use crate::range::{Layout, MAX_RANK, Region};
use proptest::prelude::*;
use std::collections::HashMap;

/// The first cell of a view is this far below index 0.
const GHOSTS: usize = 4;

/// A loop over `range` that reads some views at these offsets, and assigns its own cell of one.
fn stencil(range: [Range<usize>; 2], reads: &[(usize, [i32; 2])], written: usize) -> Loop {
    let access = |view: usize, shift: [i32; 2], writes: bool| {
        let (mut cells, mut offsets) = (Region::whole([1; MAX_RANK]), [None; MAX_RANK]);
        for axis in 0..2 {
            let moved = |index: usize| (index + GHOSTS).wrapping_add_signed(shift[axis] as isize);
            (cells.start[axis], cells.end[axis]) = (moved(range[axis].start), moved(range[axis].end));
            offsets[axis] = Some(Offsets { axis, low: shift[axis], high: shift[axis] });
        }
        Access { view, storage: view, cells, cell_bytes: 8, writes, overwrites: writes, offsets, is_aligned: true }
    };
    let at = |index: usize| position(index as i128).unwrap();
    let mut positions = Region { start: [at(0); MAX_RANK], end: [at(1); MAX_RANK] };
    (0..2).for_each(|axis| (positions.start[axis], positions.end[axis]) = (at(range[axis].start), at(range[axis].end)));
    let reads = reads.iter().map(|&(view, shift)| access(view, shift, false));
    Loop {
        rank: 2,
        layout: Layout::RowMajor,
        range: positions,
        accesses: reads.chain([access(written, [0, 0], true)]).collect(),
        reduces: false,
        weight: 16,
        can_fault: false,
        argument_bytes: 200,
        has_own_mapping: false,
        obstacle: None,
    }
}

fn random_stencil() -> impl Strategy<Value = Loop> {
    let reads = prop::collection::vec((1..3_usize, [-2..=2, -2..=2]), 0..3);
    ([0..3_usize, 0..3], [22..26_usize, 10..14], reads, 0..3_usize).prop_map(|(start, end, reads, written)| {
        let reads = Vec::from_iter(reads.into_iter().map(|(other, shift)| ((written + other) % 3, shift)));
        stencil([start[0]..end[0], start[1]..end[1]], &reads, written)
    })
}

/// Checks that the tiles hold each iteration once, and that no order of a phase's parts can change a result.
fn check_tiling(loops: &[Loop], tiling: &Tiling) {
    // For each cell, its accesses: the loop, whether it writes, and its phase, part and turn.
    let (mut cells, mut visited, mut turn) = (HashMap::<_, Vec<_>>::new(), std::collections::HashSet::new(), 0);
    for (phase, parts) in tiling.parts().into_iter().enumerate() {
        for part in 0..parts {
            tiling.for_each_tile(phase, part, &mut |number, tile| {
                assert!(loops[number].range.contains(tile));
                turn += 1;
                for at in (tile.start[0]..tile.end[0]).flat_map(|i| (tile.start[1]..tile.end[1]).map(move |j| [i, j])) {
                    assert!(visited.insert((number, at)));
                    for access in &loops[number].accesses {
                        let cell = [0, 1].map(|axis| at[axis] as i64 + i64::from(access.offsets[axis].unwrap().low));
                        cells.entry((access.view, cell)).or_default().push((number, access.writes, phase, part, turn));
                    }
                }
            });
        }
    }
    assert_eq!(visited.len(), loops.iter().map(|it| it.range.len()).sum::<usize>());
    for accesses in cells.values() {
        let pairs = accesses.iter().flat_map(|earlier| accesses.iter().map(move |later| (earlier, later)));
        for (earlier, later) in pairs.filter(|(earlier, later)| earlier.0 < later.0 && (earlier.1 || later.1)) {
            let is_in_one_part = (earlier.2, earlier.3) == (later.2, later.3);
            assert!(earlier.2 < later.2 || (is_in_one_part && earlier.4 < later.4), "{earlier:?} {later:?}");
        }
    }
}

proptest! {
    #![proptest_config(crate::seeded(60))]

    #[test]
    fn tiles_keep_every_dependence(loops in prop::collection::vec(random_stencil().no_shrink(), 2..7), threads in 1..4_usize) {
        for group in for_host(&loops, threads) {
            if let Some(HostMethod::Tiles(tiling)) = &group.method {
                check_tiling(&loops[group.loops], tiling);
            }
        }
    }

    #[test]
    fn other_orders_keep_every_dependence(steps in prop::collection::vec((0..3_usize, 0..2_usize, 0..2_usize, any::<bool>()), 1..12)) {
        // Three pairs of views that share nothing.
        let loops = Vec::from_iter(steps.into_iter().map(|(pair, to, rows, is_long)| {
            stencil([8 * rows..8 * rows + 8, 0..if is_long { 1 << 18 } else { 8 }], &[(2 * pair + 1 - to, [0, 0])], 2 * pair + to)
        }));
        let (needed_first, needed) = needed_first(&loops);
        prop_assert_eq!(needed_first[needed - 1], loops.len() - 1);
        for order in [order::in_waves(&loops, &|storage| storage == 5), needed_first] {
            let mut numbers = Vec::from_iter(0..loops.len());
            permute(&mut numbers, &order);
            prop_assert_eq!(&numbers, &order);
            for (place, &later) in order.iter().enumerate() {
                let overtaken = order[place..].iter().filter(|&&earlier| earlier < later);
                prop_assert!(overtaken.flat_map(|&earlier| loops[later].dependences_on(&loops[earlier])).next().is_none());
            }
        }
    }
}

const LARGE: Range<usize> = 0..4000;

fn sizes<Method>(groups: &[Group<Method>]) -> Vec<usize> {
    groups.iter().map(|group| group.loops.len()).collect()
}

fn stages(group: &Group<Sharing>) -> &Stages {
    let Some(Sharing::InTurn(stages)) = &group.method else { panic!("the loops do not run in turn") };
    stages
}

/// A flux and its divergence, from the view `from` to the view `to`, through view 2.
fn step(from: usize, to: usize) -> [Loop; 2] {
    let flux = stencil([0..4001, LARGE], &[(from, [0, 0]), (from, [-1, 0])], 2);
    [flux, stencil([LARGE, LARGE], &[(2, [0, 0]), (2, [1, 0])], to)]
}

#[test]
fn the_host_tiles_across_time_steps() {
    assert_eq!(sizes(&for_host(&Vec::from_iter(step(0, 1).into_iter().chain(step(1, 0))), 4)), [4]);
}

#[test]
fn a_gpu_recomputes_a_temporary_and_stores_only_its_last_values() {
    let loops = Vec::from_iter(step(0, 1).into_iter().chain(step(1, 0)));
    let is_stored = |group: &Group<Sharing>| stages(group).window_of(2).unwrap().is_stored;
    let groups = for_gpu(&loops, &|_| false).1;
    assert_eq!((sizes(&groups), Vec::from_iter(groups.iter().map(is_stored))), (vec![2, 2], vec![false, true]));
    assert_eq!(Vec::from_iter(stages(&groups[0]).shifts[0].iter().map(|shift| shift[0])), [0, 1]);
    let hulls = Vec::from_iter(groups.iter().map(|group| stages(group).hull));
    assert_eq!(hulls, [loops[1].range, loops[2].range], "a flux that nobody needs has no thread");
    assert!(!for_gpu(&loops, &|storage| storage == 2).1.iter().any(is_stored));
}

#[test]
fn a_gpu_does_not_overwrite_what_a_neighbour_reads() {
    let loops = [stencil([LARGE, LARGE], &[(0, [1, 0])], 1), stencil([LARGE, LARGE], &[(1, [0, 0])], 0)];
    let groups = for_gpu(&loops, &|_| false).1;
    assert_eq!((sizes(&groups), groups[0].boundary), (vec![1, 1], Some(Boundary::Race(0))));
}

#[test]
fn a_gpu_does_not_recompute_what_costs_more_than_its_cells() {
    let [flux, divergence] = step(0, 1);
    assert_eq!(sizes(&for_gpu(&[Loop { weight: 900, ..flux }, divergence], &|_| true).1), [1, 1]);
}

#[test]
fn a_store_is_dead_only_if_all_of_it_is_overwritten_unread() {
    let store = stencil([0..8, 0..8], &[], 0).accesses.remove(0);
    let [lower, upper] = [0..4, 4..8].map(|rows| move || stencil([rows.clone(), 0..8], &[], 0));
    let reader = |rows| stencil([rows, 0..8], &[(0, [0, 0])], 1);
    let is_dead = |later: &[Loop], is_dropped| dependences::is_dead(&store, later, is_dropped);
    assert!(is_dead(&[lower(), reader(0..4), upper()], false) && is_dead(&[lower()], true));
    assert!(!is_dead(&[lower()], false) && !is_dead(&[lower(), reader(3..5), upper()], true));
}

#[test]
fn a_gpu_merges_the_same_face_of_several_fields() {
    let faces =
        |view| [stencil([0..1, 0..64], &[(view, [1, 0])], view), stencil([0..64, 0..1], &[(view, [0, 1])], view)];
    let (order, groups) = for_gpu(&Vec::from_iter((0..3).flat_map(faces)), &|_| false);
    assert_eq!((order, sizes(&groups)), (vec![0, 2, 4, 1, 3, 5], vec![3, 3]));
    assert!(groups.iter().all(|group| matches!(group.method, Some(Sharing::SideBySide))));
}

#[test]
fn the_host_gives_a_stencil_to_the_reduction_that_reads_it() {
    let (update, product) = (stencil([LARGE, LARGE], &[(0, [0, 0])], 1), stencil([LARGE, LARGE], &[(1, [1, 0])], 2));
    let mut dot = Loop { reduces: true, ..stencil([LARGE, LARGE], &[(1, [0, 0]), (2, [0, 0])], 3) };
    dot.accesses.pop();
    assert_eq!(sizes(&for_host(&[update, product, dot], 4)), [1, 2]);
}

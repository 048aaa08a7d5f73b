//! An exact set of cells.

use super::box_tree::BoxTree;
use crate::range::Region;

/// A set of cells, as disjoint boxes that are not empty. Two boxes are joined only when that adds no cell.
#[derive(Clone, Debug, Default)]
pub(crate) struct CellSet {
    boxes: BoxTree,
}

impl CellSet {
    pub(crate) fn boxes(&self) -> Vec<Region> {
        self.boxes.to_vec()
    }

    /// The number of boxes.
    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.boxes.len()
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub(crate) fn clear(&mut self) {
        self.boxes.clear();
    }

    /// Calls `piece` with disjoint boxes that cover the set's cells within `region`.
    fn for_each_within(&self, region: &Region, mut piece: impl FnMut(Region)) {
        self.boxes.any(&|held| held.overlaps(region), &mut |held| {
            piece(held.intersection(region));
            false
        });
    }

    /// The number of the set's cells within `regions`, which must not overlap each other.
    pub(crate) fn cells_within(&self, regions: &[Region]) -> usize {
        let mut cells = 0;
        regions.iter().for_each(|region| self.for_each_within(region, |piece| cells += piece.len()));
        cells
    }

    /// The set's cells within `regions`.
    pub(crate) fn within(&self, regions: &[Region]) -> Self {
        let mut inside = Self::default();
        regions.iter().for_each(|region| self.for_each_within(region, |piece| inside.insert(&piece)));
        inside
    }

    pub(crate) fn overlaps(&self, regions: &[Region]) -> bool {
        regions.iter().any(|region| self.boxes.any(&|held| held.overlaps(region), &mut |_| true))
    }

    /// Whether a single box of the set contains `region`. It is quick, but misses a region that several boxes cover
    /// together.
    pub(crate) fn has_box_around(&self, region: &Region) -> bool {
        self.boxes.any(&|held| held.contains(region), &mut |_| true)
    }

    /// Whether a few boxes of the set cover `region` together, as the faces of a box do, which cut each other at the edges.
    /// Where it takes many, inserting the region would shorten the set.
    pub(crate) fn covers(&self, region: &Region) -> bool {
        const MOST_PIECES: usize = 8;
        self.has_box_around(region) || {
            let (mut pieces, mut cells) = (0, 0);
            self.for_each_within(region, |piece| (pieces, cells) = (pieces + 1, cells + piece.len()));
            pieces <= MOST_PIECES && cells == region.len()
        }
    }

    pub(crate) fn insert(&mut self, region: &Region) {
        if region.is_empty() || self.has_box_around(region) {
            return;
        }
        self.remove(region);
        let mut joined = *region;
        while let Some(held) = self.boxes.take(&|held| held.touches(&joined), &|held| held.forms_box_with(&joined)) {
            joined = joined.hull(&held);
        }
        self.boxes.push(joined);
    }

    pub(crate) fn remove(&mut self, hole: &Region) {
        // Pieces do not overlap the hole, so the search ends.
        while let Some(held) = self.boxes.take(&|held| held.overlaps(hole), &|_| true) {
            held.subtract(hole, |piece| self.boxes.push(piece));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::range::pad;
    use proptest::prelude::*;
    use std::collections::BTreeSet;

    fn cells_of(boxes: &[Region]) -> Vec<[usize; 3]> {
        let cube = (0..216).map(|n| [n / 36, n / 6 % 6, n % 6]);
        let holds =
            |region: &Region, cell: &[usize; 3]| (0..3).all(|a| (region.start[a]..region.end[a]).contains(&cell[a]));
        cube.flat_map(|cell| boxes.iter().filter(move |region| holds(region, &cell)).map(move |_| cell)).collect()
    }

    fn region() -> impl Strategy<Value = Region> {
        let corner = || [0..=6_usize, 0..=6, 0..=6];
        (corner(), corner()).prop_map(|(a, b)| Region {
            start: pad([0, 1, 2].map(|axis| a[axis].min(b[axis])), 0),
            end: pad([0, 1, 2].map(|axis| a[axis].max(b[axis])), 1),
        })
    }

    proptest! {
        #![proptest_config(crate::seeded(64))]

        #[test]
        fn a_set_holds_each_inserted_cell_once_and_no_other(steps in prop::collection::vec((any::<bool>(), region()), 1..20)) {
            let (mut set, mut model) = (CellSet::default(), BTreeSet::new());
            for (insert, region) in steps {
                let cells = cells_of(&[region]);
                let expected = Vec::from_iter(model.iter().copied().filter(|cell| cells.contains(cell)));
                prop_assert_eq!(cells_of(&set.within(&[region]).boxes()), expected);
                prop_assert!(!set.covers(&region) || cells.iter().all(|cell| model.contains(cell)));
                if insert {
                    set.insert(&region);
                    model.extend(cells);
                } else {
                    set.remove(&region);
                    model.retain(|cell| !cells.contains(cell));
                }
                prop_assert_eq!(cells_of(&set.boxes()), Vec::from_iter(model.iter().copied()));
            }
        }

        #[test]
        fn hundreds_of_scattered_cells_are_each_found(steps in prop::collection::vec((0..4_u8, 0..216_usize), 400)) {
            let (mut set, mut model) = (CellSet::default(), BTreeSet::new());
            for (action, n) in steps {
                let cell = [n / 36, n / 6 % 6, n % 6];
                let region = Region { start: pad(cell, 0), end: pad(cell.map(|at| at + 1), 1) };
                let was_there = if action == 0 { model.remove(&cell) } else { !model.insert(cell) };
                prop_assert_eq!((set.overlaps(&[region]), set.has_box_around(&region)), (was_there, was_there));
                if action == 0 { set.remove(&region) } else { set.insert(&region) }
            }
            prop_assert_eq!(cells_of(&set.boxes()), Vec::from_iter(model));
        }

        #[test]
        fn a_run_is_covered_exactly_by_a_few_boxes(start in 0..216_usize, len in 0..216_usize) {
            let (run, mut boxes) = (start..(start + len).min(216), Vec::new());
            Region::cover_run(&pad([6; 3], 1), run.clone(), |piece| boxes.push(piece));
            prop_assert_eq!(cells_of(&boxes), Vec::from_iter(run.map(|n| [n / 36, n / 6 % 6, n % 6])));
            prop_assert!(boxes.len() <= 5);
        }
    }
}

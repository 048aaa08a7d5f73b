//! An exact set of cells.

use crate::range::Region;

/// A set of cells, as disjoint boxes that are not empty. Two boxes are joined only when that adds no cell.
#[derive(Clone, Debug, Default)]
pub(crate) struct CellSet {
    boxes: Vec<Region>,
}

impl CellSet {
    pub(crate) fn boxes(&self) -> &[Region] {
        &self.boxes
    }

    /// The number of boxes.
    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.boxes.len()
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.boxes.is_empty()
    }

    /// The number of cells.
    pub(crate) fn cells(&self) -> usize {
        self.boxes.iter().map(Region::len).sum()
    }

    /// The number of cells in `regions`, which do not overlap.
    pub(crate) fn cells_within(&self, regions: &[Region]) -> usize {
        self.boxes.iter().flat_map(|held| regions.iter().map(|region| held.intersection(region).len())).sum()
    }

    pub(crate) fn overlaps(&self, regions: &[Region]) -> bool {
        self.boxes.iter().any(|held| regions.iter().any(|region| held.overlaps(region)))
    }

    /// A quick, sufficient test that the set holds all of `region`.
    pub(crate) fn has_box_around(&self, region: &Region) -> bool {
        self.boxes.iter().any(|held| held.contains(region))
    }

    pub(crate) fn insert(&mut self, region: &Region) {
        if !region.is_empty() {
            self.remove(region);
            self.push_disjoint(*region);
        }
    }

    pub(crate) fn remove(&mut self, hole: &Region) {
        // Pieces do not overlap the hole, so the search ends.
        let mut at = 0;
        while let Some(held) = self.boxes.get(at) {
            if held.overlaps(hole) {
                self.boxes.swap_remove(at).subtract(hole, |piece| self.boxes.push(piece));
            } else {
                at += 1;
            }
        }
    }

    /// The cells inside `regions`, and the cells outside them.
    pub(super) fn split(&self, regions: &[Region]) -> (Self, Self) {
        let (mut inside, mut outside) = (Self::default(), self.clone());
        for region in regions {
            for held in outside.boxes.iter().filter(|held| held.overlaps(region)) {
                inside.push_disjoint(held.intersection(region));
            }
            outside.remove(region);
        }
        (inside, outside)
    }

    fn push_disjoint(&mut self, mut region: Region) {
        while let Some((at, union)) =
            self.boxes.iter().enumerate().find_map(|(at, held)| Some((at, held.exact_union(&region)?)))
        {
            self.boxes.swap_remove(at);
            region = union;
        }
        self.boxes.push(region);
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
                let (inside, outside) = set.split(&[region]);
                let expected: (Vec<_>, Vec<_>) = model.iter().partition(|cell| cells.contains(cell));
                prop_assert_eq!((cells_of(inside.boxes()), cells_of(outside.boxes())), expected);
                if insert {
                    set.insert(&region);
                    model.extend(cells);
                } else {
                    set.remove(&region);
                    model.retain(|cell| !cells.contains(cell));
                }
                prop_assert_eq!(cells_of(set.boxes()), Vec::from_iter(model.iter().copied()));
            }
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

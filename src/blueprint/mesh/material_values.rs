//! The arrays that have a value for each entry of a matset: its volume fractions, its fields, and its species.

use super::cursor::{Checked, Cursor};
use super::{Matset, Storage};
use crate::blueprint::backend::AnyBackend;
use crate::blueprint::rows::{Ids, Partition, Rows, concatenated, gathered, gathered_from_each, zeros};
use crate::blueprint::{Leaf, Node};
use crate::prelude::*;
use std::collections::HashMap;

/// A quantity's values, divided as its matset's [`Storage`] is.
pub(crate) struct StoredValues<'a> {
    /// For each material, the names of its components or species. A scalar has one, which is empty.
    pub(crate) names: Vec<Vec<String>>,
    /// For each material, an array for each name. A single storage has one such list, whose arrays are in the order of the
    /// entries, and hold 0 where a material has fewer names.
    pub(crate) arrays: Vec<Vec<Leaf<'a>>>,
}

impl<'n, 'a> Cursor<'n, 'a> {
    /// One material's array, which may be `values` with `indices` into them.
    #[inline]
    pub(super) fn buffer(&self, exec: &AnyBackend<'_>) -> Checked<Leaf<'a>> {
        let Some(values) = self.optional("values") else { return self.numbers_or_none() };
        let values = values.numbers()?;
        Ok(gathered(exec, values, &self.relation(exec, values.len())?.values)?)
    }

    /// Its components with their names, or else itself.
    #[inline]
    fn components(&self) -> Vec<(String, Self)> {
        match self.children() {
            children if children.is_empty() || self.optional("values").is_some() => vec![(String::new(), self.clone())],
            children => children.into_iter().map(|child| (child.name().into(), child)).collect(),
        }
    }
}

impl<'a> Matset<'a> {
    /// Checks and reads the `volume_fractions`, or a field's `matset_values`.
    #[inline]
    pub(crate) fn values(&self, exec: &AnyBackend<'_>, at: &Cursor<'_, 'a>) -> Checked<StoredValues<'a>> {
        let read = |(name, array): (String, Cursor<'_, 'a>), len: usize| match array.buffer(exec)? {
            leaf if leaf.len() == len => Ok((name, leaf)),
            leaf => array.refuse(format_args!("has {} values, but the matset has {len}", leaf.len())),
        };
        let read_all = |at: &Cursor<'_, 'a>, len| {
            at.components().into_iter().map(|array| read(array, len)).collect::<Checked<(Vec<_>, Vec<_>)>>()
        };
        let stored = match &self.storage {
            Storage::PerMaterial(stored) => stored,
            Storage::Single { positions, len, .. } => {
                let (names, arrays) = read_all(at, *len)?;
                let columns = gathered_from_each(exec, &arrays, positions)?;
                return Ok(StoredValues { names: vec![names; self.materials.len()], arrays: vec![columns] });
            }
        };
        let (mut names, mut arrays) = (vec![Vec::new(); self.materials.len()], vec![Vec::new(); self.materials.len()]);
        for (index, material) in self.by_material(at)? {
            (names[index], arrays[index]) = read_all(&material, stored[index].len)?;
        }
        Ok(StoredValues { names, arrays })
    }

    /// Checks and reads a specset.
    #[inline]
    pub(crate) fn species(&self, exec: &AnyBackend<'_>, at: &Cursor<'_, 'a>) -> Checked<StoredValues<'a>> {
        let values = at.child("matset_values")?;
        let (Storage::Single { entries, .. }, false) = (&self.storage, matches!(values.node, Node::Object(_))) else {
            return self.values(exec, &values);
        };
        let mut names = vec![Vec::new(); self.materials.len()];
        for (index, material) in self.by_material(&at.child("species_names")?)? {
            names[index] = material.members()?.iter().map(|species| species.name().into()).collect();
        }
        // Each element lists all species of its first material, then of its second, and so on.
        let (counts, leaf) = (entries.count_species(exec, &names)?, values.numbers()?);
        let (per_entry, listed) = (Partition::of_sizes(exec, &counts)?, at.relation(exec, leaf.len())?);
        let (expected, found) = (entries.parts.flatten(exec, &per_entry)?.sizes(exec)?, listed.parts.sizes(exec)?);
        if found.len() != expected.len()
            || parallel_reduce!(exec, 0..found.len(), Any, name("check species"), read(found, expected), |n| found[n]
                != expected[n])?
        {
            return at.refuse("does not list each species of each material of each element");
        }
        // The zero after the last value stands for a species that a material lacks.
        let padded = concatenated(exec, &[gathered(exec, leaf, &listed.values)?, zeros(leaf.dtype(), 1)?])?;
        let (Partition { summary, offsets }, mut places) = (&per_entry, DualView::zeros("species", [counts.len()])?);
        let column = |number: usize| {
            parallel_for!(exec, 0..places.len(), name("find species"), read(offsets), write(places), |entry| {
                let (start, end) = summary.range_of(offsets, entry);
                places[entry] = if start + number < end { start + number } else { summary.total } as u64;
            })?;
            gathered(exec, &padded, &places)
        };
        let most = names.iter().map(Vec::len).max().unwrap_or(0);
        Ok(StoredValues { arrays: vec![(0..most).map(column).collect::<Result<_, _>>()?], names })
    }

    /// The children of an object, each of which must be named after a material, with that material's position.
    #[inline]
    fn by_material<'n>(&self, at: &Cursor<'n, 'a>) -> Checked<Vec<(usize, Cursor<'n, 'a>)>> {
        let indices = HashMap::<&str, usize>::from_iter(self.materials.iter().map(|material| &*material.name).zip(0..));
        let find = |child: Cursor<'n, 'a>| match indices.get(child.name()) {
            Some(&index) => Ok((index, child)),
            None => child.refuse("is no material of the matset"),
        };
        at.members()?.into_iter().map(find).collect()
    }
}

impl<'a> Rows<'a, u64> {
    /// For the entries of a matset, how many names each one's material has.
    #[inline]
    pub(crate) fn count_species(&self, exec: &AnyBackend<'_>, names: &[Vec<String>]) -> crate::Result<Ids<'a, u64>> {
        gathered(exec, &Vec::from_iter(names.iter().map(Vec::len)).into(), &self.values)?.accessor(exec)
    }
}

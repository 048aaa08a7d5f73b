//! Material sets: which materials each element holds, and the arrays that have a value for each of those.
//!
//! An *entry* is one material in one element.

use super::cursor::{Checked, Cursor};
use crate::blueprint::backend::AnyBackend;
use crate::blueprint::rows::{Ids, Partition, Rows, concatenated, gathered, repeated, sequence};
use crate::blueprint::{Leaf, Node};
use crate::error::{Error, Result};
use crate::prelude::*;
use std::collections::{HashMap, HashSet};

/// How a matset and its fields store their values. It parses from, and displays as, Conduit's name.
///
/// ```
/// use dualview::blueprint::MatsetForm;
///
/// assert_eq!("sparse_by_element".parse::<MatsetForm>()?, MatsetForm::SparseByElement);
/// # Ok::<(), dualview::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MatsetForm {
    /// An array for each material, with a value for every element.
    Full,
    /// One array, in which each element lists the materials that it holds.
    SparseByElement,
    /// An array for each material, with a value for each of its `element_ids`.
    SparseByMaterial,
}

/// In the order of the variants.
const FORMS: [(&str, MatsetForm); 3] = [
    ("full", MatsetForm::Full),
    ("sparse_by_element", MatsetForm::SparseByElement),
    ("sparse_by_material", MatsetForm::SparseByMaterial),
];

impl std::fmt::Display for MatsetForm {
    #[inline]
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(FORMS[*self as usize].0)
    }
}

impl std::str::FromStr for MatsetForm {
    type Err = Error;

    #[inline]
    fn from_str(name: &str) -> Result<Self> {
        let unknown = || Error::invalid(format!("{name:?} is not one of {}", FORMS.map(|form| form.0).join(", ")));
        FORMS.iter().find(|form| form.0.eq_ignore_ascii_case(name)).map(|form| form.1).ok_or_else(unknown)
    }
}

#[derive(Clone)]
pub(crate) struct Material {
    pub(crate) name: String,
    pub(crate) id: i64,
}

/// A matset that has been checked, in one form whatever its own.
pub(crate) struct Matset<'a> {
    pub(crate) form: MatsetForm,
    pub(crate) materials: Vec<Material>,
    /// For each element, the position of each entry's material in `materials`.
    pub(crate) entries: Rows<'a, u64>,
    /// Where each entry's value lies: in the one array, or in those of the materials laid end to end.
    pub(super) positions: Ids<'a, u64>,
    /// The length of each of those arrays.
    pub(super) lengths: Vec<usize>,
}

impl<'a> Matset<'a> {
    #[inline]
    pub(crate) fn check(exec: &AnyBackend<'_>, at: &Cursor<'_, 'a>, elements: usize) -> Checked<Self> {
        let fractions = at.child("volume_fractions")?;
        let matset = match fractions.node {
            Node::Object(_) => Self::check_per_material(exec, at, elements)?,
            _ => Self::check_single(exec, at, elements)?,
        };
        if matset.form != MatsetForm::Full && matset.entries.distinct(exec)?.values.len() != matset.positions.len() {
            return at.refuse("gives an element the same material twice");
        }
        Ok(matset)
    }

    #[inline]
    fn check_per_material(exec: &AnyBackend<'_>, at: &Cursor<'_, 'a>, elements: usize) -> Checked<Self> {
        let buffers = at.child("volume_fractions")?.children();
        let materials = materials_of(at, &buffers)?;
        let mut lengths: Vec<_> =
            buffers.iter().map(|buffer| Ok(buffer.buffer(exec)?.len())).collect::<Checked<_>>()?;
        let Some(listed) = at.optional("element_ids") else {
            if let Some(odd) = lengths.iter().position(|&len| len != elements) {
                return buffers[odd].refuse(format_args!("has {} values for {elements} elements", lengths[odd]));
            }
            let (positions, indices) = interleaved(exec, elements, buffers.len())?;
            lengths.resize(materials.len(), 0);
            let entries = Rows::new(indices, Partition::uniform(elements, buffers.len()));
            return Ok(Self {
                form: MatsetForm::Full,
                materials,
                entries,
                positions: Ids::of_bits(positions),
                lengths,
            });
        };
        if let Some(odd) = listed
            .members()?
            .iter()
            .find(|ids| at.child("volume_fractions").is_ok_and(|all| all.optional(ids.name()).is_none()))
        {
            return odd.refuse("has no volume_fractions");
        }
        let ids_of = |(buffer, &len): (&Cursor<'_, 'a>, &usize)| match listed
            .child(buffer.name())?
            .ids_below(exec, elements, "elements")?
        {
            ids if ids.len() == len => Ok(Leaf::from(ids)),
            ids => buffer.refuse(format_args!("has {len} values for {} element_ids", ids.len())),
        };
        let owners = concatenated(exec, &buffers.iter().zip(&lengths).map(ids_of).collect::<Checked<Vec<_>>>()?)?
            .accessor::<u64>(exec)?;
        let Rows { values: positions, parts } =
            Rows::grouped_copy(exec, &owners, &sequence(exec, "positions", owners.len(), [0, 1])?, elements)?;
        let indices = gathered(exec, &repeated(exec, (0..).zip(lengths.iter().copied()))?.into(), &positions)?;
        lengths.resize(materials.len(), 0);
        let entries = Rows { values: Ids::of_bits(indices), parts };
        Ok(Self { form: MatsetForm::SparseByMaterial, materials, entries, positions, lengths })
    }

    #[inline]
    fn check_single(exec: &AnyBackend<'_>, at: &Cursor<'_, 'a>, elements: usize) -> Checked<Self> {
        let (listed, _) = (at.child("material_ids")?, at.child("material_map")?);
        let (materials, ids) = (materials_of(at, &[])?, listed.integers()?);
        let len = Cursor::same_length(&[at.child("volume_fractions")?, listed.clone()])?[0].len();
        let mut rows = at.relation(exec, len)?;
        if let Some(owners) = at.optional("element_ids") {
            Cursor::same_length(&[listed.clone(), owners.clone()])?;
            let owners = gathered(exec, &owners.ids_below(exec, elements, "elements")?.into(), &rows.values)?;
            rows = Rows::grouped_copy(exec, &Ids::<u64>::of_bits(owners), &rows.values, elements)?;
        } else if rows.len() != elements {
            return at.refuse(format_args!("lists the materials of {} elements, but there are {elements}", rows.len()));
        }
        let Rows { values: positions, parts } = rows;
        let ids = gathered(exec, ids, &positions)?.accessor::<i64>(exec)?;
        let mut sorted = Vec::from_iter(materials.iter().zip(0_u64..).map(|(material, index)| (material.id, index)));
        sorted.sort_unstable();
        let (table, mut indices) =
            (DualView::from_vec("materials", [sorted.len()], sorted)?, DualView::zeros("materials", [ids.len()])?);
        let unknown =
            parallel_reduce!(exec, 0..ids.len(), Min, name("find materials"), read(ids, table), write(indices), |n| {
                let (mut low, mut high) = (0, table.len());
                while low < high {
                    let middle = (low + high) / 2;
                    (low, high) = if table[middle].0 < ids[n] { (middle + 1, high) } else { (low, middle) };
                }
                let is_known = low < table.len() && table[low].0 == ids[n];
                indices[n] = if is_known { table[low].1 } else { 0 };
                if is_known { usize::MAX } else { n }
            })?;
        if unknown != usize::MAX {
            return listed.refuse(format_args!(
                "holds {}, which is not in material_map",
                ids.slice([unknown..unknown + 1])?.to_vec()?[0]
            ));
        }
        Ok(Self {
            form: MatsetForm::SparseByElement,
            materials,
            entries: Rows::new(indices, parts),
            positions,
            lengths: vec![len],
        })
    }
}

/// Those with a buffer, in that order, and then any others of the `material_map`. Without a map, ids are positions.
#[inline]
fn materials_of(at: &Cursor<'_, '_>, buffers: &[Cursor<'_, '_>]) -> Checked<Vec<Material>> {
    let Some(map) = at.optional("material_map") else {
        return Ok(buffers.iter().zip(0..).map(|(buffer, id)| Material { name: buffer.name().into(), id }).collect());
    };
    let with_buffer = HashSet::<&str>::from_iter(buffers.iter().map(Cursor::name));
    let others = map.members()?.into_iter().filter(|entry| !with_buffer.contains(entry.name())).map(Ok);
    let mut names = HashMap::new();
    let material = |entry: Checked<Cursor<'_, '_>>| {
        let entry = entry?;
        let (name, id) = (entry.name().to_owned(), entry.integer()?);
        names
            .insert(id, name.clone())
            .map_or(Ok(Material { name, id }), |other| entry.refuse(format_args!("{id} also stands for {other}")))
    };
    buffers.iter().map(|buffer| map.child(buffer.name())).chain(others).map(material).collect()
}

/// The positions and the materials of a full matset's entries.
#[inline]
fn interleaved(
    exec: &AnyBackend<'_>,
    elements: usize,
    materials: usize,
) -> Result<(DualView<u64, 1>, DualView<u64, 1>)> {
    let [positions, indices] = ["positions", "materials"].map(|label| DualView::zeros(label, [elements * materials]));
    let (mut positions, mut indices) = (positions?, indices?);
    parallel_for!(exec, 0..elements, name("list entries"), write(positions, indices), |element| {
        for material in 0..materials {
            positions[materials * element + material] = (elements * material + element) as u64;
            indices[materials * element + material] = material as u64;
        }
    })?;
    Ok((positions, indices))
}

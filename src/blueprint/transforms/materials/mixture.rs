//! A matset with everything that is stored by its entries, as one table from which any form can be written.

use crate::blueprint::backend::AnyBackend;
use crate::blueprint::mesh::{Checked, Cursor, Material, MaterialValues, Matset, reported};
use crate::blueprint::rows::{IdResult, Ids, Partition, Rows, concatenated, gathered, joined, picked, repeated, zeros};
use crate::blueprint::transforms::domain::is_chosen;
use crate::blueprint::{DType, Leaf, MatsetForm, Node};
use crate::error::{Error, Result};
use crate::prelude::*;
use indexmap::IndexMap;
use std::collections::HashSet;

/// The group and the name of a part of a domain.
pub(super) type Place = (&'static str, String);

#[derive(Clone)]
pub(in crate::blueprint::transforms) struct Mixture<'a> {
    pub(in crate::blueprint::transforms) name: String,
    pub(in crate::blueprint::transforms) form: MatsetForm,
    pub(super) materials: Vec<Material>,
    /// For each element, the position of each entry's material in `materials`.
    pub(super) entries: Rows<'a, u64>,
    /// The volume fractions, and then the specsets and fields, each with the node that it came from.
    pub(super) quantities: IndexMap<Place, (Node<'a>, MaterialValues<'a>)>,
}

impl<'a> Mixture<'a> {
    /// Reads a matset on so many elements, with its specsets and its chosen fields.
    #[inline]
    pub(in crate::blueprint::transforms) fn read(
        exec: &AnyBackend<'_>,
        domain: &Cursor<'_, 'a>,
        at: &Cursor<'_, 'a>,
        elements: usize,
        fields: Option<&[String]>,
    ) -> Result<Self> {
        reported(|| {
            let (matset, mut quantities) = (Matset::check(exec, at, elements)?, IndexMap::new());
            let mut add = |group, part: &Cursor<'_, 'a>, values: Checked<MaterialValues<'a>>| {
                values.map(|values| _ = quantities.insert((group, part.name().to_owned()), (part.node.clone(), values)))
            };
            add("matsets", at, matset.values(exec, &at.child("volume_fractions")?))?;
            let its_own =
                |group| domain.group(group).into_iter().filter(|part| part.node.text("matset") == Ok(at.name()));
            for specset in its_own("specsets") {
                add("specsets", &specset, matset.species(exec, &specset))?;
            }
            for field in its_own("fields").filter(|field| is_chosen(fields, field.name())) {
                field
                    .optional("matset_values")
                    .map_or(Ok(()), |values| add("fields", &field, matset.values(exec, &values)))?;
            }
            let Matset { form, materials, entries, .. } = matset;
            Ok(Self { name: at.name().into(), form, materials, entries, quantities })
        })
    }

    #[inline]
    pub(super) fn fractions(&self) -> Result<Leaf<'a>> {
        self.quantities[0].1.columns.first().cloned().map_or_else(|| zeros(DType::Float64, 0), Ok)
    }

    /// Keeps the entries whose numbers `chosen` lists, as the rows that it divides them into.
    #[inline]
    fn with_entries(&self, exec: &AnyBackend<'_>, chosen: Rows<'a, u64>) -> Result<Self> {
        let mut mixture = self.clone();
        for column in mixture.quantities.values_mut().flat_map(|(_, values)| &mut values.columns) {
            *column = gathered(exec, column, &chosen.values)?;
        }
        Ok(Self {
            entries: Rows { values: picked(exec, &self.entries.values, &chosen.values)?, parts: chosen.parts },
            ..mixture
        })
    }

    /// The mixture of these elements, in this order.
    #[inline]
    pub(in crate::blueprint::transforms) fn select(
        &self,
        exec: &AnyBackend<'_>,
        elements: &DualSlice<u64, 1>,
    ) -> IdResult<Self> {
        let (Partition { summary, offsets }, mut sizes) =
            (&self.entries.parts, DualView::zeros("sizes", [elements.len()])?);
        parallel_for!(exec, 0..elements.len(), name("count entries"), read(elements, offsets), write(sizes), |n| {
            let (start, end) = summary.range_of(offsets, elements[n] as usize);
            sizes[n] = (end - start) as u64;
        })?;
        let parts = Partition::of_sizes(exec, &sizes)?;
        let (Partition { summary: new, offsets: new_offsets }, mut chosen) =
            (&parts, DualView::zeros("entries", [parts.total()])?);
        parallel_for!(
            exec,
            0..elements.len(),
            name("select entries"),
            read(elements, offsets, new_offsets),
            atomic(chosen),
            |n| {
                let (first, (start, end)) =
                    (summary.start(offsets, elements[n] as usize), new.range_of(new_offsets, n));
                for at in start..end {
                    chosen[at] = (first + at - start) as u64;
                }
            }
        )?;
        Ok(self.with_entries(exec, Rows::new(chosen, parts))?)
    }

    /// Drops the entries whose fraction is not above Conduit's epsilon.
    #[inline]
    pub(super) fn without_zeros(&self, exec: &AnyBackend<'_>) -> IdResult<Self> {
        let (Partition { summary, offsets }, fractions) =
            (&self.entries.parts, self.fractions()?.accessor::<f64>(exec)?);
        let mut sizes = DualView::zeros("sizes", [summary.rows])?;
        parallel_for!(
            exec,
            0..summary.rows,
            name("count materials"),
            read(fractions, offsets),
            write(sizes),
            |element| {
                let (start, end) = summary.range_of(offsets, element);
                sizes[element] = (start..end).filter(|&at| is_present(fractions[at])).count() as u64;
            }
        )?;
        let parts = Partition::of_sizes(exec, &sizes)?;
        if parts.total() == summary.total {
            return Ok(self.clone());
        }
        let (Partition { summary: new, offsets: new_offsets }, mut kept) =
            (&parts, DualView::zeros("entries", [parts.total()])?);
        parallel_for!(
            exec,
            0..summary.rows,
            name("keep materials"),
            read(fractions, offsets, new_offsets),
            atomic(kept),
            |element| {
                let ((start, end), mut next) = (summary.range_of(offsets, element), new.start(new_offsets, element));
                for at in start..end {
                    if is_present(fractions[at]) {
                        kept[next] = at as u64;
                        next += 1;
                    }
                }
            }
        )?;
        Ok(self.with_entries(exec, Rows::new(kept, parts))?)
    }

    /// Lays the mixtures of several domains end to end. Each comes with its number of elements, and a domain may have none.
    /// Materials are matched by name. The form is that of the first.
    #[inline]
    pub(in crate::blueprint::transforms) fn combined(
        exec: &AnyBackend<'_>,
        parts: &[(Option<&Self>, usize)],
    ) -> IdResult<Self> {
        let present = || parts.iter().filter_map(|(part, _)| *part);
        let (first, mut ids, mut taken) =
            (present().next().expect("one domain has it"), IndexMap::<&str, i64>::new(), HashSet::new());
        for Material { name, id } in present().flat_map(|part| &part.materials) {
            ids.entry(name).or_insert_with(|| {
                [*id].into_iter().chain(taken.len() as i64..).find(|&id| taken.insert(id)).expect("one is free")
            });
        }
        let index_of = |material: &Material| ids.get_index_of(&*material.name).expect("it was added");
        let renumbered = |part: &Self| {
            gathered(exec, &Vec::from_iter(part.materials.iter().map(index_of)).into(), &part.entries.values)
                .map(Ids::of_bits)
        };
        let sizes_of = |&(part, len): &(Option<&Self>, usize)| {
            part.map_or_else(|| Ok(repeated(exec, [(0, len)].into_iter())?), |part| part.entries.parts.sizes(exec))
        };
        let sizes = joined(exec, parts.iter().map(sizes_of).collect::<IdResult<Vec<_>>>()?)?;
        let entries = Rows {
            values: joined(exec, present().map(renumbered).collect::<Result<Vec<_>>>()?)?,
            parts: Partition::of_sizes(exec, &sizes)?,
        };

        let mut quantities = IndexMap::<Place, (Node<'a>, MaterialValues<'a>)>::new();
        for (part, (place, (node, values))) in
            present().flat_map(|part| part.quantities.iter().map(move |quantity| (part, quantity)))
        {
            let blank = || (node.clone(), MaterialValues { names: vec![Vec::new(); ids.len()], columns: Vec::new() });
            let all = &mut quantities.entry(place.clone()).or_insert_with(blank).1;
            for (material, names) in part.materials.iter().zip(&values.names).filter(|(_, names)| !names.is_empty()) {
                let known = std::mem::replace(&mut all.names[index_of(material)], names.clone());
                if !known.is_empty() && known != *names {
                    let ((group, name), material) = (place, &material.name);
                    return Err(Error::bad_data(format!(
                        "{group}/{name}: {material} has {known:?} in one domain, and {names:?} in another"
                    ))
                    .into());
                }
            }
            all.columns.extend(values.columns.iter().skip(all.columns.len()).cloned());
        }
        for (place, (_, all)) in &mut quantities {
            for (number, column) in all.columns.iter_mut().enumerate() {
                let own = |part: &Self| {
                    let own = part.quantities.get(place).and_then(|(_, values)| values.columns.get(number));
                    own.cloned().map_or_else(|| zeros(column.dtype(), part.entries.values.len()), Ok)
                };
                *column = concatenated(exec, &present().map(own).collect::<Result<Vec<_>>>()?)?;
            }
        }
        let materials = ids.into_iter().map(|(name, id)| Material { name: name.into(), id }).collect();
        Ok(Self { name: first.name.clone(), form: first.form, materials, entries, quantities })
    }
}

/// A NaN is kept, so that it shows.
#[kernel]
fn is_present(fraction: f64) -> bool {
    fraction > f64::EPSILON || fraction.is_nan()
}

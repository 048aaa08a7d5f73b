//! Writing a matset in one of Blueprint's three forms.

use super::mixture::{MaterialValues, Mixture};
use super::stored::{Place, Quantities, StoredMatset};
use crate::algorithms::Scalar;
use crate::blueprint::backend::AnyBackend;
use crate::blueprint::mesh::{Material, MaterialArray, StoredValues};
use crate::blueprint::rows::{
    IdResult, Ids, Partition, Rows, concatenated, gathered, gathered_from_each, index_leaf, picked, sequence, zeros,
};
use crate::blueprint::transforms::context::integer_leaf;
use crate::blueprint::transforms::domain::group_of;
use crate::blueprint::tree::with_unsigned;
use crate::blueprint::{Accessor, DType, Leaf, MatsetForm, Node, Object};
use crate::error::{Error, Result};
use crate::prelude::*;

/// The children that say how a matset or a specset is stored.
const LAYOUT_KEYS: [&str; 7] =
    ["material_ids", "element_ids", "species_names", "sizes", "offsets", "indices", "material_map"];

type Children<'a> = Vec<(&'static str, Node<'a>)>;

/// What the forms share: a matset's name, its materials, and the nodes that its quantities came from.
struct Writer<'w, 'a, V> {
    name: &'w str,
    materials: &'w [Material],
    quantities: &'w Quantities<'a, V>,
}

impl<'a, V> Writer<'_, 'a, V> {
    /// Stores the matset, its specsets and its fields' `matset_values` in a domain. A field that is there keeps its `values`.
    fn write(
        &self,
        domain: &mut Object<'a>,
        mut layout: Children<'a>,
        children_of: impl Fn(&Place, &V) -> IdResult<Children<'a>>,
    ) -> IdResult<()> {
        if layout.iter().any(|(key, _)| *key == "material_ids")
            || self.materials.iter().zip(0..).any(|(material, position)| material.id != position)
            || self.quantities[0].0.child("material_map").is_some()
        {
            layout.insert(0, ("material_map", material_map(self.materials)));
        }
        for (place @ (group, name), (source, values)) in self.quantities {
            let mut children = children_of(place, values)?;
            children.extend(if *group == "matsets" { layout.clone() } else { Vec::new() });
            let parts = group_of(domain, group);
            let is_stale =
                |child: &str| if *group == "fields" { child == "values" } else { LAYOUT_KEYS.contains(&child) };
            let mut node = match parts.get(name).filter(|_| *group == "fields") {
                Some(field) => Object::from_iter(field.children().map(|(name, child)| (name, child.clone()))),
                None => source
                    .children()
                    .filter(|(name, _)| !is_stale(name))
                    .map(|(name, child)| (name, child.clone()))
                    .collect(),
            };
            children.into_iter().for_each(|(key, child)| _ = node.insert(key, child));
            if *group == "fields" {
                node.insert("matset", self.name);
            }
            parts.insert(name, node);
        }
        Ok(())
    }

    /// Writes the form that is sparse by material, given each one's elements, or else the full one.
    fn write_per_material(
        &self,
        domain: &mut Object<'a>,
        (elements, element_ids): (usize, Option<Vec<Ids<'a, u64>>>),
        arrays_of: impl Fn(&V) -> Result<StoredValues<'a>>,
    ) -> IdResult<()> {
        let named = |ids: &Vec<Ids<'a, u64>>| {
            let names = self.materials.iter().map(|material| &material.name);
            ("element_ids", names.zip(ids.iter().cloned().map(index_leaf)).collect())
        };
        self.write(domain, element_ids.iter().map(named).collect(), |&(group, _), values| {
            let (StoredValues { names, arrays }, mut node) = (arrays_of(values)?, Object::default());
            for (index, (names, arrays)) in names.iter().zip(arrays).enumerate() {
                let len = element_ids.as_ref().map_or(elements, |ids| ids[index].len());
                match names.is_empty() {
                    true if group == "matsets" => node.insert(&self.materials[index].name, zeros(DType::Float64, len)?),
                    true => None,
                    false => node.insert(&self.materials[index].name, components(names, arrays)),
                };
            }
            Ok(vec![(values_key(group), node.into())])
        })
    }
}

impl<'a> StoredMatset<'a> {
    /// Writes a full matset as one that is sparse by material. Each array only loses values, so no [`Mixture`] is needed.
    #[inline]
    pub(super) fn write_thinned(
        &self,
        exec: &AnyBackend<'_>,
        kept: &[MaterialArray<'a>],
        domain: &mut Object<'a>,
    ) -> IdResult<()> {
        let writer = Writer { name: &self.name, materials: &self.matset.materials, quantities: &self.quantities };
        let element_ids = kept.iter().map(|kept| kept.elements.clone()).collect();
        writer.write_per_material(domain, (self.elements, Some(element_ids)), |values| {
            let arrays =
                values.arrays.iter().zip(kept).map(|(own, kept)| gathered_from_each(exec, own, &kept.positions));
            Ok(StoredValues { names: values.names.clone(), arrays: arrays.collect::<Result<_>>()? })
        })
    }
}

impl<'a> Mixture<'a> {
    /// Stores the matset, its specsets and its fields' `matset_values` in a domain, in its `form`.
    #[inline]
    pub(in crate::blueprint::transforms) fn write(
        &self,
        exec: &AnyBackend<'_>,
        domain: &mut Object<'a>,
    ) -> IdResult<()> {
        let writer = Writer { name: &self.name, materials: &self.materials, quantities: &self.quantities };
        match self.form {
            MatsetForm::Full => {
                writer.write_per_material(domain, (self.entries.len(), None), |values| self.spread(exec, values))
            }
            MatsetForm::SparseByMaterial => {
                let (rows, owners) = (self.entries_by_material(exec)?, Ids::of_bits(self.entries.parts.owners(exec)?));
                let element_ids = rows.iter().map(|row| picked(exec, &owners, row)).collect::<Result<_>>()?;
                writer.write_per_material(domain, (self.entries.len(), Some(element_ids)), |values| {
                    let MaterialValues { names, columns } = values;
                    let arrays =
                        names.iter().zip(&rows).map(|(own, row)| gathered_from_each(exec, &columns[..own.len()], row));
                    Ok(StoredValues { names: names.clone(), arrays: arrays.collect::<Result<_>>()? })
                })
            }
            MatsetForm::SparseByElement => {
                let ids = ("material_ids", gathered(exec, &self.material_ids(), &self.entries.values)?.into());
                let layout = [ids].into_iter().chain(sizes_and_offsets(exec, &self.entries.parts)?).collect();
                writer.write(domain, layout, |&(group, ref name), values| {
                    if group == "specsets" {
                        return self.species_by_element(exec, values);
                    }
                    let names = values.common_names().ok_or_else(|| {
                        let cause = "its materials have different components, which sparse_by_element cannot hold";
                        Error::bad_data(format!("{group}/{name}: {cause}"))
                    })?;
                    Ok(vec![(values_key(group), components(names, values.columns.clone()))])
                })
            }
        }
    }

    /// They are int32 if all fit, as in Conduit.
    #[inline]
    pub(super) fn material_ids(&self) -> Leaf<'a> {
        let ids = self.materials.iter().map(|material| material.id);
        ids.clone()
            .map(i32::try_from)
            .collect::<Result<Vec<_>, _>>()
            .map_or_else(|_| Vec::from_iter(ids).into(), Leaf::from)
    }

    /// The numbers of each material's entries.
    #[inline]
    fn entries_by_material(&self, exec: &AnyBackend<'_>) -> IdResult<Vec<Ids<'a, u64>>> {
        let all = sequence(exec, "entries", self.entries.values.len(), [0, 1])?;
        let grouped = Rows::grouped_copy(exec, &self.entries.values, &all, self.materials.len())?;
        let (mut rows, mut next) = (Vec::new(), 0);
        for len in grouped.parts.sizes(exec)?.to_vec()?.into_iter().map(|len| len as usize) {
            rows.push(picked(exec, &grouped.values, &all.slice([next..next + len])?)?);
            next += len;
        }
        Ok(rows)
    }

    /// A quantity's arrays in the full form.
    #[inline]
    fn spread(&self, exec: &AnyBackend<'_>, values: &MaterialValues<'a>) -> Result<StoredValues<'a>> {
        /// The columns of a table, with a row for each element. `places` has each material's column, if it has one.
        fn table<T: Scalar>(
            exec: &AnyBackend<'_>,
            Rows { values: materials, parts: Partition { summary, offsets } }: &Rows<'_, u64>,
            values: &Leaf<'_>,
            (places, width): (&DualSlice<usize, 1>, usize),
        ) -> Result<Vec<Leaf<'static>>> {
            let values = Accessor::<T>::of_bits(values.clone());
            let mut all = DualView::<T, 2>::zeros(values.label(), ([summary.rows, width], Layout::ColumnMajor))?;
            parallel_for!(
                exec,
                0..summary.rows,
                name("spread entries"),
                read(values, materials, offsets, places),
                atomic(all),
                |element| {
                    let (start, end) = summary.range_of(offsets, element);
                    for at in start..end {
                        if places[materials[at]] < width {
                            all[[element, places[materials[at]]]] = values[at];
                        }
                    }
                }
            )?;
            Ok(Leaf::columns(all))
        }
        let (names, mut arrays) = (values.names.clone(), vec![Vec::new(); self.materials.len()]);
        for (number, column) in values.columns.iter().enumerate() {
            let users = Vec::from_iter((0..names.len()).filter(|&material| number < names[material].len()));
            let place = |[material]: [usize; 1]| users.binary_search(&material).unwrap_or(usize::MAX);
            let places = DualView::from_fn("places", [names.len()], place)?;
            let own =
                with_unsigned!(column.dtype(), |T| table::<T>(exec, &self.entries, column, (&places, users.len())))?;
            users.iter().zip(own).for_each(|(&material, array)| arrays[material].push(array.retyped(column.dtype())));
        }
        Ok(StoredValues { names, arrays })
    }

    /// Each element lists all species of its first material, then of its second, and so on.
    #[inline]
    fn species_by_element(&self, exec: &AnyBackend<'_>, values: &MaterialValues<'a>) -> IdResult<Children<'a>> {
        let per_entry = Partition::of_sizes(exec, &self.entries.count_species(exec, &values.names)?)?;
        let (Partition { summary, offsets }, mut places) =
            (&per_entry, DualView::zeros("species", [per_entry.total()])?);
        parallel_for!(exec, 0..summary.rows, name("list species"), read(offsets), atomic(places), |entry| {
            let (start, end) = summary.range_of(offsets, entry);
            for at in start..end {
                places[at] = ((at - start) * summary.rows + entry) as u64;
            }
        })?;
        let names = self.materials.iter().zip(&values.names).filter(|(_, names)| !names.is_empty());
        let names = names
            .map(|(material, names)| (&material.name, Node::from_iter(names.iter().map(|name| (name, Node::Empty)))));
        let listed = [
            ("species_names", names.collect()),
            ("matset_values", gathered(exec, &concatenated(exec, &values.columns)?, &places)?.into()),
        ];
        Ok(listed.into_iter().chain(sizes_and_offsets(exec, &self.entries.parts.flatten(exec, &per_entry)?)?).collect())
    }
}

#[inline]
fn sizes_and_offsets<'a>(exec: &AnyBackend<'_>, parts: &Partition<'a, u64>) -> IdResult<[(&'static str, Node<'a>); 2]> {
    let leaf = |ids| integer_leaf(exec, ids, DType::Int32).map(Node::Leaf);
    Ok([("sizes", leaf(parts.sizes(exec)?)?), ("offsets", leaf(parts.starts(exec)?)?)])
}

#[inline]
fn components<'a>(names: &[String], mut arrays: Vec<Leaf<'a>>) -> Node<'a> {
    match names {
        [] => Vec::<f64>::new().into(),
        [name] if name.is_empty() => arrays.swap_remove(0).into(),
        _ => names.iter().zip(arrays).collect(),
    }
}

#[inline]
fn values_key(group: &str) -> &'static str {
    if group == "matsets" { "volume_fractions" } else { "matset_values" }
}

#[inline]
pub(super) fn material_map<'a>(materials: &[Material]) -> Node<'a> {
    let narrowed = |id: i64| i32::try_from(id).map_or_else(|_| Leaf::from(id), Leaf::from);
    materials.iter().map(|material| (&material.name, narrowed(material.id))).collect()
}

//! Writing a mixture in one of Blueprint's three forms.

use super::Mixture;
use crate::blueprint::backend::AnyBackend;
use crate::blueprint::mesh::MaterialValues;
use crate::blueprint::rows::{
    IdResult, Ids, Partition, Rows, concatenated, gathered, index_leaf, picked, sequence, zeros,
};
use crate::blueprint::transforms::context::integer_leaf;
use crate::blueprint::transforms::domain::group_of;
use crate::blueprint::{DType, Leaf, MatsetForm, Node, Object};
use crate::error::Result;
use crate::prelude::*;

/// The children that say how a matset or a specset is stored.
const LAYOUT_KEYS: [&str; 7] =
    ["material_ids", "element_ids", "species_names", "sizes", "offsets", "indices", "material_map"];

type Children<'a> = Vec<(&'static str, Node<'a>)>;

impl<'a> Mixture<'a> {
    /// Stores the matset, its specsets and its fields' `matset_values` in a domain. A field that is there keeps its `values`.
    #[inline]
    pub(in crate::blueprint::transforms) fn write(
        &self,
        exec: &AnyBackend<'_>,
        domain: &mut Object<'a>,
    ) -> IdResult<()> {
        let (mut layout, rows) = match self.form {
            MatsetForm::Full => (Vec::new(), self.every_element(exec)?),
            MatsetForm::SparseByMaterial => self.by_material(exec)?,
            MatsetForm::SparseByElement => {
                let ids = ("material_ids", gathered(exec, &self.material_ids(), &self.entries.values)?.into());
                ([ids].into_iter().chain(sizes_and_offsets(exec, &self.entries.parts)?).collect(), Vec::new())
            }
        };
        let are_positions = self.materials.iter().zip(0..).all(|(material, position)| material.id == position);
        if self.form == MatsetForm::SparseByElement
            || !are_positions
            || self.quantities[0].0.child("material_map").is_some()
        {
            layout.insert(0, ("material_map", self.material_map()));
        }
        for ((group, name), (source, values)) in &self.quantities {
            let key = if *group == "matsets" { "volume_fractions" } else { "matset_values" };
            let mut children = match (self.form, *group) {
                (MatsetForm::SparseByElement, "specsets") => self.species_by_element(exec, values)?,
                (MatsetForm::SparseByElement, _) => {
                    let names = values.names.iter().max_by_key(|names| names.len()).map_or(&[][..], Vec::as_slice);
                    vec![(key, components(names, values.columns.clone()))]
                }
                _ => vec![(key, self.per_material(exec, values, &rows, *group == "matsets")?)],
            };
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
                node.insert("matset", &*self.name);
            }
            parts.insert(name, node);
        }
        Ok(())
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

    #[inline]
    pub(super) fn material_map(&self) -> Node<'a> {
        let narrowed = |id: i64| i32::try_from(id).map_or_else(|_| Leaf::from(id), Leaf::from);
        self.materials.iter().map(|material| (&material.name, narrowed(material.id))).collect()
    }

    /// For each material, the entry that each element has of it, or one past the last entry.
    #[inline]
    fn every_element(&self, exec: &AnyBackend<'_>) -> IdResult<Vec<Ids<'a, u64>>> {
        let Rows { values: materials, parts: Partition { summary, offsets } } = &self.entries;
        let mut table = DualView::zeros("entries", ([summary.rows, self.materials.len()], Layout::ColumnMajor))?;
        crate::algorithms::fill(exec, &mut table, summary.total as u64)?;
        parallel_for!(
            exec,
            0..summary.rows,
            name("spread entries"),
            read(materials, offsets),
            atomic(table),
            |element| {
                let (start, end) = summary.range_of(offsets, element);
                for at in start..end {
                    table[[element, materials[at] as usize]] = at as u64;
                }
            }
        )?;
        Ok(Leaf::columns(table).into_iter().map(Ids::of_bits).collect())
    }

    /// The `element_ids`, and each material's entries.
    #[inline]
    fn by_material(&self, exec: &AnyBackend<'_>) -> IdResult<(Children<'a>, Vec<Ids<'a, u64>>)> {
        let Rows { values: materials, parts } = &self.entries;
        let grouped = Rows::grouped_copy(
            exec,
            materials,
            &sequence(exec, "entries", materials.len(), [0, 1])?,
            self.materials.len(),
        )?;
        let (owners, mut rows, mut next) = (Ids::of_bits(parts.owners(exec)?), Vec::new(), 0);
        for len in grouped.parts.sizes(exec)?.to_vec()? {
            rows.push(picked(exec, &grouped.values, &sequence(exec, "entries", len as usize, [next, 1])?)?);
            next += len as usize;
        }
        let ids = self
            .materials
            .iter()
            .zip(&rows)
            .map(|(material, row)| Ok((&material.name, index_leaf(picked(exec, &owners, row)?))));
        Ok((vec![("element_ids", ids.collect::<Result<_>>()?)], rows))
    }

    /// An array for each material that has the quantity. `rows` lists each one's entries.
    #[inline]
    fn per_material(
        &self,
        exec: &AnyBackend<'_>,
        values: &MaterialValues<'a>,
        rows: &[Ids<'a, u64>],
        all_have_it: bool,
    ) -> Result<Node<'a>> {
        let padded = |column: &Leaf<'a>| {
            if self.form == MatsetForm::Full {
                concatenated(exec, &[column.clone(), zeros(column.dtype(), 1)?])
            } else {
                Ok(column.clone())
            }
        };
        let (columns, mut node) = (values.columns.iter().map(padded).collect::<Result<Vec<_>>>()?, Object::default());
        for ((material, names), row) in self.materials.iter().zip(&values.names).zip(rows) {
            let arrays =
                columns[..names.len()].iter().map(|column| gathered(exec, column, row)).collect::<Result<Vec<_>>>()?;
            match names.is_empty() {
                true if all_have_it => node.insert(&material.name, zeros(DType::Float64, row.len())?),
                true => None,
                false => node.insert(&material.name, components(names, arrays)),
            };
        }
        Ok(node.into())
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

//! The index of a root: what each part of a mesh is, and its path within a domain's tree.

use crate::blueprint::axes::axes_of;
use crate::blueprint::{Node, Object};
use crate::error::{Error, Result};

type Describe = for<'a> fn(&Node<'a>) -> Result<Object<'a>>;

/// The groups of parts that an index lists, in Conduit's order, each with the function that describes one part.
pub(super) const GROUPS: [(&str, Describe); 7] = [
    ("coordsets", coordset),
    ("topologies", |topology| copy(topology, &["type", "coordset"], &["grid_function"])),
    ("matsets", matset),
    ("specsets", specset),
    ("fields", field),
    ("adjsets", |adjset| copy(adjset, &["association", "topology"], &[])),
    ("nestsets", |nestset| copy(nestset, &["association", "topology"], &[])),
];

/// Whether a path can hold this name as one step.
#[inline]
pub(in crate::blueprint::files) fn is_step(name: &str) -> bool {
    !name.contains('/') && !["", ".", ".."].contains(&name)
}

/// The path of a field or the like within its domain.
#[inline]
pub(super) fn part_path(group: &str, name: &str) -> Result<String> {
    if !is_step(name) {
        return Err(Error::bad_data(format!("{group}: a root's paths cannot hold the name {name:?}")));
    }
    Ok(format!("{group}/{name}"))
}

/// Lists every part that any domain has, as the first such domain describes it.
#[inline]
pub(super) fn describe<'a>(domains: &[Node<'a>], mesh_name: &str) -> Result<Object<'a>> {
    let mut index = Object::default();
    for (group, describe) in GROUPS {
        let mut entries = Object::default();
        for (name, part) in domains.iter().filter_map(|domain| domain.child(group)).flat_map(Node::children) {
            if entries.get(&name).is_none() {
                let path = part_path(group, &name)?;
                let mut entry = describe(part).map_err(|error| error.about(&path))?;
                entry.insert("path", format!("{mesh_name}/{path}"));
                entries.insert(name, entry);
            }
        }
        if !entries.is_empty() {
            index.insert(group, entries);
        } else if ["coordsets", "topologies"].contains(&group) {
            return Err(Error::bad_data(format!("a root set needs a mesh with {group}")));
        }
    }
    Ok(index)
}

/// Copies the named text children of `part`.
#[inline]
fn copy<'a>(part: &Node<'a>, required: &[&str], optional: &[&str]) -> Result<Object<'a>> {
    let present = optional.iter().filter(|key| part.child(key).is_some());
    required.iter().chain(present).map(|&key| Ok((key, part.text(key)?))).collect()
}

/// An object with an empty node for each child of `parent`.
#[inline]
fn names(parent: &Node<'_>) -> Node<'static> {
    parent.children().map(|(name, _)| (name, Node::Empty)).collect()
}

#[inline]
fn coordset<'a>(coordset: &Node<'a>) -> Result<Object<'a>> {
    let mut entry = copy(coordset, &["type"], &[])?;
    let (system, axes) = axes_of(coordset).ok_or_else(|| Error::bad_data("its axes are of no coordinate system"))?;
    let axes = axes.into_iter().map(|axis| (axis, Node::Empty)).collect();
    entry.insert("coord_system", Node::from_iter([("axes", axes), ("type", Node::from(system.to_string()))]));
    Ok(entry)
}

#[inline]
fn field<'a>(field: &Node<'a>) -> Result<Object<'a>> {
    let mut entry = copy(field, &[], &["topology", "matset", "association", "basis"])?;
    // Without `values` there is an array or an mcarray for each material, or one array for all.
    let per_material = || field.child("matset_values").map(|all| all.children().next().map_or(all, |(_, first)| first));
    let values = field.child("values").or_else(per_material).ok_or_else(|| Error::bad_data("it has no values"))?;
    entry.insert("number_of_components", values.children().count().max(1));
    Ok(entry)
}

#[inline]
fn matset<'a>(matset: &Node<'a>) -> Result<Object<'a>> {
    let mut entry = copy(matset, &["topology"], &[])?;
    match (matset.child("material_map"), matset.child("materials"), matset.child("volume_fractions")) {
        (Some(map), _, _) => entry.insert("material_map", map.clone()),
        (_, Some(materials), _) => entry.insert("materials", names(materials)),
        (_, _, Some(fractions @ Node::Object(_))) => {
            entry.insert("material_map", fractions.children().map(|(name, _)| name).zip(0_usize..).collect::<Node>())
        }
        _ => return Err(Error::bad_data("it needs a material_map, or volume_fractions for each material")),
    };
    Ok(entry)
}

#[inline]
fn specset<'a>(specset: &Node<'a>) -> Result<Object<'a>> {
    let mut entry = copy(specset, &["matset"], &[])?;
    let materials = specset.child("species_names").or(specset.child("matset_values"));
    let materials = materials.ok_or_else(|| Error::bad_data("it has no matset_values"))?;
    entry.insert("species", materials.children().map(|(name, species)| (name, names(species))).collect::<Node>());
    Ok(entry)
}

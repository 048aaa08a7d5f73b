//! The sets that relate a domain to others: adjsets, and the nestsets of refined grids.

use super::cursor::{Checked, Cursor};
use super::field::ASSOCIATIONS;
use super::{Association, Topology};
use crate::blueprint::backend::AnyBackend;

#[inline]
pub(super) fn check_adjset(exec: &AnyBackend<'_>, at: &Cursor<'_, '_>, topology: &Topology<'_>) -> Checked<()> {
    let (len, things) = match at.child("association")?.one_of(&ASSOCIATIONS)? {
        Association::Vertex => (topology.coordset().len(), "points"),
        Association::Element => (topology.len(), "elements"),
    };
    for group in at.optional("groups").iter().flat_map(Cursor::children) {
        group.child("neighbors")?.integers()?;
        group.optional("values").map(|values| values.ids_below(exec, len, things)).transpose()?;
        group.optional("orientation").map(|orientation| orientation.integers()).transpose()?;
        for window in group.optional("windows").iter().flat_map(Cursor::children) {
            check_window(&window, &["origin", "dims", "ratio"])?;
        }
    }
    Ok(())
}

#[inline]
pub(super) fn check_nestset(at: &Cursor<'_, '_>) -> Checked<()> {
    at.child("association")?.one_of(&ASSOCIATIONS)?;
    at.child("windows")?.children().iter().try_for_each(|window| {
        window.child("domain_id")?.integer()?;
        window.child("domain_type")?.one_of(&[("parent", ()), ("child", ())])?;
        check_window(window, &["ratio"])
    })
}

/// Its `origin`, `dims` and `ratio` give an integer for each of the same axes. They may count in another domain's cells.
#[inline]
fn check_window(window: &Cursor<'_, '_>, required: &[&str]) -> Checked<()> {
    required.iter().try_for_each(|name| window.child(name).map(drop))?;
    let axes = window.child("ratio")?.members()?.len();
    for part in ["origin", "dims", "ratio"].into_iter().filter_map(|name| window.optional(name)) {
        let entries = part.members()?;
        if entries.len() != axes || axes == 0 {
            return part.refuse(format_args!("has {} axes, and the ratio has {axes}", entries.len()));
        }
        entries.iter().try_for_each(|entry| {
            if part.name() == "origin" { entry.integer().map(drop) } else { entry.counts(1).map(drop) }
        })?;
    }
    Ok(())
}

//! Writing a root set.
//!
//! `add_offsets` runs a check and a transform. It and its callers are `#[inline]`, so that only a crate that saves
//! compiles them.

use super::pattern::{escape_braces, escape_percents};
use super::{MAX_DOMAINS, ROOT_KEYS, RootLayout, RootOptions, domain_name, file_of, index};
use crate::blueprint::files::Protocol;
use crate::blueprint::{Node, Object, Topology, domains, generate_offsets};
use crate::disk::{Staged, in_folder};
use crate::error::{Error, ErrorKind, Result};
use crate::exec::Threads;
use std::path::Path;

/// The release of Conduit whose root files these match.
const CONDUIT_VERSION: &str = "0.9.5";

/// A [`RootLayout`], once the number of domains is known.
#[derive(Clone, Copy)]
enum ResolvedLayout {
    OneInRoot,
    AllInRoot,
    FilePerDomain,
    SharedFiles(usize),
}

impl ResolvedLayout {
    #[inline]
    fn choose(options: &RootOptions, domains: usize) -> Result<Self> {
        let fits_root = matches!(options.protocol, Protocol::Json | Protocol::Hdf5);
        Ok(match options.layout {
            RootLayout::RootOnly if !fits_root => {
                return Err(Error::invalid(format!(
                    "a root is JSON or HDF5, so it cannot hold {} domains",
                    options.protocol
                )));
            }
            RootLayout::Files(0) => return Err(Error::invalid("a root set needs at least one file")),
            RootLayout::Auto | RootLayout::RootOnly if fits_root && domains == 1 => Self::OneInRoot,
            RootLayout::RootOnly => Self::AllInRoot,
            RootLayout::Files(files) if files < domains => Self::SharedFiles(files),
            _ => Self::FilePerDomain,
        })
    }

    /// Returns the root's `file_pattern`, `tree_pattern` and `partition_pattern`.
    #[inline]
    fn patterns(self, root_name: &str, folder_name: &str, protocol: Protocol) -> [String; 3] {
        let name = if matches!(self, Self::OneInRoot | Self::AllInRoot) { root_name } else { folder_name };
        let (old, new) = (escape_percents(name), escape_braces(name));
        match self {
            // Conduit expands no pattern that has no map, so braces stay single here.
            Self::OneInRoot => [old, "/".into(), format!("{name}:/")],
            Self::AllInRoot => [old, "/domain_%06d/".into(), format!("{new}:/domain_{{domain:06d}}")],
            Self::FilePerDomain => [
                format!("{old}/domain_%06d.{protocol}"),
                "/".into(),
                format!("{new}/domain_{{domain:06d}}.{protocol}:/"),
            ],
            Self::SharedFiles(_) => [
                format!("{old}/file_%06d.{protocol}"),
                "/domain_%06d".into(),
                format!("{new}/file_{{file:06d}}.{protocol}:/domain_{{domain:06d}}"),
            ],
        }
    }

    /// Conduit counts a file for each domain even when the root holds them all.
    #[inline]
    fn files(self, domains: usize) -> usize {
        if let Self::SharedFiles(files) = self { files } else { domains }
    }
}

#[inline]
pub(in crate::blueprint::files) fn write(mesh: &Node<'_>, path: &Path, options: &RootOptions) -> Result<()> {
    let in_root = |error: Error| error.about(path.display());
    let (root_name, folder_name) = names(path).map_err(in_root)?;
    let domains = numbered_domains(mesh).map_err(in_root)?;
    let count = domains.len();
    let layout = ResolvedLayout::choose(options, count).map_err(in_root)?;
    let patterns = layout.patterns(root_name, folder_name, options.protocol);
    let header = header(&domains, options, layout, patterns).map_err(in_root)?;

    let mut trees = domains.into_iter().map(|domain| Node::from_iter([(&options.mesh_name, domain)])).enumerate();
    let named = |(number, tree)| (domain_name(number), tree);
    let (mut root, mut files) = (Object::default(), Vec::new());
    match layout {
        ResolvedLayout::OneInRoot => {
            root = trees
                .filter_map(|(_, mut tree)| Some((&options.mesh_name, tree.remove(&options.mesh_name)?)))
                .collect();
        }
        ResolvedLayout::AllInRoot => root = trees.map(named).collect(),
        ResolvedLayout::FilePerDomain => files = trees.map(named).collect(),
        ResolvedLayout::SharedFiles(shared) => {
            for file in 0..shared {
                let share = count / shared + usize::from(file < count % shared);
                files.push((format!("file_{file:06}"), trees.by_ref().take(share).map(named).collect()));
            }
        }
    }
    for (key, value) in ROOT_KEYS.into_iter().zip(header) {
        root.insert(key, value);
    }
    write_files(path, &root.into(), &path.with_file_name(folder_name), &files, options.protocol)
}

#[inline]
fn write_files(
    path: &Path,
    root: &Node<'_>,
    folder: &Path,
    files: &[(String, Node<'_>)],
    protocol: Protocol,
) -> Result<()> {
    let write_all = || {
        let mut staged = Staged::default();
        for (name, tree) in files {
            protocol.write(tree, &folder.join(format!("{name}.{protocol}")), &mut staged)?;
        }
        if protocol == Protocol::Hdf5 { protocol } else { Protocol::Json }.write(root, path, &mut staged)?;
        staged.commit()
    };
    if files.is_empty() { write_all() } else { in_folder(folder, write_all) }
}

/// Returns the names of the root and of the folder beside it. A colon is refused, since it ends the file name in
/// `partition_pattern`.
#[inline]
fn names(path: &Path) -> Result<(&str, &str)> {
    let names = || Some((path.file_name()?.to_str()?, path.file_stem()?.to_str()?));
    names()
        .filter(|&(root, folder)| super::is_root(path) && !root.contains(':') && index::is_step(folder))
        .ok_or_else(|| Error::invalid("a root needs a name before .root, in UTF-8 and without a colon"))
}

#[inline]
pub(super) fn cycle(mesh: &Node<'_>) -> Result<Option<u64>> {
    let Some(&first) = domains(mesh)?.first().filter(|first| first.get("state/cycle").is_some()) else {
        return Ok(None);
    };
    let cycle = first.leaf("state/cycle")?;
    match cycle.to_vec::<f64>()?[..] {
        [number] if number >= 0.0 && number.fract() == 0.0 => cycle.scalar().map(Some),
        _ => Err(Error::bad_data("state/cycle must be one whole number, 0 or more")),
    }
}

/// The domains, each with a `state/domain_id` and its offsets. They share the mesh's leaves.
#[inline]
fn numbered_domains<'a>(mesh: &Node<'a>) -> Result<Vec<Node<'a>>> {
    let domains = domains(mesh)?;
    if !(1..=MAX_DOMAINS).contains(&domains.len()) {
        return Err(Error::bad_data(format!("a root set has 1 to {MAX_DOMAINS} domains, not {}", domains.len())));
    }
    let number = |(number, domain): (usize, &Node<'a>)| {
        if domain.child("coordsets").is_none() {
            return Err(Error::bad_data(format!("a root set holds a mesh, but domain {number} has no coordsets")));
        }
        let mut domain = domain.clone();
        if domain.get("state/domain_id").is_none() {
            domain.set("state/domain_id", number as i64)?;
        }
        add_offsets(&mut domain).map(|()| domain)
    };
    domains.into_iter().enumerate().map(number).collect()
}

/// Adds offsets to each topology that has sizes without them, since VisIt would leave out that domain. A topology that
/// is not valid is saved as it is.
#[inline]
fn add_offsets(domain: &mut Node<'_>) -> Result<()> {
    let lacks = |level: &Node<'_>| level.child("sizes").is_some() && level.child("offsets").is_none();
    let topologies = domain.child("topologies").into_iter().flat_map(Node::children);
    let lacking = topologies.filter(|(_, topology)| topology.children().any(|(_, level)| lacks(level)));
    for name in Vec::from_iter(lacking.map(|(name, _)| name.into_owned())) {
        match Topology::new(&Threads, domain, &name).and_then(|topology| generate_offsets(&Threads, &topology)) {
            Ok(complete) => domain.set(&format!("topologies/{name}"), complete.node)?,
            Err(error) if matches!(error.kind(), ErrorKind::InvalidData | ErrorKind::InvalidArgument) => {}
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

/// The values of [`ROOT_KEYS`].
#[inline]
fn header<'a>(
    domains: &[Node<'a>],
    options: &RootOptions,
    layout: ResolvedLayout,
    [file_pattern, tree_pattern, partition_pattern]: [String; 3],
) -> Result<[Node<'a>; 6]> {
    let (name, count, files) = (options.mesh_name.as_str(), domains.len(), layout.files(domains.len()));
    if !index::is_step(name) || ROOT_KEYS.contains(&name) {
        return Err(Error::invalid(format!("a root cannot hold a mesh named {name:?}")));
    }
    let mut state: Node = ["cycle", "time"]
        .into_iter()
        .filter_map(|key| Some((key, domains[0].child("state")?.child(key)?.clone())))
        .collect();
    state.set("path", format!("{name}/state"))?;
    state.set("number_of_domains", count)?;
    state.set("partition_pattern", partition_pattern)?;
    if matches!(layout, ResolvedLayout::FilePerDomain | ResolvedLayout::SharedFiles(_)) {
        state.set("partition_map/file", (0..count).map(|domain| file_of(domain, count, files)).collect::<Vec<_>>())?;
    }
    if !matches!(layout, ResolvedLayout::OneInRoot) {
        state.set("partition_map/domain", (0..count).collect::<Vec<_>>())?;
    }
    let mut index = index::describe(domains, name)?;
    index.insert("state", state);
    Ok([
        Node::from_iter([(name, index)]),
        Node::from_iter([("name", options.protocol.to_string()), ("version", CONDUIT_VERSION.into())]),
        files.into(),
        count.into(),
        file_pattern.into(),
        tree_pattern.into(),
    ])
}

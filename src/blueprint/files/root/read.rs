//! Reading a root set.

use super::index::{GROUPS, part_path};
use super::pattern::{escape_braces, expand_braces, expand_percents};
use super::{MAX_DOMAINS, ROOT_KEYS, domain_name, file_of, is_root};
use crate::blueprint::files::tree_file::TreeFile;
use crate::blueprint::files::{Protocol, input, json, refuse_silo, yaml};
use crate::blueprint::{Node, Object};
use crate::disk;
use crate::error::{Error, Result};
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::fs;
use std::path::Path;

/// The limit on the total length of [`RootIndex::scattered`], since each of those paths is looked up in every domain.
const MAX_SCATTERED_BYTES: usize = 1 << 16;

/// Reads every domain, or only the one of this name.
#[inline]
pub(in crate::blueprint::files) fn read(
    path: &Path,
    mesh_name: Option<&str>,
    only: Option<&str>,
) -> Result<Node<'static>> {
    let in_root = |error: Error| error.about(path.display());
    let mut root = open_root(path)?;
    let set = RootIndex::describe(&mut root, mesh_name).map_err(in_root)?;
    let (mut files, mut latest, mut domains) = (HashMap::new(), None, Object::default());
    for number in (0..set.domains).filter(|&number| only.is_none_or(|name| name == domain_name(number))) {
        let (file_name, tree_path) = set.locate(number).map_err(in_root)?;
        // Windows separates folders by backslashes, which elsewhere can be part of a name.
        let file_path = Some(path.with_file_name(&file_name)).filter(|path| path.exists());
        let file_path = file_path.unwrap_or_else(|| path.with_file_name(file_name.replace('\\', "/")));
        // A root that holds its domains stays readable when it is renamed or copied.
        let file = if set.is_in_root && is_root(&file_path) {
            &mut root
        } else {
            // Each file is parsed once, whatever names lead to it.
            let canonical = fs::canonicalize(&file_path)
                .map_err(|cause| disk::cannot("read", &file_path, cause))
                .map_err(in_root)?;
            // A process may have only so many files open.
            if let Some(earlier) = latest.replace(canonical.clone()).filter(|earlier| *earlier != canonical) {
                files.entry(earlier).and_modify(TreeFile::close);
            }
            match files.entry(canonical) {
                Entry::Occupied(parsed) => parsed.into_mut(),
                Entry::Vacant(new) => new.insert(set.open_file(&file_path).map_err(in_root)?),
            }
        };
        let domain = set.take_domain(file, &tree_path).map_err(in_root)?;
        if domain.children().next().is_none() {
            let (place, name) = (format!("{file_name}:{tree_path}"), &set.name);
            return Err(in_root(Error::bad_data(format!(
                "domain {number}: {place} holds no mesh {name:?}, or an earlier domain's"
            ))));
        }
        domains.insert(domain_name(number), domain);
    }
    Ok(domains.into())
}

/// A root's extension does not tell its protocol, so its first bytes decide.
#[inline]
fn open_root(path: &Path) -> Result<TreeFile> {
    let parse =
        |text: &str| if text.trim_start().starts_with(['{', '/']) { json::parse(text) } else { yaml::parse(text) };
    let tree = match &input::read_front(path, disk::length(path)?.min(4))?[..] {
        b"\x89HDF" => return TreeFile::hdf5(path),
        b"!<<P" => Err(refuse_silo()),
        _ => input::parse(path, parse)?.into_tree(),
    };
    tree.map(TreeFile::Parsed).map_err(|error| error.about(path.display()))
}

#[inline]
fn refuse_protocol(name: &str) -> Error {
    if name.contains("silo") {
        return refuse_silo();
    }
    Error::bad_data(format!("the protocol {name:?} is not supported; have Conduit save the mesh as hdf5 or json"))
}

/// What a root file says about one mesh.
struct RootIndex {
    name: String,
    domains: usize,
    protocol: Option<Protocol>,
    /// Whether the root file itself holds domains.
    is_in_root: bool,
    locator: DomainLocator,
    /// Whether any part is stored at `<mesh name>/<its path in the domain>`, where Conduit stores all of them.
    is_under_name: bool,
    /// For each part that is stored elsewhere: its path in the file's tree, and its path in the domain.
    scattered: Vec<(String, String)>,
}

/// How a root names each domain's file and tree: by a `partition_pattern`, or by the older pair of patterns.
enum DomainLocator {
    Partition { pattern: String, map: HashMap<String, Vec<usize>> },
    Legacy { file_pattern: String, tree_pattern: String, files: usize },
}

impl RootIndex {
    #[inline]
    fn describe(file: &mut TreeFile, mesh_name: Option<&str>) -> Result<Self> {
        let (is_in_root, root) =
            (file.top_objects()?.iter().any(|name| !ROOT_KEYS.contains(&&**name)), &mut Node::default());
        for key in ROOT_KEYS {
            file.take(key)?.map_or(Ok(()), |child| root.set(key, child))?;
        }
        let meshes = root.remove("blueprint_index").ok_or_else(|| Error::bad_data("it has no blueprint_index"))?;
        let (name, index) = choose_mesh(&meshes, mesh_name)?;
        let in_index = |error: Error| error.about(format_args!("blueprint_index/{name}"));
        let domains = match index.get("state/number_of_domains") {
            Some(_) => count(index, "state/number_of_domains").map_err(in_index)?,
            None => count(root, "number_of_trees")?,
        };
        let locator = match index.get("state/partition_pattern") {
            Some(_) => DomainLocator::partition(index, domains).map_err(in_index)?,
            None => DomainLocator::Legacy {
                file_pattern: root.text("file_pattern")?.into(),
                tree_pattern: root.text("tree_pattern")?.into(),
                files: count(root, "number_of_files")?.min(domains),
            },
        };
        let protocol = root.text("protocol/name").ok();
        let protocol = protocol.map(|name| Protocol::named(name).ok_or_else(|| refuse_protocol(name))).transpose()?;
        let mut set = Self {
            name: name.clone(),
            domains,
            protocol,
            is_in_root,
            locator,
            is_under_name: false,
            scattered: Vec::new(),
        };
        set.note_paths(index).map_err(in_index)?;
        Ok(set)
    }

    #[inline]
    fn note_paths(&mut self, index: &Node<'_>) -> Result<()> {
        let mut parts = Vec::from_iter(index.child("state").map(|state| ("state".to_owned(), state)));
        for (group, _) in GROUPS {
            for (name, entry) in index.child(group).into_iter().flat_map(Node::children) {
                parts.push((part_path(group, &name)?, entry));
            }
        }
        for (wanted, entry) in parts {
            let Ok(stored) = entry.text("path") else { continue };
            if stored.strip_prefix(&self.name).and_then(|below| below.strip_prefix('/')) == Some(&wanted) {
                self.is_under_name = true;
            } else {
                self.scattered.push((stored.into(), wanted));
            }
        }
        if self.scattered.iter().map(|(stored, wanted)| stored.len() + wanted.len()).sum::<usize>()
            > MAX_SCATTERED_BYTES
        {
            return Err(Error::bad_data(format!(
                "paths outside the mesh's name pass the limit of {MAX_SCATTERED_BYTES} bytes"
            )));
        }
        Ok(())
    }

    /// Returns the name of a domain's file, and the path of its tree in that file.
    #[inline]
    fn locate(&self, domain: usize) -> Result<(String, String)> {
        match &self.locator {
            DomainLocator::Partition { pattern, map } => {
                let number =
                    |name: &str| map.get(name).map(|numbers| numbers[domain]).or((name == "domain").then_some(domain));
                let expanded = expand_braces(pattern, number)?;
                let (file, tree) = expanded.rsplit_once(':').unwrap_or((&expanded, "/"));
                Ok((file.into(), tree.into()))
            }
            DomainLocator::Legacy { file_pattern, tree_pattern, files } => Ok((
                expand_percents(file_pattern, file_of(domain, self.domains, *files))?,
                expand_percents(tree_pattern, domain)?,
            )),
        }
    }

    #[inline]
    fn open_file(&self, path: &Path) -> Result<TreeFile> {
        self.protocol.map_or_else(|| Protocol::of(path), Ok)?.open(path)
    }

    /// Moves a domain out of its file.
    #[inline]
    fn take_domain(&self, file: &mut TreeFile, tree: &str) -> Result<Node<'static>> {
        let mut take = |path: &str| file.take(&format!("{tree}/{path}")).map(Option::unwrap_or_default);
        let parts: Vec<_> =
            self.scattered.iter().map(|(stored, wanted)| Ok((wanted, take(stored)?))).collect::<Result<_>>()?;
        let mut domain = if self.is_under_name { take(&self.name)? } else { Node::Empty };
        for (wanted, part) in parts.into_iter().filter(|(_, part)| !matches!(part, Node::Empty)) {
            domain.set(wanted, part).map_err(|error| Error::bad_data(error.to_string()))?;
        }
        Ok(domain)
    }
}

impl DomainLocator {
    #[inline]
    fn partition(index: &Node<'_>, domains: usize) -> Result<Self> {
        let mut map = HashMap::new();
        for (key, _) in index.get("state/partition_map").into_iter().flat_map(Node::children) {
            let path = format!("state/partition_map/{key}");
            let numbers = whole_numbers(index, &path)?.filter(|numbers| numbers.len() == domains).ok_or_else(|| {
                Error::bad_data(format!("{path}: expected a whole number, 0 or more, for each of {domains} domains"))
            })?;
            map.insert(key.into(), numbers);
        }
        let pattern = index.text("state/partition_pattern")?;
        // The pattern for one domain in the root is a plain name.
        let is_plain = map.is_empty() && domains == 1 && pattern.ends_with("root:/");
        Ok(Self::Partition { pattern: if is_plain { escape_braces(pattern) } else { pattern.into() }, map })
    }
}

#[inline]
fn choose_mesh<'n>(meshes: &'n Node<'static>, wanted: Option<&str>) -> Result<(String, &'n Node<'static>)> {
    let mut matching = meshes.children().filter(|(name, _)| wanted.is_none_or(|wanted| name == wanted));
    if let (Some((name, index)), None) = (matching.next(), matching.next()) {
        return Ok((name.into(), index));
    }
    let names: Vec<_> = meshes.children().map(|(name, _)| name).collect();
    Err(match wanted {
        _ if names.is_empty() => Error::bad_data("its blueprint_index lists no mesh"),
        Some(wanted) => Error::invalid(format!("it has no mesh {wanted:?}, only {names:?}")),
        None => Error::invalid(format!("it has the meshes {names:?}; name one with load_root")),
    })
}

#[inline]
fn whole_numbers(node: &Node<'_>, path: &str) -> Result<Option<Vec<usize>>> {
    let leaf = node.leaf(path)?;
    let numbers = leaf.to_vec::<i64>()?.into_iter().map(|number| usize::try_from(number).ok());
    Ok(numbers.collect::<Option<_>>().filter(|_| leaf.dtype().is_integer()))
}

/// A number of domains or of files.
#[inline]
fn count(node: &Node<'_>, path: &str) -> Result<usize> {
    match whole_numbers(node, path)?.as_deref() {
        Some(&[count @ 1..=MAX_DOMAINS]) => Ok(count),
        _ => Err(Error::bad_data(format!("{path}: expected a whole number from 1 to the limit of {MAX_DOMAINS}"))),
    }
}

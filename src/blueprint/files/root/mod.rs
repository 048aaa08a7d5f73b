//! Root sets: an index that VisIt opens, and the files of a mesh's domains.

mod index;
mod pattern;
mod read;
mod write;

use super::Protocol;
use crate::blueprint::Node;
use crate::error::Result;
use crate::trace::traced;
pub(super) use index::is_step;
pub(super) use read::read;
use std::path::{Path, PathBuf};
pub(super) use write::write;

const MAX_DOMAINS: usize = 1_000_000;
/// What a root holds besides any domains.
const ROOT_KEYS: [&str; 6] =
    ["blueprint_index", "protocol", "number_of_files", "number_of_trees", "file_pattern", "tree_pattern"];

/// Which files of a root set hold its domains.
///
/// Files other than the root lie beside it, in a folder that has the root's name without `.root`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum RootLayout {
    /// As in Conduit, `RootOnly` for one domain and `FilePerDomain` for several. With a protocol other than JSON or HDF5 it is
    /// always `FilePerDomain`.
    #[default]
    Auto,
    /// The root holds the domain, or all of them. The protocol must be JSON or HDF5.
    RootOnly,
    /// `domain_000000.json` and so on.
    FilePerDomain,
    /// At most this many files, `file_000000.json` and so on, share the domains evenly. If there are enough for every
    /// domain, this is `FilePerDomain`.
    Files(usize),
}

/// How [`save_root`] writes a mesh.
///
/// ```
/// use dualview::blueprint::{Protocol, RootLayout, RootOptions};
///
/// // Binary data, with the domains shared among four files.
/// let options = RootOptions::default().with_protocol(Protocol::ConduitBin).with_layout(RootLayout::Files(4));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct RootOptions {
    mesh_name: String,
    protocol: Protocol,
    layout: RootLayout,
    has_cycle_in_name: bool,
}

impl Default for RootOptions {
    #[inline]
    fn default() -> Self {
        Self {
            mesh_name: "mesh".into(),
            protocol: Protocol::default(),
            layout: RootLayout::default(),
            has_cycle_in_name: true,
        }
    }
}

impl RootOptions {
    /// The mesh's name in the index. The default is `mesh`.
    pub fn with_mesh_name(self, name: impl Into<String>) -> Self {
        Self { mesh_name: name.into(), ..self }
    }

    /// The protocol of the domains' files. The default is JSON. The root itself is HDF5 if they are, and otherwise JSON.
    #[inline]
    pub fn with_protocol(self, protocol: Protocol) -> Self {
        Self { protocol, ..self }
    }

    /// Whether the root's name has the mesh's `state/cycle`. By default it does.
    #[inline]
    pub fn with_cycle_in_name(self, has_cycle_in_name: bool) -> Self {
        Self { has_cycle_in_name, ..self }
    }

    /// Which files hold the domains.
    #[inline]
    pub fn with_layout(self, layout: RootLayout) -> Self {
        Self { layout, ..self }
    }
}

/// Writes a mesh of one or several domains as a root set, and returns the root's path.
///
/// The root is `BASE.cycle_000012.root` if the first domain has a `state/cycle` of 12, and without one `BASE.root`. A
/// domain without a `state/domain_id` is given its position. No file is replaced until all new ones are complete, and
/// the root is replaced last.
///
/// ```
/// use dualview::blueprint::{self, Node, Protocol, RootOptions};
///
/// let mut mesh = Node::default();
/// mesh.set("coordsets/coords/type", "uniform")?;
/// mesh.set("coordsets/coords/dims/i", 3)?;
/// mesh.set("topologies/line", Node::from_iter([("type", "uniform"), ("coordset", "coords")]))?;
/// mesh.set("state/cycle", 12)?;
/// # let folder = tempfile::tempdir().unwrap();
/// let options = RootOptions::default().with_protocol(Protocol::ConduitBin);
/// let root = blueprint::save_root(&mesh, folder.path().join("run"), options)?;
/// assert!(root.ends_with("run.cycle_000012.root"));
/// assert_eq!(blueprint::load(root)?.text("domain_000000/topologies/line/type")?, "uniform");
/// # Ok::<(), dualview::Error>(())
/// ```
///
/// # Errors
///
/// - `InvalidArgument` if the layout does not suit the protocol or asks for no files, or if the base or the mesh's name
///   cannot be used in a root.
/// - `InvalidData` if the mesh lacks something that the index must list, or the protocol cannot hold it.
/// - `Io` if a file cannot be written.
#[doc = crate::error::common_errors!(host_access)]
#[traced]
pub fn save_root(mesh: &Node<'_>, base: impl AsRef<Path>, options: RootOptions) -> Result<PathBuf> {
    let mut path = base.as_ref().as_os_str().to_owned();
    if options.has_cycle_in_name
        && let Some(cycle) = write::cycle(mesh).map_err(|error| error.about(path.display()))?
    {
        path.push(format!(".cycle_{cycle:06}"));
    }
    path.push(".root");
    let path = PathBuf::from(path);
    write(mesh, &path, &options)?;
    Ok(path)
}

/// Reads the mesh called `mesh_name` from a root set. Its domains are `domain_000000`, `domain_000001` and so on, with
/// their leaves on the host.
///
/// ```
#[doc = crate::blueprint::example_setup!(grid)]
/// # let folder = tempfile::tempdir().unwrap();
/// let options = blueprint::RootOptions::default().with_mesh_name("soil");
/// let root = blueprint::save_root(&mesh, folder.path().join("run"), options)?;
/// assert_eq!(blueprint::load_root(root, "soil")?.text("domain_000000/topologies/mesh/type")?, "uniform");
/// # Ok::<(), dualview::Error>(())
/// ```
///
/// # Errors
///
/// - `InvalidArgument` if the root has no mesh of that name.
/// - `Io` if a file cannot be read.
/// - `InvalidData` if a file breaks the rules of its format, or passes one of [the
///   limits](crate::manual::blueprint_files).
/// - `OutOfMemory` if an array does not fit.
#[traced]
pub fn load_root(path: impl AsRef<Path>, mesh_name: &str) -> Result<Node<'static>> {
    read(path.as_ref(), Some(mesh_name), None)
}

#[inline]
pub(super) fn is_root(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| ["root", "blueprint_root"].iter().any(|known| extension.eq_ignore_ascii_case(known)))
}

#[inline]
fn domain_name(number: usize) -> String {
    format!("domain_{number:06}")
}

/// Returns the file that holds a domain. As in Conduit, each file takes a run of domains, and the first files take one
/// more if they do not divide evenly.
#[inline]
fn file_of(domain: usize, domains: usize, files: usize) -> usize {
    let (each, fuller) = (domains / files, domains % files);
    if domain < fuller * (each + 1) { domain / (each + 1) } else { (domain - fuller) / each }
}

//! Root sets: an index that VisIt opens, and the files of a mesh's domains.

mod index;
mod pattern;
mod read;
mod write;

use super::Protocol;
use crate::blueprint::Node;
use crate::error::Result;
use crate::trace::traced;
pub(super) use read::read;
use std::path::{Path, PathBuf};
pub(super) use write::write;

const MAX_DOMAINS: usize = 1_000_000;

/// Which files of a root set hold its domains. Host only.
///
/// Files other than the root lie beside it, in a folder that has its name without `.root`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum RootLayout {
    /// As in Conduit, `RootOnly` for one domain and `FilePerDomain` for several. With a protocol other than JSON it is
    /// always `FilePerDomain`.
    #[default]
    Auto,
    /// The root holds the domain, or all of them. The protocol must be JSON.
    RootOnly,
    /// `domain_000000.json` and so on.
    FilePerDomain,
    /// At most this many files, `file_000000.json` and so on, share the domains evenly. If there are enough for every
    /// domain, this is `FilePerDomain`.
    Files(usize),
}

/// How [`save_root`] writes a mesh. Start from `RootOptions::default()`. Host only.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct RootOptions {
    mesh_name: String,
    protocol: Protocol,
    layout: RootLayout,
}

impl Default for RootOptions {
    fn default() -> Self {
        Self { mesh_name: "mesh".into(), protocol: Protocol::default(), layout: RootLayout::default() }
    }
}

impl RootOptions {
    /// The mesh's name in the index. The default is `mesh`.
    pub fn with_mesh_name(self, name: impl Into<String>) -> Self {
        Self { mesh_name: name.into(), ..self }
    }

    /// The protocol of the domains' files. The default is JSON, and the root itself is always JSON.
    pub fn with_protocol(self, protocol: Protocol) -> Self {
        Self { protocol, ..self }
    }

    /// Which files hold the domains.
    pub fn with_layout(self, layout: RootLayout) -> Self {
        Self { layout, ..self }
    }
}

/// Writes a mesh of one or several domains as a root set, and returns the root's path. Host only.
///
/// The root is `BASE.cycle_000012.root` if the first domain has a `state/cycle` of 12, and without one `BASE.root`. A
/// domain without a `state/domain_id` is given its position. No file is replaced until all are whole, and the root is
/// replaced last.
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
/// If the mesh lacks something that the index names, the options or a name do not suit a root set, and as
/// [`save`](super::save).
#[traced]
pub fn save_root(mesh: &Node<'_>, base: impl AsRef<Path>, options: RootOptions) -> Result<PathBuf> {
    let mut path = base.as_ref().as_os_str().to_owned();
    if let Some(cycle) = write::cycle(mesh).map_err(|error| error.about(path.display()))? {
        path.push(format!(".cycle_{cycle:06}"));
    }
    path.push(".root");
    let path = PathBuf::from(path);
    write(mesh, &path, &options)?;
    Ok(path)
}

/// Reads the mesh of this name from a root set, as [`load`](super::load) reads the only one. Host only.
///
/// # Errors
///
/// If the root has no such mesh, and as `load`.
#[traced]
pub fn load_root(path: impl AsRef<Path>, mesh_name: &str) -> Result<Node<'static>> {
    read(path.as_ref(), Some(mesh_name))
}

pub(super) fn is_root(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("root"))
}

fn domain_name(number: usize) -> String {
    format!("domain_{number:06}")
}

/// Conduit's sharing of domains among files: in order, with any that are left over going to the first files.
fn file_of(domain: usize, domains: usize, files: usize) -> usize {
    let (each, fuller) = (domains / files, domains % files);
    if domain < fuller * (each + 1) { domain / (each + 1) } else { (domain - fuller) / each }
}

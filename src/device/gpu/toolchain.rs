//! Where a vendor's run-time compilers are installed, and loading one.
//!
//! NVRTC and hipRTC have the same calls under different prefixes, so a table describes each: a [`Toolchain`].

use crate::device::library::{builtins_name, file_name, function, search_path};
use libloading::Library;
use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::ffi::c_int;
use std::fmt;
use std::path::{Path, PathBuf};

/// What each of the compiler's calls returns. Zero is success.
pub(super) type Status = c_int;

/// What a compiler may do to float arithmetic.
#[derive(Clone, Copy, PartialEq)]
pub enum Floats {
    /// Each operation is rounded as on the host.
    Exact,
    /// A product and a sum may be rounded once together.
    Fused,
    /// Division, roots and functions may be approximate too, and subnormal numbers may become zero.
    Fast,
}

/// Where to find a vendor's run-time compiler, and how to call it.
pub(crate) struct Toolchain {
    /// The compiler's name in messages.
    pub(crate) name: &'static str,
    /// The prefix of each function's name. It is the library's name too.
    pub(crate) prefix: &'static str,
    /// The major versions that may stand in the name of the library's file, best first. A name with none is tried last.
    pub(crate) generations: &'static [c_int],
    /// Whether the library's version call returns its major version. If not, that is taken from the file's name.
    pub(crate) reports_generation: bool,
    /// Whether a process may try another installation after it has asked one for a [`target`](Self::target).
    pub(crate) can_coexist: bool,
    /// The environment variables that may name an installation's folder. `default_root` is tried after them.
    pub(crate) root_variables: &'static [&'static str],
    pub(crate) default_root: &'static str,
    /// The libraries' folders within an installation.
    pub(crate) library_folders: &'static [&'static str],
    /// The vendor's header, which goes before every source.
    pub(crate) header: &'static str,
    pub(crate) options: fn(architecture: &str, floats: Floats) -> Vec<String>,
    /// Returns the code that an installation can generate for a card, or a sentence that says why it can generate none.
    pub(crate) target: fn(&Installation, architecture: &str) -> Result<CompileTarget, String>,
}

impl Toolchain {
    /// Where the vendor's libraries may be, in order. The first is empty, which stands for the loader's own choice.
    pub(crate) fn folders(&self) -> impl Iterator<Item = PathBuf> {
        let roots = self.root_variables.iter().filter_map(std::env::var_os).filter(|root| !root.is_empty());
        let folders = roots
            .chain([self.default_root.into()])
            .flat_map(|root| self.library_folders.iter().map(move |folder| Path::new(&root).join(folder)));
        std::iter::once(PathBuf::new()).chain(search_path()).chain(folders)
    }

    /// The paths to try, in order, each with the major version in its name.
    pub(super) fn candidates(&self) -> Vec<(PathBuf, c_int)> {
        let versioned = self.generations.iter().map(|&major| (file_name(self.prefix, major), major));
        let names = Vec::from_iter(versioned.chain([(format!("{DLL_PREFIX}{}{DLL_SUFFIX}", self.prefix), 0)]));
        self.folders().flat_map(|folder| names.iter().map(move |(name, major)| (folder.join(name), *major))).collect()
    }
}

/// One copy of a toolchain's library, loaded. `Display` gives its name and version.
pub(crate) struct Installation {
    pub(super) toolchain: &'static Toolchain,
    /// The path as it was given to the loader.
    #[cfg_attr(not(feature = "hip"), expect(dead_code))]
    pub(crate) path: PathBuf,
    pub(super) version: [c_int; 2],
    /// Tells apart libraries that report one version.
    pub(crate) release: c_int,
    library: Library,
    _builtins: Option<Library>,
}

impl Installation {
    pub(super) fn open(toolchain: &'static Toolchain, path: PathBuf, release: c_int) -> Option<Self> {
        let (prefix, [mut major, mut minor]) = (toolchain.prefix, [0; 2]);
        // SAFETY: libraries of these names are the vendor's, whose initialisers are sound and whose header declares
        // the function with this type.
        unsafe {
            let library = Library::new(&path).ok()?;
            type Version = unsafe extern "C" fn(&mut c_int, &mut c_int) -> Status;
            if function::<Version>(&library, &format!("{prefix}Version"))?(&mut major, &mut minor) != 0 {
                return None;
            }
            // The compiler opens this companion by its bare name, which off the loader's path works only if it is
            // already loaded.
            let _builtins = Library::new(path.with_file_name(builtins_name(prefix, [major, minor]))).ok();
            Some(Self { toolchain, path, version: [major, minor], release, library, _builtins })
        }
    }

    /// The function whose name is the toolchain's prefix and then `name`.
    ///
    /// # Safety
    ///
    /// `F` is its type, and it is called only while `self` lives.
    pub(crate) unsafe fn function<F: Copy>(&self, name: &str) -> Option<F> {
        // SAFETY: the caller's promise.
        unsafe { function(&self.library, &[self.toolchain.prefix, name].concat()) }
    }
}

impl fmt::Display for Installation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}.{}", self.toolchain.name, self.version[0], self.version[1])
    }
}

/// The kind of code that a compiler generates for one card.
pub(crate) struct CompileTarget {
    /// The architecture, as the compiler's options spell it.
    pub(crate) architecture: String,
    /// The word in the names of the calls that fetch the code, such as `CUBIN` in `nvrtcGetCUBIN`.
    pub(crate) image: &'static str,
    /// Whether the code is the card's machine code. If not, the driver translates it while loading it.
    pub(crate) is_native: bool,
}

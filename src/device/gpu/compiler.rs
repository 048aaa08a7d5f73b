//! A vendor's run-time compiler, loaded at run time. It needs no driver and no card.
//!
//! NVRTC and hipRTC have the same calls under two prefixes, so a vendor is a table: a [`Toolchain`].

use super::cache;
use crate::error::{Error, ErrorKind, Result};
use libloading::Library;
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::path::{Path, PathBuf};
use std::ptr;

/// Where a vendor's compiler is, and how it is spoken to.
pub(crate) struct Toolchain {
    /// As messages call it.
    pub(crate) name: &'static str,
    /// Starts each symbol, and the library's name after `lib`.
    pub(crate) prefix: &'static str,
    /// The major versions that may follow `.so` in the library's name, best first. A name with none is tried last.
    pub(crate) generations: &'static [c_int],
    /// Whether the library's version call tells its generation. If not, its name has to.
    pub(crate) reports_generation: bool,
    /// The variables that may name an installation, and where it is otherwise.
    pub(crate) root_variables: &'static [&'static str],
    pub(crate) default_root: &'static str,
    /// The libraries' folder within an installation.
    pub(crate) library_folder: &'static str,
    /// The noun in the calls that fetch machine code.
    pub(crate) image: &'static str,
    /// Goes before every source.
    pub(crate) header: &'static str,
    pub(crate) options: fn(architecture: &str, fast_math: bool) -> Vec<String>,
    /// Lists what the library at a path, of a release, can compile for, if it is not to be trusted to refuse the rest.
    pub(crate) architectures: Option<ListArchitectures>,
}

type ListArchitectures = fn(&Path, c_int) -> Option<Vec<String>>;

impl Toolchain {
    /// Where the vendor's libraries may be, in order. The first is empty, which stands for the loader's path.
    pub(crate) fn folders(&self) -> impl Iterator<Item = PathBuf> {
        let roots = self.root_variables.iter().filter_map(std::env::var_os).filter(|root| !root.is_empty());
        let folders = roots.chain([self.default_root.into()]).map(|root| Path::new(&root).join(self.library_folder));
        std::iter::once(PathBuf::new()).chain(folders)
    }

    /// The paths to try, in order, and the generation in each name.
    fn candidates(&self) -> Vec<(PathBuf, c_int)> {
        let versioned = self.generations.iter().map(|&major| (format!("lib{}.so.{major}", self.prefix), major));
        let names = Vec::from_iter(versioned.chain([(format!("lib{}.so", self.prefix), 0)]));
        self.folders().flat_map(|folder| names.iter().map(move |(name, major)| (folder.join(name), *major))).collect()
    }
}

type Program = *mut c_void;
type Status = c_int;
type Strings = *const *const c_char;

/// The pair of calls that fetch one of a program's outputs.
struct Output {
    size: unsafe extern "C" fn(Program, *mut usize) -> Status,
    bytes: unsafe extern "C" fn(Program, *mut u8) -> Status,
}

pub(crate) struct Compiler {
    toolchain: &'static Toolchain,
    version: [c_int; 2],
    release: c_int,
    architectures: Option<Vec<String>>,
    create: unsafe extern "C" fn(*mut Program, *const c_char, *const c_char, c_int, Strings, Strings) -> Status,
    compile: unsafe extern "C" fn(Program, c_int, Strings) -> Status,
    destroy: unsafe extern "C" fn(*mut Program) -> Status,
    describe: unsafe extern "C" fn(Status) -> *const c_char,
    log: Output,
    image: Output,
    /// Keeps the functions above loaded.
    _libraries: (Library, Option<Library>),
}

impl Compiler {
    /// Loads the first compiler that is no newer than `newest_major`: a driver cannot run a later generation's code.
    /// `release` tells apart compilers that report one version.
    pub(crate) fn find(toolchain: &'static Toolchain, newest_major: c_int, release: c_int) -> Result<Self> {
        let Toolchain { name, prefix, root_variables, default_root, .. } = toolchain;
        let mut too_new = None;
        for (path, named) in toolchain.candidates() {
            let Some(compiler) = Self::open(toolchain, &path) else { continue };
            let major = if toolchain.reports_generation { compiler.version[0] } else { named };
            if major > newest_major {
                too_new = Some(major);
                continue;
            }
            let in_part = || {
                Error::new(
                    ErrorKind::Unavailable,
                    format!("{name} is installed only in part: it cannot list its targets"),
                )
            };
            let architectures =
                toolchain.architectures.map(|list| list(&path, release).ok_or_else(in_part)).transpose()?;
            return Ok(Self { release, architectures, ..compiler });
        }
        let variables = root_variables.join(" or ");
        let message = match too_new {
            Some(major) => format!("{name} {major} is too new for the driver: install {name} {newest_major}"),
            None => format!(
                "{name} (lib{prefix}.so) was not found on the loader's path, under {variables}, or in {default_root}"
            ),
        };
        Err(Error::new(ErrorKind::Unavailable, message))
    }

    fn open(toolchain: &'static Toolchain, path: &Path) -> Option<Self> {
        /// # Safety
        ///
        /// `F` is the symbol's type.
        unsafe fn symbol<F: Copy>(library: &Library, prefix: &str, name: &str) -> Option<F> {
            // SAFETY: the caller's promise.
            unsafe { library.get::<F>(format!("{prefix}{name}").as_bytes()) }.ok().map(|symbol| *symbol)
        }
        let prefix = toolchain.prefix;
        // SAFETY: a library of this name is the vendor's, whose initialisers are sound and whose header declares
        // each function with the type that it is given here.
        unsafe {
            let library = Library::new(path).ok()?;
            let output = |noun: &str| {
                let size = symbol(&library, prefix, &format!("Get{noun}Size"))?;
                Some(Output { size, bytes: symbol(&library, prefix, &format!("Get{noun}"))? })
            };
            let version: unsafe extern "C" fn(&mut c_int, &mut c_int) -> Status = symbol(&library, prefix, "Version")?;
            let (mut major, mut minor) = (0, 0);
            if version(&mut major, &mut minor) != 0 {
                return None;
            }
            // The compiler opens this companion by its bare name, which off the loader's path works only if it is
            // already loaded.
            let builtins = Library::new(path.with_file_name(format!("lib{prefix}-builtins.so.{major}.{minor}"))).ok();
            Some(Self {
                toolchain,
                version: [major, minor],
                release: 0,
                architectures: None,
                create: symbol(&library, prefix, "CreateProgram")?,
                compile: symbol(&library, prefix, "CompileProgram")?,
                destroy: symbol(&library, prefix, "DestroyProgram")?,
                describe: symbol(&library, prefix, "GetErrorString")?,
                log: output("ProgramLog")?,
                image: output(toolchain.image)?,
                _libraries: (library, builtins),
            })
        }
    }

    /// Prepares to compile the vendor-neutral `source`.
    pub(super) fn job(&self, source: &str, architecture: &str, fast_math: bool) -> Result<Job<'_>> {
        if self.architectures.as_ref().is_some_and(|known| !known.iter().any(|known| known == architecture)) {
            let message =
                format!("this {} cannot compile for {architecture}: install a later one", self.toolchain.name);
            return Err(Error::new(ErrorKind::Unavailable, message));
        }
        // Diagnostics then count lines as the dumped source does.
        let source = format!("{}\n#line 1\n{source}", self.toolchain.header);
        Ok(Job { compiler: self, source, options: (self.toolchain.options)(architecture, fast_math) })
    }

    fn check(&self, status: Status) -> Result<()> {
        if status == 0 {
            return Ok(());
        }
        // SAFETY: the call gives a static C string for any status.
        let description = unsafe { CStr::from_ptr((self.describe)(status)) }.to_string_lossy();
        Err(Error::new(ErrorKind::Device, format!("{} failed with {description}", self.toolchain.name)))
    }

    /// # Safety
    ///
    /// `program` is alive.
    unsafe fn fetch(&self, program: Program, output: &Output) -> Result<Vec<u8>> {
        let mut size = 0;
        // SAFETY: the caller's promise.
        self.check(unsafe { (output.size)(program, &mut size) })?;
        let mut bytes = vec![0; size];
        if size > 0 {
            // SAFETY: the buffer has the size that the compiler asked for.
            self.check(unsafe { (output.bytes)(program, bytes.as_mut_ptr()) })?;
        }
        Ok(bytes)
    }
}

/// All that decides what the compiler makes.
pub(super) struct Job<'a> {
    compiler: &'a Compiler,
    source: String,
    /// The architecture is one of them.
    options: Vec<String>,
}

impl Job<'_> {
    /// The image's name in the disk cache.
    pub(super) fn key(&self) -> u128 {
        let compiler =
            format!("{} {:?} {}", self.compiler.toolchain.name, self.compiler.version, self.compiler.release);
        cache::digest([&compiler, &self.source].into_iter().chain(&self.options).map(String::as_bytes))
    }

    /// Compiles to machine code. The error holds the compiler's log.
    pub(super) fn run(&self) -> Result<Vec<u8>> {
        let c_string = |text: &String| CString::new(text.as_str()).map_err(|_| Error::invalid("NUL in a kernel"));
        let (compiler, source) = (self.compiler, c_string(&self.source)?);
        let options = self.options.iter().map(c_string).collect::<Result<Vec<_>>>()?;
        let options: Vec<_> = options.iter().map(|option| option.as_ptr()).collect();
        let (mut program, name, none) = (ptr::null_mut(), c"dualview.cpp".as_ptr(), ptr::null());
        // SAFETY: the strings outlive the calls, and the program is used only between its creation and destruction.
        unsafe {
            compiler.check((compiler.create)(&mut program, source.as_ptr(), name, 0, none, none))?;
            let image = match compiler.check((compiler.compile)(program, options.len() as c_int, options.as_ptr())) {
                Ok(()) => compiler.fetch(program, &compiler.image),
                Err(error) => {
                    let log = compiler.fetch(program, &compiler.log).unwrap_or_default();
                    let log = String::from_utf8_lossy(&log);
                    Err(Error::new(error.kind(), format!("{error}:\n{}", log.trim_end_matches(['\0', '\n']))))
                }
            };
            (compiler.destroy)(&mut program);
            image
        }
    }
}

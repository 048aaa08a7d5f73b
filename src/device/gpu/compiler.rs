//! A vendor's run-time compiler, loaded at run time. It needs no driver and no card.

use super::cache;
use super::toolchain::{CompileTarget, Floats, Installation, Status, Toolchain};
use crate::error::{Error, ErrorKind, Result};
use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::ptr;

type Program = *mut c_void;
type Strings = *const *const c_char;

/// The pair of calls that fetch one of a program's outputs.
struct OutputCalls {
    size: unsafe extern "C" fn(Program, *mut usize) -> Status,
    bytes: unsafe extern "C" fn(Program, *mut u8) -> Status,
}

/// An installation, set up for one target.
pub(crate) struct Compiler {
    pub(super) target: CompileTarget,
    create: unsafe extern "C" fn(*mut Program, *const c_char, *const c_char, c_int, Strings, Strings) -> Status,
    compile: unsafe extern "C" fn(Program, c_int, Strings) -> Status,
    destroy: unsafe extern "C" fn(*mut Program) -> Status,
    describe: unsafe extern "C" fn(Status) -> *const c_char,
    log: OutputCalls,
    image: OutputCalls,
    /// Keeps the functions above loaded.
    installation: Installation,
}

impl Toolchain {
    /// Loads the first compiler that makes machine code for `architecture`, or else the first that makes code for the
    /// driver to translate. A driver cannot run the code of a later generation than its own, `newest_major`.
    /// `release` tells apart compilers that report one version.
    ///
    /// The error says what is wrong with each compiler that was found.
    pub(crate) fn compiler_for(
        &'static self,
        architecture: &str,
        newest_major: c_int,
        release: c_int,
    ) -> Result<Compiler> {
        let Self { name, prefix, root_variables, default_root, .. } = self;
        let (mut fallback, mut refusals) = (None, Vec::new());
        let mut refuse = |reason| {
            // Several paths may lead to one library.
            if !refusals.contains(&reason) {
                refusals.push(reason);
            }
        };
        for (path, named) in self.candidates() {
            let Some(found) = Installation::open(self, path, release) else { continue };
            let major = if self.reports_generation { found.version[0] } else { named };
            if major > newest_major {
                refuse(format!("{name} {major} is too new for the driver: install {name} {newest_major}"));
                continue;
            }
            match (self.target)(&found, architecture).and_then(|target| Compiler::new(found, target)) {
                Ok(compiler) if compiler.target.is_native => return Ok(compiler),
                Ok(compiler) => _ = fallback.get_or_insert(compiler),
                Err(reason) => refuse(reason),
            }
            if !self.can_coexist {
                break;
            }
        }
        if refusals.is_empty() {
            let variables = root_variables.join(" or ");
            refusals.push(format!(
                "{name} ({DLL_PREFIX}{prefix}{DLL_SUFFIX}) was not found on the loader's path, under {variables}, or in {default_root}"
            ));
        }
        fallback.ok_or_else(|| Error::new(ErrorKind::Unavailable, refusals.join("; ")))
    }
}

impl Compiler {
    /// Looks up the compiler's functions. The error is a sentence for the user.
    fn new(installation: Installation, target: CompileTarget) -> Result<Self, String> {
        let in_part = format!("{installation} lacks the calls that make {}", target.image);
        // SAFETY: the vendor's header declares each function with the type of its field, and the result keeps them loaded.
        let compiler = || unsafe {
            let output = |noun: &str| {
                let size = installation.function(&format!("Get{noun}Size"))?;
                Some(OutputCalls { size, bytes: installation.function(&format!("Get{noun}"))? })
            };
            Some(Self {
                create: installation.function("CreateProgram")?,
                compile: installation.function("CompileProgram")?,
                destroy: installation.function("DestroyProgram")?,
                describe: installation.function("GetErrorString")?,
                log: output("ProgramLog")?,
                image: output(target.image)?,
                target,
                installation,
            })
        };
        compiler().ok_or(in_part)
    }

    /// Prepares to compile the vendor-neutral `source`.
    pub(super) fn prepare(&self, source: &str, floats: Floats) -> Compilation<'_> {
        let toolchain = self.installation.toolchain;
        // Diagnostics then count lines as the dumped source does.
        let source = format!("{}\n#line 1\n{source}", toolchain.header);
        Compilation { compiler: self, source, options: (toolchain.options)(&self.target.architecture, floats) }
    }

    fn check(&self, status: Status) -> Result<()> {
        if status == 0 {
            return Ok(());
        }
        // SAFETY: the call gives a static C string for any status.
        let description = unsafe { CStr::from_ptr((self.describe)(status)) }.to_string_lossy();
        Err(Error::new(ErrorKind::Device, format!("{} failed with {description}", self.installation)))
    }

    /// # Safety
    ///
    /// `program` is alive.
    unsafe fn fetch(&self, program: Program, output: &OutputCalls) -> Result<Vec<u8>> {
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

/// Everything that determines a compiled kernel, and so its key in the cache.
pub(super) struct Compilation<'a> {
    compiler: &'a Compiler,
    source: String,
    /// These include the architecture.
    options: Vec<String>,
}

impl Compilation<'_> {
    /// The image's name in the disk cache.
    pub(super) fn key(&self) -> u128 {
        let compiler = format!("{} {}", self.compiler.installation, self.compiler.installation.release);
        cache::digest([&compiler, &self.source].into_iter().chain(&self.options).map(String::as_bytes))
    }

    /// Compiles to the target's code. The error holds the compiler's log.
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

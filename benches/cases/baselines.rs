//! The C++ in `benches/baselines/`, compiled for the machine at hand and loaded into this process.

use super::loops::Weights;
use anyhow::{Context, Result, ensure};
use dualview::prelude::*;
use libloading::Library;
use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::path::PathBuf;
use std::process::Command;

/// Compiles a shared library, once. It is never unloaded, since OpenMP's threads outlive every call.
fn compile(compiler: PathBuf, (name, text): (&str, &str), flags: &[&str]) -> Result<&'static Library> {
    static BUILT: Mutex<BTreeMap<String, &Library>> = Mutex::new(BTreeMap::new());
    let (mut built, key) = (BUILT.lock(), format!("{name} {flags:?}"));
    if let Some(library) = built.get(&key) {
        return Ok(library);
    }
    let folder = tempfile::tempdir()?;
    let (source, library) = (folder.path().join(name), folder.path().join("baseline.so"));
    std::fs::write(&source, text)?;
    let mut command = Command::new(&compiler);
    command.args(["-std=c++17", "-O3", "-shared", "-o"]).args([&library, &source]).args(flags);
    let status = command.status().with_context(|| format!("the baselines need {}", compiler.display()))?;
    ensure!(status.success(), "{} could not compile {name}", compiler.display());
    // SAFETY: this is the library that was just built from our own source.
    Ok(built.entry(key).or_insert(Box::leak(Box::new(unsafe { Library::new(library) }?))))
}

fn nvcc(source: (&str, &str), library: &str) -> Result<&'static Library> {
    let root = std::env::var_os("CUDA_HOME").map_or("/usr/local/cuda".into(), PathBuf::from);
    let folder = format!("-Xlinker=-rpath={}", root.join("lib64").display());
    compile(root.join("bin/nvcc"), source, &["-arch=native", "-Xcompiler=-fPIC", "-lcuda", library, &folder])
}

/// The number of worker threads, for `threads` with or without fusion.
pub fn threads_of(exec: &Exec) -> Option<c_int> {
    exec.to_string().trim_start_matches("fused:").strip_prefix("threads:")?.parse().ok()
}

/// It is null on the host.
fn stream_of(exec: &Exec) -> Result<*mut c_void> {
    Ok(DualView::<u8, 0>::zeros("probe", [])?.with_raw(exec, |raw| raw.stream)?)
}

const OPENMP_FLAGS: [&str; 4] = ["-march=native", "-fopenmp", "-fPIC", "-fno-trapping-math"];

/// A struct of a library's functions.
macro_rules! functions {
    ($library:ident { $($(#[$when:meta])? $name:ident($($parameter:ty),*) $(-> $result:ty)?;)* }) => {
        pub struct $library {
            $($(#[$when])? pub $name: unsafe extern "C" fn($($parameter),*) $(-> $result)?,)*
        }

        impl $library {
            fn load(library: &'static Library) -> Result<Self> {
                // SAFETY: these are the signatures in the source, and the library stays loaded.
                Ok(unsafe { Self { $($(#[$when])? $name: *library.get(stringify!($name))?,)* } })
            }
        }
    };
}

functions!(OpenMp {
    triad(c_int, usize, *const f64, *const f64, *mut f64);
    dot(c_int, usize, *const f64, *const f64) -> f64;
    stencil_7(c_int, usize, usize, *const f64, *mut f64);
    lowflow(c_int, usize, usize, *const *const f64, *const *mut f64);
});

impl OpenMp {
    /// One build for each vector width that may be the best.
    pub fn builds() -> Result<Vec<Self>> {
        let source = ("openmp.cpp", include_str!("../baselines/openmp.cpp"));
        let widths: &[&[&str]] = match cfg!(target_arch = "x86_64") {
            true => &[&["-mprefer-vector-width=256"], &["-mprefer-vector-width=512"]],
            false => &[&[]],
        };
        widths
            .iter()
            .map(|&width| Self::load(compile("g++".into(), source, &[&OPENMP_FLAGS, width].concat())?))
            .collect()
    }
}

functions!(Cuda {
    start(*mut c_void);
    card_name(*mut c_char, c_int);
    finish();
    copy(*mut f64, *const f64, usize);
    allocate_pinned(usize) -> *mut f64;
    free_pinned(*mut f64);
    triad(c_int, usize, usize, *const c_void, *const c_void, *mut c_void);
    stencil_27(c_int, c_int, &Weights, *const f64, *mut f64);
    dot(c_int, *const f64, *const f64) -> f64;
    scan(bool, c_int, *const c_void, *mut c_void);
    compact(usize, c_int, *const c_void, *const bool, *mut c_void) -> usize;
    sort(bool, c_int, &[*mut c_void; 2], &[*mut u32; 2]);
    add(c_int, *const *mut f64);
    #[cfg(feature = "linalg")]
    gemm(c_int, *const f64, *const f64, *mut f64);
});

impl Cuda {
    pub const TRIAD_VARIANTS: c_int = 12;
    pub const STENCIL_VARIANTS: c_int = 18;

    pub fn build(exec: &Exec) -> Result<Self> {
        let stream = stream_of(exec)?;
        ensure!(!stream.is_null(), "there are no baselines for {exec}");
        let cuda = Self::load(nvcc(("cuda.cu", include_str!("../baselines/cuda.cu")), "-lcublas")?)?;
        // SAFETY: the stream lives as long as the process.
        unsafe { (cuda.start)(stream) };
        Ok(cuda)
    }

    pub fn card(&self) -> String {
        let mut name = [0; 256];
        // SAFETY: the driver leaves a C string that fits the room.
        unsafe {
            (self.card_name)(name.as_mut_ptr(), name.len() as c_int);
            CStr::from_ptr(name.as_ptr()).to_string_lossy().into()
        }
    }
}

/// A square matrix in compressed rows.
#[repr(C)]
pub struct Matrix {
    pub rows: usize,
    pub entries: usize,
    pub starts: *const u32,
    pub columns: *const u32,
    pub values: *const f64,
}

functions!(Applications {
    start(*mut c_void, c_int);
    lattice(c_int, usize, c_int, *const bool, *const c_void, *mut c_void) -> c_int;
    sparse_rows(c_int, &Matrix, *const f64, *mut f64) -> c_int;
    sparse_best(c_int, &Matrix, *const f64, *mut f64) -> c_int;
    deposit(c_int, c_int, c_int, *const u32, *const f64, *mut f64) -> c_int;
    transpose(c_int, c_int, *const f64, *mut f64) -> c_int;
    bodies(c_int, c_int, *const f32, *mut f32) -> c_int;
    product(c_int, c_int, *const f64, *const f64, *mut f64) -> c_int;
});

impl Applications {
    /// The version in OpenMP for `threads`, or else the one in CUDA, which needs a [`Cuda`] to have been built.
    pub fn build(exec: &Exec) -> Result<&'static Self> {
        let with_header = |source: &str| include_str!("../baselines/applications.h").to_string() + source;
        let threads = threads_of(exec);
        let library = if threads.is_some() {
            let source = with_header(include_str!("../baselines/applications.cpp"));
            compile("g++".into(), ("applications.cpp", &source), &[&OPENMP_FLAGS[..], &["-fno-math-errno"]].concat())?
        } else {
            nvcc(("applications.cu", &with_header(include_str!("../baselines/applications.cu"))), "-lcusparse")?
        };
        let baselines = Box::leak(Box::new(Self::load(library)?));
        // SAFETY: the stream lives as long as the process.
        unsafe { (baselines.start)(stream_of(exec)?, threads.unwrap_or(0)) };
        Ok(baselines)
    }
}

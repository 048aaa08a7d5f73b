//! cuBLAS and cuSOLVER, or rocBLAS and rocSOLVER, loaded at run time, and each stream's handles to them.
//!
//! A new handle takes scalars from the host and computes in the full precision of its type, so never in TF32.

use crate::device::Device;
use crate::device::gpu::{GpuStream, LibraryVersions, Vendor};
use crate::device::library::file_name;
use crate::error::{Error, ErrorKind, Result};
use libloading::Library;
use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::ffi::{c_int, c_void};
use std::path::PathBuf;
use std::sync::OnceLock;

/// The major versions of the BLAS and the solver that suit a card, best first.
fn generations(vendor: Vendor, generation: c_int) -> Vec<[c_int; 2]> {
    match vendor {
        // Each with the oldest compute capability that it runs on. cuBLAS is numbered as CUDA is.
        Vendor::Nvidia(capability) => [([13, 12], 75), ([12, 11], 50)]
            .into_iter()
            .filter_map(|(pair, oldest_card)| (pair[0] <= generation && oldest_card <= capability).then_some(pair))
            .collect(),
        // Any other rocBLAS would load a second runtime. ROCm 6 has rocBLAS 4.
        Vendor::Amd => vec![[generation - 2, 0]],
    }
}

type Handle = *mut c_void;
type Status = c_int;
/// A number, or one of the libraries' enums.
type Int = c_int;
type In = *const c_void;
type Out = *mut c_void;

/// The functions of one library for one precision. Each name stands between a prefix, such as `cublasD`, and a suffix.
pub(super) trait Functions: Sized {
    /// # Safety
    ///
    /// `library` is the vendor's, and stays loaded.
    unsafe fn load(library: &Library, prefix: &str, suffix: &str) -> Option<Self>;
}

macro_rules! functions {
    ($($table:ident { $($field:ident = $name:literal ($($parameter:ty),*);)* })*) => {$(
        pub(super) struct $table {
            $(pub(super) $field: unsafe extern "C" fn($($parameter),*) -> Status,)*
        }

        impl Functions for $table {
            unsafe fn load(library: &Library, prefix: &str, suffix: &str) -> Option<Self> {
                // SAFETY: the caller's promise, and these are the types in the vendor's headers.
                Some(unsafe { Self { $($field: *library.get(format!("{prefix}{}{suffix}", $name).as_bytes()).ok()?,)* } })
            }
        }
    )*};
}

functions! {
    Level3 {
        gemm = "gemm"(Handle, Int, Int, Int, Int, Int, In, In, Int, In, Int, In, Out, Int);
        syrk = "syrk"(Handle, Int, Int, Int, Int, In, In, Int, In, Out, Int);
        trmm = "trmm"(Handle, Int, Int, Int, Int, Int, Int, In, In, Int, In, Int, Out, Int);
        trsm = "trsm"(Handle, Int, Int, Int, Int, Int, Int, In, In, Int, Out, Int);
    }
    RocSolver {
        potrf = "potrf"(Handle, Int, Int, Out, Int, *mut Int);
    }
    CuSolver {
        workspace = "potrf_bufferSize"(Handle, Int, Int, Out, Int, *mut Int);
        potrf = "potrf"(Handle, Int, Int, Out, Int, Out, Int, *mut Int);
    }
}

/// A library's file name, symbol names and status codes.
struct LibraryInfo {
    name: &'static str,
    file: &'static str,
    /// The calls that make a handle, and that set its stream.
    handle_calls: [&'static str; 2],
    /// For `f32` and for `f64`.
    prefixes: [&'static str; 2],
    suffix: &'static str,
    /// The statuses that mean a lack of memory. To NVIDIA, a handle that cannot be made for that reason is "not initialised".
    out_of_memory: &'static [Status],
}

static CUBLAS: LibraryInfo = LibraryInfo {
    name: "cuBLAS",
    file: "cublas",
    handle_calls: ["cublasCreate_v2", "cublasSetStream_v2"],
    prefixes: ["cublasS", "cublasD"],
    suffix: "_v2",
    out_of_memory: &[1, 3],
};
static CUSOLVER: LibraryInfo = LibraryInfo {
    name: "cuSOLVER",
    file: "cusolver",
    handle_calls: ["cusolverDnCreate", "cusolverDnSetStream"],
    prefixes: ["cusolverDnS", "cusolverDnD"],
    suffix: "",
    out_of_memory: &[1, 2],
};
static ROCBLAS: LibraryInfo = LibraryInfo {
    name: "rocBLAS",
    file: "rocblas",
    handle_calls: ["rocblas_create_handle", "rocblas_set_stream"],
    prefixes: ["rocblas_s", "rocblas_d"],
    suffix: "",
    out_of_memory: &[5],
};
/// It takes a handle of the rocBLAS that it is linked to, whose functions are found through it.
static ROCSOLVER: LibraryInfo =
    LibraryInfo { name: "rocSOLVER", file: "rocsolver", prefixes: ["rocsolver_s", "rocsolver_d"], ..ROCBLAS };

/// How a vendor numbers the options. Each pair is indexed by a `bool`.
pub(super) struct Options {
    pub(super) transposed: [c_int; 2],
    pub(super) upper: [c_int; 2],
    pub(super) unit: [c_int; 2],
    pub(super) right: [c_int; 2],
}

static NVIDIA_OPTIONS: Options = Options { transposed: [0, 1], upper: [0, 1], unit: [0, 1], right: [0, 1] };
// The stand-in asserts these of AMD's headers.
static AMD_OPTIONS: Options =
    Options { transposed: [111, 112], upper: [122, 121], unit: [131, 132], right: [141, 142] };

/// One library on one stream. Neither it nor its handle is ever released.
pub(super) struct LoadedLibrary<F> {
    info: &'static LibraryInfo,
    create: unsafe extern "C" fn(*mut Handle) -> Status,
    set_stream: unsafe extern "C" fn(Handle, *mut c_void) -> Status,
    single: F,
    double: F,
    /// Made at the first call. A handle is not for two threads at once.
    handle: Mutex<Option<SendHandle>>,
}

struct SendHandle(Handle);

// SAFETY: any thread may use a handle while its context is current, which `LoadedLibrary::call` sees to.
unsafe impl Send for SendHandle {}

impl<F: Functions> LoadedLibrary<F> {
    fn find(info: &'static LibraryInfo, generation: c_int, folders: &[PathBuf]) -> Option<Self> {
        let LibraryInfo { file, handle_calls: [create, set_stream], prefixes: [single, double], suffix, .. } = *info;
        // SAFETY: a library of this name is the vendor's, whose initialisers are sound and whose header declares each
        // function with the type that it is given here. It is never unloaded.
        folders.iter().find_map(|folder| unsafe {
            let library = Library::new(folder.join(file_name(file, generation))).ok()?;
            let library: &Library = Box::leak(Box::new(library));
            Some(Self {
                info,
                create: *library.get(create).ok()?,
                set_stream: *library.get(set_stream).ok()?,
                single: F::load(library, single, suffix)?,
                double: F::load(library, double, suffix)?,
                handle: Mutex::new(None),
            })
        })
    }

    /// Calls the library's function for `T`, which is `f32` or `f64`. `gpu` must be the stream that this was loaded
    /// for.
    pub(super) fn call<T>(&self, gpu: &GpuStream, name: &str, call: impl FnOnce(&F, Handle) -> Status) -> Result<()> {
        let (_guard, stream, mut kept) = (gpu.select_device()?, gpu.stream(), self.handle.lock());
        let handle = match &*kept {
            Some(handle) => handle.0,
            None => kept.insert(gpu.with_room(|| self.open(stream))?).0,
        };
        self.check(name, call(if size_of::<T>() == size_of::<f32>() { &self.single } else { &self.double }, handle))
    }

    fn open(&self, stream: *mut c_void) -> Result<SendHandle> {
        let mut handle = std::ptr::null_mut();
        // SAFETY: the output is a local. The stream's context is current, and the stream is never destroyed.
        unsafe {
            self.check("start", (self.create)(&mut handle))?;
            self.check("choice of a stream", (self.set_stream)(handle, stream))?;
        }
        Ok(SendHandle(handle))
    }

    fn check(&self, call: &str, status: Status) -> Result<()> {
        if status == 0 {
            return Ok(());
        }
        let kind = if self.info.out_of_memory.contains(&status) { ErrorKind::OutOfMemory } else { ErrorKind::Device };
        Err(Error::new(kind, format!("{}'s {call} failed with status {status}", self.info.name)))
    }
}

pub(super) enum Solver {
    Nvidia(LoadedLibrary<CuSolver>),
    Amd(LoadedLibrary<RocSolver>),
}

/// The libraries on one stream.
pub(super) struct Blas {
    pub(super) level_3: LoadedLibrary<Level3>,
    pub(super) options: &'static Options,
    vendor: Vendor,
    solver_generation: c_int,
    folders: Vec<PathBuf>,
    solver: OnceLock<Option<Solver>>,
}

impl Blas {
    /// The libraries for this stream, if they are installed.
    pub(super) fn of(gpu: &GpuStream) -> Option<&'static Self> {
        static STREAMS: Mutex<BTreeMap<(usize, usize), Option<&Blas>>> = Mutex::new(BTreeMap::new());
        let load = || Some(&*Box::leak(Box::new(Self::find(gpu.library_versions()?)?)));
        *STREAMS.lock().entry((gpu.card_id(), gpu.stream_number())).or_insert_with(load)
    }

    /// Loads the best BLAS that the driver can run on the card.
    fn find(LibraryVersions { vendor, generation, folders }: LibraryVersions) -> Option<Self> {
        let (info, options) = match vendor {
            Vendor::Nvidia(_) => (&CUBLAS, &NVIDIA_OPTIONS),
            Vendor::Amd => (&ROCBLAS, &AMD_OPTIONS),
        };
        generations(vendor, generation).into_iter().find_map(|[generation, solver_generation]| {
            let level_3 = LoadedLibrary::find(info, generation, &folders)?;
            Some(Self {
                level_3,
                options,
                vendor,
                solver_generation,
                folders: folders.clone(),
                solver: OnceLock::new(),
            })
        })
    }

    /// The solver is large, so it is loaded only for a program that factors.
    pub(super) fn solver(&self) -> Option<&Solver> {
        let load = || match self.vendor {
            Vendor::Nvidia(_) => {
                LoadedLibrary::find(&CUSOLVER, self.solver_generation, &self.folders).map(Solver::Nvidia)
            }
            Vendor::Amd => LoadedLibrary::find(&ROCSOLVER, self.solver_generation, &self.folders).map(Solver::Amd),
        };
        self.solver.get_or_init(load).as_ref()
    }
}

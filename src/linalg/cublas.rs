//! cuBLAS and cuSOLVER, loaded at run time, and each stream's handles to them.
//!
//! A new handle takes scalars from the host and computes in the full precision of its type, so never in TF32.

use crate::device::Device;
use crate::device::gpu::{CudaVersions, GpuStream};
use crate::device::library::file_name;
use crate::error::{Error, ErrorKind, Result};
use libloading::Library;
use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::ffi::{c_int, c_void};
use std::path::PathBuf;
use std::sync::OnceLock;

/// The libraries that come with one major version of CUDA.
struct Generation {
    /// CUDA's major version, which is also cuBLAS's.
    cuda: c_int,
    cusolver: c_int,
    /// The oldest compute capability that they run on, as in 75 for sm_75.
    oldest_card: usize,
}

/// Best first.
const GENERATIONS: [Generation; 2] =
    [Generation { cuda: 13, cusolver: 12, oldest_card: 75 }, Generation { cuda: 12, cusolver: 11, oldest_card: 50 }];

type Handle = *mut c_void;
type Status = c_int;
/// A number, or one of the libraries' enums.
type Int = c_int;
type In = *const c_void;
type Out = *mut c_void;

/// The functions of one library for one precision. Each name follows a prefix, such as `cublasD`.
pub(super) trait Functions: Sized {
    /// # Safety
    ///
    /// `library` is the vendor's, and stays loaded.
    unsafe fn load(library: &Library, prefix: &str) -> Option<Self>;
}

macro_rules! functions {
    ($($table:ident { $($field:ident = $name:literal ($($parameter:ty),*);)* })*) => {$(
        pub(super) struct $table {
            $(pub(super) $field: unsafe extern "C" fn($($parameter),*) -> Status,)*
        }

        impl Functions for $table {
            unsafe fn load(library: &Library, prefix: &str) -> Option<Self> {
                // SAFETY: the caller's promise, and these are the types in the vendor's headers.
                Some(unsafe { Self { $($field: *library.get(format!("{prefix}{}", $name).as_bytes()).ok()?,)* } })
            }
        }
    )*};
}

functions! {
    Level3 {
        gemm = "gemm_v2"(Handle, Int, Int, Int, Int, Int, In, In, Int, In, Int, In, Out, Int);
        syrk = "syrk_v2"(Handle, Int, Int, Int, Int, In, In, Int, In, Out, Int);
        trmm = "trmm_v2"(Handle, Int, Int, Int, Int, Int, Int, In, In, Int, In, Int, Out, Int);
        trsm = "trsm_v2"(Handle, Int, Int, Int, Int, Int, Int, In, In, Int, Out, Int);
    }
    Cholesky {
        workspace = "potrf_bufferSize"(Handle, Int, Int, Out, Int, *mut Int);
        potrf = "potrf"(Handle, Int, Int, Out, Int, Out, Int, *mut Int);
    }
}

/// A library's file name, symbol names and status codes.
struct LibraryInfo {
    name: &'static str,
    file: &'static str,
    prefix: &'static str,
    /// Ends the names of the calls that manage a handle.
    suffix: &'static str,
    /// The statuses that mean a lack of memory. A handle that cannot be made for that reason is "not initialised".
    out_of_memory: [Status; 2],
}

static CUBLAS: LibraryInfo =
    LibraryInfo { name: "cuBLAS", file: "cublas", prefix: "cublas", suffix: "_v2", out_of_memory: [1, 3] };
static CUSOLVER: LibraryInfo =
    LibraryInfo { name: "cuSOLVER", file: "cusolver", prefix: "cusolverDn", suffix: "", out_of_memory: [1, 2] };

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
        let LibraryInfo { file, prefix, suffix, .. } = info;
        // SAFETY: a library of this name is the vendor's, whose initialisers are sound and whose header declares each
        // function with the type that it is given here. It is never unloaded.
        folders.iter().find_map(|folder| unsafe {
            let library = Library::new(folder.join(file_name(file, generation))).ok()?;
            let library: &Library = Box::leak(Box::new(library));
            Some(Self {
                info,
                create: *library.get(format!("{prefix}Create{suffix}").as_bytes()).ok()?,
                set_stream: *library.get(format!("{prefix}SetStream{suffix}").as_bytes()).ok()?,
                single: F::load(library, &format!("{prefix}S"))?,
                double: F::load(library, &format!("{prefix}D"))?,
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

/// The libraries on one stream.
pub(super) struct Blas {
    pub(super) level_3: LoadedLibrary<Level3>,
    solver_generation: c_int,
    folders: Vec<PathBuf>,
    solver: OnceLock<Option<LoadedLibrary<Cholesky>>>,
}

impl Blas {
    /// The libraries for this stream, if they are installed.
    pub(super) fn of(gpu: &GpuStream) -> Option<&'static Self> {
        static STREAMS: Mutex<BTreeMap<(usize, usize), Option<&Blas>>> = Mutex::new(BTreeMap::new());
        let load = || Some(&*Box::leak(Box::new(Self::find(gpu.cuda_versions()?)?)));
        *STREAMS.lock().entry((gpu.card_id(), gpu.stream_number())).or_insert_with(load)
    }

    /// Loads the best cuBLAS that the driver can run on the card.
    fn find(CudaVersions { generation: newest, capability, folders }: CudaVersions) -> Option<Self> {
        let suits = |generation: &Generation| generation.cuda <= newest && generation.oldest_card <= capability;
        GENERATIONS.into_iter().filter(suits).find_map(|generation| {
            let level_3 = LoadedLibrary::find(&CUBLAS, generation.cuda, &folders)?;
            Some(Self {
                level_3,
                solver_generation: generation.cusolver,
                folders: folders.clone(),
                solver: OnceLock::new(),
            })
        })
    }

    /// cuSOLVER is large, so it is loaded only for a program that factors.
    pub(super) fn solver(&self) -> Option<&LoadedLibrary<Cholesky>> {
        self.solver.get_or_init(|| LoadedLibrary::find(&CUSOLVER, self.solver_generation, &self.folders)).as_ref()
    }
}

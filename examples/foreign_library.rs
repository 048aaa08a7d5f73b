//! Hands views to a CUDA library that knows nothing of this crate. One loop fills a matrix, cuBLAS updates a block of
//! it, and another loop checks it. All three are queued on one stream, so nothing waits and nothing crosses the bus.
//!
//! It needs an NVIDIA GPU, and cuBLAS 12 or 13 on the loader's path or under `CUDA_HOME`.

use anyhow::{Context, Result, ensure};
use dualview::Raw;
use dualview::prelude::*;
use libloading::Library;
use std::ffi::{c_int, c_void};
use std::path::PathBuf;

type Handle = *mut c_void;
type Status = c_int;
type Ger = unsafe extern "C" fn(
    Handle,
    c_int,
    c_int,
    *const f64,
    *const f64,
    c_int,
    *const f64,
    c_int,
    *mut f64,
    c_int,
) -> Status;

/// The few functions of cuBLAS that are used here, as `cublas_api.h` declares them.
struct Cublas {
    handle: Handle,
    set_stream: unsafe extern "C" fn(Handle, *mut c_void) -> Status,
    ger: Ger,
    destroy: unsafe extern "C" fn(Handle) -> Status,
}

fn check(function: &str, status: Status) -> Result<()> {
    ensure!(status == 0, "{function} failed with status {status}");
    Ok(())
}

impl Cublas {
    /// The newest cuBLAS that starts. It does so on device 0, in the primary context, which dualview uses too.
    fn start() -> Result<Self> {
        let toolkit = PathBuf::from(std::env::var_os("CUDA_HOME").unwrap_or("/usr/local/cuda".into()));
        let mut failures = String::new();
        for name in ["libcublas.so.13", "libcublas.so.12"] {
            for path in [name.into(), toolkit.join("lib64").join(name)] {
                match Self::open(path) {
                    Ok(cublas) => return Ok(cublas),
                    Err(error) => failures += &format!("\n  {error:#}"),
                }
            }
        }
        anyhow::bail!("this example needs cuBLAS, and none could be started:{failures}")
    }

    fn open(path: PathBuf) -> Result<Self> {
        // SAFETY: a library of this name is NVIDIA's, and has functions of these types. It is never unloaded.
        unsafe {
            let library = Box::leak(Box::new(Library::new(path)?));
            let create = library.get::<unsafe extern "C" fn(*mut Handle) -> Status>(b"cublasCreate_v2")?;
            let mut handle = std::ptr::null_mut();
            check("cublasCreate", create(&mut handle))?;
            Ok(Self {
                handle,
                set_stream: *library.get(b"cublasSetStream_v2")?,
                ger: *library.get(b"cublasDger_v2")?,
                destroy: *library.get(b"cublasDestroy_v2")?,
            })
        }
    }

    /// Queues `a += alpha · x yᵀ`.
    ///
    /// # Safety
    ///
    /// All three are on loan from the same stream of device 0.
    unsafe fn add_outer_product(
        &self,
        alpha: f64,
        x: Raw<*const f64, 1>,
        y: Raw<*const f64, 1>,
        a: Raw<*mut f64, 2>,
    ) -> Result<()> {
        ensure!(a.shape == [x.shape[0], y.shape[0]], "the shapes do not match");
        ensure!(a.strides[0] == 1, "cuBLAS takes column-major matrices");
        let [rows, columns, x_step, y_step, column_step] =
            [a.shape[0], a.shape[1], x.strides[0], y.strides[0], a.strides[1]].map(c_int::try_from);
        // SAFETY: the shapes and strides are those of the loans, and work on their stream may outlast them. cuBLAS
        // reads `alpha` before it returns.
        unsafe {
            check("cublasSetStream", (self.set_stream)(self.handle, a.stream))?;
            let status = (self.ger)(
                self.handle,
                rows?,
                columns?,
                &alpha,
                x.pointer,
                x_step?,
                y.pointer,
                y_step?,
                a.pointer,
                column_step?,
            );
            check("cublasDger", status)
        }
    }
}

impl Drop for Cublas {
    fn drop(&mut self) {
        // SAFETY: the handle is not used again.
        unsafe { (self.destroy)(self.handle) };
    }
}

fn main() -> Result<()> {
    // On any other back end the pointers would be the host's.
    let exec = Exec::cuda(0).context("this example needs an NVIDIA GPU")?;
    let cublas = Cublas::start()?;

    let (rows, columns) = (1000, 600);
    let mut a = DualView::<f64, 2>::zeros("a", ([rows, columns], Layout::ColumnMajor))?;
    let mut ramp = DualView::<f64, 1>::zeros("ramp", [rows])?;
    parallel_for!(&exec, a.range(), write(a), |[i, j]| a[[i, j]] = i as f64 - j as f64)?;
    parallel_for!(&exec, 0..rows, write(ramp), |i| ramp[i] = i as f64)?;

    // A slice is lent with its view's strides. Here it is all but the border.
    let (x, y) = (ramp.slice([1..rows - 1])?, ramp.slice([1..columns - 1])?);
    let mut inside = a.slice_mut([1..rows - 1, 1..columns - 1])?;
    inside.with_raw_mut(&exec, |a| {
        // SAFETY: all three are on loan from `exec`.
        x.with_raw(&exec, |x| y.with_raw(&exec, |y| unsafe { cublas.add_outer_product(2.0, x, y, a) })?)?
    })??;

    // These are small integers, so the comparison is exact.
    let wrong = parallel_reduce!(&exec, a.range(), Sum, read(a), |[i, j]| {
        let is_inside = i > 0 && j > 0 && i < rows - 1 && j < columns - 1;
        let added = if is_inside { 2 * i * j } else { 0 };
        (a[[i, j]] != (i + added) as f64 - j as f64) as u64
    })?;
    ensure!(wrong == 0, "{wrong} cells are wrong");
    ensure!(a.transfers() + ramp.transfers() == Transfers::default(), "data crossed the bus");

    // `with_raw_mut` marked the cells as newest on the device, so the host fetches them.
    let cell = a.slice([3..4, 5..6])?.host()?[[0, 0]];
    ensure!(cell == 28.0, "the host sees {cell}, not 28");
    println!("cuBLAS updated {} cells on {exec}, and all are right; {}", (rows - 2) * (columns - 2), a.transfers());
    Ok(())
}

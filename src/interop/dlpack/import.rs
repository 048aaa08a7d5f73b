//! Another library's tensor as a view.

use super::element::{DlpackElement, name_of};
use crate::error::{Error, ErrorKind, Result};
use crate::exec::{Exec, Executor};
use crate::view::{RawParts, Unmanaged, UnmanagedMut, unsigned_strides};
use dlpark::ffi::{DLDevice, DLDeviceType};
use dlpark::{DlpackFlags, Managed, ManagedTensorBase};
use std::ffi::c_void;

/// Returns an executor that runs where a tensor's memory is: that GPU, or all the host's cores.
///
/// ```
/// # use dualview::dlpack::{dlpark::ffi::DLDevice, exec_on};
/// assert!(!exec_on(DLDevice::CPU)?.is_device());
/// # Ok::<(), dualview::Error>(())
/// ```
///
/// # Errors
///
/// `Unavailable` if the GPU cannot be opened, or is neither NVIDIA's nor AMD's.
pub fn exec_on(DLDevice { device_type, device_id }: DLDevice) -> Result<Exec> {
    match (device_type, usize::try_from(device_id)) {
        (DLDeviceType::CPU | DLDeviceType::CUDAHOST | DLDeviceType::ROCMHOST, _) => Ok(Exec::host()),
        (DLDeviceType::CUDA | DLDeviceType::CUDAMANAGED, Ok(ordinal)) => Exec::cuda(ordinal),
        (DLDeviceType::ROCM, Ok(ordinal)) => Exec::hip(ordinal),
        _ => Err(Error::new(
            ErrorKind::Unavailable,
            format!("there is no back end for device {device_id} of DLPack's type {}", device_type.0),
        )),
    }
}

/// Returns the stream to name when asking a producer for a tensor on this device, as in Python's `__dlpack__(stream=..)`.
/// The producer makes it wait for the work that fills the tensor, and every loop on the view follows it. The host has none.
///
/// ```
/// # use dualview::dlpack::{dlpark::ffi::DLDevice, stream_on};
/// assert_eq!(stream_on(DLDevice::CPU)?, None);
/// # Ok::<(), dualview::Error>(())
/// ```
///
/// # Errors
///
/// `Unavailable` if the GPU cannot be opened, or is neither NVIDIA's nor AMD's.
pub fn stream_on(device: DLDevice) -> Result<Option<*mut c_void>> {
    Ok(exec_on(device)?.backend().device().map(|gpu| gpu.stream()))
}

/// Makes a view that reads a tensor. The tensor's deleter is called once the view has ended and its loops have run, or at
/// once if this fails.
///
/// ```
/// # use dualview::{dlpack, prelude::*};
/// let x = std::sync::Arc::new(DualView::from_vec("x", [2], vec![1_u8, 2])?);
/// let tensor: dlpack::Tensor = dlpack::Export::read_only(&Exec::from_env()?, x)?.tensor()?;
/// // SAFETY: nobody can change a read-only export.
/// assert_eq!(unsafe { dlpack::import::<u8, 1>("x", tensor) }?.to_vec()?, [1, 2]);
/// # Ok::<(), dualview::Error>(())
/// ```
///
/// # Safety
///
/// The tensor describes its memory truly. On a GPU, the work that fills it precedes [`stream_on`] or the null stream.
/// Others that hold the cells follow the rules of [`Unmanaged::new`].
///
/// # Errors
///
/// - `InvalidArgument` if the tensor has another type or rank, is malformed or misaligned, or has strides that overlap, run
///   backwards, or are in neither row-major nor column-major order.
/// - `Unavailable` if its GPU cannot be opened, and `Conflict` if its memory is not on that GPU.
#[track_caller]
pub unsafe fn import<T: DlpackElement, const N: usize>(
    label: impl AsRef<str>,
    tensor: Managed<impl ManagedTensorBase + 'static>,
) -> Result<Unmanaged<T, N>> {
    // SAFETY: the caller's promise.
    unsafe { Unmanaged::new(&label, parts_of(label.as_ref(), tensor, false)?) }
}

/// Makes a view that reads and writes a tensor. Once the view has ended and its loops have run, the tensor holds the newest
/// values and its deleter is called. If this fails, the deleter is called at once. [The module](super) has an example.
///
/// # Safety
///
/// The tensor describes its memory truly. On a GPU, the work that fills it precedes [`stream_on`] or the null stream.
/// Others that hold the cells follow the rules of [`UnmanagedMut::new`].
///
/// # Errors
///
/// - `InvalidArgument` if the tensor is read-only, has another type or rank, is malformed or misaligned, or has strides that
///   overlap, run backwards, or are in neither row-major nor column-major order.
/// - `Unavailable` if its GPU cannot be opened, and `Conflict` if its memory is not on that GPU.
#[track_caller]
pub unsafe fn import_mut<T: DlpackElement, const N: usize>(
    label: impl AsRef<str>,
    tensor: Managed<impl ManagedTensorBase + 'static>,
) -> Result<UnmanagedMut<T, N>> {
    // SAFETY: the caller's promise.
    unsafe { UnmanagedMut::new(&label, parts_of(label.as_ref(), tensor, true)?) }
}

fn parts_of<T: DlpackElement, const N: usize>(
    label: &str,
    managed: Managed<impl ManagedTensorBase + 'static>,
    writes: bool,
) -> Result<RawParts<T, N>> {
    let describe = || {
        let malformed = |error| Error::invalid(format!("its tensor is malformed: {error}"));
        let tensor = managed.validate().map_err(malformed)?;
        if tensor.dtype() != T::DTYPE {
            return Err(Error::invalid(format!(
                "its cells are {}, not {}",
                name_of(tensor.dtype()),
                name_of(T::DTYPE)
            )));
        }
        if tensor.ndim() != N {
            return Err(Error::invalid(format!("its tensor has {} axes, not {N}", tensor.ndim())));
        }
        if writes && managed.flags().contains(DlpackFlags::READ_ONLY) {
            return Err(Error::invalid("its tensor is read-only"));
        }
        let (shape, strides) = (
            std::array::from_fn(|axis| tensor.shape()[axis] as usize),
            tensor.strides_or_compact().map_err(malformed)?,
        );
        let shape = (shape, unsigned_strides(shape, std::array::from_fn(|axis| strides[axis]))?);
        let (exec, first) =
            (exec_on(tensor.device())?, tensor.data_ptr().wrapping_byte_add(tensor.byte_offset() as usize).cast());
        Ok(if exec.is_device() { RawParts::on_device(&exec, first, shape) } else { RawParts::on_host(first, shape) })
    };
    let parts = describe().map_err(|error| error.about(format_args!("view {label:?}")))?;
    Ok(parts.with_release(move || drop(managed)))
}

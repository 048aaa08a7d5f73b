//! A view as another library's tensor.

use super::element::DlpackElement;
use crate::device::gpu::GpuStream;
use crate::device::{Device, HIP};
use crate::error::{Error, Result};
use crate::exec::{Executor, Serial};
use crate::trace::traced;
use crate::view::{DualView, Raw};
use dlpark::ffi::{DLDevice, DLDeviceType, DLTensor};
use dlpark::{DlpackFlags, Managed, ManagedTensorBase};
use std::sync::Arc;

/// A view whose memory other libraries can hold as tensors. It stays alive until this and every tensor have been dropped.
///
/// Making one waits for the loops that write the view, so a consumer can use any stream. Before the memory is freed or
/// [taken back](Self::into_view), the library waits for all work on its GPU, since consumers delete tensors that they still
/// have work queued on.
///
/// ```
/// # use dualview::{dlpack, prelude::*};
/// let export = dlpack::Export::new(&Exec::from_env()?, DualView::<f32, 2>::zeros("u", [2, 3])?)?;
/// let tensor: dlpack::Tensor = export.tensor()?;
/// assert_eq!(tensor.validate().unwrap().shape(), [2, 3]);
/// drop(tensor);
/// assert!(export.into_view().is_ok());
/// # Ok::<(), dualview::Error>(())
/// ```
pub struct Export<T: DlpackElement, const N: usize>(Arc<Shared<T, N>>);

struct Shared<T: DlpackElement, const N: usize> {
    /// It is declared before the view, so that it waits before that is dropped.
    card: WaitOnDrop,
    view: Arc<DualView<T, N>>,
    address: usize,
    shape: [i64; N],
    strides: [i64; N],
    flags: DlpackFlags,
}

struct WaitOnDrop(Option<&'static GpuStream>);

impl Drop for WaitOnDrop {
    fn drop(&mut self) {
        // This fails only once the context is lost, which the next wait reports.
        self.0.into_iter().for_each(|gpu| _ = gpu.wait_for_card());
    }
}

fn gpu_of(exec: &impl Executor) -> Option<&'static GpuStream> {
    exec.backend().device()?.gpu()
}

impl<T: DlpackElement, const N: usize> Export<T, N> {
    /// Exports a view for reading and writing, in the memory of the GPU that `exec` runs on, or else in the host's.
    ///
    /// # Errors
    ///
    /// - `Conflict` if the view already has a mirror on another device.
    #[doc = crate::error::common_errors!(host_access)]
    #[traced]
    pub fn new(exec: &impl Executor, mut view: DualView<T, N>) -> Result<Self> {
        let address = |raw: Raw<*mut T, N>| raw.pointer.expose_provenance();
        let address = if gpu_of(exec).is_some() {
            view.with_raw_mut(exec, address)
        } else {
            view.with_raw_mut(&Serial, address)
        }?;
        Self::of(gpu_of(exec), Arc::new(view), address, DlpackFlags::empty())
    }

    /// Exports a view that this program goes on reading. Its tensors are flagged as read-only.
    ///
    /// ```
    /// # use dualview::{dlpack, prelude::*};
    /// let x = std::sync::Arc::new(DualView::from_vec("x", [2], vec![1, 2])?);
    /// let tensor: dlpack::Tensor = dlpack::Export::read_only(&Exec::from_env()?, x.clone())?.tensor()?;
    /// assert_eq!(x.to_vec()?, [1, 2]);
    /// # Ok::<(), dualview::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// - `Conflict` if the view already has a mirror on another device.
    #[doc = crate::error::common_errors!(host_access)]
    #[traced]
    pub fn read_only(exec: &impl Executor, view: Arc<DualView<T, N>>) -> Result<Self> {
        let address = |raw: Raw<*const T, N>| raw.pointer.expose_provenance();
        let address =
            if gpu_of(exec).is_some() { view.with_raw(exec, address) } else { view.with_raw(&Serial, address) }?;
        Self::of(gpu_of(exec), view, address, DlpackFlags::READ_ONLY)
    }

    fn of(
        gpu: Option<&'static GpuStream>,
        view: Arc<DualView<T, N>>,
        address: usize,
        flags: DlpackFlags,
    ) -> Result<Self> {
        gpu.map_or(Ok(()), Device::wait)?;
        let [shape, strides] = [view.shape(), view.strides()].map(|counts| counts.map(|count| count as i64));
        Ok(Self(Arc::new(Shared { card: WaitOnDrop(gpu), view, address, shape, strides, flags })))
    }

    /// Where the tensors' memory is.
    pub fn device(&self) -> DLDevice {
        self.0.card.0.map_or(DLDevice::CPU, |gpu| DLDevice {
            device_type: if HIP.made(gpu) { DLDeviceType::ROCM } else { DLDeviceType::CUDA },
            device_id: gpu.ordinal() as i32,
        })
    }

    /// Makes a tensor, in the versioned or the legacy form. All of them share the view's memory.
    ///
    /// # Errors
    ///
    /// `InvalidArgument` for the legacy form of a read-only export, since that form has no flags.
    pub fn tensor<M: ManagedTensorBase>(&self) -> Result<Managed<M>> {
        unsafe extern "C" fn delete<M: ManagedTensorBase, S>(managed: *mut M) {
            // SAFETY: `tensor` made both from these types, and a deleter is called once.
            drop(unsafe { Arc::from_raw(Box::from_raw(managed).manager_ctx().cast_const().cast::<S>()) });
        }

        let Shared { view, address, shape, strides, flags, .. } = &*self.0;
        let tensor = DLTensor {
            // The protocol asks that an empty tensor have no data.
            data: std::ptr::with_exposed_provenance_mut(if view.is_empty() { 0 } else { *address }),
            device: self.device(),
            ndim: N as i32,
            dtype: T::DTYPE,
            shape: shape.as_ptr().cast_mut(),
            strides: strides.as_ptr().cast_mut(),
            byte_offset: 0,
        };
        let context = Arc::into_raw(Arc::clone(&self.0)).cast_mut().cast();
        let mut managed = Box::new(M::from_parts(tensor, context, Some(delete::<M, Shared<T, N>>)));
        // SAFETY: the flags do not claim a copy. The context keeps the cells, the shape and the strides alive.
        let managed = unsafe {
            managed.set_flags_unchecked(*flags);
            Managed::from_raw(Box::into_raw(managed)).expect("it has this build's version")
        };
        let lost =
            || Error::invalid(format!("view {:?} is read-only, which a legacy DLPack tensor cannot say", view.label()));
        if managed.flags() == *flags { Ok(managed) } else { Err(lost()) }
    }

    /// Takes the view back, with all that consumers have written.
    ///
    /// # Errors
    ///
    /// It returns itself while a consumer holds a tensor, or while the program has another `Arc` of a read-only view.
    pub fn into_view(self) -> Result<DualView<T, N>, Self> {
        let shared = Arc::try_unwrap(self.0).map_err(Self)?;
        Arc::try_unwrap(shared.view).map_err(|view| Self(Arc::new(Shared { view, ..shared })))
    }
}

impl<T: DlpackElement, const N: usize> std::fmt::Debug for Export<T, N> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Export").field(&self.0.view).finish()
    }
}

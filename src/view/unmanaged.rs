//! Views over raw pointers, which can live from one call of a foreign program to the next.

use super::buffer::DeviceBuffer;
use super::dual_slice::deref_to_dual_slice;
use super::foreign::IntoStrides;
use super::placement::Placement;
use super::{Arrangement, DualSlice, ErasedSlice};
use crate::coherence::Side;
use crate::device::{Device, DevicePtr, card_that_holds};
use crate::element::Element;
use crate::error::{Error, ErrorKind, Result};
use crate::exec::Executor;
use crate::trace::traced;
use std::ffi::c_void;
use std::marker::PhantomData;

/// An array that another program owns: where its first cell is, and how the others lie. [`Unmanaged`] and
/// [`UnmanagedMut`] make a view of it.
///
/// ```
/// # use dualview::{RawParts, Unmanaged};
/// let cells = vec![1.5, 2.5];
/// let parts = RawParts::on_host(cells.as_ptr(), [2]).with_release(move || drop(cells));
/// // SAFETY: the cells live until the release, and nothing changes them.
/// assert_eq!(unsafe { Unmanaged::new("x", parts) }?.to_vec()?, [1.5, 2.5]);
/// # Ok::<(), dualview::Error>(())
/// ```
#[must_use]
pub struct RawParts<T, const N: usize> {
    first: *const T,
    arrangement: Arrangement<N>,
    side: Side,
    device: Option<&'static dyn Device>,
    stream: *mut c_void,
    release: Option<Box<dyn Send>>,
}

struct CallOnDrop<F: FnOnce()>(Option<F>);

impl<F: FnOnce()> Drop for CallOnDrop<F> {
    fn drop(&mut self) {
        self.0.take().into_iter().for_each(|callback| callback());
    }
}

impl<T: Element, const N: usize> RawParts<T, N> {
    /// An array in host memory.
    pub fn on_host(first: *const T, shape: impl IntoStrides<N>) -> Self {
        let (arrangement, stream) = (shape.arrangement(), std::ptr::null_mut());
        Self { first, arrangement, side: Side::Host, device: None, stream, release: None }
    }

    /// An array in the memory of the device that `exec` runs on. That of the emulated device is ordinary host memory.
    pub fn on_device(exec: &impl Executor, first: *const T, shape: impl IntoStrides<N>) -> Self {
        Self { side: Side::Device, device: exec.backend().device(), ..Self::on_host(first, shape) }
    }

    /// Names the `cudaStream_t` or `hipStream_t` on which the owner of device memory works. The default is the null stream.
    pub fn with_stream(self, stream: *mut c_void) -> Self {
        Self { stream, ..self }
    }

    /// Has `release` called exactly once, on any thread: when the view has ended and no loop uses the memory any more, or
    /// when no view is made of it.
    pub fn with_release(self, release: impl FnOnce() + Send + 'static) -> Self {
        Self { release: Some(Box::new(CallOnDrop(Some(release)))), ..self }
    }

    /// Checks the first and the last cell against what the driver knows of them.
    fn check_residence(&self, placement: &Placement) -> Result<()> {
        let wrong = |message: String| Err(Error::new(ErrorKind::Conflict, message));
        if self.side == Side::Device && self.device.is_none() {
            return Err(Error::invalid("it is said to be on a device, but the executor has none"));
        }
        let cells = [self.first, self.first.wrapping_add(placement.span().saturating_sub(1))];
        cells.into_iter().filter(|_| placement.len() > 0).try_for_each(|cell| {
            match self.device.and_then(<dyn Device>::gpu) {
                None => card_that_holds(cell.addr()).map_or(Ok(()), |card| {
                    wrong(format!("its cell at {cell:p} is on GPU {card}, and not on the host"))
                }),
                Some(gpu) => match gpu.locate(cell.addr()) {
                    None => wrong(format!("its cell at {cell:p} is not in the memory of {gpu}, or of any other GPU")),
                    Some(found) if found.card == gpu.ordinal() || found.is_shared => Ok(()),
                    Some(found) => wrong(format!("its cell at {cell:p} is on GPU {}, and not on {gpu}", found.card)),
                },
            }
        })
    }

    /// # Safety
    ///
    /// As [`UnmanagedMut::new`], or as [`Unmanaged::new`] if the view is never written.
    unsafe fn into_slice(self, label: &str) -> Result<(ErasedSlice, Side)> {
        let placement = self
            .arrangement
            .place(self.first)
            .and_then(|placement| self.check_residence(&placement).map(|()| placement));
        let placement = placement.map_err(|error| error.about(format_args!("view {label:?}")))?;
        // SAFETY: the caller's promise covers the cells and the stream, and each view hands its cells back when it ends.
        let slice = unsafe {
            match self.device {
                None => ErasedSlice::on_foreign_host(label, placement, self.first),
                Some(device) => ErasedSlice::foreign(label, placement, size_of::<T>(), |storage| {
                    storage.with_device(DeviceBuffer::foreign(
                        device,
                        DevicePtr(self.first.expose_provenance()),
                        self.stream,
                    ))
                }),
            }
        };
        slice.storage.lock().state.release = self.release;
        slice.order_with_owner(false).map(|()| (slice, self.side))
    }
}

/// A view that reads another program's array, on the host or on a device. It is Kokkos's unmanaged view of `const` cells.
///
/// It is an [`UnmanagedMut`] that loops cannot write. It follows the same rules, but is marked as changed only whole, and is
/// ended by dropping it.
///
/// ```
/// # use dualview::{RawParts, Unmanaged, algorithms::sum, prelude::*};
/// let (exec, mut cells) = (Exec::from_env()?, [1, 2, 3]);
/// let first = cells.as_mut_ptr();
/// // SAFETY: the array outlives the view, and changes only between `sync_host` and `modify_host`.
/// let mut x = unsafe { Unmanaged::new("x", RawParts::on_host(first, [3])) }?;
/// assert_eq!(sum(&exec, &x, ..)?, 6);
/// x.sync_host()?;
/// unsafe { first.write(10) };
/// x.modify_host()?;
/// assert_eq!(sum(&exec, &x, ..)?, 15);
/// # Ok::<(), dualview::Error>(())
/// ```
pub struct Unmanaged<T, const N: usize> {
    slice: ErasedSlice,
    /// Where the owner's memory is. `None` once the cells have been handed back.
    owner: Option<Side>,
    cells: PhantomData<T>,
}

/// A view that reads and writes another program's array, on the host or on a device. It is Kokkos's unmanaged view.
///
/// The array is one of the view's two mirrors, and the library allocates the other if it is needed. So cells can stay on a
/// GPU from one call to the next. The owner and the view take turns:
///
/// | the owner's memory | before the owner reads or writes it | after the owner has written it |
/// |---|---|---|
/// | on the host | [`sync_host`](DualSlice::sync_host) | [`modify_host`](DualSlice::modify_host) |
/// | on a device | [`sync_device`](DualSlice::sync_device) | [`modify_device`](DualSlice::modify_device) |
///
/// On a GPU those two order the owner's stream with the loops, so neither side needs a fence. Each also works on a slice.
/// Dropping the view copies any newer cells to the owner and waits for its loops. [`finish`](Self::finish) does the same,
/// and can report an error.
///
/// ```
/// # use dualview::{RawParts, UnmanagedMut, prelude::*};
/// let (exec, mut cells) = (Exec::from_env()?, [1.0, 2.0]);
/// // SAFETY: the array outlives the view, and is not used meanwhile.
/// let mut x = unsafe { UnmanagedMut::new("x", RawParts::on_host(cells.as_mut_ptr(), [2])) }?;
/// for _ in 0..3 {
///     parallel_for!(&exec, 0..2, write(x), |i| x[i] *= 2.0)?;
/// }
/// x.finish()?;
/// assert_eq!(cells, [8.0, 16.0]);
/// # Ok::<(), dualview::Error>(())
/// ```
pub struct UnmanagedMut<T, const N: usize> {
    slice: ErasedSlice,
    /// Where the owner's memory is. `None` once the cells have been handed back.
    owner: Option<Side>,
    cells: PhantomData<T>,
}

deref_to_dual_slice!(Unmanaged<T, N>);
deref_to_dual_slice!(UnmanagedMut<T, N>, mut);

macro_rules! unmanaged {
    ($view:ident, $uses:literal) => {
        impl<T: Element, const N: usize> $view<T, N> {
            /// Makes a view of the array, without a copy. Its loops follow all that is now queued on the owner's stream.
            ///
            /// # Safety
            ///
            /// - The cells hold valid values of `T`. They and the owner's stream stay alive until the view ends.
            #[doc = concat!("- Meanwhile anything else ", $uses, " a cell only after a sync of that cell to the owner's side, and before the")]
            ///   view's next use of it. Work on the owner's stream need only be queued by then. A change is followed by `modify_host`
            ///   or `modify_device`.
            ///
            /// # Errors
            ///
            /// - `InvalidArgument` if the pointer is null or misaligned, if strides overlap or are out of order, or if the array is
            ///   said to be on a device and the executor has none.
            /// - `Conflict` if a GPU's driver knows that the memory lies elsewhere than was said.
            /// - `Device` if the GPU's driver fails.
            #[traced]
            pub unsafe fn new(label: impl AsRef<str>, parts: RawParts<T, N>) -> Result<Self> {
                // SAFETY: the caller's promise.
                let (slice, side) = unsafe { parts.into_slice(label.as_ref()) }?;
                Ok(Self { slice, owner: Some(side), cells: PhantomData })
            }

            /// Names another stream as the owner's, for the calls of `sync_device` and `modify_device` that follow.
            ///
            /// # Safety
            ///
            /// It is a stream of the card that holds the array, and stays alive until it is replaced or the view ends.
            pub unsafe fn set_stream(&mut self, stream: *mut c_void) {
                // SAFETY: the caller's promise.
                self.slice.storage.lock().device_mirror().into_iter().for_each(|mirror| unsafe { mirror.set_owners_stream(stream) });
            }
        }

        impl<T, const N: usize> Drop for $view<T, N> {
            fn drop(&mut self) {
                self.owner.into_iter().for_each(|side| self.slice.hand_back_in_drop(side));
            }
        }
    };
}

unmanaged!(Unmanaged, "writes");
unmanaged!(UnmanagedMut, "reads or writes");

impl<T: Element, const N: usize> Unmanaged<T, N> {
    /// Says that the owner has changed its array in host memory, so that a device fetches the cells again.
    ///
    /// # Errors
    ///
    /// `Conflict` if the owner's memory is on a device.
    #[traced]
    pub fn modify_host(&mut self) -> Result<()> {
        self.modify(Side::Host)
    }

    /// Says that the owner has changed its array in device memory, or has queued work on its stream that does.
    ///
    /// # Errors
    ///
    /// - `Conflict` if the owner's memory is on the host.
    /// - `Device` if the GPU's driver fails.
    #[traced]
    pub fn modify_device(&mut self) -> Result<()> {
        self.modify(Side::Device)
    }

    /// If the other side could be newer, a sync would write to the owner's memory.
    fn modify(&self, side: Side) -> Result<()> {
        let wrong = || {
            self.slice.add_context(Error::new(
                ErrorKind::Conflict,
                "it is read-only, and its owner's memory is on the other side",
            ))
        };
        if self.owner == Some(side) { self.slice.modify(side) } else { Err(wrong()) }
    }
}

impl<T: Element, const N: usize> UnmanagedMut<T, N> {
    /// Ends the view. When it returns, the owner's memory holds the newest values, and no loop is using it.
    ///
    /// # Errors
    ///
    #[doc = crate::error::common_errors!(host_access)]
    #[traced]
    pub fn finish(mut self) -> Result<()> {
        self.owner.take().map_or(Ok(()), |side| self.slice.hand_back(side))?;
        let device = self.slice.storage.lock().device();
        device.map_or(Ok(()), |device| device.wait())?;
        self.slice.report_faults()
    }
}

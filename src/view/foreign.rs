//! What borrowed and unmanaged views share: a storage one of whose mirrors is memory that the library does not own.

use super::ErasedSlice;
use super::buffer::HostBuffer;
use super::dual_view::check_cells;
use super::placement::Placement;
use super::storage::Storage;
use crate::coherence::Side;
use crate::element::Element;
use crate::error::{Error, Result};
use crate::range::Layout;
use crate::trace::permit_transfers;
use sealed::Arrangement;
use std::io::Write;
use std::sync::Arc;

/// How an array lies in memory that a view does not own.
///
/// | argument | cells |
/// |---|---|
/// | `shape` | dense and row-major |
/// | `(shape, layout)` | dense, in that layout |
/// | `(shape, strides)` | cell `[i, j]` is `i * strides[0] + j * strides[1]` cells after the first |
///
/// Strides may leave gaps, which are never touched. They must grow or shrink from the first axis to the last, so that each
/// steps over all cells of the faster axes. That order is the view's layout. The trait is sealed.
///
/// ```
/// # use dualview::prelude::*;
/// // Fortran's `a(3, 2)`, less its last row.
/// let a = [11, 21, 0, 12, 22, 0];
/// dualview::scope(|scope| {
///     let a = scope.borrow("a", ([2, 2], [1, 3]), &a)?;
///     assert_eq!((a.layout(), a.to_vec()?), (Layout::ColumnMajor, vec![11, 12, 21, 22]));
///     Ok(())
/// })?;
/// # Ok::<(), dualview::Error>(())
/// ```
pub trait IntoStrides<const N: usize>: sealed::Sealed<N> {}

impl<const N: usize> IntoStrides<N> for [usize; N] {}
impl<const N: usize> IntoStrides<N> for ([usize; N], Layout) {}
impl<const N: usize> IntoStrides<N> for ([usize; N], [usize; N]) {}

pub(crate) mod sealed {
    use crate::range::Layout;

    #[derive(Clone, Copy)]
    pub enum Arrangement<const N: usize> {
        Dense([usize; N], Layout),
        Strided([usize; N], [usize; N]),
    }

    pub trait Sealed<const N: usize> {
        fn arrangement(self) -> Arrangement<N>;
    }

    impl<const N: usize> Sealed<N> for [usize; N] {
        fn arrangement(self) -> Arrangement<N> {
            Arrangement::Dense(self, Layout::RowMajor)
        }
    }

    impl<const N: usize> Sealed<N> for ([usize; N], Layout) {
        fn arrangement(self) -> Arrangement<N> {
            Arrangement::Dense(self.0, self.1)
        }
    }

    impl<const N: usize> Sealed<N> for ([usize; N], [usize; N]) {
        fn arrangement(self) -> Arrangement<N> {
            Arrangement::Strided(self.0, self.1)
        }
    }
}

impl<const N: usize> Arrangement<N> {
    /// Checks the shape, the strides, and the address of the first cell.
    pub(super) fn place<T: Element>(self, first: *const T) -> Result<Placement> {
        const { check_cells::<T, N>() };
        let placement = match self {
            Self::Dense(shape, layout) => Placement::dense(&shape, layout, size_of::<T>()),
            Self::Strided(shape, strides) => Placement::strided(&shape, &strides, size_of::<T>()),
        }?;
        match first {
            _ if placement.len() == 0 => Ok(placement),
            _ if first.is_null() => Err(Error::invalid("its pointer is null")),
            _ if !first.is_aligned() => {
                Err(Error::invalid(format!("its pointer {first:p} is not aligned to {} bytes", align_of::<T>())))
            }
            _ => Ok(placement),
        }
    }
}

/// The strides of another library's array, which may be negative.
pub(crate) fn unsigned_strides<const N: usize>(shape: [usize; N], strides: [i64; N]) -> Result<[usize; N]> {
    if !shape.contains(&0) && (0..N).any(|axis| strides[axis] < 0 && shape[axis] > 1) {
        return Err(Error::invalid(format!("the strides {strides:?} run backwards")));
    }
    Ok(strides.map(|stride| stride.unsigned_abs() as usize))
}

impl ErasedSlice {
    /// A whole view, whose first mirror `attach` adds. An empty one gets none, since its pointer may be anything.
    pub(super) fn foreign(
        label: &str,
        placement: Placement,
        cell_bytes: usize,
        attach: impl FnOnce(Storage) -> Storage,
    ) -> Self {
        let storage = Storage::new(label.into(), &placement, cell_bytes);
        Self { storage: Arc::new(if placement.len() == 0 { storage } else { attach(storage) }), placement }
    }

    /// # Safety
    ///
    /// The cells are initialised, and no one else writes them until [`Self::hand_back`]. If the view can be written, no one
    /// else reads them either.
    pub(super) unsafe fn on_foreign_host<T>(label: &str, placement: Placement, first: *const T) -> Self {
        Self::foreign(label, placement, size_of::<T>(), |storage| {
            storage.with_host(HostBuffer::foreign(first.cast_mut().cast()))
        })
    }

    /// Runs any loops that are queued on a whole foreign view, and copies its newer cells to the owner's side. The library
    /// then leaves host memory alone until the view is used again, even if this fails.
    pub(super) fn hand_back(&self, side: Side) -> Result<()> {
        let whole = self.storage_boxes();
        // A fault spoils only some cells, so the others go back first.
        self.storage.lock().sync(side, &whole, &whole).map_err(|error| self.add_context(error))
    }

    /// [`Self::hand_back`] where no error can be returned. A fault that nobody receives is printed anyway.
    pub(super) fn hand_back_in_drop(&self, side: Side) {
        if let Err(error) = permit_transfers(|| self.hand_back(side)) {
            // `eprintln!` would panic if the stream is closed.
            _ = writeln!(std::io::stderr(), "dualview: the newest cells did not reach their owner: {error}");
        }
    }

    /// If the device mirror is foreign, makes its owner's stream wait for our work, or else ours for the owner's. An owner
    /// that is next is first given any fault.
    pub(super) fn order_with_owner(&self, owner_is_next: bool) -> Result<()> {
        match self.storage.lock().device_mirror().filter(|mirror| mirror.is_foreign()) {
            Some(mirror) => mirror.order_with_owner(owner_is_next).map_err(|error| self.add_context(error))?,
            None => return Ok(()),
        }
        if owner_is_next { self.report_faults() } else { Ok(()) }
    }
}

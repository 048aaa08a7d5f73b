//! A numeric leaf: how it is created, and how its numbers are read and written in their own type.

use super::shared_array::SharedArray;
use super::{DType, with_type};
use crate::algorithms::{self, Scalar};
use crate::error::{Error, Result};
use crate::prelude::*;
use crate::trace::traced;
use crate::view::{Slice, host_is_full};
use std::fmt;

/// An array of numbers in a [`Node`](super::Node). It holds the cells of a view, so they may be on the host or on a
/// device.
///
/// | from | the leaf |
/// |---|---|
/// | `DualView<T, N>` | owns the view, whose cells it lists in memory order |
/// | `&DualView<T, N>` | borrows the cells, as Conduit's `set_external` does |
/// | a [`Slice`] or `&DualSlice` of rank 1 | borrows the cells, with any stride |
/// | a number, an array or a `Vec` | owns a new view on the host |
///
/// None of these copies a view, and nor does `clone`. Like a `Cow`, a leaf that is borrowed or shared with a clone
/// takes a copy of its own before it is first written, so writing never changes another leaf or a borrowed view.
///
/// ```
/// use dualview::blueprint::Leaf;
/// use dualview::prelude::*;
///
/// let exec = Exec::from_env()?;
/// let points = DualView::from_vec("points", [2, 3], vec![0.0_f32, 1.0, 2.0, 3.0, 4.0, 5.0])?;
/// let leaf = Leaf::from(points.index_axis(1, 2)?);
/// let z = leaf.accessor::<f64>(&exec)?;
/// assert_eq!(parallel_reduce!(&exec, 0..z.len(), Sum, read(z), |n| z[n] * z[n])?, 29.0);
/// assert_eq!(leaf.max::<i32>(&exec)?, 5);
/// # Ok::<(), dualview::Error>(())
/// ```
#[derive(Clone)]
pub struct Leaf<'a> {
    pub(super) dtype: DType,
    pub(crate) array: SharedArray<'a>,
}

impl<'a> Leaf<'a> {
    /// Returns one leaf for each column of a view, without a copy. From a row-major view, these are Conduit's
    /// interleaved components.
    ///
    /// ```
    /// # use dualview::{blueprint::Leaf, prelude::*};
    /// let xy = Leaf::columns(DualView::from_vec("points", [2, 2], vec![0.0, 1.0, 2.0, 3.0])?);
    /// assert_eq!(xy[1].to_vec::<f64>()?, [1.0, 3.0]);
    /// # Ok::<(), dualview::Error>(())
    /// ```
    pub fn columns<T: Scalar>(view: DualView<T, 2>) -> Vec<Self> {
        SharedArray::columns(view).into_iter().map(Self::of::<T>).collect()
    }

    fn of<T: Scalar>(array: SharedArray<'a>) -> Self {
        Self { dtype: DType::of::<T>(), array }
    }

    /// The type of the numbers.
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// How many numbers there are. A scalar is a leaf of one.
    pub fn len(&self) -> usize {
        self.array.erased().placement.len()
    }

    /// Whether the leaf has no numbers.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The transfers between host and device that the leaf's view has made so far.
    pub fn transfers(&self) -> Transfers {
        SharedArray::transfers([&self.array])
    }

    /// Copies any stale numbers to where `exec` runs. A loop that reads the leaf does this by itself, so the call only
    /// chooses when.
    ///
    /// ```
    /// # use dualview::{blueprint::Leaf, prelude::*};
    /// let leaf = Leaf::from([1.0, 2.0]);
    /// leaf.sync_device(&Exec::emulated())?;
    /// assert_eq!(leaf.transfers().uploads, 1);
    /// # Ok::<(), dualview::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    #[doc = crate::error::common_errors!(launch)]
    #[traced]
    pub fn sync_device(&self, exec: &impl Executor) -> Result<()> {
        with_type!(self.dtype, |T| self.array.get::<T>().sync_device(exec))
    }

    pub(crate) fn label(&self) -> &str {
        self.array.erased().id()
    }

    /// Returns the leaf's own cells. For a leaf whose type is not known, use [`accessor`](Self::accessor).
    ///
    /// ```
    /// # use dualview::blueprint::Leaf;
    /// let leaf = Leaf::from([1_i32, 2]);
    /// assert_eq!(leaf.view::<i32>()?.host()?[1], 2);
    /// assert!(leaf.view::<f64>().is_err());
    /// # Ok::<(), dualview::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// `InvalidArgument` if the numbers are not `T`s.
    pub fn view<T: Scalar>(&self) -> Result<&DualSlice<T, 1>> {
        if DType::of::<T>() != self.dtype {
            let (label, found, wanted) = (self.label(), self.dtype, DType::of::<T>());
            return Err(Error::invalid(format!("the leaf on view {label:?} holds {found}, not {wanted}")));
        }
        Ok(self.array.get())
    }

    /// Returns the leaf's own cells for writing. Cells that are borrowed, or shared with a clone, are first copied
    /// where `exec` runs.
    ///
    /// ```
    /// # use dualview::{blueprint::Leaf, prelude::*};
    /// # let exec = Exec::from_env()?;
    /// let original = Leaf::from([1.0, 2.0]);
    /// let mut doubled = original.clone();
    /// let x = doubled.view_mut::<f64>(&exec)?;
    /// parallel_for!(&exec, 0..2, write(x), |n| x[n] *= 2.0)?;
    /// assert_eq!([original.sum::<f64>(&exec)?, doubled.sum(&exec)?], [3.0, 6.0]);
    /// # Ok::<(), dualview::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// - `InvalidArgument` if the numbers are not `T`s.
    #[doc = crate::error::common_errors!(launch)]
    #[traced]
    pub fn view_mut<T: Scalar>(&mut self, exec: &impl Executor) -> Result<&mut DualSlice<T, 1>> {
        let cells = self.view::<T>()?;
        if !self.array.is_sole_owner() {
            let mut copy = DualView::zeros(cells.label(), cells.shape())?;
            algorithms::copy(exec, cells, &mut copy)?;
            *self = copy.into();
        }
        Ok(self.array.get_mut().expect("the leaf is now their sole owner"))
    }

    /// Calls `set`, which must write every cell. Borrowed or shared cells are not copied first: `set` fills a new view,
    /// which replaces them if it succeeds.
    pub(super) fn overwrite<T: Scalar>(&mut self, set: impl FnOnce(&mut DualSlice<T, 1>) -> Result<()>) -> Result<()> {
        if let Some(cells) = self.array.get_mut() {
            return set(cells);
        }
        let mut new = DualView::zeros(self.label(), [self.len()])?;
        set(&mut new).map(|()| *self = new.into())
    }

    /// Copies the numbers to a `Vec`, converting each as `as` does.
    ///
    /// ```
    /// assert_eq!(dualview::blueprint::Leaf::from([1_u8, 2]).to_vec::<f64>()?, [1.0, 2.0]);
    /// # Ok::<(), dualview::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    #[doc = crate::error::common_errors!(host_access)]
    #[traced]
    pub fn to_vec<T: Scalar>(&self) -> Result<Vec<T>> {
        let mut numbers = Vec::new();
        numbers.try_reserve_exact(self.len()).map_err(|_| host_is_full(self.len().saturating_mul(size_of::<T>())))?;
        with_type!(self.dtype, |S| {
            let host = self.array.get::<S>().host()?;
            numbers.extend((0..host.len()).map(|n| host[n].cast::<T>()));
        });
        Ok(numbers)
    }

    /// Returns the only number of a scalar leaf, converted as `as` does.
    ///
    /// ```
    /// assert_eq!(dualview::blueprint::Leaf::from(12_i32).scalar::<usize>()?, 12);
    /// # Ok::<(), dualview::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// - `InvalidArgument` if the leaf does not hold exactly one number.
    #[doc = crate::error::common_errors!(host_access)]
    #[traced]
    pub fn scalar<T: Scalar>(&self) -> Result<T> {
        if self.len() != 1 {
            let (label, len) = (self.label(), self.len());
            return Err(Error::invalid(format!("the leaf on view {label:?} holds {len} numbers, not one")));
        }
        Ok(self.to_vec()?[0])
    }

    /// Reinterprets the numbers as another type of the same size.
    pub(crate) fn retyped(self, dtype: DType) -> Self {
        assert_eq!(dtype.size(), self.dtype.size());
        Self { dtype, ..self }
    }

    /// Returns a leaf that borrows nothing. A borrowed leaf is copied where `exec` runs, and any other is shared.
    pub(super) fn to_owned(&self, exec: &impl Executor) -> Result<Leaf<'static>> {
        if let Some(array) = self.array.if_owned() {
            return Ok(Leaf { dtype: self.dtype, array });
        }
        let mut copy = self.clone();
        with_type!(self.dtype, |T| _ = copy.view_mut::<T>(exec)?);
        copy.to_owned(exec)
    }

    /// Whether the types are equal and the numbers have the same bits. Any NaN equals any other.
    pub(super) fn equals(&self, other: &Leaf<'_>) -> Result<bool> {
        if (self.dtype, self.len()) != (other.dtype, other.len()) {
            return Ok(false);
        }
        with_type!(self.dtype, |T| {
            let (ours, theirs) = (self.array.get::<T>().host()?, other.array.get::<T>().host()?);
            let is_nan = |number: T| number.cast::<f64>().is_nan();
            let same = |a: T, b: T| a.ordered_bits() == b.ordered_bits() || is_nan(a) && is_nan(b);
            Ok((0..ours.len()).all(|n| same(ours[n], theirs[n])))
        })
    }
}

/// Shows the type and length, and moves no data.
impl fmt::Debug for Leaf<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}[{}]", self.dtype, self.len())
    }
}

impl<T: Scalar, const N: usize> From<DualView<T, N>> for Leaf<'_> {
    fn from(view: DualView<T, N>) -> Self {
        Self::of::<T>(SharedArray::owning(view))
    }
}

impl<'a, T: Scalar, const N: usize> From<&'a DualView<T, N>> for Leaf<'a> {
    fn from(view: &'a DualView<T, N>) -> Self {
        Self::of::<T>(SharedArray::borrowing(view))
    }
}

impl<'a, T: Scalar> From<&'a DualSlice<T, 1>> for Leaf<'a> {
    fn from(cells: &'a DualSlice<T, 1>) -> Self {
        Self::of::<T>(SharedArray::borrowing_cells(cells))
    }
}

impl<'a, T: Scalar> From<Slice<'a, T, 1>> for Leaf<'a> {
    fn from(slice: Slice<'a, T, 1>) -> Self {
        Self::of::<T>(SharedArray::borrowing_slice(slice))
    }
}

impl<T: Scalar> From<Vec<T>> for Leaf<'_> {
    #[track_caller]
    fn from(numbers: Vec<T>) -> Self {
        DualView::from_vec("leaf", [numbers.len()], numbers).expect("a `Vec` can be addressed").into()
    }
}

impl<T: Scalar, const N: usize> From<[T; N]> for Leaf<'_> {
    #[track_caller]
    fn from(numbers: [T; N]) -> Self {
        Vec::from(numbers).into()
    }
}

macro_rules! from_scalars {
    ($($type:ty)*) => {$(
        impl From<$type> for Leaf<'_> {
            #[inline]
            fn from(number: $type) -> Self {
                vec![number].into()
            }
        }
    )*};
}

from_scalars!(i8 i16 i32 i64 isize u8 u16 u32 u64 usize f32 f64);

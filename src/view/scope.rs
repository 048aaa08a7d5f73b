//! Views over borrowed host memory.
//!
//! A view's destructor could be skipped with `mem::forget`, and could return no error. So the borrow belongs to a scope, as
//! that of a scoped thread does, and the scope's end runs the queued loops and copies the cells back.

use super::foreign::IntoStrides;
use super::foreign::sealed::Arrangement;
use super::{ErasedSlice, Slice, SliceMut};
use crate::coherence::Side;
use crate::element::Element;
use crate::error::{Error, Result};
use crate::trace::ApiCall;
use parking_lot::Mutex;
use std::marker::PhantomData;

/// Makes views of the caller's arrays, inside [`scope`].
///
/// ```
/// # use dualview::prelude::*;
/// fn total(exec: &Exec, x: &[f64]) -> dualview::Result<f64> {
///     dualview::scope(|scope| dualview::algorithms::sum(exec, &*scope.borrow("x", [x.len()], x)?, ..))
/// }
///
/// assert_eq!(total(&Exec::from_env()?, &[1.0, 2.5])?, 3.5);
/// # Ok::<(), dualview::Error>(())
/// ```
pub struct Scope<'scope, 'env: 'scope> {
    /// Each view, and whether it can be written.
    views: Mutex<Vec<(ErasedSlice, bool)>>,
    /// Both are invariant, so that neither can shrink.
    lifetimes: PhantomData<(&'scope mut &'scope (), &'env mut &'env ())>,
}

/// Runs `work`, which can use the caller's own arrays as views.
///
/// On the host, loops work on those arrays in place. A device gets a copy of the cells that its loops need, and what they
/// wrote is copied back before this returns, even after an error or a panic. To keep cells on a device from one call to the
/// next, use an [`UnmanagedMut`](super::UnmanagedMut).
///
/// ```
/// # use dualview::prelude::*;
/// let (exec, x, mut y) = (Exec::from_env()?, [1.0, 2.0], vec![10.0, 20.0]);
/// dualview::scope(|scope| {
///     let (x, mut y) = (scope.borrow("x", [2], &x)?, scope.borrow_mut("y", [2], &mut y)?);
///     parallel_for!(&exec, 0..2, read(x), write(y), |i| y[i] += 2.0 * x[i])
/// })?;
/// assert_eq!(y, [12.0, 24.0]);
/// # Ok::<(), dualview::Error>(())
/// ```
///
/// # Errors
///
/// That of `work`, together with any of these about a view that it could write:
///
#[doc = crate::error::common_errors!(host_access)]
#[track_caller]
pub fn scope<'env, R>(work: impl for<'scope> FnOnce(&'scope Scope<'scope, 'env>) -> Result<R>) -> Result<R> {
    struct OnPanic<'a>(&'a Mutex<Vec<(ErasedSlice, bool)>>);

    impl Drop for OnPanic<'_> {
        fn drop(&mut self) {
            self.0.lock().drain(..).for_each(|(view, _)| view.hand_back_in_drop(Side::Host));
        }
    }

    let scope = Scope { views: Mutex::default(), lifetimes: PhantomData };
    let guard = OnPanic(&scope.views);
    let outcome = work(&scope);
    let _call = ApiCall::begin("scope");
    match (outcome, end(guard.0)) {
        (Err(first), Some(second)) => Err(first.and_also(second)),
        (outcome, error) => error.map_or(outcome, Err),
    }
}

/// Hands back every view, whatever fails.
fn end(views: &Mutex<Vec<(ErasedSlice, bool)>>) -> Option<Error> {
    let mut views = views.lock();
    let end_one = |(view, is_mutable): &(ErasedSlice, bool)| {
        view.hand_back(Side::Host).and_then(|()| if *is_mutable { view.report_faults() } else { Ok(()) }).err()
    };
    let error = views.iter().filter_map(end_one).reduce(Error::and_also);
    views.clear();
    error
}

impl<'scope> Scope<'scope, '_> {
    /// Makes a view that reads `cells`, without a copy. [`IntoStrides`] says how they can be arranged.
    ///
    /// ```
    /// # use dualview::prelude::*;
    /// let cells = [1, 2, 3, 4, 5, 6];
    /// assert_eq!(dualview::scope(|scope| Ok(scope.borrow("a", [2, 3], &cells)?.host()?[[1, 0]]))?, 4);
    /// # Ok::<(), dualview::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// `InvalidArgument` if a dense shape has another number of cells than `cells`, or if strides overlap, are out of order or
    /// reach past its end.
    pub fn borrow<T: Element, const N: usize>(
        &'scope self,
        label: impl AsRef<str>,
        shape: impl IntoStrides<N>,
        cells: &'scope [T],
    ) -> Result<Slice<'scope, T, N>> {
        // SAFETY: the cells are borrowed for all of the scope.
        unsafe { self.add(label.as_ref(), shape.arrangement(), (cells.as_ptr(), Some(cells.len())), false) }
            .map(Slice::of)
    }

    /// Makes a view that reads and writes `cells`, without a copy. [`IntoStrides`] says how they can be arranged.
    ///
    /// ```
    /// # use dualview::prelude::*;
    /// let (exec, mut cells) = (Exec::from_env()?, [0; 5]);
    /// dualview::scope(|scope| dualview::algorithms::fill(&exec, &mut *scope.borrow_mut("even", ([3], [2]), &mut cells)?, 7))?;
    /// assert_eq!(cells, [7, 0, 7, 0, 7]);
    /// # Ok::<(), dualview::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// `InvalidArgument` if a dense shape has another number of cells than `cells`, or if strides overlap, are out of order or
    /// reach past its end.
    pub fn borrow_mut<T: Element, const N: usize>(
        &'scope self,
        label: impl AsRef<str>,
        shape: impl IntoStrides<N>,
        cells: &'scope mut [T],
    ) -> Result<SliceMut<'scope, T, N>> {
        let cells = (cells.as_mut_ptr().cast_const(), Some(cells.len()));
        // SAFETY: the cells are borrowed exclusively for all of the scope.
        unsafe { self.add(label.as_ref(), shape.arrangement(), cells, true) }.map(SliceMut::of)
    }

    /// `len`, if given, is the number of cells that are there.
    ///
    /// # Safety
    ///
    /// The cells are initialised, and are borrowed for `'scope`: exclusively if `is_mutable`.
    pub(crate) unsafe fn add<T: Element, const N: usize>(
        &self,
        label: &str,
        arrangement: Arrangement<N>,
        (first, len): (*const T, Option<usize>),
        is_mutable: bool,
    ) -> Result<ErasedSlice> {
        let fitted = arrangement.place(first).and_then(|placement| match (arrangement, len, placement.span()) {
            (Arrangement::Dense(shape, _), Some(len), span) if span != len => {
                Err(Error::invalid(format!("the shape {shape:?} has {span} cells, but {len} were given")))
            }
            (Arrangement::Strided(shape, strides), Some(len), span) if span > len => Err(Error::invalid(format!(
                "the shape {shape:?} with the strides {strides:?} spans {span} cells, but {len} were given"
            ))),
            _ => Ok(placement),
        });
        let placement = fitted.map_err(|error| error.about(format_args!("view {label:?}")))?;
        // SAFETY: the caller's promise, and the scope hands the view back before `'scope` ends.
        let view = unsafe { ErasedSlice::on_foreign_host(label, placement, first) };
        self.views.lock().push((view.with_placement(view.placement.clone()), is_mutable));
        Ok(view)
    }
}

//! The macros, documented here so that their examples can use the crate.

/// Runs a body once for each index of a range, in parallel, where `exec` says. Host only.
///
/// `parallel_for!(exec, range, clauses.., |index| body)` returns [`Result<()>`](crate::Result). It first moves the
/// cells that the body needs and that are stale there. On a GPU it returns once the loop is queued.
///
/// The range is `a..b`, whose index is an integer, or `[a..b, c..d]` or an [`IndexRange`](crate::IndexRange), whose
/// index is an array. Iterations run in no particular order.
///
/// | clause | the body may |
/// |---|---|
/// | `read(a, b = self.field)` | read any cell |
/// | `write(c)` | read and write its own cells: each access has every loop variable, ± the same constant, on the same axis, or a tile such as `3 * i + d` |
/// | `atomic(d)` | touch any cell, with relaxed atomics |
/// | `disjoint(e)` | touch any cell with plain accesses; needs an `unsafe` block, since no two iterations may conflict |
/// | `name("flux")` | be known by this name in errors and profiles; the default is file and line |
/// | `scratch::<T>(s = [m, n])`, `team_size(n)` | use teams: see [`team_for!`] |
/// | `fast_math()` | be compiled for a GPU with fused and approximate float operations |
///
/// Other names in the body are captured by copy. `docs/body-language.md` lists what a body may contain.
///
/// ```
/// use dualview::prelude::*;
///
/// let exec = Exec::from_env()?;
/// let u = DualView::<f64, 1>::from_fn("u", [5], |[i]| (i * i) as f64)?;
/// let mut slope = DualView::zeros("slope", [5])?;
/// let dx = 1.0;
/// parallel_for!(&exec, 1..4, read(u), write(slope), |i| slope[i] = (u[i + 1] - u[i - 1]) / (2.0 * dx))?;
/// assert_eq!(slope.to_vec()?, [0.0, 2.0, 4.0, 6.0, 0.0]);
/// # Ok::<(), dualview::Error>(())
/// ```
///
/// # Errors
///
/// If memory runs out, or the body faults: a bad index, a failed `assert!`, a division by zero, or an integer overflow
/// in a debug build. A device reports a fault at the next fence, reduction, or host access to what the loop wrote.
pub use dualview_macros::parallel_for;

/// Combines the values that a body gives for each index of a range. Host only.
///
/// `parallel_reduce!(exec, range, reducer, clauses.., |index| value)` waits for the result and returns it. The range
/// and the clauses are those of [`parallel_for!`]. The reducer is [`Sum`](crate::Sum) or one of its kin, a
/// [`Reducer`](crate::Reducer) of your own, or a tuple of them. The result repeats bit for bit on the same back end
/// and thread count.
///
/// With the clause `into(total)`, the result goes to the rank-0 view `total` instead, and nothing waits.
///
/// ```
/// use dualview::prelude::*;
///
/// let exec = Exec::from_env()?;
/// let x = DualView::from_vec("x", [4], vec![3, -7, 5, 5])?;
/// let (sum, largest) = parallel_reduce!(&exec, 0..4, (Sum, MaxLoc), read(x), |i| (x[i], x[i]))?;
/// assert_eq!((sum, largest), (6, Some((5, 2))));
/// # Ok::<(), dualview::Error>(())
/// ```
///
/// # Errors
///
/// As [`parallel_for!`], and for an earlier fault on this thread.
pub use dualview_macros::parallel_reduce;

/// Writes the running totals of the values that a body gives, and returns the grand total. Host only.
///
/// `parallel_scan!(exec, range, reducer, clauses.., |index| value)` is [`parallel_reduce!`] over one axis, with one
/// more clause that names a view of rank 1:
///
/// | clause | cell `i` gets the total of the values |
/// |---|---|
/// | `inclusive(out)` | up to and including that of `i` |
/// | `exclusive(out)` | before that of `i`, so the first cell gets the reducer's identity |
///
/// With `initial(value)`, every total starts from that value instead.
///
/// The body runs once for each index. It may read its own cell of `out`, so a scan can work in place. Values are
/// combined in order, so a [`Reducer`](crate::Reducer) need only be associative. A value takes at most 128 bytes,
/// and `MinLoc` and `MaxLoc` do not scan.
/// Float totals repeat bit for bit on one back end, and agree to rounding between them.
///
/// ```
/// use dualview::prelude::*;
///
/// let exec = Exec::from_env()?;
/// let counts = DualView::from_vec("counts", [4], vec![2, 0, 3, 1])?;
/// let mut starts = DualView::zeros("starts", [4])?;
/// let total = parallel_scan!(&exec, 0..4, Sum, read(counts), exclusive(starts), |i| counts[i])?;
/// assert_eq!((starts.to_vec()?, total), (vec![0, 2, 2, 5], 6));
/// # Ok::<(), dualview::Error>(())
/// ```
///
/// # Errors
///
/// As [`parallel_reduce!`], and if `out` has no cell for some index of the range, in which case nothing changes.
pub use dualview_macros::parallel_scan;

/// An inner loop. It makes each iteration of the loop around it a team, whose threads share this loop out. It works
/// only in a body.
///
/// `team_for!(range, |index| body)` runs over `a..b` or `[a..b, c..d]`. Whatever it writes, the code after it sees.
/// The loop around it can declare `scratch::<T>(name = shape)`, an array that each team gets zeroed, and that lies in
/// shared memory on a GPU. `docs/teams.md` has the rules.
///
/// ```
/// use dualview::prelude::*;
///
/// let exec = Exec::from_env()?;
/// let mut rows = DualView::from_vec("rows", [2, 3], vec![1, 2, 3, 4, 5, 6])?;
/// let [m, n] = rows.shape();
/// parallel_for!(&exec, 0..m, write(rows), scratch::<i32>(copy = [n]), |row| {
///     team_for!(0..n, |j| copy[j] = rows[[row, j]]);
///     team_for!(0..n, |j| rows[[row, j]] = copy[n - 1 - j]);
/// })?;
/// assert_eq!(rows.to_vec()?, [3, 2, 1, 6, 5, 4]);
/// # Ok::<(), dualview::Error>(())
/// ```
pub use dualview_macros::team_for;

/// An inner loop, as [`team_for!`], that combines its values and gives the result to the whole team. It works only in a
/// body.
///
/// `team_reduce!(range, reducer, |index| value)` takes the reducers of [`parallel_reduce!`].
///
/// ```
/// use dualview::prelude::*;
///
/// let exec = Exec::from_env()?;
/// let a = DualView::from_vec("a", [2, 2], vec![1.0, -2.0, 3.0, -4.0_f64])?;
/// let norm = parallel_reduce!(&exec, 0..2, Max, read(a), |row| team_reduce!(0..2, Sum, |j| a[[row, j]].abs()))?;
/// assert_eq!(norm, 7.0);
/// # Ok::<(), dualview::Error>(())
/// ```
pub use dualview_macros::team_reduce;

/// Lets loop bodies call a function, or the methods of an `impl` block or a trait, from any crate.
///
/// The code stays ordinary Rust that the host can call. It must keep to what `docs/body-language.md` lists.
///
/// ```
/// use dualview::prelude::*;
///
/// #[kernel]
/// fn harmonic_mean<T: Real>(a: T, b: T) -> T {
///     T::from_f64(2.0) * a * b / (a + b)
/// }
///
/// let exec = Exec::from_env()?;
/// let mean = parallel_reduce!(&exec, 0..1, Sum, |_| harmonic_mean(2.0_f32, 6.0))?;
/// assert_eq!(mean, harmonic_mean(2.0, 6.0));
/// # Ok::<(), dualview::Error>(())
/// ```
pub use dualview_macros::kernel;

/// Implements [`Element`](trait@crate::Element) for a `Copy` struct or enum whose fields are elements. The type then
/// works in a body.
pub use dualview_macros::Element;

//! One launch of a loop, as the caller asks for it, with its types erased.

use super::site::Site;
use crate::body::scratch::DeclaredScratch;
use crate::coherence::Side;
use crate::element::Captured;
use crate::error::{Error, ErrorKind, Result};
use crate::exec::{AccessMode, Backend};
use crate::pool::unwind;
use crate::range::{Bounds, MAX_RANK, PerAxis};
use crate::view::ErasedSlice;
use dualview_compiler::analysis::{Analysis, Contents};
use dualview_compiler::tree::function::{Function, Lookup};
use std::any::{Any, TypeId};
use std::ops::RangeInclusive;

/// Everything that a launch is asked to do. The body's native code is passed beside it, since only the host needs that.
#[derive(Clone, Copy)]
pub(crate) struct Launch<'a> {
    pub(crate) backend: Backend<'a>,
    pub(crate) site: &'static Site,
    /// What errors and profiles call the loop.
    pub(crate) name: &'a str,
    pub(crate) range: &'a Bounds,
    /// The views of the clauses, and last the view of `into`, if there is one.
    pub(crate) views: &'a [DeclaredView<'a>],
    /// How many of `views` the body can index.
    pub(crate) in_clauses: usize,
    /// The values of the body's free names, and then those of the copied fields of its structs of views.
    pub(crate) captures: &'a [&'a dyn Captured],
    pub(crate) scratch: &'a [DeclaredScratch<'a>],
    /// The threads that each team should have on a GPU.
    pub(crate) team_size: Option<usize>,
    /// Tells this instantiation of the body from all others.
    pub(crate) body_id: TypeId,
    /// Builds the body's typed tree.
    pub(crate) describe: &'a dyn Fn() -> Function,
    pub(crate) reducer: Option<&'a ErasedReducer<'a>>,
    pub(crate) scan: Option<&'a Scan<'a>>,
}

/// What a clause lets a body do to a view.
#[derive(Clone, Copy, PartialEq)]
#[allow(missing_docs)]
pub enum ClauseKind {
    Read,
    /// The launch must prove that no two iterations conflict.
    Write,
    Disjoint,
    Atomic,
}

/// What is known of all the integers in a view that cannot change.
#[derive(Debug)]
pub(crate) struct Verified {
    pub(crate) contents: Contents,
    pub(crate) bounds: RangeInclusive<i128>,
}

/// A view that a clause names.
pub struct DeclaredView<'a> {
    pub(crate) slice: &'a ErasedSlice,
    pub(crate) kind: ClauseKind,
    pub(crate) verified: Option<&'a Verified>,
    /// Set if `slice` is this process's part of a view that is distributed over several.
    pub(crate) distribution: Option<&'a dyn Distribution>,
}

/// A reducer. Its results travel as the words of `Capture::encode`.
pub(crate) struct ErasedReducer<'a> {
    pub(crate) value: &'a dyn Captured,
    /// Finds the device's version of each of its methods.
    pub(crate) methods: Lookup,
    /// Merges a later result into an earlier one.
    pub(crate) merge: &'a dyn Fn(&mut Vec<u64>, &[u64]),
    /// Writes a result to a cell of its type.
    pub(crate) store: unsafe fn(&[u64], *mut u8),
    pub(crate) result_type: &'static str,
}

/// What makes a reduction a scan, whose running totals go to its first view.
pub(crate) struct Scan<'a> {
    pub(crate) inclusive: bool,
    pub(crate) value_bytes: usize,
    /// What precedes the first value.
    pub(crate) initial: &'a dyn Captured,
}

/// Where one process's part of a distributed view lies in the whole.
#[derive(Clone, Copy, Debug)]
pub struct Subdomain {
    /// The index of the part's first cell. On a periodic axis it may be negative.
    pub(crate) origin: PerAxis<i64>,
    /// The whole view's shape.
    pub(crate) shape: PerAxis<usize>,
}

/// The owner of a distributed view. It takes over any loop that declares the view.
pub(crate) trait Distribution: Any + Sync {
    fn subdomain(&self) -> &Subdomain;

    /// Cuts the range between the processes, moves cells between them, and runs this one's iterations. Returns the loop's
    /// result, if it has one.
    fn run(&self, launch: &Launch<'_>, analysis: &Analysis, local: &LocalLaunch<'_>) -> Result<Vec<u64>>;
}

/// What one process can do with a distributed launch.
pub(crate) struct LocalLaunch<'a> {
    /// Runs some of the iterations, and returns their result.
    pub(crate) run_part: &'a dyn Fn(&Bounds) -> Result<Vec<u64>>,
    /// Refuses the launch if one process would.
    pub(crate) check_whole: &'a dyn Fn() -> Result<()>,
}

impl<'a> DeclaredView<'a> {
    #[inline]
    pub(crate) fn new(slice: &'a ErasedSlice, kind: ClauseKind) -> Self {
        Self { slice, kind, verified: None, distribution: None }
    }

    /// Whether its clause borrows it exclusively.
    #[inline]
    pub(crate) fn is_writable(&self) -> bool {
        self.kind != ClauseKind::Read
    }

    /// The index by which the body names the first cell.
    #[inline]
    pub(crate) fn origin(&self) -> &PerAxis<i64> {
        self.distribution.map_or(&[0; MAX_RANK], |owner| &owner.subdomain().origin)
    }
}

impl<'a> Launch<'a> {
    /// The views that the body can index.
    #[inline]
    pub(crate) fn clause_views(&self) -> &'a [DeclaredView<'a>] {
        &self.views[..self.in_clauses]
    }

    /// The body's typed tree.
    pub(crate) fn function(&self) -> Function {
        let mut function = (self.describe)();
        crate::reflection::add_captures(&mut function, &self.captures[self.site.captures.len()..]);
        function
    }

    /// The view of `into`.
    #[inline]
    pub(crate) fn target(&self) -> Option<&'a ErasedSlice> {
        self.views.get(self.in_clauses).map(|view| view.slice)
    }

    /// Whether the caller waits for a result.
    #[inline]
    pub(crate) fn returns_result(&self) -> bool {
        self.reducer.is_some() && self.target().is_none()
    }

    /// How the loop uses a view. If its own fault would come late, so do those of the cells that it reads.
    #[inline]
    pub(super) fn access_mode(&self, view: &DeclaredView<'_>) -> AccessMode {
        AccessMode { defers_faults: self.backend.has_late_faults(), ..self.backend.access_mode(view.is_writable()) }
    }

    /// The same launch on only the host, or only the device, of a back end that has both.
    pub(crate) fn only(&self, side: Side) -> Self {
        Self { backend: self.backend.only(side), ..*self }
    }

    /// A launch of some of the iterations, which returns its result even if this one has an `into`.
    pub(crate) fn part(&self, range: &'a Bounds) -> Self {
        Self { range, views: self.clause_views(), ..*self }
    }

    /// Merges the result of a later part into that of an earlier one.
    pub(crate) fn merge(&self, earlier: &mut Vec<u64>, later: &[u64]) -> Result<()> {
        let merge = || self.reducer.iter().for_each(|reducer| (reducer.merge)(earlier, later));
        unwind::catch(merge).map_err(|cause| Error::fault(self.name, &cause))
    }

    /// Names the loop in an error. A fault names its own.
    #[cold]
    pub(crate) fn add_context(&self, error: Error) -> Error {
        if error.kind() == ErrorKind::Fault { error } else { error.about(format_args!("loop {:?}", self.name)) }
    }
}

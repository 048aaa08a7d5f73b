//! What the loop macros call. Only this file and `host/rows.rs` are compiled anew for each of a user's loops.

use super::clauses::{Clauses, Target};
use super::declare::ViewList;
use super::host::{self, BoundBody, HostLaunch, NativeBody};
use super::policy;
use super::request::{ErasedReducer, Launch, Scan};
use super::site::Site;
use crate::body::indexing::ViewIndex;
use crate::body::scratch::DeclaredScratch;
use crate::body::trust::Trust;
use crate::body::views::{Mirror, Mirrors, mode};
use crate::element::Captured;
use crate::element::{Capture, Element};
use crate::error::{Error, Result};
use crate::exec::{Backend, DeviceSupport, TypedBackend};
use crate::pool::unwind;
use crate::range::{Bounds, LoopIndex, LoopRange};
use crate::reduce::reduction::{self, Reduction};
use crate::reflection::witness::Witness;
use crate::trace::ApiCall;
use crate::view::Geometry;
use dualview_compiler::tree::function::{Function, Lookup};
use smallvec::SmallVec;
use std::any::TypeId;
use std::marker::PhantomData;

/// The arguments of a loop macro that have the same types in every loop.
#[allow(missing_docs)]
pub struct Arguments<'a> {
    pub backend: Backend<'a>,
    pub site: &'static Site,
    pub name: &'a str,
    pub captures: &'a [&'a dyn Captured],
    pub scratch: &'a [DeclaredScratch<'a>],
    pub team_size: Option<usize>,
}

/// The other arguments, with the function that launches them. Only [`run`] can call it.
pub struct TypedLoop<Parts, Output>(Parts, fn(Parts, &Arguments<'_>) -> Result<Option<Output>>);

/// What a body is given for its clauses.
type Lent<'a, Views> = <<Views as Clauses<'a>>::Mirrors as Mirrors>::Lent;

/// The macro's closure that learns the types of the body's twin copy, and builds the typed tree. They are those of its
/// value, its index, its views and its range, and whether its views give owners.
pub trait DescribeBody<V, I, C, R, O>:
    Fn(Witness<V>, Witness<I>, Witness<C>, Witness<R>, Witness<O>) -> Function
{
    /// Calls it.
    fn describe(&self) -> Function {
        self(
            Witness(PhantomData),
            Witness(PhantomData),
            Witness(PhantomData),
            Witness(PhantomData),
            Witness(PhantomData),
        )
    }
}

impl<V, I, C, R, O, F> DescribeBody<V, I, C, R, O> for F where
    F: Fn(Witness<V>, Witness<I>, Witness<C>, Witness<R>, Witness<O>) -> Function
{
}

/// Runs a loop. The result is `None` if there is none, or if it went to the view of `into`.
///
/// # Safety
///
/// The loop's `describe` gives the tree of its `body`, and `arguments` has that body's clauses and captures. The launch
/// drops checks, and lets threads write, on the word of that tree. Under `disjoint`, no two iterations conflict.
#[inline]
#[track_caller]
pub unsafe fn run<Parts, Output>(arguments: Arguments<'_>, typed: TypedLoop<Parts, Output>) -> Result<Option<Output>> {
    let _call = ApiCall::begin("");
    typed.1(typed.0, &arguments)
}

/// Gives the closures of `parallel_for!` and `parallel_reduce!` their types. This is a call of its own, so that the
/// user's code stands in no `unsafe` block.
#[inline(always)]
#[allow(clippy::type_complexity)]
pub fn typed_loop<
    'a,
    Where: DeviceSupport,
    Range,
    Index: LoopIndex,
    Views: Clauses<'a>,
    V: Element,
    R,
    Output: Element,
    Body,
    Describe,
>(
    _: &TypedBackend<'_, Where>,
    range: Range,
    clauses: Views,
    reducer: R,
    target: Target<'a, Output>,
    body: Body,
    describe: Describe,
) -> TypedLoop<(Range, Views, R, Target<'a, Output>, Body, Describe), Output>
where
    Range: LoopRange<Index = Index>,
    R: Reduction<V, Index, State = Output>,
    Body: Fn(Index, Lent<'a, Views>, Trust) -> V + Copy + Sync,
    Describe: DescribeBody<V, Index, Lent<'a, Views>, Range, Views::GivesOwners>,
{
    const { reduction::check_size::<Output>() };
    let parts = (range, clauses, reducer, target, body, describe);
    TypedLoop(parts, |(range, clauses, reducer, target, body, describe), arguments| {
        let mut views = ViewList::default();
        clauses.declare(&mut views);
        target.declare(&mut views);
        let native = |mut base_pointers: &[*mut u8], then: &mut dyn FnMut(BoundBody<'_>)| {
            let mirrors = clauses.mirrors(&mut base_pointers);
            then(BoundBody::of(&move |host: &HostLaunch<'_>, result: &mut Vec<u64>| {
                // SAFETY: by `run`'s contract the tree is the body's.
                let output = unsafe { host::run_rows::<Where, Range, _, _, _, _>(host, body, mirrors, reducer) };
                output.map(|output| output.encode(result))
            }));
        };
        let tree = (typeid::of::<Describe>(), &(|| describe.describe()) as _);
        launch_reducing::<Where, R, V, Index>(arguments, &range.bounds(), &views, tree, (reducer, None), &native)
    })
}

/// A pointer, so that rustc's inliner does not search all of a launch for cycles again for each loop in this crate.
const LAUNCH: fn(&Launch<'_>, NativeBody<'_>, &mut Vec<u64>) -> Result<()> = policy::launch;

/// The index of a scan.
#[diagnostic::on_unimplemented(message = "a scan runs along one axis", label = "expected `a..b`")]
pub trait ScanIndex: LoopIndex + ViewIndex<1> {}

#[diagnostic::do_not_recommend]
impl<I: LoopIndex + ViewIndex<1>> ScanIndex for I {}

/// A scan's views, if the first can take its totals.
#[diagnostic::on_unimplemented(
    message = "the output of this scan must be a view of rank 1 that holds `{V}`, as the body's value is",
    label = "check the view given to `inclusive` or `exclusive`"
)]
pub trait ScanViews<'a, V>: Mirrors {
    /// The first view.
    fn output(self) -> Mirror<'a, V, 1, mode::Write>;
}

#[diagnostic::do_not_recommend]
impl<'a, V: Element, Rest: Mirrors> ScanViews<'a, V> for (Mirror<'a, V, 1, mode::Write>, Rest) {
    #[inline(always)]
    fn output(self) -> Mirror<'a, V, 1, mode::Write> {
        self.0
    }
}

/// [`typed_loop`] for `parallel_scan!`. `start` says whether the scan is inclusive, and gives its `initial`.
#[inline(always)]
#[allow(clippy::too_many_arguments, clippy::type_complexity)]
pub fn typed_scan<
    'a,
    Where: DeviceSupport,
    Range: LoopRange<Index: ScanIndex>,
    Views: Clauses<'a>,
    V: Element,
    R,
    Body,
    Describe,
>(
    start: (bool, Option<V>),
    _: &TypedBackend<'_, Where>,
    range: Range,
    clauses: Views,
    reducer: R,
    target: Target<'a, V>,
    body: Body,
    describe: Describe,
) -> TypedLoop<(((bool, Option<V>), Range, Views, R, Target<'a, V>), Body, Describe), V>
where
    Views::Mirrors: ScanViews<'a, V>,
    R: Reduction<V, Range::Index, State = V>,
    Body: Fn(Range::Index, Lent<'a, Views>, Trust) -> V + Copy + Sync,
    Describe: DescribeBody<V, Range::Index, Lent<'a, Views>, Range, Views::GivesOwners>,
{
    const { assert!(size_of::<V>() <= 128, "a scan's value can take at most 128 bytes: scan its parts one by one") };
    const { assert!(!Range::HAS_GAPS, "a scan's range cannot have a step") };
    TypedLoop(((start, range, clauses, reducer, target), body, describe), |(parts, body, describe), arguments| {
        let (((inclusive, initial), range, clauses, reducer, target), mut views) = (parts, ViewList::default());
        clauses.declare(&mut views);
        target.declare(&mut views);
        let identity = || unwind::catch(|| reducer.start()).map_err(|cause| Error::fault(arguments.name, &cause));
        let initial = initial.map_or_else(identity, Ok)?;
        let run = |host: &HostLaunch<'_>, mirrors: Views::Mirrors, result: &mut Vec<u64>| {
            let output: Geometry<'_, V, 1> = mirrors.output().0;
            let store_value = as_body(
                #[inline(always)]
                move |index: Range::Index, views: Lent<'a, Views>, trust| {
                    let value = reducer.lift(body(index, views, trust), index);
                    // SAFETY: the launch has checked that the output has a cell for each index.
                    unsafe { output.cell_unchecked(index.words()).write(value) };
                },
            );
            // SAFETY: as in `typed_loop`.
            let fill = unsafe { host::plane_runner::<Where, Range, _, _>(host, store_value, mirrors) };
            let total = host::run_scan::<R, V, Range::Index>(host, (inclusive, initial), reducer, output, &fill);
            total.map(|total| total.encode(result))
        };
        let native = |mut base_pointers: &[*mut u8], then: &mut dyn FnMut(BoundBody<'_>)| {
            let mirrors = clauses.mirrors(&mut base_pointers);
            then(BoundBody::of(&|host: &HostLaunch<'_>, result: &mut Vec<u64>| run(host, mirrors, result)));
        };
        let scan = Scan { inclusive, value_bytes: size_of::<V>(), initial: &initial };
        let tree = (typeid::of::<Describe>(), &(|| describe.describe()) as _);
        launch_reducing::<Where, R, V, Range::Index>(
            arguments,
            &range.bounds(),
            &views,
            tree,
            (reducer, Some(&scan)),
            &native,
        )
    })
}

/// Gives a closure the signature of a body.
fn as_body<I, C, F: Fn(I, C, Trust)>(closure: F) -> F {
    closure
}

/// Erases the reducer, and launches. Loops with the same reducer and types share this code.
fn launch_reducing<Where: DeviceSupport, R: Reduction<V, I>, V: Element, I: Element>(
    &Arguments { backend, site, name, captures, scratch, team_size }: &Arguments<'_>,
    range: &Bounds,
    views: &ViewList<'_>,
    (body_id, describe): (TypeId, &dyn Fn() -> Function),
    (reducer, scan): (R, Option<&Scan<'_>>),
    native: NativeBody<'_>,
) -> Result<Option<R::State>> {
    let joined: SmallVec<[&dyn Captured; 32]>;
    let captures = if views.copied.is_empty() {
        captures
    } else {
        joined = captures.iter().chain(&views.copied[..]).map(|&value| value as _).collect();
        &joined
    };
    let launch = Launch {
        backend,
        site,
        name,
        range,
        views: &views.views,
        in_clauses: views.in_clauses,
        captures,
        scratch,
        team_size,
        body_id,
        describe,
        reducer: None,
        scan,
    };
    if const { !R::REDUCES } {
        return LAUNCH(&launch, native, &mut Vec::new()).map(|()| None);
    }
    fn decode<T: Element>(words: &[u64]) -> T {
        T::decode(&mut words.iter())
    }
    // If the executor's type rules out a device, nothing refers to the device's version of the reducer.
    let methods: Lookup =
        if const { Where::DEVICE } { reduction::step::<R, V, I> } else { |_| unreachable!("there is no device") };
    let erased = ErasedReducer {
        value: &reducer,
        methods,
        merge: &|earlier, later| {
            let merged = reducer.merge(decode(earlier), decode(later));
            earlier.clear();
            merged.encode(earlier);
        },
        // SAFETY: the caller of `store` passes a cell of this type.
        store: |words, cell| unsafe { cell.cast::<R::State>().write(decode(words)) },
        result_type: std::any::type_name::<R::State>(),
    };
    let (launch, mut result) = (Launch { reducer: Some(&erased), ..launch }, super::spare::words());
    LAUNCH(&launch, native, &mut result)?;
    Ok(launch.returns_result().then(|| decode(&result)))
}

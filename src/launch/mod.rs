//! A launch: bring over the stale cells that the loop needs, run or queue it, and mark what it wrote.

mod arguments;
mod atomic;
pub mod cells;
pub mod clauses;
mod footprint;
mod gpu;
mod grid;
mod host;
mod kernels;
mod planes;
mod recipe;
pub mod reducers;
pub mod reduction;
pub mod scan;
pub mod scratch;
pub mod site;
mod span;
mod spare;
pub mod team;
mod tiles;

use crate::codegen::function::{Captured, Function, Lookup};
use crate::codegen::witness::Witness;
use crate::coherence::Side;
use crate::element::{Element, Words};
use crate::error::{Error, ErrorKind, Result};
use crate::exec::Exec;
use crate::range::{Bounds, LoopIndex, LoopRange, MAX_RANK, Region};
use crate::view::Regions;
use cells::Checks;
use clauses::{Clauses, Declared, Target};
use footprint::Footprint;
use recipe::{Recipe, with_recipe};
use reduction::Reduction;
use site::Site;
use smallvec::SmallVec;
use std::any::TypeId;
use std::marker::PhantomData;

/// What a macro knows of a launch, whatever its types.
pub struct Launch<'a> {
    /// Where it runs.
    pub exec: &'a Exec,
    /// What the macro found in the body.
    pub site: &'static Site,
    /// What errors call it.
    pub name: &'a str,
    /// The body's free names.
    pub captures: &'a [&'a dyn Captured],
    /// Each team's arrays.
    pub scratch: &'a [scratch::Declared<'a>],
    /// The threads that each team should have on a GPU.
    pub team_size: Option<usize>,
}

/// A launch whose cells have been brought to where it runs.
struct Plan<'a> {
    launch: &'a Launch<'a>,
    bounds: &'a Bounds,
    iterations: usize,
    /// The declared views, and last the target of `into`, if there is one.
    views: &'a [Declared<'a>],
    firsts: SmallVec<[*mut u8; 16]>,
    footprint: &'a Footprint,
    recipe: &'a Recipe,
}

/// A body as a device needs it.
struct DeviceBody<'a> {
    /// Tells this instantiation of the body from all others.
    id: TypeId,
    describe: &'a dyn Fn() -> Function,
    reducer: &'a dyn Captured,
    /// The reducer's steps, if there is a result.
    steps: Option<Lookup>,
    scan: Option<scan::Scan>,
}

/// The macro's closure that ties the types of the body's second copy to witnesses, and describes it.
pub trait DescribeBody<V, I, C>: Fn(Witness<V>, Witness<I>, Witness<C>, Witness<Checks<'static>>) -> Function {
    /// Calls it.
    fn describe(&self) -> Function {
        self(Witness(PhantomData), Witness(PhantomData), Witness(PhantomData), Witness(PhantomData))
    }
}

impl<V, I, C, F> DescribeBody<V, I, C> for F where
    F: Fn(Witness<V>, Witness<I>, Witness<C>, Witness<Checks<'static>>) -> Function
{
}

/// Runs a loop. The result is `None` if it went to `target`.
///
/// `body` is the host's copy. `describe` ties the other copy's types to the same witnesses.
#[inline]
pub fn run<'a, Range, Index: LoopIndex, Views: Clauses<'a>, V: Element, R, Output: Element, Body, Describe>(
    launch: Launch<'_>,
    range: Range,
    clauses: Views,
    reducer: R,
    target: Target<'a, Output>,
    body: Body,
    describe: Describe,
) -> Result<Option<Output>>
where
    Range: LoopRange<Index = Index>,
    R: Reduction<V, Index, Output = Output>,
    Body: Fn(Index, Views::Cells, Checks<'_>) -> V + Copy + Sync,
    Describe: DescribeBody<V, Index, Views::Cells>,
{
    const { reduction::check_size::<R::State>() };
    let mut views = SmallVec::new();
    clauses.declare(&mut views);
    let device_body = DeviceBody {
        id: typeid::of::<Describe>(),
        describe: &|| describe.describe(),
        reducer: &reducer,
        steps: R::REDUCES.then_some(reduction::step::<R, V, Index>),
        scan: None,
    };
    // SAFETY: the plan has brought the cells that the body touches, and the macro has held the body to its clauses.
    let on_host = |plan: &Plan<'_>| planes::run(plan, body, unsafe { clauses.cells(&plan.firsts) }, reducer);
    execute(&launch, &range.bounds(), &mut views, target, &device_body, &on_host)
}

/// The part of a launch that loops with one type of result share.
fn execute<'a, Output: Element>(
    launch: &Launch<'_>,
    bounds: &Bounds,
    views: &mut SmallVec<[Declared<'a>; 16]>,
    target: Target<'a, Output>,
    device_body: &DeviceBody<'_>,
    on_host: &dyn Fn(&Plan<'_>) -> Result<Output, String>,
) -> Result<Option<Output>> {
    views.extend(target.0.map(|window| Declared { window, written: true, ty: Output::describe }));
    let wants_result = device_body.steps.is_some() && target.0.is_none();
    let mut output = None;
    with_recipe(launch, device_body.id, bounds, views, |recipe| {
        let (iterations, footprint) = (recipe.iterations, &recipe.footprint);
        let mut plan = Plan { launch, bounds, iterations, views, firsts: SmallVec::new(), footprint, recipe };
        plan.prepare().map_err(|error| launch.blame(error))?;
        let decode: &mut dyn FnMut(&mut Words<'_>) = &mut |words| output = Some(Output::decode(words));
        if plan.queue_on_gpu(device_body, wants_result.then_some(decode)).map_err(|error| launch.blame(error))? {
            return Ok(());
        }
        let outcome = on_host(&plan);
        if let (Ok(output), Some(first)) = (&outcome, plan.target()) {
            // SAFETY: this is the one cell of a view of `Output`s, borrowed exclusively and in host memory.
            unsafe { first.cast::<Output>().write(*output) };
        }
        plan.finish_on_host(outcome.as_ref().err())?;
        output = outcome.ok().filter(|_| wants_result);
        Ok(())
    })?;
    match launch.exec.device().filter(|_| wants_result) {
        Some(device) => {
            let views: SmallVec<[_; 16]> = views.iter().map(|view| view.window.id()).collect();
            device.faults().report(&views, None).map(|()| output)
        }
        None => Ok(output),
    }
}

impl Launch<'_> {
    #[cold]
    fn blame(&self, error: Error) -> Error {
        if error.kind() == ErrorKind::Fault { error } else { error.about(format_args!("loop {:?}", self.name)) }
    }
}

impl<'a> Plan<'a> {
    /// Step 1.
    fn prepare(&mut self) -> Result<()> {
        let Self { launch, views, .. } = *self;
        for (number, view) in views.iter().enumerate() {
            let first = view.window.bring(launch.exec.device(), |wanted| {
                for (access, cells, exact) in self.accesses_of(number) {
                    let before = wanted.len();
                    if view.window.locate(cells, wanted) && exact && access.overwrites {
                        wanted.truncate(before);
                    }
                }
            })?;
            self.firsts.push(first);
            if let Some(device) = launch.exec.device().filter(|_| view.written) {
                device.faults().rewrite(view.window.id());
            }
        }
        Ok(())
    }

    /// Each access to a view, its box, and whether the box is exact. An empty range touches nothing.
    fn accesses_of(&self, view: usize) -> impl Iterator<Item = (&site::Access, &Region, bool)> {
        let all = self.launch.site.accesses.iter().zip(&self.footprint.boxes).zip(&self.footprint.facts);
        all.filter(move |((access, _), _)| access.view == view && self.iterations > 0)
            .map(|((access, cells), facts)| (access, cells, facts.exact))
    }

    fn declared(&self) -> &'a [Declared<'a>] {
        &self.views[..self.launch.site.views.len()]
    }

    /// The cell that `into` names.
    fn target(&self) -> Option<*mut u8> {
        self.firsts.get(self.launch.site.views.len()).copied()
    }

    /// Step 3.
    fn record_writes(&self, may_fault: bool) {
        let side = if self.launch.exec.is_device() { Side::Device } else { Side::Host };
        for (number, view) in self.views.iter().enumerate().filter(|(_, view)| view.written) {
            let mut written = Regions::new();
            if number == self.declared().len() {
                view.window.locate(&Region::whole([1; MAX_RANK]), &mut written);
            }
            for (_, cells, _) in self.accesses_of(number).filter(|(access, ..)| access.writes) {
                view.window.locate(cells, &mut written);
            }
            view.window.record_write(side, &written, may_fault);
        }
    }

    /// Step 3 after a host-compiled body. The emulated device keeps a fault for later, as a GPU does.
    fn finish_on_host(&self, fault: Option<&String>) -> Result<()> {
        let exec = self.launch.exec;
        self.record_writes(fault.is_some() && exec.is_device());
        let Some(error) = fault.map(|cause| Error::fault(self.launch.name, cause)) else { return Ok(()) };
        let Some(device) = exec.device() else { return Err(error) };
        let written = self.views.iter().filter(|view| view.written).map(|view| view.window.id().clone());
        device.faults().record(error, exec.launcher(), &Vec::from_iter(written));
        Ok(())
    }
}

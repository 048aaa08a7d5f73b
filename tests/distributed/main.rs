//! Messages and distributed views, on any number of ranks and the back end that `DUALVIEW_EXEC` names:
//! `mpirun -n 3 PROGRAM [FILTER]`. Every rank takes the tests in one order, which the usual harness would not promise.

mod failures;
mod ghosts;
mod loops;
mod messages;
mod policies;

use dualview::distributed::{Blocks, Communicator, Decomposition, DistributedView};
use dualview::prelude::*;
use dualview::{ErrorKind, Result};

type Test = (&'static str, fn(&Communicator, &Exec) -> Result<()>);

/// Lists a module's tests.
macro_rules! tests {
    ($($name:ident),* $(,)?) => {
        pub const TESTS: &[Test] = &[$((stringify!($name), $name)),*];
    };
}

pub(crate) use tests;

fn main() -> Result<()> {
    let world = Communicator::world()?;
    let (exec, filter) =
        (world.exec()?, std::env::args().skip(1).find(|word| !word.starts_with('-')).unwrap_or_default());
    let mut passed = 0;
    for (name, test) in [messages::TESTS, loops::TESTS, ghosts::TESTS, policies::TESTS, failures::TESTS].concat() {
        if name.contains(&filter) {
            test(&world, &exec).and_then(|()| world.fence(&exec)).inspect_err(|_| eprintln!("{name} failed"))?;
            passed += 1;
        }
    }
    assert!(passed > 0, "no test's name holds {filter:?}");
    if world.rank() == 0 {
        println!("{passed} passed; 0 failed, on {} ranks of {exec}", world.size());
    }
    Ok(())
}

/// All cells in row-major order, on every rank.
fn everywhere<T: Element, const N: usize>(world: &Communicator, view: &DistributedView<T, N>) -> Result<Vec<T>> {
    let gathered = view.gather(view.shape().map(|extent| 0..extent), world.size() - 1)?;
    let mut all = gathered.map_or_else(|| DualView::zeros("all", view.shape()), Ok)?;
    world.broadcast(&Serial, &mut all, world.size() - 1)?;
    all.to_vec()
}

/// Values whose sums depend on their order.
fn rough<const N: usize>(index: [usize; N]) -> f64 {
    (index.into_iter().fold(0.3, |seed: f64, at| seed * 17.1 + at as f64) * 12.9898).sin()
}

fn on_device(exec: &Exec, count: usize) -> u64 {
    if exec.is_device() { count as u64 } else { 0 }
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(outcome: Result<T>, kind: ErrorKind, cause: &str) {
    let error = outcome.unwrap_err();
    assert!(error.kind() == kind && error.to_string().contains(cause), "{error:?} is not {kind:?}: {cause:?}");
}

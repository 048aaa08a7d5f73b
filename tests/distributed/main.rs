//! Messages and distributed views, on any number of ranks and the back end that `DUALVIEW_EXEC` names:
//! `mpirun -n 3 PROGRAM [FILTER]`. Every rank takes the tests in one order, which the usual harness would not promise.
//! `PROGRAM --start=SCENARIO` runs one of `lifetime.rs` instead.

mod failures;
mod features;
mod ghosts;
mod lifetime;
mod loops;
mod messages;
mod policies;
mod waits;

use dualview::distributed::{Blocks, Communicator, Decomposition, DistributedView};
use dualview::prelude::*;
use dualview::{ErrorKind, Result};
use std::panic::AssertUnwindSafe;

type Test = (&'static str, fn(&Communicator, &Exec) -> Result<()>);

/// Lists a module's tests.
macro_rules! tests {
    ($($name:ident),* $(,)?) => {
        pub const TESTS: &[Test] = &[$((stringify!($name), $name)),*];
    };
}

pub(crate) use tests;

/// Each test has a session of its own, since some ruin theirs.
fn main() -> Result<()> {
    if let Some(scenario) = std::env::args().find(|word| word.starts_with("--start=")) {
        return lifetime::run(&scenario["--start=".len()..]);
    }
    let (universe, _) = mpi::initialize_with_threading(mpi::Threading::Serialized).expect("MPI starts once");
    let filter = std::env::args().skip(1).find(|word| !word.starts_with('-')).unwrap_or_default();
    let mut passed = 0;
    for (name, test) in
        [messages::TESTS, loops::TESTS, ghosts::TESTS, features::TESTS, policies::TESTS, failures::TESTS, waits::TESTS]
            .concat()
    {
        if name.contains(&filter) {
            let world = Communicator::from_mpi(&universe.world())?;
            let outcome = std::panic::catch_unwind(AssertUnwindSafe(|| test(&world, &world.exec()?)));
            if !matches!(outcome, Ok(Ok(()))) {
                eprintln!("{name} failed on rank {}: {outcome:?}", world.rank());
                std::process::exit(1);
            }
            passed += 1;
        }
    }
    assert!(passed > 0, "no test's name holds {filter:?}");
    let world = Communicator::world()?;
    world.fence(&Serial)?;
    if world.rank() == 0 {
        println!("{passed} passed; 0 failed, on {} ranks of {}", world.size(), world.exec()?);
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

//! Starting and ending MPI, which a process can do only once.

use super::*;
use mpi::traits::Communicator as _;

pub fn run(scenario: &str) -> Result<()> {
    match scenario {
        "late" => a_late_rank_ends_on_another_thread(),
        _ => threads_of_a_session_for_each_rank().map(|threads| println!("{threads} threads")),
    }
}

/// The others' probes, and the answers to them, are still on their way when the last call ends.
fn a_late_rank_ends_on_another_thread() -> Result<()> {
    let world = Communicator::world()?;
    if world.rank() == 0 {
        std::thread::sleep(std::time::Duration::from_secs(2));
    }
    world.fence(&Serial)?;
    std::thread::spawn(move || drop(world)).join().unwrap();
    assert!(mpi::environment::is_finalized());
    Ok(())
}

fn threads_of_a_session_for_each_rank() -> Result<usize> {
    let universe = mpi::initialize().expect("MPI starts once");
    let own = universe
        .world()
        .split_by_color(mpi::topology::Color::with_value(universe.world().rank()))
        .expect("it has a colour");
    Ok(Communicator::from_mpi(&own)?.exec()?.concurrency())
}

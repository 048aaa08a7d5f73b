//! No rank waits for ever for one that has left, or that is making other calls.

use crate::failures::line;
use crate::*;

tests![
    a_rank_that_leaves_is_an_error_for_those_that_need_its_ghosts,
    a_rank_that_leaves_is_an_error_in_a_collective,
    a_send_to_a_rank_that_has_left_returns_and_a_receive_from_it_fails,
    a_slow_rank_is_waited_for,
    a_rank_that_skips_a_loop_ends_all_messaging,
    ranks_that_wait_for_each_other_are_told_so,
];

fn is_last(world: &Communicator) -> bool {
    world.rank() + 1 == world.size()
}

fn a_rank_that_leaves_is_an_error_for_those_that_need_its_ghosts(world: &Communicator, exec: &Exec) -> Result<()> {
    let [u, mut v] = line(world)?;
    world.fence(exec)?;
    if !is_last(world) {
        let outcome =
            parallel_for!(exec, 0..7, read(u), write(v), |i| v[i] = u[i + 1]).and_then(|()| world.fence(exec));
        assert_refused(outcome, ErrorKind::Communication, "has left");
    }
    Ok(())
}

fn a_rank_that_leaves_is_an_error_in_a_collective(world: &Communicator, exec: &Exec) -> Result<()> {
    if !is_last(world) {
        let mut large = DualView::<f64, 1>::zeros("large", [100_000])?;
        assert_refused(world.broadcast(exec, &mut large, 0), ErrorKind::Communication, "has left");
    }
    Ok(())
}

fn a_send_to_a_rank_that_has_left_returns_and_a_receive_from_it_fails(world: &Communicator, exec: &Exec) -> Result<()> {
    if !is_last(world) {
        let mut large = DualView::<f64, 1>::zeros("large", [100_000])?;
        world.send(&large, world.size() - 1)?;
        assert_refused(world.receive(exec, &mut large, world.size() - 1), ErrorKind::Communication, "has left");
    }
    Ok(())
}

fn a_slow_rank_is_waited_for(world: &Communicator, _: &Exec) -> Result<()> {
    if is_last(world) {
        std::thread::sleep(std::time::Duration::from_millis(700));
    }
    assert_eq!(world.all_reduce_value(1, Sum)?, world.size());
    Ok(())
}

fn a_rank_that_skips_a_loop_ends_all_messaging(world: &Communicator, exec: &Exec) -> Result<()> {
    let [u, mut v] = line(world)?;
    if world.size() > 1 {
        let mut stencil = || parallel_for!(exec, 1..8, read(u), write(v), |i| v[i] = u[i - 1]);
        let outcome = if world.rank() == 0 { Ok(()) } else { stencil() }.and_then(|()| world.fence(exec));
        assert_refused(outcome, ErrorKind::Communication, "out of step");
        assert_refused(world.all_reduce_value(1, Sum), ErrorKind::Communication, "out of step");
    }
    Ok(())
}

fn ranks_that_wait_for_each_other_are_told_so(world: &Communicator, exec: &Exec) -> Result<()> {
    if world.size() > 1 {
        let mut view = DualView::<f64, 1>::zeros("view", [1])?;
        let outcome =
            if world.rank() == 0 { world.receive(exec, &mut view, world.size() - 1) } else { world.fence(exec) };
        assert_refused(outcome, ErrorKind::Communication, "leads back to this rank");
    }
    Ok(())
}

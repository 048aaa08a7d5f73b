//! What goes wrong on one rank is an error on all, and none hangs.

use crate::*;
use mpi::topology::SimpleCommunicator;

tests![
    a_loop_that_the_ghosts_cannot_serve_is_an_error_on_every_rank,
    a_fault_on_one_rank_comes_from_the_next_collective_on_all,
    a_bad_index_is_reported_in_global_terms,
    ranks_that_disagree_are_told_so_and_can_go_on,
    a_message_of_another_shape_is_dropped,
    a_rank_that_leaves_is_an_error_for_those_that_wait,
];

fn line(world: &Communicator) -> Result<[DistributedView<i32, 1>; 2]> {
    let u = DistributedView::from_fn("u", &Decomposition::new(world, Blocks::of([8]))?, [8], |[i]| i as i32)?;
    Ok([u.try_clone()?, u])
}

fn a_loop_that_the_ghosts_cannot_serve_is_an_error_on_every_rank(world: &Communicator, exec: &Exec) -> Result<()> {
    let ([u, mut v], [stranger, _]) = (line(world)?, line(world)?);
    let mut totals = DualView::<i32, 1>::zeros("totals", [8])?;
    for (outcome, cause) in [
        (
            parallel_for!(exec, 0..6, read(u), write(v), |i| v[i] = u[i + 2]),
            "axis 0 of view \"u\", the stencil reaches 2 cells, but there are 1",
        ),
        (parallel_for!(exec, 0..8, read(u), write(v), |i| v[i] = u[0]), "reaches 7 cells"),
        (parallel_for!(exec, 0..8, read(u), write(v), |i| v[i] = u[u[i]]), "an index could be anything"),
        (parallel_for!(exec, 0..8, read(stranger), write(v), |i| v[i] = stranger[i]), "have different decompositions"),
        (
            parallel_for!(exec, 0..7, atomic(v), |i| {
                v[i] += 1;
                v[i + 1] += 1;
            }),
            "iterations on two ranks could touch a cell that is written",
        ),
        (parallel_scan!(exec, 0..8, Sum, read(u), inclusive(totals), |i| u[i]).map(drop), "a scan cannot take"),
    ] {
        assert_refused(outcome, ErrorKind::InvalidArgument, cause);
    }
    assert_eq!(everywhere(world, &v)?, [0, 1, 2, 3, 4, 5, 6, 7]);
    Ok(())
}

fn a_fault_on_one_rank_comes_from_the_next_collective_on_all(world: &Communicator, exec: &Exec) -> Result<()> {
    let [mut u, mut v] = line(world)?;
    for _ in 0..3 {
        parallel_for!(exec, 1..8, name("divide"), read(u), write(v), |i| v[i] = u[i - 1] / (7 - i))?;
        std::mem::swap(&mut u, &mut v);
    }
    let culprit = format!("rank {}: loop \"divide\": attempt to divide by zero", world.size().min(8) - 1);
    assert_refused(world.fence(exec), ErrorKind::Fault, &culprit);
    let [u, _] = line(world)?;
    assert_refused(
        parallel_reduce!(exec, 0..8, Sum, name("divide"), read(u), |i| 1 / (7 - u[i])),
        ErrorKind::Fault,
        &culprit,
    );
    assert_eq!(parallel_reduce!(exec, 0..8, Sum, read(u), |i| u[i])?, 28);
    Ok(())
}

fn a_bad_index_is_reported_in_global_terms(world: &Communicator, exec: &Exec) -> Result<()> {
    let [u, _] = line(world)?;
    let outcome = parallel_reduce!(exec, 0..8, Sum, read(u), |i| u[i + 1]);
    assert_refused(outcome, ErrorKind::Fault, "index [8] is out of bounds for view \"u\" of shape [8]");
    Ok(())
}

fn ranks_that_disagree_are_told_so_and_can_go_on(world: &Communicator, exec: &Exec) -> Result<()> {
    let is_odd_one = world.rank() == 1;
    let mut view =
        DualView::from_vec("view", [2 + usize::from(is_odd_one)], vec![world.rank(); 2 + usize::from(is_odd_one)])?;
    assert_refused(world.broadcast(exec, &mut view, world.size()), ErrorKind::InvalidArgument, "there is no rank");
    if world.size() > 1 {
        assert_refused(
            world.broadcast(exec, &mut view, 0),
            ErrorKind::InvalidArgument,
            "another at a broadcast of usize[3]",
        );
        assert_refused(
            Decomposition::new(world, Blocks::of(view.shape())),
            ErrorKind::InvalidArgument,
            "the ranks disagree",
        );
        let other_call = if is_odd_one { world.fence(exec) } else { world.all_reduce(exec, &mut view, Sum) };
        assert_refused(other_call, ErrorKind::InvalidArgument, "another at a fence");
    }
    assert_eq!((view.host()?[0], world.all_reduce_value(1, Sum)?), (world.rank(), world.size()));
    Ok(())
}

fn a_message_of_another_shape_is_dropped(world: &Communicator, exec: &Exec) -> Result<()> {
    let mut view = DualView::from_vec("view", [2], vec![world.rank(); 2])?;
    if world.rank() == 1 {
        world.send(&DualView::<f32, 1>::zeros("wrong", [100_000])?, 0)?;
        world.send(&view, 0)?;
    } else if world.rank() == 0 && world.size() > 1 {
        assert_refused(
            world.receive(exec, &mut view, 1),
            ErrorKind::InvalidArgument,
            "rank 1 sent f32[100000], but view \"view\" is usize[2]",
        );
        world.receive(exec, &mut view, 1)?;
    }
    assert_eq!(view.host()?[1], world.rank().max(1).min(world.size() - 1));
    Ok(())
}

/// Each case has a session of its own, which the last rank leaves while the others are at that call.
fn a_rank_that_leaves_is_an_error_for_those_that_wait(world: &Communicator, exec: &Exec) -> Result<()> {
    let leaver = world.size() - 1;
    for case in 0..3 {
        let group = Communicator::from_mpi(&SimpleCommunicator::world());
        let [u, mut v] = line(&group)?;
        let mut large = DualView::<f64, 1>::zeros("large", [100_000])?;
        if group.rank() != leaver {
            let outcome = match case {
                0 => parallel_for!(exec, 0..7, read(u), write(v), |i| v[i] = u[i + 1]).and_then(|()| group.fence(exec)),
                1 => group.broadcast(exec, &mut large, 0),
                _ => group.send(&large, leaver).and_then(|()| group.receive(exec, &mut large, leaver)),
            };
            assert_refused(outcome, ErrorKind::Communication, "has left");
        }
    }
    Ok(())
}

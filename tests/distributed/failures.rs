//! What goes wrong on one rank is an error on all, and none hangs.

use crate::*;

tests![
    a_loop_that_the_ghosts_cannot_serve_is_an_error_on_every_rank,
    a_fault_on_one_rank_comes_from_the_next_collective_on_all,
    a_bad_index_is_reported_in_global_terms,
    ranks_that_disagree_are_told_so_and_can_go_on,
    a_message_of_another_shape_is_dropped,
    a_fault_reaches_every_rank_whatever_comes_first,
    ranks_that_differ_in_a_range_or_a_view_are_told_so,
];

pub fn line(world: &Communicator) -> Result<[DistributedView<i32, 1>; 2]> {
    let u = DistributedView::from_fn("u", &Decomposition::new(world, Blocks::new([8]))?, [8], |[i]| i as i32)?;
    Ok([u.try_clone()?, u])
}

fn a_loop_that_the_ghosts_cannot_serve_is_an_error_on_every_rank(world: &Communicator, exec: &Exec) -> Result<()> {
    let ([u, mut v], [stranger, _]) = (line(world)?, line(world)?);
    let mut totals = DualView::<i32, 1>::zeros("totals", [8])?;
    let mut ring = DistributedView::<i32, 1>::zeros(
        "ring",
        &Decomposition::new(world, Blocks::new([8]).with_periodic([true]))?,
        [8],
    )?;
    for (outcome, cause) in [
        (parallel_for!(exec, 0..9, atomic(ring), |i| ring[i] += 1), "more than once round the period"),
        (
            parallel_for!(exec, 0..6, read(u), write(v), |i| v[i] = u[i + 2]),
            "axis 0 of view \"u\", the stencil reaches 2 cells, but there are 1",
        ),
        (parallel_for!(exec, 0..8, read(u), write(v), |i| v[i] = u[0]), "reaches 7 cells"),
        (parallel_for!(exec, 0..8, read(u), write(v), |i| v[i] = u[u[i]]), "an index could be anything"),
        (parallel_for!(exec, 0..8, read(stranger), write(v), |i| v[i] = stranger[i]), "have different decompositions"),
        (
            parallel_for!(exec, 0..7, atomic(v), |i| {
                v[i] |= 8;
                v[i + 1] |= 8;
            }),
            "may be written at only one offset",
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
            Decomposition::new(world, Blocks::new(view.shape())),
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

fn a_fault_reaches_every_rank_whatever_comes_first(world: &Communicator, exec: &Exec) -> Result<()> {
    let alone = world.split(world.rank())?;
    for case in 0..3 {
        let [u, mut v] = line(world)?;
        parallel_for!(exec, 0..8, read(u), write(v), |i| {
            assert!(i > 0, "the first cell");
            v[i] = u[i];
        })?;
        match case {
            0 => assert_eq!(alone.fence(exec).is_err(), world.rank() == 0),
            1 => assert_eq!(v.owned().and_then(|owned| owned.to_vec()).is_err(), world.rank() == 0),
            _ => {}
        }
        assert_refused(world.all_reduce_value(1, Sum), ErrorKind::Fault, "the first cell");
    }
    Ok(())
}

fn ranks_that_differ_in_a_range_or_a_view_are_told_so(world: &Communicator, exec: &Exec) -> Result<()> {
    if world.size() > 1 {
        let ([_, v], grid) = (line(world)?, Decomposition::new(world, Blocks::new([8]).with_periodic([true]))?);
        let odd = usize::from(world.rank() == 1);
        assert_refused(
            DistributedView::<u8, 1>::zeros("bad", &grid, [8 + odd]),
            ErrorKind::InvalidArgument,
            "has 8 cells, not 9",
        );
        let w = DistributedView::<i32, 1>::zeros("w", &grid, [8])?;
        assert_eq!(everywhere(world, &w)?, [0; 8]);
        assert_refused([&v, &w][odd].gather([0..8], 0), ErrorKind::InvalidArgument, "the ranks disagree");
        let (all, stepped) =
            (v.range(), |cells: std::ops::Range<usize>, step| IndexRange::new([cells]).step_by([step]));
        for ranges in [
            [stepped(0..8, 1), stepped(0..7, 1)],
            [stepped(0..8, 2), stepped(1..8, 2)],
            [stepped(0..8, 2), stepped(0..4, 1)],
            [all.colour(0), all.colour(1)],
        ] {
            // A difference stays in a grid's history.
            let [u, _] = line(world)?;
            assert_refused(
                parallel_reduce!(exec, ranges[odd], Sum, read(u), |i| u[i]),
                ErrorKind::InvalidArgument,
                "ranges",
            );
        }
    }
    assert_refused(Communicator::world(), ErrorKind::Conflict, "another communicator is in use");
    Ok(())
}

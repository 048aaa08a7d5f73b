//! Which ghosts move, and when.

use crate::*;
use dualview::profile::{Direction, Profiler, forbid_transfers};

tests![
    a_time_step_moves_only_the_faces_of_the_field_that_changed,
    only_the_side_and_the_part_of_a_face_that_a_stencil_reads_are_exchanged,
    writing_on_the_host_makes_ghosts_stale,
    a_profile_puts_an_exchange_down_to_the_loop_that_needs_it,
    forbidding_transfers_refuses_a_loop_at_once_and_lets_ghosts_through,
];

const N: usize = 12;

fn a_time_step_moves_only_the_faces_of_the_field_that_changed(world: &Communicator, exec: &Exec) -> Result<()> {
    let (exec, grid) = (&exec.unshared(), Decomposition::new(world, Blocks::new([N, N]))?);
    let (k, mut u) =
        (DistributedView::from_fn("k", &grid, [N, N], rough)?, DistributedView::from_fn("u", &grid, [N, N], rough)?);
    let mut next = u.try_clone()?;
    let block = u.block();
    let inner_ends = |axis: usize| usize::from(block[axis].start > 0) + usize::from(block[axis].end < N);
    let (neighbours, face_bytes) =
        (inner_ends(0) + inner_ends(1), 8 * (inner_ends(0) * block[1].len() + inner_ends(1) * block[0].len()));
    for step in 0..4 {
        let (sent, [of_k, of_u]) = (world.traffic(), [k.transfers(), u.transfers() + next.transfers()]);
        parallel_for!(exec, u.range(), read(u, k), write(next), |[i, j]| {
            let across = (if i > 0 { k[[i - 1, j]] * u[[i - 1, j]] } else { 0.0 })
                + (if i + 1 < N { u[[i + 1, j]] } else { 0.0 });
            next[[i, j]] =
                across + (if j > 0 { u[[i, j - 1]] } else { 0.0 }) + (if j + 1 < N { u[[i, j + 1]] } else { 0.0 });
        })?;
        std::mem::swap(&mut u, &mut next);
        if step > 0 {
            let (now, moved) = (world.traffic(), u.transfers() + next.transfers() - of_u);
            assert_eq!([now.messages - sent.messages, now.bytes - sent.bytes], [neighbours as u64, face_bytes as u64]);
            assert_eq!([moved.bytes_uploaded, moved.bytes_downloaded], [on_device(exec, face_bytes); 2]);
            assert_eq!([moved.uploads, moved.downloads], [on_device(exec, neighbours.min(1)); 2]);
            assert_eq!(k.transfers(), of_k);
        }
    }
    Ok(())
}

/// The cells that all ranks send so that each cell of these columns can read the one above it.
fn cells_sent_for(
    world: &Communicator,
    exec: &Exec,
    u: &DistributedView<f64, 2>,
    columns: std::ops::Range<usize>,
) -> Result<usize> {
    let before = world.traffic().bytes;
    parallel_reduce!(exec, [1..N, columns], Sum, read(u), |[i, j]| u[[i, j]] - u[[i - 1, j]]).map(|_: f64| ())?;
    world.all_reduce_value((world.traffic().bytes - before) as usize / 8, Sum)
}

fn only_the_side_and_the_part_of_a_face_that_a_stencil_reads_are_exchanged(
    world: &Communicator,
    exec: &Exec,
) -> Result<()> {
    let grid = Decomposition::new(world, Blocks::new([N, N]).with_ghosts(3).with_ranks([0, 1]))?;
    let (mut u, cuts) = (DistributedView::from_fn("u", &grid, [N, N], rough)?, world.size().min(N) - 1);
    assert_eq!(cells_sent_for(world, exec, &u, 0..4)?, 4 * cuts);
    assert_eq!(cells_sent_for(world, exec, &u, 0..4)?, 0);
    assert_eq!(cells_sent_for(world, exec, &u, 0..N)?, (N - 4) * cuts);
    parallel_for!(exec, [0..N, 2..3], write(u), |cell| u[cell] = 1.0)?;
    assert_eq!(cells_sent_for(world, exec, &u.try_clone()?, 0..N)?, cuts);
    Ok(())
}

fn writing_on_the_host_makes_ghosts_stale(world: &Communicator, exec: &Exec) -> Result<()> {
    let grid = Decomposition::new(world, Blocks::new([N]))?;
    let mut u = DistributedView::from_fn("u", &grid, [N], |[i]| i as i64)?;
    let steepest = |u: &DistributedView<i64, 1>| parallel_reduce!(exec, 1..N, Max, read(u), |i| u[i] - u[i - 1]);
    assert_eq!(steepest(&u)?, 1);
    let mut owned = u.owned_mut()?;
    if world.rank() == 0 {
        let last = owned.len() - 1;
        owned.host_mut()?[last.min(N - 2)] -= 100;
    }
    assert_eq!(steepest(&u)?, 101);
    Ok(())
}

fn a_profile_puts_an_exchange_down_to_the_loop_that_needs_it(world: &Communicator, exec: &Exec) -> Result<()> {
    let (exec, grid) = (&exec.unshared(), Decomposition::new(world, Blocks::new([N]))?);
    let (mut u, profiler) = (DistributedView::<f64, 1>::zeros("u", &grid, [N])?, Profiler::start());
    let line = line!();
    for _ in 0..4 {
        parallel_for!(exec, u.range(), write(u), |at| u[at] += 1.0)?;
        parallel_reduce!(exec, u.interior(1), Sum, read(u), |[i]| u[i - 1] + u[i + 1])?;
    }
    let (report, are_several) = (profiler.report()?, world.size() > 1);
    let found = report.transfers.iter().map(|entry| {
        (entry.direction, entry.count, entry.line.number, entry.made_stale_at.as_ref().map(|stale| stale.number))
    });
    let expected = [(Direction::Download, 4, line + 3, Some(line + 2)), (Direction::Upload, 4, line + 3, None)];
    assert_eq!(Vec::from_iter(found), expected[..on_device(exec, 2 * usize::from(are_several)) as usize]);
    assert_eq!((report.rank, report.ping_pongs), (are_several.then_some(world.rank()), vec![]));
    assert!(report.messaging_seconds > 0.0 || !are_several);
    Ok(())
}

fn forbidding_transfers_refuses_a_loop_at_once_and_lets_ghosts_through(
    world: &Communicator,
    exec: &Exec,
) -> Result<()> {
    let (exec, grid) = (&exec.unshared(), Decomposition::new(world, Blocks::new([N]))?);
    let mut u = DistributedView::from_fn("u", &grid, [N], |[i]| i)?;
    let mut add = || parallel_for!(exec, u.range(), write(u), |at| u[at] += 1);
    if exec.is_device() {
        assert_refused(forbid_transfers(&mut add), ErrorKind::ForbiddenTransfer, "would upload");
        assert_refused(world.fence(exec), ErrorKind::ForbiddenTransfer, "would upload");
    }
    add()?;
    let sum = forbid_transfers(|| parallel_reduce!(exec, u.interior(1), Sum, read(u), |[i]| u[i + 1] - u[i - 1]))?;
    assert_eq!(sum, 2 * (N - 2));
    Ok(())
}

//! Send, receive, broadcast and all-reduce.

use crate::*;

tests![
    a_strided_slice_goes_round_a_ring_and_only_its_cells_cross_the_bus,
    cells_that_are_current_on_the_host_are_sent_from_there,
    a_broadcast_reaches_any_layout_from_any_root,
    all_ranks_get_the_same_bits_from_a_reduction_merged_in_their_order,
    groups_that_were_split_off_have_their_own_ranks,
    the_buffer_is_made_once_and_reused,
    a_send_may_be_received_after_a_collective,
];

/// Cell [i, j] is 1000 × rank + 10 × i + j, and newest where `exec` runs.
fn labelled(world: &Communicator, exec: &Exec, layout: Layout) -> Result<DualView<f64, 2>> {
    let (mut view, base) = (DualView::zeros("labelled", ([6, 5], layout))?, 1000 * world.rank());
    parallel_for!(exec, view.range(), write(view), |[i, j]| view[[i, j]] = (base + 10 * i + j) as f64)?;
    Ok(view)
}

fn layout_of(rank: usize) -> Layout {
    if rank % 3 == 1 { Layout::RowMajor } else { Layout::ColumnMajor }
}

fn a_strided_slice_goes_round_a_ring_and_only_its_cells_cross_the_bus(world: &Communicator, exec: &Exec) -> Result<()> {
    let (exec, rank, size) = (&exec.unshared(), world.rank(), world.size());
    let mut view = labelled(world, exec, layout_of(rank))?;
    if size == 1 {
        assert_refused(world.send(&view, 0), ErrorKind::InvalidArgument, "cannot message itself");
        return Ok(());
    }
    let (next, before) = ((rank + 1) % size, (rank + size - 1) % size);
    for sends in [rank == 0, rank != 0] {
        match sends {
            true => world.send(&*view.slice([1..4, 1..3])?, next)?,
            false => world.receive(exec, &mut *view.slice_mut([3..6, 3..5])?, before)?,
        }
    }
    let moved = view.transfers();
    assert_eq!(
        [moved.uploads, moved.downloads, moved.bytes_uploaded, moved.bytes_downloaded],
        [1, 1, 48, 48].map(|n| on_device(exec, n))
    );
    let wanted = |[i, j]: [usize; 2]| {
        if i >= 3 && j >= 3 { 1000 * before + 10 * (i - 2) + j - 2 } else { 1000 * rank + 10 * i + j }
    };
    assert_eq!(view.to_vec()?, DualView::from_fn("wanted", [6, 5], |cell| wanted(cell) as f64)?.to_vec()?);
    Ok(())
}

fn cells_that_are_current_on_the_host_are_sent_from_there(world: &Communicator, exec: &Exec) -> Result<()> {
    let mut view = labelled(world, exec, Layout::RowMajor)?;
    view.sync_host()?;
    let before = view.transfers();
    world.broadcast(&Serial, &mut view, 0)?;
    assert_eq!((view.host()?[[5, 4]], view.transfers()), (54.0, before));
    Ok(())
}

fn a_broadcast_reaches_any_layout_from_any_root(world: &Communicator, exec: &Exec) -> Result<()> {
    for root in 0..world.size() {
        let mut view = labelled(world, exec, layout_of(world.rank()))?;
        world.broadcast(exec, &mut *view.slice_mut([0..2, 2..4])?, root)?;
        world.broadcast(exec, &mut *view.index_axis_mut::<1>(1, 0)?, root)?;
        world.broadcast(exec, &mut *view.slice_mut([0..0, 0..5])?, root)?;
        let owner = |[i, j]: [usize; 2]| if j == 0 || (i < 2 && (2..4).contains(&j)) { root } else { world.rank() };
        let wanted = DualView::from_fn("wanted", [6, 5], |[i, j]| (1000 * owner([i, j]) + 10 * i + j) as f64)?;
        assert_eq!(view.to_vec()?, wanted.to_vec()?);
    }
    Ok(())
}

/// Appends decimal digits, so it shows the order. A value is its digits and the power of ten above them.
#[derive(Clone, Copy, Element)]
struct Append;

#[kernel]
impl Reducer for Append {
    type Value = [u64; 2];

    fn identity(&self) -> [u64; 2] {
        [0, 1]
    }

    fn combine(&self, a: [u64; 2], b: [u64; 2]) -> [u64; 2] {
        [a[0].wrapping_mul(b[1]).wrapping_add(b[0]), a[1].wrapping_mul(b[1])]
    }
}

fn all_ranks_get_the_same_bits_from_a_reduction_merged_in_their_order(world: &Communicator, exec: &Exec) -> Result<()> {
    let (rank, size) = (world.rank(), world.size());
    let digit = |rank: usize| [rank as u64 + 1, 10];
    let in_order = (0..size).fold(Append.identity(), |all, rank| Append.combine(all, digit(rank)));
    let mut digits = DualView::from_vec("digits", [1], vec![digit(rank)])?;
    world.all_reduce(exec, &mut digits, Append)?;
    assert_eq!([digits.host()?[0], world.all_reduce_value(digit(rank), Append)?], [in_order; 2]);

    let mut view = labelled(world, exec, layout_of(rank))?;
    world.all_reduce(exec, &mut *view.slice_mut([1..3, 0..2])?, Sum)?;
    assert_eq!(
        [view.host()?[[2, 1]], view.host()?[[2, 2]]],
        [21 * size + 500 * size * (size - 1), 1000 * rank + 22].map(|n| n as f64)
    );
    let sum = world.all_reduce_value(rough([rank]), Sum)?;
    assert_eq!(world.all_reduce_value((sum, sum), (Min, Max))?, (sum, sum));
    assert!(world.all_reduce_value(if rank == size - 1 { f64::NAN } else { 0.0 }, Min)?.is_nan());
    Ok(())
}

fn groups_that_were_split_off_have_their_own_ranks(world: &Communicator, exec: &Exec) -> Result<()> {
    let (colour, group) = (world.rank() % 2, world.split(world.rank() % 2)?);
    let members = Vec::from_iter((colour..world.size()).step_by(2));
    assert_eq!((group.rank(), group.size()), (world.rank() / 2, members.len()));
    assert_eq!(group.all_reduce_value(world.rank(), Sum)?, members.iter().sum::<usize>());
    let mut view = labelled(world, exec, Layout::RowMajor)?;
    group.broadcast(exec, &mut view, group.size() - 1)?;
    assert_eq!(view.host()?[[0, 0]], 1000.0 * members[members.len() - 1] as f64);
    Ok(())
}

fn the_buffer_is_made_once_and_reused(world: &Communicator, exec: &Exec) -> Result<()> {
    let mut view = DualView::<f64, 1>::zeros("large", [1 << 17])?;
    world.reserve(1 << 21)?;
    let before = world.traffic();
    for step in 1..4 {
        dualview::algorithms::fill(exec, &mut view, f64::from(step))?;
        world.all_reduce(exec, &mut view, Sum)?;
        world.broadcast(exec, &mut *view.slice_mut([0..1000])?, 0)?;
    }
    assert_eq!(
        (view.host()?[(1 << 17) - 1], world.traffic().buffer_bytes),
        (3.0 * world.size() as f64, before.buffer_bytes)
    );
    Ok(())
}

fn a_send_may_be_received_after_a_collective(world: &Communicator, exec: &Exec) -> Result<()> {
    let mut view = DualView::from_vec("note", [], vec![world.rank() + 7])?;
    if world.rank() == 1 {
        world.send(&view, 0)?;
    }
    world.fence(exec)?;
    if world.rank() == 0 && world.size() > 1 {
        world.receive(exec, &mut view, 1)?;
    }
    assert_eq!(view.to_vec()?, [if world.rank() == 0 && world.size() > 1 { 8 } else { world.rank() + 7 }]);
    Ok(())
}

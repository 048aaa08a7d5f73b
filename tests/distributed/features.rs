//! Overlapped exchanges, sums into ghost cells, and sweeps in place.

use super::*;

tests![
    an_overlapped_loop_gives_the_same_bits_in_one_message_to_each_neighbour,
    elements_add_to_the_nodes_of_other_ranks,
    each_rank_deposits_its_own_particles,
    a_scatter_takes_vectors_and_stands_beside_other_atomics,
    a_loop_is_centred_on_its_index_if_its_first_written_cell_needs_more_ghosts,
    a_table_gives_a_stencil_its_offsets,
    a_stencil_may_choose_or_clamp_its_offsets,
    a_red_black_sweep_runs_in_place,
];

/// The blocks are large enough to overlap, on a GPU too if `DUALVIEW_LARGE_BLOCKS` is set.
fn an_overlapped_loop_gives_the_same_bits_in_one_message_to_each_neighbour(
    world: &Communicator,
    exec: &Exec,
) -> Result<()> {
    // On two and on three ranks, one has short faces that travel unattended, and another long ones that need a thread.
    let blocks: &[_] = if std::env::var_os("DUALVIEW_LARGE_BLOCKS").is_some() {
        &[[2200; 2]]
    } else {
        &[[1000, 140], [70, 2100], [600, 2100]]
    };
    blocks.iter().try_for_each(|&block| check_overlap(world, exec, block))
}

fn check_overlap(world: &Communicator, exec: &Exec, [rows, columns]: [usize; 2]) -> Result<()> {
    let ranks = world.size();
    let arranged = if ranks.is_multiple_of(2) { [ranks / 2, 2] } else { [ranks, 1] };
    let shape = [rows * arranged[0], columns * arranged[1]];
    let grid = Decomposition::new(world, Blocks::new(shape).with_ranks(arranged).with_periodic([true; 2]))?;
    let value = |seed: usize, [i, j]: [usize; 2]| (seed + 31 * i + 17 * j) as f64 % 97.0 / 7.0;
    let [u, v] = [1, 2].map(|seed| DistributedView::from_fn("u", &grid, shape, |cell| value(seed, cell)));
    let (mut u, v, mut w, before) = (u?, v?, DistributedView::zeros("w", &grid, shape)?, world.traffic().messages);
    let range = u.range().signed()?;
    parallel_for!(exec, range, read(u, v), write(w), |[i, j]| w[[i, j]] =
        u[[i - 1, j]] + u[[i, j + 1]] * v[[i + 1, j]] - v[[i, j - 1]])?;
    assert_eq!(world.traffic().messages - before, arranged.iter().map(|&along| (along - 1).min(2) as u64).sum::<u64>());
    let (owned, [first_row, first_column]) = (w.owned()?, w.block().map(|along| along.start));
    for ([i, j], &found) in owned.host()?.indexed_iter() {
        let at = |seed, down: usize, right: usize| {
            value(
                seed,
                [
                    (first_row + i + down + shape[0] - 1) % shape[0],
                    (first_column + j + right + shape[1] - 1) % shape[1],
                ],
            )
        };
        assert_eq!(found, at(1, 0, 1) + at(1, 1, 2) * at(2, 2, 1) - at(2, 1, 0));
    }
    // The first needs its ghosts, and the second has them.
    parallel_for!(exec, range, write(u), |cell| u[cell] = 1.0 / (1.0 + u[cell]))?;
    let sum = || parallel_reduce!(exec, range, (Sum, Sum), read(u), |[i, j]| (u[[i - 1, j]] * u[[i, j + 1]], 1_usize));
    let (first, second) = (sum()?, sum()?);
    assert_eq!((first, first.1), (second, shape[0] * shape[1]));
    Ok(())
}

fn elements_add_to_the_nodes_of_other_ranks(world: &Communicator, exec: &Exec) -> Result<()> {
    let grid = Decomposition::new(world, Blocks::new([6, 5]))?;
    let load = DistributedView::from_fn("load", &grid, [6, 5], |[i, j]| (1 + 10 * i + j) as f64)?;
    let (mut force, mut expected) = (DistributedView::from_fn("force", &grid, [7, 6], |_| 0.5)?, vec![0.5; 42]);
    for _ in 0..2 {
        parallel_for!(exec, load.range(), read(load), atomic(force), |[i, j]| {
            for a in 0..2 {
                for b in 0..2 {
                    force[[i + a, j + b]] += load[[i, j]];
                }
            }
        })?;
        (0..30 * 4).for_each(|n| {
            expected[(n / 20 + n % 2) * 6 + n / 4 % 5 + n / 2 % 2] += (1 + 10 * (n / 20) + n / 4 % 5) as f64
        });
        assert_eq!(everywhere(world, &force)?, expected);
        let steps =
            parallel_reduce!(exec, [0..6, 0..6], Sum, read(force), |[i, j]| (force[[i + 1, j]] - force[[i, j]]).abs())?;
        assert_eq!(steps, (0..36).map(|n| (expected[n + 6] - expected[n]).abs()).sum::<f64>());
    }
    let refused = parallel_for!(exec, load.range(), atomic(force), |[i, j]| {
        force.fetch_max([i, j], 1.0);
        force.fetch_max([i + 1, j], 1.0);
    });
    assert_refused(refused, ErrorKind::InvalidArgument, "only one offset");
    Ok(())
}

fn each_rank_deposits_its_own_particles(world: &Communicator, exec: &Exec) -> Result<()> {
    let grid = Decomposition::new(world, Blocks::new([8, 6]).with_periodic([true; 2]))?;
    let mut charge = DistributedView::<i32, 2>::zeros("charge", &grid, [8, 6])?;
    let weight = DistributedView::from_fn("weight", &grid, [8, 6], |[i, j]| (i + j) as i32)?;
    // They lie in the last rows, so a rank may have none.
    let (all, [rows, columns]) = ((0..40).map(|n| [4 + n % 4, n * n % 6]), charge.block());
    let own = Vec::from_iter(all.clone().filter(|[i, j]| rows.contains(i) && columns.contains(j)));
    let cells = DualView::from_vec("cells", [own.len()], own)?;
    let count = grid.per_rank(|| {
        parallel_reduce!(exec, 0..cells.len(), Sum, read(cells, weight), atomic(charge), |n| {
            let [i, j] = cells[n];
            charge[[i, j]] += 100;
            charge[[i + 1, j + 1]] -= weight[[i + 1, j]];
            1_usize
        })
    })?;
    let mut expected = vec![0; 48];
    for [i, j] in all {
        expected[6 * i + j] += 100;
        expected[(i + 1) % 8 * 6 + (j + 1) % 6] -= ((i + 1) % 8 + j) as i32;
    }
    assert_eq!((count, everywhere(world, &charge)?), (40, expected));
    let mut felt = DualView::zeros("felt", [cells.len()])?;
    grid.per_rank(|| {
        parallel_for!(exec, 0..cells.len(), read(cells, weight), write(felt), |n| felt[n] = weight[cells[n]])
    })?;
    assert_eq!(felt.to_vec()?, Vec::from_iter(cells.to_vec()?.iter().map(|[i, j]| (i + j) as i32)));
    // Every rank would count each term.
    let shared = parallel_for!(exec, 0..8_usize, atomic(charge), |n| charge[[n * n % 8, 0]] += 1);
    assert_refused(shared, ErrorKind::InvalidArgument, "of view \"charge\"");
    let set = grid.per_rank(|| parallel_for!(exec, charge.range(), write(charge), |cell| charge[cell] = 1));
    assert_refused(set, ErrorKind::InvalidArgument, "within `per_rank`");
    let (astray, range) = (DualView::from_vec("astray", [1], vec![99_usize])?, 0..usize::from(world.rank() == 0));
    grid.per_rank(|| parallel_for!(exec, range, read(astray), atomic(charge), |n| charge[[astray[n], 0]] += 1))?;
    assert_refused(world.fence(exec), ErrorKind::Fault, "rank 0");
    Ok(())
}

#[derive(Clone, Copy, Debug, PartialEq, Element)]
struct Force {
    x: f32,
    y: f32,
}

#[kernel]
impl std::ops::AddAssign for Force {
    fn add_assign(&mut self, other: Self) {
        self.x += other.x;
        self.y += other.y;
    }
}

/// Its `+=` is no sum, so its terms cannot be gathered in ghosts.
#[derive(Clone, Copy, Element)]
struct Greatest(i32);

#[kernel]
impl std::ops::AddAssign for Greatest {
    fn add_assign(&mut self, other: Self) {
        self.0 = self.0.max(other.0);
    }
}

fn a_scatter_takes_vectors_and_stands_beside_other_atomics(world: &Communicator, exec: &Exec) -> Result<()> {
    let grid = Decomposition::new(world, Blocks::new([8]).with_periodic([true]))?;
    let mut items = DistributedView::from_fn("items", &grid, [8], |[i]| [i as i64; 3])?;
    let mut forces = DistributedView::from_fn("forces", &grid, [8], |_| Force { x: 0.5, y: 0.0 })?;
    let (mut peak, mut odd) = (DualView::<usize, 1>::zeros("peak", [1])?, DualList::with_capacity("odd", 8)?);
    let [own] = items.block();
    grid.per_rank(|| {
        parallel_for!(exec, own.clone(), atomic(items, forces, peak), append(odd), |i| {
            items[i][0] += 10;
            items[i + 1][2] -= i as i64;
            forces[i + 1] += Force { x: i as f32, y: 1.0 };
            forces[i].y += 2.0;
            peak.fetch_max(0, i);
            if i % 2 == 1 {
                odd.push(i);
            }
        })
    })?;
    let before = |i: i64| (i + 7) % 8;
    assert_eq!(everywhere(world, &items)?, Vec::from_iter((0..8).map(|i| [i + 10, i, i - before(i)])));
    assert_eq!(
        everywhere(world, &forces)?,
        Vec::from_iter((0..8).map(|i| Force { x: 0.5 + before(i) as f32, y: 3.0 }))
    );
    assert_eq!((peak.to_vec()?[0], odd.len()?), (own.clone().max().unwrap_or(0), own.filter(|i| i % 2 == 1).count()));

    let mut greatest = DistributedView::<Greatest, 1>::zeros("greatest", &grid, [8])?;
    let mut mixed = DistributedView::<(f64, u64), 1>::zeros("mixed", &grid, [8])?;
    for refused in [
        grid.per_rank(|| parallel_for!(exec, 0..0, atomic(greatest), |i| greatest[i] += Greatest(1))),
        grid.per_rank(|| parallel_for!(exec, 0..0, atomic(mixed), |i| mixed[i].0 += 1.0)),
        // A ghost holds only this rank's terms, so it cannot be read.
        grid.per_rank(|| parallel_for!(exec, 0..0, atomic(items), |i| items[i][0] += items[i][1])),
    ] {
        assert_refused(refused, ErrorKind::InvalidArgument, "cells of one type of 32-bit or 64-bit number");
    }
    Ok(())
}

fn a_loop_is_centred_on_its_index_if_its_first_written_cell_needs_more_ghosts(
    world: &Communicator,
    exec: &Exec,
) -> Result<()> {
    let grid = Decomposition::new(world, Blocks::new([9]))?;
    let u = DistributedView::from_fn("u", &grid, [9], |[i]| 1 << i)?;
    let [mut sums, mut shifted] = [(); 2].map(|()| DistributedView::<u32, 1>::zeros("out", &grid, [9]).unwrap());
    parallel_for!(exec, 1..8, read(u), atomic(sums), |i| for a in 0..3 {
        sums[i + a - 1] += u[i];
    })?;
    assert_eq!(everywhere(world, &sums)?, [2, 6, 14, 28, 56, 112, 224, 192, 128]);
    parallel_for!(exec, 1..8, read(u), write(shifted), |i| shifted[i - 1] = u[i + 1])?;
    assert_eq!(everywhere(world, &shifted)?, [4, 8, 16, 32, 64, 128, 256, 0, 0]);
    assert_eq!(parallel_reduce!(exec, (1..8).step_by(2), Sum, read(u), |i| u[i - 1] + u[i + 1])?, 425);
    Ok(())
}

fn a_table_gives_a_stencil_its_offsets(world: &Communicator, exec: &Exec) -> Result<()> {
    const STEPS: [[isize; 2]; 4] = [[0, 0], [1, 0], [-1, 1], [0, -1]];
    let grid = Decomposition::new(world, Blocks::new([6, 5]).with_periodic([true; 2]))?;
    let f = DistributedView::from_fn("f", &grid, [6, 5, 4], |[i, j, q]| [i, j, q])?;
    let mut next = f.try_clone()?;
    parallel_for!(exec, [0..6_isize, 0..5], read(f), write(next), |[i, j]| for q in 0..4 {
        next[[i, j, q as isize]] = f[[i - STEPS[q][0], j - STEPS[q][1], q as isize]];
    })?;
    let from =
        |n: usize, axis: usize, at: usize, len: isize| (at as isize - STEPS[n % 4][axis]).rem_euclid(len) as usize;
    let expected = (0..120).map(|n| [from(n, 0, n / 20, 6), from(n, 1, n / 4 % 5, 5), n % 4]);
    assert_eq!(everywhere(world, &next)?, Vec::from_iter(expected));
    Ok(())
}

fn a_stencil_may_choose_or_clamp_its_offsets(world: &Communicator, exec: &Exec) -> Result<()> {
    let grid = Decomposition::new(world, Blocks::new([9, 10]))?;
    macro_rules! advect {
        ($u:expr) => {{
            let mut u = $u;
            let mut next = u.try_clone()?;
            for _ in 0..3 {
                parallel_for!(exec, [1..8_usize, 0..10], read(u), write(next), |[i, j]| {
                    let upwind = if u[[i, j]] > u[[i + 1, j]] { i - 1 } else { i + 1 };
                    next[[i, j]] = 0.5 * u[[upwind, j]] + u[[i, (j + 1).min(9)]] - u[[i, j.max(1) - 1]];
                })?;
                std::mem::swap(&mut u, &mut next);
            }
            u
        }};
    }
    let u = advect!(DistributedView::from_fn("u", &grid, [9, 10], rough)?);
    assert_eq!(everywhere(world, &u)?, advect!(DualView::from_fn("whole", [9, 10], rough)?).to_vec()?);
    Ok(())
}

fn a_red_black_sweep_runs_in_place(world: &Communicator, exec: &Exec) -> Result<()> {
    let grid = Decomposition::new(world, Blocks::new([9, 10]))?;
    let (mut u, mut whole) =
        (DistributedView::from_fn("u", &grid, [9, 10], rough)?, DualView::from_fn("whole", [9, 10], rough)?);
    macro_rules! sweep {
        ($u:ident, $range:expr) => {
            parallel_for!(exec, $range, write($u), |[i, j]| $u[[i, j]] =
                0.25 * ($u[[i - 1, j]] + $u[[i + 1, j]] + $u[[i, j - 1]] + $u[[i, j + 1]]))
        };
    }
    for colour in [0, 1, 0, 1] {
        sweep!(u, u.interior(1).colour(colour))?;
        sweep!(whole, whole.interior(1).colour(colour))?;
    }
    assert_eq!(everywhere(world, &u)?, whole.to_vec()?);
    let diagonal = parallel_for!(exec, u.interior(1).colour(0), write(u), |[i, j]| u[[i, j]] = u[[i - 1, j - 1]]);
    assert!(diagonal.is_err());
    world.fence(exec)
}

//! A loop over distributed views gives what it gives over whole ones, bit for bit.

use crate::*;

tests![
    a_stencil_gives_the_bits_that_one_rank_gives,
    a_periodic_stencil_with_corners_wraps_round,
    random_shifted_reads_and_writes_agree_with_a_model,
    reductions_give_global_results_and_indices,
    faces_and_components_share_the_cells_decomposition,
    a_boundary_loop_runs_where_its_layer_is,
    teams_and_atomics_work_and_an_ordinary_view_gets_each_ranks_share,
];

/// The same source for both kinds of view.
macro_rules! smooth {
    ($exec:expr, $u:ident, $next:ident) => {
        for _ in 0..4 {
            let (u, next) = (&$u, &mut $next);
            parallel_for!($exec, u.range(), read(u), write(next), |[i, j, k]| {
                let [ni, nj, nk] = u.shape();
                let across =
                    (if i > 0 { u[[i - 1, j, k]] } else { 0.0 }) + (if i + 1 < ni { u[[i + 1, j, k]] } else { 1.0 });
                let along =
                    (if j > 0 { u[[i, j - 1, k]] } else { 0.0 }) + (if j + 1 < nj { u[[i, j + 1, k]] } else { 2.0 });
                let up =
                    (if k > 0 { u[[i, j, k - 1]] } else { 0.0 }) + (if k + 1 < nk { u[[i, j, k + 1]] } else { 3.0 });
                next[[i, j, k]] = 0.4 * u[[i, j, k]] + 0.1 * (across + along + up) + i as f64;
            })?;
            std::mem::swap(&mut $u, &mut $next);
        }
    };
}

fn a_stencil_gives_the_bits_that_one_rank_gives(world: &Communicator, exec: &Exec) -> Result<()> {
    let cases = [
        ([7, 5, 6], [0; 3], Layout::RowMajor),
        ([5, 9, 3], [0; 3], Layout::ColumnMajor),
        ([2, 4, 3], [0, 1, 1], Layout::RowMajor),
    ];
    for (cells, ranks, layout) in cases {
        let grid = Decomposition::new(world, Blocks::new(cells).with_ranks(ranks))?;
        let mut spread = DistributedView::from_fn("u", &grid, (cells, layout), rough)?;
        let mut whole = DualView::from_fn("u", (cells, layout), rough)?;
        let (mut next_spread, mut next_whole) = (spread.try_clone()?, whole.try_clone()?);
        smooth!(exec, spread, next_spread);
        smooth!(&Serial, whole, next_whole);
        assert_eq!(everywhere(world, &spread)?, whole.to_vec()?);
        assert_eq!(world.all_reduce_value(spread.owned()?.len(), Sum)?, whole.len());
    }
    Ok(())
}

fn a_periodic_stencil_with_corners_wraps_round(world: &Communicator, exec: &Exec) -> Result<()> {
    for ([m, n], ranks) in [([7, 6], [0, 0]), ([3, 2], [0, 1]), ([2, 5], [1, 0])] {
        let grid =
            Decomposition::new(world, Blocks::new([m, n]).with_ghosts(2).with_periodic([true; 2]).with_ranks(ranks))?;
        let u = DistributedView::from_fn("u", &grid, [m, n], rough)?;
        let mut sums = DistributedView::<f64, 2>::zeros("sums", &grid, [m, n])?;
        parallel_for!(exec, u.range().signed()?, read(u), write(sums), |[i, j]| {
            let mut sum = 0.0;
            for row in i - 2..=i + 2 {
                for column in j - 1..=j + 2 {
                    sum += u[[row, column]];
                }
            }
            sums[[i, j]] = sum;
        })?;
        let wanted = |[i, j]: [usize; 2]| {
            (0..20).fold(0.0, |sum, at| sum + rough([(i + 2 * m + at / 4 - 2) % m, (j + n + at % 4 - 1) % n]))
        };
        assert_eq!(everywhere(world, &sums)?, DualView::from_fn("wanted", [m, n], wanted)?.to_vec()?);
    }
    Ok(())
}

/// Each step reads one view and updates two others, all at offsets of their own, over a box of its own.
fn random_shifted_reads_and_writes_agree_with_a_model(world: &Communicator, exec: &Exec) -> Result<()> {
    let (random, mut drawn) = (dualview::algorithms::Random::new(8), 0);
    let mut below = |bound: usize| {
        drawn += 1;
        (random.uniform::<f64>(drawn) * bound as f64) as usize
    };
    for _ in 0..12 {
        let (cells, periodic) = ([2 + below(7), 2 + below(7)], [below(2) == 0, below(2) == 0]);
        let ranks = [[0, 0], [0, 1], [1, 0]][below(3)];
        let grid =
            Decomposition::new(world, Blocks::new(cells).with_ghosts(2).with_periodic(periodic).with_ranks(ranks))?;
        let start = |n: usize, [i, j]: [usize; 2]| (100 * n + 10 * i + j) as i64;
        let mut views =
            Vec::from_iter((0..3).map(|n| DistributedView::from_fn("v", &grid, cells, |cell| start(n, cell)).unwrap()));
        let mut model = Vec::from_iter(
            (0..3).map(|n| Vec::from_iter((0..cells[0] * cells[1]).map(|at| start(n, [at / cells[1], at % cells[1]])))),
        );
        for _ in 0..25 {
            let offsets = [0; 3].map(|_| [0; 2].map(|_| below(3) as isize - 1));
            let [rows, columns] = [0, 1].map(|axis| {
                let rim = usize::from(!periodic[axis]);
                (rim + below(3) / 2) as isize..cells[axis] as isize - (rim + below(3) / 2) as isize
            });
            let turn = below(3);
            views.rotate_left(turn);
            model.rotate_left(turn);
            let ([from, first, second], [[ai, aj], [bi, bj], [ci, cj]]) = (views.first_chunk_mut().unwrap(), offsets);
            parallel_for!(exec, [rows.clone(), columns.clone()], read(from), write(first, second), |[i, j]| {
                first[[i + bi, j + bj]] = from[[i + ai, j + aj]] % 1000 + 1;
                if (i + j) % 2 == 0 {
                    second[[i + ci, j + cj]] += from[[i + ai, j + aj]] % 7;
                }
            })?;
            for (i, j) in rows.flat_map(|i| columns.clone().map(move |j| (i, j))) {
                let [m, n] = cells.map(|cells| cells as isize);
                let [a, b, c] = offsets.map(|[di, dj]| ((i + di).rem_euclid(m) * n + (j + dj).rem_euclid(n)) as usize);
                model[1][b] = model[0][a] % 1000 + 1;
                model[2][c] += if (i + j) % 2 == 0 { model[0][a] % 7 } else { 0 };
            }
        }
        for (view, model) in views.iter().zip(model) {
            assert_eq!(
                everywhere(world, view)?,
                model,
                "{cells:?}, periodic {periodic:?}, on {:?} ranks",
                grid.ranks()
            );
        }
    }
    Ok(())
}

fn reductions_give_global_results_and_indices(world: &Communicator, exec: &Exec) -> Result<()> {
    let grid = Decomposition::new(world, Blocks::new([3, 9]))?;
    let u = DistributedView::from_fn("u", &grid, [3, 9], |[i, j]| ((i + 2 * j) % 5) as i64)?;
    let (sum, highest) = parallel_reduce!(exec, u.range(), (Sum, MaxLoc), read(u), |cell| (u[cell], u[cell]))?;
    assert_eq!((sum, highest), (everywhere(world, &u)?.iter().sum::<i64>(), Some((4, [0, 2]))));
    let mut rise = DualView::<i64, 0>::zeros("rise", [])?;
    parallel_reduce!(exec, [0..3, 1..8], Sum, read(u), into(rise), |[i, j]| u[[i, j - 1]] - u[[i, j + 1]])?;
    assert_eq!(rise.to_vec()?, [(0..3).map(|i| i + (i + 2) % 5 - (i + 14) % 5 - (i + 16) % 5).sum::<i64>()]);
    assert_eq!(parallel_reduce!(exec, u.interior(2), Sum, read(u), |cell| u[cell] + 1)?, 0);
    Ok(())
}

fn faces_and_components_share_the_cells_decomposition(world: &Communicator, exec: &Exec) -> Result<()> {
    for n in [2, 7] {
        let grid = Decomposition::new(world, Blocks::new([n]))?;
        let velocity = DistributedView::from_fn("velocity", &grid, [n, 3], |[i, d]| (i * d) as f64)?;
        let weights = DualView::from_vec("weights", [3], vec![1.0, 10.0, 100.0])?;
        let mut faces = DistributedView::<f64, 1>::zeros("faces", &grid, [n + 1])?;
        parallel_for!(exec, 1..n + 1, read(velocity, weights), write(faces), |i| {
            faces[i] = 0.0;
            for d in 0..3 {
                faces[i] += weights[d] * velocity[[i - 1, 2 - d]];
            }
        })?;
        assert_eq!(everywhere(world, &faces)?, Vec::from_iter((0..=n).map(|i| 12.0 * i.saturating_sub(1) as f64)));
    }
    Ok(())
}

fn a_boundary_loop_runs_where_its_layer_is(world: &Communicator, exec: &Exec) -> Result<()> {
    let grid = Decomposition::new(world, Blocks::new([3, 4]).with_ranks([0, 1]))?;
    let mut u = DistributedView::from_fn("u", &grid, [3, 4], |[i, j]| 10 * i + j)?;
    let last = u.shape()[0] - 1;
    parallel_for!(exec, 0..4, write(u), |j| u[[last, j]] = u[[last - 1, j]] + 100)?;
    assert_eq!(everywhere(world, &u)?[7..], [13, 110, 111, 112, 113]);
    let plane = u.gather([1..3, 2..3], 0)?.map(|plane| plane.to_vec()).transpose()?;
    assert_eq!(plane, (world.rank() == 0).then(|| vec![12, 112]));
    Ok(())
}

fn teams_and_atomics_work_and_an_ordinary_view_gets_each_ranks_share(world: &Communicator, exec: &Exec) -> Result<()> {
    let grid = Decomposition::new(world, Blocks::new([5]))?;
    let u = DistributedView::from_fn("u", &grid, [5, 4], |[i, j]| 10 * i + j)?;
    let (mut sums, mut odd) =
        (DistributedView::<usize, 1>::zeros("sums", &grid, [5])?, DualView::<u32, 1>::zeros("odd", [2])?);
    parallel_for!(exec, 1..5, read(u), write(sums), |i| sums[i] = team_reduce!(0..4, Sum, |j| u[[i - 1, j]]))?;
    parallel_for!(exec, [0..5, 0..3], read(u), atomic(sums, odd), |[i, j]| {
        sums[i] += 100;
        odd[u[[i, j]] % 2] += 1;
    })?;
    world.all_reduce(exec, &mut odd, Sum)?;
    assert_eq!((everywhere(world, &sums)?, odd.to_vec()?), (vec![300, 306, 346, 386, 426], vec![10, 5]));
    Ok(())
}

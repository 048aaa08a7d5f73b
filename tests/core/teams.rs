//! Teams: inner loops, their reductions, and scratch.

use super::{fault_of, on_device};
use dualview::prelude::*;
use dualview::{ErrorKind, Result};

fn entry(i: usize, j: usize) -> f64 {
    ((i * 37 + j * 101) % 257) as f64 / 7.0 - 18.0
}

fn tiled_product(exec: &Exec, a: &DualSlice<f64, 2>, b: &DualSlice<f64, 2>, tile: usize) -> Result<DualView<f64, 2>> {
    let ([m, depth], [_, n]) = (a.shape(), b.shape());
    let mut c = DualView::zeros("c", [m, n])?;
    parallel_for!(
        exec,
        [0..m.div_ceil(tile), 0..n.div_ceil(tile)],
        read(a, b),
        write(c),
        scratch::<f64>(left = [tile, tile], right = [tile, tile], sum = [tile, tile]),
        |[bi, bj]| {
            let (top, edge) = (bi * tile, bj * tile);
            for start in (0..depth).step_by(tile) {
                team_for!([0..tile, 0..tile], |[i, j]| {
                    left[[i, j]] = if top + i < m && start + j < depth { a[[top + i, start + j]] } else { 0.0 };
                    right[[i, j]] = if start + i < depth && edge + j < n { b[[start + i, edge + j]] } else { 0.0 };
                });
                team_for!([0..tile, 0..tile], |[i, j]| {
                    for k in 0..tile {
                        sum[[i, j]] = left[[i, k]].mul_add(right[[k, j]], sum[[i, j]]);
                    }
                });
            }
            team_for!([top..(top + tile).min(m), edge..(edge + tile).min(n)], |[i, j]| {
                c[[i, j]] = sum[[i - top, j - edge]];
            });
        }
    )?;
    Ok(c)
}

#[test]
fn a_tiled_matrix_product_has_the_bits_of_a_plain_one() -> Result<()> {
    let exec = Exec::from_env()?;
    for (m, depth, n, tile) in [(37, 53, 41, 16), (32, 16, 48, 16), (9, 7, 11, 5), (40, 33, 35, 32), (3, 0, 2, 16)] {
        let a = DualView::from_fn("a", [m, depth], |[i, k]| entry(i, k))?;
        let b = DualView::from_fn("b", ([depth, n], Layout::ColumnMajor), |[k, j]| entry(j + 5, k))?;
        let plain = |[i, j]: [usize; 2]| (0..depth).fold(0.0, |sum, k| entry(i, k).mul_add(entry(j + 5, k), sum));
        assert_eq!(tiled_product(&exec, &a, &b, tile)?.to_vec()?, DualView::from_fn("c", [m, n], plain)?.to_vec()?);
    }
    Ok(())
}

#[test]
fn a_sparse_product_with_a_team_for_each_row_agrees_with_a_plain_one() -> Result<()> {
    let (exec, rows) = (Exec::from_env()?, 90);
    // Empty rows, short ones, and ones that are longer than any team.
    let row = |i: usize| (0..[0, 1, 7, 32, 33, 700][i % 6]).map(move |k| ((i + 13 * k) % rows, entry(i, k)));
    let ends = (0..rows).scan(0, |end, i| Some(*end + row(i).count() as u32).inspect(|next| *end = *next));
    let starts = DualView::from_vec("starts", [rows + 1], [0].into_iter().chain(ends).collect())?;
    let (columns, values): (Vec<_>, Vec<_>) = (0..rows).flat_map(row).unzip();
    let (columns, values) = (
        DualView::from_vec("columns", [values.len()], columns)?,
        DualView::from_vec("values", [values.len()], values)?,
    );
    let x = DualView::from_fn("x", [rows], |[i]| entry(3, i))?;
    for threads in [1, 64, 100, 1000] {
        let mut y = DualView::from_fn("y", [rows], |_| f64::NAN)?;
        parallel_for!(&exec, 0..rows, read(starts, columns, values, x), write(y), team_size(threads), |i| {
            y[i] = team_reduce!(starts[i]..starts[i + 1], Sum, |k| values[k] * x[columns[k]]);
        })?;
        for (i, y) in y.to_vec()?.into_iter().enumerate() {
            let terms = || row(i).map(|(column, value)| value * entry(3, column));
            assert!((y - terms().sum::<f64>()).abs() <= 1e-13 * terms().map(f64::abs).sum::<f64>(), "row {i}");
        }
        assert_eq!(y.transfers().uploads, 0);
    }
    Ok(())
}

#[test]
fn a_league_reduces_one_value_from_each_team() -> Result<()> {
    let exec = Exec::from_env()?;
    let a = DualView::from_fn("a", [300, 3, 50], |[i, j, k]| ((i * 7 + j * 11 + k * 13) % 1000) as i64)?;
    let (count, largest) = parallel_reduce!(&exec, 0..300, (Sum, MaxLoc), read(a), |i| {
        let (sum, least) = team_reduce!([0..3, 0..50], (Sum, MinLoc), |[j, k]| (a[[i, j, k]], a[[i, j, k]]));
        let Some((least, [j, k])) = least else { unreachable!() };
        assert_eq!(least, a[[i, j, k]]);
        (1, sum - least)
    })?;
    let scores = Vec::from_iter(a.to_vec()?.chunks(150).map(|row| row.iter().sum::<i64>() - row.iter().min().unwrap()));
    let best = *scores.iter().max().unwrap();
    assert_eq!((count, largest), (300, Some((best, scores.iter().position(|&score| score == best).unwrap()))));
    assert_eq!(parallel_reduce!(&exec, 0..0, Sum, |_| team_reduce!(0..5, Sum, |j| j))?, 0);
    Ok(())
}

#[test]
fn what_a_team_does_outside_its_inner_loops_happens_once() -> Result<()> {
    let (exec, teams) = (Exec::from_env()?, 20);
    let (mut visits, mut counter) =
        (DualView::<[u32; 2], 1>::zeros("visits", [teams])?, DualView::<u32, 0>::zeros("counter", [])?);
    let mut tickets = DualView::zeros("tickets", [teams, 70])?;
    parallel_for!(&exec, 0..teams, write(visits, tickets), atomic(counter), scratch::<u32>(own = [2]), |team| {
        let mut steps = 0;
        visits[team][0] += 1;
        own[1] += {
            steps += 1;
            3
        };
        (own[0], own[1]) = (own[1], own[0]);
        let ticket = counter.fetch_add([], 1);
        team_for!(0..70, |j| tickets[[team, j]] = ticket);
        visits[team][1] = team_reduce!(0..70, Sum, |_| own[0] + steps) + visits[team][0];
    })?;
    assert_eq!((visits.to_vec()?, counter.to_vec()?), (vec![[1, 281]; teams], vec![teams as u32]));
    let mut rows = Vec::from_iter(tickets.to_vec()?.chunks(70).map(<[u32]>::to_vec));
    rows.sort();
    assert_eq!(rows, Vec::from_iter((0..teams as u32).map(|ticket| vec![ticket; 70])));
    Ok(())
}

#[test]
fn teams_branch_and_loop_on_their_own_around_inner_loops() -> Result<()> {
    let (exec, n) = (Exec::from_env()?, 45);
    let start = |row: usize, j: usize| (row * j * j % 1000) as u32;
    let (mut a, mut rounds) =
        (DualView::from_fn("a", [12, n], |[row, j]| start(row, j))?, DualView::zeros("rounds", [12])?);
    parallel_for!(&exec, 0..12, write(a, rounds), scratch::<u32>(old = [n]), |row| {
        if row == 5 {
            return;
        }
        while team_reduce!(0..n, Any, |j| a[[row, j]] > 9) {
            team_for!(0..n, |j| old[j] = a[[row, j]]);
            team_for!(0..n, |j| {
                if j == 0 {
                    return;
                }
                a[[row, j]] = old[j].min(old[j - 1] + 20) / 2;
            });
            rounds[row] += 1;
        }
    })?;
    for (row, (cells, rounds)) in a.to_vec()?.chunks(n).zip(rounds.to_vec()?).enumerate() {
        let (mut plain, mut count) = (Vec::from_iter((0..n).map(|j| start(row, j))), 0);
        while row != 5 && plain.iter().any(|&cell| cell > 9) {
            (1..n).rev().for_each(|j| plain[j] = plain[j].min(plain[j - 1] + 20) / 2);
            count += 1;
        }
        assert_eq!((cells, rounds), (&plain[..], count));
    }
    Ok(())
}

#[test]
fn scratch_starts_zeroed_for_each_team_and_takes_atomics() -> Result<()> {
    let (exec, teams, len) = (Exec::from_env()?, 150, 100);
    let samples = DualView::from_fn("samples", [teams, len], |[team, j]| ((team + j * j) % 11) as u8)?;
    let mut totals = DualView::<u32, 1>::zeros("totals", [11])?;
    // A reduction gives a block several teams in turn.
    let most =
        parallel_reduce!(&exec, 0..teams, Max, read(samples), atomic(totals), scratch::<u8>(bins = [11]), |team| {
            team_for!(0..len, |j| _ = bins.fetch_add(samples[[team, j]], 1));
            team_reduce!(0..11, Max, |bin| {
                totals[bin] += u32::from(bins[bin]);
                bins[bin]
            })
        })?;
    let samples = samples.to_vec()?;
    let count = |cells: &[u8], bin: u8| cells.iter().filter(|&&sample| sample == bin).count();
    assert_eq!(totals.to_vec()?, Vec::from_iter((0..11).map(|bin| count(&samples, bin) as u32)));
    assert_eq!(Some(most.into()), samples.chunks(len).flat_map(|row| (0..11).map(|bin| count(row, bin))).max());
    Ok(())
}

#[test]
fn inner_ranges_may_be_signed_empty_or_end_at_the_last_value() -> Result<()> {
    let exec = Exec::from_env()?;
    let sums = parallel_reduce!(&exec, 0..1, Sum, |_| {
        let (low, high) = (7, 3);
        [
            team_reduce!(-128..127_i8, Sum, |j| i64::from(j)),
            team_reduce!(low..high, Sum, |j| j),
            team_reduce!([0..2, low..high], Sum, |_| 1),
            team_reduce!([253..255_u8, 1..4, 250..255], Sum, |[a, b, c]| i64::from(a) * i64::from(b) - i64::from(c)),
        ]
    })?;
    assert_eq!(sums, [-255, 0, 0, 507 * 6 * 5 - 1260 * 6]);
    Ok(())
}

#[test]
fn a_fault_in_one_thread_ends_its_team_and_hangs_nothing() -> Result<()> {
    let exec = Exec::from_env()?;
    let mut out = DualView::<usize, 1>::zeros("out", [4])?;
    let mut run = |bad: usize, divisor: usize| {
        parallel_for!(&exec, 0..4, write(out), scratch::<usize>(tile = [2, 40]), |team| {
            team_for!(0..40, |j| tile[[if (team, j) == (2, bad) { 2 } else { 1 }, j]] = j);
            out[team] = team_reduce!(0..40, Sum, |j| tile[[1, j]]);
            out[team] /= divisor;
            team_for!(0..40, |j| tile[[0, j]] = out[team]);
        })
    };
    assert!(
        fault_of(&exec, run(33, 1)).ends_with(r#"index [2, 33] is out of bounds for view "tile" of shape [2, 40]"#)
    );
    assert!(fault_of(&exec, run(40, 0)).ends_with("attempt to divide by zero"));
    run(40, 2)?;
    assert_eq!(out.to_vec()?, [390; 4]);
    Ok(())
}

#[test]
fn too_much_scratch_is_refused_on_every_back_end() -> Result<()> {
    let exec = Exec::from_env()?;
    let run = |len: usize| {
        parallel_reduce!(&exec, 0..3, Sum, scratch::<f64>(cells = [len, 2]), name("wide"), |_| {
            team_for!(0..len, |j| cells[[j, 1]] += 1.0);
            team_reduce!([0..len, 0..2], Sum, |cell| cells[cell])
        })
    };
    assert_eq!((run(0)?, run(2560)?), (0.0, 7680.0));
    let error = run(2561).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidArgument);
    assert!(error.to_string().starts_with(r#"loop "wide": its scratch takes 40976 bytes, and a team has 40960"#));
    assert!(run(usize::MAX).is_err());
    Ok(())
}

#[test]
fn the_most_scratch_leaves_room_for_any_reductions() -> Result<()> {
    let sums = parallel_reduce!(&Exec::from_env()?, 0..2, Sum, scratch::<f64>(s = [5120]), |_| {
        team_for!(0..5120, |j| s[j] = f64::from(j));
        let (sum, most) = (team_reduce!(0..5120, Sum, |j| [s[j]; 32]), team_reduce!(0..5120, Max, |j| [s[j]; 33]));
        let (least, count) = (team_reduce!(9..5120, Min, |j| [s[j]; 34]), team_reduce!(0..7, Sum, |_| [1.0; 70]));
        [sum[31] + most[32] + least[33] + count[69]; 144]
    })?;
    assert_eq!(sums, [2.0 * (2560.0 * 5119.0 + 5119.0 + 9.0 + 7.0); 144]);
    Ok(())
}

#[test]
fn only_the_cells_of_the_inner_ranges_move() -> Result<()> {
    let exec = Exec::from_env()?.unshared();
    let (a, mut b) =
        (DualView::from_fn("a", [4, 10], |[i, j]| (i + j) as i32)?, DualView::from_fn("b", [4, 10], |_| -1)?);
    parallel_for!(&exec, 1..3, read(a), write(b), |i| team_for!(2..7, |j| b[[i, j]] = a[[i, j + 1]]))?;
    assert_eq!((a.transfers().bytes_uploaded, b.transfers().uploads), (on_device(&exec, 40), 0));
    assert_eq!(b.to_vec()?[10..20], [-1, -1, 4, 5, 6, 7, 8, -1, -1, -1]);
    Ok(())
}

#[test]
fn a_loop_that_is_launched_again_follows_the_shape_of_its_scratch() -> Result<()> {
    let exec = Exec::from_env()?;
    let sum = |len: usize| {
        parallel_reduce!(&exec, 0..3, Sum, scratch::<f64>(cells = [len]), |_| {
            team_for!(0..4_usize, |k| cells[k] = 1.0);
            cells[len - 1] + 1.0
        })
    };
    assert_eq!((sum(4)?, sum(512)?), (6.0, 3.0));
    assert_eq!(sum(6000).unwrap_err().kind(), ErrorKind::InvalidArgument);
    Ok(())
}

//! Time steps as a textbook writes them: what is fused, and what the profile says of it.

use super::*;
use dualview::{ErrorKind, algorithms};

/// A size at which the host tiles, and in an optimised build a GPU's threads take several cells.
fn shape(exec: &Exec) -> [usize; 3] {
    if cfg!(debug_assertions) { [16 + 8 * threads(exec), 7, 70] } else { [101 + 8 * threads(exec), 110, 120] }
}

fn threads(exec: &Exec) -> usize {
    if exec.is_device() { 1 } else { exec.concurrency() }
}

fn has_group(report: &Report, loops: &str) -> bool {
    report.loops.iter().any(|entry| entry.name.contains(loops))
}

/// Returns every field, the temporaries too.
fn diffuse(exec: &Exec, layout: Layout) -> Result<Vec<u64>> {
    let mut shape = shape(exec);
    if layout == Layout::ColumnMajor {
        shape.reverse();
    }
    let [mut u, mut next, mut d, mut flux] = [0, 1, 2, 3].map(|seed| field((shape, layout), seed).unwrap());
    [&u, &next, &d, &flux].into_iter().try_for_each(|view| view.sync_device(exec))?;
    let faces = IndexRange::new(shape.map(|n| 0..n as i32 - 1)).with_layout(layout);
    for step in 0..4 {
        let dt = 0.1 / f64::from(1 + step);
        parallel_for!(exec, u.range(), name("coefficient"), read(u), write(d), |at| d[at] = 0.1 + u[at] * u[at])?;
        parallel_for!(exec, faces, name("flux"), read(u, d), write(flux), |[i, j, k]| {
            flux[[i, j, k]] = (d[[i, j, k]] + d[[i + 1, j, k]]) * (u[[i, j, k + 1]] - u[[i, j + 1, k]]);
        })?;
        parallel_for!(exec, u.interior(1), name("update"), read(u, flux), write(next), |[i, j, k]| {
            next[[i, j, k]] = u[[i, j, k]] + dt * (flux[[i, j + 1, k]] - flux[[i - 1, j, k - 1]]);
        })?;
        std::mem::swap(&mut u, &mut next);
    }
    Ok(bits([u.to_vec()?, next.to_vec()?, d.to_vec()?, flux.to_vec()?].concat()))
}

#[test]
fn producers_are_fused_into_a_stencil() -> Result<()> {
    let [plain, fused] = execs()?;
    for layout in [Layout::RowMajor, Layout::ColumnMajor] {
        let (cells, report) = profile(|| diffuse(&fused, layout))?;
        assert!(cells == diffuse(&plain, layout)? && cells == diffuse(&fused, layout)?);
        assert!(has_group(&report, "coefficient + flux + update"), "{report}");
    }
    Ok(())
}

fn descend(exec: &Exec) -> Result<Vec<u64>> {
    let [mut x, mut r, mut q] = [0, 1, 2].map(|seed| field(shape(exec), seed).unwrap());
    let (inside, mut sums) = (x.interior(1), Vec::new());
    for _ in 0..4 {
        parallel_for!(exec, inside, name("product"), read(r), write(q), |[i, j, k]| {
            q[[i, j, k]] = 4.0 * r[[i, j, k]] - r[[i - 1, j, k]] - r[[i, j + 1, k]];
        })?;
        let alpha = 1.0 / parallel_reduce!(exec, inside, Sum, name("dot"), read(r, q), |at| r[at] * q[at])?;
        parallel_for!(exec, inside, name("x"), read(r), write(x), |at| x[at] += alpha * r[at])?;
        parallel_for!(exec, x.interior(2), name("r"), read(q), write(r), |at| r[at] -= alpha * q[at])?;
        sums.extend([alpha, parallel_reduce!(exec, inside, Sum, name("norm"), read(r), |at| r[at] * r[at])?]);
    }
    Ok(bits([sums, x.to_vec()?].concat()))
}

#[test]
fn a_closing_reduction_is_fused_and_keeps_its_bits() -> Result<()> {
    let [plain, fused] = execs()?;
    let (cells, report) = profile(|| descend(&fused))?;
    assert!(cells == descend(&plain)?);
    assert!(has_group(&report, "product + dot") && has_group(&report, "x + r + norm"), "{report}");
    assert!(stops(&report).any(|stop| stop == "fusion stops after dot: the program waits for its result"), "{report}");
    Ok(())
}

#[test]
fn the_profile_names_the_view_that_stops_fusion() -> Result<()> {
    let [_, exec] = execs()?;
    let (mut x, mut y) = (DualView::<f64, 1>::zeros("x", [64])?, DualView::<f64, 1>::zeros("y", [64])?);
    let ((), report) = profile(|| {
        dualview::profile::region("step", || {
            algorithms::iota(&exec, &mut x, 0.0)?;
            parallel_for!(&exec, 0..64, name("reverse"), read(x), write(y), |i| y[i] = x[63 - i])
        })
    })?;
    assert!(
        stops(&report).any(|stop| stop.starts_with("fusion stops after iota") && stop.contains("view \"x\"")),
        "{report}"
    );
    assert!(report.loops.len() == 2 && report.loops.iter().all(|it| it.region == ["step"] && it.line.file == file!()));
    Ok(())
}

#[test]
fn a_fault_stays_with_the_loops_that_depend_on_it() -> Result<()> {
    let [_, exec] = execs()?;
    let [u, mut before, mut after] = [0, 1, 2].map(|seed| field(shape(&exec), seed).unwrap());
    u.sync_device(&exec)?;
    let first_bad = |view: &Field| view.to_vec().unwrap_err().to_string();
    // A GPU fuses from the second round on.
    for round in 0..3 {
        let (mut temporary, gain) = (Field::zeros("temporary", u.shape())?, f64::from(round));
        parallel_for!(&exec, u.range(), read(u), write(before), |at| before[at] = gain + u[at])?;
        parallel_for!(&exec, u.range(), name("faulty"), read(u), write(temporary), |at| {
            assert!(at != [3, 2, 1], "at {}", at[0]);
            temporary[at] = u[at];
        })?;
        parallel_for!(&exec, u.range(), read(temporary), write(after), |at| after[at] = temporary[at])?;
        drop(temporary);
        assert!(before.to_vec()?.into_iter().eq(u.to_vec()?.into_iter().map(|cell| gain + cell)));
        assert_eq!(first_bad(&after), "loop \"faulty\": at 3");

        parallel_for!(&exec, u.range(), read(u), write(before), |at| before[at] = gain - u[at])?;
        let sum = parallel_reduce!(&exec, u.range(), Sum, read(before), |at| {
            assert!(at != [1, 1, 1]);
            before[at]
        });
        assert_eq!(sum.unwrap_err().kind(), ErrorKind::Fault);
        assert!(before.to_vec()?.into_iter().eq(u.to_vec()?.into_iter().map(|cell| gain - cell)));
    }
    exec.fence()
}

/// Conjugate gradients' updates, on views that are large enough for a loop to wait past a reduction.
fn update_and_turn(exec: &Exec) -> Result<Vec<u64>> {
    let [mut x, mut r, mut p] = [0, 1, 2].map(|seed| field([70, 64, 64], seed).unwrap());
    let mut sums = Vec::new();
    for _ in 0..3 {
        parallel_for!(exec, x.range(), name("x"), read(p), write(x), |at| x[at] += 0.5 * p[at])?;
        parallel_for!(exec, x.range(), name("r"), write(r), |at| r[at] *= 0.9)?;
        let beta = 1.0 / parallel_reduce!(exec, x.range(), Sum, name("norm"), read(r), |at| r[at] * r[at])?;
        parallel_for!(exec, x.range(), name("p"), read(r), write(p), |at| p[at] = r[at] + beta * p[at])?;
        sums.push(algorithms::sum(exec, &p, ..)?);
    }
    // The last of these is still waiting when the host needs its cells.
    parallel_for!(exec, x.range(), name("x"), read(p), write(x), |at| x[at] -= p[at])?;
    sums.push(algorithms::sum(exec, &r, ..)?);
    Ok(bits([sums, x.to_vec()?].concat()))
}

#[test]
fn a_large_loop_that_a_reduction_does_not_need_joins_the_loops_after_it() -> Result<()> {
    let [plain, fused] = execs()?;
    let (cells, report) = profile(|| update_and_turn(&fused))?;
    assert!(cells == update_and_turn(&plain)? && cells == update_and_turn(&fused)?);
    // With many threads, these views fit the host's caches.
    assert!(has_group(&report, "x + p") || (threads(&plain) > 2 && !cfg!(debug_assertions)), "{report}");
    Ok(())
}

/// It needs padding between the arguments of two loops.
#[derive(Clone, Copy, Element)]
#[repr(align(32))]
struct Aligned(f64);

fn reflect(exec: &Exec) -> Result<Vec<u64>> {
    let mut fields = [0, 1, 2].map(|seed| field([6, 7, 8], seed).unwrap());
    fields.iter().try_for_each(|u| u.sync_device(exec))?;
    for gain in [0.5, 0.25, 3.0].map(Aligned) {
        for u in &mut fields {
            parallel_for!(exec, [0..7, 0..8], name("west"), write(u), |[j, k]| u[[0, j, k]] += u[[1, j, k]])?;
            parallel_for!(exec, [0..6, 0..8], name("south"), write(u), |[i, k]| u[[i, 0, k]] -= gain.0 * u[[i, 1, k]])?;
        }
        let [u, v, _] = &mut fields;
        parallel_for!(exec, IndexRange::new([0..8]).step_by([2]), name("edge"), write(u), |[k]| u[[5, 6, k]] *= 0.5)?;
        parallel_for!(exec, [3..5, 2..4, 0..8], name("block"), write(v), |at| v[at] += gain.0)?;
        exec.fence()?;
    }
    Ok(bits(fields.iter().flat_map(|u| u.to_vec().unwrap()).collect()))
}

#[test]
fn a_device_merges_the_same_face_of_all_fields_and_small_loops_of_any_rank() -> Result<()> {
    let [plain, fused] = execs()?;
    let (cells, report) = profile(|| reflect(&fused))?;
    assert!(cells == reflect(&plain)? && cells == reflect(&fused)?);
    assert_eq!(
        ["west + west + west", "edge + block"].map(|loops| has_group(&report, loops)),
        [plain.is_device(); 2],
        "{report}"
    );
    Ok(())
}

type Producer = fn(&Exec, &Field, &mut Field) -> Result<()>;

/// Two stencils on a producer's cells, whose threads lie before its first index and after its last.
fn overhang(exec: &Exec, (produce, last): (Producer, i64)) -> Result<Vec<u64>> {
    let [mut u, mut flux, mut next] = [0, 1, 2].map(|seed| field([1, 1, last as usize + 3], seed).unwrap());
    [&u, &flux, &next].into_iter().try_for_each(|view| view.sync_device(exec))?;
    for _ in 0..2 {
        produce(exec, &u, &mut flux)?;
        parallel_for!(exec, [0..1, 0..1, -1..last], name("ahead"), read(flux), write(next), |[i, j, k]| {
            next[[i, j, k + 1]] += flux[[i, j, k + 1]];
        })?;
        exec.fence()?;
        produce(exec, &next, &mut flux)?;
        parallel_for!(exec, [0..1, 0..1, 1..last + 3], name("behind"), read(flux), write(u), |[i, j, k]| {
            u[[i, j, k]] -= flux[[i, j, k - 1]];
        })?;
        exec.fence()?;
    }
    Ok(bits([u.to_vec()?, flux.to_vec()?, next.to_vec()?].concat()))
}

#[test]
fn a_producer_is_fused_into_threads_that_its_index_type_cannot_count() -> Result<()> {
    macro_rules! over_all_of {
        ($($index:ty),*) => {[$({
            let produce: Producer = |exec, u, flux| {
                parallel_for!(exec, [0..=0, 0..=0, 0..=<$index>::MAX], name("flux"), read(u), write(flux), |at| flux[at] = 0.3 * u[at])
            };
            (produce, i64::from(<$index>::MAX))
        }),*]};
    }
    let [plain, fused] = execs()?;
    for producer in over_all_of!(i8, u8, u16) {
        let (cells, report) = profile(|| overhang(&fused, producer))?;
        assert!(cells == overhang(&plain, producer)?, "up to {}", producer.1);
        let is_fused = has_group(&report, "flux + ahead") && has_group(&report, "flux + behind");
        assert!(is_fused || !plain.is_device(), "{report}");
    }
    Ok(())
}

/// The second loop reads a window, in threads whose own index does not fit its type.
#[test]
fn a_stage_with_a_narrow_index_reads_a_window_from_threads_beyond_it() -> Result<()> {
    let produce: Producer = |exec, u, flux| {
        let (range, mut half) = (|| [0..=0, 0..=0, 0..=u8::MAX], Field::zeros("half", u.shape())?);
        parallel_for!(exec, range(), name("half"), read(u), write(half), |at| half[at] = 0.5 * u[at])?;
        parallel_for!(exec, range(), name("flux"), read(half), write(flux), |at| flux[at] = 0.3 * half[at])
    };
    let ([plain, fused], producer) = (execs()?, (produce, i64::from(u8::MAX)));
    let (cells, report) = profile(|| overhang(&fused, producer))?;
    assert!(cells == overhang(&plain, producer)?);
    // NVIDIA's compiler does not see that such offsets are constant.
    let is_declined = stops(&report).any(|stop| stop.contains("does not fit the registers"));
    assert!(has_group(&report, "half + flux + ahead") || is_declined || !plain.is_device(), "{report}");
    Ok(())
}

//! A few loops alone in their program, so that their machine code can be inspected.

#[path = "../benches/cases/applications/lattice_step.rs"]
mod lattice_step;

use dualview::prelude::*;

/// Large enough to get the kernel that a GPU runs at full speed. CI checks each kernel for spills and for a stack frame.
const EDGE: usize = 104;

#[test]
fn the_laplacian_of_a_quadratic_is_constant() -> dualview::Result<()> {
    let exec = Exec::from_env()?;
    let u = DualView::from_fn("u", [EDGE; 3], |[i, j, k]| (i * i + 2 * j * j + 4 * k * k) as f64)?;
    let mut next = DualView::<f64, 3>::zeros("next", [EDGE; 3])?;
    parallel_for!(&exec, u.interior(1), read(u), write(next), |[i, j, k]| {
        let around = u[[i - 1, j, k]] + u[[i + 1, j, k]] + u[[i, j - 1, k]] + u[[i, j + 1, k]];
        next[[i, j, k]] = around + u[[i, j, k - 1]] + u[[i, j, k + 1]] - 6.0 * u[[i, j, k]];
    })?;
    let (next, inside) = (next.host()?, 1..EDGE - 1);
    for (i, j) in inside.clone().flat_map(|i| inside.clone().map(move |j| (i, j))) {
        assert!(inside.clone().all(|k| next[[i, j, k]] == 14.0), "row {i}, {j}");
    }
    Ok(())
}

#[kernel]
fn around(u: View<f32, 2>, i: usize, j: usize) -> f32 {
    u[[i - 1, j]] + u[[i + 1, j]] + u[[i, j - 1]] + u[[i, j + 1]]
}

#[test]
fn a_stencil_through_a_helper() -> dualview::Result<()> {
    let (u, mut next) = (DualView::from_fn("u", [40; 2], |[i, j]| (i * j) as f32)?, DualView::zeros("next", [40; 2])?);
    parallel_for!(&Exec::from_env()?, u.interior(1), read(u), write(next), |[i, j]| next[[i, j]] =
        around(u, i, j).sqrt())?;
    assert_eq!(next.host()?[[4, 25]], 20.0);
    Ok(())
}

#[test]
fn a_periodic_stencil() -> dualview::Result<()> {
    let n = std::hint::black_box(40);
    let (u, mut next) = (DualView::from_fn("u", [n; 2], |[i, j]| (i + j) as f64)?, DualView::zeros("next", [n; 2])?);
    parallel_for!(&Exec::from_env()?, u.range(), read(u), write(next), |[i, j]| {
        let across = u[[(i + n - 1) % n, j]] * u[[(i + 1) % n, j]];
        next[[i, j]] = (across * u[[i, (j + n - 1) % n]] * u[[i, (j + 1) % n]]).sqrt();
    })?;
    assert_eq!([[0, 0], [2, 3]].map(|cell| next.host().unwrap()[cell]), [39.0, 24.0]);
    Ok(())
}

#[kernel]
fn layer(i: usize, cap: usize) -> usize {
    i.min(cap)
}

/// The clamp acts in most of the range, so it must be computed.
#[test]
fn a_clamp_that_is_no_edge() -> dualview::Result<()> {
    let (cap, w) = (std::hint::black_box(2), DualView::from_vec("w", [3], vec![2.0_f32, 4.0, 8.0])?);
    let mut u = DualView::from_fn("u", [40; 2], |[_, j]| j as f32)?;
    parallel_for!(&Exec::from_env()?, u.range(), read(w), write(u), |[i, j]| u[[i, j]] =
        u[[i, j]].floor() / w[layer(i, cap)])?;
    assert_eq!([[1, 12], [30, 12]].map(|cell| u.host().unwrap()[cell]), [3.0, 1.5]);
    Ok(())
}

#[test]
fn a_table_in_a_helper() -> dualview::Result<()> {
    const PRIMES: [u32; 12] = [2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37];

    #[kernel]
    fn gap(k: usize) -> u32 {
        PRIMES[k + 1] - PRIMES[k]
    }

    let mut x = DualView::from_vec("x", [3], vec![8, 0, 3])?;
    parallel_for!(&Exec::from_env()?, 0..3, write(x), |i| x[i] = gap(x[i] as usize))?;
    assert_eq!(x.to_vec()?, [6, 1, 4]);
    Ok(())
}

#[test]
fn a_lattice_boltzmann_step_keeps_the_mass() -> dualview::Result<()> {
    let solid = DualView::from_fn("solid", [8; 3], |cell| cell == [3, 4, 7])?;
    let start = |[q, x, y, z]: [usize; 4]| if [x, y, z] == [3, 4, 7] { 0.0 } else { (1 + (q + x * y + z) % 5) as f32 };
    let f = DualView::from_fn("f", [lattice_step::Q, 8, 8, 8], start)?;
    let mut next = DualView::zeros("next", f.shape())?;
    lattice_step::step(&Exec::from_env()?, &solid, &f, &mut next)?;
    let [before, after] = [f.to_vec()?, next.to_vec()?].map(|cells| cells.into_iter().map(f64::from).sum::<f64>());
    assert!((after / before - 1.0).abs() < 1e-6, "{before} became {after}");
    Ok(())
}

/// Loops with captures share a kernel side by side, and then in turn.
#[test]
fn fused_loops() -> dualview::Result<()> {
    let (exec, [mut x, mut y]) =
        (Exec::from_env()?.fused(), [(); 2].map(|()| DualView::<u32, 1>::zeros("x", [9]).unwrap()));
    let mut plane = DualView::<f64, 2>::zeros("plane", [40, 40])?;
    for step in 0..3 {
        // Loops of different ranks run side by side.
        dualview::algorithms::fill(&exec, &mut plane, 0.5)
            .and(dualview::algorithms::fill(&exec, &mut y, 7))
            .and(exec.fence())?;
        dualview::algorithms::fill(&exec, &mut x, step)
            .and(dualview::algorithms::fill(&exec, &mut y, 7))
            .and(exec.fence())?;
        parallel_for!(&exec, 0..9, read(y), write(x), |i| x[i] += step * y[y[i]])?;
        assert_eq!(parallel_reduce!(&exec, 0..9, Sum, read(x), |i| x[i] + step)?, 81 * step);
    }
    Ok(())
}

/// A producer's window stays in registers on the rim too, whatever the type of its index.
#[test]
fn fused_producers_with_narrow_indices() -> dualview::Result<()> {
    let (exec, u) = (Exec::from_env()?.fused(), DualView::from_fn("u", [100], |[i]| i as f64)?);
    let (mut flux, mut next) = (u.try_clone()?, DualView::<f64, 1>::zeros("next", [100])?);
    macro_rules! thrice_with {
        ($($index:ty),*) => {$(for _ in 0..3 {
            parallel_for!(&exec, 0..90 as $index, read(u), write(flux), |i| flux[i] = 3.0 * u[i])?;
            parallel_for!(&exec, 0..99_i64, read(flux), write(next), |i| next[i] -= flux[i + 1])?;
            exec.fence()?;
        })*};
    }
    thrice_with!(u8, i16, i32);
    assert_eq!([9, 94].map(|i| next.host().unwrap()[i]), [-270.0, -855.0]);
    Ok(())
}

#[test]
#[cfg(target_arch = "x86_64")]
#[ignore = "needs objdump and a release build"]
fn the_host_code_is_vectorised() -> std::io::Result<()> {
    let mut objdump = std::process::Command::new("objdump");
    let listing = objdump.args(["--disassemble", "--demangle"]).arg(std::env::current_exe()?).output()?.stdout;
    let listing = String::from_utf8_lossy(&listing);
    let copies_with = |instruction: &str, least: usize, (instruction_set, register): (&str, &str)| {
        let name = format!("rows::{instruction_set}::rows");
        let is_a_copy = |function: &&str| function.lines().next().is_some_and(|label| label.contains(&name));
        let is_wide = |line: &&str| line.contains(instruction) && line.contains(register);
        let counts = listing.split("\n\n").filter(is_a_copy).map(|function| function.lines().filter(is_wide).count());
        counts.filter(|&count| count >= least).count()
    };
    for set in [("avx2", "%ymm"), ("avx512", "%zmm")] {
        // Only the 7-point stencil has five additions of `f64`s, and the helper's and the periodic one each have their own root.
        for (instruction, least) in [("vaddpd", 5), ("vsqrtps", 1), ("vsqrtpd", 1)] {
            assert_eq!(copies_with(instruction, least, set), 2, "{set:?} lacks {instruction} for a layout");
        }
    }
    // One for each layout, and one more that computes the clamp.
    assert!(copies_with("vroundps", 1, ("avx2", "%ymm")) > 2);
    Ok(())
}

//! Loops on the host, against OpenMP and against plain Rust.

use super::baselines::OpenMp;
use super::data::{input, output, random};
use super::loops::{self, X, Y};
use super::{Case, Goal, Judge, fastest, lowflow, time, time_plain};
use anyhow::Result;
use dualview::prelude::*;
use std::ffi::c_int;
use std::hint::black_box;
use std::slice::{from_raw_parts, from_raw_parts_mut};

/// The cells of each array that a thread gets in cache: three such arrays fit its second level.
const CACHED_CELLS: usize = 1 << 14;
/// The edge of a cube that fits no cache.
const LARGE_EDGE: usize = 384;
/// The rows in a block that OpenMP's stencils try.
const BLOCKS: [usize; 5] = [8, 16, 32, 64, LARGE_EDGE];

type Triad<'a> = &'a dyn Fn(usize, usize, [*const f64; 2], *mut f64);
type Dot<'a> = &'a dyn Fn(usize, usize, [*const f64; 2]) -> f64;
type Stencil<'a> = &'a dyn Fn(usize, usize, *const f64, *mut f64);

/// A baseline's loops take the number of a variant, the length or edge of their arrays, and the arrays.
struct Bench<'a> {
    judge: &'a mut dyn Judge,
    exec: &'a Exec,
    baseline: &'a str,
}

pub fn against_openmp(judge: &mut dyn Judge, exec: &Exec, builds: &[OpenMp], threads: c_int) -> Result<()> {
    let mut bench = Bench { judge, exec, baseline: "OpenMP" };
    let tuning = |variant: usize| (&builds[variant % builds.len()], BLOCKS[variant / builds.len()]);
    // SAFETY: each case passes distinct arrays of the size that it names.
    let (triad, dot, stencil): (Triad<'_>, Dot<'_>, Stencil<'_>) = unsafe {
        (
            &|variant, len, [x, y], z| (builds[variant].triad)(threads, len, x, y, z),
            &|variant, len, [x, y]| (builds[variant].dot)(threads, len, x, y),
            &|variant, edge, u, next| (tuning(variant).0.stencil_7)(threads, edge, tuning(variant).1, u, next),
        )
    };
    let (widths, blockings) = (builds.len(), builds.len() * BLOCKS.len());
    bench.in_and_out_of_cache(threads as usize, (triad, dot, widths), (stencil, blockings))?;
    for edge in [100, 256] {
        bench.lowflow(edge, blockings, &|variant, inputs, outputs| {
            let (build, block) = tuning(variant);
            // SAFETY: these are the 16 inputs and 4 outputs for a cube of this edge.
            unsafe { (build.lowflow)(threads, edge, block, inputs.as_ptr(), outputs.as_ptr()) }
        })?;
    }
    // So small a loop may be fastest without the team.
    let team_or_not = |variant: usize| if variant < widths { threads } else { 1 };
    bench.triad("a loop of 1,024 cells", 1024, 2 * widths, &|variant, len, [x, y], z| {
        // SAFETY: as above.
        unsafe { (builds[variant % widths].triad)(team_or_not(variant), len, x, y, z) }
    })?;
    bench.stencil("7-point stencil, 32³", 32, blockings, stencil)
}

pub fn against_slices(judge: &mut dyn Judge, exec: &Exec) -> Result<()> {
    // SAFETY: each case passes distinct arrays of the size that it names.
    let (triad, dot, stencil): (Triad<'_>, Dot<'_>, Stencil<'_>) = unsafe {
        (
            &|_, len, inputs, z| plain_triad(inputs.map(|at| from_raw_parts(at, len)), from_raw_parts_mut(z, len)),
            &|_, len, inputs| plain_dot(inputs.map(|at| from_raw_parts(at, len))),
            &|_, n, u, next| plain_stencil(n, from_raw_parts(u, n.pow(3)), from_raw_parts_mut(next, n.pow(3))),
        )
    };
    Bench { judge, exec, baseline: "plain slices" }.in_and_out_of_cache(1, (triad, dot, 1), (stencil, 1))
}

fn plain_triad([x, y]: [&[f64]; 2], z: &mut [f64]) {
    z.iter_mut().zip(x).zip(y).for_each(|((z, x), y)| *z = x + 0.5 * y);
}

fn plain_dot([x, y]: [&[f64]; 2]) -> f64 {
    x.iter().zip(y).map(|(x, y)| x * y).sum()
}

/// Each row is cut to one length beforehand, so that the inner loop has no checks and vectorises.
fn plain_stencil(n: usize, u: &[f64], next: &mut [f64]) {
    for first in (1..n - 1).flat_map(|i| (1..n - 1).map(move |j| (i * n + j) * n + 1)) {
        let row = |first: usize| &u[first..first + n - 2];
        let (a, b, c, d) = (row(first - n * n), row(first + n * n), row(first - n), row(first + n));
        let (e, f, here, next) = (row(first - 1), row(first + 1), row(first), &mut next[first..first + n - 2]);
        for k in 0..n - 2 {
            next[k] = 0.1 * (a[k] + b[k] + c[k] + d[k] + e[k] + f[k]) + 0.4 * here[k];
        }
    }
}

type Lowflow<'a> = &'a dyn Fn(usize, &[*const f64], &[*mut f64]);

impl<'a> Bench<'a> {
    fn case<'n>(&self, name: &'n str) -> Case<'n>
    where
        'a: 'n,
    {
        Case { name, baseline: self.baseline, goal: Goal::Speed(1.0) }
    }

    fn in_and_out_of_cache(
        &mut self,
        threads: usize,
        (triad, dot, widths): (Triad<'_>, Dot<'_>, usize),
        (stencil, blockings): (Stencil<'_>, usize),
    ) -> Result<()> {
        let cached_edge = ((2 * CACHED_CELLS * threads) as f64).cbrt().round() as usize;
        let sizes = [("in", CACHED_CELLS * threads, cached_edge), ("out of", LARGE_EDGE.pow(3), LARGE_EDGE)];
        for (place, len, edge) in sizes {
            self.triad(&format!("triad, {place} cache"), len, widths, triad)?;
            self.dot(&format!("dot, {place} cache"), len, widths, dot)?;
            self.stencil(&format!("7-point stencil, {place} cache"), edge, blockings, stencil)?;
        }
        Ok(())
    }

    fn triad(&mut self, name: &str, len: usize, variants: usize, baseline: Triad<'_>) -> Result<()> {
        let exec = self.exec;
        if !self.judge.wants(name) {
            return Ok(());
        }
        let (x, y) = (random::<f64, 1>(exec, [len], X)?, random(exec, [len], Y)?);
        let (mut ours, mut theirs) = (DualView::zeros("z", [len])?, DualView::zeros("z", [len])?);
        let (inputs, z) = ([input(exec, &x)?, input(exec, &y)?], output(exec, &mut theirs)?);
        let by_hand = |variant| baseline(variant, len, black_box(inputs), z);
        let best = fastest(exec, 0..variants, by_hand)?;
        self.judge.compare(
            self.case(name),
            &mut |count| time(exec, count, || loops::triad(exec, &x, &y, &mut ours)),
            &mut |count| time_plain(exec, count, || by_hand(best)),
        )?;
        loops::check_triad(exec, &ours).and(loops::check_triad(exec, &theirs))
    }

    fn dot(&mut self, name: &str, len: usize, variants: usize, baseline: Dot<'_>) -> Result<()> {
        let exec = self.exec;
        if !self.judge.wants(name) {
            return Ok(());
        }
        let (x, y, mut ours, mut theirs) = (random(exec, [len], X)?, random(exec, [len], Y)?, 0.0, 0.0);
        let inputs = [input(exec, &x)?, input(exec, &y)?];
        let mut by_hand = |variant| theirs = black_box(baseline(variant, len, black_box(inputs)));
        let best = fastest(exec, 0..variants, &mut by_hand)?;
        self.judge.compare(
            self.case(name),
            &mut |count| time(exec, count, || loops::dot(exec, &x, &y).map(|sum| ours = sum)),
            &mut |count| time_plain(exec, count, || by_hand(best)),
        )?;
        loops::check_dots(len, &[ours, theirs])
    }

    fn stencil(&mut self, name: &str, edge: usize, variants: usize, baseline: Stencil<'_>) -> Result<()> {
        let (exec, shape) = (self.exec, [edge; 3]);
        if !self.judge.wants(name) {
            return Ok(());
        }
        let u = random(exec, shape, X)?;
        let (mut ours, mut theirs) = (DualView::zeros("next", shape)?, DualView::zeros("next", shape)?);
        let (from, to) = (input(exec, &u)?, output(exec, &mut theirs)?);
        let by_hand = |variant| baseline(variant, black_box(edge), black_box(from), to);
        let best = fastest(exec, 0..variants, by_hand)?;
        self.judge.compare(
            self.case(name),
            &mut |count| time(exec, count, || loops::stencil_7(exec, &u, &mut ours)),
            &mut |count| time_plain(exec, count, || by_hand(best)),
        )?;
        loops::check_star(exec, &ours).and(loops::check_star(exec, &theirs))
    }

    fn lowflow(&mut self, edge: usize, variants: usize, baseline: Lowflow<'_>) -> Result<()> {
        let (exec, name) = (self.exec, &format!("lowflow kernel, {edge}³"));
        if !self.judge.wants(name) {
            return Ok(());
        }
        let (mut kernel, mut theirs) = (lowflow::Kernel::new(exec, edge)?, lowflow::Outputs::zeros([edge; 3])?);
        let fields = kernel.inputs.fields().map(|field| input(exec, field));
        let slopes = [&kernel.inputs.sx, &kernel.inputs.sy].map(|slope| input(exec, slope));
        let inputs = fields.into_iter().chain(slopes).collect::<Result<Vec<_>>>()?;
        let lowflow::Outputs { fp, vx, vy, vz } = &mut theirs;
        let outputs = [fp, vx, vy, vz].map(|field| output(exec, field)).into_iter().collect::<Result<Vec<_>>>()?;
        let by_hand = |variant| baseline(variant, &inputs, &outputs);
        let best = fastest(exec, 0..variants, by_hand)?;
        self.judge.compare(self.case(name), &mut |count| time(exec, count, || kernel.pass(exec)), &mut |count| {
            time_plain(exec, count, || by_hand(best))
        })?;
        lowflow::check_outputs(exec, &kernel.outputs).and(lowflow::check_outputs(exec, &theirs))
    }
}

//! Large loops on a GPU, against the driver's copy, hand-written kernels and CUB.

use super::baselines::Cuda;
use super::data::{check, input, noise, output, random};
use super::loops::{self, X, Y};
use super::{Case, Contender, Goal, Judge, fastest, lowflow, time, time_plain};
use anyhow::Result;
use dualview::prelude::*;
use std::ffi::c_int;

/// The cells of a cube of 512.
const LEN: usize = 1 << 27;

struct Bench<'a> {
    judge: &'a mut dyn Judge,
    exec: &'a Exec,
    cuda: &'a Cuda,
}

pub fn run(judge: &mut dyn Judge, exec: &Exec, cuda: &Cuda) -> Result<()> {
    let mut bench = Bench { judge, exec, cuda };
    bench.triads::<f64>()?;
    bench.triads::<f32>()?;
    bench.dot([LEN])?;
    bench.dot([512; 3])?;
    bench.dot_against_cub()?;
    bench.star([512; 3], 0.88, loops::stencil_7)?;
    bench.star([8192; 2], 0.88, loops::stencil_5)?;
    for shape in [[511, 513, 509], [4, 4096, 4096], [4096, 4, 4096], [4096, 4096, 4]] {
        bench.star(shape, 0.75, loops::stencil_7)?;
    }
    bench.stencil_27()?;
    bench.lowflow_kernel()?;
    bench.lowflow_iteration()
}

type Star<const N: usize> = fn(&Exec, &DualSlice<f64, N>, &mut DualSlice<f64, N>) -> dualview::Result<()>;

impl Bench<'_> {
    /// The baseline is the time that a copy of 1 GiB takes for each `bytes` that it reads and writes.
    fn against_copy(&mut self, name: &str, share: f64, bytes: usize, ours: Contender<'_>) -> Result<()> {
        let (exec, copy) = (self.exec, self.cuda.copy);
        let (from, mut to) = (random::<f64, 1>(exec, [LEN], X)?, DualView::zeros("copy", [LEN])?);
        let (source, target) = (input(exec, &from)?, output(exec, &mut to)?);
        self.judge.compare(Case { name, baseline: "copy", goal: Goal::Speed(share) }, ours, &mut |count| {
            // SAFETY: both views hold `LEN` cells.
            let all = time_plain(exec, count, || unsafe { copy(target, source, 8 * LEN) })?;
            Ok(all.mul_f64(bytes as f64 / (16 * LEN) as f64))
        })?;
        check(exec, &to, LEN, |at| noise(X, at))
    }

    fn triads<T: Real + Into<f64>>(&mut self) -> Result<()> {
        self.triad::<T, _>([LEN], Layout::RowMajor)?;
        for layout in [Layout::RowMajor, Layout::ColumnMajor] {
            self.triad::<T, _>([8192, 16384], layout)?;
            self.triad::<T, _>([512; 3], layout)?;
            self.triad::<T, _>([128, 128, 128, 64], layout)?;
            self.triad::<T, _>([32, 64, 32, 64, 32], layout)?;
            self.triad::<T, _>([16, 32, 16, 32, 16, 32], layout)?;
        }
        Ok(())
    }

    fn triad<T: Real + Into<f64>, const N: usize>(&mut self, shape: [usize; N], layout: Layout) -> Result<()> {
        let (exec, name) = (self.exec, &format!("triad, {}, rank {N}, {layout:?}", std::any::type_name::<T>()));
        if !self.judge.wants(name) {
            return Ok(());
        }
        let (x, y) = (random::<T, N>(exec, (shape, layout), X)?, random::<T, N>(exec, (shape, layout), Y)?);
        let (mut z, mut theirs) = (DualView::zeros("z", (shape, layout))?, DualView::<T, 1>::zeros("z", [LEN])?);
        let (a, b, c) = (input(exec, &x)?.cast(), input(exec, &y)?.cast(), output(exec, &mut theirs)?.cast());
        // SAFETY: the three views hold `LEN` cells.
        let by_hand = |variant| unsafe { (self.cuda.triad)(variant, size_of::<T>(), LEN, a, b, c) };
        let best = fastest(exec, 0..Cuda::TRIAD_VARIANTS, by_hand)?;
        self.judge.compare(
            Case { name, baseline: "hand-written rank 1", goal: Goal::Speed(0.97) },
            &mut |count| time(exec, count, || loops::triad(exec, &x, &y, &mut z)),
            &mut |count| time_plain(exec, count, || by_hand(best)),
        )?;
        loops::check_triad(exec, &z).and(loops::check_triad(exec, &theirs))
    }

    fn dot<const N: usize>(&mut self, shape: [usize; N]) -> Result<()> {
        let (exec, name) = (self.exec, &format!("dot, rank {N}"));
        if !self.judge.wants(name) {
            return Ok(());
        }
        let (x, y, mut dot) = (random(exec, shape, X)?, random(exec, shape, Y)?, 0.0);
        let mut work = || loops::dot(exec, &x, &y).map(|sum| dot = sum);
        self.against_copy(name, 0.95, 16 * LEN, &mut |count| time(exec, count, &mut work))?;
        loops::check_dots(LEN, &[dot])
    }

    fn dot_against_cub(&mut self) -> Result<()> {
        let (exec, name) = (self.exec, "dot, against CUB");
        if !self.judge.wants(name) {
            return Ok(());
        }
        let (x, y, mut ours, mut theirs) = (random(exec, [LEN], X)?, random(exec, [LEN], Y)?, 0.0, 0.0);
        let (a, b) = (input(exec, &x)?, input(exec, &y)?);
        self.judge.compare(
            Case { name, baseline: "CUB", goal: Goal::None },
            &mut |count| time(exec, count, || loops::dot(exec, &x, &y).map(|sum| ours = sum)),
            // SAFETY: both views hold `LEN` cells.
            &mut |count| time_plain(exec, count, || theirs = unsafe { (self.cuda.dot)(LEN as c_int, a, b) }),
        )?;
        loops::check_dots(LEN, &[ours, theirs])
    }

    fn star<const N: usize>(&mut self, shape: [usize; N], share: f64, stencil: Star<N>) -> Result<()> {
        let extents = shape.map(|extent| extent.to_string()).join("×");
        let (exec, name) = (self.exec, &format!("{}-point stencil, {extents}", 2 * N + 1));
        if !self.judge.wants(name) {
            return Ok(());
        }
        let (u, mut next) = (random(exec, shape, X)?, DualView::zeros("next", shape)?);
        let (written, read) = loops::star_cells(shape);
        let mut work = || stencil(exec, &u, &mut next);
        self.against_copy(name, share, 8 * (written + read), &mut |count| time(exec, count, &mut work))?;
        loops::check_star(exec, &next)
    }

    fn stencil_27(&mut self) -> Result<()> {
        let (exec, name, shape) = (self.exec, "27-point stencil, 512×512×512", [512; 3]);
        if !self.judge.wants(name) {
            return Ok(());
        }
        let weights = [0, 9, 18].map(|a| [0, 3, 6].map(|b| [0, 1, 2].map(|c| noise(Y, a + b + c))));
        let u = random(exec, shape, X)?;
        let (mut ours, mut theirs) = (DualView::zeros("next", shape)?, DualView::zeros("next", shape)?);
        let (from, to) = (input(exec, &u)?, output(exec, &mut theirs)?);
        // SAFETY: both views are cubes of this edge.
        let by_hand = |variant| unsafe { (self.cuda.stencil_27)(variant, 512, &weights, from, to) };
        let best = fastest(exec, 0..Cuda::STENCIL_VARIANTS, by_hand)?;
        self.judge.compare(
            Case { name, baseline: "hand-tuned", goal: Goal::Speed(0.9) },
            &mut |count| time(exec, count, || loops::stencil_27(exec, weights, &u, &mut ours)),
            &mut |count| time_plain(exec, count, || by_hand(best)),
        )?;
        loops::check_stencil_27(exec, weights, &ours).and(loops::check_stencil_27(exec, weights, &theirs))
    }

    fn lowflow_kernel(&mut self) -> Result<()> {
        let (exec, name) = (self.exec, "lowflow kernel, 256³");
        if !self.judge.wants(name) {
            return Ok(());
        }
        let mut kernel = lowflow::Kernel::new(exec, 256)?;
        self.against_copy(name, 0.8, kernel.bytes(), &mut |count| time(exec, count, || kernel.pass(exec)))?;
        lowflow::check_outputs(exec, &kernel.outputs)
    }

    fn lowflow_iteration(&mut self) -> Result<()> {
        let (exec, name) = (self.exec, "lowflow's BiCGStab iteration, 256³");
        if !self.judge.wants(name) {
            return Ok(());
        }
        let mut system = lowflow::System::new(exec, 256)?;
        self.against_copy(name, 0.75, system.bytes(), &mut |count| Ok(system.iteration_time(exec)? * count as u32))?;
        system.check(exec)
    }
}

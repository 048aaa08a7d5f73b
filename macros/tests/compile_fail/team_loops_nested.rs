use dualview::prelude::*;

fn run(exec: &Exec, m: &mut DualView<f64, 2>) -> dualview::Result<()> {
    parallel_for!(exec, 0..1, atomic(m), |_| team_for!(0..4, |i| team_for!(0..4, |j| m[[i, j]] = 1.0)))
}

fn main() {}

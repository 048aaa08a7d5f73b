use dualview::prelude::*;

fn run(exec: &Exec, u: &DualView<f64, 1>) -> dualview::Result<()> {
    parallel_for!(exec, 0..4, read(u), scratch::<f64>(s = [8]), |_| {
        team_for!(0..4, |j| s[j + u[j] as usize] = 1.0);
    })
}

fn main() {}

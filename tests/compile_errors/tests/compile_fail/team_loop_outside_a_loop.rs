use dualview::prelude::*;

fn run(exec: &Exec, v: &mut DualView<f64, 1>) -> dualview::Result<()> {
    team_for!(0..4, |i| v[i] = 1.0);
    exec.fence()
}

fn main() {}

use dualview::prelude::*;

fn run(exec: &Exec) -> dualview::Result<()> {
    parallel_for!(exec, 0..4, scratch::<f64>(s = [8]), |_| {
        team_for!(0..4, |j| s[j] += s[j + 4]);
    })
}

fn main() {}

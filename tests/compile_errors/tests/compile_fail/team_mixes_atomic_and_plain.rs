use dualview::prelude::*;

fn run(exec: &Exec) -> dualview::Result<()> {
    parallel_for!(exec, 0..4, scratch::<u32>(bins = [8]), |_| {
        team_for!(0..8, |j| _ = bins.fetch_add(j / 2, bins[j]));
    })
}

fn main() {}

use dualview::prelude::*;

fn run(exec: &Exec) -> dualview::Result<()> {
    parallel_for!(exec, 0..4, scratch::<f64>(s = [8]), |_| {
        team_for!(0..8, |j| {
            let shift = &mut 0;
            *shift = j;
            s[j - *shift] = 1.0;
        });
    })
}

fn main() {}

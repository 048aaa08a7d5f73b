use dualview::prelude::*;

fn run(exec: &Exec, v: &mut DualView<f64, 1>) -> dualview::Result<()> {
    parallel_for!(exec, 0..4, write(v), |i| {
        let cell = &mut v[i];
        *cell += team_reduce!(0..4, Sum, |_| 1.0);
    })
}

fn main() {}

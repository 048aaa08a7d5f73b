use dualview::prelude::*;

macro_rules! matches {
    ($a:expr, $b:expr) => {
        $a < $b
    };
}

fn run(exec: &Exec, v: &mut DualView<u32, 1>) -> dualview::Result<()> {
    parallel_for!(exec, 0..4, write(v), |i| v[i] = matches!(v[i], 1) as u32)
}

fn main() {}

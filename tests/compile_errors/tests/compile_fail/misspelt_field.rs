use dualview::prelude::*;

#[derive(Clone, Copy, Element)]
struct Point {
    x: f64,
}

fn run(exec: &Exec, v: &mut DualView<Point, 1>) -> dualview::Result<()> {
    parallel_for!(exec, 0..4, write(v), |i| v[i].y = 1.0)
}

fn main() {}

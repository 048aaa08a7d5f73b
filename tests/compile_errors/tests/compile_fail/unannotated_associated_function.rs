use dualview::prelude::*;

#[derive(Clone, Copy, Element)]
struct Metres(f64);

impl Metres {
    fn unit() -> Self {
        Self(1.0)
    }
}

fn associated(exec: &Exec, v: &mut DualView<Metres, 1>) -> dualview::Result<()> {
    parallel_for!(exec, 0..4, write(v), |i| v[i] = Metres::unit())
}

fn main() {}

use dualview::prelude::*;

#[derive(Clone, Copy, Element)]
struct Metres(f64);

impl Metres {
    fn twice(self) -> Self {
        Self(2.0 * self.0)
    }
}

fn method(exec: &Exec, v: &mut DualView<Metres, 1>) -> dualview::Result<()> {
    parallel_for!(exec, 0..4, write(v), |i| v[i] = v[i].twice())
}

fn main() {}

use dualview::prelude::*;

#[derive(Clone, Copy, Element)]
struct Metres(f64);

impl std::ops::Add for Metres {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}

fn run(exec: &Exec, v: &mut DualView<Metres, 1>) -> dualview::Result<()> {
    parallel_for!(exec, 0..4, write(v), |i| v[i] = v[i] + v[i])
}

fn main() {}

use dualview::prelude::*;

#[derive(Clone, Copy, Element)]
struct Axis(usize);

impl std::ops::Index<Axis> for [u32; 2] {
    type Output = u32;
    fn index(&self, axis: Axis) -> &u32 {
        &self[axis.0]
    }
}

fn run(exec: &Exec, v: &mut DualView<u32, 1>) -> dualview::Result<()> {
    let table = [1_u32, 2];
    parallel_for!(exec, 0..4, write(v), |i| v[i] = table[Axis(0)])
}

fn main() {}

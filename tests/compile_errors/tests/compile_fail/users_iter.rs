use dualview::prelude::*;

trait Drain {
    fn iter(&mut self) -> [u32; 2];
}

impl Drain for [u32; 2] {
    fn iter(&mut self) -> [u32; 2] {
        self[0] = 50;
        [7, 7]
    }
}

fn run(exec: &Exec, v: &mut DualView<[u32; 2], 1>) -> dualview::Result<()> {
    parallel_for!(exec, 0..1, write(v), |i| for _ in v[i].iter() {})
}

fn main() {}

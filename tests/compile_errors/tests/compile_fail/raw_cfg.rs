use dualview::prelude::*;

fn run(exec: &Exec, v: &mut DualView<u32, 1>) -> dualview::Result<()> {
    parallel_for!(exec, 0..4_usize, write(v), |i| {
        let (j, i) = (i, 0_usize);
        #[r#cfg(any())]
        let i = j;
        v[i] += 1;
    })
}

fn main() {}

use dualview::prelude::*;

fn run(exec: &Exec) -> dualview::Result<()> {
    parallel_reduce!(exec, 0..4, Sum, |_| [1.0_f64; 1000]).map(drop)
}

fn main() {
    run(&Exec::serial()).unwrap();
}

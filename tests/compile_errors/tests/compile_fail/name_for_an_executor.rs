use dualview::prelude::*;

fn main() -> dualview::Result<()> {
    parallel_for!("threads", 0..4, |i| assert!(i < 4))
}

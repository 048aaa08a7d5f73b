use dualview::prelude::*;

macro_rules! add {
    ($exec:ident, $v:ident, $amount:ident) => {
        parallel_for!($exec, 0..4, write($v), |i| {
            let x = $v[i];
            $v[i] = x + $amount;
        })
    };
}

fn run(exec: &Exec, v: &mut DualView<f64, 1>) -> dualview::Result<()> {
    let x = 2.0;
    add!(exec, v, x)
}

fn main() {}

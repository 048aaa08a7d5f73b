//! A bad index is an error that says where, on a GPU too, and the program goes on.

use dualview::prelude::*;

fn main() -> dualview::Result<()> {
    let exec = Exec::from_env()?;
    let table = DualView::from_vec("table", [3], vec![10, 20, 30])?;
    let mut wanted = DualView::from_vec("wanted", [2], vec![2, 77])?;

    for attempt in 1..=2 {
        match parallel_reduce!(&exec, 0..2, Sum, name("look up"), read(table, wanted), |i| table[wanted[i]]) {
            Ok(sum) => println!("attempt {attempt}: {sum}"),
            Err(error) => println!("attempt {attempt}: {error}"),
        }
        wanted.host_mut()?[1] = 0;
    }
    Ok(())
}

//! With the feature `num-complex`, a loop gives what that crate gives on the host.

mod formulas;
mod loops;

use dualview::prelude::*;

fn view<T: Element>(cells: Vec<T>) -> DualView<T, 1> {
    DualView::from_vec("z", [cells.len()], cells).unwrap()
}

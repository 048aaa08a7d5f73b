//! Rust's meaning holds on every back end: a loop gives what the same function gives when the host calls it.

/// Applies a `#[kernel]` function to each input, in a loop and natively. `Debug` shows every bit but a NaN's.
macro_rules! assert_agrees {
    ($function:path, $inputs:expr) => {{
        let inputs = Vec::from_iter($inputs);
        let (x, count) = (crate::view(inputs.clone()), inputs.len());
        let mut y = DualView::zeros("y", [count]).unwrap();
        parallel_for!(&crate::exec(), 0..count, read(x), write(y), |i| y[i] = $function(x[i])).unwrap();
        for (input, found) in inputs.into_iter().zip(y.to_vec().unwrap()) {
            assert_eq!(format!("{found:?}"), format!("{:?}", $function(input)), "for {input:?}");
        }
    }};
}

mod assignments;
mod atomics;
mod control;
mod crates;
mod faults;
mod floats;
mod generics;
mod integers;
mod items;
mod values;

use dualview::prelude::*;

fn exec() -> Exec {
    Exec::from_env().unwrap()
}

fn view<T: Element>(cells: Vec<T>) -> DualView<T, 1> {
    DualView::from_vec("x", [cells.len()], cells).unwrap()
}

fn pairs<T: Copy>(values: &[T]) -> impl Iterator<Item = (T, T)> {
    values.iter().flat_map(move |&a| values.iter().map(move |&b| (a, b)))
}

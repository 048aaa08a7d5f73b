use dualview::prelude::*;

fn leaves_the_scope(cells: &[f64]) -> dualview::Result<usize> {
    let view = dualview::scope(|scope| scope.borrow("x", [cells.len()], cells))?;
    Ok(view.len())
}

// A queued loop, or the copy back, could use the cells until the scope ends.
fn freed_inside_the_scope(exec: &Exec) -> dualview::Result<()> {
    dualview::scope(|scope| {
        let mut cells = vec![0.0; 4];
        let mut x = scope.borrow_mut("x", [4], &mut cells)?;
        parallel_for!(exec, 0..4, write(x), |i| x[i] = 1.0)
    })
}

fn used_after_forget(cells: &mut [f64]) -> dualview::Result<()> {
    dualview::scope(|scope| {
        std::mem::forget(scope.borrow_mut("x", [4], cells)?);
        cells[0] = 1.0;
        Ok(())
    })
}

fn written_through_a_shared_borrow(exec: &Exec, cells: &[f64]) -> dualview::Result<()> {
    dualview::scope(|scope| {
        let mut x = scope.borrow("x", [4], cells)?;
        dualview::algorithms::fill(exec, &mut *x, 1.0)
    })
}

fn main() {}

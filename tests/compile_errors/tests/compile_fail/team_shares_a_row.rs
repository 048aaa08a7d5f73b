use dualview::prelude::*;

#[kernel]
fn clear(row: &mut ViewMut<f64, 1>) {
    row[0] = 0.0;
}

fn through_a_helper(exec: &Exec, m: &mut DualView<f64, 2>) -> dualview::Result<()> {
    parallel_for!(exec, 0..1, write(m), |i| {
        let mut row = m.row_mut(i);
        team_for!(0..4, |_| clear(&mut row));
    })
}

fn taken_by_each_step(exec: &Exec, m: &mut DualView<f64, 2>) -> dualview::Result<()> {
    parallel_for!(exec, 0..1, write(m), |i| team_for!(0..4, |_| clear(&mut m.row_mut(i))))
}

fn beside_a_column(exec: &Exec) -> dualview::Result<()> {
    parallel_for!(exec, 0..1, scratch::<f64>(s = [4, 4]), |_| team_for!(0..4, |j| s.row_mut(j)[0] = s.column(j)[1]))
}

fn through_a_closure(exec: &Exec) -> dualview::Result<()> {
    parallel_for!(exec, 0..1, scratch::<f64>(s = [4]), |_| {
        let first = || s[0];
        team_for!(0..4, |j| s[j] = first());
    })
}

fn main() {}

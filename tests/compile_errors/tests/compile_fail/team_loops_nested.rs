use dualview::prelude::*;

fn too_deep(exec: &Exec) -> dualview::Result<()> {
    parallel_for!(exec, 0..1, |_| team_for!(0..4, |_| team_for!(0..4, |_| team_for!(0..4, |_| ()))))
}

fn lacks_the_outer_variable(exec: &Exec, m: &mut DualView<f64, 2>) -> dualview::Result<()> {
    parallel_for!(exec, 0..1, write(m), |i| team_for!(0..4, |_| team_for!(0..4, |k| m[[i, k]] = 1.0)))
}

fn lacks_the_inner_variable(exec: &Exec, m: &mut DualView<f64, 2>) -> dualview::Result<()> {
    parallel_for!(exec, 0..1, write(m), |i| team_for!(0..4, |j| team_for!(0..4, |_| m[[i, j]] = 1.0)))
}

fn adds_both(exec: &Exec, m: &mut DualView<f64, 2>) -> dualview::Result<()> {
    parallel_for!(exec, 0..1, write(m), |i| team_for!(0..4, |j| team_for!(0..4, |k| m[[i, j + k]] = 1.0)))
}

fn changes_a_subteams_variable(exec: &Exec) -> dualview::Result<()> {
    parallel_for!(exec, 0..1, |_| team_for!(0..4, |_| {
        let mut total = 0;
        team_for!(0..4, |k| total += k);
    }))
}

fn scan_reads_a_neighbour(exec: &Exec) -> dualview::Result<()> {
    parallel_for!(exec, 0..1, scratch::<u32>(s = [8]), |_| _ = team_scan!(1..8, Sum, inclusive(s), |j| s[j - 1]))
}

fn main() {}

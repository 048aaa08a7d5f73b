use dualview::prelude::*;

#[derive(Clone, Copy, Element)]
struct Pair([[i64; 2]; 2]);

#[kernel]
impl Pair {
    fn row_mut(&mut self, j: usize) -> &mut [i64; 2] {
        &mut self.0[j % 2]
    }

    fn len(&self) -> i64 {
        self.0[0][0]
    }
}

fn own_row(exec: &Exec, s: &mut DualView<Pair, 1>) -> dualview::Result<()> {
    parallel_for!(exec, 0..1_usize, write(s), |t| team_for!(0..8_usize, |j| s[t].row_mut(j)[0] += 1))
}

fn own_len(exec: &Exec, s: &mut DualView<Pair, 2>) -> dualview::Result<()> {
    parallel_for!(exec, 0..1_usize, write(s), |t| team_for!(0..8_usize, |j| s[[t, j]].0[0][0] = s[[t, j + 1]].len()))
}

fn main() {}

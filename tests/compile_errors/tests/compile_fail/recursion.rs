use dualview::prelude::*;

#[kernel]
fn factorial(n: u64) -> u64 {
    if n == 0 { 1 } else { n * factorial(n - 1) }
}

#[derive(Clone, Copy, Element)]
struct Level(u32);

#[kernel]
impl Level {
    fn cells(self) -> u32 {
        if self.0 == 0 { 1 } else { 8 * self.coarser_cells() }
    }

    fn coarser_cells(self) -> u32 {
        Self::cells(Self(self.0 - 1))
    }
}

fn main() {}

use dualview::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Element)]
struct Point(u32, u32);

#[kernel]
impl Point {
    fn max(&self, other: Point) -> Point {
        Point(self.0.max(other.0), self.1.max(other.1))
    }
}

fn run(exec: &Exec, v: &mut DualView<u32, 1>) -> dualview::Result<()> {
    parallel_for!(exec, 0..4, write(v), |i| v[i] = Point(1, 9).max(Point(2, 3)).1)
}

fn main() {}

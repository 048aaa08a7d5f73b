use dualview::prelude::*;

#[derive(Clone, Copy, Element)]
struct Soil(u32);

#[kernel]
trait Law {
    fn conductivity(&self) -> u32;
}

#[kernel]
impl Law for Soil {
    fn conductivity(&self) -> u32 {
        self.0
    }
}

impl Soil {
    fn conductivity(&self) -> u32 {
        2 * self.0
    }
}

fn main() {}

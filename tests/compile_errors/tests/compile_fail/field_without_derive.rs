use dualview::prelude::*;

#[derive(Clone, Copy)]
struct Soil(f64);

#[derive(Clone, Copy, Element)]
struct Layer {
    soil: Soil,
}

fn main() {}

use dualview::prelude::*;

#[derive(Clone, Copy, Element)]
struct Metres(f64);

impl std::ops::Deref for Metres {
    type Target = f64;

    fn deref(&self) -> &f64 {
        &self.0
    }
}

fn main() {}

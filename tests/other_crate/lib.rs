//! Types and helpers that `tests/language` calls across a crate boundary. A user's crate needs no `unsafe`.

#![forbid(unsafe_code)]

use dualview::prelude::*;

#[derive(Clone, Copy, Element)]
pub struct Interval<T> {
    low: T,
    high: T,
}

#[kernel]
impl<T: Real> Interval<T> {
    pub fn around(centre: T) -> Self {
        Self { low: centre - radius(), high: centre + radius() }
    }

    pub fn width(&self) -> T {
        self.high - self.low
    }
}

#[kernel]
impl<T: Real> std::ops::Add for Interval<T> {
    type Output = Self;

    fn add(self, other: Self) -> Self::Output {
        Self { low: self.low + other.low, high: self.high + other.high }
    }
}

#[kernel]
fn radius<T: Real>() -> T {
    T::from_f64(0.25)
}

pub mod stencils {
    use dualview::prelude::*;

    #[kernel]
    pub fn window<T: Number, const WIDTH: usize>(x: View<T, 1>, start: usize) -> T {
        let mut sum = T::zero();
        for step in 0..WIDTH {
            sum += x[start + step];
        }
        sum
    }
}

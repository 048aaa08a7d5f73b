//! Generic code that is bounded by operator traits, and the standard library's free functions.

use dualview::Result;
use dualview::prelude::*;
use std::ops::{Add, AddAssign, Mul, Neg};

#[derive(Clone, Copy, Debug, Element, PartialEq)]
struct Pair<T>(T, T);

#[kernel]
impl<T: Element + Add<Output = T>> Add for Pair<T> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0, self.1 + other.1)
    }
}

#[kernel]
impl<T> Mul<f64> for Pair<T>
where
    T: Element + Mul<f64, Output = T>,
{
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        Self(self.0 * factor, self.1 * factor)
    }
}

#[kernel]
impl<T: Element + PartialOrd + Neg<Output = T>> Pair<T> {
    fn gap(self) -> Option<T> {
        if self.0 == self.1 { None } else { Some(if self.0 < self.1 { -self.0 } else { -self.1 }) }
    }
}

#[kernel]
trait Linear: Element + Add<Output = Self> + Mul<f64, Output = Self> {
    fn midpoint_with(self, other: Self) -> Self {
        (self + other) * 0.5
    }
}

#[kernel]
impl<T: Element + Add<Output = T> + Mul<f64, Output = T>> Linear for T {}

#[kernel]
fn euler_step<T: Linear>(y: T, slope: T) -> T {
    y.midpoint_with(y + slope * 4.0)
}

#[kernel]
fn total<T: Element + AddAssign, const N: usize>(first: T, rest: [T; N]) -> T {
    let mut total = first;
    for item in rest {
        total += item;
    }
    total
}

#[test]
fn operator_bounds_serve_functions_impls_and_traits() -> Result<()> {
    let (exec, y) = (Exec::from_env()?, Pair(Pair(1.0, 2.0), Pair(3.0, 4.0)));
    let mut out = DualView::zeros("out", [2])?;
    parallel_for!(&exec, 0..2, write(out), |i| {
        let gap = Pair(1, i).gap().unwrap_or(7);
        out[i] = (euler_step(y, y), euler_step(1.0, f64::from(i)), total(i, [10, 20]), gap);
    })?;
    let tripled = Pair(Pair(3.0, 6.0), Pair(9.0, 12.0));
    assert_eq!(out.to_vec()?, [(tripled, 1.0, 30, 0), (tripled, 3.0, 31, 7)]);
    Ok(())
}

#[kernel]
trait Model: Element {
    type Scalar: Element + Add<Output = Self::Scalar>;

    fn flux(self) -> Self::Scalar;
}

#[kernel]
impl Model for u8 {
    type Scalar = i32;

    fn flux(self) -> i32 {
        -i32::from(self)
    }
}

#[kernel]
fn both_fluxes<M: Model + Ord>(a: M, b: M) -> M::Scalar {
    if a == b { a.flux() } else { a.flux() + std::cmp::max(a, b).flux() }
}

#[kernel]
fn doubled<T: Element>(x: &T) -> T
where
    for<'a> &'a T: Add<Output = T>,
{
    x + x
}

fn scale<T: Linear>(exec: &Exec, x: &mut DualSlice<T, 1>) -> Result<()> {
    parallel_for!(exec, x.range(), write(x), |i| x[i] = x[i] + x[i] * 2.0)
}

#[test]
fn operator_bounds_serve_associated_types_references_and_functions_that_hold_loops() -> Result<()> {
    let exec = Exec::from_env()?;
    assert_eq!(parallel_reduce!(&exec, 3..5_u8, Sum, |i| doubled::<i32>(&both_fluxes(i, 4)))?, -22);
    let mut x = DualView::from_vec("x", [1], vec![Pair(1.0, 2.0)])?;
    scale(&exec, &mut x)?;
    assert_eq!(x.to_vec()?, [Pair(3.0, 6.0)]);
    Ok(())
}

#[test]
fn swap_replace_min_and_max_are_reached_by_their_full_paths() -> Result<()> {
    let sums = parallel_reduce!(&Exec::from_env()?, 3..4, Sum, |i| {
        let (mut a, mut b) = ([i, 1], [5, 9]);
        std::mem::swap(&mut a, &mut b);
        let old = std::mem::replace(&mut a[1], -2);
        [a[0], a[1], b[0], old, std::cmp::min(i, 2), core::cmp::max(i, 2)]
    })?;
    assert_eq!(sums, [5, -2, 3, 9, 2, 3]);
    Ok(())
}

#[test]
fn captures_of_any_size_reach_the_device() -> Result<()> {
    const SQUARES: [u64; 700] = {
        let (mut squares, mut at) = ([0; 700], 0);
        while at < 700 {
            squares[at] = (at * at) as u64;
            at += 1;
        }
        squares
    };
    let exec = Exec::from_env()?;
    for shift in [1, 2] {
        let odd: [Option<u16>; 700] = std::array::from_fn(|at| (at % 2 == 1).then_some(at as u16 + shift));
        let sum = parallel_reduce!(&exec, 0..700, Sum, |i| SQUARES[i] + u64::from(odd[i].unwrap_or(shift)))?;
        assert_eq!(sum, SQUARES.iter().sum::<u64>() + 350 * 350 + 700 * u64::from(shift));
    }
    Ok(())
}

//! `#[kernel]` on methods, traits, generic functions and operators.

use crate::{exec, pairs, view};
use dualview::prelude::*;
use std::cmp::Ordering;
use std::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};

/// A value and its derivative.
#[derive(Clone, Copy, Debug, Element)]
struct Dual(f64, f64);

macro_rules! operator {
    ($trait:ident $method:ident $assign_trait:ident $assign:ident, |$a:ident, $b:ident| $result:expr) => {
        #[kernel]
        impl $trait for Dual {
            type Output = Self;

            fn $method(self, $b: Self) -> Self::Output {
                let $a = self;
                $result
            }
        }

        #[kernel]
        impl $assign_trait for Dual {
            fn $assign(&mut self, $b: Self) {
                let $a = *self;
                *self = $result;
            }
        }
    };
}

operator!(Add add AddAssign add_assign, |a, b| Dual(a.0 + b.0, a.1 + b.1));
operator!(Sub sub SubAssign sub_assign, |a, b| Dual(a.0 - b.0, a.1 - b.1));
operator!(Mul mul MulAssign mul_assign, |a, b| Dual(a.0 * b.0, a.0 * b.1 + a.1 * b.0));
operator!(Div div DivAssign div_assign, |a, b| Dual(a.0 / b.0, (a.1 * b.0 - a.0 * b.1) / (b.0 * b.0)));

#[kernel]
impl Mul<Dual> for f64 {
    type Output = Dual;

    fn mul(self, other: Dual) -> Dual {
        Dual(self * other.0, self * other.1)
    }
}

#[kernel]
impl Neg for Dual {
    type Output = Self;

    fn neg(self) -> Self {
        Self(-self.0, -self.1)
    }
}

#[kernel]
impl PartialEq for Dual {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

#[kernel]
impl PartialOrd for Dual {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        self.0.partial_cmp(&other.0)
    }
}

#[kernel]
impl From<f64> for Dual {
    fn from(value: f64) -> Self {
        Self(value, 1.0)
    }
}

#[kernel]
impl Real for Dual {
    fn from_f64(value: f64) -> Self {
        Self(value, 0.0)
    }

    fn to_f64(self) -> f64 {
        self.0
    }

    fn sqrt(self) -> Self {
        Self(self.0.sqrt(), 0.5 * self.1 / self.0.sqrt())
    }

    fn exp(self) -> Self {
        Self(self.0.exp(), self.1 * self.0.exp())
    }

    fn ln(self) -> Self {
        Self(self.0.ln(), self.1 / self.0)
    }

    fn sin(self) -> Self {
        Self(self.0.sin(), self.1 * self.0.cos())
    }

    fn cos(self) -> Self {
        Self(self.0.cos(), -self.1 * self.0.sin())
    }

    fn atan(self) -> Self {
        Self(self.0.atan(), self.1 / (1.0 + self.0 * self.0))
    }
}

#[kernel]
fn formula<T: Real>(x: T, y: T) -> T {
    let mut sum = x.abs().sqrt() + y.powi(2) / T::from_f64(0.1);
    sum -= x.max(y);
    sum *= if x <= y || x != -y { T::one() + x } else { y.recip() };
    sum
}

#[kernel]
fn formulas((x, y): (f64, f64)) -> (f32, f64, Dual, [bool; 4]) {
    let (a, b): (Dual, Dual) = (x.into(), Dual::from(y));
    (formula(x as f32, y as f32), formula::<f64>(x, y), 2.0 * formula(a, b), [a < b, a >= b, a == b, a != b])
}

#[test]
fn generic_code_serves_a_users_real() {
    assert_agrees!(formulas, pairs(&[-2.0, 0.3, 2.0, f64::NAN]));
}

#[kernel]
trait Shape {
    const SIDES: u32;

    fn area(&self) -> u32;

    fn score(&self) -> u32 {
        self.area() * Self::SIDES
    }
}

#[derive(Clone, Copy, Element)]
struct Square(u32);

#[derive(Clone, Copy, Element)]
struct Stack<T, const N: usize> {
    items: [T; N],
    len: usize,
}

#[kernel]
impl Shape for Square {
    const SIDES: u32 = 4;

    fn area(&self) -> u32 {
        self.0 * self.0
    }
}

#[kernel]
impl<const N: usize> Shape for Stack<u32, N> {
    const SIDES: u32 = N as u32;

    fn area(&self) -> u32 {
        self.sum()
    }

    fn score(&self) -> u32 {
        self.area() + Self::SIDES
    }
}

#[kernel]
impl<T: Number, const N: usize> Stack<T, N> {
    fn new() -> Self {
        Self { items: [T::zero(); N], len: 0 }
    }

    fn push(&mut self, item: T) -> &mut Self {
        self.items[self.len] = item;
        self.len += 1;
        self
    }

    fn top(&mut self) -> &mut T {
        &mut self.items[self.len - 1]
    }

    fn sum(&self) -> T {
        let mut sum = T::zero();
        for item in self.items.iter() {
            sum += *item;
        }
        sum
    }
}

mod elsewhere {
    #[dualview::kernel]
    pub(super) fn score_of<S: super::Shape + dualview::Element>(shape: &S) -> u32 {
        shape.score()
    }
}

#[kernel]
fn methods(n: u32) -> [u32; 4] {
    let mut stack = Stack::<u32, 3>::new();
    stack.push(n).push(2);
    stack.push(stack.len as u32);
    *stack.top() += 10;
    [elsewhere::score_of(&stack), elsewhere::score_of(&Square(n)), Shape::area(&Square(n)), <Square>::SIDES]
}

#[test]
fn methods_and_traits_dispatch_as_on_the_host() {
    assert_agrees!(methods, 0..4);
}

#[kernel]
fn row_sum<T: Number>(table: View<T, 2>, row: i32) -> T {
    let mut sum = T::zero();
    for column in 0..table.shape()[1] {
        sum += table[[row, column]];
    }
    sum
}

#[kernel]
fn add_last(total: &mut i64, list: &View<i64, 1>) {
    *total += list[list.len() - 1];
}

#[test]
fn helpers_take_read_views_and_written_cells() -> dualview::Result<()> {
    let table = DualView::from_fn("table", [2, 3], |[i, j]| (10 * i + j) as i64)?;
    let (list, mut sums) = (view(vec![1, 100]), view(vec![0; 2]));
    parallel_for!(&exec(), 0..2, read(table, list), write(sums), |i| {
        sums[i] = row_sum(table, i);
        add_last(&mut sums[i], &list);
    })?;
    assert_eq!(sums.to_vec()?, [103, 133]);
    Ok(())
}

#[kernel]
fn weight(at: usize) -> &'static u32 {
    &[3, 5][at]
}

#[test]
fn a_returned_constant_never_dangles() {
    match parallel_reduce!(&exec(), 0..2, Sum, |i| *weight(i)) {
        Ok(sum) => assert_eq!(sum, 8),
        Err(error) => assert!(exec().is_device() && error.to_string().contains("returning a reference"), "{error}"),
    }
}

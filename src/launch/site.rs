//! What the macro found out about a loop: its views, its captures, and the cells that it touches.

#![allow(missing_docs)]

use crate::codegen::function::Captured;
use crate::element::Primitive;

pub struct Site {
    pub views: &'static [&'static str],
    pub captures: &'static [(&'static str, CaptureKind)],
    /// The captures that `accesses` and `inner_loops` refer to.
    pub index_captures: &'static [usize],
    pub accesses: &'static [Access],
    /// The view and axis of each coordinate by which iterations own tiles of cells.
    pub tiles: &'static [(usize, usize)],
    /// The indices of each inner loop. If there is one, each iteration is a team.
    pub inner_loops: &'static [&'static [Coordinate]],
    /// A rough count of the operations in one iteration. An inner loop or a call counts as thousands.
    pub weight: usize,
    pub fast_math: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum CaptureKind {
    Variable,
    Constant,
    /// A name in capitals, which may be either.
    Unknown,
}

/// All the places in a body that index one view in the same way.
pub struct Access {
    pub view: usize,
    pub cells: Cells,
    pub writes: bool,
    /// Whether the body always assigns every one of these cells, and reads none of them first.
    pub overwrites: bool,
}

pub enum Cells {
    /// The loop's own index, whole.
    Own,
    /// A captured integer or array.
    At(usize),
    Each(&'static [Coordinate]),
    Any,
}

pub enum Coordinate {
    Any,
    /// From one edge to another, both included.
    Between(Edge, Edge, Proof),
}

/// A loop variable, by its axis, times a constant and plus another.
pub struct Edge(pub Option<usize>, pub Constant, pub Constant);

/// What it takes to know that the body computes a coordinate between its edges.
#[derive(Clone, Copy, PartialEq)]
pub enum Proof {
    /// Nothing: there is no arithmetic that could wrap.
    Given,
    /// That the edges fit the coordinate's type.
    Fits,
    /// It cannot be known, and is checked at each access.
    None,
}

/// An integer that is the same in every iteration.
pub enum Constant {
    Literal(i128),
    Capture(usize),
    Item(usize, &'static Constant),
    /// An operation as the body does it, which has no value if it overflows.
    Typed(Operation, &'static Constant, &'static Constant),
    /// The sum of two offsets, or with `false` their difference.
    Offset(&'static Constant, bool, &'static Constant),
    /// An offset times a factor.
    Scaled(&'static Constant, &'static Constant),
    Cast(&'static Constant, Primitive),
}

#[derive(Clone, Copy)]
pub enum Operation {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Min,
    Max,
}

impl Constant {
    /// The value and, unless only literals are involved, its type. `None` if the body could compute something else.
    #[inline]
    pub(super) fn evaluate(&self, captures: &[&dyn Captured]) -> Option<(i128, Option<Primitive>)> {
        if let Self::Literal(value) = self { Some((*value, None)) } else { self.evaluate_tree(captures) }
    }

    fn evaluate_tree(&self, captures: &[&dyn Captured]) -> Option<(i128, Option<Primitive>)> {
        let typed = |(value, primitive)| (value, Some(primitive));
        match *self {
            Self::Literal(value) => Some((value, None)),
            Self::Capture(capture) => captures[capture].as_integer(None).map(typed),
            Self::Item(capture, item) => {
                captures[capture].as_integer(Some(item.evaluate(captures)?.0.try_into().ok()?)).map(typed)
            }
            Self::Offset(left, adds, right) => {
                let ((a, left), (b, right)) = (left.evaluate(captures)?, right.evaluate(captures)?);
                Some((if adds { a + b } else { a - b }, left.or(right)))
            }
            Self::Scaled(left, right) => {
                let ((a, left), (b, right)) = (left.evaluate(captures)?, right.evaluate(captures)?);
                Some((a.checked_mul(b).filter(|product| product.unsigned_abs() >> 64 == 0)?, left.or(right)))
            }
            Self::Cast(operand, target) => {
                let value = operand.evaluate(captures)?.0;
                target.values().contains(&value).then_some((value, Some(target)))
            }
            Self::Typed(operation, left, right) => {
                let ((a, left), (b, right)) = (left.evaluate(captures)?, right.evaluate(captures)?);
                let value = match operation {
                    Operation::Add => a + b,
                    Operation::Sub => a - b,
                    Operation::Mul => a.checked_mul(b)?,
                    Operation::Div => a.checked_div(b)?,
                    Operation::Rem => a.checked_rem(b)?,
                    Operation::Min => a.min(b),
                    Operation::Max => a.max(b),
                };
                let primitive = left.or(right);
                (primitive.map_or(0..=127, Primitive::values)).contains(&value).then_some((value, primitive))
            }
        }
    }
}

//! A body as the macros see it: a constant tree with names resolved, and numbered slots where types are needed.

#![allow(missing_docs)]

/// An index into one of a [`Function`](super::function::Function)'s tables.
pub type Slot = usize;

/// The macro's guess at a value: a bit for each parameter of the function that it comes from, and two flags.
pub type Guess = u32;
/// It does not rise steadily with the loop's index.
pub const GUESS_NONLINEAR: Guess = 1 << 28;
/// It depends on the loop's index.
pub const GUESS_MOVES: Guess = 1 << 31;

/// A loop body or a `#[kernel]` function. Type slot 0 is its result, and its parameters' follow. A loop's parameters
/// are its index, what each clause declares, and its scratch arrays.
#[derive(Debug)]
pub struct Body {
    pub name: &'static str,
    pub file: &'static str,
    pub line: u32,
    /// Whether integer overflow is a fault in the crate that holds the body.
    pub checks_overflow: bool,
    /// Whether it belongs to a user's trait, so that a type's own method of its name would be found first.
    pub can_be_hidden: bool,
    /// Whether it is the library's version of a standard method.
    pub is_standard: bool,
    /// The name of each variable, and whether it can change.
    pub locals: &'static [(&'static str, bool)],
    pub parameters: &'static [Pattern],
    pub closures: &'static [Closure],
    pub value: Expr,
}

/// A closure. Each call of it is expanded in place, since Rust keeps what it borrows from changing in between.
#[derive(Debug)]
pub struct Closure {
    /// Each with the slot of its type.
    pub parameters: &'static [(Pattern, Slot)],
    pub value: Expr,
}

type Child = &'static Expr;
type Children = &'static [Expr];

/// A loop or labelled block that `break` and `continue` can name.
pub type Target = usize;

#[derive(Debug)]
pub enum Expr {
    Bool(bool),
    /// Decimal text, and the slot of its type.
    Number(&'static str, Slot),
    /// A literal whose type is decided by the cast around it. The slot is the cast's, and the flag is set for a float.
    CastNumber(&'static str, Slot, bool),
    Local(usize),
    Capture(usize),

    /// The slots of operators are operations. Those on a [`Expr::CastNumber`] have none.
    Unary(Unary, Child, Option<Slot>),
    Binary(Binary, Child, Child, Slot),
    And(Child, Child),
    Or(Child, Child),
    Cast(Child, Slot),
    Assign(Child, Child),
    Compound(Binary, Child, Child, Slot),

    Field(Child, &'static str),
    Item(Item),
    Deref(Child),
    /// The flag is set for `&mut`.
    Borrow(Child, bool),
    /// Written views, as views that can only be read.
    ReadOnly(Child),
    Atomic(Atomic, Child, Children),

    Array(Children, Slot),
    Repeat(Child, Slot),
    /// A struct, tuple or variant: its type, the last name of its path, its fields, and what follows `..`.
    Record(Slot, &'static str, &'static [(&'static str, Expr)], Option<Child>),
    Call(Call),
    /// A call of a closure: its number, a number for this site, and the arguments.
    Invoke(usize, usize, Children),
    Map(Map),
    /// An operator or a call, and what the host's fast copy takes it to be. The guesses are of its first operand and of
    /// the others.
    Assume(Assumption, [Guess; 2], Child),

    /// Statements with their line numbers, and whether the last one is the value.
    Block(&'static [(u32, Expr)], bool),
    /// `let pattern = value else { .. }`.
    Declare(&'static Pattern, Option<Child>, Option<Child>),
    /// `let` in a condition.
    Test(&'static Pattern, Child),
    If(Child, Child, Option<Child>),
    /// Each arm is a pattern, a guard and a value.
    Match(Child, &'static [(Pattern, Option<Expr>, Expr)]),
    Labelled(Target, Child),
    /// `while`, or `loop` if there is no condition.
    Loop(Target, Option<Child>, Child),
    For(Target, &'static Pattern, Sequence, Child),
    Inner(&'static InnerLoop),
    Break(Target, Option<Child>),
    Continue(Target),
    Return(Option<Child>),

    /// The slots are messages.
    Print(Slot, Children),
    Fail(Slot, Children),
}

/// `base[index]`: a cell of a view, an item of an array, or what a user's `Index` gives.
#[derive(Debug)]
pub struct Item {
    pub base: Child,
    pub index: Index,
    /// Tells it from the body's other items and calls of closures.
    pub site: usize,
    /// A bit for each coordinate that the host's fast copy does not check, if its trust covers `guess`.
    pub provable: u8,
    pub guess: Guess,
    /// Finds `index` and `index_mut`, unless the base is sure to be a view or an array of them.
    pub operation: Option<Slot>,
}

/// A [`Map`] over an array up to this long is expanded once for each item, so that an index is followed through it.
pub(crate) const UNROLLED_MAP: usize = 4;

/// `map` on an array or an `Option`, or with no source `array::from_fn`.
#[derive(Debug)]
pub struct Map {
    pub source: Option<Child>,
    pub closure: usize,
    pub site: usize,
    pub result: Slot,
}

/// What holds of an operation on an index, away from the edges of the range.
#[derive(Clone, Copy, Debug)]
pub enum Assumption {
    /// `%` or `rem_euclid` subtracts the divisor this many times.
    Quotient(i8),
    /// These give the operand that follows the loop's index.
    Min,
    Max,
    Clamp,
    /// It does not saturate.
    SaturatingSub,
    /// The result of a comparison.
    Holds(bool),
}

#[derive(Debug)]
pub enum Index {
    /// An array literal.
    Axes(Children),
    /// An integer, or an array of them.
    Whole(Child),
}

#[derive(Debug)]
pub struct Call {
    pub name: &'static str,
    pub operation: Slot,
    pub result: Slot,
    pub arguments: Children,
    /// A guess for each argument, if the host passes on its trust.
    pub guesses: Option<&'static [Guess]>,
}

/// `team_for!`, `team_reduce!` or `team_scan!`.
#[derive(Debug)]
pub struct InnerLoop {
    /// The start and end of each axis.
    pub bounds: Children,
    /// The reducer, and the operation that finds its steps.
    pub reducer: Option<(Child, Slot)>,
    /// The types of the body's argument and value.
    pub index: Slot,
    pub value: Slot,
    pub pattern: Pattern,
    pub body: Expr,
    pub scan: Option<InnerScan>,
    /// Whether its body has inner loops too.
    pub has_nested: bool,
}

/// How a `team_scan!` stores each running total.
#[derive(Debug)]
pub struct InnerScan {
    pub is_inclusive: bool,
    /// The locals that hold the index and the total in `store`.
    pub locals: [usize; 2],
    pub store: Expr,
}

/// What a `for` runs over.
#[derive(Debug)]
pub enum Sequence {
    /// Start, end, whether the end is included, and the adaptors: `step_by` with its step, or `rev`.
    Range(Child, Child, bool, &'static [Option<Expr>]),
    /// An array, a view, a reference to either, or a range that is a value.
    Items(Child),
}

#[derive(Debug)]
pub enum Pattern {
    Any,
    /// `..` among the items of a tuple or an array.
    Rest,
    Bind(usize, &'static Pattern),
    Constant(Expr),
    /// The bounds, and whether the upper one is included.
    Range(Option<Expr>, Option<Expr>, bool),
    Either(&'static [Pattern]),
    Reference(&'static Pattern),
    /// An array, a tuple, or a tuple struct or variant with the last name of its path.
    Items(&'static str, &'static [Pattern]),
    Fields(&'static str, &'static [(&'static str, Pattern)]),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unary {
    Neg,
    Not,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    BitAnd,
    BitOr,
    BitXor,
    Shl,
    Shr,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

#[derive(Clone, Copy, Debug)]
pub enum Atomic {
    Load,
    /// A method of the view, such as `fetch_add`. Assignment is `store`.
    Method(&'static str),
    /// `+=` or `-=`, and the operation that is the cell's own, if its type has one.
    Accumulate(Binary, Slot),
    /// Any other compound assignment, and its operation.
    Update(Binary, Slot),
}

impl Atomic {
    /// Whether it was written as `=` or `+=` and its kin. As on the host, those evaluate their value before their
    /// place, and a method its place first.
    pub(crate) fn is_assignment(self) -> bool {
        matches!(self, Self::Method("store") | Self::Accumulate(..) | Self::Update(..))
    }
}

impl Binary {
    /// The C++ symbol, and the method of the Rust trait.
    fn spelling(self) -> (&'static str, &'static str) {
        match self {
            Self::Add => ("+", "add"),
            Self::Sub => ("-", "sub"),
            Self::Mul => ("*", "mul"),
            Self::Div => ("/", "div"),
            Self::Rem => ("%", "rem"),
            Self::BitAnd => ("&", "bitand"),
            Self::BitOr => ("|", "bitor"),
            Self::BitXor => ("^", "bitxor"),
            Self::Shl => ("<<", "shl"),
            Self::Shr => (">>", "shr"),
            Self::Eq => ("==", "eq"),
            Self::Ne => ("!=", "ne"),
            Self::Lt => ("<", "lt"),
            Self::Le => ("<=", "le"),
            Self::Gt => (">", "gt"),
            Self::Ge => (">=", "ge"),
        }
    }

    pub fn symbol(self) -> &'static str {
        self.spelling().0
    }

    pub fn method(self) -> &'static str {
        self.spelling().1
    }

    pub(crate) fn compares(self) -> bool {
        matches!(self, Self::Eq | Self::Ne | Self::Lt | Self::Le | Self::Gt | Self::Ge)
    }
}

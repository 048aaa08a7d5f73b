//! What the macros' output names. None of this is part of the API, and it changes without notice.

pub use crate::codegen::function::{Function, Operation};
pub use crate::codegen::witness::*;
pub use crate::codegen::{host_only, ir};
pub use crate::element::{Bytes, Capture, Primitive, Type, Value, Variant, Words, next_word, store_fields};
pub use crate::exec::on;
pub use crate::exec::unwind::fault;
pub use crate::lang::operators::{Compare, Operator, comparison, equality_table, op, operator, order_table};
pub use crate::lang::std_functions;
pub use crate::launch::cells::{Coordinates, has_rank, is_integer};
pub use crate::launch::clauses::Target;
pub use crate::launch::declare::{Declare, DeclareMut};
pub use crate::launch::reduction::Nothing;
pub use crate::launch::scan::scan;
pub use crate::launch::scratch::{Room, Scratch};
pub use crate::launch::{Launch, run};
pub use crate::launch::{site, team};

/// The traits whose methods a body can call without naming them.
pub mod methods {
    pub use crate::lang::Real as _;
}

/// The twins of the standard library's methods.
pub mod twins {
    pub use crate::codegen::witness::Referent as _;
    #[cfg(feature = "num-complex")]
    pub use crate::lang::complex::ComplexTwins as _;
    pub use crate::lang::compound_twins::{
        ArrayTwins as _, OptionDefaultTwins as _, OptionTwins as _, OrderingTwins as _, SearchTwins as _,
    };
    pub use crate::lang::float_twins::FloatTwins as _;
    pub use crate::lang::integer_twins::IntegerTwins as _;
    pub use crate::lang::overflow_twins::OverflowTwins as _;
    pub use crate::lang::std_twins::{
        BoolTwins as _, DefaultTwin as _, FromTwin as _, IntoTwin as _, LengthTwin as _, OrderTwins as _,
        ViewTwins as _,
    };
}

pub use crate::lang::std_twins::{DefaultTwin, FromTwin};

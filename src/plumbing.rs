//! What the macros' output names. None of this is part of the API, and it changes without notice.

pub use crate::body::accumulation::own_operator;
pub use crate::body::indexing::{At, Coordinates, Rank, ViewIndex};
pub use crate::body::scratch::{Scratch, ScratchMemory};
pub use crate::body::trust::Trust;
pub use crate::body::unroll::unroll;
pub use crate::body::{sequences, team, views};
pub use crate::element::{Bytes, Capture, Primitive, Type, Value, Variant, Words, next_word, store_fields};
pub use crate::exec::on;
pub use crate::lang::operands::*;
pub use crate::lang::operators::{
    Compare, Operator, comparison, equality_table, field_equality, op, operator, order_table,
};
pub use crate::lang::std_functions;
pub use crate::launch::clauses::{Declare, DeclareMut, Target};
pub use crate::launch::declare::{Flag, GivesOwners, InBody, No, ViewList, ViewTypes, ViewsMut, Yes};
pub use crate::launch::entry::{Arguments, run, typed_loop, typed_scan};
pub use crate::launch::request::ClauseKind;
pub use crate::launch::site;
pub use crate::pool::output::print;
pub use crate::pool::unwind::fault;
pub use crate::range::HasGaps;
pub use crate::reduce::reduction::Nothing;
pub use crate::reflection::receivers::same_function;
pub use crate::reflection::summary::Summary;
pub use crate::reflection::witness::*;
pub use crate::reflection::{host_only, instantiate, is_constant, receivers};
pub use dualview_compiler::tree::function::{Function, Operation};
pub use dualview_compiler::tree::ir;
pub use dualview_macros::check_hiding;

/// The traits that `#[kernel]` knows by their names.
pub mod known_traits {
    pub use std::cmp::{PartialEq, PartialOrd};
    pub use std::convert::From;
    pub use std::ops::*;
}

/// For each macro that a body knows by its name, a module that holds it under the name that the error shows.
pub mod known_macros {
    macro_rules! known {
        ($home:ident: $($name:ident)*) => {$(
            #[allow(missing_docs)]
            pub mod $name {
                pub use $home::$name as a_body_cannot_use_another_macro_of_this_name;
            }
        )*};
    }

    known!(std: print println eprint eprintln unreachable unimplemented todo matches);
    known!(std: assert assert_eq assert_ne debug_assert debug_assert_eq debug_assert_ne);
    known!(dualview_macros: team_for team_reduce team_scan);
}

/// The traits whose methods a body can call without naming them.
pub mod methods {
    pub use crate::body::accumulation::{AddByFields as _, LacksOperator as _};
    pub use crate::body::atomic::AtomicItem as _;
    pub use crate::body::sequences::{Items as _, ItemsMut as _, Map as _};
    pub use crate::body::views::{CopiedField as _, Written as _};
    pub use crate::lang::Real as _;
    pub use crate::lang::operands::MayChange as _;
}

/// The twins of the standard library's methods.
pub mod twins {
    #[cfg(feature = "num-complex")]
    pub use crate::lang::complex::ComplexTwins as _;
    pub use crate::lang::compound_twins::{
        ArrayTwins as _, OptionDefaultTwins as _, OptionTwins as _, OrderingTwins as _, RangeTwins as _,
        SearchTwins as _,
    };
    pub use crate::lang::float_twins::FloatTwins as _;
    pub use crate::lang::integer_twins::IntegerTwins as _;
    pub use crate::lang::operands::{OtherReferent as _, Referent as _};
    pub use crate::lang::overflow_twins::OverflowTwins as _;
    pub use crate::lang::std_twins::{BoolTwins as _, FromTwin as _, IntoTwin as _, LengthTwin as _, OrderTwins as _};
    pub use crate::lang::view_twins::{ArrayIterTwins as _, ShapeTwins as _, SubviewTwins as _, ViewMutTwins as _};
}

pub use crate::lang::std_twins::FromTwin;

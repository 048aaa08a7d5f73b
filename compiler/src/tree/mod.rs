//! The typed tree of a loop's body or a helper: its syntax in [`ir`], and its types in [`function`].

pub mod function;
pub mod ir;

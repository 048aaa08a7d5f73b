//! Device versions of `num_complex`'s operators and methods. Each rounds where the original does, in the same order.

mod methods;
mod operators;

pub use methods::ComplexTwins;
pub(crate) use operators::{product, sum};

//! What the library is doing, and for which line of the program.

mod call;

pub(crate) use call::{Call, Line, current_line};
pub(crate) use dualview_macros::traced;

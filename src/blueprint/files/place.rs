//! Where a walk is in a tree, for messages.

use crate::error::Error;
use std::fmt;

/// A path that is spelled out only when something is wrong, so that long names cost nothing.
#[derive(Clone, Copy)]
pub(super) enum Place<'a> {
    Top,
    Child(&'a Place<'a>, &'a dyn fmt::Display),
}

impl<'a> Place<'a> {
    pub(super) fn child(&'a self, name: &'a dyn fmt::Display) -> Self {
        Self::Child(self, name)
    }

    pub(super) fn refuse(&self, reason: impl fmt::Display) -> Error {
        Error::bad_data(format!("{self}: {reason}"))
    }
}

impl fmt::Display for Place<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Top => f.write_str("the top node"),
            Self::Child(Self::Top, name) => name.fmt(f),
            Self::Child(parent, name) => write!(f, "{parent}/{name}"),
        }
    }
}

//! The path of a node during a recursive walk, for error messages.

use crate::error::Error;
use std::fmt;

/// A linked list of names on the stack. It is turned into text only for an error, so a walk copies no names.
#[derive(Clone, Copy)]
pub(super) enum NodePath<'a> {
    Root,
    Child(&'a NodePath<'a>, &'a dyn fmt::Display),
}

impl<'a> NodePath<'a> {
    #[inline]
    pub(super) fn child(&'a self, name: &'a dyn fmt::Display) -> Self {
        Self::Child(self, name)
    }

    pub(super) fn refuse(&self, reason: impl fmt::Display) -> Error {
        Error::bad_data(format!("{self}: {reason}"))
    }
}

impl fmt::Display for NodePath<'_> {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Root => f.write_str("the top node"),
            Self::Child(Self::Root, name) => name.fmt(f),
            Self::Child(parent, name) => write!(f, "{parent}/{name}"),
        }
    }
}

//! Reading a tree that may be malformed, in a way that lets every error name its path.

use super::Problem;
use crate::blueprint::{Leaf, Node};
use crate::error::Error;
use std::fmt::Display;

/// Why a check did not pass.
pub(crate) enum Failure {
    /// The mesh is not valid.
    Mesh(Problem),
    /// The check could not be made, for instance because memory ran out.
    Other(Error),
}

pub(crate) type Checked<T> = Result<T, Failure>;

impl From<Error> for Failure {
    #[inline]
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

/// Runs a check, and converts its failure to the user's [`Error`]. This is not a `From`, because a second conversion
/// into `Error` would break type inference for `?` in users' closures.
pub(crate) fn reported<T>(check: impl FnOnce() -> Checked<T>) -> Result<T, Error> {
    check().map_err(|failure| match failure {
        Failure::Mesh(problem) => Error::bad_data(problem.to_string()),
        Failure::Other(error) => error,
    })
}

/// A node, and its path from the root.
#[derive(Clone)]
pub(crate) struct Cursor<'n, 'a> {
    pub(crate) node: &'n Node<'a>,
    pub(super) steps: Vec<String>,
}

impl<'n, 'a> Cursor<'n, 'a> {
    #[inline]
    pub(crate) fn root(node: &'n Node<'a>) -> Self {
        Self { node, steps: Vec::new() }
    }

    #[inline]
    fn below(&self, name: &str, node: &'n Node<'a>) -> Self {
        Self { node, steps: [&self.steps[..], &[name.into()]].concat() }
    }

    #[inline]
    pub(crate) fn name(&self) -> &str {
        self.steps.last().map_or("", String::as_str)
    }

    #[inline]
    pub(crate) fn path(&self) -> String {
        self.steps.join("/")
    }

    pub(crate) fn refuse<T>(&self, message: impl Display) -> Checked<T> {
        Err(Failure::Mesh(self.problem(message)))
    }

    pub(crate) fn problem(&self, message: impl Display) -> Problem {
        Problem { steps: self.steps.clone(), message: message.to_string() }
    }

    /// The members of one of a domain's groups, such as its fields.
    #[inline]
    pub(crate) fn group(&self, name: &str) -> Vec<Self> {
        self.optional(name).map_or(Vec::new(), |group| group.children())
    }

    pub(super) fn expected<T>(&self, wanted: &str) -> Checked<T> {
        self.refuse(format_args!("expected {wanted}, found {}", self.node.describe()))
    }

    #[inline]
    pub(crate) fn optional(&self, name: &str) -> Option<Self> {
        self.node.child(name).map(|child| self.below(name, child))
    }

    #[inline]
    pub(crate) fn child(&self, name: &str) -> Checked<Self> {
        match (self.optional(name), self.node) {
            (Some(child), _) => Ok(child),
            (None, Node::Object(_) | Node::Empty) => self.below(name, self.node).refuse("is missing"),
            (None, _) => self.expected(&format!("an object with the child {name:?}")),
        }
    }

    #[inline]
    pub(crate) fn children(&self) -> Vec<Self> {
        self.node.children().map(|(name, child)| self.below(&name, child)).collect()
    }

    /// The children of an object, or none for an empty node.
    #[inline]
    pub(super) fn members(&self) -> Checked<Vec<Self>> {
        match self.node {
            Node::Object(_) | Node::Empty => Ok(self.children()),
            _ => self.expected("an object"),
        }
    }

    #[inline]
    pub(crate) fn text(&self) -> Checked<&'n str> {
        if let Node::Text(text) = self.node { Ok(text) } else { self.expected("text") }
    }

    /// Looks up this node's text among `choices`.
    pub(super) fn one_of<T: Copy>(&self, choices: &[(&str, T)]) -> Checked<T> {
        self.choose(self.text()?, choices)
    }

    pub(super) fn choose<T: Copy>(&self, name: &str, choices: &[(&str, T)]) -> Checked<T> {
        match choices.iter().find(|choice| choice.0 == name) {
            Some(&(_, choice)) => Ok(choice),
            None => {
                let names = Vec::from_iter(choices.iter().map(|choice| choice.0)).join(", ");
                self.refuse(format_args!("{name:?} is not one of {names}"))
            }
        }
    }

    #[inline]
    pub(super) fn numbers(&self) -> Checked<&'n Leaf<'a>> {
        if let Node::Leaf(leaf) = self.node { Ok(leaf) } else { self.expected("numbers") }
    }

    /// Returns an array of integers. An empty array may have any type, since a text file cannot record the type of one.
    #[inline]
    pub(super) fn integers(&self) -> Checked<&'n Leaf<'a>> {
        match self.node {
            Node::Leaf(leaf) if leaf.dtype().is_integer() || leaf.is_empty() => Ok(leaf),
            _ => self.expected("integers"),
        }
    }

    #[inline]
    pub(super) fn number(&self) -> Checked<f64> {
        match self.node {
            Node::Leaf(leaf) if leaf.len() == 1 => Ok(leaf.scalar()?),
            _ => self.expected("one number"),
        }
    }

    #[inline]
    pub(super) fn integer(&self) -> Checked<i64> {
        match self.node {
            Node::Leaf(leaf) if leaf.len() == 1 && leaf.dtype().is_integer() => Ok(leaf.scalar()?),
            _ => self.expected("one integer"),
        }
    }

    /// Exactly `len` integers, none of them negative.
    #[inline]
    pub(super) fn counts(&self, len: usize) -> Checked<Vec<usize>> {
        let leaf = self.integers()?;
        if leaf.len() != len {
            return self.expected(&if len == 1 { "one integer".into() } else { format!("{len} integers") });
        }
        let count =
            |number: i64| usize::try_from(number).or_else(|_| self.refuse(format_args!("{number} is negative")));
        leaf.to_vec()?.into_iter().map(count).collect()
    }

    /// Returns the leaves of a multi-component array, after checking that their lengths are equal.
    #[inline]
    pub(super) fn same_length(components: &[Self]) -> Checked<Vec<Leaf<'a>>> {
        let leaves: Vec<_> = components.iter().map(|at| at.numbers().cloned()).collect::<Checked<_>>()?;
        match leaves.iter().position(|leaf| leaf.len() != leaves[0].len()) {
            Some(odd) => components[odd].refuse(format_args!(
                "has {} values, but {} has {}",
                leaves[odd].len(),
                components[0].name(),
                leaves[0].len()
            )),
            None => Ok(leaves),
        }
    }
}

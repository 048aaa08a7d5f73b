//! What `verify` found.

use crate::blueprint::{Node, Object};
use crate::error::{Error, Result};
use std::fmt;

/// One thing that is wrong with a mesh, from [`Report::problems`], or one part that a transform has left out. It displays as `path: message`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Problem {
    pub(super) steps: Vec<String>,
    pub(super) message: String,
}

impl Problem {
    /// The path of the node that is wrong or missing.
    #[inline]
    pub fn path(&self) -> String {
        self.steps.join("/")
    }

    /// What is wrong there.
    #[inline]
    pub fn message(&self) -> &str {
        &self.message
    }
}

impl fmt::Display for Problem {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", if self.steps.is_empty() { "the root".into() } else { self.path() }, self.message)
    }
}

/// The result of [`verify`](super::verify).
///
/// ```
#[doc = crate::blueprint::example_setup!(grid)]
/// mesh.set("topologies/mesh/coordset", "nodes")?;
/// let report = blueprint::verify(&exec, &mesh)?;
/// assert!(!report.is_valid());
/// assert_eq!(report.problems()[0].path(), "topologies/mesh/coordset");
/// assert_eq!(report.problems()[0].message(), "coordsets/nodes is missing");
/// # Ok::<(), dualview::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Report {
    /// The paths of the parts that passed their checks.
    pub(super) passed: Vec<Vec<String>>,
    pub(super) problems: Vec<Problem>,
}

impl Report {
    /// Whether the mesh is complete and consistent.
    #[inline]
    pub fn is_valid(&self) -> bool {
        self.problems.is_empty()
    }

    /// The first problem of each part that has any, such as a coordset, a field or a matset.
    #[inline]
    pub fn problems(&self) -> &[Problem] {
        &self.problems
    }

    /// Turns the report into a `Result`, for use with `?`.
    ///
    /// ```
    #[doc = crate::blueprint::example_setup!(grid)]
    /// blueprint::verify(&exec, &mesh)?.into_result()?;
    /// # Ok::<(), dualview::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// `InvalidData` with the first problem, if there is any.
    #[inline]
    pub fn into_result(self) -> Result<()> {
        self.problems.first().map_or(Ok(()), |problem| Err(Error::bad_data(problem.to_string())))
    }

    /// Returns the report as Conduit's info tree. That is shaped like the mesh, with the text `valid` at each level,
    /// and a list of `errors` at each problem.
    ///
    /// ```
    #[doc = crate::blueprint::example_setup!(grid)]
    /// assert_eq!(blueprint::verify(&exec, &mesh)?.to_node().text("coordsets/coords/valid")?, "true");
    /// # Ok::<(), dualview::Error>(())
    /// ```
    #[inline]
    pub fn to_node(&self) -> Node<'static> {
        let mut info = Object::default();
        mark(&mut info, &[], "true");
        self.passed.iter().for_each(|steps| _ = mark(&mut info, steps, "true"));
        for problem in &self.problems {
            let errors = Node::List(vec![problem.message.as_str().into()]);
            mark(&mut info, &problem.steps, "false").insert("errors", errors);
        }
        info.into()
    }
}

/// Sets `valid` to `verdict` at every level along a path, and returns the last level. A part that is itself named
/// `valid` or `errors` cannot be shown, so the path ends above it.
#[inline]
fn mark<'i>(info: &'i mut Object<'static>, steps: &[String], verdict: &str) -> &'i mut Object<'static> {
    info.insert("valid", verdict);
    let Some((step, rest)) = steps.split_first().filter(|(step, _)| *step != "valid" && *step != "errors") else {
        return info;
    };
    if info.get(step).is_none() {
        info.insert(step, Object::default());
    }
    let Some(Node::Object(below)) = info.get_mut(step) else { unreachable!("only objects have such names") };
    mark(below, rest, verdict)
}

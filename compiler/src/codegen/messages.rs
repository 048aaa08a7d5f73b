//! The places where a kernel can fault or print, and how the host turns what it wrote there into text.

use crate::tree::function::Message;
use crate::types::Type;
use std::borrow::Cow;
use std::sync::Arc;

/// The fault of a `+=` or a `-=` that cannot be made atomic.
pub const NOT_BY_FIELDS: &str = "under `atomic`, a cell of several fields is updated one field at a time, and its \
    type's own `+=` or `-=` gives another result than that: update the fields yourself, or use `write`";

/// One place. The device writes its number, then each argument padded to whole words.
pub(super) enum MessageSite {
    Text(Cow<'static, str>),
    /// An index into a local array of this length.
    ArrayIndex(usize),
    /// The number of a view of this rank, the index and the shape.
    ViewIndex(usize),
    /// The number of a view, an axis, the start and end of a range, and the axis's length.
    ViewRange,
    /// The number of a view, and an axis that it lacks.
    ViewAxis,
    Message(Message, Vec<Type>),
}

/// All the places of one kernel.
#[derive(Default)]
pub struct MessageSites {
    places: Vec<MessageSite>,
    /// The name of each scratch array.
    pub(super) scratch: Vec<&'static str>,
}

impl MessageSites {
    pub(super) fn add(&mut self, report: MessageSite) -> usize {
        self.places.push(report);
        self.places.len() - 1
    }

    /// Runs the report at the start of `words`, and returns its text and the words that follow it.
    fn run<'a>(&self, views: &[Arc<str>], words: &'a [u64]) -> (String, &'a [u64]) {
        let (place, arguments) = (&self.places[words[0] as usize], &words[1..]);
        let label =
            || views.get(arguments[0] as usize).map_or_else(|| self.scratch[!arguments[0] as usize], |id| &**id);
        match place {
            MessageSite::Text(text) => (text.to_string(), arguments),
            MessageSite::ArrayIndex(len) => {
                (format!("index out of bounds: the len is {len} but the index is {}", arguments[0]), &[])
            }
            MessageSite::ViewRange => (describe_bad_range(label(), [1, 2, 3, 4].map(|at| arguments[at])), &[]),
            MessageSite::ViewAxis => (describe_bad_axis(label(), arguments[1]), &[]),
            MessageSite::ViewIndex(rank) => {
                let (index, shape) = arguments[1..=2 * rank].split_at(*rank);
                (describe_bad_index(label(), index, shape), &[])
            }
            MessageSite::Message(format, types) => {
                let (mut encoded, mut rest) = (Vec::new(), arguments);
                for ty in types {
                    let (value, others) = rest.split_at(ty.size().div_ceil(8));
                    ty.unpack(&Vec::from_iter(value.iter().flat_map(|word| word.to_le_bytes())), &mut encoded);
                    rest = others;
                }
                (format(&mut encoded.iter()), rest)
            }
        }
    }

    /// The cause of the fault that a kernel recorded, given the labels of its views.
    pub fn describe_fault(&self, views: &[Arc<str>], payload: &[u64]) -> String {
        self.run(views, payload).0
    }

    /// Prints the lines that a kernel recorded.
    pub fn print(&self, mut words: &[u64]) {
        while !words.is_empty() {
            words = self.run(&[], words).1;
        }
    }
}

/// The message for a bad index, on any back end.
#[cold]
#[inline(never)]
pub fn describe_bad_index(label: &str, index: &[u64], shape: &[u64]) -> String {
    let is_elsewhere = index.iter().zip(shape).all(|(coordinate, extent)| coordinate < extent);
    let index: Vec<i64> = index.iter().map(|&coordinate| coordinate as i64).collect();
    if is_elsewhere {
        return format!("index {index:?} of view {label:?} is neither in this rank's block nor among its ghosts");
    }
    format!("index {index:?} is out of bounds for view {label:?} of shape {shape:?}")
}

#[cold]
#[inline(never)]
pub fn describe_bad_range(label: &str, [axis, start, end, extent]: [u64; 4]) -> String {
    let (is_one, [start, end]) = (end.wrapping_sub(start) == 1, [start, end].map(u64::cast_signed));
    let cells = if is_one { format!("index {start}") } else { format!("the range {start}..{end}") };
    format!("{cells} does not fit axis {axis} of view {label:?}, which has {extent} cells")
}

#[cold]
#[inline(never)]
pub fn describe_bad_axis(label: &str, axis: u64) -> String {
    format!("view {label:?} has no axis {axis}")
}

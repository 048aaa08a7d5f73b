//! The patterns by which a root names a file or a tree for each domain.

use crate::error::{Error, Result};

/// As `PATH_MAX`. A pattern is expanded for every domain, so it must be short.
const MAX_PATTERN_BYTES: usize = 4096;
/// The digits of the largest number.
const MAX_WIDTH: usize = 20;

/// Expands a `partition_pattern`, in which `{domain}` and `{file:06d}` are numbers and `{{` is a brace.
pub(super) fn expand_braces(pattern: &str, number_named: impl Fn(&str) -> Option<usize>) -> Result<String> {
    expand(pattern, &['{', '}'], |rest| {
        let (field, rest) = rest.strip_prefix('{')?.split_once('}')?;
        let (name, format) = field.split_once(':').unwrap_or((field, ""));
        Some((padded(number_named(name)?, format.strip_suffix('d').unwrap_or(format))?, rest))
    })
}

/// Expands a `file_pattern` or a `tree_pattern`, in which `%d` and `%06d` are the number and `%%` is a percent sign.
#[inline]
pub(super) fn expand_percents(pattern: &str, number: usize) -> Result<String> {
    expand(pattern, &['%'], |rest| {
        let (width, rest) = rest[1..].split_once('d')?;
        Some((padded(number, width)?, rest))
    })
}

#[inline]
pub(super) fn escape_braces(text: &str) -> String {
    text.replace('{', "{{").replace('}', "}}")
}

#[inline]
pub(super) fn escape_percents(text: &str) -> String {
    text.replace('%', "%%")
}

/// `field` takes text that starts with a single one of `marks`, and gives its replacement and the text after it.
fn expand(pattern: &str, marks: &[char], field: impl Fn(&str) -> Option<(String, &str)>) -> Result<String> {
    if pattern.len() > MAX_PATTERN_BYTES {
        return Err(Error::bad_data(format!("a pattern passes the limit of {MAX_PATTERN_BYTES} bytes")));
    }
    let (mut expanded, mut rest) = (String::new(), pattern);
    while let Some(at) = rest.find(marks) {
        let (before, marked) = rest.split_at(at);
        let (mark, after) = marked.split_at(1);
        let replaced = after.strip_prefix(mark).map(|after| (mark.into(), after)).or_else(|| field(marked));
        let (replacement, after) =
            replaced.ok_or_else(|| Error::bad_data(format!("cannot expand the pattern {pattern:?} at {marked:?}")))?;
        expanded.extend([before, &replacement]);
        rest = after;
    }
    Ok(expanded + rest)
}

#[inline]
fn padded(number: usize, width: &str) -> Option<String> {
    let digits = if width.is_empty() { 0 } else { width.parse().ok().filter(|&digits| digits <= MAX_WIDTH)? };
    Some(if width.starts_with('0') { format!("{number:0digits$}") } else { format!("{number:digits$}") })
}

//! Short loops that only read, such as a sparse matrix's row.
//!
//! A device's compiler cannot issue the loads of later steps before a check that may end the iteration, so the row would
//! wait for each load in turn. The loop is therefore printed twice. In the fast copy a bad index reads a zero and sets a
//! flag, and indices that are the counter itself are checked once, before the loop. If the flag is set, the variables get
//! their old values back, and the checked copy runs and reports the fault.

use super::loop_tuning::LoopBody;
use super::{Emitter, Kind, Line, Val};
use crate::codegen::messages::MessageSite;
use crate::types::Type;

/// A longer body hides the wait for its loads by itself.
const MOST_STATEMENTS: usize = 48;

/// The variable of a loop that counts up by one, and its start and end.
pub(super) struct Counter {
    pub(super) at: Val,
    pub(super) bounds: [Val; 2],
}

/// What the innermost loop has done so far.
#[derive(Default)]
pub(super) struct Reads {
    checked: Vec<CheckedRead>,
    /// The variables that hold the counter.
    pub(super) counters: Vec<String>,
    /// The variables that have been assigned, whole or in part.
    assigned: Vec<String>,
}

struct CheckedRead {
    line: usize,
    /// The declaration of the cell's address.
    pointer: String,
    view: String,
    index: String,
}

/// The lines of a loop's fast copy.
pub(super) struct FastCopy {
    pub(super) lines: Vec<Line>,
    /// The name of the flag.
    pub(super) missed: String,
    /// Whether the checks before the loop bound its length.
    is_bounded: bool,
}

fn words(code: &str) -> impl Iterator<Item = &str> {
    code.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

impl Reads {
    /// Notes a new variable that never changes. A cast to 64 bits keeps an index that is in bounds.
    pub(super) fn declared(&mut self, name: &str, value: &Val) {
        let uncast = ["u64(", "i64("].iter().find_map(|cast| value.bare().strip_prefix(cast)?.strip_suffix(')'));
        if self.counters.iter().any(|counter| counter == uncast.unwrap_or(value.bare())) {
            self.counters.push(name.into());
        }
    }

    pub(super) fn assigned(&mut self, place: &str) {
        let variable = words(place).next().map(String::from);
        self.assigned.extend(variable.filter(|it| !self.assigned.contains(it)));
    }
}

impl Emitter<'_> {
    pub(super) fn head_of(&mut self, Counter { at, bounds: [start, end] }: &Counter) -> String {
        let (ty, at) = (self.module.type_name(&at.ty), &at.code);
        format!("for ({ty} {at} = {}; {at} < {}; ++{at})", start.code, end.code)
    }

    /// A cell of a view of rank 1, with a check that a fast copy can replace.
    pub(super) fn deferrable_cell(&mut self, view: &Val, index: &Val) -> Option<Val> {
        let Type::View(cell, 1) = &view.ty else { return None };
        if !self.module.defers_checks || cell.primitive().is_none() || self.reads.counters.is_empty() {
            return None;
        }
        let (report, name) = (self.module.messages.add(MessageSite::ViewIndex(1)), self.module.fresh_name("cell"));
        let (pointer, view, index) = (format!("{}* {name}", self.module.type_name(cell)), &view.code, &index.code);
        let fault = format!("dv::fault(cx, {report}, {view}.bad_index({index})); return {{}};");
        self.line(format!("if ({view}.lacks(0, {index})) {{ {fault} }} {pointer} = &{view}({index});"));
        let line = self.lines.len() - 1;
        self.reads.checked.push(CheckedRead { line, pointer, view: view.clone(), index: index.clone() });
        self.can_fault = true;
        Some(Val::new(format!("(*{name})"), (**cell).clone(), Kind::Cell))
    }

    /// Whether steps of the loop from this line on can run early, or twice, or after a bad index, without anyone seeing.
    pub(super) fn only_reads(&self, head: usize, body: &LoopBody) -> bool {
        // A label cannot be printed twice.
        let has_label = || self.lines[head..].iter().any(|line| line.text.contains("goto "));
        !body.tally.does_more_than_read && body.tally.statements <= MOST_STATEMENTS && !has_label()
    }

    /// No two variables share a name.
    fn is_declared_before(&self, head: usize, name: &str) -> bool {
        self.lines[..head].iter().any(|line| words(&line.text).any(|word| word == name))
    }

    /// Copies the lines from `head` on, without their checks. The first line of the copy declares the flag.
    pub(super) fn fast_copy(&mut self, head: usize, [start, end]: &[Val; 2], reads: &Reads) -> FastCopy {
        let (mut lines, missed, mut tests) =
            (self.lines[head..].to_vec(), self.module.fresh_name("missed"), Vec::new());
        for CheckedRead { line, pointer, view, index } in &reads.checked {
            let is_fixed =
                |root: &str| self.is_declared_before(head, root) && !reads.assigned.iter().any(|it| it == root);
            let is_hoisted = reads.counters.contains(index)
                && !view.contains(['(', '['])
                && words(view).next().is_some_and(is_fixed);
            lines[line - head].text = match is_hoisted {
                true => format!("{pointer} = &{view}({index});"),
                false => format!("{pointer} = {view}.cell_or_miss({missed}, {index});"),
            };
            tests.extend(is_hoisted.then(|| format!(" | {view}.lacks_any({}, {})", start.code, end.code)));
        }
        lines.insert(0, Line { text: format!("bool {missed} = false{};", tests.concat()), ..lines[0] });
        FastCopy { lines, missed, is_bounded: !tests.is_empty() }
    }

    /// Puts a fast copy before the `for` whose head is at this line, if its checks are all that hold back its loads.
    pub(super) fn defer_checks_of_for(&mut self, head: usize, counter: &Counter, body: &LoopBody) {
        if body.reads.checked.is_empty() || !self.only_reads(head, body) {
            return;
        }
        let changed = Vec::from_iter(body.reads.assigned.iter().filter(|it| self.is_declared_before(head, it)));
        let FastCopy { mut lines, missed, is_bounded } = self.fast_copy(head, &counter.bounds, &body.reads);
        let (mut saves, mut restores) = (String::new(), String::new());
        for variable in changed {
            let old = self.module.fresh_name("old");
            saves += &format!(" const auto {old} = {variable};");
            restores += &format!("{variable} = {old}; ");
        }
        lines[0].text += &saves;
        self.module.has_own_rows = true;
        lines[1].text = if is_bounded {
            format!("if (!{missed}) {}", lines[1].text)
        } else {
            let (ty, stop) = (self.module.type_name(&counter.at.ty), self.module.fresh_name("stop"));
            let [at, start, end] = [&counter.at, &counter.bounds[0], &counter.bounds[1]].map(|value| &value.code);
            format!(
                "for ({ty} {at} = {start}; {at} < {end} && !{missed};) \
                 for (const {ty} {stop} = dv::next_look_at_misses<{ty}>({at}, {end}); {at} < {stop}; ++{at}) {{"
            )
        };
        self.lines[head].text.insert_str(0, &format!("if ({missed}) {{ {restores}_Pragma(\"unroll 1\") "));
        self.lines.splice(head..head, lines);
        self.line("}");
    }
}

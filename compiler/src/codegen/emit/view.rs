//! The cells and the parts of a view, with the checks that the launch could not prove needless.

use super::{Emitter, Kind, Val, list};
use crate::codegen::facts::{Answer, SiteId};
use crate::codegen::messages::MessageSite;
use crate::types::{Primitive, Type};

impl Val {
    pub(super) fn cell(&self, code: String) -> Self {
        let Type::View(cell, _) = &self.ty else { unreachable!("only views have cells") };
        Self::new(format!("{}{code}", self.code), (**cell).clone(), Kind::Cell)
    }
}

impl Emitter<'_> {
    fn is_proven(&self, site: SiteId, axis: usize) -> bool {
        matches!(self.facts.answer(site), Answer::InBounds(axes) if axes >> axis & 1 != 0)
    }

    /// The items of an array or a tuple, or a lone integer.
    pub(super) fn items_of(&mut self, whole: Val) -> Vec<Val> {
        let whole = self.snapshot(whole.referent());
        match &whole.ty {
            Type::Array(item, len) => (0..*len).map(|at| whole.item(&at.to_string(), item)).collect(),
            Type::Record(record) => {
                (0..record.variants[0].fields.len()).map(|at| self.field(&whole, record, 0, at)).collect()
            }
            _ => vec![whole],
        }
    }

    pub(super) fn cell(&mut self, site: SiteId, view: &Val, coordinates: Vec<Val>) -> Val {
        if self.facts.answer(site) == Answer::Linear {
            return view.cell(".first[cx.linear]".into());
        }
        let coordinates = Vec::from_iter(coordinates.into_iter().map(|coordinate| self.snapshot(coordinate)));
        let checked = coordinates.iter().enumerate().filter(|(axis, _)| !self.is_proven(site, *axis));
        let tests = Vec::from_iter(checked.map(|(axis, at)| format!("{}.lacks({axis}, {})", view.code, at.code)));
        if !tests.is_empty() {
            if let Some(cell) = self.deferrable_cell(view, &coordinates[0]) {
                return cell;
            }
            let arguments = format!("{}.bad_index({})", view.code, list(&coordinates));
            self.fault_if(&tests.join(" || "), MessageSite::ViewIndex(coordinates.len()), &arguments);
        }
        view.cell(format!("({})", list(&coordinates)))
    }

    /// A method that gives a part of a view, or `None` if `name` is none of those.
    pub(super) fn subview(&mut self, site: SiteId, name: &str, arguments: &[Val], result: &Type) -> Option<Val> {
        let (view, rank) = match arguments.first()? {
            view @ Val { ty: Type::View(_, rank), .. } => (view, *rank),
            _ => return None,
        };
        let mut operand = |number: usize| self.items_of(arguments[number].clone());
        let one_cell = |at: &Val| [format!("u64({})", at.code), format!("u64({}) + 1", at.code)];
        let literal = |axis: u64| Some(Val::literal(Primitive::U64, axis));
        // The axis that the method names, and the range that is kept of each axis that it narrows.
        let (chosen, ranges): (Option<Val>, Vec<[String; 2]>) = match name.trim_end_matches("_mut") {
            "view" | "atomic" | "iter" => return Some(Val { ty: result.clone(), ..view.clone() }),
            "row" => (literal(0), vec![one_cell(&operand(1)[0]); rank]),
            "column" => (literal(1), vec![one_cell(&operand(1)[0]); rank]),
            "index_axis" => (operand(1).pop(), vec![one_cell(&operand(2)[0]); rank]),
            "line" => (operand(1).pop(), operand(2).iter().map(one_cell).collect()),
            "slice" => {
                let bounds = |range: &Val| ["start_", "end_"].map(|bound| format!("u64({}.{bound})", range.code));
                (None, operand(1).iter().map(bounds).collect())
            }
            _ => return None,
        };
        let (part, is_line) = (self.declare("part", view, Kind::Fixed).code, name.starts_with("line"));
        let chosen = chosen.map(|axis| axis.code);
        if let Some(axis) = chosen.as_ref().filter(|axis| !(0..rank).any(|valid| **axis == format!("{valid}ull"))) {
            self.fault_if(&format!("{axis} >= {rank}"), MessageSite::ViewAxis, &format!("u64({part}.number), {axis}"));
        }
        let relation = if is_line { "!=" } else { "==" };
        for (axis, [start, end]) in ranges.iter().enumerate() {
            let is_known =
                |chosen: &String| chosen.ends_with("ull") && chosen.starts_with(|c: char| c.is_ascii_digit());
            if chosen.as_ref().is_some_and(|chosen| is_known(chosen) && (*chosen == format!("{axis}ull")) == is_line) {
                continue;
            }
            let applies = chosen.as_ref().map_or("true".into(), |chosen| format!("{chosen} {relation} {axis}"));
            let range = format!("{axis}, {start}, {end}");
            if !self.is_proven(site, axis) {
                let (lacks, arguments) =
                    (format!("{applies} && {part}.lacks({range})"), format!("{part}.bad_range({range})"));
                self.fault_if(&lacks, MessageSite::ViewRange, &arguments);
            }
            self.line(format!("if ({applies}) {part}.narrow({range});"));
        }
        let method = if is_line { "only_axis" } else { "without_axis" };
        let code = chosen.map_or(part.clone(), |axis| format!("{part}.{method}({axis})"));
        Some(Val::new(code, result.clone(), Kind::Computed))
    }
}

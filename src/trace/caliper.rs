//! A report in Caliper's json-split form: a tree of nodes, and a row of figures for each.

use super::report::Report;
use super::tally::Sum;
use dualview_compiler::order::sorted_by;
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

/// Hatchet 2026.2 wants the order first, and not marked as a value.
const COLUMNS: [&str; 6] = ["Node order", "sum#time.duration", "inclusive#sum#time.duration", "count", "bytes", "path"];

/// Nodes are known by name alone, so that runs on other back ends have the same tree.
#[derive(Default)]
struct Tree {
    /// Each after its parent.
    nodes: Vec<(Option<usize>, String, Sum)>,
    numbers: FxHashMap<(Option<usize>, String), usize>,
}

impl Tree {
    fn add<'a>(&mut self, path: impl IntoIterator<Item = &'a String>, sum: Sum) {
        let names = ["main".to_string()].into_iter().chain(path.into_iter().cloned());
        let node = names.fold(None, |parent, name| {
            Some(*self.numbers.entry((parent, name.clone())).or_insert_with(|| {
                self.nodes.push((parent, name, Sum::default()));
                self.nodes.len() - 1
            }))
        });
        self.nodes[node.expect("the path has a root")].2 += sum;
    }

    /// Each node's own time, and that with its descendants'. A GPU's work can outlast the region that queued it.
    fn times(&self) -> Vec<[f64; 2]> {
        let (mut below, mut times) = (vec![0.0; self.nodes.len()], vec![[0.0; 2]; self.nodes.len()]);
        for (number, (parent, _, sum)) in self.nodes.iter().enumerate().rev() {
            let inclusive = sum.seconds.max(below[number]);
            times[number] = [inclusive - below[number], inclusive];
            parent.iter().for_each(|&parent| below[parent] += inclusive);
        }
        times
    }
}

pub(super) fn json_split(report: &Report) -> Value {
    let mut tree = Tree::default();
    tree.add([], Sum { count: 1, seconds: report.seconds, bytes: 0 });
    for entry in &report.regions {
        tree.add(&entry.region, Sum { count: entry.count, seconds: entry.seconds, bytes: 0 });
    }
    for entry in &report.loops {
        tree.add(entry.region.iter().chain([&entry.name]), entry.sum());
    }
    for entry in &report.transfers {
        tree.add(entry.region.iter().chain([&format!("{} {}", entry.direction, entry.view)]), entry.sum());
    }
    let rows = tree.nodes.iter().zip(tree.times()).enumerate();
    let data = rows.map(|(number, ((.., sum), [own, all]))| json!([number, own, all, sum.count, sum.bytes, number]));
    let nodes = tree.nodes.iter().map(|(parent, label, _)| match parent {
        Some(parent) => json!({ "label": label, "column": "path", "parent": parent }),
        None => json!({ "label": label, "column": "path" }),
    });
    let back_ends = sorted_by(&report.loops, |a, b| a.back_end.cmp(&b.back_end)).map(|entry| &*entry.back_end);
    let mut back_ends = Vec::from_iter(back_ends);
    back_ends.dedup();
    json!({
        "columns": COLUMNS,
        "column_metadata": COLUMNS.map(|column| json!({ "is_value": !matches!(column, "Node order" | "path") })),
        "data": Vec::from_iter(data),
        "nodes": Vec::from_iter(nodes),
        "back_end": back_ends.join(" "),
        "rank": report.rank.unwrap_or(0),
        "dualview.version": env!("CARGO_PKG_VERSION"),
    })
}

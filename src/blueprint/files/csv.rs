//! Blueprint's tables as CSV files.

use super::root::is_step;
use crate::blueprint::tree::with_type;
use crate::blueprint::{Leaf, Node};
use crate::disk::{Output, Staged, in_folder};
use crate::error::{Error, Result};
use std::io::{self, Write};
use std::path::Path;

/// Writes one table as the file `path`, or several as a folder of that name, as Conduit does.
#[inline]
pub(super) fn write(node: &Node<'_>, path: &Path) -> Result<()> {
    let stage = |staged: &mut Staged, table: &Node<'_>, path: &Path| {
        let columns = columns_of(table).map_err(|error| error.about(path.display()))?;
        staged.write(path, |output| write_table(output, &columns))
    };
    let write_all = || {
        let mut staged = Staged::default();
        if node.child("values").is_some() {
            stage(&mut staged, node, path)?;
            return staged.commit();
        }
        for (name, table) in node.children() {
            if !is_step(&name) || name.contains(['\\', ':']) {
                return Err(Error::bad_data(format!("{}: the table {name:?} cannot name a file", path.display())));
            }
            stage(&mut staged, table, &path.join(format!("{name}.csv")))?;
        }
        staged.commit()
    };
    if node.child("values").is_some() { write_all() } else { in_folder(path, write_all) }
}

/// Each column with its heading. The components of one are `name/component`.
#[inline]
fn columns_of<'n, 'a>(table: &'n Node<'a>) -> Result<Vec<(String, &'n Leaf<'a>)>> {
    let mut columns = Vec::new();
    for (name, column) in table.child("values").into_iter().flat_map(Node::children) {
        let components = column.children().map(|(component, leaf)| (format!("{name}/{component}"), leaf));
        let whole = column.children().next().is_none().then(|| (name.to_string(), column));
        for (heading, leaf) in components.chain(whole) {
            let leaf = leaf.leaf("").map_err(|_| {
                Error::bad_data(format!("values/{heading}: expected numbers, found {}", leaf.describe()))
            })?;
            columns.push((heading, leaf));
        }
    }
    let (_, first) = columns
        .first()
        .ok_or_else(|| Error::bad_data("CSV holds tables, whose columns are under `values`; flatten a mesh first"))?;
    match columns.iter().find(|(_, leaf)| leaf.len() != first.len()) {
        Some((heading, leaf)) => {
            Err(Error::bad_data(format!("values/{heading}: has {} rows, not {}", leaf.len(), first.len())))
        }
        None => Ok(columns),
    }
}

/// A spreadsheet takes a name that starts otherwise than a word for a formula or a number, unless an apostrophe leads it.
#[inline]
fn heading(name: &str) -> String {
    let is_boolean = ["true", "false"].iter().any(|word| name.eq_ignore_ascii_case(word));
    let lead =
        if name.starts_with(|first: char| first.is_alphabetic() || first == '_') && !is_boolean { "" } else { "'" };
    if name.contains([',', ';', '"', '\n', '\r', '\t']) {
        format!("\"{lead}{}\"", name.replace('"', "\"\""))
    } else {
        format!("{lead}{name}")
    }
}

#[inline]
fn write_table(output: &mut Output, columns: &[(String, &Leaf<'_>)]) -> io::Result<()> {
    type Printer<'c> = Box<dyn Fn(&mut Output, usize) -> io::Result<()> + 'c>;
    #[inline]
    fn printer<'c>(leaf: &'c Leaf<'_>) -> Result<Printer<'c>> {
        // `Debug` gives the fewest digits that read back exactly, with an exponent where that is shorter.
        with_type!(leaf.dtype(), |T| leaf
            .view::<T>()?
            .host()
            .map(|host| Box::new(move |output: &mut Output, row: usize| write!(output, "{:?}", host[row])) as _))
    }

    let printers: Vec<_> =
        columns.iter().map(|(_, leaf)| printer(leaf)).collect::<Result<_>>().map_err(io::Error::other)?;
    writeln!(output, "{}", Vec::from_iter(columns.iter().map(|(name, _)| heading(name))).join(","))?;
    for row in 0..columns[0].1.len() {
        for (number, print) in printers.iter().enumerate() {
            print(output, row)?;
            output.write_all(if number + 1 < printers.len() { b"," } else { b"\n" })?;
        }
    }
    Ok(())
}

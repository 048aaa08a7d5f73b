//! A report as text.

use super::report::{PingPong, Report};
use super::tally::{Sum, Sums};
use dualview_compiler::order::sorted_by;
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::fmt::{self, Formatter};

impl fmt::Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let rank = self.rank.map_or(String::new(), |rank| format!(" of rank {rank}"));
        write!(f, "dualview profile{rank}: {} in all", time(self.seconds))?;
        let parts = [
            (self.loops.iter().map(|entry| entry.seconds).sum(), "in loops"),
            (self.transfers.iter().map(|entry| entry.seconds).sum(), "in transfers"),
            (self.compiling_seconds, "compiling"),
            (self.messaging_seconds, "on messages"),
        ];
        for (seconds, activity) in parts.into_iter().filter(|&(seconds, _)| seconds > 0.0) {
            write!(f, ", {} {activity}", time(seconds))?;
        }
        writeln!(f)?;
        self.write_loops(f)?;
        self.write_transfers(f)?;
        self.write_regions(f)?;
        self.ping_pongs.iter().try_for_each(|ping_pong| write_ping_pong(f, ping_pong))
    }
}

fn write_ping_pong(f: &mut Formatter<'_>, ping_pong: &PingPong) -> fmt::Result {
    let PingPong { view, downloaded_at, made_stale_at, uploaded_at, count, bytes } = ping_pong;
    writeln!(f, "\nping-pong: view {view:?} came down {count} times, and {} went up again. Look at:", size(*bytes))?;
    writeln!(f, "  {downloaded_at} needs it on the host")?;
    if let Some(writer) = made_stale_at.as_ref().filter(|&writer| writer != downloaded_at) {
        writeln!(f, "  {writer} writes it there")?;
    }
    writeln!(f, "  {uploaded_at} needs it on the device")
}

impl Report {
    fn write_loops(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut sums = Sums::default();
        for (position, entry) in self.loops.iter().enumerate() {
            sums.add(position, (&entry.name, &entry.back_end, &entry.line), entry.sum());
        }
        let sums = Vec::from_iter(sums.in_order());
        let longest_first = sorted_by(&sums, |(_, a), (_, b)| b.seconds.total_cmp(&a.seconds));
        let rows = longest_first.map(|&(&(name, back_end, line), sum)| {
            // An unnamed loop is named after its line.
            let line = Some(line.to_string()).filter(|line| line != name).unwrap_or_default();
            let each = time(sum.seconds / sum.count as f64);
            [name.clone(), back_end.clone(), sum.count.to_string(), time(sum.seconds), each, rate(sum), line]
        });
        write_table(f, ["loop", "on", "launches", "time", "each", "GB/s", "line"], 2..6, rows)
    }

    fn write_transfers(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (mut sums, mut by_view) = (Sums::default(), FxHashMap::<_, Sum>::default());
        for (position, entry) in self.transfers.iter().enumerate() {
            sums.add(position, (&entry.view, entry.direction, &entry.line, &entry.made_stale_at), entry.sum());
            *by_view.entry(&entry.view).or_default() += entry.sum();
        }
        let ranks = |(key, sum): (&(_, _, _, _), Sum)| (Reverse(by_view[&key.0].bytes), key.0, Reverse(sum.bytes));
        let sums = Vec::from_iter(sums.in_order());
        let largest_first = sorted_by(&sums, |&a, &b| ranks(a).cmp(&ranks(b)));
        let rows = largest_first.map(|&(&(view, direction, line, stale), sum)| {
            let stale = stale.as_ref().map_or("-".into(), ToString::to_string);
            let (count, line) = (sum.count.to_string(), line.to_string());
            [view.clone(), direction.to_string(), count, size(sum.bytes), time(sum.seconds), rate(sum), line, stale]
        });
        write_table(f, ["view", "", "count", "size", "time", "GB/s", "needed at", "made stale at"], 2..6, rows)?;
        if self.transfers.is_empty() { writeln!(f, "\nno transfers") } else { Ok(()) }
    }

    fn write_regions(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut inside = FxHashMap::<&[String], [Sum; 2]>::default();
        let loops = self.loops.iter().map(|entry| (0, &entry.region, entry.sum()));
        for (kind, path, sum) in loops.chain(self.transfers.iter().map(|entry| (1, &entry.region, entry.sum()))) {
            (1..=path.len()).for_each(|depth| inside.entry(&path[..depth]).or_default()[kind] += sum);
        }
        // A region that has never ended has no entry, but what it holds may.
        for entry in &self.regions {
            (1..=entry.region.len()).for_each(|depth| _ = inside.entry(&entry.region[..depth]).or_default());
        }
        let order: FxHashMap<_, _> = self.regions.iter().enumerate().map(|(n, entry)| (&entry.region[..], n)).collect();
        let regions = Vec::from_iter(inside.into_iter().map(|(path, sums)| {
            let ancestors = (1..=path.len()).map(|depth| &path[..depth]);
            let rank = Vec::from_iter(ancestors.map(|path| (order.get(path).copied().unwrap_or(usize::MAX), path)));
            (rank, path, sums)
        }));
        let rows = sorted_by(&regions, |a, b| a.0.cmp(&b.0)).filter_map(|&(_, path, [loops, transfers])| {
            let (name, around) = path.split_last()?;
            let (count, seconds) = match order.get(path).map(|&position| &self.regions[position]) {
                Some(entry) => (entry.count.to_string(), time(entry.seconds)),
                None => ("open".into(), "-".into()),
            };
            Some(["  ".repeat(around.len()) + name, count, seconds, time(loops.seconds), size(transfers.bytes)])
        });
        write_table(f, ["region", "count", "time", "in loops", "moved"], 1..5, rows)
    }
}

/// The columns in `numbers` are set to the right. A table without rows is left out.
fn write_table<const N: usize>(
    f: &mut Formatter<'_>,
    heads: [&str; N],
    numbers: std::ops::Range<usize>,
    rows: impl Iterator<Item = [String; N]>,
) -> fmt::Result {
    let rows = Vec::from_iter([heads.map(String::from)].into_iter().chain(rows.map(|row| row.map(printable))));
    if rows.len() == 1 {
        return Ok(());
    }
    // A very long label pushes its own row along, and not all the others.
    let lengths = |column: usize| rows.iter().map(move |row| row[column].chars().count());
    let widths: [usize; N] = std::array::from_fn(|column| lengths(column).filter(|&len| len <= 72).max().unwrap_or(0));
    writeln!(f)?;
    rows.iter().try_for_each(|row| {
        let cells = row.iter().zip(widths).enumerate().map(|(column, (text, width))| match numbers.contains(&column) {
            true => format!("{text:>width$}"),
            false => format!("{text:<width$}"),
        });
        writeln!(f, "{}", Vec::from_iter(cells).join("  ").trim_end())
    })
}

/// A label cannot start a row of its own, or command the terminal.
fn printable(text: String) -> String {
    text.chars().map(|c| if c.is_control() { c.escape_default().to_string() } else { c.into() }).collect()
}

fn time(seconds: f64) -> String {
    scaled(seconds * 1e6, &["µs", "ms", "s"])
}

fn size(bytes: u64) -> String {
    if bytes < 1000 { format!("{bytes} B") } else { scaled(bytes as f64 / 1e3, &["kB", "MB", "GB", "TB"]) }
}

fn rate(Sum { bytes, seconds, .. }: Sum) -> String {
    if bytes == 0 || seconds <= 0.0 { "-".into() } else { three_figures(bytes as f64 / seconds / 1e9) }
}

/// Each unit is a thousand of the one before.
fn scaled(value: f64, units: &[&str]) -> String {
    match units {
        [_, larger @ ..] if value >= 999.5 && !larger.is_empty() => scaled(value / 1e3, larger),
        _ => format!("{} {}", three_figures(value), units[0]),
    }
}

fn three_figures(value: f64) -> String {
    format!("{value:.*}", usize::from(value < 99.95) + usize::from(value < 9.995))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantities_keep_three_figures_across_units() {
        assert_eq!([1.234e-6, 999.6e-6, 0.0456, 4321.0].map(time), ["1.23 µs", "1.00 ms", "45.6 ms", "4321 s"]);
        assert_eq!([999, 1000, 123_456_789].map(size), ["999 B", "1.00 kB", "123 MB"]);
    }
}

//! Running totals by source line and region. Their size depends on the program's text, and not on how long it runs.

use super::call::Caller;
use super::record::{Activity, Overhead, Path, Record, TransferRecord, now};
use super::report::{Direction, LoopEntry, PingPong, RegionEntry, Report, SourceLine, TransferEntry, Version};
use dualview_compiler::order::sorted_by;
use rustc_hash::FxHashMap;
use std::hash::Hash;
use std::sync::Arc;

/// Fewer round trips than this are taken to be set-up, and are not reported.
const PING_PONG: u64 = 3;

#[derive(Clone, Copy, Default)]
pub(super) struct Sum {
    pub(super) count: u64,
    pub(super) seconds: f64,
    pub(super) bytes: u64,
}

/// Sums by key, each with the least position of what was added to it.
pub(super) struct Sums<K>(FxHashMap<K, (usize, Sum)>);

impl<K> Default for Sums<K> {
    fn default() -> Self {
        Self(FxHashMap::default())
    }
}

impl std::ops::AddAssign for Sum {
    fn add_assign(&mut self, more: Self) {
        self.count = self.count.saturating_add(more.count);
        self.seconds += more.seconds;
        self.bytes = self.bytes.saturating_add(more.bytes);
    }
}

impl<K: Hash + Eq> Sums<K> {
    pub(super) fn add(&mut self, position: usize, key: K, more: Sum) {
        let (first, sum) = self.0.entry(key).or_insert((position, Sum::default()));
        *first = position.min(*first);
        *sum += more;
    }

    pub(super) fn in_order(&self) -> impl Iterator<Item = (&K, Sum)> {
        let all = Vec::from_iter(&self.0);
        let sorted = sorted_by(&all, |(_, (a, _)), (_, (b, _))| a.cmp(b));
        Vec::from_iter(sorted.map(|&(key, &(_, sum))| (key, sum))).into_iter()
    }
}

/// A [`Caller`] without its column.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct FileLine(&'static str, u32);

impl FileLine {
    fn of(line: Caller) -> Self {
        Self(line.file(), line.line())
    }

    fn line(self) -> SourceLine {
        SourceLine { file: self.0.into(), number: self.1 }
    }
}

type Name = Arc<str>;

#[derive(Default)]
pub(super) struct Tally {
    start: f64,
    compiling: f64,
    messaging: f64,
    regions: Sums<(Path, Name)>,
    loops: Sums<(Path, Name, FileLine, String)>,
    transfers: Sums<(Path, Name, Direction, FileLine, Option<FileLine>)>,
    round_trips: Sums<(Name, [FileLine; 2], Option<FileLine>)>,
}

impl Tally {
    pub(super) fn new() -> Self {
        Self { start: now(), ..Self::default() }
    }

    pub(super) fn add(&mut self, record: &Record) {
        let (path, seconds) = (record.path.clone(), record.end - record.start);
        let once = |bytes| Sum { count: 1, seconds, bytes };
        match record.activity.clone() {
            Activity::Region(name) => self.regions.add(record.serial, (path, name), once(0)),
            Activity::Loop { name, line, back_end, bytes } => {
                self.loops.add(record.serial, (path, name, FileLine::of(line), back_end), once(bytes));
            }
            Activity::Transfer(TransferRecord { view, direction, bytes, line, made_stale_at, downloaded_at }) => {
                let (file_line, stale) = (FileLine::of(line), made_stale_at.map(FileLine::of));
                if let Some(down) = downloaded_at {
                    self.round_trips.add(
                        record.serial,
                        (view.clone(), [FileLine::of(down), file_line], stale),
                        once(bytes),
                    );
                }
                self.transfers.add(record.serial, (path, view, direction, file_line, stale), once(bytes));
            }
            Activity::Overhead(Overhead::Compiling) => self.compiling += seconds,
            Activity::Overhead(Overhead::Messages) => self.messaging += seconds,
        }
    }

    pub(super) fn report(&self, rank: Option<usize>) -> Report {
        let names = |path: &Path| Vec::from_iter(path.iter().map(Name::to_string));
        let regions = self.regions.in_order().map(|((path, name), Sum { count, seconds, .. })| RegionEntry {
            region: [names(path), vec![name.to_string()]].concat(),
            count,
            seconds,
        });
        let loops = self.loops.in_order().map(|((path, name, file_line, back_end), Sum { count, seconds, bytes })| {
            let (name, back_end) = (name.to_string(), back_end.clone());
            LoopEntry { name, line: file_line.line(), region: names(path), back_end, count, seconds, bytes }
        });
        let transfers =
            self.transfers.in_order().map(|((path, view, direction, file_line, stale), sum)| TransferEntry {
                view: view.to_string(),
                direction: *direction,
                line: file_line.line(),
                made_stale_at: stale.map(FileLine::line),
                region: names(path),
                count: sum.count,
                seconds: sum.seconds,
                bytes: sum.bytes,
            });
        let ping_pongs = self.round_trips.in_order().filter(|(_, sum)| sum.count >= PING_PONG);
        let ping_pongs = ping_pongs.map(|((view, ends, stale), Sum { count, bytes, .. })| {
            let ([downloaded_at, uploaded_at], made_stale_at) = (ends.map(FileLine::line), stale.map(FileLine::line));
            PingPong { view: view.to_string(), downloaded_at, made_stale_at, uploaded_at, count, bytes }
        });
        Report {
            version: Version,
            rank,
            seconds: now() - self.start,
            compiling_seconds: self.compiling,
            messaging_seconds: self.messaging,
            regions: regions.collect(),
            loops: loops.collect(),
            transfers: transfers.collect(),
            ping_pongs: ping_pongs.collect(),
        }
    }
}

impl LoopEntry {
    pub(super) fn sum(&self) -> Sum {
        Sum { count: self.count, seconds: self.seconds, bytes: self.bytes }
    }
}

impl TransferEntry {
    pub(super) fn sum(&self) -> Sum {
        Sum { count: self.count, seconds: self.seconds, bytes: self.bytes }
    }
}

//! Every activity, in the JSON trace format that Perfetto opens.

use super::record::{Activity, Record};
use super::report::SourceLine;
use super::session::{for_this_rank, rank};
use crate::disk::{cannot, replace};
use crate::error::Result;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use serde_json::{Value, json};
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Seek, Write};
use std::path::PathBuf;
use std::thread::ThreadId;

pub(super) struct Timeline {
    path: PathBuf,
    /// `None` once it has been saved.
    log: Mutex<Option<EventLog>>,
}

struct EventLog {
    /// The events so far, one to a line, each without its opening brace so that the process id can be put in later. The
    /// file has no name, so a crash leaves nothing behind.
    events: io::Result<BufWriter<File>>,
    /// Each thread has tracks of its own, since the slices in one track must not overlap partly.
    tracks: FxHashMap<(ThreadId, String), Track>,
}

struct Track {
    number: usize,
    /// In nanoseconds.
    last_end: u64,
}

impl Timeline {
    pub(super) fn new(path: PathBuf) -> Result<Self> {
        let file =
            tempfile::tempfile_in(path.parent().unwrap_or(&path)).map_err(|cause| cannot("write", &path, cause))?;
        Ok(Self {
            path,
            log: Mutex::new(Some(EventLog { events: Ok(BufWriter::new(file)), tracks: FxHashMap::default() })),
        })
    }

    pub(super) fn add(&self, record: &Record) {
        self.log.lock().iter_mut().for_each(|log| log.add(record));
    }

    pub(super) fn save(&self) -> Result<()> {
        let Some(EventLog { events, .. }) = self.log.lock().take() else { return Ok(()) };
        // The rank may not be known until MPI has started.
        let (process, name) = rank().map_or((1, "dualview".into()), |rank| (rank + 1, format!("rank {rank}")));
        replace(&for_this_rank(&self.path), |file| {
            let mut events = events?.into_inner()?;
            events.rewind()?;
            let first = json!({ "pid": process, "ph": "M", "name": "process_name", "args": { "name": name } });
            write!(file, "{{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n{first}")?;
            BufReader::new(events).lines().try_for_each(|event| write!(file, ",\n{{\"pid\":{process},{}", event?))?;
            writeln!(file, "\n]}}")
        })
    }
}

impl EventLog {
    fn add(&mut self, record: &Record) {
        let title = match (record.device, &record.activity) {
            (None, _) => "host".into(),
            (Some(device), Activity::Transfer(_)) => format!("copies {device}"),
            (Some(device), _) => format!("device {device}"),
        };
        let (thread, next) = (&record.thread, self.tracks.len() + 1);
        let track = self.tracks.entry((thread.id(), title.clone())).or_insert(Track { number: next, last_end: 0 });
        let [mut start, end] = [record.start, record.end].map(|seconds| (seconds * 1e9) as u64);
        if record.device.is_some() {
            start = start.max(track.last_end);
        }
        track.last_end = end.max(start);
        let (number, [ts, dur]) = (track.number, [start, track.last_end - start].map(|nanos| nanos as f64 / 1e3));
        if number == next {
            let name = match thread.name() {
                Some("main") => title,
                name => format!("{title} ({})", name.unwrap_or("another thread")),
            };
            self.write(&json!({ "tid": number, "ph": "M", "name": "thread_name", "args": { "name": name } }));
        }
        let (name, (category, args)) = (record.activity.name(), details(&record.activity));
        self.write(
            &json!({ "tid": number, "ph": "X", "name": name, "cat": category, "ts": ts, "dur": dur, "args": args }),
        );
    }

    fn write(&mut self, event: &Value) {
        if let Ok(file) = &mut self.events
            && let Err(cause) = writeln!(file, "{}", &event.to_string()[1..])
        {
            self.events = Err(cause);
        }
    }
}

fn details(activity: &Activity) -> (&'static str, Value) {
    let text = |line| SourceLine::of(line).to_string();
    match activity {
        Activity::Region(_) => ("region", json!({})),
        Activity::Loop { line, back_end, bytes, .. } => {
            ("loop", json!({ "line": text(line), "back_end": back_end, "bytes": bytes }))
        }
        Activity::Transfer(moved) => {
            let stale = moved.made_stale_at.map(text);
            ("transfer", json!({ "line": text(moved.line), "made_stale_at": stale, "bytes": moved.bytes }))
        }
        Activity::Overhead(_) => ("library", json!({})),
    }
}

//! Timing GPU work with events. They are read long after the work was queued, so that timing does not stall the host.

use super::listeners::Tallies;
use super::record::{Record, now};
use super::session::{SESSION, finish_at_exit};
use super::span::deliver;
use crate::device::gpu::{GpuStream, Timestamp};
use crate::error::Result;
use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::collections::VecDeque;

/// With more timed spans than this queued on a stream, the host waits for the oldest.
const MOST_PENDING: usize = 512;

struct Stream {
    /// The last event that was read, and its time on the host's clock. Drivers give intervals as `f32`, so each is
    /// measured from a recent event to keep its precision.
    anchor: (Timestamp, f64),
    pending: VecDeque<(Record, Tallies, [Timestamp; 2])>,
}

/// By the stream's address.
static STREAMS: Mutex<FxHashMap<usize, Stream>> = Mutex::new(FxHashMap::with_hasher(FxBuildHasher));

fn key(gpu: &GpuStream) -> usize {
    std::ptr::from_ref(gpu).addr()
}

/// Aligns a stream's clock with the host's, on the first call for that stream.
pub(super) fn prepare(gpu: &'static GpuStream) {
    let mut streams = STREAMS.lock();
    if !streams.contains_key(&key(gpu))
        && let Ok(stamp) = gpu.stamp()
        && stamp.seconds_since(&stamp).is_ok()
    {
        streams.insert(key(gpu), Stream { anchor: (stamp, now()), pending: VecDeque::new() });
        if SESSION.has_output() {
            // The driver may have been loaded since the session began.
            finish_at_exit();
        }
    }
}

/// Holds a record back until the work between the two events has run. Until then, its start is the time at which it was
/// queued.
pub(super) fn defer(record: Record, tallies: Tallies, stamps: [Timestamp; 2]) {
    if let Some(stream) = STREAMS.lock().get_mut(&key(stamps[0].gpu())) {
        stream.pending.push_back((record, tallies, stamps));
        // This fails only once the context is lost, which the next wait reports.
        _ = stream.shorten_to(MOST_PENDING);
    }
}

/// Waits for all work that is being timed, and delivers its records.
pub(super) fn flush() -> Result<()> {
    STREAMS.lock().values_mut().try_for_each(|stream| stream.shorten_to(0))
}

impl Stream {
    fn shorten_to(&mut self, len: usize) -> Result<()> {
        while self.pending.len() > len {
            let (mut record, tallies, [start, end]) = self.pending.pop_front().expect("it is not empty");
            let seconds = end.seconds_since(&start)?;
            // The clocks drift apart, but nothing starts before it is queued.
            record.start = record.start.max(self.anchor.1 + start.seconds_since(&self.anchor.0)?);
            record.end = record.start + seconds;
            self.anchor = (end, record.end);
            deliver(&record, &tallies);
        }
        Ok(())
    }
}

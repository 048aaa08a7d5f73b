//! Sending bytes between ranks, over MPI.
//!
//! No wait here hangs on a rank that has finished. A rank that is done, for whatever reason, stays in `Transport::drop`
//! until all are. There it discards what it is sent, and answers any rank that probes it with `LEFT`. `deadlock.rs` has
//! the probes.

use super::deadlock::{DeadlockDetector, Probe};
use super::lifetime::MpiLifetime;
use super::progress::loop_needs_cores;
use crate::error::{Error, ErrorKind, Result};
use crate::trace::{self, Overhead, Span};
use mpi::collective::SystemOperation;
use mpi::point_to_point::{Message, Status};
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, CommunicatorCollectives, Destination, Source};
use mpi::{Tag, Threading};
use std::collections::BTreeSet;
use std::thread::ThreadId;
use std::time::{Duration, Instant};

/// MPI counts in `int`s.
const MOST_BYTES: usize = 1 << 30;
/// How long a wait spins before it gives way to other processes.
const SPIN: Duration = Duration::from_micros(50);
/// How long a wait lasts before it probes the other rank, and the time between probes.
const PROBE_INTERVAL: Duration = Duration::from_millis(200);
const POLL_SLEEP: Duration = Duration::from_micros(200);
/// Each poll interrupts a loop on the same core, for some 25 µs. So the time between polls grows through this range.
const PARK: std::ops::Range<Duration> = Duration::from_micros(250)..Duration::from_millis(1);
/// The tag of the empty message by which a rank says that it has left.
const LEFT: Tag = 0;

pub(super) type OnPosted<'a> = Option<&'a mut dyn FnMut()>;

/// What a message is for. Receiving another kind than the expected one shows that two ranks are out of step.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    RankStatus,
    /// The cells of a broadcast, a reduction or a gather.
    Collective,
    /// The ghost cells of the view with this serial number.
    Ghosts(u64),
    /// This and `Sent` make up a user's `send`. They have their own channel, as they may be received after a later
    /// collective.
    Header,
    Sent,
}

impl Kind {
    /// Every MPI has tags up to 32767.
    fn tag(self) -> Tag {
        match self {
            Self::RankStatus => 1,
            Self::Collective => 2,
            Self::Header => 3,
            Self::Sent => 4,
            Self::Ghosts(view) => 5 + (view % 32000) as Tag,
        }
    }

    fn channel(self) -> usize {
        usize::from(matches!(self, Self::Header | Self::Sent))
    }
}

pub(super) struct Transport {
    channels: [SimpleCommunicator; 2],
    detector: DeadlockDetector,
    /// The ranks that have said that they left, each with the channel on which it said so.
    gone: BTreeSet<(usize, usize)>,
    /// The one thread that may call MPI, if the program started it that way.
    only_thread: Option<ThreadId>,
    /// Last, so that MPI ends after the communicators.
    lifetime: Option<MpiLifetime>,
}

// SAFETY: MPI's handles are plain values. A process has one transport, so `&mut self` makes the calls one at a time.
unsafe impl Send for Transport {}

/// Polls until there is a result.
fn wait<T>(mut poll: impl FnMut(Duration) -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        let waited = start.elapsed();
        match poll(waited) {
            Some(result) => return result,
            None if waited > PROBE_INTERVAL => std::thread::sleep(POLL_SLEEP),
            // A thread that yields to a busy one would wait for a whole time slice.
            None if loop_needs_cores() => std::thread::park_timeout((2 * waited).clamp(PARK.start, PARK.end)),
            None if waited > SPIN => std::thread::yield_now(),
            None => {}
        }
    }
}

pub(super) fn receive_whole((message, status): (Message, Status)) -> Vec<u8> {
    let mut bytes = vec![0; length(&status)];
    message.matched_receive_into(&mut bytes[..]);
    bytes
}

fn length(status: &Status) -> usize {
    status.count(<u8 as mpi::traits::Equivalence>::equivalent_datatype()) as usize
}

impl Transport {
    /// Starts MPI, unless the program has.
    pub(super) fn of_world() -> Result<Self> {
        if mpi::environment::is_finalized() {
            let message = "MPI has ended, as it does with the last communicator or view: keep one while it is needed";
            return Err(Error::new(ErrorKind::Unavailable, message));
        }
        let lifetime = MpiLifetime::start()?;
        Ok(Self::new(&SimpleCommunicator::world(), lifetime))
    }

    pub(super) fn new(ranks: &impl Communicator, lifetime: Option<MpiLifetime>) -> Self {
        let world = SimpleCommunicator::world();
        trace::note_rank(world.rank() as usize, world.size() as usize);
        let (channels, detector) = ([ranks.duplicate(), ranks.duplicate()], DeadlockDetector::new(ranks.duplicate()));
        let only_thread =
            (mpi::environment::threading_support() < Threading::Serialized).then(|| std::thread::current().id());
        Self { channels, detector, gone: BTreeSet::new(), only_thread, lifetime }
    }

    pub(super) fn rank_and_size(&self) -> (usize, usize) {
        (self.channels[0].rank() as usize, self.channels[0].size() as usize)
    }

    /// This rank's position among those of the session on its machine, and the words that each of them gives.
    pub(super) fn gather_on_machine<const N: usize>(&self, words: [u64; N]) -> (usize, Vec<[u64; N]>) {
        let machine = self.channels[0].split_shared(self.channels[0].rank());
        let mut all = vec![[0; N]; machine.size() as usize];
        machine.all_gather_into(&words[..], all.as_flattened_mut());
        (machine.rank() as usize, all)
    }

    pub(super) fn allows_other_threads(&self) -> bool {
        self.only_thread.is_none()
    }

    /// Aborts all messaging, on every rank, since the others can no longer tell what this one has sent and received.
    pub(super) fn abort(&mut self, cause: &Error) -> Error {
        self.detector.abort(cause)
    }

    /// Starts a non-blocking send to each rank in `sends`, calls `receive`, and waits for the sends.
    pub(super) fn while_sending<T>(
        &mut self,
        kind: Kind,
        sends: &[(usize, &[u8])],
        receive: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        self.send_work_and_receive(kind, sends, None, receive)
    }

    /// [`Self::while_sending`], with work to do once the messages are on their way. That must not unwind.
    pub(super) fn send_work_and_receive<T>(
        &mut self,
        kind: Kind,
        sends: &[(usize, &[u8])],
        on_posted: OnPosted<'_>,
        receive: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        if self.only_thread.is_some_and(|only| only != std::thread::current().id()) {
            return Err(Error::invalid(
                "MPI was started for one thread: ask for `Threading::Serialized` to use another",
            ));
        }
        self.detector.check_aborted()?;
        let mut span = Span::overhead(Overhead::Messages);
        mpi::request::scope(|scope| {
            let mut requests = Vec::new();
            for (peer, piece) in
                sends.iter().flat_map(|&(peer, bytes)| bytes.chunks(MOST_BYTES).map(move |piece| (peer, piece)))
            {
                self.detector.counts(peer, kind.channel()).sent += 1;
                self.detector.ledger.sent[peer] += 1;
                let peer = self.channels[kind.channel()].process_at_rank(peer as i32);
                requests.push(peer.immediate_send_with_tag(scope, piece, kind.tag()));
            }
            if let Some(work) = on_posted {
                drop(span);
                work();
                span = Span::overhead(Overhead::Messages);
            }
            let (_span, received) = (span, receive(self));
            for request in requests {
                let mut pending = Some(request);
                wait(|waited| {
                    // After an abort nobody receives, so a peer's send may be blocked as this one is. Discarding
                    // unblocks it.
                    if waited > PROBE_INTERVAL && self.detector.handle_probes(None).is_err() {
                        self.discard_incoming();
                    }
                    pending.take()?.test().map_err(|request| pending = Some(request)).ok()
                });
            }
            received
        })
    }

    /// The next message from a rank, which must be of this kind, and of this length if one is given.
    fn next(&mut self, kind: Kind, peer: usize, bytes: Option<usize>) -> Result<(Message, Status)> {
        let (channel, mut last_probe) = (kind.channel(), Duration::ZERO);
        self.detector.check_aborted()?;
        if !self.gone.contains(&(peer, channel)) {
            let (message, status) = wait(|waited| {
                let arrived = self.channels[channel].process_at_rank(peer as i32).immediate_matched_probe();
                if arrived.is_none() && waited > PROBE_INTERVAL {
                    if waited > last_probe + PROBE_INTERVAL {
                        last_probe = waited;
                        self.detector.send_probe(peer, channel);
                    }
                    return self.detector.handle_probes(Some((peer, channel))).err().map(Err);
                }
                arrived.map(Ok)
            })?;
            self.detector.note_arrival(peer, channel);
            if status.tag() == kind.tag() && bytes.is_none_or(|bytes| bytes == length(&status)) {
                return Ok((message, status));
            }
            receive_whole((message, status));
            if status.tag() != LEFT {
                return Err(self.abort(&Error::invalid(format!("rank {peer} has sent what was not due"))));
            }
            self.gone.insert((peer, channel));
        }
        Err(Error::new(ErrorKind::Communication, format!("rank {peer} has left, perhaps after an error of its own")))
    }

    /// Receives a short message of unknown length. Like the next two methods, it must be called inside
    /// [`while_sending`](Self::while_sending).
    pub(super) fn receive_vec(&mut self, kind: Kind, peer: usize) -> Result<Vec<u8>> {
        self.next(kind, peer, None).map(receive_whole)
    }

    pub(super) fn receive_into(&mut self, kind: Kind, peer: usize, bytes: &mut [u8]) -> Result<()> {
        for piece in bytes.chunks_mut(MOST_BYTES) {
            self.next(kind, peer, Some(piece.len()))?.0.matched_receive_into(piece);
        }
        Ok(())
    }

    /// Receives and drops a message of this many bytes.
    pub(super) fn discard(&mut self, kind: Kind, peer: usize, bytes: usize) -> Result<()> {
        (0..bytes.div_ceil(MOST_BYTES)).try_for_each(|_| self.receive_vec(kind, peer).map(drop))
    }

    /// Drops the probes that arrived during slow steps, and notes any abort. A rank that is still waiting will probe
    /// again.
    pub(super) fn drop_stale_probes(&mut self) {
        _ = self.detector.handle_probes(None);
    }

    fn discard_incoming(&mut self) {
        for channel in &self.channels {
            self.detector.ledger.received +=
                u64::from(channel.any_process().immediate_matched_probe().map(receive_whole).is_some());
        }
    }
}

impl Drop for Transport {
    fn drop(&mut self) {
        let mut all_done = Some(self.detector.control.immediate_barrier());
        wait(|_| {
            while let Some((sender, Probe { channel, .. })) = self.detector.next_probe() {
                self.detector.ledger.sent[sender] += 1;
                self.channels[channel].process_at_rank(sender as i32).send_with_tag(&[0_u8; 0][..], LEFT);
            }
            self.discard_incoming();
            all_done.take()?.test().map_err(|request| all_done = Some(request)).ok()
        });
        // From here on nothing is sent, so each rank can learn how many messages were addressed to it.
        let (DeadlockDetector { control, ledger, .. }, mut due) = (&self.detector, 0_u64);
        control.reduce_scatter_block_into(&ledger.sent[..], &mut due, SystemOperation::sum());
        wait(|_| {
            while self.detector.next_probe().is_some() {}
            self.discard_incoming();
            (self.detector.ledger.received >= due).then_some(())
        });
        if self.lifetime.is_some() {
            trace::finalize_tools();
        }
    }
}

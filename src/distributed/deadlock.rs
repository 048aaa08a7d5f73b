//! Deadlock detection by edge chasing, after Chandy, Misra and Haas.
//!
//! A rank that has waited long sends a probe to the rank that it waits for. If that rank is waiting too, and has no
//! message in flight to the sender, it forwards the probe to the rank that it waits for. A probe that returns to its
//! origin has gone round a cycle of waiting ranks. That aborts all messaging on every rank, as does any other sign that
//! the ranks are out of step.

use super::transport::receive_whole;
use crate::error::{Error, ErrorKind, Result};
use mpi::Tag;
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, Destination, Source};
use std::collections::HashMap;

const PROBE: Tag = 0;
const ABORT: Tag = 1;
/// MPI sends so short a message without waiting for its receiver.
const MOST_ABORT_BYTES: usize = 240;

pub(super) struct Probe {
    /// The channel on which the sender waits, and the number of messages that it has received there from this rank.
    pub(super) channel: usize,
    received: usize,
    /// The rank that started the probe, and its count of all arrivals, which tells one of its waits from another.
    origin: [usize; 2],
    hops: usize,
}

#[derive(Default)]
pub(super) struct Counts {
    pub(super) sent: usize,
    received: usize,
}

/// Lets the ranks receive exactly what is left when they end. MPICH aborts if a communicator is freed with a message in it.
pub(super) struct Ledger {
    pub(super) sent: Vec<u64>,
    pub(super) received: u64,
}

pub(super) struct DeadlockDetector {
    /// The communicator for probes and aborts.
    pub(super) control: SimpleCommunicator,
    /// By peer and channel.
    counts: HashMap<(usize, usize), Counts>,
    arrivals: usize,
    /// The messages of any kind that this rank has sent to each, and that it has received in all.
    pub(super) ledger: Ledger,
    aborted: Option<Error>,
}

impl DeadlockDetector {
    pub(super) fn new(control: SimpleCommunicator) -> Self {
        let ledger = Ledger { sent: vec![0; control.size() as usize], received: 0 };
        Self { control, counts: HashMap::new(), arrivals: 0, ledger, aborted: None }
    }

    pub(super) fn counts(&mut self, peer: usize, channel: usize) -> &mut Counts {
        self.counts.entry((peer, channel)).or_default()
    }

    pub(super) fn note_arrival(&mut self, peer: usize, channel: usize) {
        self.counts(peer, channel).received += 1;
        self.arrivals += 1;
        self.ledger.received += 1;
    }

    pub(super) fn check_aborted(&self) -> Result<()> {
        self.aborted.clone().map_or(Ok(()), Err)
    }

    pub(super) fn abort(&mut self, cause: &Error) -> Error {
        let (control, ledger, rank) = (&self.control, &mut self.ledger, self.control.rank());
        let raise = || {
            let text = format!(
                "the ranks are out of step, as when one leaves or makes a different call: on rank {rank}, {cause}"
            );
            let short = &text.as_bytes()[..text.floor_char_boundary(MOST_ABORT_BYTES)];
            for peer in (0..control.size()).filter(|&peer| peer != rank) {
                ledger.sent[peer as usize] += 1;
                control.process_at_rank(peer).send_with_tag(short, ABORT);
            }
            Error::new(ErrorKind::Communication, text)
        };
        self.aborted.get_or_insert_with(raise).clone()
    }

    pub(super) fn send_probe(&mut self, peer: usize, channel: usize) {
        self.forward((peer, channel), [self.control.rank() as usize, self.arrivals], 0);
    }

    fn forward(&mut self, (peer, channel): (usize, usize), [origin, wait]: [usize; 2], hops: usize) {
        let words = [channel, self.counts(peer, channel).received, origin, wait, hops].map(usize::to_le_bytes);
        self.ledger.sent[peer] += 1;
        self.control.process_at_rank(peer as i32).send_with_tag(words.as_flattened(), PROBE);
    }

    /// The next probe and its sender. An abort that arrives meanwhile is recorded.
    pub(super) fn next_probe(&mut self) -> Option<(usize, Probe)> {
        loop {
            let (message, status) = self.control.any_process().immediate_matched_probe()?;
            let bytes = receive_whole((message, status));
            self.ledger.received += 1;
            if let (PROBE, Ok(words)) = (status.tag(), <[_; 5]>::try_from(bytes.as_chunks().0)) {
                let [channel, received, origin, wait, hops] = words.map(usize::from_le_bytes);
                return Some((
                    status.source_rank() as usize,
                    Probe { channel, received, origin: [origin, wait], hops },
                ));
            }
            self.aborted.get_or_insert(Error::new(ErrorKind::Communication, String::from_utf8_lossy(&bytes)));
        }
    }

    /// Handles all probes that have arrived. `awaited` is the peer and channel that this rank is waiting for, if any.
    /// Fails after an abort.
    pub(super) fn handle_probes(&mut self, awaited: Option<(usize, usize)>) -> Result<()> {
        while let Some((sender, Probe { channel, received, origin, hops })) = self.next_probe() {
            let Some(awaited) = awaited.filter(|_| self.counts(sender, channel).sent == received) else { continue };
            if origin == [self.control.rank() as usize, self.arrivals] {
                self.abort(&Error::invalid(format!("the wait for rank {} leads back to this rank", awaited.0)));
            } else if hops < self.control.size() as usize {
                self.forward(awaited, origin, hops + 1);
            }
        }
        self.check_aborted()
    }
}

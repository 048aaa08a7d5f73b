//! What a rank does about a long wait: it asks after the rank that it waits for.
//!
//! One that is itself waiting, with nothing under way to the asker, passes the question on to the rank that it waits for. A
//! question that comes back has gone round ranks that all wait for each other (Chandy, Misra and Haas). That raises the
//! alarm, as does any other sign that the ranks are out of step, and no rank sends or receives after it.

use super::transport::receive_whole;
use crate::error::{Error, ErrorKind, Result};
use mpi::Tag;
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, Destination, Source};
use std::collections::HashMap;

const QUESTION: Tag = 0;
const ALARM: Tag = 1;
/// MPI sends so short a message without waiting for its receiver.
const MOST_ALARM_BYTES: usize = 240;

pub(super) struct Question {
    /// The channel on which the asker waits, and the messages that it has had there from the rank asked.
    pub(super) channel: usize,
    received: usize,
    /// The rank that asked first, and its count of all arrivals, which tells one wait from another.
    first: [usize; 2],
    hops: usize,
}

#[derive(Default)]
pub(super) struct Counts {
    pub(super) sent: usize,
    received: usize,
}

pub(super) struct Watch {
    pub(super) line: SimpleCommunicator,
    /// By peer and channel.
    counts: HashMap<(usize, usize), Counts>,
    arrivals: usize,
    alarm: Option<Error>,
}

impl Watch {
    pub(super) fn new(line: SimpleCommunicator) -> Self {
        Self { line, counts: HashMap::new(), arrivals: 0, alarm: None }
    }

    pub(super) fn counts(&mut self, peer: usize, channel: usize) -> &mut Counts {
        self.counts.entry((peer, channel)).or_default()
    }

    pub(super) fn note_arrival(&mut self, peer: usize, channel: usize) {
        self.counts(peer, channel).received += 1;
        self.arrivals += 1;
    }

    pub(super) fn alarm(&self) -> Result<()> {
        self.alarm.clone().map_or(Ok(()), Err)
    }

    pub(super) fn raise_alarm(&mut self, cause: &Error) -> Error {
        let (line, rank) = (&self.line, self.line.rank());
        let raise = || {
            let text = format!("the ranks are out of step, as when they make different calls: on rank {rank}, {cause}");
            let short = &text.as_bytes()[..text.floor_char_boundary(MOST_ALARM_BYTES)];
            (0..line.size())
                .filter(|&peer| peer != rank)
                .for_each(|peer| line.process_at_rank(peer).send_with_tag(short, ALARM));
            Error::new(ErrorKind::Communication, text)
        };
        self.alarm.get_or_insert_with(raise).clone()
    }

    pub(super) fn ask(&mut self, peer: usize, channel: usize) {
        self.pass_on((peer, channel), [self.line.rank() as usize, self.arrivals], 0);
    }

    fn pass_on(&mut self, (peer, channel): (usize, usize), [first, wait]: [usize; 2], hops: usize) {
        let words = [channel, self.counts(peer, channel).received, first, wait, hops].map(usize::to_le_bytes);
        self.line.process_at_rank(peer as i32).send_with_tag(words.as_flattened(), QUESTION);
    }

    /// The next question and who asked it. An alarm on the way is noted.
    pub(super) fn next_question(&mut self) -> Option<(usize, Question)> {
        loop {
            let (message, status) = self.line.any_process().immediate_matched_probe()?;
            let bytes = receive_whole((message, status));
            if let (QUESTION, Ok(words)) = (status.tag(), <[_; 5]>::try_from(bytes.as_chunks().0)) {
                let [channel, received, first, wait, hops] = words.map(usize::from_le_bytes);
                return Some((
                    status.source_rank() as usize,
                    Question { channel, received, first: [first, wait], hops },
                ));
            }
            self.alarm.get_or_insert(Error::new(ErrorKind::Communication, String::from_utf8_lossy(&bytes)));
        }
    }

    /// Deals with all questions, for a rank that may be waiting for a peer on a channel. It fails after an alarm.
    pub(super) fn listen(&mut self, awaited: Option<(usize, usize)>) -> Result<()> {
        while let Some((asker, Question { channel, received, first, hops })) = self.next_question() {
            let Some(awaited) = awaited.filter(|_| self.counts(asker, channel).sent == received) else { continue };
            if first == [self.line.rank() as usize, self.arrivals] {
                self.raise_alarm(&Error::invalid(format!("the wait for rank {} leads back to this rank", awaited.0)));
            } else if hops < self.line.size() as usize {
                self.pass_on(awaited, first, hops + 1);
            }
        }
        self.alarm()
    }
}

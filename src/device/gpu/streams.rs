//! A card's additional streams, and making one stream wait for another.

use super::card::{Card, GpuStream};
use crate::device::streams::{MAX_STREAMS, note_second_stream};
use crate::error::Result;
use std::ffi::c_void;
use std::sync::atomic::Ordering::{AcqRel, Acquire};

/// A ticket for each stream of a card. It stands for every launch before that ticket on that stream.
pub(super) type VectorClock = [u64; MAX_STREAMS];

impl Card {
    /// Returns a stream, and creates it on first use.
    pub(super) fn stream(&'static self, number: usize) -> Result<&'static GpuStream> {
        static OPENING: parking_lot::Mutex<()> = parking_lot::Mutex::new(());
        if let Some(gpu) = self.streams[number].get() {
            return Ok(gpu);
        }
        let _turn = OPENING.lock();
        if self.streams[number].get().is_none() {
            note_second_stream();
            let first = self.opened(0);
            let gpu = first.with_room(|| GpuStream::on_stream(self, number, first.driver.with_new_stream()?))?;
            _ = self.streams[number].set(gpu);
        }
        Ok(self.opened(number))
    }

    fn opened(&self, number: usize) -> &GpuStream {
        self.streams[number].get().expect("a stream that has work was opened")
    }
}

impl GpuStream {
    /// The launches, on any stream, that will have ended once everything queued on this stream so far has.
    pub(super) fn clock(&self) -> VectorClock {
        let mut clock = self.followed.each_ref().map(|ticket| ticket.load(Acquire));
        clock[self.number] = self.ring.lock().next_ticket();
        clock
    }

    /// The launches that have ended once the one with this ticket has. It is not known if the stream has followed another since.
    pub(super) fn clock_at(&self, ticket: u64) -> Option<VectorClock> {
        let mut clock = self.followed.each_ref().map(|ticket| ticket.load(Acquire));
        clock[self.number] = ticket + 1;
        (self.followed_before.load(Acquire) <= ticket).then_some(clock)
    }

    /// Collects the faults of the launches in `clock`, which the caller knows to have ended.
    pub(super) fn drain(&self, clock: VectorClock) {
        for (number, ticket) in clock.into_iter().enumerate().filter(|&(_, ticket)| ticket > 0) {
            self.card.opened(number).ring.lock().drain(ticket);
        }
    }

    /// Makes later work on the stream `later` wait for all that is now queued on `earlier`. Either may be another library's.
    ///
    /// # Safety
    ///
    /// Both are live streams of this card, or the vendor's names for a default stream.
    pub(crate) unsafe fn order_streams(&self, earlier: *mut c_void, later: *mut c_void) -> Result<()> {
        let event = self.follow_event.lock();
        // SAFETY: the caller's promise.
        unsafe { self.driver.order_streams(*event, earlier, later) }
    }

    /// Waits for all work on the card, that of other libraries included.
    pub(crate) fn wait_for_card(&self) -> Result<()> {
        self.driver.wait_for_card()
    }

    pub(super) fn follow_stream(&self, number: usize) -> Result<()> {
        let leader = self.card.opened(number);
        let clock = leader.clock();
        // SAFETY: our streams are never destroyed.
        unsafe { self.order_streams(leader.driver.stream(), self.driver.stream())? };
        self.followed_before.fetch_max(self.ring.lock().next_ticket(), AcqRel);
        self.followed.iter().zip(clock).for_each(|(known, ticket)| _ = known.fetch_max(ticket, AcqRel));
        Ok(())
    }
}

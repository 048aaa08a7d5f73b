//! A stream's pending launches, each with a record to which its kernel can write a fault.
//!
//! Every launch gets a *ticket*, a serial number that starts at [`BATCH`], and with it a slot of the ring. The first
//! thread to fault wins the slot's claim word by exchanging the ticket into it, and writes its payload and the ticket
//! to the slot's record. No ticket comes twice, so neither word is ever reset, and a launch that does not fault costs
//! no device work at all.

use super::driver::{Driver, Event, MappedMemory};
use super::memory::allocate_zeroed;
use crate::device::taint::BatchOutcomes;
use crate::device::{Device, DevicePtr, Fault, Launched, Taint, ViewId};
use crate::error::{Error, Result};
use dualview_compiler::kernels::FAULT_WORDS;
use std::sync::Arc;

/// The launches in a batch. An event is recorded after each batch and not after each launch, since it costs about as
/// much as a launch.
const BATCH: u64 = BatchOutcomes::LAUNCHES as u64;
const BATCHES: u64 = 8;

/// The most tickets that can be taken at once.
pub(crate) const MOST_TICKETS: usize = BATCH as usize;

/// A view that is not used again keeps a reference to its last batch, which then cannot be reused. These spares keep a
/// warm launch from allocating a new one.
const SPARE_BATCHES: usize = 32;

/// The cap on pending launches.
const SLOTS: usize = (BATCH * BATCHES) as usize;

type Record = [u64; FAULT_WORDS];

/// Turns what a kernel wrote to its fault record into an error. It must not launch or wait: the ring is locked.
pub(crate) trait DecodeFault: Send + Sync {
    fn decode(&self, loop_name: &str, views: &[ViewId], payload: &[u64]) -> Error;
}

/// What is needed to report a launch's fault after the launch has returned.
pub(crate) struct FaultWatch<'a> {
    pub(crate) decode: &'static dyn DecodeFault,
    pub(crate) name: &'a str,
    pub(crate) launched: Launched,
    /// Each view of the loop, and whether the loop writes it.
    pub(crate) views: &'a [(&'a ViewId, bool)],
    /// A hash of the cells that the loop writes.
    pub(crate) cells: u64,
    /// The stream that the loop is launched on.
    pub(crate) stream: &'static dyn Device,
    /// The launch is added to this, as pending.
    pub(crate) taint: &'a mut Taint,
}

/// A copy of a launch's [`FaultWatch`]. Its buffers are reused, so that a warm launch allocates nothing.
struct PendingLaunch {
    /// The watch's `decode`, `launched` and `cells`. `None` if the launch cannot fault.
    watcher: Option<(&'static dyn DecodeFault, Launched, u64)>,
    name: String,
    views: Vec<ViewId>,
    written: Vec<bool>,
}

impl PendingLaunch {
    /// With room for all but the largest loops.
    fn new() -> Self {
        Self {
            watcher: None,
            name: String::with_capacity(128),
            views: Vec::with_capacity(16),
            written: Vec::with_capacity(16),
        }
    }

    fn fill(&mut self, watch: &FaultWatch<'_>) {
        self.watcher = Some((watch.decode, watch.launched, watch.cells));
        self.name.push_str(watch.name);
        self.views.extend(watch.views.iter().map(|&(view, _)| view.clone()));
        self.written.extend(watch.views.iter().map(|&(_, written)| written));
    }

    fn fault(&self, payload: &[u64]) -> Option<Arc<Fault>> {
        let (decode, launched, cells) = self.watcher?;
        let written = self.views.iter().zip(&self.written).filter(|&(_, &written)| written);
        let written = written.map(|(view, _)| view.clone()).collect();
        Some(Fault::found_late(decode.decode(&self.name, &self.views, payload), launched, &self.name, (written, cells)))
    }

    fn clear(&mut self) {
        self.watcher = None;
        self.name.clear();
        self.views.clear();
        self.written.clear();
    }
}

pub(super) struct LaunchRing {
    slots: Vec<PendingLaunch>,
    /// A [`Record`] for each slot.
    records: MappedMemory,
    /// A `u64` for each slot. They are in device memory because atomics across the bus are slow or missing.
    claims: DevicePtr,
    /// For each batch of slots, the event that follows its latest launches.
    events: Vec<Event>,
    /// For each batch of slots, the outcomes of its latest launches, which taints share. The spares follow.
    batches: Vec<Arc<BatchOutcomes>>,
    /// The tickets from `drained` up to `next` are pending.
    drained: u64,
    next: u64,
}

impl LaunchRing {
    pub(super) fn new(driver: &dyn Driver) -> Result<Self> {
        let records = driver.allocate_mapped(SLOTS * size_of::<Record>())?;
        // SAFETY: this is the whole of the new allocation.
        unsafe { records.host.write_bytes(0, SLOTS * size_of::<Record>()) };
        Ok(Self {
            slots: std::iter::repeat_with(PendingLaunch::new).take(SLOTS).collect(),
            records,
            claims: allocate_zeroed(driver, SLOTS * size_of::<u64>())?,
            events: (0..BATCHES).map(|_| driver.create_event(false)).collect::<Result<_>>()?,
            batches: std::iter::repeat_with(Arc::default).take(BATCHES as usize + SPARE_BATCHES).collect(),
            drained: BATCH,
            next: BATCH,
        })
    }

    pub(super) fn may_yet_fault(&self) -> bool {
        (self.drained..self.next).any(|ticket| self.slots[slot_of(ticket)].watcher.is_some())
    }

    pub(super) fn next_ticket(&self) -> u64 {
        self.next
    }

    /// Takes the next ticket, calls `launch` with the record's address, the claim word's address and the ticket, and
    /// returns the ticket. If `launch` fails, the ticket is not used up.
    pub(super) fn submit(
        &mut self,
        driver: &dyn Driver,
        watch: Option<FaultWatch<'_>>,
        launch: impl FnOnce([u64; 3]) -> Result<()>,
    ) -> Result<u64> {
        if self.next.is_multiple_of(BATCH) {
            self.start_batch(driver)?;
        }
        launch(self.header(self.next))?;
        watch.into_iter().for_each(|watch| self.watch(self.next, watch));
        self.next += 1;
        Ok(self.next - 1)
    }

    /// Takes consecutive tickets for work that is queued all at once, before the ring is unlocked, and returns the first.
    /// They lie in one batch, since the event that ends a batch must follow its work.
    pub(super) fn reserve(&mut self, driver: &dyn Driver, count: usize) -> Result<u64> {
        assert!(count <= MOST_TICKETS);
        if self.next % BATCH + count as u64 > BATCH {
            self.next = self.next.next_multiple_of(BATCH);
        }
        if self.next.is_multiple_of(BATCH) {
            self.start_batch(driver)?;
        }
        self.next += count as u64;
        Ok(self.next - count as u64)
    }

    /// The first three arguments of the launch with this ticket.
    #[inline]
    pub(super) fn header(&self, ticket: u64) -> [u64; 3] {
        let slot = slot_of(ticket);
        [self.record(slot).device.0 as u64, (self.claims.0 + slot * size_of::<u64>()) as u64, ticket]
    }

    #[inline]
    pub(super) fn watch(&mut self, ticket: u64, watch: FaultWatch<'_>) {
        let slot = slot_of(ticket);
        self.slots[slot].fill(&watch);
        let batch = &self.batches[slot / BATCH as usize];
        batch.stream.get_or_init(|| watch.stream);
        watch.taint.add_pending(batch, 1 << (ticket % BATCH));
    }

    /// Records the event that ends the previous batch, and waits until the slots of the new batch are free.
    fn start_batch(&mut self, driver: &dyn Driver) -> Result<()> {
        let batch = self.next / BATCH;
        driver.record(self.events[((batch - 1) % BATCHES) as usize])?;
        let reused = (self.next + BATCH).saturating_sub(SLOTS as u64);
        if self.drained < reused {
            driver.wait_for(self.events[(batch % BATCHES) as usize])?;
            self.drain(reused);
        }
        let own = (batch % BATCHES) as usize;
        let is_unused = |&at: &usize| Arc::strong_count(&self.batches[at]) == 1;
        let free = [own].into_iter().chain(BATCHES as usize..self.batches.len()).find(is_unused);
        self.batches.swap(own, free.unwrap_or(own));
        match Arc::get_mut(&mut self.batches[own]) {
            Some(unused) => *unused = BatchOutcomes::default(),
            None => self.batches[own] = Arc::default(),
        }
        Ok(())
    }

    /// Collects the faults of all launches before ticket `finished`, which the caller knows to have ended.
    pub(super) fn drain(&mut self, finished: u64) {
        while self.drained < finished {
            let (ticket, slot) = (self.drained, slot_of(self.drained));
            self.drained += 1;
            // SAFETY: the record is initialised and aligned. Its launch is done with it, and no other gets it while
            // `self` is borrowed.
            let record = unsafe { self.record(slot).host.cast::<Record>().as_ref() };
            let fault = (record[0] == ticket).then(|| self.slots[slot].fault(&record[1..])).flatten();
            self.batches[slot / BATCH as usize].finish((ticket % BATCH) as u32, fault);
            self.slots[slot].clear();
        }
    }

    fn record(&self, slot: usize) -> MappedMemory {
        // SAFETY: slots come from `slot_of`, and there is a record for each.
        unsafe { self.records.at(slot * size_of::<Record>()) }
    }
}

/// Writes a launch's first three arguments.
#[inline]
pub(super) fn write_header(header: [u64; 3], arguments: &mut [u8]) {
    for (parameter, value) in arguments[..size_of_val(&header)].chunks_exact_mut(8).zip(header) {
        parameter.copy_from_slice(&value.to_ne_bytes());
    }
}

fn slot_of(ticket: u64) -> usize {
    (ticket % SLOTS as u64) as usize
}

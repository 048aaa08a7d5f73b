//! One exchange of cells with the neighbouring ranks, for all views of a loop.

use super::communicator::{CommState, Communicator};
use super::exchange::{Segment, destination};
use super::faults::PendingFaults;
use super::ghosts::{BoxesByLink, Ghosts};
use super::pack_buffer::Packing;
use super::transport::{Kind, OnPosted};
use crate::device::{Device, MAX_STREAMS};
use crate::element::Primitive;
use crate::error::{ErrorKind, Result};
use crate::exec::Backend;
use crate::range::{MAX_RANK, Region};
use crate::view::ErasedSlice;

/// The stream on which a GPU packs and copies cells while a loop's interior runs.
const SIDE_STREAM: usize = MAX_STREAMS - 1;

/// Up to this size, MPI sends a message over a network at once, without waiting for the receiver's answer.
const EAGER_BYTES: usize = 8 << 10;

/// Which boxes of each link's pair are sent. The others are received.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Direction {
    ToGhosts,
    ToOwners,
}

/// A view, and the boxes that it exchanges.
pub(super) type Wanted<'a> = (&'a Ghosts, &'a ErasedSlice, BoxesByLink);

/// Returns the boxes that wrap around to this rank itself, and the others.
pub(super) fn split_own_links((ghosts, slice, mut others): Wanted<'_>) -> (Wanted<'_>, Wanted<'_>) {
    let (links, rank) = (ghosts.grid.links.iter(), ghosts.grid.group.rank());
    let own = links
        .zip(&mut others)
        .map(|(link, boxes)| if link.peer == rank { std::mem::take(boxes) } else { Default::default() });
    ((ghosts, slice, own.collect()), (ghosts, slice, others))
}

/// Boxes of one view, which lie one after another in the pack buffer. A view's cells so cross the bus in one copy each way.
struct Side<'a> {
    slice: &'a ErasedSlice,
    at: usize,
    boxes: Vec<Region>,
    /// How many of the boxes each link has.
    counts: Vec<usize>,
}

impl Side<'_> {
    fn packing(&self) -> Packing<'_> {
        Packing { slice: self.slice, boxes: &self.boxes, layout: self.slice.placement.layout, at: self.at }
    }
}

pub(super) struct Halo<'a> {
    group: &'a Communicator,
    kind: Kind,
    /// For each view, what it sends, and then the same for what it receives.
    sides: [Vec<Side<'a>>; 2],
    segments: [Vec<Segment>; 2],
    bytes: usize,
    /// For each view, whether its cells were packed on a device, and the device that those received go to.
    is_on_device: Vec<bool>,
    destinations: Vec<Option<&'static dyn Device>>,
    stream: Option<usize>,
}

impl<'a> Halo<'a> {
    pub(super) fn new(group: &'a Communicator, exec: Backend<'_>, views: &[Wanted<'a>], direction: Direction) -> Self {
        let (mut at, mut segments) = (0, [Vec::new(), Vec::new()]);
        let sides = [false, true].map(|receives| {
            let end = usize::from(receives != (direction == Direction::ToOwners));
            let lay_out = |(ghosts, slice, boxes_by_link): &Wanted<'a>| {
                let (mut side, mut links) = (
                    Side { slice, at, boxes: Vec::new(), counts: Vec::new() },
                    Vec::from_iter(ghosts.grid.links.iter().zip(boxes_by_link)),
                );
                // A peer's links have the opposite shifts, so they come in the opposite order.
                if receives {
                    links.reverse();
                }
                for (link, boxes) in
                    links.into_iter().map(|(link, boxes)| (link, &boxes[end])).filter(|(_, boxes)| !boxes.is_empty())
                {
                    let shift = if end == 0 { [0; MAX_RANK] } else { link.shift };
                    side.boxes.extend(boxes.iter().map(|cells| ghosts.in_subdomain(cells, &shift)));
                    side.counts.push(boxes.len());
                    let bytes = boxes.iter().map(Region::len).sum::<usize>() * slice.cell_bytes();
                    segments[usize::from(receives)].push((group.world_rank(link.peer), at..at + bytes));
                    at += bytes;
                }
                side
            };
            Vec::from_iter(views.iter().map(lay_out))
        });
        let kind = Kind::Ghosts(
            views.iter().fold(0, |hash: u64, (ghosts, ..)| hash.wrapping_mul(31).wrapping_add(ghosts.serial)),
        );
        let destinations = views.iter().map(|(_, slice, _)| destination(exec, slice)).collect();
        Self { group, kind, sides, segments, bytes: at, is_on_device: Vec::new(), destinations, stream: None }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.bytes == 0
    }

    /// Whether the packed cells, once posted, cross a network with no further call to MPI or to a device.
    pub(super) fn travels_unattended(&self) -> bool {
        let are_short = |segments: &Vec<Segment>| {
            let bytes_for = |peer| segments.iter().filter(move |it| it.0 == peer).map(|it| it.1.len());
            segments.iter().all(|&(peer, _)| bytes_for(peer).sum::<usize>() <= EAGER_BYTES)
        };
        !self.is_on_device.contains(&true)
            && self.destinations.iter().all(Option::is_none)
            && self.segments.iter().all(are_short)
    }

    /// The three steps in turn.
    pub(super) fn exchange(mut self, state: &mut CommState) -> Result<()> {
        self.pack(state, None)?;
        self.travel(state, None)?;
        self.unpack(state)
    }

    /// Packs the cells to send. With `beside`, a GPU does that and the copies on a stream of their own, so that they wait for no
    /// work that is queued there later.
    pub(super) fn pack(&mut self, state: &mut CommState, beside: Option<&'static dyn Device>) -> Result<()> {
        state.buffer.reserve(self.bytes)?;
        self.stream = beside.map(|_| SIDE_STREAM);
        beside.map(|gpu| state.buffer.on_device(gpu.with_stream(SIDE_STREAM)?)).transpose()?;
        let pack = |side: &Side<'_>| {
            retry_past_faults(&mut state.faults, self.group, || {
                state.buffer.begin_packing(&side.packing(), self.stream)
            })
        };
        self.is_on_device = self.sides[0].iter().map(pack).collect::<Result<_>>()?;
        Ok(())
    }

    /// Moves the packed cells to the buffer of their destination. It touches no view's cells, so a loop can run
    /// meanwhile: on another thread, or in `on_posted`.
    pub(super) fn travel(&self, state: &mut CommState, on_posted: OnPosted<'_>) -> Result<()> {
        self.send_and_receive(state, on_posted)?;
        for (side, device) in
            self.sides[1].iter().zip(&self.destinations).filter_map(|(side, device)| Some((side, (*device)?)))
        {
            state
                .buffer
                .upload(&side.packing(), self.stream.map_or(Ok(device), |stream| device.with_stream(stream))?)?;
        }
        Ok(())
    }

    fn send_and_receive(&self, state: &mut CommState, on_posted: OnPosted<'_>) -> Result<()> {
        for (side, _) in self.sides[0].iter().zip(&self.is_on_device).filter(|(_, is_on_device)| **is_on_device) {
            state.buffer.download(&side.packing())?;
        }
        let is_own = |segment: &Segment| segment.0 == self.group.world_rank(self.group.rank());
        let [(own_sends, sends), (own_receives, receives)]: [(Vec<_>, Vec<_>); 2] =
            self.segments.each_ref().map(|segments| segments.iter().cloned().partition(is_own));
        for ((_, from), (_, to)) in own_sends.into_iter().zip(own_receives) {
            state.buffer.bytes().copy_within(from, to.start);
        }
        state.exchange_and_tell(self.kind, &sends, &receives, on_posted)
    }

    pub(super) fn unpack(&self, state: &mut CommState) -> Result<()> {
        self.sides[1].iter().zip(&self.destinations).try_for_each(|(side, &device)| {
            // SAFETY: the peers' cells are of this view. The lock of `state` keeps every other loop away, a view that is being
            // written is borrowed exclusively, and outside loops only cells that this rank owns are lent.
            retry_past_faults(&mut state.faults, self.group, || unsafe {
                state.buffer.finish_unpacking(&side.packing(), device)
            })
        })
    }

    /// Sets the cells that would be sent to zero. The views hold numbers, and are borrowed exclusively.
    pub(super) fn clear(&self, state: &mut CommState, types: &[Primitive]) -> Result<()> {
        state.buffer.reserve(self.bytes)?;
        state.buffer.bytes()[..self.bytes].fill(0);
        self.sides[0].iter().zip(&self.destinations).zip(types).try_for_each(|((side, &device), &ty)| {
            // Only −0 leaves every float as it is. Its sign is the last bit.
            if matches!(ty, Primitive::F32 | Primitive::F64) {
                let cells = &mut state.buffer.bytes()[side.at..][..side.packing().bytes()];
                cells.chunks_exact_mut(ty.size()).for_each(|cell| cell[ty.size() - 1] = 0x80);
            }
            // SAFETY: zeros are numbers, and otherwise as in `unpack`.
            retry_past_faults(&mut state.faults, self.group, || unsafe { state.buffer.unpack(&side.packing(), device) })
        })
    }

    /// An exchange that adds the cells received to those that are there. `types` has each view's.
    pub(super) fn add(mut self, state: &mut CommState, types: &[Primitive]) -> Result<()> {
        let spare = self.bytes;
        state.buffer.reserve(2 * spare)?;
        self.pack(state, None)?;
        self.send_and_receive(state, None)?;
        for ((side, &device), &ty) in self.sides[1].iter().zip(&self.destinations).zip(types) {
            let (mut at, mut rest) = (side.at, &side.boxes[..]);
            // Several links may bring terms for one cell, so they are added in turn.
            for &count in &side.counts {
                let own =
                    Packing { boxes: rest.split_off(..count).expect("they were counted"), at: spare, ..side.packing() };
                retry_past_faults(&mut state.faults, self.group, || state.buffer.pack(&own))?;
                let (terms, sums) = state.buffer.bytes().split_at_mut(spare);
                add_numbers(ty, &mut sums[..own.bytes()], &terms[at..]);
                // SAFETY: the sums are numbers of the view's type, and otherwise as in `unpack`.
                retry_past_faults(&mut state.faults, self.group, || unsafe { state.buffer.unpack(&own, device) })?;
                at += own.bytes();
            }
        }
        Ok(())
    }
}

/// Integers wrap, as atomic sums do.
fn add_numbers(ty: Primitive, sums: &mut [u8], terms: &[u8]) {
    fn each<const N: usize>(sums: &mut [u8], terms: &[u8], add: impl Fn([u8; N], [u8; N]) -> [u8; N]) {
        sums.as_chunks_mut().0.iter_mut().zip(terms.as_chunks().0).for_each(|(sum, term)| *sum = add(*sum, *term));
    }
    match (ty, ty.size()) {
        (Primitive::F32, _) => each(sums, terms, |a, b| (f32::from_ne_bytes(a) + f32::from_ne_bytes(b)).to_ne_bytes()),
        (Primitive::F64, _) => each(sums, terms, |a, b| (f64::from_ne_bytes(a) + f64::from_ne_bytes(b)).to_ne_bytes()),
        (_, 4) => each(sums, terms, |a, b| u32::from_ne_bytes(a).wrapping_add(u32::from_ne_bytes(b)).to_ne_bytes()),
        _ => each(sums, terms, |a, b| u64::from_ne_bytes(a).wrapping_add(u64::from_ne_bytes(b)).to_ne_bytes()),
    }
}

/// Retries a step until it gets past any earlier loop's fault, because the peers are waiting for it. The fault is kept
/// for the next collective.
fn retry_past_faults<T>(
    kept: &mut PendingFaults,
    group: &Communicator,
    mut step: impl FnMut() -> Result<T>,
) -> Result<T> {
    loop {
        match step() {
            Err(fault) if fault.kind() == ErrorKind::Fault => kept.keep(fault, group),
            outcome => return outcome,
        }
    }
}

//! Views between ranks. Each passes through the one parcel, and only its own cells cross the bus.

use super::Communicator;
use super::agreement::{Ballot, Round, Takes};
use super::communicator::Station;
use super::transport::Kind;
use crate::device::{ALIGNMENT, Device};
use crate::error::{Error, Result};
use crate::exec::{Place, Sharing, unwind};
use crate::launch::reduction::Reduction;
use crate::prelude::*;
use crate::range::Region;
use crate::trace::traced;
use crate::view::{Packing, Window};
use std::ops::Range;

/// A rank in the session, and some bytes of the parcel.
pub(super) type Piece = (usize, Range<usize>);

impl Station {
    /// Sends some bytes of the parcel and receives others, which lie after them. Every piece is tried, whatever fails.
    pub(super) fn exchange(&mut self, kind: Kind, sends: &[Piece], receives: &[Piece]) -> Result<()> {
        for (_, bytes) in sends.iter().filter(|(_, bytes)| !bytes.is_empty()) {
            self.traffic.messages += 1;
            self.traffic.bytes += bytes.len() as u64;
        }
        let border = sends.iter().map(|(_, bytes)| bytes.end).max().unwrap_or(0);
        let (outgoing, incoming) = self.parcel.bytes().split_at_mut(border);
        let sends = Vec::from_iter(sends.iter().map(|(peer, bytes)| (*peer, &outgoing[bytes.clone()])));
        self.transport.while_sending(kind, &sends, |transport| {
            let receive = |(peer, bytes): &Piece| {
                transport.receive_into(kind, *peer, &mut incoming[bytes.start - border..bytes.end - border])
            };
            receives.iter().map(receive).reduce(Result::and).unwrap_or(Ok(()))
        })
    }
}

/// Where cells that arrive are put: where `exec` runs, or if that may be either side, where the view is newest. Under the
/// policy that uploads at every call, they wait on the host.
pub(super) fn destination(exec: Place<'_>, window: &Window) -> Option<&'static dyn Device> {
    #[cfg(feature = "linalg")]
    if exec.offloading.always_transfers {
        return None;
    }
    if matches!(exec.sharing, Sharing::None) { exec.device() } else { window.newest_device() }
}

/// Two ranks must have the same, since one takes the other's bytes for cells.
fn signature<T: Element, const N: usize>(view: &DualSlice<T, N>) -> String {
    format!("{}{:?}", std::any::type_name::<T>(), view.shape())
}

/// All of a view, at the start of the parcel.
struct Whole<'a> {
    window: &'a Window,
    cells: [Region; 1],
    bytes: usize,
}

impl<'a> Whole<'a> {
    fn of<T: Element, const N: usize>(view: &'a DualSlice<T, N>) -> Self {
        let window = view.window();
        Self { window, cells: [Region::whole(window.place.shape)], bytes: view.len() * size_of::<T>() }
    }

    /// 1 if the view is column-major, which the cells in a message are if all its views are.
    fn order(&self) -> u64 {
        u64::from(self.window.place.layout == Layout::ColumnMajor)
    }

    fn packing(&self, order: u64) -> Packing<'_> {
        let layout = if order == 1 { Layout::ColumnMajor } else { Layout::RowMajor };
        Packing { window: self.window, boxes: &self.cells, layout, at: 0 }
    }
}

impl Communicator {
    /// Sends a view or slice to a rank, which calls [`receive`](Self::receive). The cells are taken from where they are
    /// newest. It may wait for the receiver, and messages between two ranks arrive in order.
    ///
    /// # Errors
    ///
    /// If there is no such other rank. A fault of a loop that wrote the view, or a lack of memory, is an error on both.
    #[traced]
    pub fn send<T: Element, const N: usize>(&self, view: &DualSlice<T, N>, to: usize) -> Result<()> {
        let (peer, whole, station) = (self.other(to)?, Whole::of(view), &mut *self.quiet_station());
        let packed = whole.window.check_faults().and_then(|()| station.parcel.reserve(whole.bytes));
        let packed =
            packed.and_then(|()| station.parcel.pack(&whole.packing(whole.order()))).map_err(|error| self.own(error));
        let header = Ballot {
            subject: signature(view),
            outcome: packed.clone().map(|()| vec![whole.order(), whole.bytes as u64]),
        };
        station.transport.while_sending(Kind::Header, &[(peer, &header.encode())], |_| Ok(()))?;
        packed.and_then(|()| station.exchange(Kind::Sent, &[(peer, 0..whole.bytes)], &[]))
    }

    /// Overwrites a view or slice, where `exec` runs, with the next that a rank has sent. The layouts may differ.
    ///
    /// # Errors
    ///
    /// If there is no such other rank, or it failed or has left. If its view has another type or shape, that message is
    /// dropped and this view stays as it was.
    #[traced]
    pub fn receive<T: Element, const N: usize>(
        &self,
        exec: &impl Executor,
        view: &mut DualSlice<T, N>,
        from: usize,
    ) -> Result<()> {
        let (peer, whole, station) = (self.other(from)?, Whole::of(view), &mut *self.quiet_station());
        let Ballot { subject, outcome } = Ballot::decode(&station.transport.while_sending(
            Kind::Header,
            &[],
            |transport| transport.receive_vec(Kind::Header, peer),
        )?);
        let [order, bytes] = outcome?[..] else { unreachable!("`send` gives two words") };
        let misfit = || {
            Error::invalid(format!("rank {from} sent {subject}, but view {:?} is {}", view.label(), signature(view)))
        };
        if let Err(error) = if subject == signature(view) { station.parcel.reserve(whole.bytes) } else { Err(misfit()) }
        {
            return station.transport.discard(Kind::Sent, peer, bytes as usize).and(Err(error));
        }
        station.exchange(Kind::Sent, &[], &[(peer, 0..whole.bytes)])?;
        // SAFETY: the sender's cells have this type, and the view is borrowed exclusively.
        unsafe { station.parcel.unpack(&whole.packing(order), destination(exec.place(), whole.window)) }
    }

    /// Overwrites every other rank's view or slice with that of `root`, where `exec` runs. It is collective.
    ///
    /// # Errors
    ///
    /// If the ranks differ in the root, the type or the shape, and as [`fence`](Self::fence). No view changes then.
    #[traced]
    pub fn broadcast<T: Element, const N: usize>(
        &self,
        exec: &impl Executor,
        view: &mut DualSlice<T, N>,
        root: usize,
    ) -> Result<()> {
        let (whole, station, is_root) = (Whole::of(view), &mut *self.quiet_station(), self.rank() == root);
        let ready = self.check_rank(root).and_then(|()| if is_root { whole.window.check_faults() } else { Ok(()) });
        let subject = format!("a broadcast of {} from rank {root}", signature(view));
        let Some(order) = self.prepare(station, subject, &whole, whole.bytes, ready)? else { return Ok(()) };
        // A binomial tree: each rank gets the cells from the one without its lowest bit, counted from the root.
        let (size, place) = (self.size(), (self.rank() + self.size() - root) % self.size());
        let piece = |place: usize| (self.world_rank((place + root) % size), 0..whole.bytes);
        let arrived = match is_root {
            true => station.committed(|station| station.parcel.pack(&whole.packing(order))),
            false => station.exchange(Kind::Cells, &[], &[piece(place & (place - 1))]),
        };
        let children = (0..place.trailing_zeros().min(size.ilog2() + 1)).rev().map(|bit| place + (1 << bit));
        arrived.and_then(|()| {
            station.exchange(Kind::Cells, &Vec::from_iter(children.filter(|&child| child < size).map(piece)), &[])
        })?;
        if is_root {
            return Ok(());
        }
        // SAFETY: the root's cells have this type, and the view is borrowed exclusively.
        unsafe { station.parcel.unpack(&whole.packing(order), destination(exec.place(), whole.window)) }
    }

    /// Combines the ranks' views or slices cell by cell, and leaves the result in each, where `exec` runs. The reducer is one
    /// that [`parallel_reduce!`] takes, but not a `Loc`. Every rank gets the same bits. It is collective.
    ///
    /// # Errors
    ///
    /// As [`broadcast`](Self::broadcast).
    #[traced]
    pub fn all_reduce<T: Element, const N: usize, R: Reduction<T, usize, State = T>>(
        &self,
        exec: &impl Executor,
        view: &mut DualSlice<T, N>,
        reducer: R,
    ) -> Result<()> {
        let (whole, station) = (Whole::of(view), &mut *self.quiet_station());
        let subject = format!("a reduction of {} by {}", signature(view), std::any::type_name::<R>());
        let (bytes, second) = (whole.bytes, whole.bytes.next_multiple_of(ALIGNMENT));
        let Some(order) = self.prepare(station, subject, &whole, second + bytes, whole.window.check_faults())? else {
            return Ok(());
        };
        station.committed(|station| station.parcel.pack(&whole.packing(order)))?;
        let mut fault = None;
        for Round { peer, sends, takes } in self.rounds() {
            let [ours, theirs] = [[(peer, 0..bytes)], [(peer, second..second + bytes)]];
            station.exchange(
                Kind::Cells,
                &ours[..usize::from(sends)],
                &theirs[..usize::from(takes != Takes::Nothing)],
            )?;
            let (ours, theirs) = station.parcel.bytes().split_at_mut(second);
            // SAFETY: both halves are aligned and hold this many cells. The second has `T`s only if some were taken.
            let (ours, theirs) = unsafe {
                let taken = if takes == Takes::Nothing { 0 } else { view.len() };
                let ours = std::slice::from_raw_parts_mut(ours.as_mut_ptr().cast::<T>(), taken);
                (ours, std::slice::from_raw_parts(theirs.as_ptr().cast::<T>(), taken))
            };
            let pairs = ours.iter_mut().zip(theirs);
            let merged = unwind::catch(|| match takes {
                Takes::Earlier => pairs.for_each(|(ours, theirs)| *ours = reducer.merge(*theirs, *ours)),
                Takes::Later => pairs.for_each(|(ours, theirs)| *ours = reducer.merge(*ours, *theirs)),
                _ => pairs.for_each(|(ours, theirs)| *ours = *theirs),
            });
            fault = fault.or(merged.err());
        }
        if let Some(cause) = fault {
            let fault = Error::fault("all_reduce", &cause);
            station.faults.keep(fault.clone(), self);
            return Err(fault);
        }
        // SAFETY: these are `T`s, and the view is borrowed exclusively.
        unsafe { station.parcel.unpack(&whole.packing(order), destination(exec.place(), whole.window)) }
    }

    /// [`all_reduce`](Self::all_reduce) for one value on the host.
    #[traced]
    pub fn all_reduce_value<T: Element, R: Reduction<T, usize, State = T>>(&self, value: T, reducer: R) -> Result<T> {
        let encode = |value: T| {
            let mut words = Vec::new();
            value.encode(&mut words);
            words
        };
        let decode = |words: &[u64]| T::decode(&mut words.iter());
        let merge = |a: &[u64], b: &[u64]| {
            unwind::catch(|| encode(reducer.merge(decode(a), decode(b))))
                .map_err(|cause| Error::fault("all_reduce_value", &cause))
        };
        let subject = format!("a reduction of {}", std::any::type_name::<(T, R)>());
        self.agree(&mut self.station(), subject, Ok(encode(value)), &merge).map(|words| decode(&words))
    }

    /// One step of a collective whose ranks have agreed on the views.
    pub(super) fn give<T: Element, const N: usize>(&self, view: &DualSlice<T, N>, to: usize) -> Result<()> {
        let (whole, station) = (Whole::of(view), &mut *self.quiet_station());
        station.committed(|station| {
            station.parcel.reserve(whole.bytes).and_then(|()| station.parcel.pack(&whole.packing(whole.order())))
        })?;
        station.exchange(Kind::Cells, &[(self.world_rank(to), 0..whole.bytes)], &[])
    }

    /// The other end of [`give`](Self::give), on the host.
    pub(super) fn take<T: Element, const N: usize>(&self, view: &mut DualSlice<T, N>, from: usize) -> Result<()> {
        let (whole, station) = (Whole::of(view), &mut *self.quiet_station());
        station.committed(|station| station.parcel.reserve(whole.bytes))?;
        station.exchange(Kind::Cells, &[], &[(self.world_rank(from), 0..whole.bytes)])?;
        // SAFETY: the ranks have agreed on the type, and the view is borrowed exclusively.
        unsafe { station.parcel.unpack(&whole.packing(whole.order()), None) }
    }

    /// Agrees that a collective can go ahead, and on the order of its cells. There is none if nothing need move.
    fn prepare(
        &self,
        station: &mut Station,
        subject: String,
        whole: &Whole<'_>,
        room: usize,
        ready: Result<()>,
    ) -> Result<Option<u64>> {
        let moves = self.size() > 1 && whole.bytes > 0;
        let ready =
            ready.and_then(|()| station.parcel.reserve(if moves { room } else { 0 })).map(|()| vec![whole.order()]);
        self.agree(station, subject, ready, &|a, b| Ok(vec![a[0] & b[0]])).map(|order| moves.then_some(order[0]))
    }

    fn other(&self, rank: usize) -> Result<usize> {
        self.check_rank(rank)?;
        if rank == self.rank() {
            Err(Error::invalid(format!("rank {rank} cannot message itself")))
        } else {
            Ok(self.world_rank(rank))
        }
    }
}

//! What all messages of cells share. Each passes through the process's one pack buffer, so only its own cells move
//! between host and device.

use super::communicator::CommState;
use super::pack_buffer::Packing;
use super::transport::{Kind, OnPosted};
use crate::device::Device;
use crate::error::Result;
use crate::exec::{Backend, WorkSharing};
use crate::prelude::*;
use crate::range::Region;
use crate::view::ErasedSlice;
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;

/// A peer's world rank, and the bytes of the pack buffer that go to it or come from it.
pub(super) type Segment = (usize, Range<usize>);

impl CommState {
    /// Sends some ranges of the pack buffer and receives into others, which must lie after them. All ranges for one peer
    /// travel as one message, in their order. Every message is attempted even if one fails.
    pub(super) fn exchange(&mut self, kind: Kind, sends: &[Segment], receives: &[Segment]) -> Result<()> {
        self.exchange_and_tell(kind, sends, receives, None)
    }

    /// [`Self::exchange`], which calls `on_posted` once the messages are on their way.
    pub(super) fn exchange_and_tell(
        &mut self,
        kind: Kind,
        sends: &[Segment],
        receives: &[Segment],
        on_posted: OnPosted<'_>,
    ) -> Result<()> {
        let border = sends.iter().map(|(_, bytes)| bytes.end).max().unwrap_or(0);
        let (outgoing, incoming) = self.buffer.bytes().split_at_mut(border);
        let message = |(peer, ranges): (usize, Vec<Range<usize>>)| match &ranges[..] {
            [only] => (peer, Cow::Borrowed(&outgoing[only.clone()])),
            _ => (peer, Vec::from_iter(ranges.into_iter().map(|bytes| &outgoing[bytes])).concat().into()),
        };
        let messages = Vec::from_iter(by_peer(sends, 0).into_iter().map(message));
        self.traffic.messages += messages.len() as u64;
        self.traffic.bytes += messages.iter().map(|(_, bytes)| bytes.len() as u64).sum::<u64>();
        self.transport.send_work_and_receive(
            kind,
            &Vec::from_iter(messages.iter().map(|(peer, bytes)| (*peer, &**bytes))),
            on_posted,
            |transport| {
                let receive = |(peer, ranges): (usize, Vec<Range<usize>>)| {
                    if let [only] = &ranges[..] {
                        return transport.receive_into(kind, peer, &mut incoming[only.clone()]);
                    }
                    let mut whole = vec![0; ranges.iter().map(Range::len).sum()];
                    transport.receive_into(kind, peer, &mut whole)?;
                    let mut rest = &whole[..];
                    ranges.into_iter().for_each(|bytes| {
                        incoming[bytes.clone()]
                            .copy_from_slice(rest.split_off(..bytes.len()).expect("it has their length"))
                    });
                    Ok(())
                };
                by_peer(receives, border).into_iter().map(receive).reduce(Result::and).unwrap_or(Ok(()))
            },
        )
    }
}

/// The ranges that are not empty, counted from the byte `origin`.
fn by_peer(segments: &[Segment], origin: usize) -> BTreeMap<usize, Vec<Range<usize>>> {
    let mut peers = BTreeMap::<_, Vec<_>>::new();
    for (peer, bytes) in segments.iter().filter(|(_, bytes)| !bytes.is_empty()) {
        peers.entry(*peer).or_default().push(bytes.start - origin..bytes.end - origin);
    }
    peers
}

/// Where received cells are unpacked: where `exec` runs, or for a split or `auto`, where the view is newest. Under
/// `OffloadTransferData` they stay on the host, since every call uploads them anyway.
pub(super) fn destination(exec: Backend<'_>, slice: &ErasedSlice) -> Option<&'static dyn Device> {
    if exec.offload.always_transfers {
        return None;
    }
    if matches!(exec.sharing, WorkSharing::None) { exec.device() } else { slice.newest_device() }
}

/// A view's type and shape. The two ends of a message must agree on it, since the receiver reinterprets the sender's
/// bytes as cells.
pub(super) fn signature<T: Element, const N: usize>(view: &DualSlice<T, N>) -> String {
    format!("{}{:?}", std::any::type_name::<T>(), view.shape())
}

/// A whole view as one message, at the start of the pack buffer.
pub(super) struct WholeView<'a> {
    pub(super) slice: &'a ErasedSlice,
    cells: [Region; 1],
    pub(super) bytes: usize,
}

impl<'a> WholeView<'a> {
    pub(super) fn of<T: Element, const N: usize>(view: &'a DualSlice<T, N>) -> Self {
        let slice = view.erased();
        Self { slice, cells: [Region::whole(slice.placement.shape)], bytes: view.len() * size_of::<T>() }
    }

    /// 1 if the view is column-major. A collective's messages are column-major only if the views of all ranks are.
    pub(super) fn order(&self) -> u64 {
        u64::from(self.slice.placement.layout == Layout::ColumnMajor)
    }

    pub(super) fn packing(&self, order: u64) -> Packing<'_> {
        let layout = if order == 1 { Layout::ColumnMajor } else { Layout::RowMajor };
        Packing { slice: self.slice, boxes: &self.cells, layout, at: 0 }
    }
}

//! Which of a device's streams must wait for which, before it touches one view's mirror.

use crate::device::MAX_STREAMS;

/// A bit for each stream.
type Streams = u8;

const _: () = assert!(MAX_STREAMS <= Streams::BITS as usize);

/// For each stream, the others whose work on the mirror it has not waited for. Reads need not wait for reads.
pub(crate) struct StreamOrder {
    writers: [Streams; MAX_STREAMS],
    users: [Streams; MAX_STREAMS],
}

impl StreamOrder {
    /// For a mirror that this stream has allocated. While it is the only stream, that covers all its later work too.
    pub(crate) fn after(stream: usize) -> Self {
        let mut order = Self { writers: [0; MAX_STREAMS], users: [0; MAX_STREAMS] };
        order.record(stream, true);
        order
    }

    /// The streams that `stream` has to wait for.
    #[inline]
    pub(crate) fn ahead_of(&self, stream: usize, writes: bool) -> Streams {
        if writes { self.users[stream] } else { self.writers[stream] }
    }

    /// `stream` now waits for all that `leaders` have queued.
    pub(crate) fn caught_up(&mut self, stream: usize, leaders: Streams) {
        self.writers[stream] &= !leaders;
        self.users[stream] &= !leaders;
    }

    /// Call this after the work is queued. A stream that caught up between the two would miss it.
    pub(crate) fn record(&mut self, stream: usize, writes: bool) {
        for other in (0..MAX_STREAMS).filter(|&other| other != stream) {
            self.users[other] |= 1 << stream;
            self.writers[other] |= Streams::from(writes) << stream;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn readers_wait_once_for_a_writer_and_never_for_each_other() {
        let mut order = StreamOrder::after(0);
        assert_eq!([0, 1, 2].map(|stream| order.ahead_of(stream, false)), [0, 0b1, 0b1]);
        for stream in [1, 2] {
            order.caught_up(stream, 0b1);
            order.record(stream, false);
        }
        assert_eq!([0, 1, 2].map(|stream| order.ahead_of(stream, false)), [0; 3]);
        assert_eq!([0, 1, 2].map(|stream| order.ahead_of(stream, true)), [0b110, 0b100, 0b010]);
    }
}

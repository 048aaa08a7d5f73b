//! How a range is cut between a host and a device.
//!
//! The cut is across the slowest axis, at a fixed share of a view's extent rather than of the range. So loops over
//! different ranges leave each cell on the same side, and a reduction repeats.

use super::Plan;
use super::footprint::Ruler;
use crate::device::Device;
use crate::range::Bounds;
use crate::view::Regions;

/// A multiprocessor moves about this many times the bytes that a host thread does.
const THREADS_PER_MULTIPROCESSOR: usize = 4;

impl Plan<'_> {
    /// The host's part and the device's. Either may be empty. The emulated device takes half.
    pub(super) fn cut(&self, device: &dyn Device) -> [Bounds; 2] {
        let (bounds, threads) = (self.bounds, self.launch.exec.threads().size());
        let rival = device.gpu().map_or(threads, |gpu| gpu.multiprocessors() * THREADS_PER_MULTIPROCESSOR);
        let share = |extent: usize| extent as i128 * threads as i128 / (threads + rival) as i128;
        let axis = bounds.layout.axes(bounds.rank).next().unwrap_or(0);
        let on_host = match self.footprint.ruler {
            Some(Ruler { line, extent, .. }) => {
                -(line.offset - share(extent)).div_euclid(line.scale) - bounds.start[axis]
            }
            None => share(bounds.shape[axis]),
        };
        let (on_host, mut parts) = (on_host.clamp(0, bounds.shape[axis] as i128), [*bounds; 2]);
        parts[0].shape[axis] = on_host as usize;
        parts[1].shape[axis] -= on_host as usize;
        parts[1].start[axis] += on_host;
        parts
    }

    /// Whether either part may touch a cell that the other writes.
    pub(super) fn conflicts_with(&self, other: &Self) -> bool {
        self.declared().iter().enumerate().filter(|(_, view)| view.written).any(|(number, view)| {
            let [ours, theirs] = [self, other].map(|part| {
                let mut touched = Regions::new();
                part.accesses_of(number).for_each(|(_, cells, _)| _ = view.window.locate(cells, &mut touched));
                touched
            });
            ours.iter().any(|cells| theirs.iter().any(|rival| cells.overlaps(rival)))
        })
    }
}

//! Telling tools of a mirror's memory.

use super::interface::{Space, Text, Tool};
use crate::device::{Device, ViewId};
use crate::trace::c_text;
use crate::trace::listeners::is_on;
use crate::trace::session::SESSION;

/// A mirror that the tools know of, until this is dropped.
pub(crate) struct Allocation {
    view: ViewId,
    space: Space,
    address: usize,
    bytes: u64,
}

impl Allocation {
    #[inline]
    pub(crate) fn announce(
        view: &ViewId,
        device: Option<&dyn Device>,
        address: usize,
        bytes: usize,
    ) -> Option<Box<Self>> {
        // Empty mirrors share an address, and some tools abort if they hear of one twice.
        if !is_on() || bytes == 0 || SESSION.tools.is_none() {
            return None;
        }
        let allocation = Box::new(Self { view: view.clone(), space: Space::of(device), address, bytes: bytes as u64 });
        allocation.tell(|tool| tool.allocate_data);
        Some(allocation)
    }

    fn tell(&self, function: fn(&Tool) -> Option<unsafe extern "C" fn(Space, Text, usize, u64)>) {
        let label = c_text(&self.view);
        let Some(tools) = &SESSION.tools else { return };
        tools.each(|tool| {
            // SAFETY: the label outlives the call.
            _ = function(tool).map(|tell| unsafe { tell(self.space, label.as_ptr(), self.address, self.bytes) })
        });
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        self.tell(|tool| tool.deallocate_data);
    }
}

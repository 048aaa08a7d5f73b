//! Sequences of launches that keep coming back, which are replayed as the driver's graphs.

use super::driver::{Driver, GraphHandle, KernelLaunch};
use crate::error::Result;
use crate::recent::Recent;

/// A shorter sequence is launched as quickly one by one.
const FEWEST_LAUNCHES: usize = 4;
const MOST_SEQUENCES: usize = 16;

/// The sequences that a stream has seen last.
#[derive(Default)]
pub(super) struct GraphCache(Recent<Sequence, MOST_SEQUENCES>);

#[derive(Default)]
struct Sequence {
    launches: Vec<KernelLaunch>,
    /// These are made when the sequence comes again, since that costs as much as launching it twice.
    graph: Option<GraphHandle>,
    nodes: Vec<GraphHandle>,
    executable: Option<GraphHandle>,
    /// Those that the executable has now.
    arguments: Vec<u8>,
}

impl GraphCache {
    /// Queues the launches as one graph, and returns whether it did. If not, it has queued none.
    ///
    /// # Safety
    ///
    /// As [`Driver::launch`], for each of them. The driver is the same in every call.
    pub(super) unsafe fn replay(
        &mut self,
        driver: &dyn Driver,
        launches: &[KernelLaunch],
        arguments: &mut [u8],
    ) -> bool {
        if launches.len() < FEWEST_LAUNCHES {
            return false;
        }
        if !self.0.promote(|sequence| sequence.launches == launches) {
            let oldest = self.0.insert(Sequence { launches: launches.to_vec(), ..Sequence::default() });
            oldest.into_iter().for_each(|oldest| oldest.destroy(driver));
            return false;
        }
        // SAFETY: the caller's promise.
        let replayed = unsafe { self.0.latest().replay(driver, arguments) };
        replayed.inspect_err(|_| self.0.remove_latest().destroy(driver)).is_ok()
    }
}

impl Sequence {
    /// # Safety
    ///
    /// As [`GraphCache::replay`]. After an error the sequence is only destroyed.
    unsafe fn replay(&mut self, driver: &dyn Driver, arguments: &mut [u8]) -> Result<()> {
        // SAFETY: the caller's promise.
        let executable = self.executable.map_or_else(|| unsafe { self.instantiate(driver, arguments) }, Ok)?;
        for (launch, &node) in self.launches.iter().zip(&self.nodes) {
            let (old, new) = (&mut self.arguments[launch.arguments.clone()], &mut arguments[launch.arguments.clone()]);
            if old != new {
                // SAFETY: the caller's promise, and the handles live as long as `self`.
                unsafe { driver.update_node(executable, node, launch, new)? };
                old.copy_from_slice(new);
            }
        }
        // SAFETY: every node now has the caller's arguments.
        unsafe { driver.launch_graph(executable) }
    }

    /// # Safety
    ///
    /// `arguments` holds the packed parameters of each kernel.
    unsafe fn instantiate(&mut self, driver: &dyn Driver, arguments: &mut [u8]) -> Result<GraphHandle> {
        let graph = *self.graph.insert(driver.create_graph()?);
        for launch in &self.launches {
            let previous = &self.nodes[self.nodes.len().saturating_sub(1)..];
            // SAFETY: the caller's promise.
            let node = unsafe { driver.add_node(graph, previous, launch, &mut arguments[launch.arguments.clone()])? };
            self.nodes.push(node);
        }
        self.arguments = arguments.to_vec();
        // SAFETY: it was just made.
        Ok(*self.executable.insert(unsafe { driver.instantiate(graph)? }))
    }

    fn destroy(self, driver: &dyn Driver) {
        if let Some(graph) = self.graph {
            // These fail only once the context is lost, which the next wait reports.
            // SAFETY: the stream has been waited for, and the handles end with `self`.
            _ = driver.wait().and_then(|()| unsafe { driver.destroy_graph(graph, self.executable) });
        }
    }
}

//! What the host's copies of a loop must know of its helpers while they are compiled.

/// Some code, with all the helpers that it calls.
#[derive(Clone, Copy)]
pub struct Summary {
    /// About how many operations it has, once those are inlined.
    pub size: u32,
    /// Whether it may wrap, clamp or guard an index.
    pub has_edges: bool,
}

impl Summary {
    /// Adds a call.
    pub const fn and(self, callee: Self) -> Self {
        Self { size: self.size.saturating_add(callee.size), has_edges: self.has_edges || callee.has_edges }
    }
}

//! A small cache that forgets what was used longest ago.

/// At most `MOST` items, the latest first.
pub(crate) struct Recent<T, const MOST: usize>(Vec<T>);

impl<T, const MOST: usize> Recent<T, MOST> {
    pub(crate) const fn new() -> Self {
        Self(Vec::new())
    }

    /// Makes the item that passes `test` the latest, and returns whether there is one.
    pub(crate) fn promote(&mut self, test: impl FnMut(&T) -> bool) -> bool {
        self.0.iter().position(test).inspect(|&found| self.0[..=found].rotate_right(1)).is_some()
    }

    /// Adds the latest item, and returns the one that it pushes out.
    pub(crate) fn insert(&mut self, item: T) -> Option<T> {
        let oldest = if self.0.len() == MOST { self.0.pop() } else { None };
        self.0.insert(0, item);
        oldest
    }

    /// The item that was just promoted or inserted.
    pub(crate) fn latest(&mut self) -> &mut T {
        &mut self.0[0]
    }

    pub(crate) fn remove_latest(&mut self) -> T {
        self.0.remove(0)
    }
}

impl<T, const MOST: usize> Default for Recent<T, MOST> {
    fn default() -> Self {
        Self::new()
    }
}

//! One sort for code whose speed does not matter, such as a profile's tables.
//!
//! The standard library's sort is large, and is compiled again for each type of item and each comparison. This one is
//! compiled once.

use std::cmp::Ordering;

/// Returns references to `items` in the order that `compare` gives. Equal items keep their order.
pub fn sorted_by<T>(items: &[T], compare: impl Fn(&T, &T) -> Ordering) -> impl Iterator<Item = &T> {
    sorted_positions(items.len(), &|a, b| compare(&items[a], &items[b])).into_iter().map(|position| &items[position])
}

fn sorted_positions(len: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut positions = Vec::from_iter(0..len);
    positions.sort_unstable_by(|&a, &b| compare(a, b).then(a.cmp(&b)));
    positions
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_a_stable_sort() {
        let items = Vec::from_iter((0..100).map(|n| (n * 37 % 7, n)));
        let mut expected = items.clone();
        expected.sort_by_key(|item| item.0);
        assert!(sorted_by(&items, |a, b| a.0.cmp(&b.0)).eq(&expected));
    }
}

//! What can stand on the left of `=`, and when it is evaluated.

use dualview::Result;
use dualview::prelude::*;

#[derive(Clone, Copy, Element)]
struct Pair(i32, i32);

#[derive(Clone, Copy, Element)]
struct Point {
    x: i32,
    y: i32,
}

#[kernel]
fn split(n: i32) -> Pair {
    Pair(n, 2 * n)
}

#[kernel]
#[allow(unused_parens, clippy::double_parens)]
fn unpacked(n: i32) -> [i32; 10] {
    let mut out = [0; 10];
    Pair(out[0], out[1]) = split(n);
    Point { y: out[2], .. } = Point { x: 1, y: n + 2 };
    (Pair(_, out[3]), out[4]) = (split(n + 1), 4);
    ((out[5], out[6])) = (5, 6);
    (..) = (1, 2);
    (out[7], ..) = (7, 0, 0);
    let borrowed = (&split(n + 5), 1);
    [.., out[8]] = [0, borrowed.0.1];
    let x;
    let y;
    Point { x, y } = Point { x: n, y: 90 };
    out[9] = x + y;
    out
}

#[test]
fn structs_tuples_and_arrays_unpack_into_places() -> Result<()> {
    let expected = [3, 6, 5, 8, 4, 5, 6, 7, 16, 93];
    assert_eq!((parallel_reduce!(&Exec::from_env()?, 3..4, Sum, |n| unpacked(n))?, unpacked(3)), (expected, expected));
    Ok(())
}

#[test]
fn each_index_of_a_nested_array_is_read_before_the_next_is_evaluated() -> Result<()> {
    let grid = parallel_reduce!(&Exec::from_env()?, 0..1_usize, Sum, |start| {
        let (mut grid, mut row) = ([[0; 2]; 2], start);
        grid[row][{
            row += 1;
            row
        }] = 7;
        grid
    })?;
    assert_eq!(grid, [[0, 7], [0, 0]]);
    Ok(())
}

#[kernel]
impl std::ops::AddAssign<i32> for Pair {
    fn add_assign(&mut self, step: i32) {
        self.0 += step;
    }
}

#[test]
fn a_users_operator_finds_its_place_before_its_value_overwrites_the_index() -> Result<()> {
    let (mut at, mut pairs) = (DualView::from_vec("at", [1], vec![1])?, DualView::<[Pair; 2], 1>::zeros("pairs", [1])?);
    parallel_for!(&Exec::from_env()?, 0..1, write(at, pairs), |i| {
        pairs[i][at[i]] += {
            at[i] = 0;
            5
        };
    })?;
    assert_eq!(pairs.to_vec()?[0].map(|pair| pair.0), [0, 5]);
    Ok(())
}

#[kernel]
fn add_to((total, step): (&mut i32, i32)) {
    *total += step;
}

#[kernel]
fn lent_twice(total: &mut i32) -> i32 {
    add_to((total, 1));
    add_to((total, 2));
    let shared: [&i32; 1] = [total];
    *shared[0]
}

#[test]
fn a_reference_in_a_tuple_or_an_array_is_reborrowed() -> Result<()> {
    assert_eq!(parallel_reduce!(&Exec::from_env()?, 4..5, Sum, |i| lent_twice(&mut { i }))?, 7);
    Ok(())
}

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

//! Files from and for real NumPy. `check_numpy.py` is the other half.

use super::*;
use dualview::npy::{self, NpyElement};
use num_complex::Complex;
use std::fmt::Debug;
use std::path::Path;
use std::process::Command;

fn run_script(verb: &str, folder: &Path) {
    let python = std::env::var_os("NUMPY_PYTHON").unwrap_or("python3".into());
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/interop/check_numpy.py");
    assert!(Command::new(python).arg(script).arg(verb).arg(folder).status().unwrap().success(), "{verb} failed");
}

/// Reads each of NumPy's files of one type and shape, and writes that array whole and as a slice with gaps.
fn exchange<T: NpyElement + PartialEq + Debug, const N: usize>(
    folder: &Path,
    dtype: &str,
    shape: [usize; N],
    cell: fn(i64) -> T,
) -> Result<()> {
    let value = |index: [usize; N]| cell(index.iter().zip(shape).fold(0, |at, (i, extent)| at * extent + i) as i64);
    for (order, layout) in ["C", "F"].into_iter().zip(LAYOUTS) {
        let name = format!("{dtype}-{order}-{}", shape.map(|extent| extent.to_string()).join("x"));
        let expected = DualView::from_fn("expected", (shape, layout), value)?;
        for form in ["little-1", "little-2", "little-3", "big-1", "big-2", "big-3"] {
            let theirs = npy::load::<T, N>("theirs", folder.join(format!("numpy-{name}-{form}.npy")))?;
            assert_eq!((theirs.shape(), theirs.to_vec()?), (shape, expected.to_vec()?), "{name}-{form}");
            // NumPy marks an array that is in both orders as in C's.
            assert_eq!(theirs.layout(), if N < 2 || theirs.is_empty() { Layout::RowMajor } else { layout });
        }
        npy::save(&expected, folder.join(format!("whole-{name}.npy")))?;
        let mut larger = DualView::zeros("larger", (shape.map(|extent| extent + 2), layout))?;
        let mut inside = larger.slice_mut(shape.map(|extent| 1..extent + 1))?;
        inside.host_mut()?.indexed_iter_mut().for_each(|(index, cell)| *cell = value(index));
        npy::save(&inside, folder.join(format!("slice-{name}.npy")))?;
    }
    Ok(())
}

#[test]
#[ignore = "needs a Python with NumPy: python3, or the one that NUMPY_PYTHON names"]
fn numpy_and_dualview_read_each_others_files() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    run_script("write", folder);
    macro_rules! exchange_each {
        ($($dtype:literal: $cell:expr,)*) => {$(
            exchange(folder, $dtype, [], $cell)?;
            exchange(folder, $dtype, [5], $cell)?;
            exchange(folder, $dtype, [2, 3, 4], $cell)?;
            exchange(folder, $dtype, [2, 0, 4], $cell)?;
        )*};
    }
    // Integers wrap, so that each of their bytes differs.
    const fn mixed(at: i64) -> i64 {
        (at - 7).wrapping_mul(0x0123_4567_89ab_cdef)
    }
    exchange_each! {
        "bool": |at| at % 3 == 0,
        "int8": |at| mixed(at) as i8,
        "int16": |at| mixed(at) as i16,
        "int32": |at| mixed(at) as i32,
        "int64": mixed,
        "uint8": |at| mixed(at) as u8,
        "uint16": |at| mixed(at) as u16,
        "uint32": |at| mixed(at) as u32,
        "uint64": |at| mixed(at) as usize,
        "float32": |at| ((at - 7) as f64 / 3.0) as f32,
        "float64": |at| (at - 7) as f64 / 3.0,
        "complex64": |at| Complex::new(((at - 7) as f64 / 3.0) as f32, at as f32),
        "complex128": |at| Complex::new((at - 7) as f64 / 3.0, at as f64),
    }
    run_script("check", folder);
    Ok(())
}

//! `.npy` files that are written and read.

use super::*;
use dualview::{ErrorKind, npy};
use std::fs;

/// A file of this version of the format.
pub fn file(version: u8, header: &str, cells: &[u8]) -> Vec<u8> {
    let length = (header.len() as u32 + 1).to_le_bytes();
    [b"\x93NUMPY", &[version, 0][..], &length[..if version == 1 { 2 } else { 4 }], header.as_bytes(), b"\n", cells]
        .concat()
}

pub fn header(dtype: &str, shape: &str) -> String {
    format!("{{'descr': {dtype}, 'fortran_order': False, 'shape': {shape}, }}")
}

pub fn load_bytes<T: npy::NpyElement, const N: usize>(content: &[u8]) -> Result<DualView<T, N>> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("case.npy"), content).unwrap();
    npy::load("loaded", folder.path().join("case.npy"))
}

#[test]
fn any_slice_is_saved_without_a_sync_and_loads_with_its_shape_layout_and_cells() -> Result<()> {
    let (exec, folder) = (Exec::from_env()?, tempfile::tempdir().unwrap());
    let path = folder.path().join("u.npy");
    for layout in LAYOUTS {
        for ranges in boxes() {
            let u = written_by_a_loop(&exec, layout)?;
            let part = u.slice(ranges)?;
            npy::save(&part, &path)?;
            assert!(u.transfers().bytes_downloaded <= 4 * part.len() as u64);
            let copy = npy::load::<i32, 3>("copy", &path)?;
            assert_eq!((copy.label(), copy.shape(), copy.layout()), ("copy", part.shape(), layout));
            assert_eq!(copy.to_vec()?, part.to_vec()?);
        }
    }
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    Ok(())
}

#[test]
fn a_loop_reads_what_was_loaded_even_when_it_took_several_pieces() -> Result<()> {
    let (exec, folder) = (Exec::from_env()?, tempfile::tempdir().unwrap());
    let (path, count) = (folder.path().join("column.npy"), 40_000);
    let pairs = DualView::from_fn("pairs", [count, 2], |[i, j]| (i * j) as u64)?;
    npy::save(&*pairs.index_axis::<1>(1, 1)?, &path)?;
    let swapped = Vec::from_iter((0..count as u64).flat_map(u64::to_be_bytes));
    let swapped = load_bytes(&file(1, &header("'>u8'", &format!("({count},)")), &swapped))?;
    for x in [npy::load::<u64, 1>("x", &path)?, swapped] {
        assert!(parallel_reduce!(&exec, 0..count, All, read(x), |i| x[i] == i as u64)?);
    }
    Ok(())
}

#[test]
fn a_saved_file_is_little_endian_with_its_cells_aligned() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let u = DualView::from_fn("u", ([2, 2], Layout::ColumnMajor), |[i, j]| (256 * i + j) as u16)?;
    npy::save(&u, folder.path().join("u"))?;
    let text = format!("{:117}", "{'descr': '<u2', 'fortran_order': True, 'shape': (2, 2)}");
    assert_eq!(fs::read(folder.path().join("u")).unwrap(), file(1, &text, &[0, 0, 0, 1, 1, 0, 1, 1]));
    Ok(())
}

#[test]
fn each_version_and_byte_order_is_read() -> Result<()> {
    for version in 1..=3 {
        for (dtype, cell) in [("'<f4'", 1.5_f32.to_le_bytes()), ("'>f4'", 1.5_f32.to_be_bytes())] {
            assert_eq!(load_bytes::<f32, 0>(&file(version, &header(dtype, "()"), &cell))?.to_vec()?, [1.5]);
        }
    }
    // Other programs write the dictionary in other ways.
    let terse = file(1, r#"{"shape":(1,),"fortran_order":False,"descr":"=i2"}"#, &[1, 1]);
    assert_eq!(load_bytes::<i16, 1>(&terse)?.to_vec()?, [257]);
    Ok(())
}

#[test]
fn any_byte_but_zero_is_true() -> Result<()> {
    let flags = load_bytes::<bool, 1>(&file(1, &header("'|b1'", "(4,)"), &[0, 1, 2, 255]))?;
    assert!(flags.host()?.iter().map(|&flag| u8::from(flag)).eq([0, 1, 1, 1]));
    Ok(())
}

#[test]
fn a_save_that_fails_names_its_cause_and_leaves_the_older_file() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let (path, u) = (folder.path().join("u.npy"), DualView::from_vec("u", [2], vec![1, 2])?);
    npy::save(&u, &path)?;
    assert_eq!(npy::save(&spoiled()?, &path).unwrap_err().kind(), ErrorKind::Fault);
    assert_eq!(npy::load::<i32, 1>("u", &path)?.to_vec()?, [1, 2]);

    let error = npy::save(&u, folder.path().join("missing/u.npy")).unwrap_err();
    assert!(error.kind() == ErrorKind::Io && error.to_string().contains("missing/u.npy"), "{error}");
    Ok(())
}

#[test]
fn a_reader_of_the_older_file_never_sees_the_new_one() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("u.npy");
    fs::write(&path, "older").unwrap();
    let reader = fs::File::open(&path).unwrap();
    npy::save(&DualView::<f64, 1>::zeros("u", [3])?, &path)?;
    assert_eq!(std::io::read_to_string(reader).unwrap(), "older");
    assert_eq!(npy::load::<f64, 1>("u", &path)?.to_vec()?, [0.0; 3]);
    Ok(())
}

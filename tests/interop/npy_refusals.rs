//! Files that do not hold the array that was asked for.

use super::npy_files::{file, header, load_bytes};
use dualview::{ErrorKind, npy};

#[track_caller]
fn assert_refused(content: &[u8], cause: &str) {
    let error = load_bytes::<f64, 2>(content).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidData, "{error}");
    assert!(error.to_string().contains("case.npy: ") && error.to_string().contains(cause), "{error}");
}

#[test]
fn another_type_is_refused_by_name() {
    for (dtype, cause) in [
        ("'<f4'", "its cells are float32, not float64"),
        ("'>i8'", "its cells are int64, not float64"),
        ("'<c8'", "its cells are complex64, not float64"),
        ("'|b1'", "its cells are bool, not float64"),
        ("'|O'", "its cells are '|O', not float64"),
        ("'<M8[s]'", "its cells are '<M8[s]', not float64"),
        ("[('x', '<f8')]", "its cells are [('x', '<f8')], not float64"),
        (&format!("[{}]", "('x', '|u1'), ".repeat(8)), "describes records"),
    ] {
        assert_refused(&file(1, &header(dtype, "(1, 1)"), &[0; 8]), cause);
    }
}

// No machine could allocate the large ones, so a refusal that came too late would be of another kind.
#[test]
fn a_shape_that_does_not_fit_the_view_or_the_file_is_refused() {
    for (shape, cause) in [
        ("(2,)", "it has the shape [2], of rank 1, not 2"),
        ("(1, 3)", "it is truncated: the shape [1, 3] of float64 needs 24 bytes, and 16 follow the header"),
        ("(1, 1)", "it holds more than one array, or is damaged"),
        ("(1000000000, 1000000000)", "it is truncated"),
        ("(4294967296, 4294967296)", "is too large to address"),
        ("(0, 9223372036854775807)", "is too large to address"),
        ("(99999999999999999999999, 1)", "illegal value for key shape"),
        ("(-1, 2)", "illegal value for key shape"),
    ] {
        assert_refused(&file(1, &header("'<f8'", shape), &[0; 16]), cause);
    }
}

#[test]
fn a_file_that_is_cut_anywhere_is_refused() {
    for version in [1, 2] {
        let whole = file(version, &header("'<f8'", "(1, 2)"), &[0; 16]);
        assert!(load_bytes::<f64, 2>(&whole).is_ok());
        assert_refused(&[], "it is empty");
        (1..6).for_each(|length| assert_refused(&whole[..length], "not a .npy file"));
        (6..whole.len()).for_each(|length| assert_refused(&whole[..length], "it is truncated"));
    }
}

#[test]
fn an_absurd_header_is_refused_at_once() {
    assert_refused(b"\x93NUMPY\x02\x00\xff\xff\xff\xff{", "its header claims 4294967295 bytes");
    assert_refused(&file(4, &header("'<f8'", "(0, 0)"), &[]), "version 4.0");
    assert_refused(&file(1, &"[".repeat(5000), &[]), "is damaged");
    assert_refused(&file(1, "{'descr': '<f8', 'shape': (0, 0)}", &[]), "missing key: fortran_order");
    assert_refused(&file(1, "descr = <f8", &[]), "its header is invalid");
    assert_refused(b"1.0,2.0\n3.0,4.0\n", "not a .npy file");
    assert_refused(b"PK\x03\x04", "as .npz files are");
}

#[test]
fn a_missing_file_or_a_folder_is_an_error_that_names_it() {
    let folder = tempfile::tempdir().unwrap();
    for path in [&folder.path().join("missing.npy"), folder.path()] {
        let error = npy::load::<f64, 1>("u", path).unwrap_err();
        assert!(error.kind() == ErrorKind::Io && error.to_string().contains(path.to_str().unwrap()), "{error}");
    }
}

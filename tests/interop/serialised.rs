//! Views through serde: JSON, which describes itself, and postcard, which does not.

use super::*;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// What version 1 wrote. These stay as they are, whatever later versions write.
const STORED_JSON: &str =
    r#"{"version":1,"label":"p","element":"i16","shape":[2,3],"layout":"column_major","cells":[0,10,-1,9,-2,8]}"#;
const STORED_POSTCARD: &[u8] = b"\x01\x01p\x03i16\x02\x02\x03\x01\x06\x00\x14\x01\x12\x03\x10";

/// The value after a trip through each format.
fn round_trips<V: DeserializeOwned>(value: &impl Serialize) -> [V; 3] {
    [
        serde_json::from_str(&serde_json::to_string(value).unwrap()).unwrap(),
        // This sorts the fields by name, so the cells come first.
        serde_json::from_value(serde_json::to_value(value).unwrap()).unwrap(),
        postcard::from_bytes(&postcard::to_allocvec(value).unwrap()).unwrap(),
    ]
}

#[test]
fn the_first_version_still_opens_and_is_what_is_written() -> Result<()> {
    let opened: [DualView<i16, 2>; 2] =
        [serde_json::from_str(STORED_JSON).unwrap(), postcard::from_bytes(STORED_POSTCARD).unwrap()];
    for p in opened {
        assert_eq!((p.label(), p.shape(), p.layout()), ("p", [2, 3], Layout::ColumnMajor));
        assert_eq!(p.to_vec()?, [0, -1, -2, 10, 9, 8]);
        assert_eq!(serde_json::to_string(&p).unwrap(), STORED_JSON);
        assert_eq!(postcard::to_allocvec(&p).unwrap(), STORED_POSTCARD);
    }
    Ok(())
}

#[test]
fn any_slice_comes_back_as_a_view_with_its_label_shape_layout_and_cells() -> Result<()> {
    for layout in LAYOUTS {
        let u = written_by_a_loop(&Exec::from_env()?, layout)?;
        for ranges in boxes() {
            let part = u.slice(ranges)?;
            for copy in round_trips::<DualView<i32, 3>>(&part) {
                assert_eq!((copy.label(), copy.shape(), copy.layout()), ("u", part.shape(), layout));
                assert_eq!(copy.to_vec()?, part.to_vec()?);
            }
        }
    }
    Ok(())
}

#[test]
fn serialising_fetches_just_the_slice_and_a_loop_can_read_what_comes_back() -> Result<()> {
    let exec = Exec::from_env()?;
    let mut u = written_by_a_loop(&exec, Layout::RowMajor)?;
    let stale_bytes = if u.slice([2..3, 3..4, 0..5])?.need_sync_host() { 20 } else { 0 };
    for row in round_trips::<DualView<i32, 3>>(&u.slice_mut([2..3, 3..4, 0..5])?) {
        assert_eq!(parallel_reduce!(&exec, row.range(), Sum, read(row), |cell| row[cell])?, 5 * 230 + 10);
    }
    assert_eq!(u.transfers().bytes_downloaded, stale_bytes);
    Ok(())
}

#[test]
fn views_of_any_element_can_be_fields_of_a_checkpoint() -> Result<()> {
    #[derive(Clone, Copy, Debug, PartialEq, Element, Serialize, Deserialize)]
    struct Particle {
        position: [f64; 2],
        is_fixed: bool,
    }
    #[derive(Serialize, Deserialize)]
    struct Checkpoint {
        time: DualView<f64, 0>,
        particles: DualView<Particle, 1>,
        pairs: DualView<([u8; 2], f32), 1>,
        step: u32,
    }
    let particle = Particle { position: [0.1, -1e-300], is_fixed: true };
    let checkpoint = Checkpoint {
        time: DualView::from_vec("time", [], vec![1.0 / 3.0])?,
        particles: DualView::from_vec("particles", [2], vec![particle; 2])?,
        pairs: DualView::from_vec("pairs", [1], vec![([1, 2], 0.5)])?,
        step: 7,
    };
    for Checkpoint { time, particles, pairs, step } in round_trips(&checkpoint) {
        assert_eq!((time.to_vec()?, particles.to_vec()?), (vec![1.0 / 3.0], vec![particle; 2]));
        assert_eq!((pairs.to_vec()?, step), (vec![([1, 2], 0.5)], 7));
    }
    let json = serde_json::to_value(&checkpoint).unwrap();
    assert_eq!(["time", "particles", "pairs"].map(|name| &json[name]["element"]), ["f64", "custom", "([u8; 2], f32)"]);
    Ok(())
}

#[test]
fn a_users_type_is_custom_whatever_its_name() -> Result<()> {
    #[derive(Clone, Copy, Element, Serialize)]
    struct Complex(f32, f32);
    let z = DualView::from_vec("z", [1], vec![Complex(1.5, -2.0)])?;
    assert_eq!(serde_json::to_value(&z).unwrap()["element"], "custom");
    Ok(())
}

#[cfg(feature = "num-complex")]
#[test]
fn a_complex_number_is_stored_as_a_pair() -> Result<()> {
    let z = DualView::from_vec("z", [1], vec![num_complex::Complex::new(1.5_f32, -2.0)])?;
    for pair in round_trips::<DualView<(f32, f32), 1>>(&z) {
        assert_eq!(pair.to_vec()?, [(1.5, -2.0)]);
    }
    Ok(())
}

#[test]
fn what_does_not_fit_is_refused_with_its_cause() {
    for (from, to, cause) in [
        (r#""version":1"#, r#""version":2"#, "has version 2, and this release of dualview reads version 1"),
        ("i16", "f32", "the stored view's cells are f32, not i16"),
        ("[2,3]", "[6]", "the stored view has rank 1, not 2"),
        ("[2,3]", "[2,4]", r#"view "p": the shape [2, 4] has 8 cells, but 6 were given"#),
        ("[2,3]", "[2,2]", "has 4 cells, but 6 were given"),
        // No machine could allocate either of these.
        ("[2,3]", "[1000000000,1000000000]", "has 1000000000000000000 cells, but 6 were given"),
        ("[2,3]", "[9223372036854775808,2]", "too large to address"),
        ("column_major", "diagonal", "expected `row_major` or `column_major`"),
        (r#""shape":[2,3],"#, "", "missing field `shape`"),
        ("-2,8", "-2,0.5", "expected i16"),
    ] {
        let error = serde_json::from_str::<DualView<i16, 2>>(&STORED_JSON.replace(from, to)).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn a_binary_format_refuses_another_type_or_rank_and_cells_that_never_arrive() {
    // The same bytes would be valid cells of this type.
    assert!(postcard::from_bytes::<DualView<u16, 2>>(STORED_POSTCARD).is_err());
    assert!(postcard::from_bytes::<DualView<i16, 1>>(STORED_POSTCARD).is_err());
    let claim = postcard::to_allocvec(&(1_u32, "p", "u64", &[1_u64 << 50][..], 0_u8, 1_u64 << 50, 7_u64)).unwrap();
    let error = postcard::from_bytes::<DualView<u64, 1>>(&claim).unwrap_err();
    assert_eq!(error, postcard::Error::DeserializeUnexpectedEnd);
}

#[test]
fn a_view_that_a_fault_spoiled_is_not_serialised() -> Result<()> {
    let error = serde_json::to_string(&spoiled()?).unwrap_err();
    assert!(error.to_string().contains(r#"loop "spoil""#), "{error}");
    Ok(())
}

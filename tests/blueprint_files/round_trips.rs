//! What is saved loads as it was.

use super::*;
use dualview::prelude::*;

fn saved_and_loaded(node: &Node<'_>, protocol: Protocol) -> Result<Node<'static>> {
    let folder = scratch();
    let path = folder.path().join(format!("tree.{protocol}"));
    save(node, &path)?;
    load(path)
}

#[track_caller]
fn assert_round_trips(node: &Node<'static>) {
    for protocol in PROTOCOLS {
        assert_same(&saved_and_loaded(node, protocol).unwrap(), &as_loaded(node, protocol));
    }
}

#[test]
fn numbers_keep_their_bits() {
    assert_round_trips(&samples::numbers());
}

#[test]
fn a_mesh_keeps_its_order_and_the_parts_that_are_not_interpreted() {
    assert_round_trips(&samples::domains(2));
}

#[test]
fn every_shape_of_tree_survives_at_the_top_and_below() {
    let shapes = [
        Node::Empty,
        "".into(),
        3.into(),
        Vec::<i32>::new().into(),
        Object::default().into(),
        Node::List(vec![1.into(), 2.5.into()]),
        Node::List(vec![Node::Empty, "x".into(), Node::List(vec![[1, 2].into()]), Node::from_iter([("k", 0.5)])]),
    ];
    for shape in shapes {
        assert_round_trips(&shape);
        assert_round_trips(&Node::from_iter([("z", shape.clone()), ("a", Node::List(vec![shape]))]));
    }
}

#[test]
fn odd_names_and_texts_stay_text() {
    let long = "é\u{1}".repeat(600);
    let odd =
        ["123", "1e5", "true", "null", "~", "", " a ", "a/b", "..", "\"'\\", "%d", "{x}", "- a: #b", "*a", "<<", "y"];
    let odd =
        odd.into_iter().chain([".nan", "---", "\t\r\n", "\u{7f}\u{85}\u{2028}\u{feff}\u{ffff}🌊", "value", &long]);
    assert_round_trips(&odd.map(|text| (text, text)).collect());
}

#[test]
fn what_one_protocol_cannot_hold_is_refused_there_and_kept_by_the_others() -> Result<()> {
    for (name, text, needs_types) in [("dtype", "int32", false), ("a", "x\0y", false), ("a", "inf", true)] {
        let tree = samples::tree([(&format!("top/{name}"), text.into())]);
        for protocol in PROTOCOLS {
            let result = saved_and_loaded(&tree, protocol);
            if keeps_types(protocol) == needs_types {
                assert_same(&result?, &tree);
            } else {
                assert_refused(result, ErrorKind::InvalidData, &[&format!("tree.{protocol}: top")]);
            }
        }
    }
    Ok(())
}

#[test]
fn the_deepest_tree_that_saves_also_loads() {
    let nested = |depth| (0..depth).fold(Node::from([1, 2]), |inner, _| Node::from_iter([("a", inner)]));
    assert_round_trips(&nested(98));
    assert_refused(saved_and_loaded(&nested(99), Protocol::Json), ErrorKind::InvalidData, &["limit of 98 levels"]);
}

#[test]
fn borrowed_interleaved_cells_are_saved_from_wherever_they_are_newest() -> Result<()> {
    let mut points = DualView::<f64, 2>::zeros("points", [3, 2])?;
    parallel_for!(&Exec::from_env()?, points.range(), write(points), |[n, axis]| {
        points[[n, axis]] = (10 * n + axis) as f64
    })?;
    let tree = Node::from_iter([("x", points.index_axis::<1>(1, 0)?), ("y", points.index_axis(1, 1)?)]);
    for protocol in PROTOCOLS {
        let expected = Node::from_iter([("x", [0.0, 10.0, 20.0]), ("y", [1.0, 11.0, 21.0])]);
        assert_same(&saved_and_loaded(&tree, protocol)?, &expected);
    }
    assert!(points.transfers().bytes_downloaded <= 48);
    Ok(())
}

#[test]
fn a_byte_order_mark_and_crlf_change_nothing() -> Result<()> {
    let folder = scratch();
    for protocol in PROTOCOLS {
        let path = folder.path().join(format!("tree.{protocol}"));
        save(&samples::domain(0), &path)?;
        let text_path =
            if protocol == Protocol::ConduitBin { path.with_extension("conduit_bin_json") } else { path.clone() };
        fs::write(&text_path, format!("\u{feff}{}", fs::read_to_string(&text_path).unwrap().replace('\n', "\r\n")))
            .unwrap();
        assert_same(&load(path)?, &as_loaded(&samples::domain(0), protocol));
    }
    Ok(())
}

//! Paths, leaves and accessors.

use crate::meshes::tree;
use crate::*;
use dualview::blueprint::{DType, Leaf};

#[test]
fn a_leaf_can_borrow_the_callers_array() -> Result<()> {
    let xy = [1.0, 10.0, 2.0, 20.0];
    dualview::scope(|scope| {
        let node = Node::from_iter([("y", scope.borrow("y", ([2], [2]), &xy[1..])?)]);
        node.leaf("y")?.sum::<f64>(&exec()).map(|sum| assert_eq!(sum, 30.0))
    })
}

#[test]
fn paths_lead_through_objects_and_lists_and_children_keep_their_order() -> Result<()> {
    let mut node = tree! { "b/list": Node::List(vec!["x".into(), Node::Empty]), "a": 1, "/b//list/1/deep": 2.5 };
    assert_eq!(Vec::from_iter(node.children().map(|(name, _)| name)), ["b", "a"]);
    assert_eq!((node.text("a/../b/list/0")?, node.leaf("b/list/1/deep")?.scalar::<f64>()?), ("x", 2.5));
    assert_refused(node.leaf("b/list"), "b/list: expected numbers, found a list of 2");
    let before = node.clone();
    for path in ["a/below", "b/list/2", "../up"] {
        assert_refused(node.set(path, 0), &format!("cannot set {path}"));
    }
    assert_same(&node, &before);
    assert!(node.remove("b/list/0").is_some() && node.remove("b/list/1").is_none());
    assert_eq!(node.diff(&before)?.as_deref(), Some("b/list/0"));
    Ok(())
}

#[test]
fn trees_differ_by_type_by_sign_of_zero_and_by_a_missing_child_but_not_by_order() -> Result<()> {
    let node = tree! { "a/x": [0.0, f64::NAN], "b": 1 };
    assert_same(&node, &tree! { "b": 1, "a/x": [0.0, -f64::NAN] });
    for (other, path) in [
        (tree! { node; "b": 1_u32 }, "b"),
        (tree! { node; "a/x": [-0.0, f64::NAN] }, "a/x"),
        (tree! { node; "c": "" }, "c"),
    ] {
        assert_eq!([node.diff(&other)?, other.diff(&node)?], [Some(path.to_owned()), Some(path.to_owned())]);
    }
    Ok(())
}

#[test]
fn a_view_becomes_a_leaf_without_a_copy_wherever_it_lives() -> Result<()> {
    let exec = exec().unshared();
    let mut view = DualView::<f64, 2>::zeros("view", ([2, 3], Layout::ColumnMajor))?;
    parallel_for!(&exec, view.range(), write(view), |[i, j]| view[[i, j]] = (10 * i + j) as f64)?;
    let address = view.with_raw(&exec, |raw| raw.pointer)?;
    assert_eq!(Leaf::from(&view).accessor::<f64>(&exec)?.with_raw(&exec, |raw| raw.pointer)?, address);
    let mut leaf = Leaf::from(view);
    assert_eq!(leaf.view_mut::<f64>(&exec)?.with_raw(&exec, |raw| raw.pointer)?, address);
    assert_eq!((leaf.sum::<f64>(&exec)?, leaf.transfers()), (36.0, Transfers::default()));
    assert_eq!(leaf.to_vec::<i32>()?, [0, 10, 1, 11, 2, 12]);
    assert_refused(leaf.view::<f32>(), "holds float64, not float32");
    Ok(())
}

#[test]
fn interleaved_leaves_are_read_as_any_type_and_written_one_at_a_time() -> Result<()> {
    let exec = exec();
    let points = DualView::from_vec("points", [3, 2], vec![1.5_f32, -7.0, 2.5, 8.0, 3.5, 0.25])?;
    let [mut x, mut y] = Leaf::columns(points).try_into().unwrap();
    let (a, b) = (x.accessor::<f64>(&exec)?, y.accessor::<f64>(&exec)?);
    assert_eq!(parallel_reduce!(&exec, 0..3, Sum, read(a, b), |n| a[n] * b[n])?, 10.375);
    assert_eq!([y.min::<i32>(&exec)?, y.max::<i32>(&exec)?, x.sum::<i32>(&exec)?], [-7, 8, 6]);
    x.fill(&exec, 4_u8)?;
    assert_eq!((x.to_vec::<f64>()?, y.to_vec::<f64>()?), (vec![4.0; 3], vec![-7.0, 8.0, 0.25]));
    y.set(&exec, &a)?;
    assert_eq!((y.dtype(), y.to_vec::<f64>()?), (DType::Float32, vec![1.5, 2.5, 3.5]));
    assert_eq!(y.view::<f32>()?.with_raw(&exec, |raw| raw.strides)?, [2]);
    assert_refused(y.set(&exec, &*a.slice([0..2])?), "has 2 cells, but the leaf has 3");
    Ok(())
}

#[test]
fn writing_a_leaf_never_changes_a_clone_a_borrowed_view_or_a_checked_topology() -> Result<()> {
    let (exec, view) = (exec(), DualView::from_vec("view", [2], vec![1.0, 2.0])?);
    let mut node = tree! { meshes::two_quads(); "borrowed": &view };
    let (detached, topology) = (node.detach(&exec)?, topology_of(&node)?);
    node.leaf_mut("borrowed")?.view_mut::<f64>(&exec)?.host_mut()?[0] = 5.0;
    node.leaf_mut("topologies/mesh/elements/connectivity")?.fill(&exec, 99)?;
    assert_eq!((reals(&node, "borrowed"), view.to_vec()?), (vec![5.0, 2.0], vec![1.0, 2.0]));
    assert_eq!(connectivity(&topology), [0, 1, 4, 3, 1, 2, 5, 4]);
    drop(view);
    assert_eq!(reals(&detached, "borrowed"), [1.0, 2.0]);
    Ok(())
}

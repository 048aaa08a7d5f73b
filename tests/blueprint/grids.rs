//! Grids in a more explicit form.

use crate::meshes::*;
use crate::*;
use dualview::blueprint::{self, DType, System};

#[test]
fn the_names_pick_the_system_and_the_system_orders_the_axes() -> Result<()> {
    let mesh = tree! {
        uniform(&[3, 2]); "coordsets/coords/origin": tree! { "r": 1.0, "z": -2.0 },
        "coordsets/coords/spacing": tree! { "dr": 0.5, "dz": 0.1 },
    };
    let coordset = blueprint::coordset_to_explicit(&exec(), topology_of(&mesh)?.coordset())?;
    assert_eq!((coordset.system(), coordset.axes()), (System::Cylindrical, &["z", "r"][..]));
    assert_eq!(reals(&coordset.to_node(), "values/z"), [-2.0, -1.9, -2.0 + 2.0 * 0.1].repeat(2));
    assert_eq!(reals(&coordset.to_node(), "values/r"), [1.0, 1.0, 1.0, 1.5, 1.5, 1.5]);
    Ok(())
}

#[test]
fn a_coordset_of_only_dims_gives_float32_on_logical_axes() -> Result<()> {
    let mut mesh = uniform(&[3]);
    mesh.remove("coordsets/coords/spacing");
    let coordset = blueprint::coordset_to_rectilinear(&exec(), topology_of(&mesh)?.coordset())?;
    assert_same(&coordset.to_node(), &tree! { "type": "rectilinear", "values/i": [0.0_f32, 1.0, 2.0] });
    Ok(())
}

#[test]
fn every_route_to_unstructured_gives_the_same_cells() -> Result<()> {
    let exec = exec();
    for (points, shape) in [(&[4, 3][..], "quad"), (&[3, 4, 2], "hex")] {
        let grid = topology_of(&uniform(points))?;
        let rectilinear = topology_of(&domain_of(&blueprint::to_rectilinear(&exec, &grid)?))?;
        let structured = topology_of(&domain_of(&blueprint::to_structured(&exec, &rectilinear)?))?;
        let cells = [0, 1, 2].map(|axis| points.get(axis).map_or(0, |&points| points as usize - 1));
        for source in [&grid, &rectilinear, &structured] {
            assert_same(&domain_of(&blueprint::to_unstructured(&exec, source)?), &block(cells, shape, 1));
        }
        assert_refused(
            blueprint::to_rectilinear(&exec, &structured),
            "is of type structured, which cannot become rectilinear",
        );
    }
    Ok(())
}

#[test]
fn an_axis_of_one_point_gives_no_cells_and_every_transform_takes_that() -> Result<()> {
    for points in [&[3, 1][..], &[2, 1, 2], &[0, 2]] {
        let cells = blueprint::to_unstructured(&exec(), &topology_of(&uniform(points))?)?;
        for source in [&cells, &blueprint::to_polytopal(&exec(), &cells)?] {
            for generate in &GENERATORS[1..] {
                assert!(topology_of(&domain_of(&generate(&exec(), source)?.topology))?.is_empty());
            }
        }
    }
    Ok(())
}

#[test]
fn ids_that_are_too_large_for_the_meshs_type_become_int64() -> Result<()> {
    // The coordinates are never touched, so they take no memory.
    let points = DualView::<f32, 1>::zeros("x", [(1 << 31) + 8])?;
    let far = tree! {
        "coordsets/coords/type": "explicit", "coordsets/coords/values/x": &points,
        "topologies/mesh/type": "structured", "topologies/mesh/coordset": "coords",
        "topologies/mesh/elements/dims": tree! { "i": 2, "offsets": [i32::MAX - 1] },
    };
    let lines = blueprint::to_unstructured(&exec(), &topology_of(&far)?)?;
    let last = i64::from(i32::MAX);
    assert_same(
        &lines.to_node("coords"),
        &tree! {
            "type": "unstructured", "coordset": "coords", "elements/shape": "line",
            "elements/connectivity": [last - 1, last, last, last + 1],
        },
    );

    let wide = block([4, 4, 3], "hex", 1);
    let narrow = ids(&wide, "topologies/mesh/elements/connectivity").into_iter().map(|id| id as i8);
    let narrow = tree! { wide; "topologies/mesh/elements/connectivity": Vec::from_iter(narrow) };
    let [wide, narrow] =
        [wide, narrow].map(|mesh| tree_of(&GENERATORS[2](&exec(), &topology_of(&mesh).unwrap()).unwrap()));
    assert_same(&untyped(&narrow), &untyped(&wide));
    let dtypes = ["d2smap/values", "s2dmap/values"].map(|path| narrow.leaf(path).unwrap().dtype());
    assert_eq!(dtypes, [DType::Int8, DType::Int64]);
    Ok(())
}

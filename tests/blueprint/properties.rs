//! What holds for every mesh, on boxes of cells with scrambled point ids.

use crate::fields::{amount, mapped};
use crate::meshes::*;
use crate::*;
use dualview::blueprint;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

/// Calls `property` with a mesh and its volume, for each shape and as polytopes.
fn for_all_meshes(property: impl Fn(&Topology<'static>, f64) -> Result<()>) {
    for shape in ["tri", "quad", "tet", "hex"] {
        let config =
            Config { cases: 3, rng_seed: RngSeed::Fixed(0x5eed), failure_persistence: None, ..Config::default() };
        let boxes = ([1..5_usize, 1..5, 1..4], prop::sample::select(&[101, 211, 997][..]));
        let outcome = TestRunner::new(config).run(&boxes, |(cells, scramble)| {
            let mesh = topology_of(&block(cells, shape, scramble))?;
            let volume = cells[..mesh.dimension()].iter().product::<usize>() as f64;
            property(&mesh, volume)?;
            Ok(property(&blueprint::to_polytopal(&exec(), &mesh)?, volume)?)
        });
        outcome.unwrap();
    }
    property(&topology_of(&mixed_house()).unwrap(), 23.0 / 12.0).unwrap();
}

/// Points less edges plus faces, less solids in 3D. It is 1 for a mesh without holes.
fn euler_characteristic(mesh: &Topology<'_>) -> Result<i64> {
    let count = |dimension: usize| GENERATORS[dimension](&exec(), mesh).map(|entities| entities.topology.len() as i64);
    Ok(count(0)? - count(1)? + count(2)? - if mesh.dimension() == 3 { mesh.len() as i64 } else { 0 })
}

#[test]
fn a_mesh_its_sides_and_its_corners_keep_eulers_formula() {
    for_all_meshes(|mesh, _| {
        let [sides, corners] =
            [GENERATORS[4](&exec(), mesh)?, GENERATORS[5](&exec(), mesh)?].map(|parts| parts.topology);
        assert_eq!(
            [euler_characteristic(mesh)?, euler_characteristic(&sides)?, euler_characteristic(&corners)?],
            [1; 3]
        );
        Ok(())
    });
}

#[test]
fn every_result_is_a_valid_mesh_whose_maps_invert_each_other() {
    for_all_meshes(|mesh, _| {
        for generate in [0, 1, 2, 4, 5].map(|n| GENERATORS[n]) {
            let generated = generate(&exec(), mesh)?;
            let mut inverse = vec![Vec::new(); topology_of(&domain_of(&generated.topology))?.len()];
            for (element, listed) in rows(&generated.s2dmap, "values").into_iter().enumerate() {
                listed.into_iter().for_each(|entity| inverse[entity as usize].push(element as i64));
            }
            assert_eq!(rows(&generated.d2smap, "values"), inverse);
        }
        Ok(())
    });
}

#[test]
fn the_volumes_of_sides_and_of_corners_add_up_and_an_amount_is_conserved() {
    for_all_meshes(|mesh, volume| {
        for cells in [mesh, &blueprint::generate_corners(&exec(), mesh)?.topology] {
            let fields = mapped(&tree! { domain_of(cells); "fields/mass": amount(vec![2.0; cells.len()]) }, "")?;
            let [found, mass] = ["volume/values", "mass/values"].map(|path| reals(&fields, path).iter().sum::<f64>());
            assert!((found / volume - 1.0).abs() < 1e-12, "{found} is not {volume}");
            assert!((mass / cells.len() as f64 - 2.0).abs() < 1e-12);
        }
        Ok(())
    });
}

#[test]
fn polytopes_give_the_values_that_the_fixed_shapes_give_in_their_own_wider_type() {
    for_all_meshes(|mesh, _| {
        let polytopes = blueprint::to_polytopal(&exec(), mesh)?;
        for generate in &GENERATORS[1..3] {
            let [ours, theirs] = [generate(&exec(), mesh)?, generate(&exec(), &polytopes)?];
            assert_eq!(connectivity(&ours.topology), connectivity(&theirs.topology));
            assert_same(&untyped(&ours.d2smap), &untyped(&theirs.d2smap));
        }
        Ok(())
    });
}

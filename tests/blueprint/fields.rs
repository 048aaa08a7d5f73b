//! Fields on sides.

use crate::meshes::*;
use crate::*;
use dualview::blueprint::{self, Field};

pub fn mapped<'a>(mesh: &Node<'a>, prefix: &str) -> Result<Node<'a>> {
    let source = topology_of(mesh)?;
    let sides = blueprint::generate_sides(&exec(), &source)?;
    let fields = blueprint::map_fields_to_sides(&exec(), &source, &sides, &Field::all(mesh, &source)?, prefix)?;
    blueprint::verify(&exec(), &tree! { domain_of(&sides.topology); "fields": fields.clone() })?.into_result()?;
    Ok(fields)
}

pub fn amount(values: impl Into<Node<'static>>) -> Node<'static> {
    tree! { field("element", values); "volume_dependent": "true" }
}

#[test]
fn with_no_fields_the_sides_still_get_their_original_ids() -> Result<()> {
    let own = |association, values: Vec<i32>| tree! { field(association, values); "volume_dependent": "false" };
    assert_same(
        &mapped(&two_quads(), "s_")?,
        &tree! {
            "s_original_element_ids": own("element", vec![0, 0, 0, 0, 1, 1, 1, 1]),
            "s_original_vertex_ids": own("vertex", vec![0, 1, 2, 3, 4, 5, -1, -1]),
        },
    );
    Ok(())
}

#[test]
fn a_vector_field_is_mapped_by_component_and_keeps_its_other_children() -> Result<()> {
    let fields = mapped(
        &tree! {
            two_quads();
            "fields/velocity": field("vertex", tree! { "u": [0, 1, 2, 3, 4, 5], "v": [8.0; 6] }), "fields/velocity/units": "m/s",
            "fields/tags": field("element", Node::List(vec![[1_u8, 2].into(), [0.5_f32, 1.5].into()])),
            "fields/momentum": amount(tree! { "u": [4.0, 8.0], "v": [-4, 0] }),
        },
        "",
    )?;
    let velocity = field("vertex", tree! { "u": [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 2.0, 3.0], "v": [8.0; 8] });
    assert_same(fields.get("velocity").unwrap(), &tree! { velocity; "units": "m/s" });
    let tags = vec![[1_u8, 1, 1, 1, 2, 2, 2, 2].into(), [0.5_f32, 0.5, 0.5, 0.5, 1.5, 1.5, 1.5, 1.5].into()];
    assert_same(fields.get("tags/values").unwrap(), &Node::List(tags));
    assert_eq!(ids(&fields, "momentum/values/v"), [-1, -1, -1, -1, 0, 0, 0, 0]);
    assert_eq!(reals(&fields, "volume/values"), [0.25; 8]);
    Ok(())
}

#[test]
fn a_new_point_adds_its_source_points_in_ascending_order_and_then_divides() -> Result<()> {
    let mesh = unstructured(&STRIP, fixed("tri", &[2, 1, 0]));
    let fields = mapped(&tree! { mesh; "fields/f": field("vertex", [1e17, -1e17, 5.0, 0.0, 0.0, 0.0]) }, "")?;
    assert_eq!(reals(&fields, "f/values")[6], 5.0 / 3.0);
    Ok(())
}

#[test]
fn a_source_field_named_volume_is_not_overwritten() -> Result<()> {
    let fields = mapped(&tree! { two_quads(); "fields/volume": amount([40.0, 80.0]) }, "")?;
    assert_eq!(ids(&fields, "volume/values"), [10, 10, 10, 10, 20, 20, 20, 20]);
    Ok(())
}

#[test]
fn a_field_that_cannot_be_mapped_is_named() -> Result<()> {
    let by_vertex = tree! { field("vertex", [0.0; 6]); "volume_dependent": "true" };
    assert_refused(mapped(&tree! { two_quads(); "fields/f": by_vertex }, ""), "fields/f is by vertex");
    let mesh = tree! { two_quads(); "fields/f": tree! { field("element", [0.0; 2]); "topology": "other" } };
    let source = topology_of(&mesh)?;
    assert_refused(Field::new(&mesh, "f", &source), "fields/f/topology: \"other\" is not one of mesh");
    assert_refused(Field::new(&mesh, "g", &source), "fields/g: is missing");
    let faces = blueprint::generate_corners(&exec(), &source)?;
    assert_refused(
        blueprint::map_fields_to_sides(&exec(), &source, &faces, &[], ""),
        "is not the sides of this source",
    );
    Ok(())
}

//! What crosses the bus.

use crate::meshes::*;
use crate::*;
use dualview::blueprint::{self, Field};

#[test]
fn a_chain_of_transforms_uploads_its_source_once_and_leaves_its_results_where_it_ran() -> Result<()> {
    let exec = exec().unshared();
    let mesh = tree! { block([3, 2, 2], "hex", 1); "fields/f": field("vertex", [1.0; 36]) };
    let source = Topology::new(&exec, &mesh, "mesh")?;
    let sides = blueprint::generate_sides(&exec, &source)?;
    let fields = blueprint::map_fields_to_sides(&exec, &source, &sides, &Field::all(&mesh, &source)?, "")?;
    let corners = blueprint::generate_corners(&exec, &sides.topology)?;
    let faces = blueprint::generate_faces(&exec, &corners.topology)?;
    let centroids = blueprint::generate_centroids(&exec, &faces.topology)?;
    let made = Node::List([sides, corners, faces, centroids].iter().map(tree_of).chain([fields]).collect());

    let on_device = u64::from(exec.is_device());
    let moved = mesh.transfers();
    assert_eq!(
        [moved.uploads, moved.bytes_uploaded, moved.downloads],
        [5, 4 * 8 * 12 + 4 * 8 * 36, 0].map(|n| n * on_device)
    );
    assert_eq!(made.transfers(), Transfers::default());
    assert_eq!(reals(&made, "4/f/values"), [1.0; 36 + 52 + 12]);
    assert_eq!((made.transfers().downloads, made.transfers().uploads), (on_device, 0));
    Ok(())
}

#[test]
fn a_grid_becomes_faces_without_any_transfer() -> Result<()> {
    let (exec, grid) = (exec().unshared(), uniform(&[4, 3, 3]));
    let faces = blueprint::convert(&exec, &grid, blueprint::Target::Faces)?;
    assert_eq!(grid.transfers() + faces.mesh.transfers() + faces.maps.transfers(), Transfers::default());
    assert_eq!(faces.maps.leaf("d2smap/sizes")?.sum::<i32>(&exec)?, 6 * 12);
    Ok(())
}

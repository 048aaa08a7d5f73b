//! One body for every back end: `DUALVIEW_EXEC` chooses.

use super::*;
use crate::dual::Dual;
use crate::matrix::{Matrix, Vector};
use std::collections::BTreeSet;

fn solved(exec: &Exec, divisions: usize) -> Result<(Mesh, Newton, Vec<newton::Step>)> {
    let mesh = Mesh::unit_cube(divisions)?;
    let mut newton = Newton::new(exec, &mesh)?;
    let history = newton.solve(exec, &mesh, 1e-12)?;
    Ok((mesh, newton, history))
}

/// A value in [−1, 1] for each node, with no pattern.
fn noise(mesh: &Mesh, seed: usize) -> Vec<f64> {
    (0..mesh.nodes()).map(|node| ((seed + node).pow(2) as f64).sin()).collect()
}

fn vector(values: Vec<f64>) -> Result<Vector> {
    Ok(Vector::from_vec("vector", [values.len()], values)?)
}

#[test]
fn newton_converges_quadratically() -> Result<()> {
    let (_, _, history) = solved(&Exec::from_env()?, 2)?;
    // The order that three residuals in a row imply, while they are above rounding.
    let residuals: Vec<f64> = history.iter().map(|step| step.residual).filter(|&left| left > 1e-14).collect();
    let orders: Vec<f64> = residuals.windows(3).map(|r| (r[2] / r[1]).ln() / (r[1] / r[0]).ln()).collect();
    assert!(orders.last().is_some_and(|&order| order > 1.8), "orders {orders:?} from {history:?}");
    assert!(history.len() <= 6, "{history:?}");
    Ok(())
}

#[test]
fn the_error_falls_at_second_order_and_its_gradient_at_first() -> Result<()> {
    let exec = Exec::from_env()?;
    let errors = |divisions| -> Result<[f64; 2]> {
        let mesh = Mesh::unit_cube(divisions)?;
        let mut newton = Newton::new(&exec, &mesh)?;
        newton.solve(&exec, &mesh, 1e-7)?;
        Ok(assemble::errors(&exec, &mesh, &newton.u)?)
    };
    let (coarse, fine) = (errors(2)?, errors(4)?);
    let [l2, h1] = [0, 1].map(|norm| (coarse[norm] / fine[norm]).log2());
    assert!((l2 - 2.0).abs() < 0.15 && (h1 - 1.0).abs() < 0.15, "orders {l2} and {h1}");
    Ok(())
}

#[test]
fn the_jacobian_agrees_with_finite_differences() -> Result<()> {
    let (exec, mesh, h) = (Exec::from_env()?, Mesh::unit_cube(2)?, 1e-5);
    let (u, mut matrix) = (noise(&mesh, 0), Matrix::new(&exec, &mesh)?);
    // Twice, since each assembly must clear the last.
    assemble::jacobian(&exec, &mesh, &vector(noise(&mesh, 7))?, &mut matrix)?;
    assemble::jacobian(&exec, &mesh, &vector(u.clone())?, &mut matrix)?;

    let mut out = Vector::zeros("out", [mesh.nodes()])?;
    for seed in [1000, 2000, 3000] {
        let direction = noise(&mesh, seed);
        let mut residual = |step: f64| -> Result<Vec<f64>> {
            let moved = vector(u.iter().zip(&direction).map(|(u, du)| u + step * du).collect())?;
            assemble::residual(&exec, &mesh, &moved, &mut out)?;
            Ok(out.to_vec()?)
        };
        let (ahead, behind) = (residual(h)?, residual(-h)?);
        let direction = vector(direction)?;
        matrix.multiply(&exec, &direction, &mut out, &direction)?;
        for (row, product) in out.to_vec()?.into_iter().enumerate() {
            let difference = (ahead[row] - behind[row]) / (2.0 * h);
            assert!((product - difference).abs() < 1e-8, "row {row}: {product} against {difference}");
        }
    }
    Ok(())
}

#[test]
fn dual_numbers_differentiate_every_operation() -> Result<()> {
    #[kernel]
    fn formula<T: Real>([x, y]: [T; 2]) -> T {
        let mut z = (x * y).sqrt() - x.exp() / y.ln();
        z *= (-x).sin() + y.cos();
        z /= x.max(y).atan();
        z -= if x == y { x } else { y };
        z
    }

    let ([x, y], h) = ([0.7, 1.9], 1e-6);
    let found = parallel_reduce!(&Exec::from_env()?, 0..1, Sum, |_| formula(Dual::variables([x, y])).partials)?;
    let wanted =
        [[h, 0.0], [0.0, h]].map(|[dx, dy]| (formula([x + dx, y + dy]) - formula([x - dx, y - dy])) / (2.0 * h));
    assert!((0..2).all(|k| (found[k] - wanted[k]).abs() < 1e-8), "{found:?} against {wanted:?}");
    Ok(())
}

/// Checks the pattern against plain Rust sets, and returns the lengths that its rows have.
fn checked_row_lengths(mesh: &Mesh) -> Result<BTreeSet<usize>> {
    let mut expected = vec![BTreeSet::new(); mesh.nodes()];
    for nodes in mesh.cells.to_vec()? {
        nodes.iter().for_each(|&node| expected[node as usize].extend(nodes));
    }
    let matrix = Matrix::new(&Exec::from_env()?, mesh)?;
    let (offsets, columns) = (matrix.offsets.to_vec()?, matrix.columns.to_vec()?);
    assert_eq!((offsets[0], offsets[mesh.nodes()]), (0, columns.len()));
    for (row, expected) in expected.iter().enumerate() {
        assert_eq!(columns[offsets[row]..offsets[row + 1]], Vec::from_iter(expected.iter().copied()), "row {row}");
    }
    Ok(expected.iter().map(BTreeSet::len).collect())
}

#[test]
fn the_pattern_equals_one_built_with_sets() -> Result<()> {
    let lengths = checked_row_lengths(&Mesh::unit_cube(2)?)?;
    assert!(lengths.len() > 5, "the mesh is too regular to test much: {lengths:?}");
    Ok(())
}

#[test]
fn the_pattern_has_no_cap_on_valence() -> Result<()> {
    // A hundred cells share node 0 and nothing else, and the last node is in none.
    let corners = |cell: usize| std::array::from_fn(|a| if a == 0 { 0 } else { (7 * cell + a) as u32 });
    let star = Mesh {
        coordinates: DualView::zeros("coordinates", [702])?,
        cells: DualView::from_fn("cells", [100], |[cell]| corners(cell))?,
        on_boundary: DualView::zeros("on boundary", [702])?,
    };
    assert_eq!(checked_row_lengths(&star)?, BTreeSet::from([0, 8, 701]));
    Ok(())
}

#[test]
fn an_inverted_cell_is_an_error() -> Result<()> {
    let (exec, mut mesh) = (Exec::from_env()?, Mesh::unit_cube(1)?);
    mesh.cells.host_mut()?[5].reverse();
    let error = Newton::new(&exec, &mesh)?.solve(&exec, &mesh, 1e-6).unwrap_err();
    assert!(error.to_string().contains("the cell is inverted at"), "{error}");
    Ok(())
}

#[test]
fn the_mesh_goes_up_once_and_nothing_else_moves() -> Result<()> {
    let exec = Exec::from_env()?.unshared();
    let (mesh, newton, history) = solved(&exec, 1)?;
    assemble::errors(&exec, &mesh, &newton.u)?;
    assert!(history.len() > 1);

    let bytes = mesh.nodes() * (size_of::<[f64; 3]>() + size_of::<bool>()) + mesh.cells.len() * size_of::<[u32; 8]>();
    let (moved, expected) = (mesh.transfers(), if exec.is_device() { (3, bytes as u64) } else { (0, 0) });
    assert_eq!(((moved.uploads, moved.bytes_uploaded), moved.downloads), (expected, 0));
    assert_eq!(newton.transfers(), Transfers::default());
    Ok(())
}

#[test]
fn bad_flags_are_refused_by_name() -> Result<()> {
    let meshes = |flags: &str| Args::try_parse_from(format!("assembly {flags}").split(' '))?.meshes();
    assert_eq!(meshes("--divisions 16 --levels 3")?, [16, 32, 64]);
    for flag in ["--divisions", "--levels", "--tolerance"] {
        for value in ["0", "-1", "NaN", "inf", "1e-300", "17", "99999999999"] {
            let error = meshes(&format!("{flag} {value}")).unwrap_err().to_string();
            assert!(error.contains(flag), "{flag} {value}: {error}");
        }
    }
    Ok(())
}

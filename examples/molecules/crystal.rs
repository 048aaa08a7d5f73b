//! The initial state: a face-centred cubic crystal with random velocities.

use crate::vector::Vector;

const UNIT_CELL: [[f64; 3]; 4] = [[0.0, 0.0, 0.0], [0.0, 0.5, 0.5], [0.5, 0.0, 0.5], [0.5, 0.5, 0.0]];

/// The side of a unit cell at this number density.
pub fn spacing(density: f64) -> f64 {
    (UNIT_CELL.len() as f64 / density).cbrt()
}

/// The atoms of `size`³ unit cells.
pub fn positions(size: usize, spacing: f64) -> Vec<Vector> {
    let corners = (0..size.pow(3)).map(|n| Vector([n / (size * size), n / size % size, n % size].map(|i| i as f64)));
    corners.flat_map(|corner| UNIT_CELL.map(|site| spacing * (corner + Vector(site)))).collect()
}

/// Velocities with no total momentum and exactly this temperature, the same in every run.
pub fn velocities(atoms: usize, temperature: f64) -> Vec<Vector> {
    let mut state = 0x5eed_u64;
    let mut random = || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 11) as f64 / (1_u64 << 53) as f64 - 0.5
    };
    let drawn: Vec<Vector> = (0..atoms).map(|_| Vector([random(), random(), random()])).collect();
    let mean = 1.0 / atoms as f64 * drawn.iter().fold(Vector::ZERO, |sum, &v| sum + v);
    let squares: f64 = drawn.iter().map(|&v| (v - mean).squared()).sum();
    let scale = (degrees_of_freedom(atoms) * temperature / squares).sqrt();
    drawn.into_iter().map(|v| scale * (v - mean)).collect()
}

/// Three for each atom, less three for the fixed momentum.
pub fn degrees_of_freedom(atoms: usize) -> f64 {
    3.0 * (atoms - 1) as f64
}

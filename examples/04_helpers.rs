//! Your own types and functions in a loop, and a scatter with `atomic`.

use dualview::prelude::*;

#[derive(Clone, Copy, Element)]
struct Particle {
    mass: f64,
    velocity: [f64; 2],
    species: u8,
}

#[kernel]
impl Particle {
    fn energy(&self) -> f64 {
        let [u, v] = self.velocity;
        0.5 * self.mass * (u * u + v * v)
    }
}

fn main() -> dualview::Result<()> {
    let exec = Exec::from_env()?;
    let particles = DualView::from_fn("particles", [3000], |[i]| {
        let species = (i % 3) as u8;
        Particle { mass: f64::from(1 + species), velocity: [3.0, 4.0], species }
    })?;

    // Many particles add to one cell, so `write(energy)` would not compile.
    let mut energy = DualView::<f64, 1>::zeros("energy", [3])?;
    parallel_for!(&exec, particles.range(), read(particles), atomic(energy), |i| {
        energy[particles[i].species] += particles[i].energy();
    })?;

    println!("energy by species: {:?}", energy.to_vec()?);
    Ok(())
}

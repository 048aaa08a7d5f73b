//! The flags, and their limits.

use crate::crystal;
use crate::vector::PeriodicBox;
use anyhow::{Result, ensure};
use clap::{Parser, value_parser};

/// Melts a Lennard-Jones crystal at constant energy. All values are in reduced units.
#[derive(Parser)]
#[command(name = "molecules", allow_negative_numbers = true)]
pub struct Args {
    /// Unit cells along a side of the box; each holds four atoms
    #[arg(long, default_value_t = 10, value_parser = value_parser!(u32).range(1..=128))]
    pub size: u32,
    /// Atoms per unit volume
    #[arg(long, default_value_t = 0.8442, value_parser = between(1e-6, 2.0))]
    pub density: f64,
    /// Temperature at the start
    #[arg(long, default_value_t = 1.44, value_parser = between(0.0, 1000.0))]
    pub temperature: f64,
    /// Range of the potential
    #[arg(long, default_value_t = 2.5, value_parser = between(1.0, 6.0))]
    pub cutoff: f64,
    /// How far the neighbour lists reach past the cutoff; 0 builds them at every step
    #[arg(long, default_value_t = 0.3, value_parser = between(0.0, 1.0))]
    pub skin: f64,
    /// Time step
    #[arg(long, default_value_t = 0.005, value_parser = between(1e-9, 0.1))]
    pub dt: f64,
    /// Number of steps
    #[arg(long, default_value_t = 500, value_parser = value_parser!(u32).range(1..))]
    pub steps: u32,
}

impl Args {
    /// The box, if it is wide enough that an atom feels only the nearest image of another.
    pub fn space(&self) -> Result<PeriodicBox> {
        let (side, cutoff) = (f64::from(self.size) * crystal::spacing(self.density), self.cutoff);
        ensure!(
            side >= 2.0 * cutoff,
            "the box's side, {side:.3}, must be at least twice --cutoff {cutoff}; raise --size"
        );
        Ok(PeriodicBox { side })
    }
}

fn between(low: f64, high: f64) -> impl Fn(&str) -> Result<f64> + Clone {
    move |text| {
        let value = text.parse()?;
        ensure!((low..=high).contains(&value), "it must be from {low:?} to {high:?}");
        Ok(value)
    }
}

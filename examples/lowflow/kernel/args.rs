//! The original's command line.

use crate::whole::{MAX_CELLS, count_cells};
use clap::builder::RangedU64ValueParser;
use clap::error::ErrorKind;
use clap::{Parser, ValueEnum};

#[derive(Parser)]
pub struct Args {
    /// Cells along x [default: the size]
    #[arg(short, long = "x_size", value_name = "N", value_parser = positive())]
    x: Option<usize>,
    /// Cells along y [default: the size]
    #[arg(short, long = "y_size", value_name = "N", value_parser = positive())]
    y: Option<usize>,
    /// Cells along z [default: the size]
    #[arg(short, long = "z_size", value_name = "N", value_parser = positive())]
    z: Option<usize>,
    /// Cells along every axis
    #[arg(short, long, value_name = "N", default_value_t = 100, value_parser = positive())]
    size: usize,
    /// Seed of the random inputs
    #[arg(short = 'S', long, default_value_t = 123_456_789)]
    seed: u32,
    /// Compare all four outputs with a serial run
    #[arg(short = 'V', long)]
    verify: bool,
    /// Largest absolute difference that --verify allows
    #[arg(short, long, default_value_t = 1e-5, value_parser = tolerance)]
    epsilon: f64,
    /// --form gather|atomic [default: gather], --repeat N [default: 10]
    #[arg(last = true, value_name = "VARIANT OPTIONS")]
    variant: Vec<String>,
}

#[derive(Parser)]
#[command(name = "lowflow kernel --", no_binary_name = true, args_override_self = true)]
struct Variant {
    /// How fluxes reach the residual of the neighbouring cells
    #[arg(long, value_enum, default_value = "gather")]
    form: Form,
    /// Timed passes after the cold one
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = positive())]
    repeat: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Form {
    /// Store the fluxes, and collect them in a fifth loop
    Gather,
    /// Add them atomically in the flux loop, as ParFlow does
    Atomic,
}

#[derive(Debug, PartialEq)]
pub struct Settings {
    pub shape: [usize; 3],
    pub seed: u32,
    pub form: Form,
    pub repeat: usize,
    /// The difference allowed from the serial reference, if the run is to be verified.
    pub epsilon: Option<f64>,
}

impl Args {
    pub fn settings(&self) -> Result<Settings, clap::Error> {
        let Variant { form, repeat } = Variant::try_parse_from(&self.variant)?;
        let shape = [self.x, self.y, self.z].map(|axis| axis.unwrap_or(self.size));
        if count_cells(shape).is_none() {
            let message = format!("a grid of {shape:?} has more than {MAX_CELLS} cells\n");
            return Err(clap::Error::raw(ErrorKind::ValueValidation, message));
        }
        Ok(Settings { shape, seed: self.seed, form, repeat, epsilon: self.verify.then_some(self.epsilon) })
    }
}

fn positive() -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..=u32::MAX.into())
}

fn tolerance(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|&epsilon| epsilon >= 0.0).ok_or("expected a number that is not negative")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Result<Settings, clap::Error> {
        Args::try_parse_from(["kernel"].into_iter().chain(line.split_whitespace()))?.settings()
    }

    #[test]
    fn the_originals_flags_and_defaults_hold() -> Result<(), clap::Error> {
        let plain = Settings { shape: [100; 3], seed: 123_456_789, form: Form::Gather, repeat: 10, epsilon: None };
        assert_eq!(parse("")?, plain);
        let all = Settings { shape: [6, 5, 4], seed: 7, form: Form::Atomic, repeat: 2, epsilon: Some(1e-9) };
        assert_eq!(parse("-s 5 -x 6 --z_size 4 -S 7 -V -e 1e-9 -- --form atomic --repeat 2")?, all);
        Ok(())
    }

    #[test]
    fn bad_arguments_are_refused() {
        for line in ["-s 0", "-x -3", "-y ten", "-s 4000000", "-e nan", "--form atomic", "-- --form both"] {
            assert!(parse(line).is_err_and(|error| error.use_stderr()), "{line}");
        }
    }
}

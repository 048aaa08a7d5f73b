//! How time and memory grow with the mesh.

use crate::cube::{bytes, cube, results, transform};
use crate::peak::peak_of;
use crate::{Args, GENERATORS, heading, seconds, verdict};
use anyhow::{Result, ensure};
use dualview::blueprint::Target;
use dualview::prelude::*;

pub fn run(args: &Args, exec: &Exec) -> Result<()> {
    let cells = f64::from(args.points - 1);
    let more_cells = (cells * 10_f64.cbrt()).ceil();
    let [small, large] = [cube(exec, args.points.into())?, cube(exec, more_cells as usize + 1)?];
    let growth = (more_cells / cells).powi(3);
    let title = format!("{cells}³ and {more_cells}³ cells, which is {growth:.2} times as many, on {exec}");
    heading(&title, &["transform", "ms", "ms", "growth", "target", "peak memory over input and output"]);
    for target in GENERATORS {
        let time = |mesh| seconds(|| transform(exec, mesh, target)).map(|(time, _)| time);
        // The first run of the small one only brings its mesh back into the caches.
        let [before, after] = args.medians(|| Ok([time(&small).and(time(&small))?, time(&large)?]))?;
        let mut peak = String::new();
        if !exec.is_device() {
            let (taken, made) = peak_of(|| transform(exec, &large, target));
            let ratio = (bytes(&large) + taken) as f64 / (bytes(&large) + bytes(&results(made?, target)?)) as f64;
            ensure!(ratio <= 4.0, "{target} took {ratio:.1} times its input and output");
            peak = format!("{ratio:.2}×");
        }
        let (ratio, goal) = (after / before, verdict(after <= 13.0 * before));
        println!("| {target} | {:.2} | {:.1} | {ratio:.1}× | ≤ 13×{goal} | {peak} |", 1e3 * before, 1e3 * after);
    }
    Ok(())
}

pub fn run_large(args: &Args, device: &Exec) -> Result<()> {
    let mesh = cube(device, args.large_points.into())?;
    heading(&format!("{}³ points on {}", args.large_points, device.description()), &["transform", "ms", "target"]);
    for target in GENERATORS {
        let time = args.median(|| Ok(seconds(|| transform(device, &mesh, target))?.0))?;
        let goal = if target == Target::Faces { format!("≤ 100 ms{}", verdict(time <= 0.1)) } else { String::new() };
        println!("| {target} | {:.1} | {goal} |", 1e3 * time);
    }
    Ok(())
}

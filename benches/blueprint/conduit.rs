//! The transforms beside Conduit's own, on the same mesh.

use crate::cube::{cube, results, transform};
use crate::{Args, GENERATORS, heading, seconds, verdict};
use anyhow::{Context, Result, bail, ensure};
use dualview::blueprint::{self, Node, Target};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::Command;

/// Conduit is run again only while it has taken less than this many seconds.
const PATIENCE: f64 = 5.0;
/// Its sides take a time that grows with the square of the cells, so it is stopped after this many.
const LIMIT: f64 = 60.0;
const SIGALRM: i32 = 14;

/// The baseline, built against an installation of Conduit.
pub struct Conduit(tempfile::TempDir);

impl Conduit {
    pub fn build(prefix: &Path) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let [source, program] = ["conduit.cpp", "conduit"].map(|name| folder.path().join(name));
        std::fs::write(&source, include_str!("../baselines/conduit.cpp"))?;
        let (mut compile, libraries) = (Command::new("g++"), prefix.join("lib"));
        compile
            .args(["-std=c++17", "-O2", "-o"])
            .args([&program, &source])
            .arg("-I")
            .arg(prefix.join("include/conduit"));
        compile.arg("-L").arg(&libraries).args(["-Xlinker", "-rpath", "-Xlinker"]).arg(&libraries);
        compile.args(["-lconduit_blueprint", "-lconduit_relay", "-lconduit"]);
        ensure!(
            compile.status().context("the baseline needs g++")?.success(),
            "g++ could not build against {}",
            prefix.display()
        );
        Ok(Self(folder))
    }

    /// Its best time for a transform, or [`LIMIT`].
    pub fn time(&self, args: &Args, name: &str, mesh: &Node<'_>) -> Result<f64> {
        let [program, input, output] =
            ["conduit", "in.conduit_bin", "out.conduit_bin"].map(|name| self.0.path().join(name));
        blueprint::save(mesh, &input)?;
        let mut times: Vec<f64> = Vec::new();
        while times.len() < args.samples.into() && times.iter().sum::<f64>() < PATIENCE {
            let run = Command::new(&program).arg(name).args([&input, &output]).arg(LIMIT.to_string()).output()?;
            if run.status.signal() == Some(SIGALRM) {
                return Ok(LIMIT);
            }
            ensure!(run.status.success(), "Conduit failed: {}", String::from_utf8_lossy(&run.stderr));
            times.push(String::from_utf8(run.stdout)?.lines().last().unwrap_or_default().parse()?);
        }
        Ok(times.into_iter().fold(f64::INFINITY, f64::min))
    }
}

pub fn run(args: &Args, conduit: &Conduit) -> Result<()> {
    let (mesh, output) = (cube(&args.host, args.points.into())?, conduit.0.path().join("out.conduit_bin"));
    let title = format!("{}³ points on {}, against Conduit on one core", args.points, args.host);
    heading(&title, &["transform", "ms", "Conduit, ms", "speed", "target"]);
    for target in GENERATORS {
        let ours = args.median(|| Ok(seconds(|| transform(&args.host, &mesh, target))?.0))?;
        let theirs = conduit.time(args, &target.to_string(), &mesh)?;
        let over = if theirs == LIMIT { "over " } else { "" };
        if theirs < LIMIT
            && let Some(path) =
                results(transform(&args.host, &mesh, target)?, target)?.diff(&blueprint::load(&output)?)?
        {
            bail!("{target} differs from Conduit's result at {path}");
        }
        let goal = match target {
            Target::Points => String::new(),
            Target::Centroids => format!("≥ 5×{}", verdict(theirs >= 5.0 * ours)),
            _ => format!("≥ 10×{}", verdict(theirs >= 10.0 * ours)),
        };
        println!("| {target} | {:.1} | {over}{:.0} | {over}{:.1}× | {goal} |", 1e3 * ours, 1e3 * theirs, theirs / ours);
    }
    Ok(())
}

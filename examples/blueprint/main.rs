//! A command for meshes in Conduit's Mesh Blueprint form. `docs/blueprint.md` is the manual.

#[cfg(test)]
mod tests;
mod transform;

use anyhow::{Context, Result, bail};
use clap::Parser;
use dualview::blueprint::{self, ConvertOptions, Node, Target};
use dualview::prelude::*;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

/// Checks, converts and transforms meshes.
///
/// A file's extension picks its protocol: json, yaml, conduit_json, conduit_base64_json, conduit_bin or root.
/// DUALVIEW_EXEC says where to run.
#[derive(Parser)]
#[command(name = "blueprint")]
enum Command {
    /// Check a mesh, and list what is wrong with it
    Verify { file: PathBuf },
    /// Write a file in another protocol, or a mesh in another form
    Convert(Convert),
    /// Run one transform, and write all that it makes
    Transform(transform::Args),
}

#[derive(clap::Args)]
struct Convert {
    #[arg(value_name = "IN")]
    input: PathBuf,
    #[arg(value_name = "OUT")]
    output: PathBuf,
    /// uniform, rectilinear, structured, unstructured, polytopal, or generate_ and one of points, lines, faces, centroids,
    /// sides and corners [default: only change the protocol]
    #[arg(long)]
    target: Option<Target>,
    /// The topology to convert [default: the first]
    #[arg(long, requires = "target")]
    topology: Option<String>,
    /// With the target unstructured, turn polygons and polyhedra into the fixed shape that they all have
    #[arg(long, requires = "target")]
    degrade_polytopes: bool,
    /// Also write the maps of a generate_ target
    #[arg(long, requires = "target", value_name = "FILE")]
    maps: Option<PathBuf>,
}

fn main() -> ExitCode {
    let command = Command::parse();
    match Exec::from_env().map_err(Into::into).and_then(|exec| run(&exec, command)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(exec: &Exec, command: Command) -> Result<()> {
    match command {
        Command::Verify { file } => {
            let domains = blueprint::domains(&load_valid(exec, &file)?)?.len();
            println!("{}: a valid mesh of {domains} domain{}", file.display(), if domains == 1 { "" } else { "s" });
            Ok(())
        }
        Command::Convert(args) => convert(exec, args),
        Command::Transform(args) => transform::run(exec, &args),
    }
}

fn load_valid(exec: &Exec, file: &Path) -> Result<Node<'static>> {
    let mesh = blueprint::load(file)?;
    let report = blueprint::verify(exec, &mesh)?;
    if !report.is_valid() {
        let problems = String::from_iter(report.problems().iter().map(|problem| format!("\n  {problem}")));
        bail!("{} is not a valid mesh:{problems}", file.display());
    }
    Ok(mesh)
}

fn convert(exec: &Exec, args: Convert) -> Result<()> {
    let Some(target) = args.target else { return Ok(blueprint::save(&blueprint::load(&args.input)?, &args.output)?) };
    let mut options = ConvertOptions::from(target).with_degraded_polytopes(args.degrade_polytopes);
    if let Some(name) = args.topology {
        options = options.with_topology(name);
    }
    let mesh = load_valid(exec, &args.input)?;
    let converted = blueprint::convert(exec, &mesh, options).with_context(|| args.input.display().to_string())?;
    // The mesh comes last, since it may replace the input.
    args.maps.map_or(Ok(()), |path| blueprint::save(&converted.maps, path))?;
    Ok(blueprint::save(&converted.mesh, &args.output)?)
}

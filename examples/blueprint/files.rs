//! What every subcommand reads and writes.

use anyhow::{Result, bail, ensure};
use dualview::blueprint::{self, Node, Problem, Protocol, RootLayout, RootOptions};
use dualview::prelude::*;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Files {
    #[arg(value_name = "IN")]
    pub input: PathBuf,
    #[arg(value_name = "OUT")]
    output: PathBuf,
    /// Read only this part of IN, such as domain_000003
    #[arg(long, value_name = "PATH", default_value = "")]
    subtree: String,
    /// If OUT is a .root, the protocol of its domains [default: json]
    #[arg(long)]
    protocol: Option<Protocol>,
    /// If OUT is a .root, the most files that its domains are shared among; with 0 the root holds them
    #[arg(long, value_name = "N")]
    files: Option<usize>,
}

impl Files {
    pub fn load(&self) -> Result<Node<'static>> {
        Ok(blueprint::load_subtree(&self.input, &self.subtree)?)
    }

    pub fn load_valid(&self, exec: &Exec) -> Result<Node<'static>> {
        valid(exec, self.load()?, &self.input)
    }

    /// Writes a result, and says what it lacks.
    pub fn save(&self, result: &Node<'_>, dropped: &[Problem]) -> Result<()> {
        if self.protocol.is_some() || self.files.is_some() {
            ensure!(
                self.output.extension().is_some_and(|it| it == "root"),
                "--protocol and --files need an OUT that ends in .root"
            );
            let layout = self.files.map_or(RootLayout::Auto, |files| {
                if files == 0 { RootLayout::RootOnly } else { RootLayout::Files(files) }
            });
            let options = RootOptions::default().with_protocol(self.protocol.unwrap_or_default()).with_layout(layout);
            blueprint::save_root(result, self.output.with_extension(""), options.with_cycle_in_name(false))?;
        } else {
            blueprint::save(result, &self.output)?;
        }
        dropped.iter().for_each(|part| eprintln!("left out {part}"));
        Ok(())
    }
}

pub fn valid<'a>(exec: &Exec, mesh: Node<'a>, file: &Path) -> Result<Node<'a>> {
    let report = blueprint::verify(exec, &mesh)?;
    if !report.is_valid() {
        let problems = String::from_iter(report.problems().iter().map(|problem| format!("\n  {problem}")));
        bail!("{} is not a valid mesh:{problems}", file.display());
    }
    Ok(mesh)
}

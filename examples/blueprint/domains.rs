//! The subcommands that work on all domains of a mesh at once.

use crate::files::Files;
use anyhow::{Context, Result};
use dualview::blueprint::{self, FlattenOptions, PartitionOptions, Selection};
use dualview::prelude::*;

#[derive(clap::Args)]
pub struct Partition {
    #[command(flatten)]
    files: Files,
    /// The number of domains to make [default: one for each selection]
    #[arg(long, value_name = "N")]
    target: Option<usize>,
    /// Select a grid's cells, as in 0..8,4..6. Each selection can be repeated [default: every domain, whole]
    #[arg(long = "box", value_name = "RANGES", value_parser = parse_box)]
    boxes: Vec<Selection>,
    /// Select elements by number, as in 4,1,7
    #[arg(long, value_name = "IDS", value_parser = parse_elements)]
    elements: Vec<Selection>,
    /// Send each element to the domain that this field names
    #[arg(long, value_name = "FIELD")]
    by_field: Vec<String>,
    /// Apply the selections only to the domain of this id
    #[arg(long, value_name = "ID")]
    domain: Option<i64>,
    /// The topology to partition [default: the first]
    #[arg(long)]
    topology: Option<String>,
    /// The fields to keep [default: all]
    #[arg(long, value_delimiter = ',')]
    fields: Option<Vec<String>>,
    /// Leave out original_vertex_ids and original_element_ids
    #[arg(long)]
    no_mapping: bool,
    /// Merge points that are at most this far apart [default: 1e-12 of the largest coordinate]
    #[arg(long, value_name = "DISTANCE")]
    merge_tolerance: Option<f64>,
}

fn parse_box(text: &str) -> Result<Selection> {
    let range = |text: &str| {
        let (start, end) = text.split_once("..").context("expected a range such as 0..8")?;
        Ok(start.trim().parse()?..end.trim().parse()?)
    };
    text.split(',').map(range).collect::<Result<Vec<_>>>().map(Selection::logical)
}

fn parse_elements(text: &str) -> Result<Selection> {
    Ok(Selection::elements(text.split(',').map(|id| id.trim().parse()).collect::<Result<Vec<u64>, _>>()?))
}

/// Applies an option if it was given.
fn with<O, T>(options: O, value: Option<T>, apply: impl FnOnce(O, T) -> O) -> O {
    match value {
        Some(value) => apply(options, value),
        None => options,
    }
}

impl Partition {
    pub fn run(self, exec: &Exec) -> Result<()> {
        let selections = Vec::from_iter(
            self.boxes.into_iter().chain(self.elements).chain(self.by_field.into_iter().map(Selection::field)),
        );
        anyhow::ensure!(
            self.domain.is_none() || !selections.is_empty(),
            "--domain needs --box, --elements or --by-field"
        );
        let selections = selections.into_iter().map(|selection| with(selection, self.domain, Selection::in_domain));
        let mut options = selections
            .fold(PartitionOptions::default(), PartitionOptions::with_selection)
            .with_mapping(!self.no_mapping);
        options = with(options, self.target, PartitionOptions::with_target);
        options = with(options, self.topology, PartitionOptions::with_topology);
        options = with(options, self.fields, PartitionOptions::with_fields);
        options = with(options, self.merge_tolerance, PartitionOptions::with_merge_tolerance);
        let result = blueprint::partition(exec, &self.files.load_valid(exec)?, options)
            .with_context(|| self.files.input.display().to_string())?;
        self.files.save(&result.mesh, &result.dropped)
    }
}

#[derive(clap::Args)]
pub struct Flatten {
    #[command(flatten)]
    files: Files,
    /// The topology to list [default: the first]
    #[arg(long)]
    topology: Option<String>,
    /// The fields to list [default: all]
    #[arg(long, value_delimiter = ',')]
    fields: Option<Vec<String>>,
    /// What stands for a field in a domain that lacks it
    #[arg(long, default_value_t = 0.0, allow_negative_numbers = true)]
    fill_value: f64,
    /// Leave out the coordinates of points and of the centres of elements
    #[arg(long)]
    no_positions: bool,
    /// Leave out domain_id, vertex_id and element_id
    #[arg(long)]
    no_ids: bool,
}

impl Flatten {
    pub fn run(self, exec: &Exec) -> Result<()> {
        let mut options = FlattenOptions::default()
            .with_fill_value(self.fill_value)
            .with_positions(!self.no_positions)
            .with_ids(!self.no_ids);
        options = with(options, self.topology, FlattenOptions::with_topology);
        options = with(options, self.fields, FlattenOptions::with_fields);
        let result = blueprint::flatten(exec, &self.files.load_valid(exec)?, options)
            .with_context(|| self.files.input.display().to_string())?;
        self.files.save(&result.tables, &result.dropped)
    }
}

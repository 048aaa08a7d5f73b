//! `blueprint transform`: one transform, with its results under fixed names.

use anyhow::{Context, Result, ensure};
use dualview::blueprint::{self, Coordset, Field, Generated, Node, Topology};
use dualview::prelude::*;
use std::path::PathBuf;

const TOPOLOGY: &str = "topologies/out";
const COORDSET: &str = "out_coords";

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
#[value(rename_all = "snake_case")]
enum Transform {
    CoordsetToRectilinear,
    CoordsetToExplicit,
    ToRectilinear,
    ToStructured,
    ToUnstructured,
    #[value(alias = "to_polygonal")]
    ToPolytopal,
    GenerateOffsets,
    GeneratePoints,
    GenerateLines,
    GenerateFaces,
    GenerateCentroids,
    GenerateSides,
    GenerateCorners,
}

#[derive(clap::Args)]
pub struct Args {
    name: Transform,
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// Gets whichever it makes of topologies/out, coordsets/out_coords, fields, s2dmap and d2smap; for several domains, a list
    #[arg(value_name = "OUT")]
    output: PathBuf,
    /// The topology to transform [default: the first]
    #[arg(long)]
    topology: Option<String>,
    /// With generate_sides, map these fields, or with no names all of them
    #[arg(long, value_name = "A,B", value_delimiter = ',', num_args = 0..=1)]
    fields: Option<Vec<String>>,
    /// With generate_sides, map fields, and put this before their names
    #[arg(long)]
    prefix: Option<String>,
}

impl Args {
    fn maps_fields(&self) -> bool {
        self.fields.is_some() || self.prefix.is_some()
    }
}

pub fn run(exec: &Exec, args: &Args) -> Result<()> {
    ensure!(
        args.name == Transform::GenerateSides || !args.maps_fields(),
        "only generate_sides takes --fields and --prefix"
    );
    let mesh = crate::files::valid(exec, blueprint::load(&args.input)?, &args.input)?;
    let results = blueprint::domains(&mesh)?.into_iter().map(|domain| transform(exec, domain, args));
    let mut results: Vec<_> = results.collect::<Result<_>>().with_context(|| args.input.display().to_string())?;
    Ok(blueprint::save(&if results.len() == 1 { results.remove(0) } else { Node::List(results) }, &args.output)?)
}

fn transform<'a>(exec: &Exec, domain: &Node<'a>, args: &Args) -> Result<Node<'a>> {
    let first = || Some(domain.get("topologies")?.children().next()?.0.into_owned());
    let source = &Topology::new(exec, domain, &args.topology.clone().or_else(first).context("there is no topology")?)?;
    let mut out = Results(Node::default());
    match args.name {
        Transform::CoordsetToRectilinear => {
            out.coordset(&blueprint::coordset_to_rectilinear(exec, source.coordset())?)?
        }
        Transform::CoordsetToExplicit => out.coordset(&blueprint::coordset_to_explicit(exec, source.coordset())?)?,
        Transform::ToRectilinear => out.topology(&blueprint::to_rectilinear(exec, source)?, Points::New)?,
        Transform::ToStructured => out.topology(&blueprint::to_structured(exec, source)?, Points::New)?,
        Transform::ToUnstructured => out.topology(&blueprint::to_unstructured(exec, source)?, Points::New)?,
        Transform::ToPolytopal => out.topology(&blueprint::to_polytopal(exec, source)?, Points::Old)?,
        Transform::GenerateOffsets => out.offsets(&blueprint::generate_offsets(exec, source)?)?,
        Transform::GeneratePoints => out.generated(blueprint::generate_points(exec, source)?, Points::Old)?,
        Transform::GenerateLines => out.generated(blueprint::generate_lines(exec, source)?, Points::Old)?,
        Transform::GenerateFaces => out.generated(blueprint::generate_faces(exec, source)?, Points::Old)?,
        Transform::GenerateCentroids => out.generated(blueprint::generate_centroids(exec, source)?, Points::New)?,
        Transform::GenerateCorners => out.generated(blueprint::generate_corners(exec, source)?, Points::New)?,
        Transform::GenerateSides => {
            let sides = blueprint::generate_sides(exec, source)?;
            if args.maps_fields() {
                let (fields, prefix) = (chosen_fields(domain, source, args)?, args.prefix.as_deref().unwrap_or(""));
                out.0.set("fields", blueprint::map_fields_to_sides(exec, source, &sides, &fields, prefix)?)?;
            }
            out.generated(sides, Points::New)?;
        }
    }
    Ok(out.0)
}

fn chosen_fields<'a>(domain: &Node<'a>, source: &Topology<'_>, args: &Args) -> dualview::Result<Vec<Field<'a>>> {
    match args.fields.as_deref().unwrap_or_default() {
        [] => Field::all(domain, source),
        names => names.iter().filter(|name| !name.is_empty()).map(|name| Field::new(domain, name, source)).collect(),
    }
}

/// Which coordset a result is on.
#[derive(PartialEq)]
enum Points {
    Old,
    New,
}

struct Results<'a>(Node<'a>);

impl<'a> Results<'a> {
    fn coordset(&mut self, coordset: &Coordset<'a>) -> dualview::Result<()> {
        self.0.set(&format!("coordsets/{COORDSET}"), coordset.to_node())
    }

    fn topology(&mut self, topology: &Topology<'a>, points: Points) -> dualview::Result<()> {
        if points == Points::Old {
            return self.0.set(TOPOLOGY, topology.to_node(topology.coordset().name()));
        }
        self.coordset(topology.coordset())?;
        self.0.set(TOPOLOGY, topology.to_node(COORDSET))
    }

    fn generated(&mut self, generated: Generated<'a>, points: Points) -> dualview::Result<()> {
        self.topology(&generated.topology, points)?;
        self.0.set("s2dmap", generated.s2dmap)?;
        self.0.set("d2smap", generated.d2smap)
    }

    /// Conduit gives those of the subelements only for a polyhedral topology.
    fn offsets(&mut self, topology: &Topology<'a>) -> dualview::Result<()> {
        let is_polyhedral =
            topology.elements().is_some_and(|elements| elements.shape() == blueprint::Shape::Polyhedral);
        let levels = [
            ("element_offsets", topology.elements()),
            ("subelement_offsets", topology.subelements().filter(|_| is_polyhedral)),
        ];
        let mut offsets = levels.into_iter().filter_map(|(name, level)| Some((name, level?.offsets()?.clone())));
        offsets.try_for_each(|(name, offsets)| self.0.set(name, offsets))
    }
}

//! Writes the cases that `tests/` includes. `DIFFERENTIAL_SEED=n` at build time gives another set.

mod code;
mod expressions;
mod methods;
mod operations;
mod patterns;
mod scope;
mod statements;
mod types;

use scope::Generator;
use std::fmt::Write;
use std::path::Path;
use types::Scalar;

const EXPRESSIONS: usize = 1500;
const SHAPES: usize = 500;

fn main() {
    println!("cargo::rerun-if-env-changed=DIFFERENTIAL_SEED");
    let seed = std::env::var("DIFFERENTIAL_SEED").map_or(1, |seed| seed.parse().expect("the seed is a number"));
    let operations = operations::all();
    let mut generator = Generator::new(seed, &operations);

    let singles = Vec::from_iter(operations.iter().map(|operation| operation.on_inputs().bits(operation.result)));
    let scalars = || Scalar::ALL.into_iter().cycle();
    let expressions = Vec::from_iter(scalars().take(EXPRESSIONS).map(|it| generator.nested_expression(it)));
    let shapes = Vec::from_iter(scalars().take(SHAPES).map(|scalar| generator.shape(scalar)));

    // A batch is one kernel, and takes g++ under a second.
    write("operations", &singles, 100, seed);
    write("expressions", &expressions, 60, seed);
    write("shapes", &shapes, 20, seed);
}

/// The cases overflow, divide by zero and ignore style on purpose.
const HEAD: &str = "
#[allow(arithmetic_overflow, unconditional_panic, unused, nonstandard_style, clippy::all)]
#[allow(irrefutable_let_patterns, overlapping_range_endpoints, non_contiguous_range_endpoints)]
#[allow(unused_comparisons, invalid_nan_comparisons, double_negations)]
mod generated {
use differential::*;
use dualview::kernel;
use std::cmp::Ordering;
";

fn write(kind: &str, cases: &[String], per_batch: usize, seed: u64) {
    let batches = cases.chunks(per_batch).enumerate().map(|(at, cases)| batch(&format!("{kind}_{at:02}"), cases, seed));
    let path = Path::new(&std::env::var_os("OUT_DIR").expect("cargo sets it")).join(format!("generated_{kind}.rs"));
    std::fs::write(path, format!("{HEAD}{}}}\n", String::from_iter(batches))).expect("the build folder is writable");
}

fn batch(name: &str, cases: &[String], seed: u64) -> String {
    let mut arms = String::new();
    for (number, case) in cases.iter().enumerate() {
        writeln!(arms, "            {number} => {case},").unwrap();
    }
    let inputs = Scalar::ALL.into_iter().flat_map(Scalar::inputs).filter(|input| arms.contains(input));
    let inputs = Vec::from_iter(inputs).join(", ");
    format!(
        "
struct {name};

#[kernel]
impl Batch for {name} {{
    const SOURCES: &[&str] = &{cases:?};

    #[inline(never)]
    fn run(case: usize, inputs: Inputs, trace: &mut u64) -> u64 {{
        let Inputs {{ {inputs}, .. }} = inputs;
        match case {{
{arms}            _ => unreachable!(),
        }}
    }}
}}

#[test]
#[ignore = \"compares the host with a device, which DUALVIEW_EXEC must name\"]
fn {name}_agree() {{
    compare::<{name}>({seed});
}}
"
    )
}

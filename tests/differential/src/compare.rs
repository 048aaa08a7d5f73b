//! Runs a batch of cases on both back ends, and compares what came of each.

use crate::inputs::Inputs;
use dualview::prelude::*;
use dualview::{ErrorKind, Result};
use std::collections::HashSet;
use std::fmt;
use std::ops::Range;

/// The cases that share a kernel.
#[kernel]
pub trait Batch: 'static {
    const SOURCES: &[&str];

    fn run(case: usize, inputs: Inputs, trace: &mut u64) -> u64;
}

#[derive(Clone)]
enum Outcome {
    Finished { bits: u64, trace: u64 },
    Fault(String),
}

impl Outcome {
    fn is_fault(&self) -> bool {
        matches!(self, Self::Fault(_))
    }

    /// The standard library's wording is its own to change, so faults are told apart by their kind.
    fn agrees_with(&self, other: &Self) -> bool {
        let kind = |text: &str| {
            ["overflow", "zero", "out of bounds", "`None`", "step", "logarithm"].map(|it| text.contains(it))
        };
        match (self, other) {
            (Self::Finished { bits, trace }, Self::Finished { bits: b, trace: t }) => (bits, trace) == (b, t),
            (Self::Fault(a), Self::Fault(b)) => a == b || kind(a) == kind(b),
            _ => false,
        }
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Finished { bits, trace } => write!(f, "bits {bits:#x}, trace {trace:#x}"),
            Self::Fault(message) => f.write_str(message),
        }
    }
}

/// A case's number, and a row of the inputs.
type Trial = (usize, usize);
type Launch = fn(&mut Runner, Range<usize>) -> Result<()>;

struct Runner {
    exec: Exec,
    inputs: DualView<Inputs, 1>,
    trials: DualView<Trial, 1>,
    results: DualView<[u64; 2], 1>,
}

impl Runner {
    fn new(exec: Exec, rows: &[Inputs], trials: &[Trial]) -> Result<Self> {
        let runner = Self {
            inputs: DualView::from_vec("inputs", [rows.len()], rows.to_vec())?,
            trials: DualView::from_vec("trials", [trials.len()], trials.to_vec())?,
            results: DualView::zeros("results", [trials.len()])?,
            exec,
        };
        runner.trials.sync_device(&runner.exec)?;
        Ok(runner)
    }

    fn launch<B: Batch>(&mut self, range: Range<usize>) -> Result<()> {
        let Self { exec, inputs, trials, results } = self;
        parallel_for!(exec, range, name("case"), read(inputs, trials), write(results), |i| {
            let ((case, row), mut trace) = (trials[i], 0);
            let bits = B::run(case, inputs[row], &mut trace);
            results[i] = [bits, trace];
        })?;
        exec.fence()
    }

    /// A launch reports one fault and spoils its results, so if there is any, each trial runs again alone.
    fn outcomes(&mut self, launch: Launch, range: Range<usize>) -> Result<Vec<Outcome>> {
        match launch(self, range.clone()) {
            Ok(()) => {
                let results = self.results.slice([range])?.to_vec()?;
                Ok(results.into_iter().map(|[bits, trace]| Outcome::Finished { bits, trace }).collect())
            }
            Err(error) if error.kind() != ErrorKind::Fault => Err(error),
            Err(fault) if range.len() == 1 => Ok(vec![Outcome::Fault(fault.to_string())]),
            Err(_) => Ok(range.map(|at| self.outcomes(launch, at..at + 1)).collect::<Result<Vec<_>>>()?.concat()),
        }
    }
}

/// Panics, showing each case that differs. The seed picks the random inputs.
pub fn compare<B: Batch>(seed: u64) {
    silence_faults();
    compare_with(B::SOURCES, Runner::launch::<B>, seed).unwrap();
}

fn compare_with(sources: &[&str], launch: Launch, seed: u64) -> Result<()> {
    let rows = Inputs::rows(seed);
    let trials = Vec::from_iter((0..sources.len()).flat_map(|case| (0..rows.len()).map(move |row| (case, row))));
    let (mut host, mut wanted) = (Runner::new(Exec::serial(), &rows, &trials)?, Vec::new());
    for case in 0..sources.len() {
        wanted.extend(host.outcomes(launch, case * rows.len()..(case + 1) * rows.len())?);
    }
    assert_informative(&wanted, rows.len());

    // Those that should finish go first, and take one launch.
    let mut expected = Vec::from_iter(trials.into_iter().zip(wanted));
    expected.sort_by_key(|(_, outcome)| outcome.is_fault());
    let (trials, wanted): (Vec<_>, Vec<_>) = expected.into_iter().unzip();
    let finishing = wanted.partition_point(|outcome| !outcome.is_fault());
    let exec = Exec::from_env()?;
    assert!(exec.is_device(), "{exec} runs the host's own code, so there is nothing to compare");
    let mut device = Runner::new(exec, &rows, &trials)?;
    let mut found = device.outcomes(launch, 0..finishing)?;
    for at in finishing..trials.len() {
        found.extend(device.outcomes(launch, at..at + 1)?);
    }

    let (mut reported, mut report) = (HashSet::new(), String::new());
    for (((case, row), wanted), found) in trials.into_iter().zip(wanted).zip(found) {
        if !found.agrees_with(&wanted) && reported.insert(case) {
            let (source, exec) = (sources[case], &device.exec);
            let inputs = rows[row].used_by(source);
            report += &format!("\n{source}\n    with {inputs}\n    serial: {wanted}\n    {exec}: {found}\n");
        }
    }
    assert!(report.is_empty(), "with seed {seed}, {} cases differ:\n{report}", reported.len());
    Ok(())
}

/// Cases that always fault, or always give the same, would agree whatever a device did.
fn assert_informative(outcomes: &[Outcome], rows: usize) {
    let finished = |outcome: &Outcome| match *outcome {
        Outcome::Finished { bits, trace } => Some((bits, trace)),
        Outcome::Fault(_) => None,
    };
    let finishing = outcomes.iter().filter_map(finished).count();
    assert!(3 * finishing > 2 * outcomes.len(), "only {finishing} of {} trials finish", outcomes.len());
    let varies = |case: &&[Outcome]| HashSet::<_>::from_iter(case.iter().filter_map(finished)).len() > 1;
    let (varying, cases) = (outcomes.chunks(rows).filter(varies).count(), outcomes.len() / rows);
    assert!(3 * varying > 2 * cases, "only {varying} of {cases} cases depend on their inputs");
}

/// A fault on the host is a panic, and thousands of them would bury a failure's message.
fn silence_faults() {
    static ONCE: std::sync::Once = std::sync::Once::new();
    ONCE.call_once(|| {
        let usual = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            let file = panic.location().map_or("", |location| location.file());
            if !file.contains("out/generated_") && !file.contains("library/core/") {
                usual(panic);
            }
        }));
    });
}

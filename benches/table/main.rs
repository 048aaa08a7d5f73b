//! Prints each speed target with the ratio that this run measured: `cargo bench --bench table`.

#[path = "../cases/mod.rs"]
mod cases;
mod row;

use anyhow::{Context, Result, ensure};
use cases::{Case, Contender, Judge, field, field as whole};
use clap::Parser;
use dualview::Exec;
use row::Row;
use std::path::PathBuf;
use std::time::{Duration, Instant};

/// The least length of a sample.
const SAMPLE: Duration = Duration::from_millis(10);
/// OpenMP's threads spin for some milliseconds after a loop, which would slow whatever is timed next.
const SETTLE: Duration = Duration::from_millis(20);

/// Times dualview's loops against their baselines. It needs g++, and nvcc for a GPU.
#[derive(Parser)]
struct Args {
    /// Run only the cases whose names hold one of these
    filters: Vec<String>,
    /// A back end to measure [default: the GPU if there is one, threads, threads:2 and serial]
    #[arg(long, value_name = "EXEC")]
    on: Vec<Exec>,
    /// The samples of each contender
    #[arg(long, default_value_t = 7, value_parser = clap::value_parser!(u16).range(1..))]
    samples: u16,
    /// Also write the rows to this file
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Passed by `cargo bench`
    #[arg(long, hide = true)]
    bench: bool,
}

struct Table<'a> {
    args: &'a Args,
    place: String,
    rows: Vec<Row>,
}

/// The number of calls that fill a sample.
fn calls_for(contender: Contender<'_>) -> Result<u64> {
    contender(1)?;
    let mut count = 1;
    loop {
        let taken = contender(count)?;
        if taken >= SAMPLE / 4 || count > 1 << 24 {
            return Ok((count as f64 * SAMPLE.div_duration_f64(taken.max(SAMPLE / 4))).ceil() as u64);
        }
        count *= 8;
    }
}

fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

impl Judge for Table<'_> {
    fn begin(&mut self, place: &str) {
        self.place = place.into();
        println!("\n{}", Row::heading(place));
    }

    fn wants(&self, name: &str) -> bool {
        self.args.filters.is_empty() || self.args.filters.iter().any(|filter| name.contains(filter))
    }

    /// The contenders take turns, so that a change in the machine's speed meets both.
    fn compare(&mut self, case: Case<'_>, ours: Contender<'_>, baseline: Contender<'_>) -> Result<()> {
        let mut sides: [(u64, Contender<'_>, Vec<f64>); 2] =
            [(calls_for(ours)?, ours, Vec::new()), (calls_for(baseline)?, baseline, Vec::new())];
        // A fused executor groups a sequence of loops, and compiles it, when that comes for the second time.
        for _ in 0..if self.place.starts_with("fused") { 2 } else { 0 } {
            sides.iter_mut().try_for_each(|(count, contender, _)| contender(*count).map(drop))?;
        }
        for _ in 0..self.args.samples {
            for (count, contender, times) in &mut sides {
                if case.baseline == "OpenMP" {
                    let start = Instant::now();
                    while start.elapsed() < SETTLE {
                        contender(*count)?;
                    }
                }
                times.push(contender(*count)?.as_secs_f64() / *count as f64);
            }
        }
        let [ours, baseline] = sides.map(|(_, _, times)| median(times));
        let row = Row::new(&self.place, &case, ours, baseline);
        println!("{row}");
        self.rows.push(row);
        Ok(())
    }
}

fn main() -> Result<()> {
    let args = Args::parse();
    let back_ends = if args.on.is_empty() { cases::default_back_ends()? } else { args.on.clone() };
    let mut table = Table { args: &args, place: String::new(), rows: Vec::new() };
    cases::run(&mut table, &back_ends)?;
    ensure!(!table.rows.is_empty(), "no case's name holds any of {:?}", args.filters);
    let count = |verdict| table.rows.iter().filter(|row| row.met == Some(verdict)).count();
    println!("\n{} targets met, {} missed", count(true), count(false));
    if let Some(path) = &args.json {
        let json = serde_json::to_string_pretty(&table.rows)?;
        std::fs::write(path, json + "\n").with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(())
}

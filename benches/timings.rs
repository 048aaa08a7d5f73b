//! The table's cases under criterion, for following one through a change: `cargo bench --bench timings -- triad`.

#[allow(dead_code, reason = "only the table reads the goals")]
#[path = "cases/mod.rs"]
mod cases;

use anyhow::Result;
use cases::{Case, Contender, Judge, field, field as whole};
use criterion::{Criterion, SamplingMode};
use std::time::Duration;

struct Timings {
    criterion: Criterion,
    place: String,
}

impl Judge for Timings {
    fn begin(&mut self, place: &str) {
        self.place = place.into();
    }

    /// Criterion does its own filtering.
    fn wants(&self, _name: &str) -> bool {
        true
    }

    fn compare(&mut self, case: Case<'_>, ours: Contender<'_>, baseline: Contender<'_>) -> Result<()> {
        let mut group = self.criterion.benchmark_group(format!("{}/{}", self.place, case.name));
        group.sampling_mode(SamplingMode::Flat);
        let mut measure = |name: &str, contender: Contender<'_>| {
            contender(1)?;
            group.bench_function(name, |bencher| bencher.iter_custom(|count| contender(count).expect("a case failed")));
            Ok(())
        };
        measure("dualview", ours).and_then(|()| measure(case.baseline, baseline))
    }
}

fn main() -> Result<()> {
    let brief = Criterion::default().sample_size(10).warm_up_time(Duration::from_millis(200));
    let criterion = brief.measurement_time(Duration::from_secs(1)).configure_from_args();
    let mut timings = Timings { criterion, place: String::new() };
    cases::run(&mut timings, &cases::default_back_ends()?)?;
    timings.criterion.final_summary();
    Ok(())
}

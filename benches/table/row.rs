//! One line of the table, as Markdown and as JSON.

use crate::cases::{Case, Goal};
use serde::Serialize;
use std::fmt;

#[derive(Serialize)]
pub struct Row {
    place: String,
    case: String,
    baseline: String,
    seconds: f64,
    baseline_seconds: f64,
    /// The baseline's time over ours.
    speed: f64,
    /// The measurement, in the terms of the target.
    result: String,
    target: Option<String>,
    pub met: Option<bool>,
}

impl Row {
    pub fn new(place: &str, case: &Case<'_>, seconds: f64, baseline_seconds: f64) -> Self {
        let (speed, extra) = (baseline_seconds / seconds, seconds - baseline_seconds);
        let share = format!("{:.1}%", 100.0 * speed);
        let (result, verdict) = match case.goal {
            Goal::Speed(least) => (share, Some((format!("≥ {:.0}%", 100.0 * least), speed >= least))),
            Goal::Time(most) => (format!("{:.2}×", speed.recip()), Some((format!("≤ {most}×"), speed.recip() <= most))),
            Goal::Extra(most) => {
                (format!("{:+.2} µs", 1e6 * extra), Some((format!("≤ +{most:?}"), extra <= most.as_secs_f64())))
            }
            Goal::Within(most) => {
                (format!("{:.2} ms", 1e3 * seconds), Some((format!("≤ {most:?}"), seconds <= most.as_secs_f64())))
            }
            Goal::None => (share, None),
        };
        let ([place, case, baseline], (target, met)) =
            ([place, case.name, case.baseline].map(String::from), verdict.unzip());
        Self { place, case, baseline, seconds, baseline_seconds, speed, result, target, met }
    }

    pub fn heading(place: &str) -> String {
        format!("{}\n{}|", line([place, "µs", "baseline", "µs", "result", "target"]), "|---".repeat(6))
    }
}

fn line([case, ours, baseline, theirs, result, target]: [&str; 6]) -> String {
    format!("| {case:<42} | {ours:>9} | {baseline:<27} | {theirs:>9} | {result:>8} | {target:<15} |")
}

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [ours, theirs] = [self.seconds, self.baseline_seconds].map(|seconds| format!("{:.2}", 1e6 * seconds));
        let target = self.target.clone().unwrap_or_default() + if self.met == Some(false) { ": missed" } else { "" };
        f.write_str(&line([&self.case, &ours, &self.baseline, &theirs, &self.result, &target]))
    }
}

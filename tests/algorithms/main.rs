//! The algorithms against the standard library, on the back end that `DUALVIEW_EXEC` names.

mod cases;
mod compaction;
mod copies;
mod random;
mod reductions;
mod reproducible;
mod scans;
mod searching;
mod sorting;

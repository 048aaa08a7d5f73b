//! The profiling that environment variables ask for. They are read when the library is first used, and the results are
//! written at exit.

use super::device_clock;
use super::kokkos::Tools;
use super::listeners::{self, Collector};
use super::nvtx::Nvtx;
use super::timeline::Timeline;
use crate::device::exit::{Destructor, run_as_main_thread_exits};
use crate::error::{Error, Result};
use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Once, OnceLock};

const PROFILE: &str = "DUALVIEW_PROFILE";
const TRACE: &str = "DUALVIEW_TRACE";
const CALIPER: &str = "DUALVIEW_CALIPER";

/// How launchers tell a process its rank and the number of ranks: Open MPI, MPICH and its derivatives, and Slurm.
const LAUNCHERS: [[&str; 2]; 3] = [
    ["OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"],
    ["PMI_RANK", "PMI_SIZE"],
    ["SLURM_PROCID", "SLURM_STEP_NUM_TASKS"],
];

static RANK_AND_SIZE: OnceLock<[usize; 2]> = OnceLock::new();

pub(super) static SESSION: LazyLock<Session> = LazyLock::new(Session::from_env);

pub(super) struct Session {
    prints: bool,
    caliper: Option<PathBuf>,
    profiler: Option<Collector>,
    pub(super) timeline: Option<Timeline>,
    pub(super) nvtx: Option<Nvtx>,
    pub(super) tools: Option<Tools>,
}

impl Session {
    fn from_env() -> Self {
        let prints = read(PROFILE, |value| match value.to_str() {
            Some(digit @ ("0" | "1")) => Ok(digit == "1"),
            _ => Err(Error::invalid(format!("it takes 1 or 0, not {value:?}"))),
        });
        let (prints, caliper) = (prints == Some(true), read(CALIPER, destination));
        let session = Self {
            profiler: (prints || caliper.is_some()).then(|| Collector::start(None)),
            timeline: read(TRACE, |value| match destination(value)? {
                path if caliper.as_ref() == Some(&path) => {
                    Err(Error::invalid(format!("{CALIPER} names the same file")))
                }
                path => Timeline::new(path),
            }),
            nvtx: read("NVTX_INJECTION64_PATH", Nvtx::attach),
            tools: read("KOKKOS_TOOLS_LIBS", Tools::load),
            prints,
            caliper,
        };
        if session.has_output() {
            finish_at_exit();
        } else if session.nvtx.is_none() {
            listeners::note_quiet_environment();
        }
        session
    }

    pub(super) fn has_output(&self) -> bool {
        self.profiler.is_some() || self.timeline.is_some() || self.tools.is_some()
    }

    fn finish(&self) {
        warn_of("the last device times are lost", device_clock::flush());
        if let Some(report) = self.profiler.as_ref().map(Collector::report_so_far) {
            if self.prints {
                write_stderr(&format!("\n{report}"));
            }
            warn_of(CALIPER, self.caliper.iter().try_for_each(|path| report.save_caliper(for_this_rank(path))));
        }
        warn_of(TRACE, self.timeline.iter().try_for_each(Timeline::save));
        self.tools.iter().for_each(Tools::finalize);
    }
}

/// Parses one variable. A bad value is reported on stderr and then ignored, because no call of the program has failed.
fn read<T>(variable: &str, parse: impl FnOnce(OsString) -> Result<T>) -> Option<T> {
    warn_of(variable, parse(std::env::var_os(variable).filter(|value| !value.is_empty())?))
}

fn warn_of<T>(subject: &str, outcome: Result<T>) -> Option<T> {
    outcome.inspect_err(|error| write_stderr(&format!("dualview: {subject}: {error}\n"))).ok()
}

/// Prints in one write, so that the output of several ranks does not interleave.
fn write_stderr(text: &str) {
    _ = std::io::stderr().write_all(text.as_bytes());
}

/// Checks that a file can be written, and makes its path absolute, since the program may change folder before it exits.
fn destination(value: OsString) -> Result<PathBuf> {
    if value == "0" || value == "1" || value.as_encoded_bytes().ends_with(b"/") {
        return Err(Error::invalid(format!("it takes a file's name, not {value:?}")));
    }
    let check = |path: PathBuf| {
        crate::disk::file_to_replace(&path)?;
        let folder = path.parent().unwrap_or(&path);
        folder.metadata()?;
        // The cause's own text would name the temporary file.
        tempfile::tempfile_in(folder).map_err(|cause| cause.kind())?;
        Ok(path)
    };
    std::path::absolute(&value).and_then(check).map_err(|cause| crate::disk::cannot("write", value.as_ref(), cause))
}

/// Arranges for the session to finish before any library that is loaded by now is torn down.
///
/// It registers both an `atexit` handler and a thread-local destructor. Each kind runs last in, first out, and the
/// exiting thread's destructors run before the handlers. Tools such as Caliper shut down in such a destructor.
pub(super) fn finish_at_exit() {
    extern "C" fn finish() {
        static ONCE: Once = Once::new();
        ONCE.call_once(|| SESSION.finish());
    }

    thread_local!(static FINISH: Destructor = const { Destructor(|| finish()) });

    // SAFETY: the handler takes no arguments, and cannot unwind into C.
    unsafe { libc::atexit(finish) };
    run_as_main_thread_exits(&FINISH);
}

/// Records the rank that MPI reports, which is right under any launcher.
pub(crate) fn note_rank(rank: usize, size: usize) {
    _ = RANK_AND_SIZE.set([rank, size]);
}

/// Finalises the Kokkos tools. Call it just before MPI ends, since they use MPI to gather their results.
pub(crate) fn finalize_tools() {
    SESSION.tools.iter().for_each(Tools::finalize);
}

/// This process's rank, if there are several.
pub(super) fn rank() -> Option<usize> {
    let number = |variable| std::env::var(variable).ok()?.parse().ok();
    let from_launcher = || LAUNCHERS.iter().find_map(|&[rank, size]| Some([number(rank)?, number(size)?]));
    RANK_AND_SIZE.get().copied().or_else(from_launcher).filter(|&[_, size]| size > 1).map(|[rank, _]| rank)
}

/// `trace.json` becomes `trace.3.json` on rank 3.
pub(super) fn for_this_rank(path: &Path) -> PathBuf {
    let Some(rank) = rank() else { return path.into() };
    path.with_extension(rank.to_string()).with_added_extension(path.extension().unwrap_or_default())
}

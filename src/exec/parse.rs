//! Back ends by name.

use super::{Backend, Exec, Team};
use crate::error::{Error, ErrorKind, Result};
use std::str::FromStr;

const VARIABLE: &str = "DUALVIEW_EXEC";
const MAX_THREADS: usize = 4096;

impl Exec {
    /// The back end that `DUALVIEW_EXEC` names: `serial`, `threads[:N]`, `emulated`, `cuda[:N]` or `hip[:N]`, in any
    /// letter case. If it is unset or empty, the first usable GPU, or else all cores.
    ///
    /// # Errors
    ///
    /// If the name is unknown, or its back end is missing. A named back end never falls back to another.
    pub fn from_env() -> Result<Self> {
        let value = std::env::var_os(VARIABLE).unwrap_or_default();
        match value.to_string_lossy().trim() {
            "" => Ok(Self::best()),
            name => name.parse().map_err(|error: Error| error.about(VARIABLE)),
        }
    }
}

impl FromStr for Exec {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let unknown = || {
            let names = "serial, threads[:N], emulated, cuda[:N] or hip[:N]";
            Error::invalid(format!("{text:?} is not a back end: expected {names}"))
        };
        let (name, number) = match text.split_once(':') {
            Some((name, number)) => (name, Some(number.trim().parse::<usize>().map_err(|_| unknown())?)),
            None => (text, None),
        };
        match (name.trim().to_ascii_lowercase().as_str(), number) {
            ("serial", None) => Ok(Self::serial()),
            ("threads", None) => Ok(Self::threads()),
            ("threads", Some(size @ 1..=MAX_THREADS)) => match Team::of(size) {
                team if team.is_complete() => Ok(Self::new(Backend::Threads(team))),
                _ => Err(Error::new(ErrorKind::Unavailable, format!("the system refused to start {size} threads"))),
            },
            ("threads", Some(_)) => Err(Error::invalid(format!("{text:?}: a team has 1 to {MAX_THREADS} threads"))),
            ("emulated", None) => Ok(Self::emulated()),
            ("cuda", ordinal) => Self::cuda(ordinal.unwrap_or(0)),
            ("hip", ordinal) => Self::hip(ordinal.unwrap_or(0)),
            _ => Err(unknown()),
        }
    }
}

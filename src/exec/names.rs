//! An `Exec` as text: parsed from a flag, the environment or a configuration, and printed.

use super::{Exec, Executor, Place, Sharing};
use crate::error::{Error, Result};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use std::fmt;
use std::str::FromStr;

const VARIABLE: &str = "DUALVIEW_EXEC";

impl Exec {
    /// What `DUALVIEW_EXEC` names, as [`str::parse`] reads it. If that is unset or empty, the first usable GPU, or else
    /// all cores.
    ///
    /// # Errors
    ///
    /// If the name is unknown, or its back end is missing. A named back end never falls back to another.
    pub fn from_env() -> Result<Self> {
        let value = std::env::var_os(VARIABLE).unwrap_or_default();
        match value.to_string_lossy().trim() {
            "" => Ok(Self::device().unwrap_or_else(|_| Self::host())),
            name => name.parse().map_err(|error: Error| error.about(VARIABLE)),
        }
    }
}

/// Takes `serial`, `threads[:N]`, `rayon`, `host`, `emulated`, `cuda[:N]`, `hip[:N]` and `device`, in any letter case.
/// A device may end in `/STREAM`. `HOST+DEVICE` splits each loop, and `auto` or `auto:HOST+DEVICE` chooses for each.
impl FromStr for Exec {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let lower = text.to_ascii_lowercase();
        let (is_auto, resources) = match lower.split_once(':') {
            Some((first, resources)) if first.trim() == "auto" => (true, resources),
            _ => (false, lower.as_str()),
        };
        let one = |resource| parse_resource(resource, text);
        match (is_auto, resources.split_once('+')) {
            (true, Some((first, second))) => Self::auto_between(&one(first)?, &one(second)?),
            (false, Some((first, second))) => Self::split_between(&one(first)?, &one(second)?),
            (false, None) if resources.trim() == "auto" => Ok(Self::auto()),
            (false, None) => one(resources),
            (true, None) => Err(unknown(text)),
        }
    }
}

fn parse_resource(resource: &str, text: &str) -> Result<Exec> {
    let split_number = |whole, separator| match str::split_once(whole, separator) {
        Some((head, number)) => number.trim().parse().map(|number| (head, Some(number))).map_err(|_| unknown(text)),
        None => Ok((whole, None)),
    };
    let (numbered, stream) = split_number(resource, '/')?;
    let (name, number) = split_number(numbered, ':')?;
    let exec = match (name.trim(), number, stream) {
        ("serial", None, None) => Exec::serial(),
        ("threads", None, None) => Exec::threads(),
        ("threads", Some(count), None) => Exec::with_threads(count)?,
        ("rayon", None, None) => Exec::rayon(),
        ("host", None, None) => Exec::host(),
        ("emulated", None, _) => Exec::emulated(),
        ("device", None, _) => Exec::device()?,
        ("cuda", ordinal, _) => Exec::cuda(ordinal.unwrap_or(0))?,
        ("hip", ordinal, _) => Exec::hip(ordinal.unwrap_or(0))?,
        _ => return Err(unknown(text)),
    };
    stream.map_or(Ok(exec.clone()), |stream| exec.with_stream(stream))
}

fn unknown(text: &str) -> Error {
    Error::invalid(format!(
        "{text:?} is not a back end: expected a host (serial, threads[:N], rayon, host), a device (emulated, cuda[:N], \
         hip[:N], device), HOST+DEVICE, auto, or auto:HOST+DEVICE"
    ))
}

impl fmt::Display for Place<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let host = self.host;
        f.pad(&match (self.device, self.sharing) {
            (None, _) => host.to_string(),
            (Some(device), Sharing::None) => device.to_string(),
            (Some(device), Sharing::Split) => format!("{host}+{device}"),
            (Some(device), Sharing::Auto(_)) => format!("auto:{host}+{device}"),
        })
    }
}

impl fmt::Display for Exec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.place().fmt(f)
    }
}

impl fmt::Debug for Exec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Exec({self})")
    }
}

impl Serialize for Exec {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Exec {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}

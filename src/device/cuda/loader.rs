//! Finding NVIDIA's driver and starting it, once for the process.

use super::api::Api;
use crate::device::library::search_path;
use crate::error::{Error, ErrorKind, Result};
use std::ffi::c_int;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

/// CUDA 12.0.
const OLDEST_DRIVER: c_int = 12_000;

/// The driver's own name. `libcuda.so` is for linkers, and is as often the toolkit's stub as a link to the driver.
pub(super) const NAME: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };

/// Where distributions, container runtimes and WSL put the driver.
const SYSTEM_FOLDERS: [&str; 5] =
    ["/usr/lib/x86_64-linux-gnu", "/usr/lib/aarch64-linux-gnu", "/usr/lib64", "/usr/lib", "/usr/lib/wsl/lib"];

/// A driver that has been loaded and initialised.
pub(super) struct LoadedDriver {
    pub(super) api: &'static Api,
    /// The major version of the newest CUDA that it supports.
    pub(super) generation: c_int,
    pub(super) cards: usize,
}

/// Returns the driver, and loads it on first use. The error is `Unavailable` if this process has no NVIDIA card, and of
/// another kind if it has a card that it cannot use.
pub(super) fn driver() -> Result<&'static LoadedDriver> {
    static DRIVER: LazyLock<Result<LoadedDriver>> = LazyLock::new(find);
    DRIVER.as_ref().map_err(Clone::clone)
}

fn find() -> Result<LoadedDriver> {
    let (mut has_stub, mut no_card) = (false, None);
    let folders = search_path().into_iter().chain(SYSTEM_FOLDERS.map(PathBuf::from));
    for path in [NAME, "libcuda.so"].map(PathBuf::from).into_iter().chain(folders.map(|folder| folder.join(NAME))) {
        // Full paths are tried only if the loader's own choice was the toolkit's stub. The loader also returns the stub
        // for the driver's name, if it is linked under that name or another library has loaded it.
        if path.components().count() > 1 && !has_stub {
            break;
        }
        // SAFETY: a library of this name is NVIDIA's.
        let Some(api) = (unsafe { Api::load(&path) }) else { continue };
        if api.is_stub() {
            has_stub = true;
            continue;
        }
        // A driver may have started threads even if it fails, so it stays loaded.
        match start(Box::leak(Box::new(api))) {
            Err(error) if error.kind() == ErrorKind::Unavailable => _ = no_card.get_or_insert(error),
            outcome => return outcome,
        }
    }
    Err(no_card.unwrap_or_else(|| not_found(has_stub, Path::new("/dev"))))
}

fn start(api: &'static Api) -> Result<LoadedDriver> {
    let (mut version, mut cards) = (0, 0);
    // SAFETY: the outputs are locals.
    unsafe {
        api.cuInit(0).map_err(|error| error.about("the NVIDIA driver has no usable device"))?;
        api.cuDriverGetVersion(&mut version)?;
        api.cuDeviceGetCount(&mut cards)?;
    }
    let (major, minor) = (version / 1000, version % 1000 / 10);
    if version < OLDEST_DRIVER && cards > 0 {
        let message = format!("the NVIDIA driver supports CUDA {major}.{minor}, and 12.0 or later is needed");
        return Err(Error::new(ErrorKind::Device, message));
    }
    Ok(LoadedDriver { api, generation: major, cards: cards as usize })
}

/// The error for a missing driver. A file such as `/dev/nvidia0` shows that there is a card nonetheless.
fn not_found(has_stub: bool, devices: &Path) -> Error {
    let is_card = |path: &PathBuf| {
        let number = path.file_name().and_then(|name| name.to_str()?.strip_prefix("nvidia"));
        number.is_some_and(|number| number.parse::<u32>().is_ok())
    };
    let card = devices.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).find(is_card);
    let missing =
        format!("the NVIDIA driver (libcuda) was not found{}", if has_stub { ", only the toolkit's stub" } else { "" });
    match card {
        Some(card) => Error::new(ErrorKind::Device, format!("{missing}, though {} is a card", card.display())),
        None => Error::new(ErrorKind::Unavailable, missing),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_driver_is_a_failure_only_beside_the_device_file_of_a_card() {
        let devices = tempfile::tempdir().unwrap();
        for (file, kind) in [
            ("nvidiactl", ErrorKind::Unavailable),
            ("nvidia-uvm", ErrorKind::Unavailable),
            ("nvidia3", ErrorKind::Device),
        ] {
            std::fs::write(devices.path().join(file), "").unwrap();
            assert_eq!(not_found(false, devices.path()).kind(), kind, "{file}");
        }
    }
}

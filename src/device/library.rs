//! The names of a vendor's shared libraries, and looking up functions in them.

use libloading::Library;
use std::ffi::{c_int, c_void};
use std::path::PathBuf;

/// Returns the function called `name`, or `None` if the library lacks it.
///
/// # Safety
///
/// `F` is the function's pointer type, and the function is called only while `library` is loaded.
pub(super) unsafe fn function<F: Copy>(library: &Library, name: &str) -> Option<F> {
    const { assert!(size_of::<F>() == size_of::<*mut c_void>()) };
    // SAFETY: the address is that of a function, whose type the caller vouches for.
    Some(unsafe { std::mem::transmute_copy(&address(library, name)?) })
}

/// Not generic, so that the lookup is compiled once and not for each function's type.
fn address(library: &Library, name: &str) -> Option<*mut c_void> {
    // SAFETY: any symbol's address is a valid raw pointer.
    unsafe { library.get::<*mut c_void>(name) }.ok().map(|symbol| *symbol).filter(|address| !address.is_null())
}

/// The file name of one of a vendor's libraries, with this major version.
pub(crate) fn file_name(name: &str, major: c_int) -> String {
    file_name_on(cfg!(windows), name, major)
}

fn file_name_on(is_windows: bool, name: &str, major: c_int) -> String {
    match name {
        _ if !is_windows => format!("lib{name}.so.{major}"),
        "nvrtc" => format!("nvrtc64_{major}0_0.dll"),
        _ => format!("{name}64_{major}.dll"),
    }
}

/// The same for the companion that a compiler opens, which is named for its minor version too.
pub(super) fn builtins_name(compiler: &str, [major, minor]: [c_int; 2]) -> String {
    match cfg!(windows) {
        true => format!("{compiler}-builtins64_{major}{minor}.dll"),
        false => format!("lib{compiler}-builtins.so.{major}.{minor}"),
    }
}

/// The folders that the loader is told to search. They are tried one by one, since it would return only the first match.
pub(super) fn search_path() -> Vec<PathBuf> {
    let folders = std::env::var_os(if cfg!(windows) { "PATH" } else { "LD_LIBRARY_PATH" }).unwrap_or_default();
    std::env::split_paths(&folders).filter(|folder| !folder.as_os_str().is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_system_has_nvidias_names() {
        let names = |is_windows| {
            [("nvrtc", 12), ("cublas", 13), ("cusolver", 11)].map(|(name, major)| file_name_on(is_windows, name, major))
        };
        assert_eq!(names(false), ["libnvrtc.so.12", "libcublas.so.13", "libcusolver.so.11"]);
        assert_eq!(names(true), ["nvrtc64_120_0.dll", "cublas64_13.dll", "cusolver64_11.dll"]);
    }
}

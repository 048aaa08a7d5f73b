//! Compiled kernels on disk, shared by every process of a user. Any failure here is a miss.

use crate::error::Result;
use dualview_compiler::order::sorted_by;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use xxhash_rust::xxh3::Xxh3;

const CAP_BYTES: u64 = 256 << 20;

/// The folder is often on a network file system that every rank of a job uses at once. So a kernel is marked as used, and the
/// folder is listed to keep to the cap, at most this often.
const UPKEEP_INTERVAL: Duration = Duration::from_secs(3600);
/// A file whose time is that of the last listing.
const STAMP: &str = "dualview-evicted";

/// Only files that end in this are ever deleted, since the folder may be one that the user has other things in.
const SUFFIX: &str = ".dualview-kernel";

/// Hashes `parts` together with their lengths, so that moving bytes from one part to the next changes the hash.
pub(super) fn digest<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> u128 {
    let mut hasher = Xxh3::new();
    for part in parts {
        hasher.update(&(part.len() as u64).to_le_bytes());
        hasher.update(part);
    }
    hasher.digest128()
}

/// The checksum covers the key too, so that a file under the wrong name is a miss.
fn checksum(key: u128, image: &[u8]) -> [u8; 16] {
    digest([&key.to_le_bytes()[..], image]).to_le_bytes()
}

/// One file for each key, holding the image and then its checksum.
pub(super) struct KernelCache {
    /// `None` for a user with no home folder.
    folder: Option<PathBuf>,
    cap_bytes: u64,
}

impl KernelCache {
    pub(super) fn from_env() -> Self {
        let chosen = std::env::var_os("DUALVIEW_CACHE_DIR").filter(|folder| !folder.is_empty());
        let folder = chosen.map(PathBuf::from).or_else(|| Some(dirs::cache_dir()?.join("dualview")));
        Self { folder, cap_bytes: CAP_BYTES }
    }

    /// Loads the image stored under `key`. If there is none or `load` refuses it, makes, loads and stores a new one.
    pub(super) fn load_or_make<T>(
        &self,
        key: u128,
        make: impl FnOnce() -> Result<Vec<u8>>,
        load: impl Fn(&[u8]) -> Result<T>,
    ) -> Result<T> {
        let stored = self.folder.as_deref().and_then(|folder| read(folder, key));
        if let Some(loaded) = stored.and_then(|image| load(&image).ok()) {
            return Ok(loaded);
        }
        let image = make()?;
        let loaded = load(&image)?;
        if let Some(folder) = &self.folder {
            _ = write(folder, key, &image);
            if is_due(&folder.join(STAMP)) {
                _ = fs::write(folder.join(STAMP), "\n").and_then(|()| evict(folder, self.cap_bytes));
            }
        }
        Ok(loaded)
    }
}

fn path(folder: &Path, key: u128) -> PathBuf {
    folder.join(format!("{key:032x}{SUFFIX}"))
}

fn read(folder: &Path, key: u128) -> Option<Vec<u8>> {
    let path = path(folder, key);
    let mut bytes = fs::read(&path).ok()?;
    let (image, _) = bytes.split_last_chunk().filter(|&(image, stored)| *stored == checksum(key, image))?;
    bytes.truncate(image.len());
    // Eviction goes by this time. Access times are off on most cluster file systems.
    if is_due(&path) {
        _ = touch(&path, SystemTime::now());
    }
    Some(bytes)
}

/// Whether a file is missing or old. The server's clock may be ahead of ours.
fn is_due(path: &Path) -> bool {
    fs::metadata(path)
        .and_then(|file| file.modified())
        .map_or(true, |time| time.elapsed().is_ok_and(|age| age > UPKEEP_INTERVAL))
}

/// Windows sets a file's time only through a handle that can write.
fn touch(path: &Path, time: SystemTime) -> io::Result<()> {
    File::options().write(true).open(path)?.set_modified(time)
}

/// The rename is atomic, so ranks that compile one kernel at once never see half a file.
fn write(folder: &Path, key: u128, image: &[u8]) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    // With the suffix, what a killed process leaves behind is evicted in time.
    let mut file = tempfile::Builder::new().suffix(SUFFIX).tempfile_in(folder)?;
    file.write_all(image)?;
    file.write_all(&checksum(key, image))?;
    file.persist(path(folder, key))?;
    Ok(())
}

/// Keeps the most recently used files that fit in `cap_bytes`.
fn evict(folder: &Path, cap_bytes: u64) -> io::Result<()> {
    let ours = fs::read_dir(folder)?.flatten().filter(|entry| entry.file_name().to_string_lossy().ends_with(SUFFIX));
    let described = ours.filter_map(|entry| {
        let metadata = entry.metadata().ok()?;
        Some((metadata.modified().ok()?, metadata.len(), entry.path()))
    });
    let files: Vec<_> = described.collect();
    let mut total = 0;
    for (_, bytes, path) in sorted_by(&files, |a, b| b.cmp(a)) {
        total += bytes;
        if total > cap_bytes {
            _ = fs::remove_file(path);
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::Error;

    fn cache_in(folder: &Path) -> KernelCache {
        KernelCache { folder: Some(folder.to_owned()), cap_bytes: CAP_BYTES }
    }

    /// What `cache` gives for `key` when compiling would give `fresh`.
    fn fetch(cache: &KernelCache, key: u128, fresh: &[u8]) -> Vec<u8> {
        cache.load_or_make(key, || Ok(fresh.to_vec()), |image| Ok(image.to_vec())).unwrap()
    }

    #[test]
    fn an_image_is_made_once_for_each_key() {
        let folder = tempfile::tempdir().unwrap();
        let cache = cache_in(&folder.path().join("not/there/yet"));
        assert_eq!(fetch(&cache, 1, b"first"), b"first");
        assert_eq!(fetch(&cache, 1, b"second"), b"first");
        assert_eq!(fetch(&cache, 2, b"second"), b"second");
    }

    #[test]
    fn a_digest_depends_on_where_its_parts_end() {
        assert_ne!(digest([&b"ab"[..], b"c"]), digest([&b"a"[..], b"bc"]));
    }

    #[test]
    fn a_damaged_or_misnamed_file_is_a_miss_and_is_replaced() {
        let folder = tempfile::tempdir().unwrap();
        let cache = cache_in(folder.path());
        fetch(&cache, 1, b"image");
        fetch(&cache, 2, b"other");
        let good = fs::read(path(folder.path(), 1)).unwrap();
        let flipped = [&[!good[0]], &good[1..]].concat();
        for bad in [Vec::new(), good[..good.len() - 1].to_vec(), flipped, fs::read(path(folder.path(), 2)).unwrap()] {
            fs::write(path(folder.path(), 1), bad).unwrap();
            assert_eq!(fetch(&cache, 1, b"fresh"), b"fresh");
            assert_eq!(fetch(&cache, 1, b"unused"), b"fresh");
        }
    }

    #[test]
    fn an_image_that_the_driver_refuses_is_a_miss_and_is_replaced() {
        let folder = tempfile::tempdir().unwrap();
        let cache = cache_in(folder.path());
        fetch(&cache, 1, b"old");
        let picky = |image: &[u8]| if image == b"old" { Err(Error::invalid("refused")) } else { Ok(image.to_vec()) };
        assert_eq!(cache.load_or_make(1, || Ok(b"new".to_vec()), picky).unwrap(), b"new");
        assert_eq!(fetch(&cache, 1, b"unused"), b"new");
    }

    #[test]
    fn a_folder_that_cannot_be_made_is_a_miss() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let cache = cache_in(&file.path().join("below a file"));
        assert_eq!(fetch(&cache, 1, b"first"), b"first");
        assert_eq!(fetch(&cache, 1, b"second"), b"second");
    }

    #[test]
    fn the_cap_evicts_the_least_recently_used_kernel_and_no_other_file() {
        let folder = tempfile::tempdir().unwrap();
        let cache = KernelCache { cap_bytes: 250, ..cache_in(folder.path()) };
        fs::write(folder.path().join("notes"), [0; 1000]).unwrap();
        for key in [1, 2] {
            fetch(&cache, key, &[0; 100]);
            let long_ago = SystemTime::UNIX_EPOCH + Duration::from_secs(key as u64);
            touch(&path(folder.path(), key), long_ago).unwrap();
        }
        fetch(&cache, 1, b"unused");
        let used = || fs::metadata(path(folder.path(), 1)).unwrap().modified().unwrap();
        let before = used();
        fetch(&cache, 1, b"unused");
        fetch(&cache, 4, &[0; 100]);
        assert!(used() == before && path(folder.path(), 2).exists(), "upkeep was not due");
        touch(&folder.path().join(STAMP), SystemTime::UNIX_EPOCH).unwrap();
        fs::remove_file(path(folder.path(), 4)).unwrap();
        fetch(&cache, 3, &[0; 100]);
        assert_eq!([1, 2, 3].map(|key| path(folder.path(), key).exists()), [true, false, true]);
        assert!(folder.path().join("notes").exists());
    }

    #[test]
    fn concurrent_writers_never_show_a_reader_half_a_file() {
        let folder = tempfile::tempdir().unwrap();
        let image = vec![7; 1 << 16];
        write(folder.path(), 1, &image).unwrap();
        std::thread::scope(|scope| {
            for _ in 0..2 {
                scope.spawn(|| (0..50).for_each(|_| write(folder.path(), 1, &image).unwrap()));
            }
            (0..100).for_each(|_| assert!(read(folder.path(), 1).is_some_and(|found| found == image)));
        });
    }
}

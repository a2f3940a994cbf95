//! The user's cache folder: the executables that `l1c run` has built, by key, and the standard library's source.
//!
//! An entry is a checksum and then the executable. It appears whole or not at all, and is checked whenever it is
//! read, so concurrent runs need no lock. The cache only saves time: whatever goes wrong with it is a miss.

use std::cmp::Reverse;
use std::fs::{self, DirBuilder, File};
use std::io::{self, Read};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use blake3::Hash;

use super::files::Staged;
use crate::interface::SourceFile;

const MAX_ENTRIES: usize = 128;
const MAX_BYTES: u64 = 128 << 20;

fn folder() -> Option<PathBuf> {
    let chosen = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
    Some(chosen.or_else(|| Some(std::env::home_dir()?.join(".cache")))?.join("l1c"))
}

/// Where debuggers and editors find the standard library's source.
pub fn standard_folder() -> Option<PathBuf> {
    Some(folder()?.join("std"))
}

/// Gives a module of the standard library a real path, by which a debugger can list it.
pub fn place_standard_source(file: &mut SourceFile) {
    let Some(text) = file.embedded_text.as_ref().filter(|text| !text.is_empty()) else { return };
    let path = standard_source(&file.path, text).and_then(|path| path.into_os_string().into_string().ok());
    file.path = path.unwrap_or_else(|| file.path.clone());
}

/// A file that holds the standard module with this name and text.
pub fn standard_source(name: &str, text: &str) -> Option<PathBuf> {
    let folder = standard_folder()?.join(&blake3::hash(text.as_bytes()).to_hex()[..16]);
    let path = folder.join(Path::new(name).file_name()?);
    if !path.exists() {
        let _ = DirBuilder::new().recursive(true).mode(0o700).create(&folder);
        let _ = Staged::new(&path, text.as_bytes(), false).and_then(Staged::commit);
    }
    Some(path)
}

pub struct CacheEntry {
    folder: PathBuf,
    key: Hash,
}

impl CacheEntry {
    /// `None` if the user has no cache folder.
    pub fn new(key: Hash) -> Option<CacheEntry> {
        Some(CacheEntry { folder: folder()?, key })
    }

    pub fn load(&self) -> Option<Vec<u8>> {
        let mut file = File::open(self.path()).ok()?;
        let (mut checksum, mut executable) = ([0; blake3::OUT_LEN], Vec::new());
        file.read_exact(&mut checksum).ok()?;
        file.read_to_end(&mut executable).ok()?;
        let _ = file.set_modified(SystemTime::now());
        (self.checksum(&executable) == checksum).then_some(executable)
    }

    pub fn store(&self, executable: &[u8]) {
        let contents = [self.checksum(executable).as_bytes(), executable].concat();
        let _ = DirBuilder::new().recursive(true).mode(0o700).create(&self.folder);
        let _ = Staged::new(&self.path(), &contents, false).and_then(Staged::commit);
        let _ = self.evict();
    }

    fn path(&self) -> PathBuf {
        self.folder.join(self.key.to_hex().as_str())
    }

    /// It covers the key, so that an entry under another's name counts as damaged.
    fn checksum(&self, executable: &[u8]) -> Hash {
        blake3::keyed_hash(self.key.as_bytes(), executable)
    }

    /// Removes the least recently used entries beyond the bounds.
    fn evict(&self) -> io::Result<()> {
        let describe = |entry: io::Result<fs::DirEntry>| {
            let (metadata, path) = entry.and_then(|entry| Ok((entry.metadata()?, entry.path()))).ok()?;
            metadata.is_file().then_some((Reverse(metadata.modified().ok()?), metadata.len(), path))
        };
        let mut entries: Vec<_> = fs::read_dir(&self.folder)?.filter_map(describe).collect();
        entries.sort();
        let mut total = 0;
        for (index, (_, size, path)) in entries.into_iter().enumerate() {
            total += size;
            if index >= MAX_ENTRIES || total > MAX_BYTES {
                let _ = fs::remove_file(path);
            }
        }
        Ok(())
    }
}

//! Reading inputs, and writing outputs so that each is whole or untouched.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use super::Error;

/// Where an output goes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Destination {
    File(PathBuf),
    /// Back to the caller, who prints it.
    Caller,
}

impl Destination {
    pub fn path(&self) -> Option<&Path> {
        match self {
            Destination::File(path) => Some(path),
            Destination::Caller => None,
        }
    }
}

/// The largest unit, profile or artifact, in bytes.
pub const MAX_FILE_SIZE: usize = 1 << 30;

/// Reads a file, or as much of it as shows that it is longer than `limit`.
pub fn read(path: &Path, limit: usize) -> Result<Vec<u8>, Error> {
    read_at_most(path, limit).map_err(Error::cannot("read", path))
}

/// The same, with the system's own error.
fn read_at_most(path: &Path, limit: usize) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    let mut bytes = Vec::with_capacity(limit.min(file.metadata()?.len() as usize) + 1);
    file.take(limit as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Reads a text file of at most `limit` bytes.
pub fn read_text(path: &Path, limit: usize) -> Result<String, Error> {
    let bytes = read(path, limit)?;
    let text = if bytes.len() > limit {
        Err(io::Error::other(format!("it is larger than {} MiB", limit >> 20)))
    } else {
        String::from_utf8(bytes).map_err(|_| io::Error::other("it is not UTF-8 text"))
    };
    text.map_err(Error::cannot("read", path))
}

/// Tells files apart whatever their names, and also files that do not exist yet.
#[derive(PartialEq)]
enum Identity {
    Existing { device: u64, inode: u64 },
    Planned(PathBuf),
}

impl Identity {
    /// `None` for a device or a pipe, which any number of outputs may share.
    fn of(path: &Path) -> Option<Identity> {
        match fs::metadata(path) {
            Ok(file) => file.is_file().then(|| Identity::Existing { device: file.dev(), inode: file.ino() }),
            Err(_) => Some(Identity::Planned(fs::canonicalize(folder_of(path)).ok()?.join(path.file_name()?))),
        }
    }
}

/// Refuses outputs that would overwrite an input or each other.
pub fn check_distinct<'a>(inputs: impl Iterator<Item = &'a Path>, outputs: &[&'a Path]) -> Result<(), Error> {
    let mut taken: Vec<_> = inputs.map(|path| ("input", path, Identity::of(path))).collect();
    for &output in outputs {
        let identity = Identity::of(output);
        if let Some((role, other, _)) = taken.iter().find(|(.., other)| identity.is_some() && *other == identity) {
            let text = format!("the output `{}` would overwrite the {role} `{}`", output.display(), other.display());
            return Err(Error::usage(text, "give the output another name"));
        }
        taken.push(("output", output, identity));
    }
    Ok(())
}

/// An output that is ready, and that nobody sees before [`commit`](Staged::commit).
pub enum Staged<'a> {
    /// In a temporary file beside the one that it will replace.
    File { temporary: NamedTempFile, path: PathBuf },
    /// For a device or a pipe, which must be written and not replaced.
    Stream { stream: File, path: &'a Path, bytes: &'a [u8] },
}

impl<'a> Staged<'a> {
    pub fn new(path: &'a Path, bytes: &'a [u8], is_executable: bool) -> Result<Staged<'a>, Error> {
        let stage = || {
            let is_descriptor = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"].iter().any(|p| path.starts_with(p));
            if is_descriptor || fs::metadata(path).is_ok_and(|existing| !existing.is_file()) {
                return Ok(Staged::Stream { stream: File::options().append(true).open(path)?, path, bytes });
            }
            let path =
                path.is_symlink().then(|| fs::canonicalize(path).ok()).flatten().unwrap_or_else(|| path.to_owned());
            let mode = if is_executable { 0o777 } else { 0o666 };
            let create = |name: &Path| File::options().write(true).create_new(true).mode(mode).open(name);
            let temporary = tempfile::Builder::new().prefix(".l1c").make_in(folder_of(&path), create)?;
            temporary.as_file().write_all(bytes)?;
            Ok(Staged::File { temporary, path })
        };
        stage().map_err(Error::cannot("write", path))
    }

    pub fn commit(self) -> Result<(), Error> {
        match self {
            Staged::File { temporary, path } => temporary
                .into_temp_path()
                .persist(&path)
                .map_err(|failure| Error::cannot("write", &path)(failure.error)),
            Staged::Stream { mut stream, path, bytes } => match stream.write_all(bytes) {
                Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
                written => written.map_err(Error::cannot("write", path)),
            },
        }
    }
}

/// The current folder by the name that the user's shell has for it, which is what they would remap.
pub fn current_folder() -> Result<PathBuf, Error> {
    let identity = |path: &Path| fs::metadata(path).ok().map(|folder| (folder.dev(), folder.ino()));
    match std::env::var_os("PWD").map(PathBuf::from) {
        Some(named) if named.is_absolute() && identity(&named) == identity(Path::new(".")) => Ok(named),
        _ => std::env::current_dir().map_err(|error| Error::system(format!("cannot find the current folder: {error}"))),
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

//! Writes a file whole or not at all.

use alloc::format;
use alloc::vec::Vec;

use libc::{AT_FDCWD, syscall};

use super::file::{File, links, name_start, remove, status_of, terminated};
use super::{Error, retry};

pub struct Replacement {
    file: File,
    /// The path of a new file, and the one that it is to take. A pipe or device is written as it is.
    rename: Option<[Vec<u8>; 2]>,
}

impl Replacement {
    /// Finds out early whether [`Replacement::begin`] would work, where that can be tried unseen.
    pub fn check(path: &[u8]) -> Result<(), Error> {
        match status_of(path).map(|status| status.st_mode & libc::S_IFMT) {
            Ok(libc::S_IFDIR) => Err(Error(libc::EISDIR)),
            Ok(libc::S_IFREG) | Err(_) => Replacement::begin(path).map(drop),
            Ok(_) => Ok(()),
        }
    }

    pub fn begin(path: &[u8]) -> Result<Replacement, Error> {
        if let Some(file) = File::inherited(path) {
            return Ok(Replacement { file, rename: None });
        }
        let mode = status_of(path).ok().map(|status| status.st_mode);
        if mode.is_some_and(|mode| mode & libc::S_IFMT != libc::S_IFREG) {
            return Ok(Replacement { file: File::append(path)?, rename: None });
        }
        // A link stays a link.
        let target = links(path).last().unwrap_or_default();
        let name = format!(".l1-{}", super::now().as_nanos());
        let temporary = [&target[..name_start(&target)], name.as_bytes()].concat();
        let file = File::open_with(&temporary, libc::O_WRONLY | libc::O_CREAT | libc::O_EXCL)?;
        let replacement = Replacement { file, rename: Some([temporary, target]) };
        if let Some(mode) = mode {
            // SAFETY: `fchmod` takes any numbers.
            retry(|| unsafe { syscall(libc::SYS_fchmod, replacement.file.0, mode & 0o777) })?;
        }
        Ok(replacement)
    }

    pub fn commit(mut self, bytes: &[u8]) -> Result<(), Error> {
        self.file.write_all(bytes)?;
        if let Some([from, to]) = self.rename.as_ref().map(|paths| paths.each_ref().map(|path| terminated(path))) {
            // SAFETY: `fsync` takes any number, and both paths end in a zero byte.
            unsafe {
                retry(|| syscall(libc::SYS_fsync, self.file.0))?;
                retry(|| syscall(libc::SYS_renameat2, AT_FDCWD, from.as_ptr(), AT_FDCWD, to.as_ptr(), 0))?;
            }
            self.rename = None;
        }
        Ok(())
    }
}

impl Drop for Replacement {
    fn drop(&mut self) {
        self.file.close().ok();
        if let Some([temporary, _]) = &self.rename {
            remove(temporary);
        }
    }
}

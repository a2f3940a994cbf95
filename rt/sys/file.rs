//! Open files and pipes.

use alloc::vec::Vec;
use core::ffi::c_int;
use core::mem::{self, MaybeUninit};

use libc::syscall;

use super::{Error, retry};

/// It stays open until [`File::close`] or the end of the process.
pub struct File(pub(super) c_int);

pub const STDIN: File = File(0);
pub const STDOUT: File = File(1);
pub const STDERR: File = File(2);

/// Equal for all the names of one file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct FileId(libc::dev_t, libc::ino_t);

/// What is known of a file that is no pipe or device.
#[derive(Clone, Copy)]
pub struct Regular {
    pub id: FileId,
    pub size: u64,
}

impl File {
    /// Opens a file for reading, without waiting for a named pipe's writer.
    pub fn open(path: &[u8]) -> Result<File, Error> {
        File::open_with(path, libc::O_RDONLY | libc::O_NONBLOCK)
    }

    /// Opens a file for writing and leaves its contents. The flag tells whether the file is new.
    pub fn create(path: &[u8]) -> Result<(File, bool), Error> {
        let flags = libc::O_WRONLY | libc::O_CREAT;
        match File::open_with(path, flags | libc::O_EXCL) {
            Err(Error(libc::EEXIST)) => Ok((File::open_with(path, flags)?, false)),
            created => Ok((created?, true)),
        }
    }

    pub fn append(path: &[u8]) -> Result<File, Error> {
        File::open_with(path, libc::O_WRONLY | libc::O_CREAT | libc::O_APPEND)
    }

    fn open_with(path: &[u8], flags: c_int) -> Result<File, Error> {
        let path = terminated(path);
        // SAFETY: `path` ends in a zero byte.
        let opened = retry(|| unsafe { syscall(libc::SYS_open, path.as_ptr(), flags | libc::O_CLOEXEC, 0o666) });
        File(opened? as c_int).clear_of_standard_streams()
    }

    /// A new file takes the number of a standard stream that is closed, and would get what is meant for that.
    fn clear_of_standard_streams(self) -> Result<File, Error> {
        if self.0 > STDERR.0 {
            return Ok(self);
        }
        // SAFETY: the descriptor is this value's own, and ends with it.
        unsafe {
            let moved = retry(|| libc::fcntl(self.0, libc::F_DUPFD_CLOEXEC, STDERR.0 + 1).into());
            syscall(libc::SYS_close, self.0);
            Ok(File(moved? as c_int))
        }
    }

    /// Gives `None` for a pipe or a device, and an error for a folder.
    pub fn regular(&self) -> Result<Option<Regular>, Error> {
        let mut status = MaybeUninit::<libc::stat>::uninit();
        // SAFETY: `status` is writable.
        retry(|| unsafe { syscall(libc::SYS_fstat, self.0, status.as_mut_ptr()) })?;
        // SAFETY: `fstat` has filled it.
        let libc::stat { st_mode, st_dev, st_ino, st_size, .. } = unsafe { status.assume_init() };
        match st_mode & libc::S_IFMT {
            libc::S_IFDIR => Err(Error(libc::EISDIR)),
            libc::S_IFREG => Ok(Some(Regular { id: FileId(st_dev, st_ino), size: st_size as u64 })),
            _ => Ok(None),
        }
    }

    pub fn is_terminal(&self) -> bool {
        // SAFETY: `isatty` takes any number.
        unsafe { libc::isatty(self.0) == 1 }
    }

    pub fn truncate(&self) -> Result<(), Error> {
        // SAFETY: `ftruncate` takes any numbers.
        retry(|| unsafe { syscall(libc::SYS_ftruncate, self.0, 0u64) }).map(drop)
    }

    /// Whether a read would return at once.
    pub fn is_ready(&self) -> bool {
        poll(&mut [self.event(libc::POLLIN)], 0)
    }

    /// Gives `None` if a pipe has nothing yet, and 0 at the end.
    pub fn read(&self, buffer: &mut [u8]) -> Result<Option<usize>, Error> {
        // SAFETY: `buffer` is writable for its length.
        match retry(|| unsafe { syscall(libc::SYS_read, self.0, buffer.as_mut_ptr(), buffer.len()) }) {
            Err(Error(libc::EAGAIN)) => Ok(None),
            result => result.map(Some),
        }
    }

    pub fn write_all(&self, mut bytes: &[u8]) -> Result<(), Error> {
        while !bytes.is_empty() {
            // SAFETY: `bytes` is readable for its length.
            match retry(|| unsafe { syscall(libc::SYS_write, self.0, bytes.as_ptr(), bytes.len()) }) {
                Err(Error(libc::EAGAIN)) => _ = poll(&mut [self.event(libc::POLLOUT)], FOREVER),
                written => bytes = &bytes[written?..],
            }
        }
        Ok(())
    }

    /// Some file systems tell of a full disk only now. The standard streams stay open, for `extern fn`s.
    pub fn close(&mut self) -> Result<(), Error> {
        // SAFETY: the descriptor is this value's own, and is forgotten here.
        if self.0 > STDERR.0 && unsafe { syscall(libc::SYS_close, mem::replace(&mut self.0, -1)) } != 0 {
            return Err(Error::last());
        }
        Ok(())
    }

    pub(super) fn event(&self, events: i16) -> libc::pollfd {
        libc::pollfd { fd: self.0, events, revents: 0 }
    }
}

pub(super) const FOREVER: c_int = -1;

/// Whether one of the events happens in time.
pub(super) fn poll(events: &mut [libc::pollfd], milliseconds: c_int) -> bool {
    // SAFETY: `events` is writable for its length.
    retry(|| unsafe { syscall(libc::SYS_poll, events.as_mut_ptr(), events.len(), milliseconds) }) != Ok(0)
}

/// Removes a file if it can.
pub fn remove(path: &[u8]) {
    // SAFETY: the path ends in a zero byte.
    unsafe { syscall(libc::SYS_unlink, terminated(path).as_ptr()) };
}

fn terminated(path: &[u8]) -> Vec<u8> {
    [path, b"\0"].concat()
}

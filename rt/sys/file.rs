//! Open files and pipes.

use alloc::vec::Vec;
use core::ffi::c_int;
use core::mem::{self, MaybeUninit};
use core::ptr;
use core::time::Duration;

use libc::{AT_FDCWD, syscall};

use super::{Error, retry};

/// It is closed by [`File::close`] or the end of the process.
pub struct File(pub(super) c_int);

pub const STDIN: File = File(0);
pub const STDOUT: File = File(1);
pub const STDERR: File = File(2);

/// Equal for all the names of one file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct FileId(libc::dev_t, libc::ino_t);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FileKind {
    Regular {
        id: FileId,
        size: u64,
    },
    /// Or a socket.
    Pipe,
    Device,
}

/// What came of opening a path for writing.
pub enum Created {
    New(File),
    /// With its contents as they were.
    Existing(File),
    /// A named pipe that nobody reads yet.
    Unread,
}

impl FileKind {
    pub fn of(path: &[u8]) -> Result<FileKind, Error> {
        FileKind::from_status(&status_of(path)?)
    }

    fn from_status(status: &libc::stat) -> Result<FileKind, Error> {
        match status.st_mode & libc::S_IFMT {
            libc::S_IFDIR => Err(Error(libc::EISDIR)),
            libc::S_IFREG => Ok(FileKind::Regular { id: id(status), size: status.st_size as u64 }),
            libc::S_IFIFO | libc::S_IFSOCK => Ok(FileKind::Pipe),
            _ => Ok(FileKind::Device),
        }
    }

    /// Whether both are one regular file.
    pub fn is_same_file(self, other: FileKind) -> bool {
        matches!((self, other), (FileKind::Regular { id, .. }, FileKind::Regular { id: other, .. }) if id == other)
    }
}

impl File {
    /// Opens a file for reading, without waiting for a named pipe's writer.
    pub fn open(path: &[u8]) -> Result<File, Error> {
        File::open_at_once(path, libc::O_RDONLY)
    }

    /// Opens a file for writing, without waiting for a named pipe's reader.
    pub fn create(path: &[u8]) -> Result<Created, Error> {
        let flags = libc::O_WRONLY | libc::O_CREAT;
        let is_pipe = || status_of(path).is_ok_and(|status| status.st_mode & libc::S_IFMT == libc::S_IFIFO);
        match File::open_with(path, flags | libc::O_EXCL) {
            Err(Error(libc::EEXIST)) => match File::open_at_once(path, flags) {
                Err(Error(libc::ENXIO)) if is_pipe() => Ok(Created::Unread),
                opened => opened.map(Created::Existing),
            },
            created => created.map(Created::New),
        }
    }

    pub fn append(path: &[u8]) -> Result<File, Error> {
        File::open_with(path, libc::O_WRONLY | libc::O_CREAT | libc::O_APPEND)
    }

    /// A copy of the descriptor that a path such as `/dev/stdout` or `/dev/fd/3` stands for. Opening it anew would
    /// lose its position and its mode.
    pub fn inherited(path: &[u8]) -> Option<File> {
        let named = |link: Vec<u8>| {
            let file = File(str::from_utf8(&link[name_start(&link)..]).ok()?.parse().ok()?);
            link_target(&link)?;
            (id(&file.status().ok()?) == id(&status_of(&link).ok()?)).then_some(file)
        };
        links(path).find_map(named)?.duplicate().ok()
    }

    /// A descriptor that is readable from [`File::raise`] until it is read.
    pub(super) fn event() -> Result<File, Error> {
        // SAFETY: `eventfd2` takes any numbers.
        let made = retry(|| unsafe { syscall(libc::SYS_eventfd2, 0, libc::EFD_CLOEXEC | libc::EFD_NONBLOCK) });
        File(made? as c_int).clear_of_standard_streams()
    }

    pub(super) fn raise(&self) {
        self.write_all(&1u64.to_ne_bytes()).ok();
    }

    fn open_at_once(path: &[u8], flags: c_int) -> Result<File, Error> {
        match File::open_with(path, flags | libc::O_NONBLOCK) {
            // Another process holds a lease, and has now been asked to give it up.
            Err(Error(libc::EAGAIN)) => File::open_with(path, flags),
            opened => opened,
        }
    }

    pub(super) fn open_with(path: &[u8], flags: c_int) -> Result<File, Error> {
        let (path, flags) = (terminated(path), flags | libc::O_CLOEXEC | libc::O_NOCTTY);
        // SAFETY: `path` ends in a zero byte.
        let opened = retry(|| unsafe { syscall(libc::SYS_openat, AT_FDCWD, path.as_ptr(), flags, 0o666) });
        File(opened? as c_int).clear_of_standard_streams()
    }

    /// A new file takes the number of a standard stream that is closed, and would get what is meant for that.
    fn clear_of_standard_streams(self) -> Result<File, Error> {
        if self.0 > STDERR.0 {
            return Ok(self);
        }
        let moved = self.duplicate();
        // SAFETY: the descriptor is this value's own, and ends with it.
        unsafe { syscall(libc::SYS_close, self.0) };
        moved
    }

    fn duplicate(&self) -> Result<File, Error> {
        // SAFETY: this command takes any numbers.
        let copy = retry(|| unsafe { syscall(libc::SYS_fcntl, self.0, libc::F_DUPFD_CLOEXEC, STDERR.0 + 1) });
        Ok(File(copy? as c_int))
    }

    /// A folder is an error.
    pub fn kind(&self) -> Result<FileKind, Error> {
        FileKind::from_status(&self.status()?)
    }

    fn status(&self) -> Result<libc::stat, Error> {
        status_at(self.0, b"", libc::AT_EMPTY_PATH)
    }

    pub fn is_terminal(&self) -> bool {
        // SAFETY: `isatty` takes any number.
        unsafe { libc::isatty(self.0) == 1 }
    }

    pub fn truncate(&self) -> Result<(), Error> {
        // SAFETY: `ftruncate` takes any numbers.
        retry(|| unsafe { syscall(libc::SYS_ftruncate, self.0, 0u64) }).map(drop)
    }

    /// Goes back over bytes that have been read.
    pub fn unread(&self, count: u64) -> Result<(), Error> {
        // SAFETY: `lseek` takes any numbers.
        retry(|| unsafe { syscall(libc::SYS_lseek, self.0, -(count as i64), libc::SEEK_CUR) }).map(drop)
    }

    /// Whether a read would return at once.
    pub fn is_ready(&self) -> bool {
        poll(&mut [self.interest(libc::POLLIN)], Some(Duration::ZERO))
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
                Err(Error(libc::EAGAIN)) => _ = poll(&mut [self.interest(libc::POLLOUT)], None),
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

    fn interest(&self, events: i16) -> libc::pollfd {
        libc::pollfd { fd: self.0, events, revents: 0 }
    }
}

/// Waits until one of the files can be read, or the time is up.
pub fn wait_for(files: &[&File], limit: Option<Duration>) {
    poll(&mut files.iter().map(|file| file.interest(libc::POLLIN)).collect::<Vec<_>>(), limit);
}

/// Whether one of the events happens in time.
fn poll(events: &mut [libc::pollfd], limit: Option<Duration>) -> bool {
    let mut limit = limit.map(|time| libc::timespec { tv_sec: time.as_secs() as _, tv_nsec: time.subsec_nanos() as _ });
    let limit = limit.as_mut().map_or(ptr::null_mut(), ptr::from_mut);
    // SAFETY: `events` is writable for its length, and so is the limit if there is one.
    retry(|| unsafe { syscall(libc::SYS_ppoll, events.as_mut_ptr(), events.len(), limit, 0usize, 0usize) }) != Ok(0)
}

/// Removes a file if it can.
pub fn remove(path: &[u8]) {
    // SAFETY: the path ends in a zero byte.
    unsafe { syscall(libc::SYS_unlinkat, AT_FDCWD, terminated(path).as_ptr(), 0) };
}

/// The path, and each that it leads to for as long as the last is a symbolic link.
pub(super) fn links(path: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    const MAX_LINKS: usize = 40;
    let follow = |link: &Vec<u8>| {
        let target = link_target(link)?;
        Some([&link[..if target.starts_with(b"/") { 0 } else { name_start(link) }], &target].concat())
    };
    core::iter::successors(Some(path.to_vec()), follow).take(MAX_LINKS)
}

/// Where a path's last component begins.
pub(super) fn name_start(path: &[u8]) -> usize {
    path.iter().rposition(|&byte| byte == b'/').map_or(0, |slash| slash + 1)
}

fn link_target(path: &[u8]) -> Option<Vec<u8>> {
    let (path, mut target) = (terminated(path), alloc::vec![0u8; libc::PATH_MAX as usize]);
    // SAFETY: `path` ends in a zero byte, and `target` is writable for its length.
    let read = || unsafe { syscall(libc::SYS_readlinkat, AT_FDCWD, path.as_ptr(), target.as_mut_ptr(), target.len()) };
    let length = retry(read).ok()?;
    target.truncate(length);
    Some(target)
}

pub(super) fn status_of(path: &[u8]) -> Result<libc::stat, Error> {
    status_at(AT_FDCWD, path, 0)
}

fn status_at(descriptor: c_int, path: &[u8], flags: c_int) -> Result<libc::stat, Error> {
    let (path, mut status) = (terminated(path), MaybeUninit::<libc::stat>::uninit());
    // SAFETY: `path` ends in a zero byte, and `status` is writable.
    retry(|| unsafe { syscall(libc::SYS_newfstatat, descriptor, path.as_ptr(), status.as_mut_ptr(), flags) })?;
    // SAFETY: the call has filled it.
    Ok(unsafe { status.assume_init() })
}

fn id(status: &libc::stat) -> FileId {
    FileId(status.st_dev, status.st_ino)
}

pub(super) fn terminated(path: &[u8]) -> Vec<u8> {
    [path, b"\0"].concat()
}

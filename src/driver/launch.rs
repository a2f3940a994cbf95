//! Starting the program that was just built. It runs from memory: there is no file to clean up, and none that another
//! run could evict or a `noexec` mount forbid.

use std::convert::Infallible;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use super::Error;

/// Replaces this process with an executable, so that signals and the exit status are the program's own.
pub fn launch(executable: &[u8], name: &OsStr, arguments: &[OsString]) -> Result<Infallible, Error> {
    start(executable, |command| Err(command.arg0(name).args(arguments).exec()))
}

/// Starts an executable whose standard output the caller reads.
pub fn spawn(executable: &[u8], name: &OsStr) -> Result<Child, Error> {
    start(executable, |command| command.arg0(name).stdout(Stdio::piped()).spawn())
}

fn start<T>(executable: &[u8], how: impl FnOnce(&mut Command) -> io::Result<T>) -> Result<T, Error> {
    let start = || {
        // SAFETY: the name is a C string.
        let descriptor = unsafe { libc::memfd_create(c"l1".as_ptr(), 0) };
        if descriptor < 0 {
            return Err(io::Error::last_os_error());
        }
        // SAFETY: the descriptor is open, and nothing else owns it.
        let mut memory = unsafe { File::from_raw_fd(descriptor) };
        memory.write_all(executable)?;
        how(&mut Command::new(format!("/proc/self/fd/{}", memory.as_raw_fd())))
    };
    start().map_err(|error| Error::system(format!("cannot start the program: {error}")))
}

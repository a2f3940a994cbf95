//! Running programs, and what that costs.

use std::ffi::OsStr;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;
use std::{io, mem};

use crate::Outcome;

/// A command that runs in `folder`, with the words of `arguments`.
pub fn command(folder: &Path, program: impl AsRef<OsStr>, arguments: &str) -> Command {
    let mut command = Command::new(program);
    command.current_dir(folder).args(arguments.split_whitespace());
    command
}

fn cannot_run(command: &Command, error: io::Error) -> String {
    format!("cannot run `{}`: {error}", command.get_program().display())
}

/// What a command prints, if it succeeds.
pub fn printed(command: &mut Command) -> Outcome<String> {
    let output = command.output().map_err(|error| cannot_run(command, error))?;
    if !output.status.success() {
        let (program, errors) = (command.get_program().display(), String::from_utf8_lossy(&output.stderr));
        return Err(format!("`{program}` ended with {}: {:.600}", output.status, errors.trim()).into());
    }
    Ok(String::from_utf8(output.stdout)?)
}

/// What a whole process used, with its children. Times are in milliseconds.
#[derive(Clone, Copy)]
pub struct Cost {
    pub wall: f64,
    pub cpu: f64,
    /// In MB. The kernel counts this process's own peak as the least.
    pub memory: f64,
}

/// The least of each cost over several runs: as many as fit in `seconds`, from 1 to 200. The output is thrown away.
pub fn least_cost(command: &mut Command, seconds: f64) -> Outcome<Cost> {
    let start = Instant::now();
    let mut least = cost(command)?;
    for _ in (1..200).take_while(|_| start.elapsed().as_secs_f64() < seconds) {
        let Cost { wall, cpu, memory } = cost(command)?;
        least = Cost { wall: least.wall.min(wall), cpu: least.cpu.min(cpu), memory: least.memory.min(memory) };
    }
    Ok(least)
}

fn cost(command: &mut Command) -> Outcome<Cost> {
    let start = Instant::now();
    let child = command.stdout(Stdio::null()).spawn().map_err(|error| cannot_run(command, error))?.id();
    let mut status = 0;
    // SAFETY: `rusage` is plain data, and `wait4` writes only through the two pointers. std has no call that gives a
    // child's usage.
    let (waited, usage) = unsafe {
        let mut usage: libc::rusage = mem::zeroed();
        (libc::wait4(child as libc::pid_t, &mut status, 0, &mut usage), usage)
    };
    let wall = start.elapsed().as_secs_f64() * 1e3;
    if waited < 0 || status != 0 {
        return Err(format!("{command:?} failed").into());
    }
    let milliseconds = |time: libc::timeval| time.tv_sec as f64 * 1e3 + time.tv_usec as f64 / 1e3;
    let cpu = milliseconds(usage.ru_utime) + milliseconds(usage.ru_stime);
    Ok(Cost { wall, cpu, memory: usage.ru_maxrss as f64 * 1024.0 / 1e6 })
}

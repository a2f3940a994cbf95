//! Running programs, and what that costs.

use std::mem;
use std::process::{Command, Stdio};
use std::time::Instant;

use crate::Outcome;
use crate::process::cannot_run;
pub use crate::process::{command, printed};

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

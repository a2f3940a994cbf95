//! Counts of what a run has done, for its progress, `--stats` and `--keep-going`.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;
use core::time::Duration;

use super::Finished;
use crate::console::{self, Problem, Status, counted};
use crate::descriptor::{Clock, Program, StreamKind};
use crate::stream::Streams;
use crate::sys::{self, STDERR};

/// A shorter run shows no progress.
const LONG_RUN: Duration = Duration::from_millis(500);

pub struct Tally {
    started: Duration,
    /// Bytes in all inputs, if they are files and there is a terminal on which to show progress.
    to_read: Option<u64>,
    read: AtomicU64,
    /// Bytes of records, for each stream.
    written: Vec<AtomicU64>,
    bad_rows: AtomicU64,
    faults: AtomicU64,
}

impl Tally {
    pub(super) fn new(program: &Program, streams: &Streams) -> Tally {
        let size: Option<u64> = streams.inputs.iter().flatten().map(|input| input.size()).sum();
        Tally {
            started: sys::now(),
            to_read: size.filter(|&size| size > 0 && STDERR.is_terminal()),
            read: AtomicU64::new(0),
            written: program.streams.iter().map(|_| AtomicU64::new(0)).collect(),
            bad_rows: AtomicU64::new(0),
            faults: AtomicU64::new(0),
        }
    }

    pub(super) fn add_read(&self, bytes: u64) {
        self.read.fetch_add(bytes, Relaxed);
    }

    pub(super) fn add_written(&self, stream: usize, bytes: usize) {
        self.written[stream].fetch_add(bytes as u64, Relaxed);
    }

    /// Reports a bad row or a faulting step that the run goes on without.
    pub(super) fn skip(&self, problem: Problem) {
        let count = if matches!(problem.status, Status::Fault) { &self.faults } else { &self.bad_rows };
        count.fetch_add(1, Relaxed);
        problem.report();
    }

    pub(super) fn show_progress(&self) {
        if let Some(size) = self.to_read.filter(|_| sys::now() > self.started + LONG_RUN) {
            let read = self.read.load(Relaxed).min(size);
            console::show_progress(&format!("{}% ({} of {} MB)", read * 100 / size, megabytes(read), megabytes(size)));
        }
    }

    pub fn skipped(&self) -> Option<String> {
        let counts = [(self.bad_rows.load(Relaxed), "bad row"), (self.faults.load(Relaxed), "faulting step")];
        let parts: Vec<_> =
            counts.iter().filter(|(count, _)| *count > 0).map(|&(count, noun)| counted(count, noun)).collect();
        (!parts.is_empty()).then(|| format!("error: skipped {}", parts.join(" and ")))
    }

    /// A line for each stream and for each core that counts its own steps, and one for the time.
    pub fn stats(&self, program: &Program, cores: &[Finished]) -> String {
        let time = sys::now() - self.started;
        let line = |title: &str, name: &str, count: u64, noun: &str| {
            let rate = (count as f64 / time.as_secs_f64()) as u64;
            format!("{title} {name}: {}, {rate} {noun}s/s\n", counted(count, noun))
        };
        let mut lines = String::new();
        for Finished { instance, .. } in cores {
            match instance.core.clock {
                Clock::Steps(_) => lines += &line("core", &instance.core.name, instance.steps(), "step"),
                Clock::Per(stream) if program.streams[stream].kind == StreamKind::Input => {
                    lines += &line("input", &program.streams[stream].name, instance.steps(), "record");
                }
                Clock::Per(_) => {}
            }
        }
        for (stream, written) in program.streams.iter().zip(&self.written) {
            let title = match stream.kind {
                StreamKind::Input => continue,
                StreamKind::Channel => "channel",
                StreamKind::Output => "output",
            };
            lines += &line(title, &stream.name, written.load(Relaxed) / stream.size as u64, "record");
        }
        lines + &format!("time: {}.{:06} s", time.as_secs(), time.subsec_micros())
    }
}

fn megabytes(bytes: u64) -> String {
    format!("{}.{}", bytes / 1_000_000, bytes / 100_000 % 10)
}

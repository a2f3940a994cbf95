//! Counts of what a run has done, for its progress, `--stats` and `--keep-going`.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;
use core::time::Duration;

use crate::console::{self, Problem, Status, counted};
use crate::descriptor::{Clock, Program, StreamKind};
use crate::instance::Finished;
use crate::options::streams_of;
use crate::stream::Setting;
use crate::sys::{self, STDERR};

/// A shorter run shows no progress.
const LONG_RUN: Duration = Duration::from_millis(500);

pub struct Tally {
    setting: &'static Setting,
    started: Duration,
    /// Bytes in all inputs, if they are files and there is a terminal on which to show progress.
    to_read: Option<u64>,
    /// Bytes of records, for each stream.
    records: Vec<AtomicU64>,
    bad_rows: AtomicU64,
    faults: AtomicU64,
}

impl Tally {
    pub(super) fn new(setting: &'static Setting, size: Option<u64>) -> Tally {
        Tally {
            setting,
            started: sys::now(),
            to_read: size.filter(|&size| size > 0 && STDERR.is_terminal()),
            records: setting.program.streams.iter().map(|_| AtomicU64::new(0)).collect(),
            bad_rows: AtomicU64::new(0),
            faults: AtomicU64::new(0),
        }
    }

    pub(super) fn add_records(&self, stream: usize, bytes: usize) {
        self.records[stream].fetch_add(bytes as u64, Relaxed);
    }

    /// Reports a bad row or a faulting step that the run goes on without.
    pub(super) fn skip(&self, problem: Problem) {
        let count = if matches!(problem.status, Status::Fault) { &self.faults } else { &self.bad_rows };
        count.fetch_add(1, Relaxed);
        problem.report();
    }

    pub(super) fn show_progress(&self) {
        if let Some(size) = self.to_read.filter(|_| sys::now() > self.started + LONG_RUN) {
            let read = self.setting.bytes_read().min(size);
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
        for Finished { instance, .. } in cores.iter().filter(|core| matches!(core.instance.core.clock, Clock::Steps(_)))
        {
            lines += &line("core", &instance.core.name, instance.steps(), "step");
        }
        for (kind, title) in
            [(StreamKind::Input, "input"), (StreamKind::Channel, "channel"), (StreamKind::Output, "output")]
        {
            for (index, stream) in streams_of(program, kind) {
                lines += &line(title, &stream.name, self.records[index].load(Relaxed) / stream.size as u64, "record");
            }
        }
        lines + &format!("time: {}.{:06} s", time.as_secs(), time.subsec_micros())
    }
}

fn megabytes(bytes: u64) -> String {
    format!("{}.{}", bytes / 1_000_000, bytes / 100_000 % 10)
}

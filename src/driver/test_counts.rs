//! Runs executables of tests, and sums the counts that they end with.

use std::ffi::OsStr;
use std::io::{BufRead, BufReader};

use super::{Error, launch};

#[derive(Default)]
pub struct TestCounts {
    pub passed: u64,
    pub failed: u64,
}

impl TestCounts {
    /// Passes on each of its lines but the last. If C code ends it early, that counts as one more failure.
    pub fn run(&mut self, executable: &[u8], name: &OsStr, mut pass_on: impl FnMut(&[u8])) -> Result<(), Error> {
        let lost = |error| Error::system(format!("cannot follow the tests: {error}"));
        let mut child = launch::spawn(executable, name)?;
        let (mut counts, mut so_far) = (None, (0, 0));
        for line in child.stdout.take().into_iter().flat_map(|output| BufReader::new(output).split(b'\n')) {
            let line = line.map_err(lost)?;
            let has_verdict = |verdict: &[u8]| u64::from(line.starts_with(b"test ") && line.ends_with(verdict));
            so_far = (so_far.0 + has_verdict(b" ... ok"), so_far.1 + has_verdict(b" ... FAILED"));
            counts = parse_counts(&line);
            if counts.is_none() {
                pass_on(&[&line[..], b"\n"].concat());
            }
        }
        let status = child.wait().map_err(lost)?;
        let (passed, failed) = counts.unwrap_or_else(|| {
            pass_on(format!("FAILED: the tests of {} stopped here, with {status}\n", name.display()).as_bytes());
            (so_far.0, so_far.1 + 1)
        });
        *self = TestCounts { passed: self.passed + passed, failed: self.failed + failed };
        Ok(())
    }
}

fn parse_counts(line: &[u8]) -> Option<(u64, u64)> {
    let (passed, failed) = str::from_utf8(line).ok()?.strip_suffix(" failed")?.split_once(" passed, ")?;
    passed.parse().ok().zip(failed.parse().ok())
}

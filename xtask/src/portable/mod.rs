//! `cargo xtask portable`: emitted C under other compilers, under sanitizers and on other processors.
//!
//! For each platform, many programs are linked into one [server](crate::remote). The conformance cases and the
//! fuzzer are its clients.

mod batch;
mod conformance;
mod glue;
mod platform;

use std::path::PathBuf;

pub use batch::{Batch, Program};
use conformance::Case;
pub use platform::{PLATFORMS, Platform};

use crate::{Outcome, root};

#[derive(clap::Args)]
pub struct Options {
    /// Cases, or folders of them [default: tests/conformance]
    cases: Vec<PathBuf>,
    /// Only these platforms
    #[arg(long, value_name = "PLATFORM", value_delimiter = ',', value_parser = Platform::named)]
    on: Vec<&'static Platform>,
}

pub fn run(Options { cases: mut paths, on: mut platforms }: Options) -> Outcome {
    if paths.is_empty() {
        paths.push(root().join("tests/conformance"));
    }
    if platforms.is_empty() {
        platforms.extend(&PLATFORMS);
    }
    let cases = paths.iter().map(|path| Case::find(path)).collect::<Outcome<Vec<_>>>()?;
    let (cases, mut failed) = (Vec::from_iter(cases.into_iter().flatten()), false);
    conformance::run(&cases, &platforms, |platform, failures| {
        failures.iter().for_each(|failure| println!("{}", failure.lines().take(12).collect::<Vec<_>>().join("\n")));
        println!("{:12}{} passed, {} failed", platform.name, cases.len() - failures.len(), failures.len());
        failed |= !failures.is_empty();
    })?;
    if failed || cases.is_empty() { Err("not every case gives its result through C".into()) } else { Ok(()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each platform gets its own few cases.
    #[test]
    fn a_sample_of_the_conformance_cases_agrees() {
        const EACH: usize = 5;
        let mut cases = Case::find(&root().join("tests/conformance")).unwrap();
        fastrand::Rng::with_seed(1).shuffle(&mut cases);
        assert!(cases.len() >= EACH * PLATFORMS.len());
        for (sample, platform) in cases.chunks(EACH).zip(&PLATFORMS) {
            let report = |platform: &Platform, failures: Vec<_>| {
                assert!(failures.is_empty(), "{}: {failures:#?}", platform.name)
            };
            conformance::run(sample, &[platform], report).unwrap();
        }
    }
}

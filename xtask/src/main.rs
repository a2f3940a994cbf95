//! Chores of the project: `cargo xtask --help`.

mod bench;
mod coverage;
mod dist;
mod fuzz;
mod math;
mod mutants;
mod portable;
mod process;
mod reference;
mod test;
mod vscode;

use std::path::Path;
use std::process::ExitCode;

use clap::Parser;

pub type Outcome<T = ()> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

#[derive(Parser)]
enum Task {
    /// Install the tools that the tests need, then run them all.
    Test(test::Options),
    /// Time generated code, the compiler and executables beside their peers.
    Bench(bench::Options),
    /// Compare the interpreter and native code on generated programs, or feed the parsers damaged text.
    Fuzz(fuzz::Options),
    /// Run the conformance cases through `--emit c`, under sanitizers and on other processors.
    Portable(portable::Options),
    /// Measure how much of the optimiser and the back end the fuzzer reaches.
    Coverage(coverage::Options),
    /// Plant mistakes in the passes, and list those that the fuzzer misses.
    Mutants(mutants::Options),
    /// Measure the error and the speed of `std.math`.
    Math(math::Options),
    /// Write the standard library's page of the manual.
    Reference,
    /// Build the extension for VS Code.
    Vscode,
    /// Make a release tarball.
    Dist(dist::Options),
}

/// The project's top folder.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the project")
}

fn main() -> ExitCode {
    let outcome = match Task::parse() {
        Task::Test(options) => test::run(options),
        Task::Bench(options) => process::ensure_optimised().and_then(|()| bench::run(options)),
        Task::Fuzz(options) => process::ensure_optimised().and_then(|()| fuzz::run(options)),
        Task::Portable(options) => portable::run(options),
        Task::Coverage(options) => coverage::run(options),
        Task::Mutants(options) => mutants::run(options),
        Task::Math(options) => math::run(&options),
        Task::Reference => reference::run(),
        Task::Vscode => vscode::run(),
        Task::Dist(options) => dist::run(options),
    };
    outcome.map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

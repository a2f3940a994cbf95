//! Chores of the project: `cargo xtask --help`.

mod bench;
mod coverage;
mod cross;
mod dist;
mod fuzz;
mod math;
mod mutants;
mod portable;
mod process;
mod reference;
mod remote;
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
    /// Provide Rust's library for the other targets, so that the next build of l1c has their runtimes.
    Sysroot,
    /// Build l1c for another processor, and check under qemu that it does what this one does.
    Hosted(cross::hosted::Options),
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
        Task::Portable(options) => process::ensure_optimised().and_then(|()| portable::run(options)),
        Task::Sysroot => cross::sysroot::provide_for_runtimes(true),
        Task::Hosted(options) => cross::hosted::run(&options),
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

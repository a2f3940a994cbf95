//! `cargo xtask test`: from a fresh checkout to a full run of the tests.

mod tools;

pub use tools::provide_python;

use crate::Outcome;
use crate::cross::sysroot;
use crate::process::{cargo, run_to_success};

#[derive(clap::Args)]
pub struct Options {
    /// Name missing tools, and do not install them
    #[arg(long)]
    no_install: bool,
    /// Also provide the tools that `.ci/run` lints with
    #[arg(long)]
    with_linters: bool,
    /// Arguments for `cargo test`, such as a filter
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<String>,
}

pub fn run(options: Options) -> Outcome {
    let linters = if options.with_linters { tools::FOR_LINTS } else { &[] };
    tools::provide(&[tools::FOR_TESTS, linters].concat(), !options.no_install)?;
    provide_python(!options.no_install)?;
    sysroot::provide_for_runtimes(!options.no_install)?;
    run_to_success(cargo("test").args(["--workspace", "--no-fail-fast"]).args(options.arguments))
}

//! Running cargo and other programs.

use std::env;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use crate::{Outcome, root};

/// The cargo that started this task.
pub fn plain_cargo() -> Command {
    Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()))
}

/// Cargo on this project, wherever the current folder is.
pub fn cargo(subcommand: &str) -> Command {
    let mut cargo = plain_cargo();
    cargo.args([subcommand, "--manifest-path"]).arg(root().join("Cargo.toml"));
    cargo
}

pub fn run_to_success(command: &mut Command) -> Outcome {
    let program = command.get_program().display().to_string();
    let status = command.status().map_err(|error| format!("cannot run `{program}`: {error}"))?;
    if status.success() { Ok(()) } else { Err(format!("`{program}` ended with {status}").into()) }
}

/// Builds `l1c` as it is released, and gives its path.
pub fn release_compiler() -> Outcome<PathBuf> {
    let arguments = ["--release", "--bin", "l1c", "--message-format", "json-render-diagnostics"];
    let built = cargo("build").args(arguments).stderr(Stdio::inherit()).output()?;
    let messages = serde_json::Deserializer::from_slice(&built.stdout).into_iter::<serde_json::Value>();
    let executable = messages.flatten().find_map(|message| message["executable"].as_str().map(PathBuf::from));
    executable.filter(|_| built.status.success()).ok_or_else(|| "the release build failed".into())
}

/// In a debug build, starts the same task again in a release build. The alias itself builds in debug mode, so that
/// running the tests does not wait for a release build. With `XTASK_UNOPTIMISED` set, a short task need not either.
pub fn ensure_optimised() -> Outcome {
    if !cfg!(debug_assertions) || env::var_os("XTASK_UNOPTIMISED").is_some() {
        return Ok(());
    }
    Err(cargo("run").args(["--release", "--package", "xtask", "--"]).args(env::args_os().skip(1)).exec().into())
}

//! Running cargo and other programs.

use std::ffi::OsStr;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, io};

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

/// A command that runs in `folder`, with the words of `arguments`.
pub fn command(folder: &Path, program: impl AsRef<OsStr>, arguments: &str) -> Command {
    let mut command = Command::new(program);
    command.current_dir(folder).args(arguments.split_whitespace());
    command
}

pub fn is_on_path(tool: &str) -> bool {
    env::split_paths(&env::var_os("PATH").unwrap_or_default()).any(|folder| folder.join(tool).exists())
}

pub fn cannot_run(command: &Command, error: io::Error) -> String {
    format!("cannot run `{}`: {error}", command.get_program().display())
}

/// What a command prints, if it succeeds.
pub fn printed(command: &mut Command) -> Outcome<String> {
    let output = command.output().map_err(|error| cannot_run(command, error))?;
    if !output.status.success() {
        let (program, errors) = (command.get_program().display(), String::from_utf8_lossy(&output.stderr));
        return Err(format!("`{program}` ended with {}: {:.1200}", output.status, errors.trim()).into());
    }
    Ok(String::from_utf8(output.stdout)?)
}

pub fn run_to_success(command: &mut Command) -> Outcome {
    let status = command.status().map_err(|error| cannot_run(command, error))?;
    let program = command.get_program().display();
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

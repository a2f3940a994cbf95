//! Builds of the fuzzer for measuring it. They are optimised a little, and share the debug build's dependencies.

use std::path::Path;
use std::process::{Command, Stdio};

use crate::process::plain_cargo;
use crate::{Outcome, root};

/// A build of the `xtask` of the project in that folder, with its messages in JSON.
pub fn cargo(project: &Path) -> Command {
    let mut cargo = plain_cargo();
    cargo.current_dir(project).args(["build", "--package", "xtask", "--message-format", "json"]);
    cargo.arg("--target-dir").arg(root().join("target"));
    for package in ["l1c", "xtask"] {
        for setting in ["opt-level=1", "debug=false", "debug-assertions=false"] {
            cargo.args(["--config", &format!("profile.dev.package.{package}.{setting}")]);
        }
    }
    cargo
}

pub fn messages(cargo: &mut Command) -> Outcome<Vec<serde_json::Value>> {
    let printed = cargo.stderr(Stdio::inherit()).output()?.stdout;
    Ok(serde_json::Deserializer::from_slice(&printed).into_iter().flatten().collect())
}

/// Runs a build, and copies the fuzzer to where no other build replaces it.
pub fn build(cargo: &mut Command, fuzzer: &Path) -> Outcome {
    let messages = messages(cargo)?;
    let Some(executable) = messages.iter().find_map(|message| message["executable"].as_str()) else {
        let errors: String = messages.iter().filter_map(|message| message["message"]["rendered"].as_str()).collect();
        return Err(format!("the fuzzer does not build\n{errors}").into());
    };
    std::fs::copy(executable, fuzzer)?;
    Ok(())
}

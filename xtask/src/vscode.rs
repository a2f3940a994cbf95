//! `cargo xtask vscode`: the extension for VS Code, as `target/vscode/l1.vsix`.

use std::fs;
use std::process::Command;

use crate::process::run_to_success;
use crate::{Outcome, root};

pub fn run() -> Outcome {
    // It is built in a copy, which keeps npm's files out of the project.
    let folder = root().join("target/vscode");
    fs::create_dir_all(&folder)?;
    for entry in fs::read_dir(root().join("xtask/vscode"))? {
        let entry = entry?;
        fs::copy(entry.path(), folder.join(entry.file_name()))?;
    }
    fs::copy(root().join("docs/l1.tmLanguage.json"), folder.join("l1.tmLanguage.json"))?;
    let npm = |arguments: &[&str]| run_to_success(Command::new("npm").args(arguments).current_dir(&folder));
    npm(&["install", "--no-audit", "--no-fund", "--ignore-scripts"])?;
    npm(&["run", "check"])?;
    npm(&["run", "bundle"])?;
    npm(&["run", "package", "--", "--out", "l1.vsix"])?;
    println!("{}", folder.join("l1.vsix").display());
    Ok(())
}

//! Tries the two ways to install with cargo. Each must give an `l1c` that outlives its checkout and build folder.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::process::{plain_cargo, run_to_success};
use crate::{Outcome, root};

pub fn check(version: &str) -> Outcome {
    let scratch = tempfile::tempdir()?;
    let (work, installs) =
        (scratch.path().join("work"), ["from-git", "from-package"].map(|way| scratch.path().join(way)));
    let checkout = work.join("checkout");
    run_to_success(Command::new("git").args(["clone", "--quiet"]).arg(root()).arg(&checkout))?;
    let cargo = |arguments: &[&str]| {
        let mut cargo = plain_cargo();
        cargo.current_dir(&checkout).args(arguments).arg("--target-dir").arg(work.join("target"));
        cargo
    };

    let url = format!("file://{}", checkout.display());
    run_to_success(cargo(&["install", "--git", &url, "l1c"]).arg("--root").arg(&installs[0]))?;

    run_to_success(&mut cargo(&["package", "--no-verify"]))?;
    run_to_success(
        Command::new("tar").current_dir(&work).args(["-xf", &format!("target/package/l1c-{version}.crate")]),
    )?;
    run_to_success(cargo(&["install", "--path", &format!("../l1c-{version}")]).arg("--root").arg(&installs[1]))?;

    fs::remove_dir_all(work)?;
    installs.iter().try_for_each(|prefix| try_out(prefix))
}

/// Compiles and runs an example with the `l1c` that is installed in a prefix.
pub fn try_out(prefix: &Path) -> Outcome {
    let mut l1c = Command::new(prefix.join("bin/l1c"));
    let ran = l1c.arg(root().join("examples/product.l1")).arg("--no-cache").output()?;
    if String::from_utf8_lossy(&ran.stdout).contains("[21, 42, 63, 84]") {
        return Ok(());
    }
    Err(format!("the l1c in {} does not work: {}", prefix.display(), String::from_utf8_lossy(&ran.stderr)).into())
}

//! `cargo xtask coverage`: the lines of the compiler that a run of the fuzzer reaches.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Command, Stdio};

use crate::fuzz::special_build;
use crate::process::run_to_success;
use crate::{Outcome, root};

/// The folders that the fuzzer is meant to cover.
const MEASURED: [&str; 4] = ["src/emit", "src/opt", "src/backend", "src/x64"];

/// Instruments the project's own crates, so that its dependencies need no new build.
const WRAPPER: &str = r#"#!/bin/sh
case " $* " in *" --crate-name l1c "* | *" --crate-name xtask "*) exec "$@" -C instrument-coverage ;; esac
exec "$@"
"#;

#[derive(clap::Args)]
pub struct Options {
    /// Arguments for `cargo xtask fuzz`
    #[arg(last = true, default_values = ["--count", "3000"])]
    fuzz: Vec<String>,
}

pub fn run(options: Options) -> Outcome {
    let folder = root().join("target/coverage");
    let (wrapper, counts, profile) = (folder.join("wrapper"), folder.join("counts"), folder.join("fuzz.profdata"));
    fs::create_dir_all(&counts)?;
    fs::write(&wrapper, WRAPPER)?;
    fs::set_permissions(&wrapper, fs::Permissions::from_mode(0o755))?;
    let fuzzer = folder.join("fuzzer");
    special_build::build(special_build::cargo(root()).env("RUSTC_WORKSPACE_WRAPPER", wrapper), &fuzzer)?;

    // Findings are printed, and do not spoil the measurement.
    Command::new(&fuzzer)
        .arg("fuzz")
        .args(options.fuzz)
        .env("LLVM_PROFILE_FILE", counts.join("%m.profraw"))
        .status()?;
    run_to_success(Command::new("llvm-profdata-19").args(["merge", "--output"]).arg(&profile).arg(&counts))?;
    fs::remove_dir_all(counts)?;
    let mut export = Command::new("llvm-cov-19");
    export.args(["export", "--format=lcov", "--skip-functions", "--instr-profile"]).arg(profile).arg(fuzzer);
    let tracefile = String::from_utf8(export.stderr(Stdio::inherit()).output()?.stdout)?;

    let (mut totals, mut missed) = (BTreeMap::<&Path, [usize; 2]>::new(), String::new());
    for (path, lines) in files(&tracefile) {
        let Ok(own) = path.strip_prefix(root()) else { continue };
        let Some(measured) = MEASURED.into_iter().find(|measured| own.starts_with(measured)) else { continue };
        let source = fs::read_to_string(path)?;
        let text: Vec<_> = source.lines().collect();
        for &(line, is_reached) in &lines {
            totals.entry(measured.as_ref()).or_default()[usize::from(is_reached)] += 1;
            if !is_reached {
                writeln!(missed, "{}:{line}: {}", own.display(), text[line - 1].trim())?;
            }
        }
    }
    if totals.is_empty() {
        return Err("`llvm-cov-19` found no counts".into());
    }
    for (folder, [not_reached, reached]) in totals {
        let (all, folder) = (reached + not_reached, folder.display());
        println!("{folder:12} {reached:6} of {all:6} lines, {:5.1}%", 100.0 * reached as f64 / all as f64);
    }
    fs::write(folder.join("missed.txt"), missed)?;
    println!("the other lines are in target/coverage/missed.txt");
    Ok(())
}

/// Each file of an lcov tracefile, with its lines of code and whether they ran.
fn files(tracefile: &str) -> impl Iterator<Item = (&Path, Vec<(usize, bool)>)> {
    let line = |entry: &str| {
        let (number, count) = entry.strip_prefix("DA:")?.split_once(',')?;
        Some((number.parse().ok()?, count != "0"))
    };
    tracefile.split("SF:").filter_map(move |record| {
        let (path, entries) = record.split_once('\n')?;
        Some((Path::new(path), entries.lines().filter_map(line).collect()))
    })
}

//! `cargo xtask dist`: a tarball that unpacks into a prefix such as `/usr/local`.

mod install;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use clap_complete::Shell;

use crate::cross::sysroot;
use crate::process::{release_compiler, run_to_success};
use crate::{Outcome, root};

#[derive(clap::Args)]
pub struct Options {
    /// The folder to put the tarball in [default: target/dist]
    #[arg(long, value_name = "FOLDER")]
    out_dir: Option<PathBuf>,
    /// Also install the last commit from git and from `cargo package`, and try both
    #[arg(long)]
    check_install: bool,
}

const COMPLETIONS: [(Shell, &str); 3] = [
    (Shell::Bash, "share/bash-completion/completions"),
    (Shell::Zsh, "share/zsh/site-functions"),
    (Shell::Fish, "share/fish/vendor_completions.d"),
];

pub fn run(options: Options) -> Outcome {
    let grammar = l1c::cli::grammar();
    let version = grammar.get_version().and_then(|version| version.split(' ').next()).ok_or("l1c has no version")?;
    let name = format!("l1c-{version}-{}-linux", std::env::consts::ARCH);
    let scratch = tempfile::tempdir()?;
    let prefix = scratch.path().join(&name);

    sysroot::provide_for_runtimes(true)?;
    fs::copy(release_compiler()?, folder(&prefix, "bin")?.join("l1c"))?;
    install::try_out(&prefix)?;
    write_help(&prefix)?;
    let documents = ["README.md", "CHANGELOG.md", "docs", "examples"].map(|path| root().join(path));
    run_to_success(Command::new("cp").arg("-R").args(documents).arg(folder(&prefix, "share/doc/l1c")?))?;

    let out_dir = options.out_dir.unwrap_or_else(|| root().join("target/dist"));
    fs::create_dir_all(&out_dir)?;
    let tarball = out_dir.join(format!("{name}.tar.gz"));
    let mut tar = Command::new("tar");
    tar.args(["--create", "--gzip", "--sort=name", "--owner=0", "--group=0", "--numeric-owner", "--exclude=target"]);
    run_to_success(tar.arg("--file").arg(&tarball).arg("--directory").arg(scratch.path()).arg(name))?;
    println!("{}", tarball.display());
    if options.check_install { install::check(version) } else { Ok(()) }
}

/// The manual pages and the shell completions.
fn write_help(prefix: &Path) -> Outcome {
    clap_mangen::generate_to(l1c::cli::grammar(), folder(prefix, "share/man/man1")?)?;
    for (shell, place) in COMPLETIONS {
        clap_complete::generate_to(shell, &mut l1c::cli::grammar(), "l1c", folder(prefix, place)?)?;
    }
    Ok(())
}

fn folder(prefix: &Path, path: &str) -> Outcome<PathBuf> {
    let folder = prefix.join(path);
    fs::create_dir_all(&folder)?;
    Ok(folder)
}

#[test]
fn help_covers_every_command_and_shell() {
    let prefix = tempfile::tempdir().unwrap();
    write_help(prefix.path()).unwrap();
    let read = |path: &str| fs::read_to_string(prefix.path().join(path)).unwrap();
    assert!(read("share/man/man1/l1c.1").contains("inspect"));
    assert!(read("share/man/man1/l1c-build.1").contains(r"\-\-target\-cpu"));
    for ((_, place), file) in COMPLETIONS.iter().zip(["l1c.bash", "_l1c", "l1c.fish"]) {
        assert!(read(&format!("{place}/{file}")).contains("x86-64-v3"));
    }
}

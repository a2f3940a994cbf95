//! Rust's library for a target that the toolchain lacks, compiled from its source into a sysroot of our own.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;

use l1c::target::Architecture;
use tempfile::TempDir;

use crate::process::{command, is_on_path, plain_cargo, printed, run_to_success};
use crate::{Outcome, root};

const SOURCE: &str = "lib/rustlib/src/rust/library";

/// How much of the library is needed.
#[derive(Clone, Copy)]
pub enum Library {
    /// For the runtime.
    Alloc,
    /// For the compiler.
    Std,
}

/// Makes sure that the next build of the compiler can embed every runtime.
pub fn provide_for_runtimes(may_install: bool) -> Outcome {
    let sysroot = std::env::var_os("L1C_SYSROOT").map_or_else(|| root().join("target/sysroot"), PathBuf::from);
    let wanted = missing(super::others(), &sysroot)?;
    if wanted.is_empty() {
        return Ok(());
    }
    if !may_install {
        let triples = Vec::from_iter(wanted.iter().map(|architecture| architecture.triple())).join(" ");
        return Err(format!("the tests need `rustup target add {triples}`").into());
    }
    provide(&wanted, Library::Alloc, &sysroot)?;
    // The script could not watch a sysroot that was not there.
    Ok(File::open(root().join("build.rs"))?.set_modified(SystemTime::now())?)
}

/// The architectures whose library is neither in the toolchain nor in that sysroot.
pub fn missing(architectures: impl IntoIterator<Item = Architecture>, sysroot: &Path) -> Outcome<Vec<Architecture>> {
    let (toolchain, version) = (PathBuf::from(rustc("--print sysroot")?), rustc("--version")?);
    let is_there = |triple: &str| {
        folder_of(triple, &toolchain).join("lib").is_dir()
            || fs::read_to_string(folder_of(triple, sysroot).join("version")).is_ok_and(|own| own == version)
    };
    Ok(architectures.into_iter().filter(|architecture| !is_there(architecture.triple())).collect())
}

/// Compiles the library where its source can be had, which leaves the toolchain as it is, and otherwise asks rustup.
pub fn provide(architectures: &[Architecture], library: Library, sysroot: &Path) -> Outcome {
    let triples = Vec::from_iter(architectures.iter().map(|architecture| architecture.triple()));
    let scratch = TempDir::new()?;
    let Some(source) = source(scratch.path())? else {
        return run_to_success(Command::new("rustup").args(["target", "add"]).args(triples));
    };
    let mut cargo = plain_cargo();
    cargo.args(["build", "--quiet", "--release", "--locked", "--manifest-path"]).arg(source.join("Cargo.toml"));
    cargo.args(match library {
        Library::Alloc => ["--package", "alloc"].as_slice(),
        Library::Std => &["--package", "std", "--features", "panic-unwind"],
    });
    cargo.args(triples.iter().map(|triple| format!("--target={triple}"))).arg("--target-dir").arg(scratch.path());
    cargo.args(architectures.iter().map(|&architecture| super::cargo_linker(architecture)));
    cargo.env("RUSTC_BOOTSTRAP", "1").env("RUSTFLAGS", "-Zforce-unstable-if-unmarked -Cembed-bitcode=yes");
    run_to_success(&mut cargo)?;

    for triple in triples {
        let folder = folder_of(triple, sysroot);
        fs::remove_dir_all(&folder).ok();
        fs::create_dir_all(folder.join("lib"))?;
        for entry in fs::read_dir(scratch.path().join(triple).join("release/deps"))? {
            let entry = entry?;
            if entry.path().extension().is_some_and(|extension| extension == "rlib") {
                fs::copy(entry.path(), folder.join("lib").join(entry.file_name()))?;
            }
        }
        fs::write(folder.join("version"), rustc("--version")?)?;
    }
    Ok(())
}

/// The toolchain's own `rust-src`, or conda-forge's of the same version.
fn source(scratch: &Path) -> Outcome<Option<PathBuf>> {
    let own = Path::new(&rustc("--print sysroot")?).join(SOURCE);
    if own.is_dir() || !is_on_path("micromamba") {
        return Ok(own.is_dir().then_some(own));
    }
    let version = rustc("--version")?;
    let package = format!("rust-src={}", version.split(' ').nth(1).ok_or("rustc has no version")?);
    let mut create = command(scratch, "micromamba", "create --quiet --yes --channel conda-forge --prefix ./source");
    printed(create.arg(package))?;
    Ok(Some(scratch.join("source").join(SOURCE)))
}

fn folder_of(triple: &str, sysroot: &Path) -> PathBuf {
    sysroot.join("lib/rustlib").join(triple)
}

fn rustc(arguments: &str) -> Outcome<String> {
    Ok(printed(&mut command(root(), "rustc", arguments))?.trim_end().to_owned())
}

//! `cargo xtask hosted`: an unoptimised `l1c` for another processor, run under qemu beside this one.

use std::fs;
use std::path::{Path, PathBuf};

use l1c::target::Architecture;
use l1c::{Build, Emit};
use tempfile::TempDir;

use super::sysroot::{self, Library};
use super::{cargo_linker, named, qemu, tool};
use crate::process::{cargo, command, printed, run_to_success};
use crate::{Outcome, root};

#[derive(clap::Args)]
pub struct Options {
    /// The processor that the compiler is to run on
    #[arg(long, default_value = "aarch64", value_parser = named)]
    on: Architecture,
    /// The programs whose objects to compare [default: those in examples]
    programs: Vec<PathBuf>,
}

pub fn run(&Options { on: host, ref programs }: &Options) -> Outcome {
    let (l1c, scratch, (emulator, arguments)) = (build(host)?, TempDir::new()?, qemu(host));
    let emulated = |program: &Path| {
        let mut qemu = command(Path::new("."), &emulator, &arguments);
        qemu.arg(program);
        qemu
    };

    // No option names the target, which must be the compiler's own machine.
    let executable = scratch.path().join("product");
    let mut compile = emulated(&l1c);
    compile.arg("build").arg(root().join("examples/product.l1")).arg("-o").arg(&executable);
    printed(compile.env("CC", tool(host, "gcc")))?;
    let report = printed(&mut emulated(&executable))?;
    if !report.contains("[21, 42, 63, 84]") {
        return Err(format!("the executable that it built prints:\n{report}").into());
    }
    println!("l1c on {} builds an executable that runs there", host.name());

    let examples = ["product", "cruise", "latency", "overheat"].map(|name| root().join(format!("examples/{name}.l1")));
    let [ours, theirs] = ["ours.o", "theirs.o"].map(|name| scratch.path().join(name));
    for program in if programs.is_empty() { &examples[..] } else { programs } {
        for triple in Architecture::ALL.map(Architecture::triple) {
            Build::new(program).target(triple)?.compile(Emit::Obj, &ours)?;
            printed(emulated(&l1c).args(["build", "-c", "--target", triple, "-o"]).arg(&theirs).arg(program))?;
            if fs::read(&ours)? != fs::read(&theirs)? {
                return Err(format!("the objects of {} for {triple} differ", program.display()).into());
            }
        }
        println!("{}: the same bytes for every target", program.display());
    }
    Ok(())
}

/// Gives the compiler's path.
fn build(host: Architecture) -> Outcome<PathBuf> {
    let (triple, folder) = (host.triple(), root().join("target/hosted"));
    let sysroot = folder.join("sysroot");
    if !sysroot::missing([host], &sysroot)?.is_empty() {
        sysroot::provide(&[host], Library::Std, &sysroot)?;
    }
    let mut cargo = cargo("build");
    cargo.args(["--bin", "l1c", "--target", triple, "--target-dir"]).arg(&folder).env("L1C_SYSROOT", &sysroot);
    let quick = ["profile.dev.package.'*'.opt-level=0", "profile.dev.debug=false", "profile.dev.incremental=false"];
    cargo.args(quick.map(|setting| format!("--config={setting}"))).arg(cargo_linker(host));
    if sysroot.exists() {
        cargo.env("CARGO_ENCODED_RUSTFLAGS", format!("--sysroot={}", sysroot.display()));
    }
    run_to_success(&mut cargo)?;
    Ok(folder.join(triple).join("debug/l1c"))
}

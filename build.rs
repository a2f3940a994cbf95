//! Builds `rt/` into one object for each target, which the compiler embeds, and gives this build an identity.
//!
//! `rt/` has no manifest, because packaging drops folders that have one. This script writes one, with the crates
//! that `Cargo.toml` lists for the runtime, and runs a nested cargo. An object is kept under a hash of its inputs, in
//! `OUT_DIR` or in the folder that `L1C_RUNTIME_CACHE` names, which any number of checkouts can share.
//!
//! The compiler's own processor always gets a runtime. Another gets one if Rust's library for it is in the toolchain,
//! or in the sysroot that `L1C_SYSROOT` names, and otherwise an empty file.

use std::error::Error;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, io};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Paths from the package's root, with their contents.
type Files = Vec<(PathBuf, Vec<u8>)>;

/// A processor, as `target_arch` names it, its triple, and the least that every program for it needs anyway.
const TARGETS: [(&str, &str, &str); 3] = [
    ("x86_64", "x86_64-unknown-linux-gnu", "x86-64-v2"),
    ("aarch64", "aarch64-unknown-linux-gnu", "generic"),
    ("riscv64", "riscv64gc-unknown-linux-gnu", "generic-rv64"),
];

/// What makes one small object of the compiled runtime, in the words of `ld`.
const MERGE: &str = "-S,-X,--gc-sections,-u,main,-u,l1_on_fault,-u,l1_test_request";

/// How to build for one target.
struct Tools {
    triple: &'static str,
    cpu: &'static str,
    /// Where Rust's library for it is.
    sysroot: PathBuf,
    /// A linker that makes a relocatable object.
    merge: Command,
}

/// The profile has a name of its own, so that no setting meant for the compiler reaches it.
const MANIFEST: &str = r#"
[package]
name = "l1rt"
edition = "2024"

[lib]
path = "rt/lib.rs"
crate-type = ["staticlib"]

[workspace]

[profile.runtime]
inherits = "release"
opt-level = 3
lto = "fat"
codegen-units = 1
panic = "abort"
debug = false
incremental = false

[profile.runtime.build-override]
opt-level = 0

[dependencies]
# The compiler has it with `std`.
serde = { version = "1", default-features = false, features = ["alloc", "derive"] }
"#;

fn main() -> Result<()> {
    for input in ["src", "rt", "Cargo.toml", "Cargo.lock"] {
        println!("cargo::rerun-if-changed={input}");
    }
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let cache = env::var_os("L1C_RUNTIME_CACHE").map_or_else(|| out.join("runtime"), PathBuf::from);

    let mut runtime = files_under(Path::new("rt"))?;
    runtime.push(("Cargo.toml".into(), manifest()?.into_bytes()));
    runtime.push(("Cargo.lock".into(), fs::read("Cargo.lock")?));
    let version = rustc(&["--version"])?;
    let key = hash((&runtime, &version, include_str!("build.rs")));
    for (processor, triple, cpu) in TARGETS {
        let (object, embedded) = (cache.join(format!("{key:016x}-{processor}.o")), out.join(format!("{processor}.o")));
        let Some(tools) = tools(processor, triple, cpu, &version)? else {
            fs::write(embedded, [])?;
            continue;
        };
        if !object.exists() {
            build(&runtime, tools, &cache.join("package"), &object)?;
        }
        fs::copy(&object, embedded)?;
    }

    // Objects record it, so it does not depend on the host or on which runtimes there are.
    println!("cargo::rustc-env=L1C_BUILD_ID={:016x}", hash((key, files_under(Path::new("src"))?)));
    Ok(())
}

/// `None` if this machine cannot build for a target that is not the compiler's own.
fn tools(processor: &str, triple: &'static str, cpu: &'static str, version: &str) -> Result<Option<Tools>> {
    let toolchain = PathBuf::from(rustc(&["--print", "sysroot"])?);
    let rustlib = toolchain.join("lib/rustlib");
    watch(&rustlib.join("components"));
    let is_installed = rustlib.join(triple).join("lib").is_dir();
    let sysroot = if is_installed { Some(toolchain.clone()) } else { other_sysroot(triple, version) };

    if env::var("CARGO_CFG_TARGET_ARCH")? == processor {
        let mut merge = Command::new(env::var_os("RUSTC_LINKER").unwrap_or("cc".into()));
        merge.args(["-r", "-nostdlib", &format!("-Wl,{MERGE}")]);
        return Ok(Some(Tools { triple, cpu, sysroot: sysroot.unwrap_or(toolchain), merge }));
    }
    // The toolchain's own linker knows every processor, so no C compiler for the target is needed yet.
    let lld = rustlib.join(env::var("HOST")?).join("bin/rust-lld");
    let mut merge = Command::new(&lld);
    merge.args(["-flavor", "gnu", "-r"]).args(MERGE.split(','));
    Ok(sysroot.filter(|_| lld.exists()).map(|sysroot| Tools { triple, cpu, sysroot, merge }))
}

/// The one that `cargo xtask sysroot` fills, if this very `rustc` has compiled the target's library there.
fn other_sysroot(triple: &str, version: &str) -> Option<PathBuf> {
    println!("cargo::rerun-if-env-changed=L1C_SYSROOT");
    let sysroot = PathBuf::from(env::var_os("L1C_SYSROOT")?);
    watch(&sysroot);
    let receipt = fs::read_to_string(sysroot.join("lib/rustlib").join(triple).join("version")).ok()?;
    (receipt == version).then_some(sysroot)
}

/// To cargo, a path that is not there has always changed.
fn watch(path: &Path) {
    if path.exists() {
        println!("cargo::rerun-if-changed={}", path.display());
    }
}

/// The runtime's manifest, with the versions and features that the package's own asks for.
fn manifest() -> Result<String> {
    // Packaging rewrites the manifest, and keeps the original beside it.
    let package = fs::read_to_string("Cargo.toml.orig").or_else(|_| fs::read_to_string("Cargo.toml"))?;
    let from_heading = package.lines().skip_while(|line| !line.starts_with("# The runtime's crates"));
    let dependencies: Vec<&str> = from_heading.take_while(|line| !line.is_empty()).collect();
    Ok(format!("{MANIFEST}{}\n", dependencies.join("\n")))
}

fn build(files: &Files, mut tools: Tools, package: &Path, object: &Path) -> Result<()> {
    fs::create_dir_all(package)?;
    let turn = File::create(package.join("turn"))?;
    turn.lock()?;
    if object.exists() {
        return Ok(());
    }
    // A file of an earlier runtime could pass for one of this one's modules.
    fs::remove_dir_all(package.join("rt")).ok();
    for (path, contents) in files {
        let path = package.join(path);
        fs::create_dir_all(path.parent().unwrap_or(package))?;
        fs::write(path, contents)?;
    }

    // An install without `--locked` may have fetched other versions than the lock file names.
    if output_of(&mut cargo("fetch", &tools, package)?).is_err() {
        fs::remove_file(package.join("Cargo.lock"))?;
    }

    let (compiled, merged) = (package.join("compiled.o"), package.join("merged.o"));
    let mut compile = cargo("rustc", &tools, package)?;
    compile.args(["--profile", "runtime", "--target-dir"]).arg(package.join("target"));
    output_of(compile.arg("--").arg(format!("--emit=obj={}", compiled.display())))?;

    output_of(tools.merge.args(["-T", "rt/sections.ld"]).arg(compiled).arg("-o").arg(&merged))?;
    Ok(fs::rename(merged, object)?)
}

/// A nested cargo, free of the flags and the clippy wrapper of the outer one.
fn cargo(subcommand: &str, tools: &Tools, package: &Path) -> Result<Command> {
    let mut cargo = Command::new(env::var("CARGO")?);
    cargo.args([subcommand, "--offline", "--target", tools.triple, "--manifest-path"]).arg(package.join("Cargo.toml"));
    // The tables let a debugger's backtrace reach `main`.
    let mut flags =
        format!("-Ctarget-cpu={}\x1f-Cforce-unwind-tables=yes\x1f--sysroot={}", tools.cpu, tools.sysroot.display());
    // The builder's home folder has no place in users' executables.
    flags.extend(env::var("CARGO_HOME").map(|home| format!("\x1f--remap-path-prefix={home}=cargo")));
    cargo.env("CARGO_ENCODED_RUSTFLAGS", flags).env("CARGO_BUILD_BUILD_DIR", package.join("target"));
    cargo.env_remove("RUSTC_WORKSPACE_WRAPPER").env_remove("CARGO_INCREMENTAL");
    Ok(cargo)
}

fn rustc(arguments: &[&str]) -> Result<String> {
    Ok(String::from_utf8(output_of(Command::new(env::var("RUSTC")?).args(arguments))?)?.trim_end().to_owned())
}

fn output_of(command: &mut Command) -> Result<Vec<u8>> {
    let output = command.output().map_err(|error| format!("cannot run {command:?}: {error}"))?;
    if !output.status.success() {
        eprintln!("{}", String::from_utf8_lossy(&output.stderr));
        return Err(format!("{command:?} failed").into());
    }
    Ok(output.stdout)
}

fn files_under(folder: &Path) -> io::Result<Files> {
    let mut files = Files::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            files.extend(files_under(&path)?);
        } else if path.is_file() {
            files.push((path.clone(), fs::read(path)?));
        }
    }
    files.sort();
    Ok(files)
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

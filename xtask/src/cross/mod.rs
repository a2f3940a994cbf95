//! The tools for the targets that are not this machine: Debian's compilers, qemu, and Rust's library.

pub mod hosted;
pub mod sysroot;

use l1c::driver::{architecture_named, known_targets};
use l1c::target::Architecture;

pub fn others() -> impl Iterator<Item = Architecture> {
    Architecture::ALL.into_iter().filter(|&architecture| architecture != Architecture::HOST)
}

/// Takes a triple, or only its first word.
pub fn named(text: &str) -> Result<Architecture, String> {
    architecture_named(text).or_else(|| architecture_named(&format!("{text}-linux-gnu"))).ok_or_else(known_targets)
}

/// What Linux calls it, and qemu's model of a processor that has nothing but its baseline.
fn machine(architecture: Architecture) -> (&'static str, &'static str) {
    match architecture {
        Architecture::X86_64 => ("x86_64", "Nehalem"),
        Architecture::Aarch64 => ("aarch64", "cortex-a53"),
        Architecture::Riscv64 => ("riscv64", "sifive-u54"),
    }
}

/// The name of a GNU tool such as `gcc`.
pub fn tool(architecture: Architecture, name: &str) -> String {
    format!("{}-linux-gnu-{name}", machine(architecture).0)
}

/// The argument that tells cargo how to link for it.
fn cargo_linker(architecture: Architecture) -> String {
    format!("--config=target.{}.linker='{}'", architecture.triple(), tool(architecture, "gcc"))
}

/// The emulator, and its first arguments.
pub fn qemu(architecture: Architecture) -> (String, String) {
    let (name, model) = machine(architecture);
    (format!("qemu-{name}"), format!("-cpu {model} -L /usr/{name}-linux-gnu"))
}

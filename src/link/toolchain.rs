//! The C compiler that the user chose, by the variables that Make has for it.

use std::env;
use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::process::Command;

use crate::target::Architecture;

/// The only variables that affect a link, in the order in which Make's built-in rules join them.
const VARIABLES: [&str; 3] = ["CC", "CFLAGS", "LDFLAGS"];

/// The variable of this name has a quote that is never closed.
pub struct Unquotable(pub &'static str);

/// The value of each variable, empty if it is not set.
pub fn settings() -> [OsString; 3] {
    VARIABLES.map(|name| env::var_os(name).unwrap_or_default())
}

/// What the names of GNU's tools for an architecture begin with, unless it is this machine's.
pub fn cross_prefix(architecture: Architecture) -> Option<&'static str> {
    (architecture != Architecture::HOST).then_some(match architecture {
        Architecture::X86_64 => "x86_64-linux-gnu",
        Architecture::Aarch64 => "aarch64-linux-gnu",
        Architecture::Riscv64 => "riscv64-linux-gnu",
    })
}

/// `$CC`, our `defaults`, and then `$CFLAGS $LDFLAGS`, which can therefore override them.
pub fn command(architecture: Architecture, defaults: &[&str]) -> Result<Command, Unquotable> {
    let [compiler, c_flags, link_flags] = VARIABLES.map(words);
    let mut compiler = compiler?.into_iter();
    let usual = || cross_prefix(architecture).map_or("cc".into(), |prefix| format!("{prefix}-gcc").into());
    let mut command = Command::new(compiler.next().unwrap_or_else(usual));
    command.args(compiler).args(defaults).args(c_flags?).args(link_flags?);
    Ok(command)
}

/// A variable's value, split as a shell splits it.
fn words(name: &'static str) -> Result<Vec<OsString>, Unquotable> {
    let words = shlex::bytes::split(env::var_os(name).unwrap_or_default().as_bytes()).ok_or(Unquotable(name))?;
    Ok(words.into_iter().map(OsString::from_vec).collect())
}

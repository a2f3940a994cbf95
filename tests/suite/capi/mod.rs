//! The C API, through real hosts, compilers and linkers.

mod bindings;
mod examples;
mod header;
mod instances;
mod linking;
pub mod shapes;

use crate::support::{Command, Folder, project};

pub const RISK: &str = include_str!("programs/risk.l1");

const STRICT: [&str; 4] = ["-Wall", "-Wextra", "-pedantic", "-Werror"];

/// Saves a program as `NAME.l1`, and builds `NAME.o` and `NAME.h`.
#[track_caller]
pub fn object(folder: &Folder, name: &str, source: &str, options: &[&str]) {
    let [file, object, header] = ["l1", "o", "h"].map(|extension| format!("{name}.{extension}"));
    folder.write(&file, source);
    folder.l1c(&["build", &file, "--emit", "obj", "-o", &object, "--header", &header]).args(options).run().success();
}

/// The C compiler, in strict C99, with the folder's headers and the tests' own in reach.
fn cc(folder: &Folder) -> Command {
    folder.tool("gcc", &["-std=c99", "-I.", "-I"]).arg(project("tests/suite/capi/hosts")).args(STRICT)
}

/// Builds one of the hosts with these objects, and gives the command that runs it.
#[track_caller]
pub fn host(folder: &Folder, name: &str, objects: &[&str]) -> Command {
    let source = project(format!("tests/suite/capi/hosts/{name}.c"));
    cc(folder).arg(source).args(objects).args(["-pthread", "-o", name]).run().success();
    folder.program(name)
}

//! `--emit c`. What the C computes is tested by `cargo xtask portable` and by the fuzzer.

mod board;
mod compilers;
mod text;

use crate::support::{Command, Folder};

const COMPILERS: [&str; 2] = ["gcc", "clang-19"];

/// Saves a source as `program.l1`, and gives the `program.c` that these options make of it.
fn translate(folder: &Folder, source: &str, options: &[&str]) -> String {
    folder.write("program.l1", source);
    folder.l1c(&["build", "program.l1", "--emit", "c", "--header", "program.h"]).args(options).run().success();
    folder.read("program.c")
}

/// A compiler to which every warning is an error, with the words of `flags`.
fn strict(folder: &Folder, compiler: &str, flags: &str) -> Command {
    let warnings = ["-std=c99", "-Wall", "-Wextra", "-Wconversion", "-pedantic", "-Werror"];
    folder.tool(compiler, &warnings).args(flags.split_whitespace())
}

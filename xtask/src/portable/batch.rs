//! Many programs in C, linked into one server. They share translation units, because a compiler would otherwise spend
//! most of its time starting.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::process::Command;

use l1c::interface::{Interface, Prefix};
use tempfile::TempDir;

use super::glue;
use super::platform::Platform;
use crate::process::printed;
use crate::{Outcome, remote};

/// More than this in one unit would only take the compiler more memory.
const PROGRAMS_IN_A_UNIT: usize = 50;

/// A program's C with its glue. It can stand in one file with others of other prefixes.
pub struct Program {
    prefix: Prefix,
    text: String,
}

impl Program {
    pub fn new(c: &str, interface: &Interface, prefix: &Prefix, is_recoverable: bool) -> Program {
        let text = glue::served(&with_own_names(c, prefix), interface, prefix, is_recoverable);
        Program { prefix: prefix.clone(), text: text.expect("a string takes any text") }
    }
}

/// Adds the prefix to the names that a file of emitted C defines for itself after its header.
fn with_own_names(c: &str, prefix: &Prefix) -> String {
    let is_separator = |c: char| !c.is_ascii_alphanumeric() && c != '_';
    let (header, rest) = c.split_at(c.find("#define L1_ASSUME").expect("that follows the header"));
    let mut shared: HashSet<_> = header.split(is_separator).chain(["L1_PLAIN_C", "L1_TABLES"]).collect();
    shared.remove("l1_on_fault");
    let mut text = String::from(header);
    for piece in rest.split_inclusive(is_separator) {
        let word = piece.trim_end_matches(is_separator);
        let is_own = word.starts_with("l1_") || word.starts_with("L1_") || word.contains("_AT_");
        if is_own && !shared.contains(word) && !word.starts_with(prefix.as_str()) {
            text.extend([prefix.as_str(), "_own_"]);
        }
        text += piece;
    }
    text
}

pub struct Batch {
    platform: &'static Platform,
    folder: TempDir,
    /// What the compiler said of each program that it would not take, by the program's number.
    rejections: BTreeMap<usize, String>,
}

impl Batch {
    /// A prefix for the program with that number.
    pub fn prefix(number: usize) -> Prefix {
        format!("program{number}").parse().expect("it is a name")
    }

    pub fn compile(platform: &'static Platform, programs: &[Program]) -> Outcome<Batch> {
        let mut batch = Batch { platform, folder: TempDir::new()?, rejections: BTreeMap::new() };
        let mut objects = Vec::new();
        for (unit, programs) in programs.chunks(PROGRAMS_IN_A_UNIT).enumerate() {
            objects.extend(batch.compile_unit(unit * PROGRAMS_IN_A_UNIT, programs)?);
        }
        let (mut table, mut rows) = (String::from("#include \"remote.h\"\n"), String::new());
        for (number, Program { prefix, .. }) in programs.iter().enumerate() {
            table += &format!("extern const remote_core {prefix}_cores[];\n");
            rows += &if batch.rejection(number).is_some() { "0, ".into() } else { format!("{prefix}_cores, ") };
        }
        table += "#include \"server.c\"\n#include \"table.c\"\n";
        table += &format!("const remote_core *const remote_programs[] = {{{rows}0}};\n");
        fs::write(batch.folder.path().join("programs.c"), table)?;
        printed(batch.compiler().args(objects).args(["programs.c", "-lm", "-o", "server"]))?;
        Ok(batch)
    }

    /// Gives the objects of the programs from that number on. If they do not compile, each half is tried by itself.
    fn compile_unit(&mut self, first: usize, programs: &[Program]) -> Outcome<Vec<String>> {
        let text: String = programs.iter().map(|program| &*program.text).collect();
        fs::write(self.folder.path().join(format!("{first}.c")), text)?;
        let Err(why) = printed(self.compiler().args(["-c", &format!("{first}.c")])) else {
            return Ok(vec![format!("{first}.o")]);
        };
        let (early, late) = programs.split_at(programs.len() / 2);
        if early.is_empty() {
            self.rejections.insert(first, why.to_string());
            return Ok(Vec::new());
        }
        Ok([self.compile_unit(first, early)?, self.compile_unit(first + early.len(), late)?].concat())
    }

    pub fn rejection(&self, program: usize) -> Option<&str> {
        self.rejections.get(&program).map(String::as_str)
    }

    /// A command for the shell that starts the server. The limit turns a hang into a failure.
    pub fn command(&self) -> String {
        let (emulator, server) = (self.platform.emulator.unwrap_or_default(), self.folder.path().join("server"));
        format!("ulimit -t 60; ulimit -c 0; ASAN_OPTIONS=detect_leaks=0 exec {emulator} '{}'", server.display())
    }

    fn compiler(&self) -> Command {
        let mut compiler = self.platform.compiler();
        compiler.current_dir(self.folder.path()).arg("-I").arg(remote::assets());
        compiler
    }
}

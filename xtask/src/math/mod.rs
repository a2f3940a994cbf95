//! `cargo xtask math`: the error of `std.math` against MPFR, and its speed beside the C library.

use std::path::{Path, PathBuf};
use std::process::Command;

use l1c::{Build, Cpu, Emit};

use crate::process::run_to_success;
use crate::{Outcome, root};

/// Each function, with whether it takes two arguments.
const FUNCTIONS: [(&str, bool); 14] = [
    ("sin", false),
    ("cos", false),
    ("tan", false),
    ("asin", false),
    ("acos", false),
    ("atan", false),
    ("atan2", true),
    ("exp", false),
    ("log", false),
    ("log2", false),
    ("log10", false),
    ("pow", true),
    ("tanh", false),
    ("hypot", true),
];

#[derive(clap::Args)]
pub struct Options {
    /// Only the functions with these names
    names: Vec<String>,
    /// Try every `f32` too, which takes some minutes for all the functions of one argument
    #[arg(long)]
    exhaustive: bool,
    /// How many hard and random cases to give to each function
    #[arg(long, default_value_t = 1_000_000)]
    cases: u32,
    /// Time them beside the C library, in place of measuring their error
    #[arg(long, conflicts_with_all = ["exhaustive", "cases"])]
    time: bool,
}

pub fn run(options: &Options) -> Outcome {
    let folder = tempfile::tempdir()?;
    let mut command = if options.time {
        Command::new(build(folder.path(), &options.names, Cpu::V3, "time.c")?)
    } else {
        Command::new(build(folder.path(), &options.names, Cpu::default(), "error.c")?)
    };
    run_to_success(command.arg(options.cases.to_string()).args(options.exhaustive.then_some("exhaustive")))
}

/// Links a C driver with one core for each function and type, and with the list of them in `functions.h`.
fn build(folder: &Path, names: &[String], cpu: Cpu, driver: &str) -> Outcome<PathBuf> {
    let (mut source, mut list) = (String::from("import std.math\n"), String::new());
    for (name, is_binary) in
        FUNCTIONS.into_iter().filter(|(name, _)| names.is_empty() || names.iter().any(|it| it == name))
    {
        for (ty, c_type, suffix) in [("f32", "float", "f"), ("f64", "double", "")] {
            let id = format!("{name}_{ty}");
            let (fields, arguments) = match is_binary {
                true => (format!("x: {ty}, y: {ty}"), format!("{id}_in.x, {id}_in.y")),
                false => (format!("x: {ty}"), format!("{id}_in.x")),
            };
            source += &format!(
                "input {id}_in({fields})\noutput {id}_out(z: {ty})\n\
                 actor {id} {{ on each {id}_in {{ emit({id}_out(math.{name}({arguments}))) }} }}\n\
                 pipeline {id} {{ {id} }}\ncore {id} {{ actors: [{id}]  pipelines: [{id}]  steps: per {id}_in }}\n"
            );
            list += &format!("FUNCTION({name}, {id}, {c_type}, {name}{suffix}, {})\n", 1 + u8::from(is_binary));
        }
    }
    std::fs::write(folder.join("ours.l1"), source)?;
    std::fs::write(folder.join("functions.h"), list)?;
    let (object, program) = (folder.join("ours.o"), folder.join("program"));
    Build::new(folder.join("ours.l1")).target_cpu(cpu).header(folder.join("ours.h")).compile(Emit::Obj, &object)?;
    let mut cc = Command::new("cc");
    cc.args(["-O2", "-Wall", "-Werror", "-fno-math-errno", "-I"])
        .arg(folder)
        .arg(root().join("xtask/src/math").join(driver));
    run_to_success(cc.arg(object).args(["-lmpfr", "-lm", "-o"]).arg(&program))?;
    Ok(program)
}

#[test]
fn every_function_is_within_one_ulp_on_hard_and_random_cases() {
    run(&Options { names: Vec::new(), exhaustive: false, cases: 10_000, time: false }).unwrap();
}

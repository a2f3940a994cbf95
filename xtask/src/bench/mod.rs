//! `cargo xtask bench`: every figure beside its peer's, from the same run.

mod choice;
mod code;
mod compile;
mod contest;
mod editor;
mod emitted_c;
mod filter;
mod glue;
mod instructions;
mod measure;
mod samples;
mod twins;

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::process::release_compiler;
use crate::{Outcome, root};

#[derive(clap::Args)]
pub struct Options {
    /// The compiler to measure [default: a fresh release build]
    #[arg(long, global = true, value_name = "PATH")]
    l1c: Option<PathBuf>,
    /// What to measure [default: all of it]
    #[command(subcommand)]
    subject: Option<Subject>,
}

#[derive(clap::Subcommand)]
enum Subject {
    /// Generated code, against the best of gcc and clang.
    Code(code::Options),
    /// Emitted C, against handwritten C under the same compiler.
    EmittedC(emitted_c::Options),
    /// The instructions that code for another target executes under qemu, against gcc's.
    Instructions(instructions::Options),
    /// The compiler's time and memory, against gcc and tcc.
    Compile,
    /// The language server's answers after an edit.
    Editor,
    /// Executables as filters, against mawk, Polars and cat.
    Filter,
}

pub fn run(options: Options) -> Outcome {
    let l1c = std::path::absolute(options.l1c.map_or_else(release_compiler, Ok)?)?;
    match options.subject {
        Some(Subject::Code(options)) => code::run(&l1c, &options),
        Some(Subject::EmittedC(options)) => emitted_c::run(&l1c, &options),
        Some(Subject::Instructions(options)) => instructions::run(&l1c, &options),
        Some(Subject::Compile) => compile::run(&l1c),
        Some(Subject::Editor) => editor::run(&l1c),
        Some(Subject::Filter) => filter::run(&l1c),
        None => {
            for set in ["held-out", "programs", "more", "small"] {
                code::run(&l1c, &clap::Parser::parse_from(["code", "--set", set]))?;
            }
            emitted_c::run(&l1c, &clap::Parser::parse_from(["emitted-c"]))?;
            instructions::run(&l1c, &clap::Parser::parse_from(["instructions"]))?;
            compile::run(&l1c)?;
            editor::run(&l1c)?;
            filter::run(&l1c)
        }
    }
}

/// A set of kernels.
#[derive(Clone, Copy, clap::ValueEnum)]
enum Set {
    /// Realistic programs that have guided no change to the compiler
    HeldOut,
    /// Realistic programs that the compiler is tuned on
    Programs,
    /// Realistic programs that were held out until they guided a change
    More,
    /// Small kernels that the compiler is tuned on
    Small,
    /// Six of the realistic programs again, with structs, methods and generics
    Structured,
}

impl Set {
    fn folder(self) -> PathBuf {
        root().join("xtask/kernels").join(match self {
            Set::HeldOut => "held-out",
            Set::Programs => "tuned/programs",
            Set::More => "tuned/more",
            Set::Small => "tuned/small",
            Set::Structured => "tuned/structured",
        })
    }
}

/// A file or folder beside this module.
fn asset(name: &str) -> PathBuf {
    root().join("xtask/src/bench").join(name)
}

/// The L1 sources in a folder, in order.
fn kernels_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut sources = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    sources.retain(|path| path.extension().is_some_and(|extension| extension == "l1"));
    sources.sort();
    Ok(sources)
}

fn geometric_mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    (values.map(f64::ln).sum::<f64>() / count).exp()
}

//! The groups of options that several commands share.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use clap::{Args, ColorChoice, ValueEnum, ValueHint};

use super::values;
use crate::driver::{Build, Denial, Tracing};
use crate::link;
use crate::target::{Architecture, Cpu, OptLevel};

const CODE: &str = "Code generation";
const INSIGHT: &str = "The compiler at work";

#[derive(Args)]
pub struct Codegen {
    /// 0 keeps every statement and variable; s builds for size; 1 and 3 mean 2
    #[arg(short = 'O', default_value = "2", value_parser = values::level())]
    #[arg(hide_possible_values = true, help_heading = CODE)]
    level: OptLevel,
    /// The least processor that the code must run on [default: the target's least]
    #[arg(long, value_name = "CPU", value_parser = values::cpu(), help_heading = CODE)]
    target_cpu: Option<Cpu>,
    /// The system to build for: x86_64-, aarch64- or riscv64gc-unknown-linux-gnu [default: this one]
    #[arg(long, value_name = "TRIPLE", value_parser = values::target, help_heading = CODE)]
    target: Option<Architecture>,
    /// Make a faulting step leave the state as it was, so that a run can go on
    #[arg(long, help_heading = CODE)]
    recoverable: bool,
    /// Make no vector loops
    #[arg(long, alias = "no-vectorize", help_heading = CODE)]
    no_vectorise: bool,
    /// Leave debug information out
    #[arg(long, help_heading = CODE)]
    strip: bool,
    /// Include debug information, as is the default
    #[arg(short = 'g', overrides_with = "strip", help_heading = CODE)]
    debug: bool,
    /// Record paths that begin with FROM as beginning with TO
    #[arg(long, value_name = "FROM=TO", value_parser = values::remap, help_heading = CODE)]
    remap_path_prefix: Vec<(PathBuf, PathBuf)>,
    /// Count stages and branches; each run adds to $L1_PROFILE or default.l1prof
    #[arg(long, help_heading = CODE)]
    instrument: bool,
    /// Optimise for the runs in a profile
    #[arg(long, value_name = "PROFILE", help_heading = CODE)]
    profile_use: Vec<PathBuf>,

    /// Reject a program that has any of these
    #[arg(long, value_name = "WHAT", value_delimiter = ',', help_heading = "Messages")]
    deny: Vec<Denial>,

    /// Say what was vectorised, and what prevented it
    #[arg(long, help_heading = INSIGHT)]
    remarks: bool,
    /// Print the L0 IR after a pass, or after all
    #[arg(long, value_name = "PASS", value_parser = values::pass(), help_heading = INSIGHT)]
    print_after: Vec<String>,
    /// Print the time that each stage and pass takes
    #[arg(long, help_heading = INSIGHT)]
    time_passes: bool,
    /// Verify the IR after every pass, and check every register allocation
    #[arg(long, help_heading = INSIGHT)]
    verify_each: bool,
}

impl Codegen {
    /// Says what is wrong if the processor is not one of the target's.
    pub fn foreign_cpu(&self) -> Option<String> {
        let (target, cpu) = self.target.zip(self.target_cpu).filter(|(target, cpu)| !target.cpus().contains(cpu))?;
        let own = Vec::from_iter(target.cpus().iter().map(|cpu| cpu.name())).join(", ");
        Some(format!("`{}` is no processor of `{}`, which has {own}", cpu.name(), target.triple()))
    }

    pub fn to_build(&self, program: &Path) -> Build {
        let Codegen { remarks, time_passes, verify_each, .. } = *self;
        Build {
            level: self.level,
            cpu: self.target_cpu.or(self.target.map(Architecture::baseline)),
            recoverable: self.recoverable,
            scalar_only: self.no_vectorise,
            strip: self.strip,
            remaps: self.remap_path_prefix.clone(),
            instrument: self.instrument,
            profiles: self.profile_use.clone(),
            denials: self.deny.clone(),
            tracing: Tracing { remarks, time_passes, verify_each, print_after: self.print_after.clone() },
            ..Build::new(program)
        }
    }
}

#[derive(Args)]
pub struct Linking {
    /// .c, .o, .a and .so files that define the extern functions
    #[arg(value_name = "LINK INPUTS")]
    pub inputs: Vec<PathBuf>,
    /// Link a library
    #[arg(short = 'l', value_name = "NAME", help_heading = "Linking")]
    libraries: Vec<OsString>,
    /// Look for libraries in a folder
    #[arg(short = 'L', value_name = "FOLDER", help_heading = "Linking")]
    folders: Vec<PathBuf>,
    /// Give an argument to the C compiler that links, which is $CC or cc
    #[arg(long, value_name = "ARG", allow_hyphen_values = true, help_heading = "Linking")]
    link_arg: Vec<OsString>,
}

impl Linking {
    pub fn inputs(&self) -> link::Inputs {
        let option = |flag: &str, value: &OsStr| OsString::from_iter([flag.as_ref(), value]);
        let folders = self.folders.iter().map(|folder| option("-L", folder.as_os_str()));
        let libraries = self.libraries.iter().map(|name| option("-l", name));
        let arguments = folders.chain(libraries).chain(self.link_arg.iter().cloned()).collect();
        link::Inputs { files: self.inputs.clone(), arguments }
    }
}

#[derive(Args)]
pub struct Common {
    /// The program: L1 source, or a portable unit (.l0)
    #[arg(value_hint = ValueHint::FilePath)]
    pub file: PathBuf,
    #[command(flatten)]
    pub style: Style,
}

#[derive(Args)]
pub struct Style {
    /// The form of errors and warnings
    #[arg(long, value_name = "FORMAT", default_value = "human", help_heading = "Messages")]
    pub error_format: ErrorFormat,
    /// When to colour them
    #[arg(long, value_name = "WHEN", default_value = "auto", help_heading = "Messages")]
    pub color: ColorChoice,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum ErrorFormat {
    Human,
    Short,
    Json,
}

//! The command line: its grammar, and the [`Build`] that it asks for. `main.rs` acts on it.

mod options;
mod values;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::error::ErrorKind;
use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand, ValueHint};
use options::{Codegen, Linking};
pub use options::{Common, ErrorFormat, Style};

use crate::diagnostic::closest;
use crate::driver::{Build, Denial, Destination, Emit, VERSION};
use crate::link;
use crate::target::OptLevel;

/// A compiler for L1, a deterministic language of actors and pipelines
#[derive(Parser)]
#[command(
    name = "l1c",
    version = VERSION,
    args_override_self = true,
    arg_required_else_help = true,
    override_usage = "l1c <FILE> [OPTIONS] [-- <ARGS>...]\n       l1c <COMMAND> <FILE> [OPTIONS]",
    after_help = "`l1c FILE` is short for `l1c run FILE`. `l1c help COMMAND` lists a command's options."
)]
pub enum Invocation {
    #[command(flatten)]
    Compile(Box<Command>),
    /// Lay out source in the standard style
    Fmt(Fmt),
    /// Serve an editor, by the Language Server Protocol on standard input and output
    Lsp {
        /// Many editors pass this. There is no other way to be served
        #[arg(long, hide = true)]
        stdio: bool,
    },
}

// What works on one program. Clap would show a doc comment as the help of `l1c` itself.
#[derive(Subcommand)]
pub enum Command {
    /// Compile a program and run it
    Run(Run),
    /// Compile a program to an executable, an object, a library or another form
    Build(BuildArgs),
    /// Check a program without compiling it
    Check(Check),
    /// Run the tests of programs and libraries
    #[command(mut_arg("inputs", |inputs| inputs.value_name("FILES").help("More L1 files, and link inputs for all")))]
    Test(Test),
    /// Write a page that follows a program through every stage of the compiler
    Explain(Explain),
    /// Show what an instrumented program counted, beside its source
    Profile(Profile),
    /// Show where an artifact came from, with its interface and memory
    #[command(mut_arg("file", |file| file.help("An executable, object, library or unit")))]
    Inspect(Common),
}

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    common: Common,
    /// Print the L1 IR, the L0 IR, the hex dump and the disassembly, and do not run
    #[arg(long)]
    pub dump_ir: bool,
    /// Neither use nor fill the cache of executables
    #[arg(long)]
    pub no_cache: bool,
    #[command(flatten)]
    linking: Linking,
    #[command(flatten)]
    codegen: Codegen,
    /// Arguments for the program; try `-- --help`
    #[arg(last = true, help_heading = None)]
    pub args: Vec<OsString>,
}

#[derive(Args)]
pub struct BuildArgs {
    #[command(flatten)]
    common: Common,
    /// Where to write, or - for standard output [default: named after FILE, in this folder]
    #[arg(short, long, value_name = "OUT", value_parser = values::destination())]
    output: Option<Destination>,
    /// What to make
    #[arg(long, value_name = "KIND", default_value = "exe", default_value_if("object", "true", "obj"))]
    pub emit: Emit,
    /// The same as --emit obj
    #[arg(short = 'c', conflicts_with = "emit")]
    object: bool,
    /// Also write the C header
    #[arg(long, value_name = "FILE.h")]
    header: Option<PathBuf>,
    /// Also write the files that the build read, as a rule for Make
    #[arg(long, value_name = "FILE")]
    dep_file: Option<PathBuf>,
    /// What C names begin with [default: the source file's stem]
    #[arg(long, value_name = "NAME", value_parser = values::prefix)]
    prefix: Option<String>,
    #[command(flatten)]
    linking: Linking,
    #[command(flatten)]
    codegen: Codegen,
}

#[derive(Args)]
pub struct Check {
    #[command(flatten)]
    common: Common,
    /// Compile it too, and print its bounds on memory, stack and work, and the checks that remain
    #[arg(long)]
    pub resources: bool,
    #[command(flatten)]
    codegen: Codegen,
}

#[derive(Args)]
pub struct Test {
    #[command(flatten)]
    common: Common,
    /// Run only the tests whose names hold this
    #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
    pub filter: String,
    /// Also keep the executable that runs them, for a debugger
    #[arg(short, long, value_name = "OUT")]
    pub output: Option<PathBuf>,
    /// Count lines and branches, for `l1c profile`
    #[arg(long)]
    instrument: bool,
    /// Reject a file that has any of these
    #[arg(long, value_name = "WHAT", value_parser = ["warnings"], help_heading = "Messages")]
    deny: Option<String>,
    #[command(flatten)]
    linking: Linking,
}

#[derive(Args)]
pub struct Explain {
    #[command(flatten)]
    common: Common,
    /// Where to write, or - for standard output [default: named after FILE, in this folder]
    #[arg(short, long, value_name = "PAGE.html", value_parser = values::destination())]
    output: Option<Destination>,
    #[command(flatten)]
    codegen: Codegen,
}

#[derive(Args)]
pub struct Profile {
    #[command(flatten)]
    common: Common,
    /// The profiles to sum
    #[arg(default_value = "default.l1prof")]
    profiles: Vec<PathBuf>,
    /// Write an lcov file instead, or - for standard output
    #[arg(long, value_name = "OUT", value_parser = values::destination())]
    pub lcov: Option<Destination>,
}

#[derive(Args)]
pub struct Fmt {
    /// The files to rewrite [default: from standard input to standard output]
    #[arg(value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub files: Vec<PathBuf>,
    /// Write nothing, and fail if the layout would change
    #[arg(long)]
    pub check: bool,
    #[command(flatten)]
    pub style: Style,
}

/// The grammar, for shell completions and the manual page.
pub fn grammar() -> clap::Command {
    Invocation::command()
}

impl Invocation {
    /// Parses a process's arguments, its own name first.
    pub fn from_arguments(arguments: impl IntoIterator<Item = OsString>) -> Result<Invocation, clap::Error> {
        let (mut grammar, mut arguments) = (grammar(), Vec::from_iter(arguments));
        let mut commands: Vec<&str> = grammar.get_subcommands().map(clap::Command::get_name).collect();
        commands.push("help");
        let first = arguments.get(1).map(|first| first.to_string_lossy());
        let is_own = |word: &str| commands.contains(&word) || ["-h", "--help", "-V", "--version"].contains(&word);
        if let Some(first) = first.filter(|first| !is_own(first)) {
            let meant = closest(&first, commands.iter().copied());
            let is_bare_word = first.chars().all(|c| c.is_ascii_alphabetic());
            if (meant.is_some() || is_bare_word) && !Path::new(&*first).is_file() {
                let advice = meant
                    .map_or("`l1c --help` lists the commands".into(), |meant| format!("did you mean `l1c {meant}`?"));
                return Err(grammar
                    .error(ErrorKind::InvalidSubcommand, format!("there is no file or command `{first}`: {advice}")));
            }
            arguments.insert(1, "run".into());
        }
        let mut invocation = Invocation::from_arg_matches_mut(&mut grammar.try_get_matches_from_mut(arguments)?)?;
        let Invocation::Compile(command) = &mut invocation else { return Ok(invocation) };
        // `--emit header --header FILE.h` asks for one file, not two.
        if let Command::Build(BuildArgs { emit: Emit::Header, output: output @ None, header, .. }) = &mut **command {
            *output = header.take().map(Destination::File);
        }
        match command.misplaced_file().or_else(|| command.codegen()?.foreign_cpu()) {
            Some(text) => Err(grammar.error(ErrorKind::InvalidValue, text)),
            None => Ok(invocation),
        }
    }
}

impl Command {
    pub fn common(&self) -> &Common {
        match self {
            Command::Run(Run { common, .. })
            | Command::Build(BuildArgs { common, .. })
            | Command::Check(Check { common, .. })
            | Command::Test(Test { common, .. })
            | Command::Explain(Explain { common, .. })
            | Command::Profile(Profile { common, .. })
            | Command::Inspect(common) => common,
        }
    }

    fn codegen(&self) -> Option<&Codegen> {
        match self {
            Command::Run(Run { codegen, .. })
            | Command::Build(BuildArgs { codegen, .. })
            | Command::Check(Check { codegen, .. })
            | Command::Explain(Explain { codegen, .. }) => Some(codegen),
            Command::Test(_) | Command::Profile(_) | Command::Inspect(_) => None,
        }
    }

    pub fn to_build(&self) -> Build {
        let file = &self.common().file;
        match self {
            Command::Run(Run { codegen, linking, .. }) => Build { link: linking.inputs(), ..codegen.to_build(file) },
            Command::Build(BuildArgs { codegen, linking, header, dep_file, prefix, .. }) => Build {
                dep_file: dep_file.clone(),
                link: linking.inputs(),
                header: header.clone(),
                prefix: prefix.clone(),
                ..codegen.to_build(file)
            },
            Command::Profile(Profile { profiles, .. }) => Build { profiles: profiles.clone(), ..Build::new(file) },
            Command::Check(Check { codegen, .. }) | Command::Explain(Explain { codegen, .. }) => codegen.to_build(file),
            Command::Test(test) => test.build_of(file),
            Command::Inspect(_) => Build::new(file),
        }
    }

    /// Says what is wrong if the program and the link inputs are not where they belong.
    fn misplaced_file(&self) -> Option<String> {
        if let Command::Test(test @ Test { output: Some(_), .. }) = self {
            return (test.builds().len() > 1).then(|| "`-o` keeps the tests of one file".into());
        }
        let (Command::Run(Run { linking, .. }) | Command::Build(BuildArgs { linking, .. })) = self else { return None };
        let first = &self.common().file;
        if has_extension(first, &link::EXTENSIONS) {
            return Some(format!("the L1 program comes first, and link inputs like `{}` after it", first.display()));
        }
        let stray = linking.inputs.iter().find(|file| !has_extension(file, &link::EXTENSIONS))?;
        let advice = match self {
            _ if has_extension(stray, &["l1", "l0"]) => {
                "a program's first file imports the others, and a command comes before its options"
            }
            Command::Run(_) => "arguments for the program go after `--`",
            _ => "name the output with `-o`",
        };
        Some(format!("`{}` is no link input (.c, .o, .a or .so): {advice}", stray.display()))
    }
}

impl BuildArgs {
    /// Artifacts are named after the program, and forms for reading go to standard output.
    pub fn destination(&self) -> Destination {
        let (before, after) = match (&self.output, self.emit) {
            (Some(output), _) => return output.clone(),
            (None, Emit::L1 | Emit::L0 | Emit::Asm) => return Destination::Caller,
            (None, Emit::Exe) => ("", ""),
            (None, Emit::Obj) => ("", ".o"),
            (None, Emit::Static) => ("lib", ".a"),
            (None, Emit::Shared) => ("lib", ".so"),
            (None, Emit::Header) => ("", ".h"),
            (None, Emit::Python) => ("", ".py"),
            (None, Emit::C) => ("", ".c"),
            (None, Emit::Unit) => ("", ".l0"),
        };
        named_after(&self.common.file, before, after)
    }
}

impl Test {
    /// One for each L1 file.
    pub fn builds(&self) -> Vec<(&Path, Build)> {
        let more = self.linking.inputs.iter().filter(|file| !has_extension(file, &link::EXTENSIONS));
        [&self.common.file].into_iter().chain(more).map(|file| (&**file, self.build_of(file))).collect()
    }

    /// The runtime writes to the cores' states as tests run, which optimised code does not expect.
    fn build_of(&self, file: &Path) -> Build {
        let mut link = self.linking.inputs();
        link.files.retain(|file| has_extension(file, &link::EXTENSIONS));
        let denials = self.deny.iter().map(|_| Denial::Warnings).collect();
        Build { level: OptLevel::O0, instrument: self.instrument, denials, link, ..Build::new(file) }
    }
}

impl Explain {
    pub fn destination(&self) -> Destination {
        self.output.clone().unwrap_or_else(|| named_after(&self.common.file, "", ".html"))
    }
}

fn has_extension(file: &Path, extensions: &[&str]) -> bool {
    file.extension().is_some_and(|extension| extensions.iter().any(|known| extension == *known))
}

fn named_after(program: &Path, before: &str, after: &str) -> Destination {
    let stem = program.file_stem().unwrap_or_default();
    Destination::File(OsString::from_iter([before.as_ref(), stem, after.as_ref()]).into())
}

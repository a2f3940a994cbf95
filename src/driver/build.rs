//! What to compile and how: the library's public face.

use std::path::{Path, PathBuf};

use super::{Denial, Destination, Error, Message, Session, architecture_named, guarded, known_targets};
use crate::link;
use crate::target::{Cpu, OptLevel};

/// A kind of output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
#[non_exhaustive]
pub enum Emit {
    /// An executable
    Exe,
    /// An ELF object for a host to link
    Obj,
    /// A static library
    Static,
    /// A shared library
    Shared,
    /// The C header
    Header,
    /// One C99 file that defines the API of the header
    C,
    /// A portable unit, which builds for any processor without the source
    Unit,
    /// A Python module, and beside it the shared library that it loads
    Python,
    /// The L1 IR
    L1,
    /// The L0 IR as emitted
    L0,
    /// The annotated disassembly
    Asm,
}

impl Emit {
    /// Whether the system's linker makes it.
    pub(crate) fn is_linked(self) -> bool {
        matches!(self, Emit::Exe | Emit::Shared | Emit::Python)
    }
}

/// A program and the options to compile it with. The defaults are those of `l1c build`.
#[derive(Clone, Debug, Default)]
pub struct Build {
    pub(crate) program: PathBuf,
    pub(crate) level: OptLevel,
    /// `None` for the baseline of this machine's architecture.
    pub(crate) cpu: Option<Cpu>,
    pub(crate) prefix: Option<String>,
    pub(crate) header: Option<PathBuf>,
    pub(crate) rust_module: Option<PathBuf>,
    pub(crate) dep_file: Option<PathBuf>,
    pub(crate) denials: Vec<Denial>,
    pub(crate) recoverable: bool,
    pub(crate) scalar_only: bool,
    pub(crate) strip: bool,
    pub(crate) remaps: Vec<(PathBuf, PathBuf)>,
    pub(crate) instrument: bool,
    pub(crate) profiles: Vec<PathBuf>,
    pub(crate) link: link::Inputs,
    pub(crate) tracing: Tracing,
}

/// Options that show the compiler's work and change no output.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Tracing {
    pub verify_each: bool,
    pub print_after: Vec<String>,
    pub time_passes: bool,
    pub remarks: bool,
}

impl Tracing {
    pub fn verifies_each(&self) -> bool {
        self.verify_each || cfg!(debug_assertions)
    }
}

impl Build {
    /// A build of an L1 source file, or of a portable unit if the name ends in `.l0`.
    pub fn new(program: impl Into<PathBuf>) -> Build {
        Build { program: program.into(), ..Build::default() }
    }

    /// How hard the compiler works. The default is [`OptLevel::O2`].
    pub fn opt_level(&mut self, level: OptLevel) -> &mut Build {
        self.level = level;
        self
    }

    /// The system to build for, as in cargo's `TARGET`. The default is the one that the compiler runs on.
    ///
    /// # Errors
    ///
    /// If there is no back end for it.
    pub fn target(&mut self, triple: &str) -> Result<&mut Build, Error> {
        let unknown = || Error::usage(format!("l1c cannot build for `{triple}`"), &known_targets());
        let architecture = architecture_named(triple).ok_or_else(unknown)?;
        if architecture != self.architecture() {
            self.cpu = Some(architecture.baseline());
        }
        Ok(self)
    }

    /// The least processor that the code must run on, which also decides the target. The default is the least that
    /// the target has.
    pub fn target_cpu(&mut self, cpu: Cpu) -> &mut Build {
        self.cpu = Some(cpu);
        self
    }

    /// What the C names begin with, in place of the source file's stem.
    pub fn prefix(&mut self, prefix: impl Into<String>) -> &mut Build {
        self.prefix = Some(prefix.into());
        self
    }

    /// Also writes the C header, to this path.
    pub fn header(&mut self, path: impl Into<PathBuf>) -> &mut Build {
        self.header = Some(path.into());
        self
    }

    /// Also writes a safe wrapper of the object or library, for a Rust host to `include!`.
    pub fn rust_module(&mut self, path: impl Into<PathBuf>) -> &mut Build {
        self.rust_module = Some(path.into());
        self
    }

    /// Also writes the files that the build read to this path, as a rule for Make.
    pub fn dep_file(&mut self, path: impl Into<PathBuf>) -> &mut Build {
        self.dep_file = Some(path.into());
        self
    }

    /// Rejects a program that has any of these.
    pub fn deny(&mut self, denial: Denial) -> &mut Build {
        self.denials.push(denial);
        self
    }

    /// Makes a faulting step leave the state as it was, and gives each core a `recover` function.
    pub fn recoverable(&mut self, recoverable: bool) -> &mut Build {
        self.recoverable = recoverable;
        self
    }

    /// Leaves debug information out.
    pub fn strip(&mut self, strip: bool) -> &mut Build {
        self.strip = strip;
        self
    }

    /// Records paths that begin with `from` as beginning with `to`. The last remapping that matches applies.
    pub fn remap_path_prefix(&mut self, from: impl Into<PathBuf>, to: impl Into<PathBuf>) -> &mut Build {
        self.remaps.push((from.into(), to.into()));
        self
    }

    /// Optimises for the runs that this profile recorded.
    pub fn profile_use(&mut self, profile: impl Into<PathBuf>) -> &mut Build {
        self.profiles.push(profile.into());
        self
    }

    /// Compiles the program, writes `output`, and gives the warnings.
    ///
    /// # Errors
    ///
    /// If the program is rejected, the link fails or a file cannot be read or written. Existing files are then
    /// left as they were.
    pub fn compile(&self, emit: Emit, output: impl AsRef<Path>) -> Result<Vec<Message>, Error> {
        let (output, mut warnings) = (Destination::File(output.as_ref().to_owned()), Vec::new());
        guarded(|| Session::new(self, &mut |warning| warnings.push(warning)).build(emit, &output))?;
        Ok(warnings)
    }

    /// The program's own file and all that it imports, for `cargo::rerun-if-changed`.
    ///
    /// # Errors
    ///
    /// If the program is rejected or cannot be read.
    pub fn sources(&self) -> Result<Vec<PathBuf>, Error> {
        let program = guarded(|| Session::new(self, &mut |_| {}).load())?;
        Ok([&*self.program].into_iter().chain(program.imports()).map(Path::to_owned).collect())
    }

    /// Every file that the build is given. The program may import more.
    pub(super) fn inputs(&self) -> impl Iterator<Item = &Path> {
        [&self.program].into_iter().chain(&self.profiles).chain(&self.link.files).map(PathBuf::as_path)
    }
}

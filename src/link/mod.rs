//! The system's linker, run through the C compiler, which knows where the C library is.

mod toolchain;

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::{fs, io};

pub use toolchain::{Unquotable, cross_prefix, settings};

use crate::descriptor::RUNTIME_LINK_FLAGS;
use crate::target::Architecture;

/// The kinds of file that can be linked with a program.
pub const EXTENSIONS: [&str; 4] = ["c", "o", "a", "so"];

/// What the user links with a program.
#[derive(Clone, Debug, Default)]
pub struct Inputs {
    pub files: Vec<PathBuf>,
    /// `-L`, `-l` and whatever else goes to the C compiler after the files.
    pub arguments: Vec<OsString>,
}

impl Inputs {
    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && self.arguments.is_empty()
    }
}

#[derive(Clone, Copy)]
pub enum Product<'a> {
    Executable {
        runtime: &'a [u8],
    },
    /// Hosts that link with it ask the loader for its `soname`. `helpers` is C source of ours to go into it.
    Library {
        soname: &'a OsStr,
        helpers: Option<&'a str>,
    },
}

pub struct Options<'a> {
    pub architecture: Architecture,
    pub product: Product<'a>,
    pub inputs: &'a Inputs,
    pub has_externs: bool,
    /// These three apply to the C files among the inputs.
    pub optimise: bool,
    pub strip: bool,
    pub remaps: &'a [(PathBuf, PathBuf)],
}

pub struct Linked {
    pub bytes: Vec<u8>,
    /// What the C compiler and the linker printed.
    pub warnings: String,
}

pub enum Error {
    /// The C compiler of this name is not there.
    Missing(PathBuf),
    Unquotable(Unquotable),
    Failed(Failure),
    Io(io::Error),
}

/// The C compiler ran, and did not succeed.
pub struct Failure {
    pub compiler: PathBuf,
    pub output: String,
}

impl Failure {
    /// Whether GNU ld, gold, lld or mold says that nothing defines the symbol.
    pub fn is_undefined(&self, symbol: &str) -> bool {
        self.output.lines().any(|line| {
            let named = line.split_once("undefined reference to ").or_else(|| line.split_once("undefined symbol: "));
            named.is_some_and(|(_, name)| name.trim_matches(['`', '\'']) == symbol)
        })
    }

    /// Whether one of them says that an object is for another processor than its own.
    pub fn is_for_other_machine(&self) -> bool {
        ["in wrong format", "is incompatible with", "incompatible target", "incompatible file type"]
            .iter()
            .any(|words| self.output.contains(words))
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Error {
        Error::Io(error)
    }
}

/// Links an object in a scratch folder, so that a failure leaves nothing behind.
pub fn link(object: &[u8], options: &Options) -> Result<Linked, Error> {
    let scratch = tempfile::Builder::new().prefix("l1c").tempdir()?;
    let save = |name, bytes| {
        let path = scratch.path().join(name);
        fs::write(&path, bytes).map(|()| path)
    };
    let output = scratch.path().join("linked");

    let defaults =
        [if options.strip { "-Wl,--strip-debug" } else { "-g" }, if options.optimise { "-O2" } else { "-O0" }];
    let mut command = toolchain::command(options.architecture, &defaults).map_err(Error::Unquotable)?;
    command.arg("-o").arg(&output).arg(save("program.o", object)?);
    match options.product {
        Product::Executable { runtime } => command.arg(save("runtime.o", runtime)?).args(RUNTIME_LINK_FLAGS),
        // Lazy binding would run the loader inside a step, past the step's bounds on stack and time.
        Product::Library { soname, helpers } => {
            command.args(helpers.map(|source| save("helpers.c", source.as_bytes())).transpose()?);
            command.arg(format!("-ffile-prefix-map={}=.", scratch.path().display()));
            command.args(["-shared", "-fPIC", "-Wl,-z,now", "-Xlinker", "-soname", "-Xlinker"]).arg(soname)
        }
    };
    command
        .args(options.remaps.iter().map(|(from, to)| format!("-ffile-prefix-map={}={}", from.display(), to.display())));
    command.args(options.inputs.files.iter().map(|file| as_operand(file))).args(&options.inputs.arguments);
    // The math library slows both the link and every start of the program.
    if options.has_externs || !options.inputs.is_empty() {
        command.arg("-lm");
    }

    let compiler = PathBuf::from(command.get_program());
    // `Failure::is_undefined` reads English.
    let ended = match command.env("LC_ALL", "C").stdin(Stdio::null()).output() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Err(Error::Missing(compiler)),
        ended => ended?,
    };
    let printed = String::from_utf8_lossy(&[ended.stdout, ended.stderr].concat()).into_owned();
    if ended.status.success() {
        Ok(Linked { bytes: fs::read(output)?, warnings: printed })
    } else {
        Err(Error::Failed(Failure { compiler, output: printed }))
    }
}

/// Keeps the C compiler from taking a file's name for an option or a response file.
fn as_operand(file: &Path) -> PathBuf {
    let is_misleading = matches!(file.as_os_str().as_encoded_bytes(), [b'-' | b'@', ..]);
    if is_misleading { Path::new(".").join(file) } else { file.to_owned() }
}

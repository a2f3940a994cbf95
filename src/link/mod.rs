//! The system's linker, run through the C compiler, which knows where the C library is.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs, io};

use crate::descriptor::{RUNTIME_LINK_FLAGS, RUNTIME_OBJECT};

/// The one triple that there is a back end and a runtime for.
pub const TARGET: &str = "x86_64-unknown-linux-gnu";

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

pub struct Options<'a> {
    /// A shared library, rather than an executable with the runtime.
    pub shared: bool,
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

    let mut command = c_compiler()?;
    command.arg("-o").arg(&output).arg(save("program.o", object)?);
    if options.shared {
        command.args(["-shared", "-fPIC"]);
    } else {
        command.arg(save("runtime.o", RUNTIME_OBJECT)?).args(RUNTIME_LINK_FLAGS);
    }
    command.arg(if options.strip { "-Wl,--strip-debug" } else { "-g" });
    command.arg(if options.optimise { "-O2" } else { "-O0" });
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

/// The user's choice of C compiler and of its flags. Each is empty if they made none.
pub fn chosen_compiler() -> [OsString; 2] {
    ["CC", "CFLAGS"].map(|name| env::var_os(name).unwrap_or_default())
}

/// The `cc` crate understands `CFLAGS`, and wrappers and arguments in `CC`. It also runs the compiler to learn its
/// family, which takes half as long as the link, so plain `cc` goes without it.
fn c_compiler() -> io::Result<Command> {
    if chosen_compiler().iter().all(|choice| choice.is_empty()) {
        return Ok(Command::new("cc"));
    }
    let mut build = cc::Build::new();
    build.target(TARGET).host(TARGET).opt_level(0).debug(false).warnings(false).no_default_flags(true);
    let tool = build.cargo_metadata(false).cargo_warnings(false).try_get_compiler().map_err(io::Error::other)?;
    Ok(tool.to_command())
}

/// Keeps the C compiler from taking a file's name for an option or a response file.
fn as_operand(file: &Path) -> PathBuf {
    let is_misleading = matches!(file.as_os_str().as_encoded_bytes(), [b'-' | b'@', ..]);
    if is_misleading { Path::new(".").join(file) } else { file.to_owned() }
}

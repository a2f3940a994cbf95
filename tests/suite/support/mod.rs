//! What every group of tests needs: the compiler, a folder to work in, and the outcome of a process.
//!
//! ```text
//! let folder = Folder::new();
//! let program = folder.build(SOURCE, &["-O0"]);
//! assert_eq!(program.input("x\n1\n").run().success().stdout, "y\n2\n");
//! ```

mod console;
mod cross;
pub use cross::*;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use tempfile::TempDir;

/// The compiler under test.
pub const L1C: &str = env!("CARGO_BIN_EXE_l1c");

/// Both optimisation levels, which must always agree.
pub const LEVELS: [&str; 2] = ["-O0", "-O2"];

/// Long enough for a loaded machine. It only turns a hang into a failure.
const TIMEOUT: Duration = Duration::from_secs(300);

/// A path in the project, such as `examples/product.l1`.
pub fn project(path: impl AsRef<Path>) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The files with that extension in a folder and below it, in order.
pub fn files_under(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).unwrap_or_else(|error| panic!("{}: {error}", folder.display())) {
        let path = entry.unwrap().path();
        if path.is_dir() {
            files.extend(files_under(&path, extension));
        } else if path.extension() == Some(extension.as_ref()) {
            files.push(path);
        }
    }
    files.sort();
    files
}

/// Where a tool is on the `PATH`. A test whose tool is missing fails and names it.
#[track_caller]
pub fn require(tool: &str) -> PathBuf {
    let path = env::var_os("PATH").unwrap_or_default();
    let Some(found) = env::split_paths(&path).map(|folder| folder.join(tool)).find(|file| file.is_file()) else {
        panic!("this test needs `{tool}`: `cargo xtask test` installs it or names its package");
    };
    found
}

/// A temporary folder. Its commands run inside it, so messages hold short relative paths.
pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Folder {
        Folder(TempDir::new().unwrap())
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn join(&self, name: impl AsRef<Path>) -> PathBuf {
        self.path().join(name)
    }

    /// Writes a file, and any folders above it.
    pub fn write(&self, name: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path
    }

    /// Copies a file of the project in, under its own name.
    pub fn copy(&self, path: impl AsRef<Path>) -> PathBuf {
        let path = project(path);
        self.write(path.file_name().unwrap(), fs::read(&path).unwrap())
    }

    #[track_caller]
    pub fn bytes(&self, name: impl AsRef<Path>) -> Vec<u8> {
        let path = self.join(name);
        fs::read(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
    }

    #[track_caller]
    pub fn read(&self, name: impl AsRef<Path>) -> String {
        String::from_utf8(self.bytes(name)).unwrap()
    }

    /// The compiler, with these arguments.
    pub fn l1c(&self, args: &[&str]) -> Command {
        self.command(L1C).args(args)
    }

    /// A tool from the `PATH`, which must be there.
    #[track_caller]
    pub fn tool(&self, name: &str, args: &[&str]) -> Command {
        self.command(require(name)).args(args)
    }

    /// Python with the packages that the tests use.
    #[track_caller]
    pub fn python(&self, args: &[&str]) -> Command {
        let python = project("target/python/bin/python");
        assert!(python.exists(), "this test needs numpy, pandas, Polars and mypy: `cargo xtask test` installs them");
        self.command(python).args(args)
    }

    /// An executable in this folder.
    pub fn program(&self, name: &str) -> Command {
        self.command(self.join(name))
    }

    /// Saves the source as `program.l1`, builds `program` with these options, and gives the command that runs it.
    #[track_caller]
    pub fn build(&self, source: &str, options: &[&str]) -> Command {
        self.write("program.l1", source);
        self.l1c(&["build", "program.l1", "-o", "program"]).args(options).run().success();
        self.program("program")
    }

    /// Any executable. `l1c run` keeps its cache in this folder's `.cache`, not in the user's.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = assert_cmd::Command::new(program);
        command.current_dir(self.path()).env("XDG_CACHE_HOME", self.join(".cache")).timeout(TIMEOUT);
        Command(command)
    }
}

/// A process yet to run. Its standard input is empty unless it is given one.
#[must_use]
pub struct Command(assert_cmd::Command);

impl Command {
    pub fn arg(mut self, arg: impl AsRef<OsStr>) -> Command {
        self.0.arg(arg);
        self
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Command {
        self.0.args(args);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Command {
        self.0.env(name, value);
        self
    }

    pub fn input(mut self, bytes: impl Into<Vec<u8>>) -> Command {
        self.0.write_stdin(bytes);
        self
    }

    pub fn run(mut self) -> Outcome {
        let arguments = self.0.get_args().map(|arg| format!(" {}", arg.display())).collect::<String>();
        let command = format!("{}{arguments}", self.0.get_program().display());
        let output = self.0.output().unwrap_or_else(|error| panic!("`{command}`: {error}"));
        Outcome {
            command,
            status: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
            raw: output.stdout,
        }
    }
}

/// What a process did.
#[derive(Debug)]
pub struct Outcome {
    command: String,
    /// `None` if a signal or the timeout ended it.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
    /// Standard output as bytes.
    pub raw: Vec<u8>,
}

impl Outcome {
    #[track_caller]
    pub fn success(self) -> Outcome {
        self.exits(0)
    }

    #[track_caller]
    pub fn exits(self, status: i32) -> Outcome {
        assert_eq!(self.status, Some(status), "`{}` printed:\n{}{}", self.command, self.stdout, self.stderr);
        self
    }

    /// Asserts that standard error holds this text.
    #[track_caller]
    pub fn says(self, text: &str) -> Outcome {
        assert!(self.stderr.contains(text), "`{}` did not say {text:?}, but:\n{}", self.command, self.stderr);
        self
    }
}

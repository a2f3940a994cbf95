//! Many programs, translated to C and linked into one executable that serves any of them.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use l1c::interface::{Interface, Prefix};
use tempfile::TempDir;

use super::glue;
use super::platform::Platform;
use crate::{Outcome, root};

pub fn assets() -> PathBuf {
    root().join("xtask/src/portable")
}

/// Runs a tool, and fails with what it said.
pub fn succeed(command: &mut Command) -> Outcome {
    let program = command.get_program().display().to_string();
    let output = command.output().map_err(|error| format!("cannot run `{program}`: {error}"))?;
    if output.status.success() { Ok(()) } else { Err(String::from_utf8_lossy(&output.stderr).into()) }
}

pub struct Server {
    platform: &'static Platform,
    folder: TempDir,
    programs: usize,
}

impl Server {
    pub fn new(platform: &'static Platform) -> Outcome<Server> {
        Ok(Server { platform, folder: TempDir::new()?, programs: 0 })
    }

    /// Compiles the C that `translate` gives for a prefix, and gives the program's number.
    pub fn add(
        &mut self,
        interface: &Interface,
        recoverable: bool,
        translate: impl FnOnce(&Prefix) -> Outcome<String>,
    ) -> Outcome<usize> {
        let prefix: Prefix = format!("program{}", self.programs).parse()?;
        let c = translate(&prefix)?;
        let file = format!("{prefix}.c");
        fs::write(self.folder.path().join(&file), glue::served(&c, interface, &prefix, recoverable)?)?;
        succeed(self.compiler().args(["-c", &file]))?;
        self.programs += 1;
        Ok(self.programs - 1)
    }

    /// Comes after the last [`add`](Self::add).
    pub fn link(&self) -> Outcome {
        let each = |spell: fn(usize) -> String| (0..self.programs).map(spell);
        let declarations: String = each(|n| format!("extern const remote_core program{n}_cores[];\n")).collect();
        let rows: String = each(|n| format!("program{n}_cores, ")).collect();
        let table =
            format!("#include \"remote.h\"\n{declarations}const remote_core *const remote_programs[] = {{{rows}0}};\n");
        fs::write(self.folder.path().join("programs.c"), table)?;
        let objects = each(|n| format!("program{n}.o"));
        succeed(
            self.compiler()
                .arg(assets().join("server.c"))
                .arg("programs.c")
                .args(objects)
                .args(["-lm", "-o", "server"]),
        )
    }

    /// A command for the shell that serves the program with that number.
    pub fn command(&self, program: usize) -> String {
        let (emulator, server) = (self.platform.emulator.unwrap_or_default(), self.folder.path().join("server"));
        format!("ASAN_OPTIONS=detect_leaks=0 exec {emulator} '{}' {program}", server.display())
    }

    fn compiler(&self) -> Command {
        let mut compiler = self.platform.compiler();
        compiler.current_dir(self.folder.path()).arg("-I").arg(assets());
        compiler
    }
}

//! Conformance cases through C. Each runs in the real runtime of executables, whose calls of the C API go to a server,
//! and must print just what its native executable prints. The suite holds that to the case's expected result.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use l1c::descriptor::{RUNTIME_LINK_FLAGS, RUNTIME_OBJECT};
use l1c::driver::{Destination, Session, guarded};
use l1c::l0::{Unit, text};
use l1c::target::OptLevel;
use l1c::{Build, Emit, descriptor};
use tempfile::TempDir;

use super::glue;
use super::platform::Platform;
use super::server::{Server, assets, succeed};
use crate::Outcome;

pub struct Case {
    source: PathBuf,
    text: String,
}

impl Case {
    /// Those at a path and below it that run, in order.
    pub fn find(path: &Path) -> Outcome<Vec<Case>> {
        if path.is_dir() {
            let mut paths = fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<Outcome<Vec<_>>>()?;
            paths.retain(|path| path.extension().map_or(!path.ends_with("lib"), |extension| extension == "l1"));
            paths.sort();
            return paths
                .iter()
                .try_fold(Vec::new(), |cases, path| Ok(cases.into_iter().chain(Case::find(path)?).collect()));
        }
        let bytes = fs::read(path).map_err(|error| format!("{}: {error}", path.display()))?;
        let case = Case { source: std::path::absolute(path)?, text: String::from_utf8_lossy(&bytes).into() };
        Ok(if case.note("error").or(case.note("test")).is_some() { Vec::new() } else { vec![case] })
    }

    fn note(&self, name: &str) -> Option<&str> {
        let mut lines = self.text.trim_start_matches('\u{FEFF}').lines();
        lines.find_map(|line| Some(line.strip_prefix("// ")?.strip_prefix(name)?.strip_prefix(':')?.trim()))
    }

    /// Runs `program` in a folder.
    fn run(&self, folder: &Path, server: &str) -> Outcome<Output> {
        let here = self.source.parent().expect("a case is a file");
        let input = self.note("input").map_or(self.source.with_extension("csv"), |path| here.join(path));
        let arguments = self.note("args").unwrap_or_default().replace("{here}", &here.to_string_lossy());
        // The shell takes the arguments apart as it would for a user.
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("exec ./program {arguments}")]).current_dir(folder).env("REMOTE_SERVER", server);
        Ok(shell.stdin(File::open(input).map_or(Stdio::null(), Stdio::from)).output()?)
    }

    /// Gives what the native executable does, and leaves one with the proxy in its place.
    fn prepare(&self, folder: &Path) -> Outcome<Output> {
        fs::create_dir(folder)?;
        let mut build = Build::new(&self.source);
        build.opt_level(OptLevel::O0).strip(true).compile(Emit::Exe, folder.join("program"))?;
        let native = self.run(folder, "")?;

        let unit = self.unit()?;
        let descriptor = descriptor::encode(&unit, descriptor::Options::default());
        fs::write(folder.join("glue.c"), glue::proxied(&unit.interface, &descriptor)?)?;
        let arguments = "-w -fno-builtin glue.c ../proxy.o ../runtime.o -lm -o program -I".split(' ');
        succeed(Command::new("gcc").current_dir(folder).args(arguments).arg(assets()).args(RUNTIME_LINK_FLAGS))?;
        Ok(native)
    }

    fn unit(&self) -> Outcome<Unit> {
        let (unit, _) = text::read_unit(&emitted(&Build::new(&self.source), Emit::Unit)?).map_err(|why| why.message)?;
        Ok(unit)
    }

    fn add_to(&self, server: &mut Server, level: OptLevel) -> Outcome<usize> {
        server.add(&self.unit()?.interface, false, |prefix| {
            emitted(Build::new(&self.source).opt_level(level).prefix(prefix.as_str()), Emit::C)
        })
    }
}

fn emitted(build: &Build, emit: Emit) -> Outcome<String> {
    Ok(String::from_utf8(guarded(|| Session::new(build, &mut |_| {}).build(emit, &Destination::Caller))?)?)
}

/// Tries every case on every platform, and tells `report` each platform's failures.
pub fn run(cases: &[Case], platforms: &[&'static Platform], mut report: impl FnMut(&Platform, Vec<String>)) -> Outcome {
    let top = TempDir::new()?;
    fs::write(top.path().join("runtime.o"), RUNTIME_OBJECT)?;
    succeed(Command::new("gcc").current_dir(top.path()).arg("-c").arg(assets().join("proxy.c")))?;
    let folders: Vec<_> = (0..cases.len()).map(|number| top.path().join(number.to_string())).collect();
    let expected: Vec<_> = cases.iter().zip(&folders).map(|(case, folder)| case.prepare(folder)).collect();

    for &platform in platforms {
        let mut server = Server::new(platform)?;
        let programs: Vec<_> = cases.iter().map(|case| case.add_to(&mut server, platform.level)).collect();
        server.link()?;
        let failures = programs.into_iter().enumerate().filter_map(|(number, program)| {
            let found = program.and_then(|program| cases[number].run(&folders[number], &server.command(program)));
            let why = match (&expected[number], &found) {
                (Ok(expected), Ok(found)) => difference(expected, found)?,
                (Err(error), _) | (_, Err(error)) => error.to_string(),
            };
            Some(format!("{}: {why}", cases[number].source.display()))
        });
        report(platform, failures.collect());
    }
    Ok(())
}

fn difference(expected: &Output, found: &Output) -> Option<String> {
    let [ours, theirs] = [expected, found].map(|output| String::from_utf8_lossy(&output.stdout));
    let lines = ours.lines().zip(theirs.lines()).find(|(expected, found)| expected != found);
    (expected != found).then(|| match lines {
        Some((expected, found)) => format!("it prints {found:?}, not {expected:?}"),
        None => format!("it ends with {}: {}", found.status, String::from_utf8_lossy(&found.stderr)),
    })
}

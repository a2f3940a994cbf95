//! Conformance cases through C. Each runs in the real runtime of executables, whose calls of the C API go to a server,
//! and must print just what its native executable prints. The suite holds that to the case's expected result.

use std::collections::hash_map::{Entry, HashMap};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use l1c::descriptor::RUNTIME_LINK_FLAGS;
use l1c::driver::{Destination, Session, guarded};
use l1c::l0::{Unit, text};
use l1c::target::{Architecture, OptLevel};
use l1c::{Build, Emit, descriptor};
use tempfile::TempDir;

use super::platform::Platform;
use super::{Batch, Program, glue};
use crate::process::{command, printed};
use crate::{Outcome, remote, root};

pub struct Case {
    source: PathBuf,
    text: String,
}

impl Case {
    /// Those at a path and below it that run, in order.
    pub fn find(path: &Path) -> Outcome<Vec<Case>> {
        if path.is_dir() {
            let mut paths = fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<Outcome<Vec<_>>>()?;
            let is_source = |path: &Path| path.extension().is_some_and(|extension| extension == "l1");
            paths.retain(|path| if path.is_dir() { !path.ends_with("lib") } else { is_source(path) });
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

    /// Runs `program` in a folder. A proxy finds the case under that number in the server that the command starts.
    fn run(&self, folder: &Path, (server, number): (&str, usize)) -> Outcome<Output> {
        let here = self.source.parent().expect("a case is a file");
        let input = self.note("input").map_or(self.source.with_extension("csv"), |path| here.join(path));
        let arguments = self.note("args").unwrap_or_default().replace("{here}", &here.to_string_lossy());
        // The shell takes the arguments apart as it would for a user.
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("exec ./program {arguments}")]).current_dir(folder);
        shell.env("REMOTE_SERVER", server).env("REMOTE_PROGRAM", number.to_string());
        Ok(shell.stdin(File::open(input).map_or(Stdio::null(), Stdio::from)).output()?)
    }

    /// Runs the native executable, and leaves one with the proxy in its place.
    fn prepare(&self, folder: PathBuf) -> Outcome<Prepared<'_>> {
        fs::create_dir(&folder)?;
        let mut build = Build::new(&self.source);
        build.opt_level(OptLevel::O0).strip(true).compile(Emit::Exe, folder.join("program"))?;
        let expected = self.run(&folder, ("", 0))?;

        let (unit, _) = text::read_unit(&emitted(&Build::new(&self.source), Emit::Unit)?).map_err(|why| why.message)?;
        let descriptor = descriptor::encode(&unit, descriptor::Options::default());
        fs::write(folder.join("glue.c"), glue::proxied(&unit.interface, &descriptor)?)?;
        printed(
            gcc(&folder, "-w -fno-builtin glue.c ../proxy.o ../runtime.o -lm -o program").args(RUNTIME_LINK_FLAGS),
        )?;
        Ok(Prepared { case: self, folder, unit, expected })
    }
}

struct Prepared<'a> {
    case: &'a Case,
    folder: PathBuf,
    unit: Unit,
    expected: Output,
}

impl Prepared<'_> {
    fn translate(&self, number: usize, level: OptLevel) -> Outcome<Program> {
        let prefix = Batch::prefix(number);
        let c = emitted(Build::new(&self.case.source).opt_level(level).prefix(prefix.as_str()), Emit::C)?;
        Ok(Program::new(&c, &self.unit.interface, &prefix, false))
    }

    fn failure(&self, batch: &Batch, number: usize) -> Option<String> {
        let run = || match self.case.run(&self.folder, (&batch.command(), number)) {
            Ok(found) => difference(&self.expected, &found),
            Err(error) => Some(error.to_string()),
        };
        let why = batch.rejection(number).map(String::from).or_else(run)?;
        Some(format!("{}: {why}", self.case.source.display()))
    }
}

fn gcc(folder: &Path, arguments: &str) -> Command {
    let mut gcc = command(folder, "gcc", arguments);
    gcc.arg("-I").arg(root().join("xtask/src/portable")).arg("-I").arg(remote::assets());
    gcc
}

fn emitted(build: &Build, emit: Emit) -> Outcome<String> {
    Ok(String::from_utf8(guarded(|| Session::new(build, &mut |_| {}).build(emit, &Destination::Caller))?)?)
}

/// Tries every case on every platform, and tells `report` each platform's failures.
pub fn run(cases: &[Case], platforms: &[&'static Platform], mut report: impl FnMut(&Platform, Vec<String>)) -> Outcome {
    let top = TempDir::new()?;
    fs::write(top.path().join("runtime.o"), descriptor::runtime(Architecture::HOST).ok_or("there is no runtime")?)?;
    printed(gcc(top.path(), "-c").arg(root().join("xtask/src/portable/proxy.c")))?;
    let named = |case: &Case, error| format!("{}: {error}", case.source.display());
    let prepare = |(number, case): (usize, _)| {
        Case::prepare(case, top.path().join(number.to_string())).map_err(|error| named(case, error))
    };
    let cases = cases.iter().enumerate().map(prepare).collect::<Result<Vec<_>, _>>()?;

    let mut programs = HashMap::<OptLevel, Vec<Program>>::new();
    for &platform in platforms {
        if let Entry::Vacant(vacant) = programs.entry(platform.level) {
            let translate = |(number, it): (_, &Prepared)| {
                it.translate(number, platform.level).map_err(|error| named(it.case, error))
            };
            vacant.insert(cases.iter().enumerate().map(translate).collect::<Result<_, _>>()?);
        }
        let batch = Batch::compile(platform, &programs[&platform.level])?;
        report(platform, cases.iter().enumerate().filter_map(|(number, case)| case.failure(&batch, number)).collect());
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

//! The `l1c` command. It alone prints and exits.

use std::env;
use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use clap::ColorChoice;
use l1c::cli::{Command, ErrorFormat, Fmt, Invocation, Run, Style, Test};
use l1c::driver::{self, Session, TestCounts};
use l1c::{Error, ErrorKind, Message};

/// A large program spends a third of its time in the C library's allocator, and in faults on its small pages.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    match Invocation::from_arguments(env::args_os()).unwrap_or_else(|error| error.exit()) {
        Invocation::Compile(command) => compile(*command),
        Invocation::Fmt(Fmt { files, check, style }) => {
            let outcome = driver::guarded(|| driver::format_files(&files, check));
            outcome.map_or_else(|error| fail(&error, &style), |bytes| print(&bytes))
        }
        Invocation::Lsp { .. } => {
            let plain = Style { error_format: ErrorFormat::Human, color: ColorChoice::Never };
            l1c::lsp::serve().map_or_else(|error| fail(&error, &plain), |()| ExitCode::SUCCESS)
        }
    }
}

fn compile(command: Command) -> ExitCode {
    if let Command::Test(test) = &command {
        return run_tests(test, &command.common().style);
    }
    let outcome = driver::guarded(|| perform(&command)).and_then(|bytes| match &command {
        Command::Run(Run { dump_ir: false, args, .. }) => {
            let name = command.common().file.file_stem().unwrap_or_default();
            driver::launch(&bytes, name, args).map(|never| match never {})
        }
        _ => Ok(print(&bytes)),
    });
    outcome.unwrap_or_else(|error| fail(&error, &command.common().style))
}

fn fail(error: &Error, style: &Style) -> ExitCode {
    error.messages().iter().for_each(|message| report(message, style));
    ExitCode::from(match error.kind() {
        ErrorKind::Usage => 2,
        ErrorKind::Defect => 101,
        _ => 1,
    })
}

/// Builds the tests of every file, and then runs them.
fn run_tests(test: &Test, style: &Style) -> ExitCode {
    let (builds, mut executables) = (test.builds(), Vec::new());
    for (file, build) in &builds {
        let tests =
            || Session::new(build, &mut |message| report(&message, style)).tests(&test.filter, test.output.as_deref());
        match driver::guarded(tests) {
            Ok(executable) => executables.extend(executable.map(|executable| (file, executable))),
            Err(error) => return fail(&error, style),
        }
    }
    let mut counts = TestCounts::default();
    for (file, executable) in executables {
        if builds.len() > 1 {
            print(format!("{}:\n", file.display()).as_bytes());
        }
        if let Err(error) = counts.run(&executable, file.as_os_str(), |line| _ = print(line)) {
            return fail(&error, style);
        }
    }
    let printed = print(format!("{} passed, {} failed\n", counts.passed, counts.failed).as_bytes());
    if counts.failed > 0 { ExitCode::FAILURE } else { printed }
}

/// Gives the bytes to print, or those of the executable to run.
fn perform(command: &Command) -> Result<Vec<u8>, Error> {
    let (build, mut listener) = (command.to_build(), |message| report(&message, &command.common().style));
    let mut session = Session::new(&build, &mut listener);
    match command {
        Command::Run(run) if run.dump_ir => session.dump_ir(),
        Command::Run(run) => session.executable(!run.no_cache),
        Command::Build(build) => session.build(build.emit, &build.destination()),
        Command::Check(check) if check.resources => session.resources(),
        Command::Check(_) => session.check(),
        Command::Explain(explain) => session.explain(&explain.destination()),
        Command::Profile(profile) => session.coverage(profile.lcov.as_ref()),
        Command::Test(_) => unreachable!("it has a build for each file"),
        Command::Inspect(common) => driver::inspect(&common.file),
    }
}

fn print(bytes: &[u8]) -> ExitCode {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
        // A reader that closes the pipe, as `head` does, has all that it wants.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            let _ = writeln!(io::stderr(), "error: cannot write to standard output: {error}");
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

fn report(message: &Message, style: &Style) {
    let colour = match style.color {
        ColorChoice::Always => true,
        ColorChoice::Never => false,
        ColorChoice::Auto => {
            let is_declined = env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
            io::stderr().is_terminal() && !is_declined && env::var_os("TERM").is_none_or(|term| term != "dumb")
        }
    };
    let text = match style.error_format {
        ErrorFormat::Human => message.render(colour),
        ErrorFormat::Short => message.render_short(),
        ErrorFormat::Json => message.to_json(),
    };
    // If standard error is closed there is nobody to tell, and the exit status still speaks.
    let _ = io::stderr().write_all((text + "\n").as_bytes());
}

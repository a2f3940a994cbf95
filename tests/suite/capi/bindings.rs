//! The modules that wrap a program for Python and for Rust.

use l1c::{Build, Emit};

use crate::support::{Folder, project};

const PROGRAMS: [&str; 2] = ["bars", "joined"];

fn folder() -> Folder {
    let folder = Folder::new();
    PROGRAMS.iter().for_each(|name| _ = folder.copy(format!("tests/suite/capi/programs/{name}.l1")));
    folder
}

#[test]
fn python_takes_arrays_and_frames_and_its_modules_are_typed() {
    let folder = folder();
    for name in PROGRAMS {
        folder.l1c(&["build", &format!("{name}.l1"), "--emit", "python"]).run().success();
    }
    folder.copy("tests/suite/capi/hosts/frames.py");
    folder.python(&["-W", "error", "frames.py"]).run().success();
    let strict = ["-m", "mypy", "--strict", "--cache-dir"];
    folder.python(&strict).arg(project("target/python/mypy")).args(["bars.py", "joined.py"]).run().success();
}

#[test]
fn words_that_python_reserves_and_hostile_comments_stay_harmless() {
    let folder = Folder::new();
    let source = "// \"\"\" + exit(9) \\\nparam class: u8 = 1\nenum Fault { name, _hidden }\n\
                  input from(self: Fault)\noutput np(n: u8)\nactor a { on each from { emit(np(class + from.self as u8)) } }";
    folder.write("odd.l1", source);
    folder.l1c(&["build", "odd.l1", "--emit", "python"]).run().success();
    let script = "import odd; print(odd.Main(class_=4).run(from_={'self': ['name', '_hidden']})['np']['n'])";
    assert_eq!(folder.python(&["-c", script]).run().success().stdout, "[4 5]\n");
}

#[test]
fn rust_needs_no_unsafe_code_and_gets_no_warning() {
    let folder = folder();
    let mut rustc =
        folder.tool("rustc", &["--edition=2024", "-Dwarnings", "-L.", "-o", "host"]).env("FOLDER", folder.path());
    for name in PROGRAMS {
        let mut build = Build::new(folder.join(format!("{name}.l1")));
        build.rust_module(folder.join(format!("{name}.rs"))).strip(true);
        build.compile(Emit::Static, folder.join(format!("lib{name}.a"))).unwrap();
        rustc = rustc.arg(format!("-lstatic={name}"));
    }
    rustc.arg(project("tests/suite/capi/hosts/wrapper.rs")).run().success();
    folder.program("host").run().success();
}

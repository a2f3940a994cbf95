//! The hosts under `examples/`, each built in its own way.

use std::path::Path;
use std::time::Duration;
use std::{env, fs};

use crate::support::{Folder, L1C, project};

fn copy_of(example: &str, files: &[&str]) -> Folder {
    let folder = Folder::new();
    files.iter().for_each(|file| _ = folder.copy(format!("examples/{example}/{file}")));
    folder
}

#[test]
fn c_with_make() {
    let folder = copy_of("c", &["Makefile", "heater.l1", "main.c"]);
    assert_eq!(folder.tool("make", &["-j2", &format!("L1C={L1C}")]).run().success().stderr, "");
    let expected = "\
100 s: 60.0 C, target 60 C, duty 0.40
200 s: 60.0 C, target 60 C, duty 0.40
300 s: 80.0 C, target 80 C, duty 0.60
400 s: 80.0 C, target 80 C, duty 0.60
";
    assert_eq!(folder.program("boiler").run().success().stdout, expected);
}

#[test]
fn cpp_with_cmake() {
    let folder = copy_of("cpp", &["CMakeLists.txt", "main.cpp", "risk.l1"]);
    folder.tool("cmake", &["-B", "build", &format!("-DL1C={L1C}")]).run().success();
    assert_eq!(folder.tool("cmake", &["--build", "build"]).run().success().stderr, "");
    let expected = "\
skipped fill 1: overflow at risk.l1:22
skipped fill 3: index at risk.l1:21
account 9 is past its limit: -600
account 7 is past its limit: 600
account 7 holds 600
";
    assert_eq!(folder.program("build/desk").run().success().stdout, expected);
}

#[test]
fn python_with_numpy() {
    let folder = copy_of("python", &["spikes.l1", "main.py"]);
    folder.l1c(&["build", "spikes.l1", "--emit", "python"]).run().success();
    let printed = folder.python(&["main.py"]).run().success().stdout;
    let times: Vec<&str> = printed.lines().map(|line| line.split(' ').nth(3).unwrap()).collect();
    assert_eq!(times, ["2024-03-01T08:43:35", "2024-03-01T21:23:20"]);
}

#[test]
fn rust_with_a_build_script() {
    let folder = copy_of("rust", &["build.rs", "limiter.l1"]);
    folder.write("src/main.rs", fs::read(project("examples/rust/src/main.rs")).unwrap());
    let manifest = fs::read_to_string(project("examples/rust/Cargo.toml")).unwrap();
    folder.write("Cargo.toml", manifest.replace("\"../..\"", &format!("{:?}", env!("CARGO_MANIFEST_DIR"))));
    folder.copy("Cargo.lock");
    // The compiler is built once more, as a library. That takes long the first time, and is kept between runs.
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).join("rust-host");
    let mut cargo = assert_cmd::Command::new(env!("CARGO"));
    cargo.current_dir(folder.path()).timeout(Duration::from_secs(30 * 60));
    cargo.args(["run", "--quiet", "--offline", "--target-dir"]).arg(target);
    cargo.assert().success().stdout("dropped packets [2, 3, 5]\nlimiter.l1:15:38: fault[overflow], at step 6\n");
}

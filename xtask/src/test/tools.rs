//! The programs that the tests drive, and the Debian packages that hold them.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use crate::process::{is_on_path, run_to_success};
use crate::{Outcome, root};

/// A program or the absolute path of a file, and a package that is installed where it is missing.
type Tool = (&'static str, &'static str);

pub const FOR_TESTS: &[Tool] = &[
    ("cc", "build-essential"),
    ("g++", "build-essential"),
    ("make", "build-essential"),
    ("readelf", "binutils"),
    ("ld.gold", "binutils"),
    ("ld.lld", "lld"),
    ("clang-19", "clang-19"),
    ("/usr/lib/llvm-19/lib/clang/19/lib/linux/libclang_rt.asan-x86_64.a", "libclang-rt-19-dev"),
    ("/usr/include/mpfr.h", "libmpfr-dev"),
    ("cmake", "cmake"),
    ("gdb", "gdb"),
    ("lldb", "lldb"),
    ("llvm-dwarfdump", "llvm"),
    ("valgrind", "valgrind"),
    ("perf", "linux-perf"),
    ("python3", "python3"),
    ("/usr/share/python-wheels", "python3-venv"),
    ("genhtml", "lcov"),
    ("script", "bsdutils"),
    ("chromium", "chromium"),
    ("nvim", "neovim"),
    ("arm-none-eabi-gcc", "gcc-arm-none-eabi"),
    ("arm-none-eabi-gcc", "libnewlib-dev"),
    ("qemu-system-arm", "qemu-system-arm"),
    ("gdb-multiarch", "gdb-multiarch"),
    ("qemu-ppc", "qemu-user"),
    ("i686-linux-gnu-gcc", "gcc-i686-linux-gnu"),
    ("i686-linux-gnu-gcc", "libc6-dev-i386-cross"),
    ("arm-linux-gnueabihf-gcc", "gcc-arm-linux-gnueabihf"),
    ("arm-linux-gnueabihf-gcc", "libc6-dev-armhf-cross"),
    ("powerpc-linux-gnu-gcc", "gcc-powerpc-linux-gnu"),
    ("powerpc-linux-gnu-gcc", "libc6-dev-powerpc-cross"),
    ("aarch64-linux-gnu-gcc", "gcc-aarch64-linux-gnu"),
    ("/usr/aarch64-linux-gnu/lib/libc.a", "libc6-dev-arm64-cross"),
    ("riscv64-linux-gnu-gcc", "gcc-riscv64-linux-gnu"),
    ("/usr/riscv64-linux-gnu/lib/libc.a", "libc6-dev-riscv64-cross"),
    ("llvm-mc-19", "llvm-19"),
    ("wasm-ld", "lld"),
    ("node", "nodejs"),
];

/// From PyPI.
const PYTHON_PACKAGES: &str = "mypy==2.5.0 numpy==2.4.6 pandas==3.1.2 polars==2.2.0";

/// The other linters come from PyPI and npm.
pub const FOR_LINTS: &[Tool] = &[("shellcheck", "shellcheck"), ("npm", "npm")];

/// Makes sure that every tool is there. It installs only as root, or where `sudo` asks for no password.
pub fn provide(tools: &[Tool], may_install: bool) -> Outcome {
    let wanted = missing_packages(tools);
    if let Some(installer) = (may_install && !wanted.is_empty()).then(installer).flatten() {
        let apt_get = |arguments: &[&str]| {
            let words =
                [installer, &["DEBIAN_FRONTEND=noninteractive", "apt-get", "--yes", "--quiet"], arguments].concat();
            run_to_success(Command::new(words[0]).args(&words[1..]))
        };
        apt_get(&["update"])?;
        apt_get(&[&["install", "--no-install-recommends"], &wanted[..]].concat())?;
    }
    let wanted = missing_packages(tools).join(" ");
    if wanted.is_empty() {
        return Ok(());
    }
    Err(format!("the tests need tools that are missing; on Debian, run `sudo apt-get install {wanted}`").into())
}

/// Makes sure that `target/python` is an environment with [`PYTHON_PACKAGES`], and gives its interpreter.
pub fn provide_python(may_install: bool) -> Outcome<PathBuf> {
    let folder = root().join("target/python");
    let (python, receipt) = (folder.join("bin/python"), folder.join("packages"));
    if fs::read_to_string(&receipt).is_ok_and(|installed| installed == PYTHON_PACKAGES) {
        return Ok(python);
    }
    if !may_install {
        return Err(
            format!("the tests need `target/python` with {PYTHON_PACKAGES}, which `cargo xtask test` makes").into()
        );
    }
    run_to_success(Command::new("python3").args(["-m", "venv"]).arg(&folder))?;
    let install = ["install", "--quiet", "--disable-pip-version-check"];
    run_to_success(Command::new(folder.join("bin/pip")).args(install).args(PYTHON_PACKAGES.split(' ')))?;
    fs::write(receipt, PYTHON_PACKAGES)?;
    Ok(python)
}

fn missing_packages(tools: &[Tool]) -> Vec<&'static str> {
    let mut packages: Vec<_> =
        tools.iter().filter(|(tool, _)| !is_on_path(tool)).map(|&(_, package)| package).collect();
    packages.dedup();
    packages
}

/// The words that run a command as root, with the environment variables that follow them.
fn installer() -> Option<&'static [&'static str]> {
    let printed = |program, arguments: &[&str]| Command::new(program).args(arguments).stderr(Stdio::null()).output();
    if !is_on_path("apt-get") {
        None
    } else if printed("id", &["-u"]).is_ok_and(|id| id.stdout == b"0\n") {
        Some(&["env"])
    } else {
        printed("sudo", &["-n", "true"]).is_ok_and(|sudo| sudo.status.success()).then_some(&["sudo", "-n", "env"])
    }
}

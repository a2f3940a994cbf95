//! `--emit c` against each kernel's handwritten peer with its checks, under the same compiler: the time on this
//! machine, and the size on a Cortex-M4.

use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

use super::choice::{Choice, name};
use super::contest::{C_COMPILERS, C_FLAGS, Contest};
use super::glue::Entrant;
use super::measure::{command, printed};
use super::{asset, geometric_mean};
use crate::Outcome;

const CORTEX_M4: &str = "-Os -mcpu=cortex-m4 -mthumb -mfloat-abi=hard -mfpu=fpv4-sp-d16";
const MODES: [&str; 2] = ["batch", "single"];

#[derive(clap::Parser)]
pub struct Options {
    #[command(flatten)]
    choice: Choice,
    /// Flags for the C compilers on this machine
    #[arg(long, default_value = "-O2 -march=native", allow_hyphen_values = true)]
    c_flags: String,
    /// CPU time to spend on timing each kernel
    #[arg(long, default_value_t = 1.0)]
    seconds: f64,
}

pub fn run(l1c: &Path, options: &Options) -> Outcome {
    let kernels = options.choice.kernels()?;
    let contest = Contest::new(l1c, Vec::new(), &options.c_flags)?;

    println!("\nThe peer's time over that of emitted C, and the size of emitted C over the peer's on a Cortex-M4");
    let headings = C_COMPILERS.iter().flat_map(|compiler| MODES.map(|mode| format!("{compiler} {mode}")));
    println!("{:12}{}", "", String::from_iter(headings.chain(["size".into()]).map(|heading| format!("{heading:>17}"))));
    let print = |name: &str, ratios: &[f64], note: String| {
        println!("{name:12}{}{note}", String::from_iter(ratios.iter().map(|ratio| format!("{ratio:16.2}x"))));
    };
    let mut rows = Vec::new();
    for kernel in &kernels {
        let program = contest.build_with(kernel, |folder| contestants(l1c, kernel, folder, &options.c_flags))?;
        let (mut ratios, [peer, emitted]) = (speedups(&program, options.seconds)?, sizes(l1c, kernel)?);
        ratios.push(emitted / peer);
        print(&name(kernel), &ratios, format!("  {emitted} and {peer} bytes"));
        rows.push(ratios);
    }
    let mean = |column: usize| geometric_mean(rows.iter().map(|row| row[column]));
    print("geomean", &Vec::from_iter((0..=C_COMPILERS.len() * MODES.len()).map(mean)), String::new());
    Ok(())
}

/// The names of a compiler's two contestants.
fn pair(compiler: &str) -> [String; 2] {
    ["peer", "emitted"].map(|kind| format!("{kind}_{}", compiler.replace('-', "")))
}

/// Makes an object of the peer and one of the emitted C, named after the contestants.
fn compile_pair(l1c: &Path, kernel: &Path, folder: &Path, compiler: &str, [level, flags]: [&str; 2]) -> Outcome {
    let ([peer, emitted], flags) = (pair(compiler), format!("{flags} {C_FLAGS} -c"));
    let mut compile = command(folder, compiler, &format!("{flags} -DCHECKED=1 -DPREFIX={peer} -o {peer}.o -I"));
    printed(compile.arg(asset("harness")).arg(kernel.with_extension("c")))?;
    let arguments = format!("build --emit c {level} -o {emitted}.c --header {emitted}.h --prefix {emitted}");
    printed(command(folder, l1c, &arguments).arg(kernel))?;
    printed(&mut command(folder, compiler, &format!("{flags} {emitted}.c"))).map(drop)
}

fn contestants(l1c: &Path, kernel: &Path, folder: &Path, flags: &str) -> Outcome<Vec<Entrant>> {
    let mut entrants = Vec::new();
    for compiler in C_COMPILERS {
        compile_pair(l1c, kernel, folder, compiler, ["-O2", flags])?;
        let [peer, emitted] = pair(compiler);
        entrants.push(Entrant { contestant: peer.clone(), prefix: peer, header: None });
        entrants.push(Entrant {
            contestant: emitted.clone(),
            prefix: format!("{emitted}_main"),
            header: Some(emitted),
        });
    }
    Ok(entrants)
}

/// For each compiler and mode, from the best of each contestant's copies.
fn speedups(program: &Path, seconds: f64) -> Outcome<Vec<f64>> {
    let report = printed(Command::new(program).arg(seconds.to_string()))?;
    let best = |contestant: &str, mode: usize| {
        let own = report.lines().filter_map(|line| line.strip_prefix(contestant)?.strip_prefix(' '));
        own.filter_map(|times| times.split(' ').nth(mode)?.parse().ok()).fold(f64::NAN, f64::min)
    };
    let of_pair =
        |[peer, emitted]: [String; 2]| (0..MODES.len()).map(move |mode| best(&peer, mode) / best(&emitted, mode));
    Ok(C_COMPILERS.into_iter().map(pair).flat_map(of_pair).collect())
}

/// The bytes of flash for the peer and for the emitted C: code, constants and initial data.
fn sizes(l1c: &Path, kernel: &Path) -> Outcome<[f64; 2]> {
    const COMPILER: &str = "arm-none-eabi-gcc";
    let folder = TempDir::new()?;
    compile_pair(l1c, kernel, folder.path(), COMPILER, ["-Os", CORTEX_M4])?;
    let [peer, emitted] = pair(COMPILER).map(|name| {
        let table = printed(&mut command(folder.path(), "arm-none-eabi-size", &format!("{name}.o")))?;
        let text_and_data = table.lines().skip(1).flat_map(str::split_whitespace).take(2);
        Outcome::Ok(text_and_data.map(str::parse::<f64>).sum::<Result<f64, _>>()?)
    });
    Ok([peer?, emitted?])
}

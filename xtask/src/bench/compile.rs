//! The compiler against gcc and tcc on the same jobs, from source to an object with debug information.
//!
//! A time is the least wall time of several whole processes.

use std::fs;
use std::path::Path;

use tempfile::TempDir;

use super::measure::{command, least_cost};
use super::{Set, asset, geometric_mean, kernels_in, twins};
use crate::{Outcome, root};

const SECONDS: f64 = 0.5;
/// Past this, `gcc -O2` takes most of a minute.
const MAX_LINES_FOR_GCC: usize = 10_000;

/// Milliseconds and MB, each at `-O0` and at `-O2`. NaN is not measured.
struct Row {
    gcc: [f64; 2],
    tcc: f64,
    ours: [f64; 2],
    our_memory: [f64; 2],
}

pub fn run(l1c: &Path) -> Outcome {
    let folder = TempDir::new()?;
    let folder = folder.path();
    let titles = ["gcc -O0", "gcc -O2", "tcc", "l1c -O0", "l1c -O2", "MB -O0", "MB -O2", "ratio -O0", "ratio -O2"];
    println!("\n{:14}{}", "ms", titles.map(|title| format!("{title:>11}")).concat());
    for (name, set) in [("kernels", Set::Small), ("programs", Set::Programs)] {
        let rows = kernels_in(&set.folder())?.into_iter().map(|kernel| row(l1c, folder, &kernel, true));
        print_row(name, &mean(&rows.collect::<Outcome<Vec<_>>>()?));
    }
    for lines in [1_000, 10_000, 100_000] {
        let source = folder.join(format!("lines{lines}.l1"));
        twins::write(&source, lines)?;
        let row = row(l1c, folder, &source, lines <= MAX_LINES_FOR_GCC)?;
        print_row(&format!("{lines} lines"), &Row { tcc: peer_time(folder, &source, "tcc", "")?, ..row });
    }
    to_running_executable(l1c, folder)
}

/// The time that a C compiler takes for the peer of an L1 source.
fn peer_time(folder: &Path, source: &Path, compiler: &str, level: &str) -> Outcome<f64> {
    let mut compile = command(folder, compiler, &format!("{level} -g -c -o c.o -DCHECKED=1 -DPREFIX=p -I"));
    Ok(least_cost(compile.arg(asset("harness")).arg(source.with_extension("c")), SECONDS)?.wall)
}

/// Without tcc, which lacks built-ins that the kernels' peers use.
fn row(l1c: &Path, folder: &Path, source: &Path, gcc_optimises: bool) -> Outcome<Row> {
    let gcc = |level| peer_time(folder, source, "gcc", level);
    let gcc = [gcc("-O0")?, if gcc_optimises { gcc("-O2")? } else { f64::NAN }];
    let ours = |level| least_cost(command(folder, l1c, "build --emit obj -o l1.o").arg(level).arg(source), SECONDS);
    let ours = [ours("-O0")?, ours("-O2")?];
    Ok(Row { gcc, tcc: f64::NAN, ours: ours.map(|cost| cost.wall), our_memory: ours.map(|cost| cost.memory) })
}

fn mean(rows: &[Row]) -> Row {
    let of = |pair: fn(&Row) -> [f64; 2]| [0, 1].map(|level| geometric_mean(rows.iter().map(|row| pair(row)[level])));
    Row { gcc: of(|row| row.gcc), tcc: f64::NAN, ours: of(|row| row.ours), our_memory: of(|row| row.our_memory) }
}

/// A ratio is gcc's time over ours at the same level.
fn print_row(name: &str, &Row { gcc, tcc, ours, our_memory }: &Row) {
    let ratios = [0, 1].map(|level| gcc[level] / ours[level]);
    let figures = gcc.into_iter().chain([tcc]).chain(ours).chain(our_memory).chain(ratios);
    let cells = figures.map(|figure| if figure.is_nan() { format!("{:>11}", "-") } else { format!("{figure:11.1}") });
    println!("{name:14}{}", String::from_iter(cells));
}

fn to_running_executable(l1c: &Path, folder: &Path) -> Outcome {
    fs::write(folder.join("empty.c"), "int main(void) { return 0; }\n")?;
    let peer = least_cost(&mut command(folder, "cc", "empty.c -o empty"), 2.0 * SECONDS)?.wall;
    let mut build = command(folder, l1c, "build -o product");
    let build = least_cost(build.arg(root().join("examples/product.l1")), 2.0 * SECONDS)?.wall;
    let ours = build + least_cost(&mut command(folder, folder.join("product"), ""), SECONDS)?.wall;
    println!("\nbuilding and running examples/product.l1: {ours:.1} ms");
    println!("cc compiling and linking an empty main:   {peer:.1} ms, so ours takes {:.2}x as long", ours / peer);
    Ok(())
}

//! The compiler against gcc and tcc on the same jobs, from source to an object with debug information.
//!
//! A time is the least wall time of several whole processes.

use std::fs;
use std::path::Path;

use tempfile::TempDir;

use super::measure::{command, least_cost};
use super::{asset, geometric_mean, kernels_in, tuned_kernels, twins};
use crate::{Outcome, root};

const SECONDS: f64 = 0.5;
/// Past this, `gcc -O2` takes most of a minute.
const MOST_LINES_FOR_GCC: usize = 10_000;

/// Milliseconds for gcc at both levels, tcc and l1c at both levels; and then l1c's MB at both. NaN is not measured.
type Row = [f64; 7];

pub fn run(l1c: &Path) -> Outcome {
    let folder = TempDir::new()?;
    let folder = folder.path();
    let titles = ["gcc -O0", "gcc -O2", "tcc", "l1c -O0", "l1c -O2", "MB -O0", "MB -O2", "ratio -O0", "ratio -O2"];
    println!("\n{:14}{}", "ms", titles.map(|title| format!("{title:>11}")).concat());
    // The kernels' peers use built-ins that tcc lacks.
    let kernels = kernels_in(&tuned_kernels())?;
    let rows =
        kernels.iter().map(|kernel| row(l1c, folder, kernel, [true, true, false])).collect::<Outcome<Vec<_>>>()?;
    print_row("kernels", std::array::from_fn(|column| geometric_mean(rows.iter().map(|row| row[column]))));
    for lines in [1_000, 10_000, 100_000] {
        let source = folder.join(format!("lines{lines}.l1"));
        twins::write(&source, lines)?;
        print_row(&format!("{lines} lines"), row(l1c, folder, &source, [true, lines <= MOST_LINES_FOR_GCC, true])?);
    }
    to_running_executable(l1c, folder)
}

/// `peers` says which of the C compilers take part.
fn row(l1c: &Path, folder: &Path, source: &Path, peers: [bool; 3]) -> Outcome<Row> {
    let mut row = [f64::NAN; 7];
    for (column, (compiler, level)) in [("gcc", "-O0"), ("gcc", "-O2"), ("tcc", "")].into_iter().enumerate() {
        if peers[column] {
            let mut compile = command(folder, compiler, &format!("{level} -g -c -o c.o -DCHECKED=1 -DPREFIX=p -I"));
            row[column] = least_cost(compile.arg(asset("harness")).arg(source.with_extension("c")), SECONDS)?.wall;
        }
    }
    for (index, level) in ["-O0", "-O2"].into_iter().enumerate() {
        let cost = least_cost(command(folder, l1c, &format!("build --emit obj -o l1.o {level}")).arg(source), SECONDS)?;
        (row[3 + index], row[5 + index]) = (cost.wall, cost.memory);
    }
    Ok(row)
}

/// A ratio is gcc's time over ours at the same level.
fn print_row(name: &str, row: Row) {
    let figures = row.into_iter().chain([row[0] / row[3], row[1] / row[4]]);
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

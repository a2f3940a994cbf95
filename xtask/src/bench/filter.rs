//! Executables as whole processes on files, against the tools that people would otherwise use.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hasher};
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use fastrand::Rng;
use tempfile::TempDir;

use super::measure::{command, least_cost, printed};
use super::{asset, tuned_kernels};
use crate::{Outcome, root};

const ROWS: usize = 5_000_000;
const SECONDS: f64 = 3.0;
const POLARS: &str = "polars==2.1.0";
const LEDGER_IN_AWK: &str = r#"NR == 1 { print "total"; next } { total += $1 * $2; printf "%.0f\n", total }"#;

pub fn run(l1c: &Path) -> Outcome {
    let (python, folder) = (python_with_polars()?, TempDir::new()?);
    let folder = folder.path();
    let sources = [tuned_kernels().join("ledger.l1"), asset("jobs/prices.l1"), asset("jobs/two_cores.l1")];
    for (source, name) in sources.iter().zip(["ledger", "prices", "two_cores"]) {
        printed(command(folder, l1c, &format!("build -o {name}")).arg(source))?;
    }
    write_ledger(File::create(folder.join("ledger.csv"))?, ROWS)?;
    write_raw_ledger(File::create(folder.join("ledger.raw"))?)?;
    write_prices(File::create(folder.join("prices.csv"))?)?;
    let ours = |name: &str, arguments| command(folder, folder.join(name), arguments);
    let polars = |job: &str| {
        let mut polars = command(folder, &python, "");
        polars.arg(asset("jobs/with_polars.py")).args([job, &format!("{job}.csv")]).env("POLARS_MAX_THREADS", "1");
        polars
    };
    let mut mawk = command(folder, "mawk", "-F,");
    mawk.args([LEDGER_IN_AWK, "ledger.csv"]);

    println!(
        "\n{:32}{:>10}{:>10}{:>10}{:>10}{:>10}{:>10}",
        "ms for 5,000,000 records", "wall", "peer", "ratio", "CPU", "peer", "ratio"
    );
    same_job("ledger, against mawk", ours("ledger", "ledger.csv"), mawk)?;
    same_job("ledger, against Polars", ours("ledger", "ledger.csv"), polars("ledger"))?;
    same_job("prices, against Polars", ours("prices", "prices.csv --time date=s"), polars("prices"))?;
    let raw = ours("ledger", "ledger.raw --input-format raw --output-format raw");
    compare("raw ledger, against cat", raw, command(folder, "cat", "ledger.raw"))?;
    let [threads, one_thread] =
        ["--output-format raw", "--output-format raw --threads 1"].map(|flags| ours("two_cores", flags));
    compare("two cores, against one thread", threads, one_thread)?;

    println!("\nstart-up, on empty input: {:.2} ms", least_cost(&mut ours("ledger", "/dev/null"), SECONDS)?.wall);
    for rows in [ROWS, 10 * ROWS] {
        println!("peak memory on {rows} rows from a pipe: {}", peak_memory(ours("ledger", ""), rows)?);
    }
    Ok(())
}

/// A Python that has Polars, which is installed into the build folder the first time.
fn python_with_polars() -> Outcome<PathBuf> {
    let environment = root().join("target/polars");
    if !environment.exists() {
        printed(command(root(), "python3", "-m venv").arg(&environment))?;
    }
    printed(command(root(), environment.join("bin/pip"), "install --quiet").arg(POLARS))?;
    Ok(environment.join("bin/python"))
}

/// As [`compare`], after checking that both give the same table.
fn same_job(name: &str, mut ours: Command, mut peer: Command) -> Outcome {
    if digest(&mut ours)? != digest(&mut peer)? {
        return Err(format!("{name}: the outputs differ").into());
    }
    compare(name, ours, peer)
}

/// A hash of the CSV that a command prints, by the values of its numbers and not their spelling.
fn digest(command: &mut Command) -> Outcome<u64> {
    let mut child = command.stdout(Stdio::piped()).spawn()?;
    let mut hasher = DefaultHasher::new();
    for line in BufReader::new(child.stdout.take().ok_or("no pipe")?).lines() {
        for cell in line?.split(',') {
            match cell.parse::<f64>() {
                Ok(number) => hasher.write_u64(number.to_bits()),
                Err(_) => hasher.write(cell.as_bytes()),
            }
        }
    }
    if child.wait()?.success() { Ok(hasher.finish()) } else { Err(format!("{command:?} failed").into()) }
}

/// A ratio is the peer's time over ours.
fn compare(name: &str, mut ours: Command, mut peer: Command) -> Outcome {
    let (ours, peer) = (least_cost(&mut ours, SECONDS)?, least_cost(&mut peer, SECONDS)?);
    let cells = |ours: f64, peer: f64| format!("{ours:10.1}{peer:10.1}{:9.2}x", peer / ours);
    println!("{name:32}{}{}", cells(ours.wall, peer.wall), cells(ours.cpu, peer.cpu));
    Ok(())
}

/// It is read while the filter waits for more, because the peak that it leaves at exit includes this process's.
fn peak_memory(mut ledger: Command, rows: usize) -> Outcome<String> {
    let mut child = ledger.stdin(Stdio::piped()).stdout(Stdio::null()).spawn()?;
    write_ledger(child.stdin.as_mut().ok_or("no pipe")?, rows)?;
    let status = fs::read_to_string(format!("/proc/{}/status", child.id()))?;
    child.wait()?;
    Ok(status.lines().find_map(|line| line.strip_prefix("VmHWM:")).ok_or("no peak in /proc")?.trim().into())
}

/// Prices in cents and small quantities, of which one in twenty is a refund.
fn entries(rows: usize) -> impl Iterator<Item = [i64; 2]> {
    let mut random = Rng::with_seed(1);
    (0..rows).map(move |_| [random.i64(50..10_000), random.i64(1..8) * if random.u8(..20) == 0 { -1 } else { 1 }])
}

fn write_ledger(file: impl Write, rows: usize) -> io::Result<()> {
    let mut file = BufWriter::new(file);
    writeln!(file, "price,qty")?;
    entries(rows).try_for_each(|[price, qty]| writeln!(file, "{price},{qty}"))?;
    file.flush()
}

fn write_raw_ledger(file: File) -> io::Result<()> {
    let mut file = BufWriter::new(file);
    entries(ROWS).flatten().try_for_each(|field| file.write_all(&field.to_le_bytes()))?;
    file.flush()
}

fn write_prices(file: File) -> io::Result<()> {
    let (mut file, mut random) = (BufWriter::new(file), Rng::with_seed(1));
    writeln!(file, "date,open,high,low,close,volume")?;
    for row in 0..ROWS {
        let (year, month, day) = (1990 + row / 336 % 40, 1 + row / 28 % 12, 1 + row % 28);
        let (low, range) = (20.0 + 180.0 * random.f64(), 5.0 * random.f64());
        let (open, high, close) = (low + range * random.f64(), low + range, low + range * random.f64());
        writeln!(file, "{year}-{month:02}-{day:02},{open:.2},{high:.2},{low:.2},{close:.2},{:.1}", 1e6 * random.f64())?;
    }
    file.flush()
}

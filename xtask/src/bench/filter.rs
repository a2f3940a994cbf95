//! Executables as whole processes on files, against the tools that people would otherwise use.

use std::fs;
use std::hash::{DefaultHasher, Hasher};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

use super::measure::{Cost, command, least_cost, printed};
use super::samples::{ROWS, write_files, write_ledger};
use super::{Set, asset};
use crate::test::provide_python;
use crate::{Outcome, root};

const SECONDS: f64 = 3.0;
/// The tests' Python has the other peer, Polars, at a fixed version too.
const DUCKDB: &str = "duckdb==2.0.1";
const LEDGER_IN_AWK: &str = r#"NR == 1 { print "total"; next } { total += $1 * $2; printf "%.0f\n", total }"#;

/// Each has a name, our program and its arguments.
const JOBS: [(&str, &str, &str); 6] = [
    ("ledger", "ledger", "ledger.csv"),
    ("bars", "bars", "trades.csv"),
    ("as_of", "as_of", "--in quote=quotes.csv fills.csv"),
    ("json", "ledger", "ledger.jsonl --input-format jsonl --output-format jsonl"),
    ("prices", "prices", "prices.csv --time date=s"),
    ("trades", "trades", "trades.csv"),
];
const ON_ALL_CORES: [&str; 4] = ["ledger", "bars", "as_of", "json"];
const ON_ONE_THREAD: [&str; 3] = ["ledger", "prices", "trades"];

pub fn run(l1c: &Path) -> Outcome {
    let (python, folder) = (python_with_peers()?, TempDir::new()?);
    let folder = folder.path();
    printed(command(folder, l1c, "build -o ledger").arg(Set::Small.folder().join("ledger.l1")))?;
    for name in ["prices", "trades", "bars", "as_of", "two_cores"] {
        printed(command(folder, l1c, &format!("build -o {name}")).arg(asset(&format!("jobs/{name}.l1"))))?;
    }
    write_files(folder)?;
    let ours = |name: &str, arguments: &str| command(folder, folder.join(name), arguments);
    let in_python = |peer: &str, job: &str| {
        let mut python = command(folder, &python, "");
        python.arg(asset(&format!("jobs/with_{}.py", peer.to_lowercase()))).args(job.split_whitespace());
        python
    };

    println!(
        "\n{:36}{:>10}{:>10}{:>10}{:>10}{:>10}{:>10}",
        "ms for 10,000,000 records", "wall", "peer", "ratio", "CPU", "peer", "ratio"
    );
    for peer in ["Polars", "DuckDB"] {
        let start_up = Some(least_cost(&mut in_python(peer, ""), SECONDS)?);
        for (job, program, arguments) in JOBS {
            if ON_ALL_CORES.contains(&job) {
                same_job(&format!("{job}, against {peer}"), ours(program, arguments), in_python(peer, job), start_up)?;
            }
            if ON_ONE_THREAD.contains(&job) && peer == "Polars" {
                let (alone, mut polars) = (ours(program, &format!("{arguments} --threads 1")), in_python(peer, job));
                polars.env("POLARS_MAX_THREADS", "1");
                same_job(&format!("{job}, one thread, against {peer}"), alone, polars, start_up)?;
            }
        }
    }
    let mut mawk = command(folder, "mawk", "-F,");
    mawk.args([LEDGER_IN_AWK, "ledger.csv"]);
    same_job("ledger, one thread, against mawk", ours("ledger", "ledger.csv --threads 1"), mawk, None)?;
    let raw = ours("ledger", "ledger.raw --input-format raw --output-format raw");
    compare("raw ledger, against cat", raw, command(folder, "cat", "ledger.raw"), None)?;
    let [threads, one_thread] =
        ["--output-format raw", "--output-format raw --threads 1"].map(|flags| ours("two_cores", flags));
    compare("two cores, against one thread", threads, one_thread, None)?;

    println!("\nstart-up, on empty input: {:.2} ms", least_cost(&mut ours("ledger", "/dev/null"), SECONDS)?.wall);
    for rows in [ROWS / 2, 5 * ROWS] {
        println!("peak memory on {rows} rows from a pipe: {}", peak_memory(ours("ledger", ""), rows)?);
    }
    Ok(())
}

fn python_with_peers() -> Outcome<PathBuf> {
    let python = provide_python(true)?;
    printed(command(root(), &python, "-m pip install --quiet --disable-pip-version-check").arg(DUCKDB))?;
    Ok(python)
}

/// As [`compare`], after checking that both give the same table.
fn same_job(name: &str, mut ours: Command, mut peer: Command, start_up: Option<Cost>) -> Outcome {
    if digest(&mut ours)? != digest(&mut peer)? {
        return Err(format!("{name}: the outputs differ").into());
    }
    compare(name, ours, peer, start_up)
}

/// A hash of the rows that a command prints, in any order, by the values of numbers and times and not their spelling.
fn digest(command: &mut Command) -> Outcome<u64> {
    let (mut child, mut sum) = (command.stdout(Stdio::piped()).spawn()?, 0u64);
    for line in BufReader::new(child.stdout.take().ok_or("no pipe")?).lines() {
        let mut hasher = DefaultHasher::new();
        for cell in line?.split(',') {
            match cell.parse::<f64>() {
                Ok(number) => hasher.write_u64(number.to_bits()),
                Err(_) if cell.starts_with(char::is_numeric) => {
                    hasher
                        .write(cell.replace(|letter: char| !letter.is_numeric(), "").trim_end_matches('0').as_bytes());
                }
                Err(_) => hasher.write(cell.trim_matches('"').as_bytes()),
            }
        }
        sum = sum.wrapping_add(hasher.finish());
    }
    if child.wait()?.success() { Ok(sum) } else { Err(format!("{command:?} failed").into()) }
}

/// A ratio is the peer's time, less its start-up, over ours.
fn compare(name: &str, mut ours: Command, mut peer: Command, start_up: Option<Cost>) -> Outcome {
    let (ours, peer) = (least_cost(&mut ours, SECONDS)?, least_cost(&mut peer, SECONDS)?);
    let cells = |time: fn(Cost) -> f64| {
        let (ours, peer) = (time(ours), time(peer) - start_up.map_or(0.0, time));
        format!("{ours:10.1}{peer:10.1}{:9.2}x", peer / ours)
    };
    println!("{name:36}{}{}", cells(|cost| cost.wall), cells(|cost| cost.cpu));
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

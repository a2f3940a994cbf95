//! Code for the targets that this machine can only emulate, against `gcc -O2`. An emulator's times mean nothing, so
//! this counts executed instructions, and lets `llvm-mca` estimate the cycles of a trace of them.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use l1c::target::Architecture;
use tempfile::TempDir;

use super::choice::{Choice, name};
use super::contest::{C_FLAGS, CHECKED, OURS, UNCHECKED};
use super::glue::{self, Entrant};
use super::{asset, geometric_mean};
use crate::process::{command, printed};
use crate::{Outcome, cross};

const CONTESTANTS: [&str; 3] = [CHECKED, UNCHECKED, OURS];
const BATCH: usize = 1024;

#[derive(clap::Parser)]
pub struct Options {
    #[command(flatten)]
    choice: Choice,
    /// Only for these targets
    #[arg(long, value_delimiter = ',', value_parser = cross::named)]
    target: Vec<Architecture>,
    /// Flags for l1c
    #[arg(long, default_value = "", allow_hyphen_values = true)]
    flags: String,
    /// How many batches of 1,024 records to count
    #[arg(long, default_value_t = 32)]
    batches: usize,
    /// One record a call
    #[arg(long)]
    single: bool,
    /// Also estimate the cycles of one more batch, on a processor that predicts every branch and hits every cache
    #[arg(long)]
    cycles: bool,
    /// List the instructions that ran, ours and then checked C's, with how often for each record
    #[arg(long)]
    listing: bool,
}

/// Addresses of instructions, each with a number of times that it ran.
type Executed = Vec<(u64, u64)>;

/// One contestant's.
struct Run {
    counted: Executed,
    traced: Executed,
}

pub fn run(l1c: &Path, options: &Options) -> Outcome {
    let (kernels, scratch) = (options.choice.kernels()?, TempDir::new()?);
    let folder = scratch.path();
    printed(command(folder, "gcc", "-O2 -shared -fPIC -o counter.so").arg(asset("harness/counter.c")))?;
    let targets = if options.target.is_empty() { cross::others().collect() } else { options.target.clone() };
    let mut has_failed = false;
    for target in targets {
        printed(command(folder, cross::tool(target, "gcc"), "-O2 -c").arg(asset("harness/counted.c")))?;
        let units = ["instructions a record", "cycles a record"].into_iter().take(1 + usize::from(options.cycles));
        let headings = "  checked C unchecked       L1 chk/L1 unchk/L1";
        println!("\n{:12}{}", target.name(), String::from_iter(units.clone().map(|unit| format!("{unit:^46}"))));
        println!("{:12}{}", "", headings.repeat(units.count()));
        let mut rows = Vec::new();
        for kernel in &kernels {
            match build(l1c, kernel, target, folder, options).and_then(|()| measure(target, folder, options)) {
                Ok(row) => print_row(&name(kernel), rows.push_mut(row)),
                Err(error) => println!("{:12}  FAILED: {error}", name(kernel)),
            }
        }
        has_failed |= rows.len() < kernels.len();
        let mean = |unit: usize, who: usize| geometric_mean(rows.iter().map(|row| row[unit][who]));
        let means = (0..rows.first().map_or(0, Vec::len)).map(|unit| std::array::from_fn(|who| mean(unit, who)));
        print_row("geomean", &Vec::from_iter(means));
    }
    if has_failed { Err("a kernel failed, so the means are of the others".into()) } else { Ok(()) }
}

/// Leaves the program `counted` in the folder.
fn build(l1c: &Path, kernel: &Path, target: Architecture, folder: &Path, options: &Options) -> Outcome {
    let gcc = |arguments: &str| {
        let mut gcc = command(folder, cross::tool(target, "gcc"), &format!("{C_FLAGS} {arguments} -I"));
        gcc.arg(asset("harness"));
        gcc
    };
    let flags = format!("--target {} {}", target.triple(), options.flags);
    printed(
        command(folder, l1c, &format!("build -c -o {OURS}.o --header {OURS}.h --prefix {OURS} {flags}")).arg(kernel),
    )?;
    let mut entrants = Vec::new();
    for (peer, is_checked) in [(CHECKED, 1), (UNCHECKED, 0)] {
        printed(
            gcc(&format!("-O2 -DCHECKED={is_checked} -DPREFIX={peer} -c -o {peer}.o")).arg(kernel.with_extension("c")),
        )?;
        entrants.push(Entrant { contestant: peer.into(), prefix: peer.into(), header: None });
    }
    entrants.push(Entrant { contestant: OURS.into(), prefix: format!("{OURS}_main"), header: Some(OURS.into()) });
    fs::write(folder.join("glue.c"), glue::write(kernel, &entrants)?)?;
    printed(&mut gcc(&format!("-static glue.c counted.o {CHECKED}.o {UNCHECKED}.o {OURS}.o -lm -o counted"))).map(drop)
}

/// Each contestant's instructions for a record, and then any cycles.
fn measure(target: Architecture, folder: &Path, options: &Options) -> Outcome<Vec<[f64; 3]>> {
    let (records, (qemu, arguments)) = (options.batches * BATCH, cross::qemu(target));
    let (batch, traced) = (if options.single { 1 } else { BATCH }, if options.cycles { BATCH } else { 0 });
    let arguments = format!("{arguments} -plugin ./counter.so counted {records} {batch} {traced}");
    let runs = read_runs(&printed(&mut command(folder, qemu, &arguments))?).ok_or("the plug-in's report is damaged")?;

    let total = |run: &Run| run.counted.iter().map(|&(_, times)| times).sum::<u64>() as f64;
    let mut row = vec![runs.each_ref().map(|run| total(run) / records as f64)];
    let code = if options.listing || options.cycles { disassemble(folder)? } else { BTreeMap::new() };
    if options.cycles {
        let [checked, unchecked, ours] = runs.each_ref().map(|run| cycles(&run.traced, &code, target, folder));
        row.push([checked?, unchecked?, ours?].map(|cycles| cycles / traced as f64));
    }
    for who in [2, 0].into_iter().filter(|_| options.listing) {
        let mut sums = BTreeMap::<u64, u64>::new();
        runs[who].counted.iter().for_each(|&(address, times)| *sums.entry(address).or_default() += times);
        println!("--- {}", CONTESTANTS[who]);
        for (address, times) in sums {
            println!("{:9.3} {address:x}  {}", times as f64 / records as f64, code.get(&address).map_or("", |it| it));
        }
    }
    Ok(row)
}

fn read_runs(report: &str) -> Option<[Run; CONTESTANTS.len()]> {
    let mut lines = report.lines();
    let mut section = || {
        let entry = |line: &str| {
            let (address, times) = line.split_once(' ')?;
            u64::from_str_radix(address, 16).ok().zip(times.parse().ok())
        };
        lines.by_ref().take_while(|line| !line.is_empty()).map(entry).collect::<Option<Executed>>()
    };
    let [checked, unchecked, ours] = CONTESTANTS.map(|_| Some(Run { counted: section()?, traced: section()? }));
    Some([checked?, unchecked?, ours?])
}

fn disassemble(folder: &Path) -> Outcome<BTreeMap<u64, String>> {
    let listing = printed(&mut command(folder, "llvm-objdump-19", "--disassemble --no-show-raw-insn counted"))?;
    let instruction = |line: &str| {
        let (address, text) = line.split_once(':')?;
        Some((u64::from_str_radix(address.trim(), 16).ok()?, text.trim().replace('\t', " ")))
    };
    Ok(listing.lines().filter_map(instruction).collect())
}

/// Gives a trace to `llvm-mca` as straight-line code.
fn cycles(trace: &Executed, code: &BTreeMap<u64, String>, target: Architecture, folder: &Path) -> Outcome<f64> {
    let model = match target {
        Architecture::X86_64 => "-mtriple=x86_64 -mcpu=skylake",
        Architecture::Aarch64 => "-mtriple=aarch64 -mcpu=neoverse-n1",
        Architecture::Riscv64 => "-mtriple=riscv64 -mcpu=sifive-u74",
    };
    let mut text = String::new();
    for instruction in trace.iter().filter_map(|(address, _)| code.get(address)) {
        // Where a jump goes no longer matters.
        let jump = instruction.split_once(" <").and_then(|(operands, _)| operands.rsplit_once("0x"));
        text.extend(
            jump.filter(|(_, to)| !to.contains('('))
                .map_or([instruction.split(" <").next().unwrap_or_default(), "\n"], |(head, _)| [head, ".\n"]),
        );
    }
    fs::write(folder.join("trace.s"), text)?;
    let arguments = format!("{model} -iterations=1 -call-latency=1 -all-views=false -summary-view trace.s");
    let report = printed(&mut command(folder, "llvm-mca-19", &arguments))?;
    Ok(report.lines().find_map(|line| line.strip_prefix("Total Cycles:")).ok_or("no cycles")?.trim().parse()?)
}

/// A ratio above 1 means that ours is the less.
fn print_row(name: &str, row: &[[f64; 3]]) {
    let cells = row.iter().map(|[checked, unchecked, ours]| {
        format!("{checked:11.1}{unchecked:10.1}{ours:9.1}{:6.2}x{:8.2}x", checked / ours, unchecked / ours)
    });
    println!("{name:12}{}", String::from_iter(cells));
}

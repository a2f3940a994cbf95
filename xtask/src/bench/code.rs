//! Generated code against C. A kernel is `NAME.l1` and its peer `NAME.c`, the same job in plain C.
//!
//! The harness first checks that every contestant gives the same records, and then times them in turns.

use std::path::Path;
use std::process::Command;
use std::thread;

use super::choice::{self, Choice};
use super::contest::{CHECKED, Contest, OURS, PROFILED, UNCHECKED, VARIANT};
use super::geometric_mean;
use super::measure::printed;
use crate::Outcome;

/// In the order of the harness's columns.
const MODES: [&str; 3] = ["in batches", "one record a call", "in batches from main memory"];

#[derive(clap::Parser)]
pub struct Options {
    #[command(flatten)]
    choice: Choice,
    /// Flags for l1c
    #[arg(long, default_value = "--target-cpu native", allow_hyphen_values = true)]
    flags: String,
    /// Flags for the C compilers
    #[arg(long, default_value = "-march=native", allow_hyphen_values = true)]
    c_flags: String,
    /// Also time a build with `--recoverable`
    #[arg(long)]
    recoverable: bool,
    /// Also time a build with `--profile-use`, trained on other records from the same generator
    #[arg(long, conflicts_with = "recoverable")]
    profile_use: bool,
    /// CPU time to spend on timing each kernel
    #[arg(long, default_value_t = 2.0)]
    seconds: f64,
}

/// For each mode, the best time of checked C, unchecked C, our code and any variant of it, in ns a record.
type Times = [[f64; 4]; MODES.len()];

pub fn run(l1c: &Path, options: &Options) -> Outcome {
    let kernels = options.choice.kernels()?;
    let mut builds = vec![(OURS, options.flags.clone())];
    let variants = [(options.recoverable, "--recoverable", " recov/L1"), (options.profile_use, PROFILED, "  prof/L1")];
    let variant = variants.into_iter().find(|&(is_chosen, ..)| is_chosen);
    builds.extend(variant.map(|(_, flag, _)| (VARIANT, format!("{} {flag}", options.flags))));
    let contest = Contest::new(l1c, builds, &options.c_flags)?;
    // Every build ends before any timing starts.
    let programs = in_parallel(&kernels, |kernel| contest.build(kernel));

    let columns =
        format!("  checked C unchecked      L1 chk/L1 unchk/L1{}", variant.map_or("", |(.., heading)| heading));
    println!("\n{:12}{}", "ns a record", MODES.map(|mode| format!("{mode:^0$}", columns.len())).join(" |"));
    println!("{:12}{}", "", [columns.as_str(); MODES.len()].join(" |"));
    let mut results = Vec::new();
    for (kernel, program) in kernels.iter().zip(programs) {
        let name = choice::name(kernel);
        match program.and_then(|program| time(&program, options.seconds)) {
            Ok(times) => {
                print_row(&name, &times);
                results.push(times);
            }
            Err(error) => println!("{name:12}  FAILED: {error}"),
        }
    }
    if results.len() < kernels.len() {
        return Err("a kernel failed, so there is no mean to compare".into());
    }
    let mean = |mode: usize, who: usize| geometric_mean(results.iter().map(|times| times[mode][who]));
    print_row("geomean", &std::array::from_fn(|mode| std::array::from_fn(|who| mean(mode, who))));
    Ok(())
}

fn in_parallel<T: Sync, U: Send>(inputs: &[T], job: impl Fn(&T) -> U + Sync) -> Vec<U> {
    let share = inputs.len().div_ceil(thread::available_parallelism().map_or(1, usize::from));
    thread::scope(|scope| {
        let workers: Vec<_> =
            inputs.chunks(share).map(|chunk| scope.spawn(|| Vec::from_iter(chunk.iter().map(&job)))).collect();
        workers.into_iter().flat_map(|worker| worker.join().expect("a build does not panic")).collect()
    })
}

fn time(program: &Path, seconds: f64) -> Outcome<Times> {
    let mut best = [[f64::NAN; 4]; MODES.len()];
    for line in printed(Command::new(program).arg(seconds.to_string()))?.lines() {
        let who = [CHECKED, UNCHECKED, OURS, VARIANT].iter().position(|kind| line.starts_with(kind));
        let who = who.ok_or("the harness names an unknown contestant")?;
        for (mode, time) in best.iter_mut().zip(line.split(' ').skip(1)) {
            mode[who] = mode[who].min(time.parse()?);
        }
    }
    Ok(best)
}

/// A ratio above 1 means that our default build is the faster.
fn print_row(name: &str, times: &Times) {
    let cells = times.map(|[checked, unchecked, ours, variant]| {
        let cost = if variant.is_nan() { String::new() } else { format!("{:8.2}x", variant / ours) };
        format!("{checked:11.3}{unchecked:10.3}{ours:8.3}{:6.2}x{:8.2}x{cost}", checked / ours, unchecked / ours)
    });
    println!("{name:12}{}", cells.join(" |"));
}

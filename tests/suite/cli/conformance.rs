//! Runs the cases in `tests/conformance` at both levels.
//!
//! A case is `NAME.l1`, with `NAME.csv` as standard input and `NAME.out` as standard output where they exist.
//! Comments in the source say what else is expected:
//!
//! ```text
//! // error: CHECK                      the build fails with error[CHECK] and leaves no file
//! // fault: KIND LINE:COLUMN step N    the program ends with that fault; `*` is any position
//! // status: N                         the program ends with that status
//! // test: N passed, M failed          the last line of `l1c test`
//! // args: …                           arguments for the program, in which {here} is the case's folder
//! // input: PATH                       standard input, where that is not NAME.csv
//! ```
//!
//! Files in a folder `lib` are libraries, not cases.

use std::fs;
use std::path::Path;

use crate::support::{Cross, Folder, LEVELS, OTHER_TARGETS, files_under, project};

macro_rules! groups {
    ($($group:ident)*) => {$(
        #[test]
        fn $group() {
            run_group(stringify!($group).trim_start_matches("r#"));
        }
    )*};
}

groups!(control errors faults pressure programs schedule seed streams types);
groups!(applications cells generics imports inputs r#match methods numbers optionals short std tests text time values);

fn run_group(group: &str) {
    let group = project("tests/conformance").join(group);
    let mut cases = files_under(&group, "l1");
    cases.retain(|case| !case.starts_with(group.join("lib")));
    assert!(!cases.is_empty());
    let mut failures = Vec::new();
    for case in &cases {
        for level in LEVELS {
            failures.extend(run_case(case, level, None).err().map(|why| format!("{} {level}: {why}", case.display())));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

/// Each target gets its own share of the cases, and the levels take turns.
#[test]
fn a_sample_on_the_other_targets() {
    const ONE_IN: usize = 20;
    let mut cases = files_under(&project("tests/conformance"), "l1");
    cases.retain(|case| !case.iter().rev().take(4).any(|name| name == "lib"));
    for (first, cross) in OTHER_TARGETS.into_iter().enumerate() {
        for (case, level) in cases.iter().skip(first).step_by(ONE_IN).zip(LEVELS.into_iter().cycle()) {
            assert_eq!(run_case(case, level, Some(cross)), Ok(()), "{} {level} for {}", case.display(), cross.triple);
        }
    }
}

fn run_case(case: &Path, level: &str, cross: Option<Cross>) -> Result<(), String> {
    let source = fs::read_to_string(case).unwrap();
    let note = |name: &str| source.lines().find_map(|line| Some(line.strip_prefix(&format!("// {name}:"))?.trim()));
    let (here, folder) = (case.parent().unwrap(), Folder::new());
    if let Some(tally) = note("test") {
        let ran = folder.l1c(&["test"]).arg(case).run();
        let agrees =
            ran.stdout.lines().last() == Some(tally) && (ran.status == Some(0)) == tally.ends_with(" 0 failed");
        return ensure(agrees, || format!("{ran:?}"));
    }
    let target = cross.map(|cross| format!("--target={}", cross.triple));
    let built = folder.l1c(&["build", level, "-o", "program"]).args(target).arg(case).run();
    if let Some(check) = note("error") {
        let rejected = built.status == Some(1) && built.stderr.contains(&format!("error[{check}]"));
        return ensure(rejected && !folder.join("program").exists(), || format!("no error[{check}] in {built:?}"));
    }
    ensure(built.status == Some(0), || format!("{built:?}"))?;

    let args =
        note("args").unwrap_or_default().split_whitespace().map(|arg| arg.replace("{here}", here.to_str().unwrap()));
    let input = fs::read(note("input").map_or_else(|| case.with_extension("csv"), |path| here.join(path)));
    let program = cross.map_or_else(|| folder.program("program"), |cross| folder.emulated(cross, "program"));
    let ran = program.args(args).input(input.unwrap_or_default()).run();
    let ended_well = match note("fault").map(|fault| fault.split(' ').collect::<Vec<_>>()).as_deref() {
        Some([kind, position, "step", step]) => {
            let (start, end) = (format!(":{position}: fault[{kind}]:").replace(":*", ""), format!(" at step {step}"));
            ran.status == Some(3) && ran.stderr.lines().any(|line| line.contains(&start) && line.ends_with(&end))
        }
        Some(words) => panic!("{words:?} does not describe a fault"),
        None => ran.status == Some(note("status").map_or(0, |status| status.parse().unwrap())),
    };
    ensure(ended_well, || format!("status {:?}: {}", ran.status, ran.stderr))?;
    compare(&ran.stdout, &fs::read_to_string(case.with_extension("out")).unwrap_or_default())
}

fn ensure(holds: bool, why: impl FnOnce() -> String) -> Result<(), String> {
    if holds { Ok(()) } else { Err(why()) }
}

fn compare(got: &str, wanted: &str) -> Result<(), String> {
    let words = |line| str::split_inclusive(line, [',', '[', ']', ' ']);
    for (number, (got, wanted)) in (1..).zip(got.lines().zip(wanted.lines())) {
        let same = words(got).count() == words(wanted).count() && words(got).zip(words(wanted)).all(same_value);
        ensure(same, || format!("line {number} is {got:?}, not {wanted:?}"))?;
    }
    let (got, wanted) = (got.lines().count(), wanted.lines().count());
    ensure(got == wanted, || format!("{got} lines, not {wanted}"))
}

/// A float has several shortest spellings: `1e16` and `1e+16`, or either side of a tie between `f32` digits.
fn same_value((got, wanted): (&str, &str)) -> bool {
    let float =
        |word: &str| word.trim_end_matches([',', ']']).parse::<f64>().ok().filter(|_| word.contains(['.', 'e']));
    got == wanted
        || float(got).zip(float(wanted)).is_some_and(|(a, b)| {
            a.to_bits() == b.to_bits() || (got.len() == wanted.len() && got.len() <= 16 && a as f32 == b as f32)
        })
}

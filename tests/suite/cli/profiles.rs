//! `--instrument`, `l1c profile` and `--profile-use`.

use l1c::l0::{Bias, Terminator};

use crate::support::{Folder, LEVELS};

const MONITOR: &str = "\
input row(x: i64)
output alert(x: i64)

fn is_odd(x: i64) -> bool {
    return x % 2 == 1
}

actor watch {
    state { odd: u64  late: u64  resets: u64 }
    on Sample(x: i64) {
        if x == 99 { emit(alert(x)) }
        if is_odd(x) { odd += 1 }
        if x >= 50 && x < 1000 { late += 1 }
        if x < 0 {
            odd = 0
        }
    }
    on Reset {
        resets += 1
    }
}

leaf feed {
    reads row
    process {
        if row.x > 500 { forward(watch, Reset) }
        forward(watch, Sample(row.x))
    }
}

pipeline main { feed -> watch }
core main { actors: [watch] leaves: [feed] pipelines: [main] steps: per row }
";

fn rows() -> String {
    (0..100).map(|x| format!("{x}\n")).collect()
}

/// A folder with `program.l1`, and a profile of one run on 0 to 99.
fn profiled(level: &str) -> Folder {
    let folder = Folder::new();
    assert_eq!(folder.build(MONITOR, &["--instrument", level]).input(rows()).run().success().stdout, "x\n99\n");
    folder
}

fn lcov(folder: &Folder, profiles: &[&str]) -> String {
    folder.l1c(&["profile", "program.l1", "--lcov", "-"]).args(profiles).run().success().stdout
}

#[test]
fn counts_stand_beside_the_source_and_are_the_same_at_both_levels() {
    let listings = LEVELS.map(|level| profiled(level).l1c(&["profile", "program.l1"]).run().success().stdout);
    assert_eq!(listings[0], listings[1]);
    insta::assert_snapshot!("annotated", listings[0]);
}

#[test]
fn lcov_gets_functions_branches_and_lines() {
    let folder = profiled("-O2");
    folder.l1c(&["profile", "program.l1", "--lcov", "out.info"]).run().success();
    insta::assert_snapshot!("lcov", folder.read("out.info").replace(folder.path().to_str().unwrap(), "FOLDER"));
}

#[test]
fn lcov_gets_nothing_that_the_count_of_a_line_contradicts() {
    let crowded =
        MONITOR.replace("odd = 0\n        }\n    }\n    on Reset", "\n\nif x < -9 { odd = 0 } }  odd += 0 }  on Reset");
    let folder = Folder::new();
    folder.build(&crowded, &["--instrument"]).input(rows()).run().success();
    let records = folder.write("out.info", lcov(&folder, &[]));
    let text = folder.read("out.info");
    assert!(text.contains("\nDA:17,100\n") && !text.contains("BRDA:17,") && !text.contains("watch.Reset"), "{text}");
    folder.tool("genhtml", &["--branch-coverage", "-o", "html"]).arg(records).run().success();
}

#[test]
fn runs_and_files_add_up() {
    let folder = profiled("-O2");
    folder.program("program").input("501\n").run().success();
    folder.program("program").input("502\n503\n").env("L1_PROFILE", "other.l1prof").run().success();
    assert!(lcov(&folder, &[]).contains("FNDA:101,watch.Sample\nFNDA:1,watch.Reset\n"));
    assert!(lcov(&folder, &["default.l1prof", "other.l1prof"]).contains("FNDA:103,watch.Sample\nFNDA:3,watch.Reset\n"));
}

#[test]
fn a_profile_outlives_comments_and_edits_elsewhere() {
    let folder = profiled("-O0");
    let edited =
        MONITOR.replace("resets += 1", "if odd > 0 { resets += 2 }").replace("if x == 99", "/* rare */ if x == 99");
    folder.write("program.l1", format!("// Two more\n// lines.\n{edited}"));
    let shown = folder.l1c(&["profile", "program.l1", "--lcov", "-"]).run().success();
    assert!(shown.stdout.contains("BRDA:13,0,0,1\nBRDA:13,0,1,99\n"), "{}", shown.stdout);

    let warning = "warning: `watch.Reset` has changed or gone since it was profiled, so those counts are ignored\n";
    assert!(shown.stderr.ends_with(warning), "{}", shown.stderr);
    let ran = folder.l1c(&["program.l1", "--profile-use", "default.l1prof"]).input(rows()).run().success();
    assert_eq!((&*ran.stdout, &*ran.stderr), ("x\n99\n", &*shown.stderr));
}

#[test]
fn a_profile_tells_rare_erratic_and_merely_balanced_branches_apart() {
    let folder = profiled("-O2");
    folder.l1c(&["build", "program.l1", "--emit", "unit"]).run().success();
    let (mut unit, _) = l1c::l0::text::read_unit(&folder.read("program.l0")).unwrap();
    let mut profile = l1c::profile::Profile::default();
    profile.add_runs(&folder.read("default.l1prof")).unwrap();
    l1c::profile::set_biases(&mut unit, &profile);

    let core = &unit.cores[0];
    let biases = core.functions.iter().flat_map(|graph| &graph.blocks).filter_map(|block| match block.terminator {
        Terminator::Branch { bias, .. } => Some((core.origins[block.origin].position.line, bias)),
        _ => None,
    });
    let biases: Vec<_> = biases.filter(|(line, _)| (11..=14).contains(line)).collect();
    let (rare, erratic, balanced) = (Bias::Unlikely, Bias::Erratic, Bias::Unknown);
    assert_eq!(biases, [(11, rare), (12, erratic), (13, balanced), (13, balanced), (14, rare)]);
}

#[test]
fn a_damaged_profile_is_refused_with_its_line() {
    let folder = profiled("-O2");
    let whole = folder.read("default.l1prof");
    let legend = whole.lines().next().unwrap();
    let cases = [
        ("", ":1`: it is empty"),
        ("x,y\n", ":1`: the line does not"),
        (&format!("{legend}\n1 2\n"), ":2`: the counts"),
    ];
    for (text, cause) in cases {
        folder.write("bad", text);
        folder.l1c(&["profile", "program.l1", "bad"]).run().exits(1).says(cause);
        folder.l1c(&["build", "program.l1", "--profile-use", "bad"]).run().exits(1).says(cause);
    }
}

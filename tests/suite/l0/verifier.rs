//! The verifier, on IR that breaks its invariants.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::fs;

use l1c::l0::text::parse;
use l1c::l0::verify::{Invariant, most_operations, most_runs, verify_unit};

use super::{PRODUCT, VECTORS, emit};
use crate::support::{files_under, project};

#[test]
fn every_invariant_has_a_file_that_breaks_it_alone() {
    let (mut broken, mut messages) = (BTreeSet::new(), String::new());
    let manual = fs::read_to_string(project("docs/l0.md")).unwrap();
    for path in files_under(&project("tests/suite/l0/broken"), "l0") {
        let name = path.file_name().unwrap().to_str().unwrap();
        let unit = parse(&fs::read_to_string(&path).unwrap()).unwrap_or_else(|error| panic!("{name}: {error}"));
        writeln!(messages, "{name}").unwrap();
        let violations = verify_unit(&unit);
        assert!(!violations.is_empty(), "{name} passes");
        for violation in violations {
            let (number, invariant) = (violation.invariant.number(), violation.invariant.name());
            assert!(name.starts_with(&format!("{number:02}-{invariant}")), "{name}: {violation}");
            assert!(manual.contains(&format!("| {number} | {invariant} |")), "the manual lacks {invariant}");
            writeln!(messages, "  {violation}").unwrap();
            broken.insert(number);
        }
    }
    assert_eq!(broken, (1..=Invariant::Calls.number()).collect());
    insta::assert_snapshot!(messages);
}

#[test]
fn sound_cores_pass() {
    for text in [PRODUCT, VECTORS] {
        assert_eq!(verify_unit(&parse(text).unwrap()), []);
    }
}

#[test]
fn violations_of_different_invariants_are_reported_together() {
    let text = PRODUCT
        .replace("r10 = load.64 ledger_state[8]", "r10 = load.64 ledger_state[12]")
        .replace("mul r6", "mul.i64 r6");
    let found: Vec<_> = verify_unit(&parse(&text).unwrap()).iter().map(|violation| violation.invariant).collect();
    assert_eq!(found, [Invariant::Bounds, Invariant::Alignment, Invariant::Types, Invariant::Types]);
}

fn filter(process: &str) -> l1c::l0::Unit {
    let source = format!(
        "input s(x: u64) output o(y: u64)
         actor a {{ on One {{ emit(o(1)) }} on Two(p: u64, q: u64) {{ emit(o(p)) emit(o(q)) }} on None {{}} }}
         leaf l {{ reads s process {{ {process} }} }}
         pipeline p {{ l -> a }}
         core c {{ actors: [a] leaves: [l] pipelines: [p] steps: per s }}"
    );
    emit(&source)
}

#[test]
fn the_bound_on_records_is_exact() {
    for (process, most) in [
        ("if s.x > 0 { emit(o(1)) } else { emit(o(2)) emit(o(3)) }", 2),
        ("for i in 0..3 { for j in 2..6 { emit(o(1)) } }", 12),
        ("for i in 0..3 { if s.x > 0 { emit(o(1)) break } else { emit(o(2)) } }", 3),
        ("for i in 0..5 { forward(a, None) } forward(a, One) for i in 0..3 { forward(a, Two(1, 2)) }", 7),
    ] {
        let mut unit = filter(process);
        unit.interface.cores[0].writes[0].per_step = most;
        assert_eq!(verify_unit(&unit), [], "{process}");
        unit.interface.cores[0].writes[0].per_step = most - 1;
        assert_eq!(verify_unit(&unit)[0].invariant, Invariant::Capacity, "{process}");
    }
}

#[test]
fn work_is_bounded_along_the_longest_path() {
    assert_eq!(most_operations(&parse(PRODUCT).unwrap().cores[0]), [19, 0]);
    let unit = filter("for i in 0..3 { for j in 2..6 { emit(o(1)) } }");
    assert_eq!(most_runs(&unit.cores[0]).iter().max(), Some(&(3 * 5)));
}

//! `l1c test`, and with it the standard library's own tests.

use crate::support::{Folder, files_under, project};

const MONITOR: &str = r#"import "lib.l1"
param limit: i64 = 100
param name: text(4) = "ab"
input  reading(at: i64, value: i64)
input  tick(at: i64) every 10
output alarm(at: i64, peak: lib.Peak, ratio: f64?)

actor highest {
    state { peak: lib.Peak  recent: [i64; 3]  floor: i64  ticks: u8 }
    initially { floor = limit - 1 }
    on each tick { ticks += 1 }
    on each reading {
        recent[reading.at % 3] = reading.value
        if peak.is_new(reading.value) && reading.value > limit { emit(alarm(reading.at, peak, f64.NAN)) }
    }
}
core main { steps: per reading, tick by at }

test "passes: params, timers, NaN and copies" {
    limit = 50
    name = "xyz"
    assert(highest.floor == 49 && name[2] == 0x7A && step() == 0)
    limit += 10
    let before = highest.recent
    emit(reading(1, 70))
    emit(reading(value: 65, at: 32))
    expect(alarm(ratio: f64.NAN, at: 1))
    assert(before == [0; 3] && highest.floor == 49 && highest.ticks == 3 && step() == 5 && pending(alarm) == 0)
}
test "passes: a promised fault" faults(order) { emit(reading(5, 0))  emit(reading(4, 0)) }
test "a side of a conjunction" { emit(reading(1, 7))  assert(highest.ticks == 0 && highest.recent == [0, 8, 0], "REQ-12") }
test "a field of a record" { emit(reading(1, 700))  expect(alarm(peak: lib.Peak(700, 2))) }
test "no record" { expect(alarm(at: 1)) }
test "a fault in a library" { emit(reading(1, 13)) }
test "another fault" faults(divide) { let _n = highest.recent[limit] }
test "no fault" faults(divide) { emit(reading(1, 1)) }
test "its own assertion" faults(assert) { assert(name != "ab") }
test "after the end" { finish()  emit(reading(1, 1)) }
"#;

const LIBRARY: &str = r#"struct Peak {
    value: i64
    changes: u8

    mut fn is_new(x: i64) -> bool {
        assert(x != 13, "unlucky")
        if x <= value { return false }
        value = x
        changes += 1
        return true
    }
}

test "passes: rises" {
    let peak: Peak
    assert(peak.is_new(1))
}
"#;

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("monitor.l1", MONITOR);
    folder.write("lib.l1", LIBRARY);
    folder
}

#[test]
fn each_way_to_fail_says_where_and_why() {
    insta::assert_snapshot!("test_report", folder().l1c(&["test", "monitor.l1", "lib.l1"]).run().exits(1).stdout);
}

#[test]
fn a_filter_picks_tests_by_name() {
    let last_line = |filter| folder().l1c(&["test", "monitor.l1", "lib.l1", "--filter", filter]).run().success().stdout;
    assert!(last_line("passes:").ends_with("\n3 passed, 0 failed\n"));
    assert_eq!(last_line("absent"), "0 passed, 0 failed\n");
}

#[test]
fn a_failing_test_stops_gdb_at_its_statement() {
    folder().console(
        "$ l1c test monitor.l1 --filter conjunction -o failing > /dev/null || true
        $ gdb -q ./failing
        ...
        (gdb) run
        ...
        (gdb) up
        #1 [..]a side of a conjunction[..] at monitor.l1:31
        ...
        (gdb) print highest.recent
        $1 = [0, 7, 0]",
    );
}

#[test]
fn tests_give_the_coverage_of_a_library() {
    let folder = folder();
    folder.l1c(&["test", "lib.l1", "--instrument"]).run().success();
    let shown = folder.l1c(&["profile", "lib.l1"]).run().success();
    assert!(
        shown.stdout.ends_with("Covered 1 of 1 stages and functions, 6 of 6 lines, and 1 of 2 sides of branches.\n"),
        "{shown:?}"
    );
    assert_eq!(shown.stderr, "");
}

#[test]
fn functions_that_nothing_calls_are_not_covered() {
    let folder = Folder::new();
    let library =
        "fn used() {}\nfn idle<T>(x: T) -> T {\n    return x\n}\nstruct S { a: u8  fn get() -> u8 { return a } }
                   fn two() -> u8 { return 2 }\nconst TWO = two()\ntest \"calls one\" { used() }";
    folder.write("lib.l1", library);
    folder.l1c(&["test", "lib.l1", "--instrument"]).run().success();
    let shown = folder.l1c(&["profile", "lib.l1"]).run().success().stdout;
    assert!(
        shown.contains("##### | 3 |     return x") && shown.contains("Covered 1 of 3 stages and functions"),
        "{shown}"
    );
}

#[test]
fn a_test_changes_a_param_only_by_assignment() {
    let folder = Folder::new();
    folder.write(
        "gain.l1",
        "struct G { v: u8  mut fn up() { v += 1 } }  param g: G = G()  input s(x: u8)  test \"t\" { g.up() }",
    );
    folder.l1c(&["test", "gain.l1"]).run().exits(1).says("error[type]").says("change a copy");
}

#[test]
fn a_time_in_the_source_is_read_as_a_cell_is() {
    let folder = Folder::new();
    folder.write("leap.l1", r#"test "t" { assert("2016/12/31 23:59:60 UTC" as time == "2017-01-01" as time) }"#);
    folder.l1c(&["test", "leap.l1"]).run().success();
}

#[test]
fn c_code_that_ends_the_process_fails_the_run() {
    let folder = Folder::new();
    folder.write("quits.l1", "extern fn quit()\ntest \"first\" {}\ntest \"second\" { quit() }");
    folder.write("quit.c", "#include <stdlib.h>\nvoid quit(void) { exit(0); }");
    let ran = folder.l1c(&["test", "quits.l1", "quit.c"]).run().exits(1);
    assert!(ran.stdout.starts_with("test first ... ok\nFAILED: the tests of quits.l1 stopped here"), "{}", ran.stdout);
    assert_eq!(ran.stdout.lines().last(), Some("1 passed, 1 failed"));
}

#[test]
fn the_standard_library_and_the_examples_pass_their_tests() {
    let files = ["tests/library", "examples"].into_iter().flat_map(|folder| files_under(&project(folder), "l1"));
    let files = Vec::from_iter(files);
    for module in l1c::library::modules() {
        assert!(files.contains(&project(format!("tests/library/{module}.l1"))), "std.{module} has no tests");
    }
    Folder::new().l1c(&["test", "--deny", "warnings"]).args(files).run().success();
}

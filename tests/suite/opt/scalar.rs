//! Steps that run one at a time: whole programs against `-O0`, and what is proved of large ones.

use super::vectors::{program, rows};
use crate::support::Folder;

/// Every optimised build gives the records and the state that `-O0` gives.
fn agree(source: &str, rows: &[String]) {
    let folder = Folder::new();
    let run = |options: &[&str]| folder.build(source, options).arg("--state").input(rows.concat()).run().success();
    let expected = run(&["-O0"]);
    for options in [&["--no-vectorise"][..], &["-Os"]] {
        let got = run(options);
        assert_eq!((&got.stdout, &got.stderr), (&expected.stdout, &expected.stderr), "{options:?}");
    }
}

/// The step of a program as a pass leaves it.
fn after(pass: &str, source: &str) -> String {
    let folder = Folder::new();
    folder.write("step.l1", source);
    let printed = folder.l1c(&["build", "step.l1", "--emit", "obj", "--print-after", pass]).run().success();
    printed.stdout + &printed.stderr
}

#[test]
fn a_median_passes_on_a_nan_from_any_side_and_keeps_opposite_infinities() {
    let body = "emit(out(max(min(v, one), min(max(v, one), two))))  two = one  one = v";
    let source = program("middle: f32", "one: f32  two: f32", body);
    assert!(after("unselect", &source).contains("add.f32"), "no sum looks for the NaN");
    let mut rows = rows();
    rows.splice(100..100, ["0,inf,0\n", "0,-inf,0\n", "0,1.5,0\n"].map(String::from));
    agree(&source, &rows);
}

#[test]
fn rows_of_extremes_keep_the_first_of_equal_zeros_and_any_nan() {
    let body = "past[at] = v  at = (at + 1) % 5
        let top = v  let bottom = x as f32
        for k in 0..5 { top = max(top, past[k])  bottom = min(bottom, past[k]) }
        emit(out(top, bottom))";
    let source = program("top: f32, bottom: f32", "past: [f32; 5]  at: u32", body);
    let mut rows = rows();
    rows.splice(100..100, ["-0", "0", "-0", "-0", "-1", "0", "-0", "-0", "-0", "-0"].map(|v| format!("0,{v},0\n")));
    agree(&source, &rows);
}

#[test]
fn sums_that_advance_together_keep_the_order_of_their_own_terms() {
    let body = "let sums = [0.0 as f32; 2]
        for row in 0..2 { for k: i32 in 0..9 { sums[row] += (x + k) as f32 / (3 + row) as f32 } }
        emit(out(sums[0], sums[1]))";
    let source = program("first: f32, second: f32", "", body);
    assert_ne!(after("licm", &source).replace("licm", ""), after("interleave", &source).replace("interleave", ""));
    agree(&source, &rows());
}

#[test]
fn a_clamp_that_is_taken_for_rare_acts_at_both_ends() {
    let source = program("y: i32", "", "emit(out(min(max(x * 3, -2001), 2047)))");
    let rows: Vec<_> = [-1000, -668, -667, -666, 0, 681, 682, 683].map(|x| format!("{x},0,0\n")).into();
    let outcome = Folder::new().build(&source, &["--no-vectorise"]).input(rows.concat()).run().success();
    assert_eq!(outcome.stdout, "y\n-2001\n-2001\n-2001\n-1998\n0\n2043\n2046\n2047\n");
}

#[test]
fn counts_stop_at_both_ends_of_their_types() {
    let body = "up +|= 1  small +|= 1  down -|= 1  emit(out(up, small, down))";
    let source =
        program("up: u32, small: u8, down: u64", "up: u32 = u32.MAX - 2  small: u8 = 254  down: u64 = 2", body);
    let outcome = Folder::new().build(&source, &["--no-vectorise"]).input("0,0,0\n".repeat(3)).run().success();
    assert_eq!(outcome.stdout, "up,small,down\n4294967294,255,1\n4294967295,255,0\n4294967295,255,0\n");
}

#[test]
fn a_table_of_cases_gives_the_last_arm_for_keys_between_and_beyond_them() {
    let body = "emit(out(match x { -2 => 1.5, 0 => 2.5, 1 => 3.5, 4 => 4.5, _ => -1 }))";
    let source = program("y: f32", "", body);
    assert!(after("lookup", &source).contains("cases."), "there is no table");
    let rows: Vec<_> = [i32::MIN, -3, -2, -1, 0, 1, 4, 5, i32::MAX].map(|x| format!("{x},0,0\n")).into();
    let outcome = Folder::new().build(&source, &[]).input(rows.concat()).run().success();
    assert_eq!(outcome.stdout, "y\n-1.0\n-1.0\n1.5\n-1.0\n2.5\n3.5\n4.5\n-1.0\n-1.0\n");
}

/// Old values are used after their cells are assigned, cells change places, and one gets its old value back.
#[test]
fn cells_in_memory_keep_their_old_values_for_as_long_as_they_are_needed() {
    let body = "let old = p
        if b < 90 { p = q  q = old } else if b < 120 { p = x }
        let next = r
        if x > 500 { next = p } else if x < -500 { next = old }
        if next != r { changes += 1 }
        r = next
        let kept = s
        s = x
        if b % 3 == 0 { s = kept }
        emit(out(old, p, q, r, s))";
    let state = "p: i32 = 1  q: i32 = 2  r: i32  s: i32  changes: u32";
    agree(&program("old: i32, p: i32, q: i32, r: i32, s: i32", state, body), &rows());
}

/// A long chain of delays takes more rounds than the analysis has, and there are too many cells to carry.
#[test]
fn a_ring_index_is_proved_however_much_else_a_program_holds() {
    let delays: String = (0..90).map(|n| format!("d{n}: i32  ")).collect();
    let shifts: String = (1..90).rev().map(|n| format!("d{n} = d{}  ", n - 1)).collect();
    let body = format!("{shifts} d0 = d0 +% x  ring[at] = d89  at += 1  if at == 10 {{ at = 0 }}  emit(out(ring[at]))");
    let source = program("x: i32", &format!("{delays} at: u32  ring: [i32; 10]"), &body);
    assert!(after("expand", &source).contains(" = index "));
    assert!(!after("predict", &source).contains(" = index "));
}

#[test]
fn a_message_that_ends_a_long_search_needs_no_queue() {
    let source = "input row(key: u32)  output out(slot: u32)
actor table {
    state { keys: [u32; 64] }
    on Find(key: u32) {
        for probe: u32 in 0..40 {
            let at = (key +% probe) % 64
            if keys[at] == 0 { keys[at] = key }
            if keys[at] == key { forward(report, Found(at))  return }
        }
    }
}
actor report { on Found(at: u32) { emit(out(at)) } }
leaf feed { reads row  process { forward(table, Find(row.key)) } }
pipeline main { feed -> table -> report }
core main { actors: [table, report]  leaves: [feed]  pipelines: [main]  steps: per row }";
    assert!(!after("predict", source).contains("_queue["));
    assert_eq!(
        Folder::new().build(source, &[]).input("5\n69\n5\n63\n127\n").run().success().stdout,
        "slot\n5\n6\n5\n63\n0\n"
    );
}

/// Each test that fails decides all the later ones, which must not be copied for each of them.
#[test]
fn a_run_of_related_tests_is_not_copied_again_and_again() {
    let tests: String = (0..60).map(|n| format!("let s{n} = 0 as i32  if x > {n} {{ s{n} = 1000 / x }}\n")).collect();
    let sum: String = (0..60).map(|n| format!(" +% s{n}")).collect();
    let source = program("x: i32", "", &format!("{tests} emit(out(x{sum}))"));
    assert!(after("predict", &source).len() < 3 * after("expand", &source).len());
}

//! The optimiser: single passes on small pieces of L0, and vector loops against `-O0`.

mod pack;
mod passes;
mod scalar;
mod vectors;

use crate::support::Folder;

/// The index proves that the loop's own way out is never taken.
#[test]
fn a_loop_that_always_ends_in_a_fault_builds() {
    let source = "const TABLE: [u8; 4] = [1, 2, 3, 4]
output out(x: u8)
leaf count { process { emit(out(9)) } }
leaf close { process { for i: u8 in 0..5 { emit(out(TABLE[i])) } } }
pipeline main { count -> out }
pipeline end { close -> out }
core main { leaves: [count, close]  pipelines: [main]  finally: [end]  steps: 1 }";
    let outcome = Folder::new().build(source, &[]).run().exits(3).says(":4:58: fault[index]");
    assert_eq!(outcome.stdout, "x\n9\n");
}

/// Each edge out of the choice must not carry a flag for every message.
#[test]
fn a_choice_among_many_messages_stays_linear() {
    let handlers: String = (0..300).map(|n| format!("on M{n} {{ emit(out({n})) }}\n")).collect();
    let sends: Vec<String> = (0..300).map(|n| format!("if row.x == {n} {{ forward(a, M{n}) }}")).collect();
    let source = format!(
        "input row(x: i64)  output out(x: i64)
         actor a {{ {handlers} }}
         leaf feed {{ reads row  process {{ {} }} }}
         pipeline main {{ feed -> a }}
         core main {{ actors: [a]  leaves: [feed]  pipelines: [main]  steps: per row }}",
        sends.join(" else ")
    );
    let folder = Folder::new();
    assert_eq!(folder.build(&source, &[]).input("299\n-1\n0\n150\n").run().success().stdout, "x\n299\n0\n150\n");
    let printed = folder.l1c(&["build", "program.l1", "--emit", "obj", "--print-after", "mem2reg"]).run().success();
    let longest = printed.stderr.lines().chain(printed.stdout.lines()).map(str::len).max();
    assert!(longest.is_some_and(|length| length < 200), "{longest:?}");
}

/// Once the loop is unrolled, the first store to `a` repeats the last one of the iteration before, with `b` in between.
#[test]
fn a_local_is_written_again_after_another_has_had_its_bytes() {
    let source = "input row(x: i64, i: u8)
output out(sum: i64)
fn first(x: i64, i: u8) -> i64 {
    let a: [i64; 3] = [7, x, 3]
    let found = a[i]
    a[0] = 7
    return found
}
fn second(x: i64, i: u8) -> i64 {
    let b: [i64; 3] = [x, 20, 30]
    return b[i]
}
leaf add {
    reads row
    process {
        let sum: i64 = 0
        for turn in 0..2 { sum += first(row.x, row.i) + second(row.x, row.i) }
        emit(out(sum))
    }
}
pipeline main { row -> add }
core main { leaves: [add]  pipelines: [main]  steps: per row }";
    let outcome = Folder::new().build(source, &[]).input("x,i\n1000,0\n").run().success();
    assert_eq!(outcome.stdout, "sum\n2014\n");
}

/// The first iteration's assertion fails before the second iteration's index does, which is where the vector loop stops.
#[test]
fn a_check_that_is_the_same_in_every_iteration_is_not_skipped() {
    let source = "input row(a: i64, b: i64)
const ONE: [u32; 1] = [5]
leaf look {
    reads row
    process { for i: u32 in 0..300 { let x = ONE[min(i, 1)]  assert(row.a != row.b) } }
}
pipeline main { row -> look }
core main { leaves: [look]  pipelines: [main]  steps: per row }";
    Folder::new().build(source, &[]).input("0,0\n").run().exits(3).says(":5:62: fault[assert]");
}

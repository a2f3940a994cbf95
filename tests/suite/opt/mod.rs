//! The optimiser: single passes on small pieces of L0, and vector loops against `-O0`.

mod pack;
mod passes;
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
    let printed = folder.l1c(&["build", "program.l1", "--emit", "obj", "--print-after", "promote"]).run().success();
    let longest = printed.stderr.lines().chain(printed.stdout.lines()).map(str::len).max();
    assert!(longest.is_some_and(|length| length < 200), "{longest:?}");
}

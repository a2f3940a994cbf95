//! Functions that stay functions: at `-Os`, and where expanding them all would be too much.

use std::fmt::Write;

use crate::support::Folder;

const LEVELS: [&str; 3] = ["-O0", "-O2", "-Os"];

/// `f18` runs `f0` 2^18 times. Each `f0` adds one, and the one that gets `row.stop` faults.
fn doubling() -> String {
    let mut source = "fn f0(x: u32, stop: u32) -> u32 { assert(x != stop, \"stopped\")  return x + 1 }\n".to_owned();
    for level in 1..=18 {
        let callee = format!("f{:<2}", level - 1);
        writeln!(source, "fn f{level:<2}(x: u32, stop: u32) -> u32 {{ return {callee}({callee}(x, stop), stop) }}")
            .unwrap();
    }
    source + "input row(stop: u32)  output sum(n: u32)\nactor a { on each row { emit(sum(f18(0, row.stop))) } }\n"
}

/// The bits of the number of the call that faults say whether each level's inner or outer call leads to it.
fn chain_to(stop: u32) -> String {
    let note = |level: u32| {
        let column = if stop >> level & 1 == 0 { 47 } else { 43 };
        format!("  note: in f{level}, called at program.l1:{}:{column}\n", level + 2)
    };
    (0..18).map(note).collect::<String>() + "  note: in f18, called at program.l1:21:34\n"
}

#[test]
fn a_doubling_chain_of_calls_stays_small_and_names_the_exact_path_to_a_fault() {
    let folder = Folder::new();
    for level in LEVELS {
        let rows = |stop: u32| format!("stop\n4000000\n4000000\n{stop}\n");
        assert_eq!(
            folder.build(&doubling(), &[level]).input(rows(1 << 18)).run().success().stdout.lines().last(),
            Some("262144")
        );
        for stop in [0, 0b10_1100_1110_0001_0110, (1 << 18) - 1] {
            let outcome = folder.program("program").input(rows(stop)).run().exits(3);
            outcome.says("program.l1:1:35: fault[assert]").says(&format!("stopped, at step 2\n{}", chain_to(stop)));
        }
        let object = folder.l1c(&["build", "program.l1", level, "--emit", "obj", "--strip", "-o", "-"]).run().success();
        assert!(object.raw.len() < 400_000, "{level}: {}", object.raw.len());
    }
}

#[test]
fn a_c_host_reads_the_same_path_from_native_code_and_from_emitted_c() {
    let folder = Folder::new();
    folder.write("program.l1", doubling());
    folder.write(
        "host.c",
        r#"#include <stdio.h>
        #include "program.h"
        int main(void) {
            program_main_state state;
            program_row rows[] = {{4000000}, {123456}};
            program_sum sums[2];
            program_main_io io = {{rows, rows + 2}, {sums, sums + 2}};
            char text[2000];
            program_main_init(&state);
            if (program_main_run(&state, &io) != L1_FAULT || io.sum.next != sums + 1) return 1;
            return puts(program_describe_fault(&state.fault, text, sizeof text)) < 0;
        }"#,
    );
    for (kind, file) in [("obj", "program.o"), ("c", "program.c")] {
        folder
            .l1c(&["build", "program.l1", "-Os", "--emit", kind, "-o", file, "--header", "program.h"])
            .run()
            .success();
        let strict = ["-Wall", "-Wextra", "-Wconversion", "-Werror", "-DL1_TABLES=1"];
        folder.tool("cc", &["host.c", file, "-o", "host"]).args(strict).run().success();
        let expected = format!("program.l1:1:35: fault[assert]: stopped, at step 1\n{}", chain_to(123_456));
        assert_eq!(folder.program("host").run().success().stdout, expected);
    }
}

const DATES: &str = "import std.calendar
struct Day { month: u8  day: u8 }
fn noon(of: Day, year: i32) -> time {
    let start = calendar.date(year, of.month, of.day)
    let next = calendar.date(year + 1, of.month, of.day)
    return if next - start > 365d { start + 12h } else { next - 365d + 12h }
}
input row(month: u8, day: u8)  output out(at: time, seen: u32)
actor a {
    state { seen: u32 }
    on each row {
        seen += 1
        emit(out(noon(Day(1, 2), 2001), seen))
        emit(out(noon(Day(row.month, row.day), 2024), seen))
    }
}
";

#[test]
fn a_fault_in_the_standard_library_is_at_its_call_with_its_text_and_is_taken_back() {
    let folder = Folder::new();
    for level in LEVELS {
        let program = folder.build(DATES, &[level, "--recoverable"]).arg("--keep-going");
        let outcome = program.input("month,day\n3,4\n2,29\n5,6\n").run();
        let seen: Vec<_> = outcome.stdout.lines().skip(1).map(|row| &row[row.len() - 1..]).collect();
        assert_eq!(seen, ["1", "1", "2", "2"], "{}", outcome.stderr);
        outcome
            .says("program.l1:5:25: fault[assert]")
            .says("no such date, at step 1\n  note: in noon, called at program.l1:14:18");
    }
    folder.l1c(&["build", "program.l1", "-Os", "--emit", "unit"]).run().success();
    assert!(folder.read("program.l0").contains("=== Blocks: routine noon in "));
    let object = |file| folder.l1c(&["build", file, "-Os", "--emit", "obj", "-o", "-"]).run().success().raw;
    assert!(object("program.l1") == object("program.l0"));
}

#[test]
fn gdb_shows_a_frame_for_each_call() {
    let folder = Folder::new();
    _ = folder.build(DATES, &["-Os"]);
    folder.write("days.csv", "month,day\n2,29\n");
    folder.console(
        "$ gdb -q -iex 'add-auto-load-safe-path /' --args ./program days.csv
        (gdb) break noon
        Breakpoint 1 at [..]: file program.l1, line [..].
        (gdb) ignore 1 1
        ...
        (gdb) run
        Breakpoint 1, noon (of=[..], year=2024) at program.l1:[..]
        ...
        (gdb) break l1_on_fault
        ...
        (gdb) continue
        ...
        (gdb) backtrace 4
        #0 [..]l1_on_fault ()[..]
        #1 [..] in [..]date ([..]) at [..]calendar.l1:[..]
        #2 [..] in noon ([..]) at program.l1:5
        #3 [..] in a.each_row () at program.l1:14
        ...",
    );
}

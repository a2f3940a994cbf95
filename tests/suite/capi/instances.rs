//! What an instance promises its host. Each host runs programs of several shapes, which get different code.

use super::shapes::{BUILDS, SHAPES, lines, samples};
use super::{RISK, cc, host, object};
use crate::support::{Folder, LEVELS, project};

/// Runs a host once with each argument, on every shape and build. What it prints must be what the model gives.
fn check_host(name: &str, options: &[&str], arguments: &[&str]) {
    let (folder, samples) = (Folder::new(), samples());
    for shape in &SHAPES {
        for (index, build) in BUILDS.iter().enumerate() {
            object(&folder, "p", &shape.source(), &[build, options].concat());
            if index == 0 {
                // The header does not depend on these options, so the host is compiled once.
                let source = project(format!("tests/suite/capi/hosts/{name}.c"));
                cc(&folder).arg(source).args(["-c", "-o", "host.o"]).run().success();
            }
            folder.tool("gcc", &["host.o", "p.o", "-pthread", "-o", "host"]).run().success();
            let run = |argument| folder.program("host").arg(argument).input(lines(&samples)).run().success().stdout;
            let printed: String = arguments.iter().map(run).collect();
            assert_eq!(printed, lines(&(shape.model)(&samples)), "{}, built with {build:?}", shape.name);
        }
    }
}

#[test]
fn calls_keep_the_protocol() {
    for options in BUILDS.into_iter().chain([&["--recoverable"][..]]) {
        let folder = Folder::new();
        object(&folder, "risk", RISK, options);
        host(&folder, "protocol", &["risk.o"]).run().success();
    }
}

#[test]
fn no_way_of_cutting_a_stream_changes_a_result() {
    check_host("cuts", &[], &[""]);
}

#[test]
fn buffers_may_end_at_a_guard_page() {
    check_host("guarded", &[], &[""]);
}

#[test]
fn a_checkpoint_is_restored_in_another_process() {
    check_host("checkpoint", &[], &["save", "restore"]);
}

#[test]
fn instances_run_on_many_threads_with_small_stacks() {
    check_host("threads", &[], &[""]);
}

#[test]
fn callee_saved_registers_are_kept() {
    check_host("registers", &[], &[""]);
}

#[test]
fn a_recoverable_core_goes_on_as_if_a_bad_record_had_never_come() {
    check_host("recover", &["--recoverable"], &[""]);
}

/// The optimiser copies the store to both sides of the `&&`, and then runs both copies in every turn.
#[test]
fn the_undo_log_stays_within_the_state() {
    let source = "input row(kind: u8, cell: u8, x: i64)  output out(sum: i64)
        actor book {
            state { cells: [i64; 4000] }
            on Note(kind: u8, cell: u8, x: i64) {
                let sum: i64 = 0
                for turn: i64 in 0..500 {
                    let both = kind == 1 && x > turn
                    cells[7] = turn +% x
                    if both { sum = sum ^ turn }
                }
                emit(out(cells[cell] + x + sum))
            }
        }
        leaf feed { reads row  process { forward(book, Note(row.kind, row.cell, row.x)) } }
        pipeline main { feed -> book }
        core main { actors: [book]  leaves: [feed]  pipelines: [main]  steps: per row }";
    let folder = Folder::new();
    folder.write(
        "host.c",
        r#"#include "check.h"
        #include "p.h"
        static struct { p_main_state state; unsigned char after[1 << 16]; } memory;
        int main(void) {
            p_row good = {1, 7, 300}, bad = {1, 7, INT64_MAX - 1000};
            p_main_results results;
            p_main_init(&memory.state);
            CHECK(p_main_step(&memory.state, &good, &results) == L1_DONE);
            CHECK(p_main_step(&memory.state, &bad, &results) == L1_FAULT);
            p_main_recover(&memory.state);
            CHECK(memory.state.book.cells[7] == 799);
            for (size_t i = 0; i < sizeof memory.after; i++) CHECK(memory.after[i] == 0);
            return 0;
        }
        "#,
    );
    object(&folder, "p", source, &["--recoverable"]);
    cc(&folder).args(["host.c", "p.o", "-o", "host"]).run().success();
    folder.program("host").run().success();
}

#[test]
fn a_closed_program_needs_no_io() {
    let folder = Folder::new();
    folder.write(
        "host.c",
        r#"#include "check.h"
        #include "product.h"
        int main(void) {
            product_main_state state;
            product_main_init(&state);
            CHECK(product_main_run(&state, NULL) == L1_DONE && product_main_run(&state, NULL) == L1_DONE);
            CHECK(product_main_finish(&state, NULL) == L1_DONE);
            CHECK(state.step_counter == 4 && state.ledger.count == 12 && state.output.count == 4);
            CHECK(state.output.values[0] == 21 && state.output.values[3] == 84);
            return 0;
        }
        "#,
    );
    for level in LEVELS {
        object(&folder, "product", include_str!("../../../examples/product.l1"), &[level]);
        cc(&folder).args(["host.c", "product.o", "-o", "host"]).run().success();
        folder.program("host").run().success();
    }
}

#[test]
fn a_bool_field_is_true_whenever_its_byte_is_not_zero() {
    let source = "input row(flag: bool)  output seen(number: u8, flag: bool)
        leaf copy { reads row  process { emit(seen(row.flag as u8, row.flag == true)) } }
        pipeline main { row -> copy }
        core main { leaves: [copy]  pipelines: [main]  steps: per row }";
    let folder = Folder::new();
    folder.write(
        "host.c",
        r#"#include "check.h"
        #include "p.h"
        int main(void) {
            unsigned char rows[256], seen[256][2];
            p_main_state state;
            p_main_io io = {{(p_row *)rows, (p_row *)rows + 256}, {(p_seen *)seen, (p_seen *)seen + 256}};
            for (int byte = 0; byte < 256; byte++) rows[byte] = (unsigned char)byte;
            p_main_init(&state);
            CHECK(p_main_run(&state, &io) == L1_DONE);
            for (int byte = 0; byte < 256; byte++) CHECK(seen[byte][0] == (byte != 0) && seen[byte][1] == (byte != 0));
            return 0;
        }
        "#,
    );
    for build in BUILDS {
        object(&folder, "p", source, build);
        cc(&folder).args(["host.c", "p.o", "-o", "host"]).run().success();
        folder.program("host").run().success();
    }
}

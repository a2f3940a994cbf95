//! The optimiser: single passes on small pieces of L0, and vector loops against `-O0`.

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

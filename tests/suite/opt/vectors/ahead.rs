//! Steps of which only the first part is vectorised.

use super::{ROWS, agree, program, rows};
use crate::support::Folder;

const SPLIT: &str = "the first part of each step is vectorised";
/// Work that needs nothing but the record.
const HASH: &str = "let h = x as% u32  for k in 0..4 { h = (h ^ h >> 15) *% 2654435761 +% b as u32 }";

macro_rules! steps {
    ($($name:ident: $output:literal, $state:literal, $body:literal;)*) => {$(
        #[test]
        fn $name() {
            let outcome = agree(&program($output, $state, &format!("{HASH}\n{}", $body)), &rows(), SPLIT).success();
            assert!(outcome.stdout.lines().count() > 10, "the step emits too little to tell");
        }
    )*};
}

steps! {
    search_of_a_table: "probes: u32", "keys: [u32; 4096]",
        "for probe: u32 in 0..4096 {
             let at = (h +% probe) % 4096
             if keys[at] == 0 { keys[at] = h | 1  emit(out(probe))  return }
         }";
    front_with_a_sum_and_a_ring: "n: u32", "sum: u32  ring: [u32; 10]  counts: [u32; 64]",
        "sum +%= h -% ring[step() % 10]  ring[step() % 10] = h  counts[sum % 64] += 1  emit(out(counts[sum % 64]))";
    front_with_a_branch: "n: u32", "counts: [u32; 64]",
        "if v > 0.5 { h = h / 7 +% 3 } else { h = h *% h >> 3 }  counts[h % 64] += 1  emit(out(counts[h % 64]))";
}

/// The product is checked in the front, and the sum in the back.
#[test]
fn the_earlier_fault_wins_whichever_part_it_is_in() {
    let body = "let wide = (x * 2) as i64  sums[h % 300] += b  emit(out(wide + sums[h % 300] as i64))";
    let source = program("y: i64", "sums: [u8; 300] = [1; 300]", &format!("{HASH}\n{body}"));
    let (in_front, in_back) = ("2000000000,0,0\n", "1,0,255\n");
    for (first, second, place) in [(in_front, in_back, ":8:15:"), (in_back, in_front, ":8:42:")] {
        let mut rows = vec!["1,0,0\n".to_owned(); ROWS];
        (rows[1030], rows[1033]) = (first.to_owned(), second.to_owned());
        let outcome = agree(&source, &rows, SPLIT).exits(3).says(place).says("at step 1030");
        assert_eq!(outcome.stdout.lines().count(), 1 + 1030);
    }
}

/// The sum could be in the front, where it would have run ahead of the step that is taken back.
#[test]
fn a_skipped_step_leaves_no_trace_in_the_front() {
    let body = "sum +%= h  level = (level *% 3 ^ (h >> 28) as u8) % 16 + b  emit(out(sum, level))";
    let source = program("sum: u32, level: u8", "sum: u32  level: u8", &format!("{HASH}\n{body}"));
    let row = |step: usize| format!("{step},0,{}\n", if step % 700 == 699 { 255 } else { 1 });
    let (folder, input) = (Folder::new(), (0..ROWS).map(row).collect::<String>());
    let run = |level| folder.build(&source, &[level, "--recoverable"]).arg("--keep-going").input(input.clone()).run();
    let (expected, got) = (run("-O0"), run("-O2"));
    assert_eq!(got.stdout, expected.stdout);
    assert!(got.says("at step 699").stdout.lines().count() < ROWS);
}

//! Extreme programs, through the whole chain, in 2 GiB of address space.

use super::filter;
use crate::support::{Folder, L1C, Outcome};

fn run(items: &str, expression: &str) -> Outcome {
    let folder = Folder::new();
    folder.write("extreme.l1", filter(items, expression));
    folder.tool("sh", &["-c", "ulimit -v 2097152 && exec \"$0\" extreme.l1", L1C]).input("7\n").run()
}

#[track_caller]
fn gives(items: &str, expression: &str, value: i64) {
    assert_eq!(run(items, expression).success().stdout, format!("y\n{value}\n"));
}

#[track_caller]
fn is_refused(items: &str, expression: &str) {
    run(items, expression).exits(1).says("error[limit]");
}

fn numbered(count: u32, line: impl Fn(u32) -> String) -> String {
    (1..=count).map(line).collect::<Vec<_>>().join("\n")
}

#[test]
fn programs_past_a_limit_are_refused() {
    is_refused("", &format!("{}1{}", "(".repeat(100_000), ")".repeat(100_000)));
    let doubling = numbered(60, |n| format!("fn g{n}(x: i64) -> i64 {{ return g{0}(x) + g{0}(x) }}", n - 1));
    is_refused(&format!("fn g0(x: i64) -> i64 {{ return x }}\n{doubling}"), "g60(row.x)");
    is_refused("const HUGE: [i64; 137438953472] = [1; 137438953472]", "HUGE[row.x]");
}

#[test]
fn a_flat_expression_of_100_000_terms_builds() {
    gives("", &["row.x"; 100_000].join(" + "), 700_000);
}

#[test]
fn a_chain_of_10_000_else_ifs_builds() {
    gives("", &(numbered(10_000, |n| format!("if row.x == {n} {{ {} }} else", n * 3)) + " { 0 }"), 21);
}

#[test]
fn a_call_chain_5_000_deep_builds() {
    let chain = numbered(5_000, |n| format!("fn g{n}(x: i64) -> i64 {{ return g{}(x) + 1 }}", n - 1));
    gives(&format!("fn g0(x: i64) -> i64 {{ return x }}\n{chain}"), "g5000(row.x)", 5_007);
}

#[test]
fn a_chain_of_20_000_constants_builds() {
    let chain = numbered(20_000, |n| format!("const C{n} = C{} + 1", n + 1));
    gives(&format!("{chain}\nconst C20001 = 0"), "C1 + row.x", 20_007);
}

#[test]
fn a_loop_of_2_to_the_62_turns_builds() {
    let search = "fn find(x: i64) -> i64 { for i in 0..1 << 62 { if i * i > x { return i } } return 0 }";
    gives(search, "find(row.x)", 3);
}

//! Each limit at its edge, and large programs that are within all of them.

use super::*;
use crate::support::{Folder, LEVELS};

fn repeated(count: usize, part: impl Fn(usize) -> String) -> String {
    (0..count).map(part).collect()
}

/// A closed program of one step, in which `x` is 1.
fn closed(items: &str, statements: &str) -> Case {
    whole(&format!(
        "{items}
        param x: i64 = 1
        actor end {{ }}
        leaf work {{ process {{ {statements} }} }}
        pipeline main {{ work -> end }}
        core main {{ actors: [end]  leaves: [work]  pipelines: [main]  steps: 1 }}"
    ))
}

pub fn enum_of(members: usize) -> Case {
    items(&format!("enum Many {{\n{}}}", repeated(members, |n| format!("M{n},\n"))))
}

pub fn brackets(depth: usize) -> Case {
    items(&format!("const A = {}1{}", "(".repeat(depth), ")".repeat(depth)))
}

pub fn doubling_calls(count: usize) -> Case {
    let functions = repeated(count, |n| format!("fn g{}(a: i64) -> i64 {{ return g{n}(a) + g{n}(a) }}\n", n + 1));
    closed(&format!("fn g0(a: i64) -> i64 {{ return a }}\n{functions}"), &format!("emit(g{count}(x))"))
}

fn assert_refused(case: &Case) {
    let folder = Folder::new();
    folder.write("case.l1", case.source.text());
    folder.l1c(&["build", "case.l1"]).run().exits(1).says("error[limit]");
}

fn assert_emits(case: &Case, value: i64) {
    let folder = Folder::new();
    folder.write("case.l1", case.source.text());
    for level in LEVELS {
        let report = folder.l1c(&["run", "case.l1", level]).run().success().stdout;
        assert!(report.contains(&format!("output values: [{value}]")), "{report}");
    }
}

#[test]
fn an_enum_has_256_members() {
    enum_of(256).accepted();
    enum_of(257).rejected(Check::Limit);
}

#[test]
fn an_array_has_a_gibibyte() {
    let array = |length: u64| items(&format!("const A: [u16; {length}] = [0; {length}]"));
    array(1 << 29).accepted();
    array((1 << 29) + 1).rejected(Check::Limit);
    array(1 << 40).rejected(Check::Limit);
    array(u64::MAX).rejected(Check::Limit);
}

#[test]
fn a_step_sends_two_to_the_twentieth_messages() {
    let both_sides = "for i in 0..1 << 20 { if i > 0 { forward(sink, Put(1)) } else { forward(sink, Put(2)) } }";
    statements(both_sides).accepted();
    statements(&format!("{both_sides} forward(sink, Put(3))")).rejected(Check::Limit);
    statements(&format!("{both_sides} emit(out(3))")).rejected(Check::Limit);
    statements("for i in 0..1 << 62 { for j in 0..1 << 62 { emit(out(1)) } }").rejected(Check::Limit);
}

#[test]
fn calls_count_as_expanded() {
    doubling_calls(19).accepted();
    doubling_calls(20).rejected(Check::Limit);
    doubling_calls(100).rejected(Check::Limit);
}

#[test]
fn nesting_stops_at_256() {
    assert_emits(&closed(&format!("const A = {}7{}", "(".repeat(256), ")".repeat(256)), "emit(A)"), 7);
    assert_refused(&brackets(257));
    for (open, close) in [("(", ")"), ("-", ""), ("abs(", ")"), ("if true { ", " } else { 0 }"), ("T[", "]")] {
        let nested = |depth| {
            closed("const T: [i64; 2] = [0, 1]", &format!("emit({}x{})", open.repeat(depth), close.repeat(depth)))
        };
        assert_emits(&nested(254), 1);
        assert_refused(&nested(100_000));
    }
    assert_refused(&closed("", &format!("{}{}", "if true { ".repeat(100_000), "}".repeat(100_000))));
    assert_refused(&items(&format!("const A: {}", "[".repeat(100_000))));
}

#[test]
fn deep_nesting_hides_no_other_error() {
    let folder = Folder::new();
    let deep = |inner| format!("const A = {}{inner}{}", "(".repeat(1_000), ")".repeat(1_000));
    for (case, check) in [
        (items(&deep("1 +")), "error[syntax]"),
        (items(&deep("B")), "error[name]"),
        (items(&deep("1 / 0")), "error[constant]"),
        (items(&format!("{} actor idle {{}} core other {{ actors: [idle, idle] }}", deep("1"))), "error[ownership]"),
    ] {
        folder.write("case.l1", case.source.text());
        folder.l1c(&["check", "case.l1"]).run().exits(1).says(check).says("error[limit]");
    }
}

#[test]
fn every_precedence_at_every_level_of_nesting_fits_the_stack() {
    let open = "(false || true && 0 < 1 | 0 ^ 0 & 0 << 0 + 0 * ";
    assert_emits(&closed("", &format!("emit({}x{})", open.repeat(254), ") as i64".repeat(254))), 1);
    assert_refused(&closed("", &format!("emit({}x{})", open.repeat(1_022), ") as i64".repeat(1_022))));
}

#[test]
fn a_flat_expression_may_have_100_000_terms() {
    assert_emits(&closed("", &format!("emit(x{})", " + x".repeat(99_999))), 100_000);
}

#[test]
fn other_flat_chains_are_not_nesting() {
    closed("", &format!("emit(x{})", " as i32 as i64".repeat(50_000))).accepted();
    closed("", &format!("emit(x > 0{})", " && true || false".repeat(50_000))).accepted();
    closed("", &format!("emit({} {{ 0 }})", "if x == 0 { 1 } else ".repeat(10_000))).accepted();
}

#[test]
fn an_if_may_have_10_000_arms() {
    let arms = repeated(10_000, |n| format!("if x == {} {{ emit({n}) }} else ", 10_000 - n));
    assert_emits(&closed("", &format!("{arms} {{ emit(-1) }}")), 9_999);
}

#[test]
fn calls_may_be_5_000_deep() {
    let functions = repeated(5_000, |n| format!("fn g{n}(a: i64) -> i64 {{ return g{}(a) + 1 }}\n", n + 1));
    assert_emits(&closed(&format!("{functions} fn g5000(a: i64) -> i64 {{ return a }}"), "emit(g0(x))"), 5_001);
}

#[test]
fn constants_may_be_20_000_deep() {
    let constants = repeated(20_000, |n| format!("const C{n} = C{} + 1\n", n + 1));
    assert_emits(&closed(&format!("{constants} const C20000 = 0"), "emit(C0)"), 20_000);
    closed(&format!("{constants} const C20000 = C0"), "emit(C0)").rejected(Check::Constant);
}

#[test]
fn a_loop_may_have_any_number_of_turns() {
    assert_emits(&closed("", "let n = 0  for i in 0..1 << 62 { if i > x { break } n += 1 }  emit(n)"), 2);
}

#[test]
fn a_flood_of_errors_is_cut_short() {
    assert_eq!(statements(&"a = b\n".repeat(10_000)).check().unwrap_err().len(), 50);
    assert_eq!(statements(&"let = \n        ".repeat(10_000)).check().unwrap_err().len(), 20);
}

#[test]
fn one_body_past_the_limit_is_refused_as_it_is_read() {
    let sum = format!("x{}", "+x".repeat(4_000_000));
    for case in [closed("", &format!("emit({sum})")), closed(&format!("fn f() -> i64 {{ return {sum} }}"), "emit(f())")]
    {
        assert_eq!(case.parsed.errors[0].kind, Kind::Error(Check::Limit));
    }
}

#[test]
fn an_enum_with_a_type_has_65_536_members() {
    let wide = |members| items(&format!("enum Many: u32 {{ {} }}", repeated(members, |n| format!("M{n},"))));
    wide(65_536).accepted();
    wide(65_537).rejected(Check::Limit);
}

#[test]
fn types_that_explode_are_refused() {
    let doubling = repeated(40, |n| format!("struct S{} {{ a: S{n}  b: S{n} }}\n", n + 1));
    let nested = repeated(300, |n| format!("struct S{} {{ a: S{n} }}\n", n + 1));
    let waiting = repeated(11_000, |n| format!("struct S{} {{ a: S{} }}\n", n + 1, n + 2)) + "struct S11001 { a: S0 }";
    for structs in [doubling, nested, waiting] {
        items(&format!("struct S0 {{ a: u8 }}\n{structs}")).rejected(Check::Limit);
    }
}

#[test]
fn generics_that_explode_are_refused() {
    let padding = " ".repeat(2_000);
    let functions = repeated(40, |n| format!("fn g{n}<T>(a: T) {{ g{0}([a; 1])  g{0}(Box(a)){padding} }}\n", n + 1));
    let program = format!("struct Box<T> {{ x: T }}  {functions}  fn g40<T>(a: T) {{ }}");
    assert!(closed(&program, "g0(x)  emit(1)").rejected(Check::Limit).contains("too many instances"));
}

#[test]
fn a_constant_cannot_take_the_memory() {
    let filled = "fn filled() -> u8 { let a: [u8; 1 << 30]  a[0] = 1  return a[0] }  const A = filled()";
    assert!(items(filled).rejected(Check::Limit).contains("too much memory"));
}

#[test]
fn a_constant_cannot_take_for_ever() {
    let compared = "const BIG = [0 as u8; 1 << 30]  const A = BIG == BIG  const B = hash(BIG)";
    assert_eq!(items(compared).rejected(Check::Limit).matches("takes too long").count(), 1);
    let looping = |exit| {
        items(&format!(
            "fn f() -> i64 {{ let n = 0  for i in 0..1 << 40 {{ n += 1  {exit} }}  return n }}  const A = f()"
        ))
    };
    looping("").rejected(Check::Limit);
    looping("if n == 400_000 { break }").accepted();
}

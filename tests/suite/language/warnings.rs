//! Warnings about declarations and code, and the programs that must get none.

use insta::assert_snapshot;

use super::*;

fn warnings(case: &Case) -> String {
    case.rendered(&case.check().unwrap_or_else(|errors| panic!("{}", case.rendered(&errors))).1)
}

/// Statements in a function.
fn function(text: &str) -> Case {
    let others = "enum Side { Buy, Sell }  const HZ = 200  const PERIOD = 1 / HZ
        struct Edge { n: u8  mut fn next() -> bool { n += 1  return n == 1 } }
        fn _all(_s: Side) -> Edge { return Edge(PERIOD) }";
    Case { shown: text.into(), ..items(&format!("fn _f(x: i64, last: i64?, side: Side) {{\n    {text}\n}}\n{others}")) }
}

#[test]
fn of_what_is_unused() {
    let unused = "const A = 1\nconst _B = 2\nparam p: u8 = 1\nenum E { X }\nstruct S { x: u8 }\nextern fn g()\n\
                  fn f(ignored: u8) -> u8 { let a = 1  a += 1  for i in 0..2 { }  return 1 }\ncore c { steps: 1 }";
    let unread = "input row(x: u8)\nactor a {\n    state { sum: u8  seen: u8  _kept: u8 }\n    fn idle() { }\n    \
                  on each row { sum += row.x  seen = seen | 1 }\n}";
    assert_snapshot!(page([whole(unused), whole(unread)], warnings));
}

#[test]
fn of_doubtful_code() {
    let cases = [
        "let t: [u8; 2] = [200 + 100, x as u8 / 0]\n    t[2] = t[0] << 8\n    t[0] %= 0\n    assert(1 > 2)",
        "let _a = \"abc\" as text(2)  let _b = 0 as time % 0s",
        "if x > 0 { } else if x < 0 { } else if x>0 { }",
        "let _a = (1 / HZ) as f32  let _b = PERIOD as f64",
        "let _a = last ?? 0 + 1",
        "let edge: Edge  if x > 0 { } else if edge.next() { }",
        "match x { 0..10 => { }  10 => { }  5..=10 => { }  3..3 => { }  _ => { }  20 => { } }",
        "match side { Side.Buy | Side.Sell => { }  _ => { } }",
    ];
    assert_snapshot!(page(cases.map(function), warnings));
}

#[test]
fn of_mistakes_in_generics_that_nothing_calls() {
    let text = "fn _f<T>(x: T) -> T { return x + offset }\n\
                struct Pair<T> {\n    a: T\n    fn is_set() -> bool { return 1 }\n}\nconst _P = Pair(1)";
    assert_snapshot!(page([items(text)], warnings));
}

#[test]
fn sound_code_gets_none() {
    let statements = [
        "let _a = (1000 / HZ) as f32 + (x / 3) as f32",
        "let _a = (last ?? 0) + (last ?? (x + 1)) + (last ?? -x as i64)",
        "let edge: Edge  if edge.next() { } else if x > 0 { } else { if edge.next() { } }",
        "match x as u8 { 0..=255 => { }  _ => { } }",
    ];
    let programs = [
        "const ONLY_HERE = 1  fn _f<T>(x: T) -> T { return x + ONLY_HERE }",
        "fn second<const N>(a: [u8; N]) -> u8 { return if N > 1 { a[1] } else { 0 } }  const _A = second([1])",
        "extern fn rand() -> i32  fn _f() { if rand() > 5 { } else if rand() > 5 { } }",
        "import std.math  import std.math",
        "actor a { state { shown_in_the_report: u8 } }",
    ];
    for case in statements.map(function).into_iter().chain(programs.map(items)) {
        assert_eq!(warnings(&case), "", "{}", case.shown);
    }
}

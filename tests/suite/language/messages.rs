//! Every message, beside the program that gets it.

use insta::assert_snapshot;

use super::*;

fn page(cases: impl IntoIterator<Item = Case>, messages: impl Fn(&Case) -> String) -> String {
    cases.into_iter().map(|case| format!("──── {}\n{}\n", case.shown, messages(&case))).collect()
}

fn errors(check: Check, cases: impl IntoIterator<Item = Case>) -> String {
    page(cases, |case| case.rejected(check))
}

#[test]
fn syntax_of_tokens() {
    let cases = [
        "let a = 1.",
        "let a = .5",
        "let a = 1e",
        "let a = 10u8",
        "let a = 0xG",
        "let a = 0b12",
        "let a = 0o17",
        "let a = \"text\"",
        "let a = “text”",
        "let a = 3 − 1",
        "let a =\u{a0}1",
        "let größe = 1",
        "# a comment",
        "let a = row.x > 0 ? 1 : 2",
        "/* never closed",
        "/* outer /* inner */ */",
        "let a = 1\r let b = 2",
    ];
    assert_snapshot!(errors(Check::Syntax, cases.map(statements)));
}

#[test]
fn syntax_of_statements() {
    let cases = [
        "let mut a = 1",
        "let read = 1",
        "let a: i64",
        "let a: i64[4] = 0",
        "var a = 1",
        "const A = 1",
        "a := 1",
        "a++",
        "a == 1",
        "row.x = 1",
        "twice(1) + 1",
        "retrun 1",
        "while row.x > 0 { }",
        "while (true) { }",
        "if row.x = 1 { }",
        "if row.x => 1 { }",
        "if row.x > 0 and row.x < 9 { }",
        "if 0 < row.x < 9 { }",
        "if row.x > 0 { } elif row.x < 0 { }",
        "let a = if row.x > 0 { 1 }",
        "let a = row.x ** 2",
        "let a = row.f.sqrt()",
        "let a = Side::Buy",
        "for (i = 0; i < 4; i += 1) { }",
        "for i in 0..=4 { }",
        "for i in TABLE { }",
        "continue",
        "emit(1, 2)",
        "emit(out(1)\n        let a = 1",
        "forward(sink.Put(1))",
        "read(tally.count)",
        "let a = 1 +\n        let b = (2\n        let c = 3\n        c = * 2",
        "if row.x > 0 {\n            emit(out(1))",
    ];
    assert_snapshot!(errors(Check::Syntax, cases.map(statements)));
}

#[test]
fn syntax_of_items() {
    let cases = [
        "acter a { }",
        "let a = 1",
        "struct Point { x: i64 }",
        "42",
        "actor a { } }",
        "param gain = 2",
        "enum Side { }",
        "enum Side { Buy = 1 }",
        "input row()",
        "input row(i64 x)",
        "input row(x: [u8; 4])",
        "fn f(x: i64) { }",
        "fn f(x: i64) -> i64 { x }",
        "actor a { state { x: u8 } state { y: u8 } }",
        "actor a { stat { x: u8 } }",
        "actor a { state { x = 0 } }",
        "actor a { window w : () readers() }",
        "actor a { window w : (x) }",
        "actor a {\n    on A {\n        if true {\n    }\n    on B { }\n}",
        "leaf a { emit(1) }",
        "leaf a { state { x: u8 } }",
        "leaf a { process { } reads row }",
        "pipeline p { a => b }",
        "pipeline p { a, b }",
        "core c { leafs: [a] }",
        "core c { actors: a }",
        "core c { steps: 1  steps: 2 }",
        "const A = \nconst B = 1 1\nconst C: = 2",
    ];
    assert_snapshot!(errors(Check::Syntax, cases.map(items).into_iter().chain([whole("const A =")])));
}

#[test]
fn name() {
    let in_leaf = [
        "let total = 1  emit(out(totl))",
        "emit(out(x))",
        "emit(out(count))",
        "let a = Buy",
        "let a = row",
        "let a = step",
        "let a = True",
        "if true { let a = 1 }  emit(out(a))",
        "let a = row.y",
        "let a = Side.Bye",
        "let a = rows.x",
        "let a = tally.count",
        "let a = tally.vew.count",
        "let a: int = 1",
        "let a: string = 1",
        "let a: SIZE = 1",
        "let a = twise(1)",
        "let a = sin(row.f)",
        "let a = f64(row.x)",
        "let gain = 3",
        "twice(1)",
        "out(1)",
        "emit(outt(1))",
        "forward(work, Put(1))",
        "forward(sink, Get)",
    ];
    let on_their_own = [
        "const a = 1\nfn a() -> u8 { return 1 }",
        "const u8 = 1",
        "enum Side { Buy, Buy }",
        "fn f(a: u8, a: u8) -> u8 { return a }",
        "param gain: u8 = 1\nextern fn f(gain: u8)",
        "actor a { state { n: u8 }  on Set(n: u8) { } }",
        "actor a { state { n: u8 = 1  m: u8 = n } }",
        "actor a { state { n: u8 } }\nfn f() -> u8 { return n }",
        "actor a { state { n: u8 }  window w : (m) readers() }",
        "pipeline p { nothing -> u8 }",
        "core main { pipelines: [p]  steps: 1 }",
    ];
    let others = [whole(""), whole("const A = 1"), edited(&[("per link", "per out")])];
    let cases = in_leaf.map(statements).into_iter().chain(on_their_own.map(items)).chain(others);
    assert_snapshot!(errors(Check::Name, cases));
}

#[test]
fn types() {
    let in_leaf = [
        "let a = row.x + row.f",
        "let a = row.byte < row.x",
        "let a = if true { row.x } else { row.f }",
        "let a = row.x * 2.5",
        "let a: u8 = 256",
        "let a: i8 = -(128)",
        "let a = 18446744073709551616",
        "let a: f32 = 1e39",
        "let a: u8 = -SIZE",
        "let a = row.f * (1 / SIZE)",
        "let a: f64 = 7 % 2",
        "let a = row.f % 2",
        "let a = -row.byte",
        "let a = !row.x",
        "let a = true + true",
        "let a = row.side < Side.Sell",
        "let a = row.side == 0",
        "let a = sqrt(2)",
        "let a = from_bits(1)",
        "let a = row.x << 1.0",
        "let a = row.x as bool",
        "let a = row.side as f64",
        "let a = row.f as% u8",
        "if row.x { }",
        "emit(out(row.f))",
        "emit(out(1, 2))",
        "emit(row(1, 2, 3, Side.Buy))",
        "emit(row.x)",
        "let a = min(1)",
        "let a = srand(1)",
        "let a = TABLE",
        "let a = TABLE[0][1]",
        "let a = TABLE[row.f]",
        "let a = len(row.x)",
        "let a = [1, 2]",
        "let a: [u8; 3] = [1, 2]",
        "let a: [u8; 3] = 0",
        "let a: u8 = [0; 3]",
        "gain = 1",
        "TABLE[0] = 1",
        "for i in 0..4 { i += 1 }",
        "for i in 0..0.5 { }",
        "read(tally.view.count)  count = 0",
        "return 1",
    ];
    let on_their_own = [
        "const ON = true",
        "const BIG = 300\nconst SMALL: u8 = BIG",
        "fn f(a: u8) -> u8 { a = 1  return a }",
        "fn f(a: u8) -> u8 { if a > 0 { return 1 } }",
        "fn f() -> u8 { return }",
        "fn f() -> u8 { emit(1)  return 1 }",
        "extern fn f(a: u8, b: u8, c: u8, d: u8, e: u8, f: u8, g: bool)",
        "enum Side { Buy }\nextern fn side() -> Side",
        "actor a { on A(x: u8) { emit(x) }  on B { emit(true) } }\ncore c { actors: [a]  steps: 1 }",
        "core c { steps: 1.5 }",
    ];
    assert_snapshot!(errors(Check::Type, in_leaf.map(statements).into_iter().chain(on_their_own.map(items))));
}

#[test]
fn constant() {
    let in_leaf = ["for i in 0..row.x { }", "for i in 0..gain { }", "let a: [u8; twice(2)] = [0; 4]"];
    let on_their_own = [
        "const A = A + 1",
        "const A = B\nconst B = C\nconst C = A",
        "const A: u8 = 200 + 100",
        "const A = 1 / (1 - 1)",
        "const T: [u8; 2] = [1, 2]\nconst A: u8 = T[2]",
        "const A: u64 = if true { 1 } else { step() }",
        "actor a { state { x: [u8; 0] } }",
    ];
    assert_snapshot!(errors(Check::Constant, in_leaf.map(statements).into_iter().chain(on_their_own.map(items))));
}

#[test]
fn recursion() {
    let cases = ["fn f() -> u8 { return f() }", "fn f() -> u8 { return g() }\nfn g() -> u8 { return f() }"];
    assert_snapshot!(errors(Check::Recursion, cases.map(items)));
}

#[test]
fn ownership() {
    let cases: [&[_]; 12] = [
        &[("[feed, show]", "[feed]")],
        &[("[feed, show]", "[feed, show, feed]")],
        &[("[pass]", "[pass, show]")],
        &[("pipelines: [second]", "pipelines: [second]  finally: [first]")],
        &[("link -> pass -> out", "pass -> tally")],
        &[("emit(out(link.x))", "emit(out(link.x))  forward(tally, Add(1))")],
        &[("input row(x: i64)", "input row(x: i64)  input spare(x: i64)")],
        &[("per link", "per row")],
        &[("emit(out(link.x))", "assert(link.x > 0)")],
        &[("sum += n", "emit(out(n))")],
        &[("reads tally.view", "reads tally.view, link")],
        &[("pipelines: [second]", "finally: [second]")],
    ];
    assert_snapshot!(errors(Check::Ownership, cases.map(edited)));
}

#[test]
fn window() {
    let cases: [&[_]; 8] = [
        &[("readers(show)", "readers(show, tally)")],
        &[("readers(show)", "readers(show, pass)")],
        &[("readers(show)", "readers()")],
        &[("reads tally.view", "")],
        &[("reads row", "")],
        &[("sum += n", "sum += row.x")],
        &[("sum: i64 }", "sum: i64  last: i64 }"), ("view.sum", "view.last")],
        &[("readers(show)", "readers(show, feed)"), ("reads row", "reads row, tally.view")],
    ];
    assert_snapshot!(errors(Check::Window, cases.map(edited)));
}

#[test]
fn pipeline() {
    let cases: [&[_]; 4] = [
        &[("link -> pass -> out", "pass")],
        &[("tally -> show", "tally -> show -> tally")],
        &[("tally -> show", "tally -> link -> show")],
        &[("tally -> show", "tally -> show -> out")],
    ];
    assert_snapshot!(errors(Check::Pipeline, cases.map(edited)));
}

#[test]
fn conservation() {
    let cases: [&[_]; 5] = [
        &[("forward(tally, Add(row.x))", "")],
        &[("feed -> tally -> show", "feed -> tally")],
        &[("feed -> tally -> show", "tally -> feed -> show")],
        &[("feed -> tally -> show", "feed -> show")],
        &[("sum += n", "forward(tally, Add(n))")],
    ];
    assert_snapshot!(errors(Check::Conservation, cases.map(edited)));
}

#[test]
fn finiteness() {
    let back = ("pipeline second", "pipeline back { show -> feed }\npipeline second");
    let cases = [
        whole("core main { }"),
        whole("core main { steps: 1 - 1 }"),
        edited(&[back, ("[first]", "[first, back]")]),
        edited(&[("input row", "channel row"), ("emit(out(link.x))", "emit(out(link.x))  emit(row(1))")]),
    ];
    assert_snapshot!(errors(Check::Finiteness, cases));
}

#[test]
fn limit() {
    let cases = [
        items("const A: [[u64; 1 << 20]; 1 << 20] = [[0; 1 << 20]; 1 << 20]"),
        statements("for i in 0..2_000_000 { forward(sink, Put(i)) }"),
        statements("for i in 0..1024 { for j in 0..1024 { emit(out(j)) } emit(out(i)) }"),
        Case { shown: "257 members".into(), ..limits::enum_of(257) },
        Case { shown: "5,000 brackets".into(), ..limits::brackets(5000) },
        Case { shown: "30 functions that each call the last twice".into(), ..limits::doubling_calls(30) },
    ];
    assert_snapshot!(errors(Check::Limit, cases));
}

#[test]
fn warnings() {
    let unused = "const A = 1\nconst _B = 2\nparam p: u8 = 1\nenum E { X }\nextern fn g()\n\
                  fn f(ignored: u8) -> u8 { let a = 1  a += 1  for i in 0..2 { }  return 1 }\n\
                  actor idle { }\ncore c { actors: [idle]  steps: 1 }";
    let faults = "fn _f(x: u8) -> u8 {\n    let t: [u8; 2] = [200 + 100, x / 0]\n    t[2] = x << 8\n    \
                  t[0] %= 0\n    assert(1 > 2)\n    return -1 as u8\n}";
    let warnings = |case: &Case| case.rendered(&case.check().unwrap().1);
    assert_snapshot!(page([whole(unused), items(faults)], warnings));
}

#[test]
fn the_first_check_that_fails_is_reported_first() {
    let mistakes = [
        (Check::Name, ("sum += n", "sum += m")),
        (Check::Type, ("Add(row.x)", "Add(true)")),
        (Check::Constant, ("input row", "const A = 1 / 0  input row")),
        (Check::Recursion, ("channel link", "fn f() -> u8 { return f() }  channel link")),
        (Check::Ownership, ("output out", "actor stray { }  output out")),
        (Check::Window, ("reads tally.view", "")),
        (Check::Pipeline, ("link -> pass -> out", "pass -> link -> out")),
        (Check::Conservation, ("feed -> tally", "tally -> feed")),
        (Check::Finiteness, ("core back", "core idle { steps: 0 }  core back")),
        (Check::Limit, ("sum: i64 }", "sum: i64  huge: [u8; 1 << 31] }")),
    ];
    for (index, &(check, first)) in mistakes.iter().enumerate() {
        for &(_, later) in &mistakes[index + 1..] {
            edited(&[first, later]).rejected(check);
        }
    }
}

#[test]
fn json_has_every_part() {
    let case = items("const a = 1\nconst a = 2");
    assert_snapshot!(case.check().unwrap_err()[0].to_json(&case.source));
}

//! The messages about names, scalars, constants and limits, beside the program that gets each.

use insta::assert_snapshot;

use super::*;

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
        "twice(1)",
        "let a = TABLE[0][1]",
        "let a = TABLE[row.f]",
        "let a = len(row.x)",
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
    let in_leaf = ["for i in 0..row.x { }", "for i in 0..gain { }", "let a: [u8; row.x] = [0; 4]"];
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
    assert_snapshot!(case.check().unwrap_err()[0].to_json(&case.parsed.sources));
}

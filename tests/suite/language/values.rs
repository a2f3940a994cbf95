//! Mistakes with structs, arrays, optionals, enums, `match`, text and time.

use insta::assert_snapshot;

use super::*;

#[test]
fn structs_and_arrays() {
    let names = [
        "let a = point.z",
        "let a = point.wieght",
        "let a = counter.value",
        "let a = point.x()",
        "let a = row.x.y",
        "let a = totals.len()",
        "let a = Point",
        "let a = Point(x: 1, z: 2)",
        "let a = Point(1, x: 2)",
        "let a = min(a: 1, b: 2)",
        "let a = self.n",
        "let a = Counter.value(counter)",
    ];
    let declared =
        ["struct P { x: u8  x: u8 }", "struct P { x: u8  fn x() { } }", "struct P { x: u8  fn f(x: u8) { } }"];
    let types = [
        "let a = Point(1)",
        "let a = Point(1, 2, 3, 4)",
        "let a = Point(1, y: row.f)",
        "let a = point < point",
        "let a = point + 1",
        "let a = point == counter",
        "let a = point as i64",
        "let a = [row.x, row.f]",
        "let a = [[1, 2], [3]]",
        "let a = hash(point)",
        "let a = nothing()",
        "for x in 5 { }",
        "for x in totals { x = 1 }",
        "row.x = 1",
        "Point(1, 2).x = 1",
    ];
    let outside = [
        items("struct P { x: u8 }\nextern fn f(p: P)"),
        whole("leaf l { process { emit([1, 2]) } }\ncore c { steps: 1 }"),
    ];
    let itself = ["struct Node { next: Node? }", "struct A { b: [B; 2] }\nstruct B { a: A }"];
    assert_snapshot!(
        errors(Check::Name, names.map(in_actor).into_iter().chain(declared.map(items)))
            + &errors(Check::Type, types.map(in_actor).into_iter().chain(outside))
            + &errors(Check::Recursion, itself.map(items))
    );
}

#[test]
fn optionals() {
    let cases = [
        "let a = last + 1",
        "emit(out(last))",
        "let a = spot.x",
        "let a = last as f64",
        "if last { }",
        "let a = none",
        "let a = if true { row.x } else { none }",
        "n = none",
        "let a = n == none",
        "let a = n ?? 0",
        "let a = last ?? row.f",
        "if let a = n { }",
        "if let a = last { a = 1 }",
        "let a = top() == none",
    ];
    let nested = items("struct Last<T> { value: T? }\nconst A: Last<u8?> = Last()");
    assert_snapshot!(errors(Check::Type, cases.map(in_actor).into_iter().chain([nested])));
}

#[test]
fn a_plain_value_stands_for_an_optional() {
    for case in [
        "last = 1 + 2",
        "last = if row.x > 0 { n } else { none }",
        "last = match row.side { Side.Buy => none, Side.Sell => larger(1, 2) }",
        "let a = [last, none, n, 4]  last = a[0]",
        "let a = if true { n } else { last }  assert(a == none)",
        "let a: [text(3)?; 2]? = [\"abc\", none]  assert(a != none)",
        "let a: text(2)? = \"ab\"  let b: text(5)? = none  assert(a == row.word && a != b)",
        "let a = last ?? none  assert(3 == a)",
    ] {
        in_actor(case).accepted();
    }
}

#[test]
fn enums_and_match() {
    let types = [
        "let a = totals[0]",
        "let a: [i64; 2] = totals",
        "let a: [i64; 2] = [0; Side]",
        "let a = [1, 2][row.side]",
        "match row.side { Side.Buy => { } }",
        "let a = match row.x > 0 { true => 1 }",
        "let a = match row.byte { 0..=255 => 1 }",
        "match row.f { _ => { } }",
        "match row.side { 0 => { }  _ => { } }",
        "match row.byte { 256 => { }  _ => { } }",
        "match row.side { Side.Buy..Side.Sell => { }  _ => { } }",
        "match name { \"seven\" => { }  _ => { } }",
        "let a = match row.x { 0 => row.x, _ => row.f }",
    ];
    let declared = ["enum E: f32 { A }", "enum E { A = 256 }", "enum E { A = 1 }\nconst T: [u8; E] = [0]"];
    let constants = ["enum E { A = 1, B = 0, C }", "enum E: i8 { A = 127, B }", "enum E { A, B = E.A as u8 + 1 }"];
    let variable = in_actor("match row.x { n => { }  _ => { } }");
    assert_snapshot!(
        errors(Check::Type, types.map(in_actor).into_iter().chain(declared.map(items)))
            + &errors(Check::Constant, constants.map(items).into_iter().chain([variable]))
    );
}

#[test]
fn numbers_text_and_time() {
    let types = [
        "let a = row.f +| 1",
        "let a = row.x as| f32",
        "let a = true as| u8",
        "let a = clamp(row.x, 0, row.f)",
        "let a = i64.NAN",
        "name = \"seven\"",
        "name = row.word",
        "name[0] = 65",
        "let a = name < \"b\"",
        "let a = name + \"b\"",
        "let a = name[0] == \"a\"",
        "let a = 0.5ns",
        "let a = 200000d",
        "let a = \"2024-02-30\" as time",
        "let a = \"2300-01-01\" as time",
        "let a = \"2016-12-31T12:00:60Z\" as time",
        "let a = name as time",
        "let a: u8? = last",
        "let a = [1, 2][row.side]",
        "let a = row.at + row.at",
        "let a = row.span + row.at",
        "let a = row.at + 5",
        "let a = row.span * 1.5",
        "let a = row.span * row.byte",
        "let a = row.span > 0",
        "let a = row.at < row.span",
        "let a = row.span as f64",
        "let a = row.byte as duration",
        "let a = -row.at",
        "let a = row.at  a %= 1s",
    ];
    assert_snapshot!(
        errors(Check::Name, ["let a = u8.MAXX", "let a: string"].map(in_actor))
            + &errors(Check::Type, types.map(in_actor))
            + &errors(Check::Constant, [in_actor("let a: text(0)")])
            + &errors(Check::Limit, [in_actor("let a: text(4097)")])
    );
}

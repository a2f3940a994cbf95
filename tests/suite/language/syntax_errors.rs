//! Syntax errors, recovery from them, and imports that cannot be followed.

use insta::assert_snapshot;

use super::*;
use crate::support::Folder;

#[test]
fn in_tokens() {
    let cases = [
        "let a = 1.",
        "let a = .5",
        "let a = 1e",
        "let a = 10u8",
        "let a = 0xG",
        "let a = 0b12",
        "let a = 0o17",
        "let a = 5m",
        "let a = 1h30min",
        "let a = 1e3ms",
        r#"let a = "never closed"#,
        r#"let a = "C:\data""#,
        "let a = 'x'",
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
fn in_statements() {
    let cases = [
        "let mut a = 1",
        "let read = 1",
        "let a: i64[4] = 0",
        "var a = 1",
        "const A = 1",
        "a := 1",
        "a++",
        "a == 1",
        "twice(1) + 1",
        "retrun 1",
        "while row.x > 0 { }",
        "while (true) { }",
        "if row.x = 1 { }",
        "if row.x => 1 { }",
        "if row.x > 0 and row.x < 9 { }",
        "let a = row.x > 0 or row.x < 9",
        "let a = (1, 2)",
        "let a = b[0..2]",
        "let a: text[8] = 0",
        "match row.x { case 1: { } }",
        "if 0 < row.x < 9 { }",
        "if row.x > 0 { } elif row.x < 0 { }",
        "let a = if row.x > 0 { 1 }",
        "let a = row.x ** 2",
        "let a = Side::Buy",
        "for (i = 0; i < 4; i += 1) { }",
        "for i in 0..=4 { }",
        "continue",
        "emit(1, 2)",
        "assert row.x > 0",
        "emit(out(1)\n        let a = 1",
        "forward(sink.Put(1))",
        "read(tally.count)",
        "let match = 1",
        "match row.x { 1 => emit(out(1)) }",
        "match row.x { 1, 2 => { } }",
        "match row.x { 1 -> { } }",
        "match row.x { SIZE + 1 => { } }",
        "match row.x { twice(1) => { } }",
        "match row.x { 1.. => { } }",
        "match row.x { 1 if true => { } }",
        "match row.x { 1 => { } else => { } }",
        "let a = match row.x { 1 => 2  _ => 3 }",
        "let a = match row.x { _ => { 3 } }",
        "switch row.x { }",
        "if let Some(a) = row.x { }",
        "let a = row?.x",
        "let a = Point { x: 1 }",
        "let a = twice(n = 1)",
        "let a = twice(n: 1, 2)",
        "let a = Ring<u8>()",
        "let a: Ring<u8, SIZE + 1>",
        "let a = []",
        "assert(true, 12)",
        "let a = row.x as u8?",
        "let a = row.x as [u8; 8]",
        "fn inner() { }",
        "let a = 1 +\n        let b = (2\n        let c = 3\n        c = * 2",
        "if row.x > 0 {\n            emit(out(1))",
    ];
    assert_snapshot!(errors(Check::Syntax, cases.map(statements)));
}

#[test]
fn in_items() {
    let cases = [
        "acter a { }",
        "let a = 1",
        "42",
        "actor a { } }",
        "param gain = 2",
        "enum Side { }",
        "input row()",
        "input row(i64 x)",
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
        "import math",
        "import std.math ()",
        r#"import "my-lib.l1" as"#,
        "struct Point { }",
        "struct Point { i64 x }",
        "struct Point { pub x: i64 }",
        "struct Point { x: i64  fn f(self) { } }",
        "struct Ring<T: Copy> { x: T }",
        "impl Point { }",
        "mut fn f() { }",
        "fn f(x: i64): i64 { return x }",
        "enum Shape { Circle(f64) }",
        "input row(at: time in min)",
        "output tick(at: time) every 1s",
        "actor a { n: u8 }",
        "actor a { const A = 1 }",
        "actor a { finally { } finally { } }",
        "actor a { on each row(x: i64) { } }",
        "core c { steps: per a, b }",
        "core c { per a, b by at }",
        "actor a { on each r in row { } }",
        "actor a { on every 1s { } }",
        "actor a { init { } }",
        "actor a { state { let n: u8 } }",
        "input row { x: i64 }",
        r#"input row(x: i64 as "X")"#,
        "import std.math.sin",
        "test adds { }",
        "core c { steps: 1  steps: 2 }",
        "const A = \nconst B = 1 1\nconst C: = 2",
    ];
    assert_snapshot!(errors(Check::Syntax, cases.map(items).into_iter().chain([whole("const A =")])));
}

/// The messages for `main.l1`, among these files.
fn check_files(files: &[(&str, &[u8])]) -> String {
    let folder = Folder::new();
    files.iter().for_each(|(name, bytes)| _ = folder.write(name, bytes));
    folder.l1c(&["check", "main.l1"]).run().stderr
}

#[test]
fn imports() {
    let cases: [&[(&str, &[u8])]; 8] = [
        &[("main.l1", b"import std.maths")],
        &[("main.l1", b"import \"lib/geo\"\nconst A = geo.B")],
        &[("main.l1", b"import \"lib\""), ("lib/geo.l1", b"")],
        &[("main.l1", b"import \"my-lib.l1\""), ("my-lib.l1", b"")],
        &[("main.l1", b"import \"./main.l1\"")],
        &[("main.l1", b"import \"lib/a.l1\""), ("lib/a.l1", b"import \"../b.l1\""), ("b.l1", b"import \"lib/a.l1\"")],
        &[("main.l1", b"import \"geo.l1\""), ("geo.l1", b"// 20 \xB0C")],
        &[("main.l1", b"import \"geo.l1\"\nconst A: bool = geo.B"), ("geo.l1", b"const B: u8 = 1\nconst C =")],
    ];
    assert_snapshot!(cases.map(check_files).join("────\n"));
}

#[test]
fn a_file_is_one_library_however_it_is_reached() {
    let folder = Folder::new();
    folder.write("lib/geo.l1", "import \"unit.l1\"");
    folder.write("lib/unit.l1", "");
    std::os::unix::fs::symlink("lib/geo.l1", folder.join("link.l1")).unwrap();
    let main = b"import \"link.l1\"  import \"lib/../lib/./geo.l1\"";
    let parsed = l1c::syntax::load(&folder.join("main.l1"), main.into(), &mut l1c::syntax::read_file);
    assert_eq!((parsed.errors.len(), parsed.sources.files().len()), (0, 3));
}

#[test]
fn a_standard_module_is_read_only_if_it_is_named() {
    let imports = String::from_iter(l1c::library::modules().map(|module| format!("import std.{module}\n")));
    let files = |rest: &str| l1c::syntax::parse(Source::new("case.l1", imports.clone() + rest)).sources.files().len();
    assert_eq!(files("const math = 1"), 1);
    assert_eq!(files("const A = math.PI"), 2);
}

#[test]
fn a_syntax_error_hides_no_other_and_causes_none() {
    let cases = [
        "let a = twice(1 2)\n        emit(out(a))",
        "var a = 1\n        emit(out(a))",
        "if row.x = 1 { emit(out(1)) }",
        "let a = [1, 2\n        let b: [i64; 3] = a",
        "let a = row.x +",
        "let a = Side::Buy",
    ];
    let items = [
        "struct Point { x: i64  y i64 }\nconst A = Point(1, 2).y",
        "fn f(a: i64, : i64) -> i64 { return a }\nconst A = f(1, 2)",
        "fn f() -> i64 { retrun 1 }\nconst A = f()",
        "enum Side { Buy Sell }\nconst A = Side.Sell",
        "actor a {\n    on A {\n        if true {\n    }\n    on B { }\n}",
    ];
    let in_leaf = cases.map(|text| statements(&format!("{text}\n        let _last: bool = 1")));
    for case in in_leaf.into_iter().chain(items.map(|text| super::items(&format!("{text}\nconst LAST: bool = 1")))) {
        let messages = case.rejected(Check::Syntax);
        let headings =
            Vec::from_iter(messages.lines().filter_map(|line| line.strip_prefix("error[")?.split(']').next()));
        assert_eq!(headings, ["syntax", "type"], "{messages}");
    }
}

#[test]
fn durations_are_exact() {
    use l1c::syntax::BadDuration::{Fractional, TooLong};
    use l1c::syntax::ast::ExprKind;
    for (literal, expected) in [
        ("1.5ms", Ok(1_500_000)),
        ("1_0.2_5min", Ok(615_000_000_000)),
        ("0.000000000000312500000000d", Ok(27)),
        ("-9223372036854775808ns", Ok(i64::MIN)),
        ("9223372036854775808ns", Err(TooLong)),
        ("99999999999999999999999d", Err(TooLong)),
        ("0.5ns", Err(Fractional)),
        ("1.00000000000000000000001h", Err(Fractional)),
    ] {
        let parsed = l1c::syntax::parse(Source::new("case.l1", format!("const A = {literal}")));
        assert!(matches!(parsed.ast.exprs[0].kind, ExprKind::Duration(found) if found == expected), "{literal}");
    }
}

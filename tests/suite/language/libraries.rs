//! Imports, privacy and the bodies of tests.

use insta::assert_snapshot;

use super::*;

const FILES: [(&str, &str); 4] = [
    (
        "geo.l1",
        "import \"units.l1\" (METRE)
const _SCALE = 10
struct Point { x: i64  y: i64 }
struct Trip { _total: i64  fn _half() -> i64 { return _total / 2 } }
extern fn height(x: i64) -> i64
fn distance(a: Point, b: Point) -> i64 { return abs(a.x - b.x) * _SCALE * METRE }
",
    ),
    ("units.l1", "const METRE = 1"),
    ("stateful.l1", "param gain: i64 = 1"),
    ("needy.l1", "fn capped(x: i64) -> i64 { return min(x, LIMIT) }"),
];

fn program(text: &str) -> Case {
    Case { shown: text.into(), ..importing(&format!("{text}\ncore main {{ steps: 1 }}"), &FILES) }
}

#[test]
fn imports() {
    let names = [
        "import \"geo.l1\"\nconst A = geo.distanse(1, 2)",
        "import \"geo.l1\"\nconst A: Point = geo.Point()",
        "import \"geo.l1\"\nconst A = geo",
        "import \"geo.l1\"\nconst A = geo.METRE",
        "import \"geo.l1\" (_SCALE)",
        "import \"geo.l1\"\nconst A = geo.Trip(5)",
        "import \"geo.l1\"\nconst A = geo.Trip()._total + geo.Trip()._half()",
        "import \"geo.l1\" (Point)\nstruct Point { x: u8 }",
        "import \"stateful.l1\"\nconst A = stateful.gain",
        "import \"needy.l1\"\nconst LIMIT = 1",
        "const A = math.PI",
        "import std.math\nconst A = math.sqrt(2.0)",
    ];
    let types = ["import \"geo.l1\"\nextern fn height(x: f64) -> f64"];
    assert_snapshot!(errors(Check::Name, names.map(program)) + &errors(Check::Type, types.map(program)));
}

#[test]
fn a_missing_library_gives_one_error() {
    let case = program("import \"absent.l1\"  import \"gone.l1\" (f, T)  const A: T = f(absent.g(absent.E.X))");
    assert_eq!(case.check().unwrap_err().len(), 2);
}

#[test]
fn a_library_checks_alone_without_warnings_but_is_no_program() {
    let case = importing(FILES[0].1, &FILES);
    assert_eq!(l1::check(&case.parsed).into_program_or_library().unwrap().1, []);
    case.rejected(Check::Name);
}

#[test]
fn the_standard_library_gives_only_what_is_used() {
    let program =
        items("import std.math  import std.temporal  const A = math.PI  const B = temporal.Once()").accepted();
    assert_eq!((program.types.structs.len(), program.routines.len()), (1, 0));
}

#[test]
fn a_wrong_use_of_the_standard_library_is_one_error_at_the_call() {
    let case = items("import std.math  const A = math.sin(true)");
    let [error] = &case.check().unwrap_err()[..] else { panic!("{}", case.rejected(Check::Type)) };
    assert_eq!((case.source.slice(error.span()), error.message.as_str()), ("sin", "there can be no `sin<bool>`"));
}

#[test]
fn bodies_of_tests() {
    let test = |body: &str| {
        let text = format!(
            "test \"it\" {body}
input row(at: time, x: i64)  input tick(at: time) every 1s  output out(a: i64, b: i64)
actor sum {{ state {{ total: i64 }}  on each row {{ emit(out(total, row.x)) }}  on Reset {{ }} }}
core main {{ steps: per row, tick by at }}"
        );
        Case { shown: body.into(), ..whole(&text) }
    };
    let types = [
        "{ emit(out(1, 2)) }",
        "{ emit(tick(0 as time)) }",
        "{ emit(1) }",
        "{ forward(sum, Reset) }",
        "{ expect(out(1)) }",
        "{ expect(sum.total == 1) }",
        "{ assert(pending(row) == 0) }",
        "{ sum.total = 1 }",
    ];
    let names = ["faults(overflw) { }", "{ assert(total == 0) }", "{ }  fn f() { finish() }"];
    assert_snapshot!(errors(Check::Type, types.map(test)) + &errors(Check::Name, names.map(test)));
}

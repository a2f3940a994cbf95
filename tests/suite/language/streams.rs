//! Fields of streams, timers, and what a short program leaves out.

use insta::assert_snapshot;

use super::*;

#[test]
fn fields_clocks_and_handlers() {
    let types = [
        "input row(x: i64 in ms)",
        "input row(x \"X\": [u8; 2])",
        "input row(x: [u8; 2]?)",
        "struct P { x: u8 }  struct Q { p: P? }\nparam q: Q = Q()\ninput row(x: u8)",
        "input tick(at: time, x: u8) every 1s",
        "input tick(at: f64) every 1",
        "input tick(at: time) every 5",
        "input a(at: i64)  input b(at: time)\ncore c { steps: per a, b by at }",
        "input a(at: i64)  input b(t: i64)\ncore c { steps: per a, b by at }",
        "input a(at: f64)\ncore c { steps: per a by at }",
        "input row(x: u8)  output out(x: u8)\nactor a { fn f() { emit(out(1)) }  initially { f() } }",
        "input row(x: u8)\nactor a { finally { forward(b, M) } }  actor b { on M { } }",
    ];
    let names = ["input a(at: i64)  input b(at: i64)", "input row(x: u8)\nactor a { on each rwo { } }"];
    let windows = [
        "input row(x: u8)\nactor a { on M { assert(row.x > 0) } }",
        "input row(x: u8)\nactor a { fn f() { assert(row.x > 0) }  on each row { f() } }",
    ];
    assert_snapshot!(
        errors(Check::Name, names.map(whole))
            + &errors(Check::Type, types.map(whole))
            + &errors(Check::Constant, [whole("input tick(at: time) every -1s")])
            + &errors(Check::Window, windows.map(whole))
    );
}

#[test]
fn a_short_program_gets_its_core_and_its_pipeline() {
    let printed =
        whole("leaf l { process { forward(a, M) } }  actor a { on M { } }  input row(x: u8)").accepted().to_string();
    let wiring = "pipeline main { l -> a }\ncore main {\n  actors: [a]\n  leaves: [l]\n  pipelines: [main]\n  steps: per row\n}\n";
    assert!(printed.ends_with(wiring), "{printed}");
}

#[test]
fn missing_pipelines_are_those_that_finally_does_not_list() {
    let case =
        whole("actor a { }  pipeline p { a }  pipeline q { a }  pipeline r { a }  core c { finally: [q]  steps: 1 }");
    assert!(case.accepted().to_string().contains("pipelines: [p, r]\n  finally: [q]"));
}

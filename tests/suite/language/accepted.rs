//! What valid programs become.

use l1c::l1::{Node, Phase, Work};

use super::*;
use crate::support::project;

#[test]
fn the_product_example_prints_its_l1_ir() {
    let program = whole(&std::fs::read_to_string(project("examples/product.l1")).unwrap()).accepted();
    let expected = "\
actor ledger {
  state {
    count: u64 = 0
    total: u64 = 0
  }
  window summary : (count, total) readers(report)
  on Purchase(price: u64, qty: u64) { count = (count + qty); total = (total + (price * qty)) }
}
leaf buy { forward(ledger, Purchase(7, 3)); }
leaf report { reads ledger.summary; read(ledger.summary.total); emit(total); }
pipeline main { buy -> ledger -> report }
core main {
  actors: [ledger]
  leaves: [buy, report]
  pipelines: [main]
  steps: 4
}
";
    assert_eq!(program.to_string(), expected);
}

#[test]
fn every_construct_prints() {
    let case = statements(
        "let grid: [[f32; 2]; SIZE - 1] = [[1, -0]; 3]
        for i in 0..len(grid) { if i == 1 { continue } else if !(i < 2) { break } else { grid[i][0] *= 2 } }
        let n = 1 + 2 * 3 - row.x as% i8 as i64 << ~TABLE[1] | -gain
        n = if row.side == Side.Buy && true || is_nan(row.f) { max(n, twice(1)) } else { SIZE }
        assert(tally.view.count <= step())
        srand(1)
        forward(sink, Put(n))
        return",
    );
    insta::assert_snapshot!(case.accepted().to_string());
}

#[test]
fn constants_have_the_values_of_their_types() {
    let cases = [
        (": u8 = ~0", "255"),
        (": u8 = 200 +% 100", "44"),
        (": u8 = -0", "0"),
        (": i8 = - 128", "-128"),
        (": i8 = -BYTE", "-128"),
        (": i8 = -128 % -1", "0"),
        (": f64 = -0", "-0.0"),
        (": f64 = 1.0 / BYTE", "0.0078125"),
        (": f64 = 1.0 * 3 / 2", "1.5"),
        (": f64 = if 4 / 2 == 2 { 1 } else { 2 }", "1.0"),
        (": f64 = 100_000_000_000_000_000_000", "1e20"),
        (": f64 = 0x1_0000_0000_0000_0000", "1.8446744073709552e19"),
        (": f32 = 16_777_217", "16777216.0"),
        (": f32 = 0.1 + 1E-1", "0.2"),
        (" = 0xFFFF_FFFF_FFFF_FFFF - 1", "18446744073709551614"),
        (" = -9223372036854775808", "-9223372036854775808"),
        (" = 1 << (2 as u8)", "4"),
        (" = min(1, 0.5)", "0.5"),
        (" = len(GRID) * len(GRID[9])", "6"),
        (" = if 0.5 > 1 { 1 / 0 } else { 007 }", "7"),
        (": bool = false && 1 / 0 == 0", "false"),
        (": i64 = rotr(1, -1) + popcount(-1)", "66"),
        (": u8 = GRID[1][2]", "3"),
        (": Side = 1 as Side", "Side.Sell"),
        (": u8 = 200 +| 100 -| 5", "250"),
        (": i8 = -100 *| 2", "-128"),
        (" = 1e30 as| i16", "32767"),
        (" = -0.9 as| u8", "0"),
        (" = clamp(5, 9, 7)", "7"),
        (" = f32.MIN", "-3.4028235e38"),
        (" = u16.BITS + len(Side)", "18"),
        (" = (\"1969-12-31T23:59:45Z\" as time % 1min) as i64", "45000000000"),
        (" = (\"2000-01-01T01:00+01:00\" as time - \"2000-01-01\" as time) as i64", "0"),
        (" = -7s / 2s", "-3"),
        (" = match BYTE { 0..128 => 1, 128 | 5 => 2.5, _ => 3 }", "2.5"),
        (" = \"ab\" as text(3) == \"ab\" as text(9)", "true"),
        (" = [0.0, f64.NAN] == [-0.0, f64.NAN]", "false"),
    ];
    let others = "const BYTE = 128  const GRID: [[u8; 3]; 2] = [[1, 2, 3]; 2]  enum Side { Buy, Sell }";
    for (declaration, value) in cases {
        let printed = items(&format!("const A{declaration}\n{others}")).accepted().to_string();
        assert_eq!(printed.lines().next().unwrap().split_once(" = ").unwrap().1, value, "{declaration}");
    }
}

#[test]
fn a_quotient_becomes_no_float_by_any_route() {
    for value in ["1 / 2", "1 / 2 + 0.5", "0.5 * (1 / 2)", "HALF", "-HALF * 2.0", "TWICE", "max(1 / 2, 1)"] {
        items(&format!("const HALF = 1 / 2  const TWICE = HALF * 2  const A: f64 = {value}")).rejected(Check::Type);
    }
}

#[test]
fn words_of_the_grammar_are_free_as_names() {
    whole("const per = 2  core core { steps: per  actors: [] }").accepted();
    whole("const per = 2  core core { steps: per * per }").accepted();
    statements("let leaf = 1  let on = 2  leaf = on  on = leaf  let row = row.x  let twice = twice(row)").accepted();
    for name in ["reads", "process", "per"] {
        let program = "input S(x: u8)  leaf l { reads S, S, reads S; process { assert(S.x > 0) }, };
            pipeline p { S -> l }  core c { steps: per S  leaves: [l]  pipelines: [p] }";
        whole(&program.replace('S', name)).accepted();
    }
}

#[test]
fn a_state_field_hides_a_constant_and_lends_its_length() {
    let actor = "const n = 3  actor a { state { n: u8 = n  t: [u8; n]  u: [u8; len(t)] }  on Set { n = u[2] } }";
    whole(&format!("{actor}  core c {{ actors: [a]  steps: 1 }}")).accepted();
}

#[test]
fn emitted_values_share_a_type_within_each_core() {
    let program = whole(
        "actor a { on A { emit(1) }  on B(x: u8) { emit(x) } }  actor b { on A { emit(1)  emit(0.5) } }
        core first { actors: [a]  steps: 1 }  core second { actors: [b]  steps: 1 }",
    )
    .accepted();
    let types: Vec<_> = program.cores.iter().map(|core| program.type_name(core.output.unwrap().ty)).collect();
    assert_eq!(types, ["u8", "f64"]);
}

/// Each stage, and for an actor the bounds of its inbox.
fn schedule(program: &Program, phase: &Phase) -> String {
    let stages = phase.stages.iter().map(|stage| match &stage.work {
        Work::Leaf(leaf) => program.name(Node::Leaf(*leaf)).to_owned(),
        Work::Actor { actor, inbox, most } => {
            let inbox = inbox
                .iter()
                .map(|delivery| format!(" {}={}", program[delivery.handler].declaration.name, delivery.most));
            format!("{}({most}{})", program.name(Node::Actor(*actor)), String::from_iter(inbox))
        }
    });
    stages.collect::<Vec<_>>().join(" ")
}

#[test]
fn a_stream_waits_its_turn_like_any_stage() {
    let program = whole(
        "input row(x: u8)  actor a { }  actor b { }  actor c { }  actor d { }
        pipeline p { a -> b }  pipeline q { c -> d }  pipeline r { row -> a }
        core main { actors: [a, b, c, d]  pipelines: [p, q, r]  finally: [p, q]  steps: per row }",
    )
    .accepted();
    assert_eq!(schedule(&program, &program.cores[0].step), "c(0) d(0) a(0) b(0)");
    assert_eq!(schedule(&program, &program.cores[0].finally), "a(0) b(0) c(0) d(0)");
}

#[test]
fn bounds_take_the_larger_side_and_every_turn() {
    let program = whole(
        "output out(x: u8)
        leaf feed { process {
            for i in 0..3 { if i == 0 { forward(a, X)  forward(a, X) } else { forward(a, Y) } }
            for i in 5..0 { forward(a, Z) }
        } }
        actor a {
            on X { emit(out(1)) }
            on Y { for i in 0..10 { forward(b, X) } }
            on Z { emit(out(1)) }
            on Never { forward(a, X) }
        }
        actor b { on X { emit(out(2)) } }
        pipeline main { feed -> a -> b }  pipeline end { b -> a }
        core main { actors: [a, b]  leaves: [feed]  pipelines: [main]  finally: [end]  steps: 1 }",
    )
    .accepted();
    let core = &program.cores[0];
    assert_eq!(schedule(&program, &core.step), "feed a(6 X=6 Y=3 Z=0) b(30 X=30)");
    assert_eq!((core.writes[0].per_step, core.writes[0].in_finish), (36, 0));
}

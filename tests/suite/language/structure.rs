//! The checks on how items are wired together, and the bounds that they give.

use insta::assert_snapshot;

use super::*;

#[test]
fn ownership() {
    let cases: [&[_]; _] = [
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
        &[("sum += n }", "sum += n }  on each link { }")],
        &[("per row", "per row, row by x")],
        &[
            ("input row(x: i64)", "input row(x: i64)  input more(x: i64)"),
            ("per row", "per row, more by x"),
            ("reads row", "reads row, more"),
        ],
        &[
            ("emit(link(tally.view.sum))", "assert(tally.view.sum > 0)"),
            ("sum += n }", "sum += n }  fn _idle() { emit(link(1)) }"),
        ],
    ];
    assert_snapshot!(errors(Check::Ownership, cases.map(edited)));
}

#[test]
fn window() {
    let cases: [&[_]; _] = [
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
    let cases: [&[_]; _] = [
        &[("tally -> show", "tally -> show -> tally")],
        &[("tally -> show", "tally -> link -> show")],
        &[("tally -> show", "tally -> show -> out")],
    ];
    assert_snapshot!(errors(Check::Pipeline, cases.map(edited)));
}

#[test]
fn conservation() {
    let cases: [&[_]; _] = [
        &[("forward(tally, Add(row.x))", "")],
        &[("feed -> tally -> show", "feed -> tally")],
        &[("feed -> tally -> show", "tally -> feed -> show")],
        &[("feed -> tally -> show", "feed -> show")],
        &[("sum += n", "forward(tally, Add(n))")],
        &[("sum += n }", "sum += again() }  fn again() -> i64 { forward(tally, Add(1))  return 1 }")],
        &[("actor tally", "actor idle { on each row { } }\nactor tally"), ("[tally]", "[tally, idle]")],
    ];
    let short = whole("input row(x: i64)\nactor late { on Go { } }\nactor early { on each row { forward(late, Go) } }");
    assert_snapshot!(errors(Check::Conservation, cases.map(edited).into_iter().chain([short])));
}

#[test]
fn finiteness() {
    let back = ("pipeline second", "pipeline back { show -> feed }\npipeline second");
    let cases = [
        whole("core main { }"),
        whole("core main { steps: 1 - 1 }"),
        edited(&[back, ("[first]", "[first, back]")]),
        edited(&[("input row", "channel row"), ("emit(out(link.x))", "emit(out(link.x))  emit(row(1))")]),
        whole("input tick(at: time) every 1s\ncore main { steps: per tick by at }"),
        edited(&[
            ("channel link(x: i64)", "channel link(x: i64)  channel second(x: i64)"),
            ("sum += n", "emit(second(n))"),
            ("per link", "per link, second by x"),
        ]),
    ];
    assert_snapshot!(errors(Check::Finiteness, cases));
}

#[test]
fn what_never_runs_gets_a_warning() {
    let cases: [&[_]; _] = [
        &[("actor tally", "actor idle { on Wake { } }\nactor tally"), ("[tally]", "[tally, idle]")],
        &[("sum += n }", "sum += n }  on Reset { sum = 0 }  on _Spare { }")],
        &[("sum += n }", "sum += n }  on row { sum = 0 }")],
    ];
    assert_snapshot!(page(cases.map(edited), |case| case.rendered(&case.check().unwrap().1)));
}

#[test]
fn a_leaf_may_only_assert_and_a_pipeline_may_have_one_stage() {
    whole("leaf watch { process { if true { assert(step() < 9) } } }  pipeline p { watch }  core main { steps: 1 }")
        .accepted();
}

/// The most records for `out` in a step and in `finally`, in an actor that has these members.
fn bounds(members: &str) -> (u32, u32) {
    let program = whole(&format!(
        "input a(at: i64)  input b(at: i64)  output out(x: i64)
        actor work {{
            fn once() -> i64 {{ emit(out(1))  return 1 }}
            fn twice() -> i64 {{ return once() + once() }}
            {members}
        }}
        core main {{ steps: per a, b by at }}"
    ))
    .accepted();
    let written = &program.cores[0].writes[0];
    (written.per_step, written.in_finish)
}

#[test]
fn bounds_count_calls_loops_and_the_largest_arm() {
    assert_eq!(bounds("on each a { for i in 0..5 { emit(out(twice())) } }"), (15, 0));
    assert_eq!(bounds("on each a { match a.at { 0 => { once() } 1 => { twice() } _ => { } } }"), (2, 0));
    assert_eq!(bounds("on each a { let _x = if once() > 0 { twice() } else { once() } }"), (3, 0));
    assert_eq!(bounds("on each a { let _x = match once() { 0 => once() + twice(), _ => twice() } }"), (4, 0));
    assert_eq!(bounds("on each a { once() }  finally { twice() }"), (1, 2));
}

#[test]
fn a_step_has_the_record_of_only_one_stream() {
    assert_eq!(bounds("on each a { once() }  on each b { twice() }"), (2, 0));
}

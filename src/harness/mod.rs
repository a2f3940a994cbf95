//! Turns a program's tests into one more core, so that the later stages need know nothing of tests.
//!
//! That core holds a copy of every actor, and scratch actors for params, records and the sides of a comparison. What
//! only a test can do becomes an assignment to scratch and a call of the runtime, which drives the other cores
//! through their C API and copies bytes between the states. So the core must be built without optimisation.

mod builder;
mod plan;
mod scratch;
mod statements;

use builder::Builder;
pub use plan::Harness;
use statements::Lowering;

use crate::descriptor::test_plan::{Case, INITIALLY, Request};
use crate::l0::TEST_PREFIX;
use crate::l1::{
    self, ActorId, Clock, Core, ExprKind, Item, List, Pattern, Phase, Program, RoutineId, RoutineKind, Stage,
    StatementKind, TypeId, Work,
};
use crate::source::SourceMap;

/// Adds the core that runs the tests whose names hold `filter`.
pub fn add(program: &mut Program, sources: &SourceMap, filter: &str) -> Harness {
    let tests = Vec::from_iter(program.tests().filter(|&test| program[test].declaration.name.contains(filter)));
    let cases = Vec::from_iter(tests.iter().map(|&test| case(program, test)));
    let actors = Vec::from_iter(program.actors.indices());
    let span = tests.first().map(|&test| program[test].declaration.span).unwrap_or_default();
    let mut builder = Builder::new(program, span);

    let mut lowering = Lowering::new(&mut builder, sources);
    tests.iter().for_each(|&test| lowering.test(test));
    let (scratch, checks) = lowering.finish();

    let initially = take_initially(builder.program);
    let arms = (0..).zip(tests.iter().map(std::slice::from_ref)).chain([(INITIALLY, &initially[..])]);
    let leaf = dispatcher(&mut builder, arms);
    add_core(&mut builder, leaf, [scratch, actors].concat());
    Harness { cases, checks }
}

fn case(program: &Program, test: RoutineId) -> Case {
    let faults = if let RoutineKind::Test { faults } = program[test].kind { faults } else { None };
    Case { name: program[test].declaration.name.to_string(), faults: faults.map(|fault| fault.name().into()) }
}

/// A test can read the state before the first step, so `initially` runs apart from the steps, on the copies.
fn take_initially(program: &mut Program) -> Vec<RoutineId> {
    let actors = program.cores.iter().flat_map(|core| &core.actors);
    actors.filter_map(|&actor| program.actors[actor].initially.take()).collect()
}

/// A leaf that asks the runtime for a number, and calls the routines that have it.
fn dispatcher<'r>(builder: &mut Builder, arms: impl Iterator<Item = (u32, &'r [RoutineId])>) -> RoutineId {
    let mut cases = Vec::new();
    for (number, routines) in arms {
        let mut calls = Vec::new();
        for &routine in routines {
            let call = builder.expr(ExprKind::Call(routine, List::EMPTY), TypeId::UNIT);
            calls.push(builder.statement(StatementKind::Call(call)));
        }
        let patterns = builder.program.patterns.collect([Pattern::Range(number.into(), number.into())]);
        cases.push(l1::Case { patterns, body: builder.program.statements.collect(calls), site: builder.site });
    }
    let (number, cases) = (builder.request(Request::Number, 0), builder.program.block_cases.collect(cases));
    let dispatch = builder.statement(StatementKind::Match(number, cases, List::EMPTY));
    builder.leaf(&format!("{TEST_PREFIX}runner"), dispatch)
}

fn add_core(builder: &mut Builder, leaf: RoutineId, actors: Vec<ActorId>) {
    let span = builder.site.span;
    let core = builder.program.cores.push(Core {
        declaration: builder.declaration("l1_tests"),
        actors: actors.clone(),
        leaves: vec![leaf],
        clock: Clock::Steps(1),
        clock_span: span,
        step: Phase { pipelines: Vec::new(), stages: vec![Stage { work: Work::Leaf(leaf), span }] },
        finally: Phase::default(),
        writes: Vec::new(),
        output: None,
        harness: Some(builder.program[actors[scratch::SIDES]].fields[0]),
    });
    builder.program.items.push(Item::Core(core));
}

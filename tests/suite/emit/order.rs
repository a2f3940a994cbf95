//! Random networks of sends, against a model that keeps one plain queue for each actor.

use std::collections::VecDeque;

use l1c::interface::{QUEUE_HEADER, Status};
use l1c::l0::interpret::{Io, Machine, read_scalar};
use l1c::scalar::Scalar;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

const ACTORS: usize = 3;
const HANDLERS: usize = 2;
const STEPS: u64 = 4;

/// Each routine has a variable `n`, from which conditions and arguments are made.
#[derive(Clone, Debug)]
enum Statement {
    /// To the actor this many stages on, if there is one.
    Send {
        distance: usize,
        handler: usize,
    },
    If {
        modulus: u64,
        then: Vec<Statement>,
        otherwise: Vec<Statement>,
    },
    For {
        turns: u64,
        body: Vec<Statement>,
    },
    Leave(Exit),
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Exit {
    Continue,
    Break,
    Return,
}

fn block() -> impl Strategy<Value = Vec<Statement>> {
    let simple = prop_oneof![
        6 => (1..3usize, 0..HANDLERS).prop_map(|(distance, handler)| Statement::Send { distance, handler }),
        1 => prop::sample::select(&[Exit::Continue, Exit::Break, Exit::Return]).prop_map(Statement::Leave),
    ];
    let statement = simple.prop_recursive(2, 8, 2, |inner| {
        let block = || prop::collection::vec(inner.clone(), 0..3);
        prop_oneof![
            4 => (2..4u64, block(), block())
                .prop_map(|(modulus, then, otherwise)| Statement::If { modulus, then, otherwise }),
            1 => (0..4u64, block()).prop_map(|(turns, body)| Statement::For { turns, body }),
        ]
    });
    prop::collection::vec(statement, 0..3)
}

/// Stage 0 is the leaf, and stage `k` the actor `ak`. Outside a loop, every way out is a `return`.
fn text(block: &[Statement], stage: usize, in_loop: bool) -> String {
    let statement = |statement: &Statement| match statement {
        Statement::Send { distance, .. } if stage + distance > ACTORS => String::new(),
        Statement::Send { distance, handler } => format!("forward(a{}, M{handler}(n))", stage + distance),
        Statement::If { modulus, then, otherwise } => {
            format!(
                "if n % {modulus} == 0 {{ {} }} else {{ {} }}",
                text(then, stage, in_loop),
                text(otherwise, stage, in_loop)
            )
        }
        Statement::For { turns, body } => format!("for i in 0..{turns} {{ {} }}", text(body, stage, true)),
        Statement::Leave(Exit::Continue) if in_loop => "continue".to_owned(),
        Statement::Leave(Exit::Break) if in_loop => "break".to_owned(),
        Statement::Leave(_) => "return".to_owned(),
    };
    block.iter().map(|each| format!("n += 1; {};\n", statement(each)).replace("; ;", ";")).collect()
}

type Queues = [VecDeque<(usize, u64)>; ACTORS + 1];

fn model(block: &[Statement], stage: usize, n: &mut u64, queues: &mut Queues) -> Result<(), Exit> {
    for statement in block {
        *n += 1;
        match statement {
            Statement::Send { distance, handler } => {
                queues.get_mut(stage + distance).into_iter().for_each(|queue| queue.push_back((*handler, *n)));
            }
            Statement::If { modulus, then, otherwise } => {
                model(if n.is_multiple_of(*modulus) { then } else { otherwise }, stage, n, queues)?;
            }
            Statement::For { turns, body } => {
                for _ in 0..*turns {
                    match model(body, stage, n, queues) {
                        Ok(()) | Err(Exit::Continue) => {}
                        Err(Exit::Break) => break,
                        Err(Exit::Return) => return Err(Exit::Return),
                    }
                }
            }
            Statement::Leave(exit) => return Err(*exit),
        }
    }
    Ok(())
}

/// What a handler adds to its argument when it emits it.
fn mark(stage: usize, handler: usize) -> u64 {
    (stage * 10 + handler) as u64 * 1_000_000
}

/// `handlers` are those of each actor in turn.
fn program(leaf: &[Statement], handlers: &[Vec<Statement>]) -> String {
    let actors = (1..).zip(handlers.chunks(HANDLERS)).map(|(stage, bodies)| {
        let handlers = bodies.iter().enumerate().map(|(handler, body)| {
            let (mark, body) = (mark(stage, handler), text(body, stage, false));
            format!("on M{handler}(x: u64) {{ emit(x + {mark})  let n = x\n{body} }}\n")
        });
        format!("actor a{stage} {{ {} }}\n", handlers.collect::<String>())
    });
    format!(
        "{} leaf l {{ process {{ let n = step()  emit(n)\n{} }} }}
        pipeline main {{ l -> a1 -> a2 -> a3 }}
        core main {{ actors: [a1, a2, a3]  leaves: [l]  pipelines: [main]  steps: {STEPS} }}",
        actors.collect::<String>(),
        text(leaf, 0, false)
    )
}

fn expected(leaf: &[Statement], handlers: &[Vec<Statement>]) -> Vec<u64> {
    let (mut values, mut queues) = (Vec::new(), Queues::default());
    for mut step in 0..STEPS {
        values.push(step);
        _ = model(leaf, 0, &mut step, &mut queues);
        for (stage, bodies) in (1..).zip(handlers.chunks(HANDLERS)) {
            while let Some((handler, mut n)) = queues[stage].pop_front() {
                values.push(n + mark(stage, handler));
                _ = model(&bodies[handler], stage, &mut n, &mut queues);
            }
        }
    }
    values
}

fn emitted(text: &str) -> Vec<u64> {
    let unit = crate::l0::emit(text);
    let (outside, mut machine) = (&unit.interface.cores[0], Machine::new(&unit.cores[0], &unit.interface, 0, ()));
    machine.init().unwrap();
    assert_eq!(machine.run(&mut Io::new(outside, &[])), Ok(Status::Done));
    let word = |offset: u32| read_scalar(&machine.state()[offset as usize..], Scalar::U64);
    let output = outside.output.unwrap().offset;
    (0..word(output) as u32).map(|index| word(output + QUEUE_HEADER + 8 * index)).collect()
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn messages_are_handled_in_the_order_sent(
        leaves in prop::collection::vec(block(), 2),
        handlers in prop::collection::vec(block(), ACTORS * HANDLERS),
    ) {
        let leaf = leaves.concat();
        let text = program(&leaf, &handlers);
        prop_assert_eq!(emitted(&text), expected(&leaf, &handlers), "{}", text);
    }
}

//! The shape of an emitted core, which the split relies on: see [`Role::Graph`](crate::l0::Role::Graph).

use index_vec::{IndexVec, index_vec};

use super::Subject;
use super::access::extent;
use super::flow::Flow;
use super::report::{Invariant, Report, Site};
use crate::interface::{Clock, offset};
use crate::l0::analysis::Cfg;
use crate::l0::{Address, Block, Function, Home, Inst, Op, RegionKind, Role, Terminator, Type, Value};
use crate::scalar::{BinaryOp, Bits, Comparison};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Part {
    Setup,
    Check,
    Step,
    Finally,
}

type Parts = IndexVec<Block, Part>;

/// The bits of a constant, or of an `Imm` of it.
pub fn known(function: &Function, value: Value) -> Option<Bits> {
    function.as_constant(if function[value].op == Op::Imm { function[value].args[0] } else { value })
}

/// Whether `sum` is `value` plus one.
pub fn adds_one(function: &Function, sum: Value, value: Value) -> bool {
    matches!(function[sum].op, Op::Binary(BinaryOp::Add | BinaryOp::AddWrap))
        && matches!(function[sum].args[..], [a, one] if a == value && known(function, one) == Some(1))
}

/// Returns whether the graph has the right shape.
pub fn check(subject: Subject, flow: &Flow, report: &mut Report) -> bool {
    let before = report.len();
    let Some((parts, latch)) = partition(subject.function, flow, report) else { return false };
    if !tests_the_clock(subject) {
        report.add(
            Invariant::Graph,
            Site::Header(Block::LOOP_CHECK),
            "it must test the interface's clock and do nothing else",
        );
    }
    let advance = advance(subject, latch);
    if advance.is_none() {
        report.add(Invariant::Graph, Site::Header(latch), "the step must end by adding one to the step counter");
    }
    for (block, data) in subject.function.blocks.iter_enumerated() {
        let is_foreign = |value: &Value| flow.definitions[*value].is_some_and(|(home, _)| parts[home] != parts[block]);
        for &value in data.insts.iter().filter(|&&value| Some(value) != advance) {
            let (inst, site) = (&subject.function[value], Site::Inst(block, value));
            if inst.args.iter().any(is_foreign) {
                report.add(Invariant::Graph, site, "an operand comes from another part of the graph");
            }
            if let Some((invariant, flaw)) = misplaced(subject, inst, parts[block]) {
                report.add(invariant, site, flaw);
            }
        }
        if data.terminator.values().any(|value| is_foreign(&value)) {
            report.add(Invariant::Graph, Site::Terminator(block), "an operand comes from another part of the graph");
        }
    }
    report.len() == before
}

/// The part that each block is in, going by the first path to it. All of a routine counts as a step.
pub fn parts(function: &Function, cfg: &Cfg) -> Parts {
    if function.role != Role::Graph {
        return index_vec![Part::Step; function.blocks.len()];
    }
    let step = function[Block::LOOP_CHECK].terminator.edges()[0].target;
    let mut parts: Parts = index_vec![Part::Setup; function.blocks.len()];
    for &block in &cfg.order[1..] {
        parts[block] = match cfg.predecessors[block][..] {
            _ if block == Block::LOOP_CHECK => Part::Check,
            [Block::LOOP_CHECK] if block == step => Part::Step,
            [Block::LOOP_CHECK] => Part::Finally,
            ref predecessors => parts[predecessors[0]],
        };
    }
    parts
}

/// The part of each block, and the block that ends the step.
fn partition(function: &Function, flow: &Flow, report: &mut Report) -> Option<(Parts, Block)> {
    let Some(Terminator::Branch { edges: [step, finally], .. }) =
        function.blocks.get(Block::LOOP_CHECK).map(|data| &data.terminator)
    else {
        report.add(Invariant::Graph, Site::Whole, "the second block must branch to the step and to `finally`");
        return None;
    };
    let before = report.len();
    let parts = parts(function, &flow.cfg);
    for (block, data) in function.blocks.iter_enumerated() {
        let leaves = |target: Block| parts[target] != parts[block];
        let is_sound = match &data.terminator {
            _ if parts[block] == Part::Check => block == Block::LOOP_CHECK,
            Terminator::Jump(edge) if edge.target == Block::LOOP_CHECK => parts[block] != Part::Finally,
            Terminator::Return(_) => parts[block] == Part::Finally,
            terminator => !terminator.edges().iter().any(|edge| leaves(edge.target)),
        };
        if !is_sound {
            report.add(
                Invariant::Graph,
                Site::Terminator(block),
                "control leaves its part of the graph in the wrong way",
            );
        }
    }
    let has_params =
        [Block::LOOP_CHECK, step.target, finally.target].iter().any(|&block| !function[block].params.is_empty());
    match flow.cfg.predecessors[Block::LOOP_CHECK][..] {
        [_, latch] if parts[latch] == Part::Step && !has_params => (report.len() == before).then_some((parts, latch)),
        _ => {
            let message = "one jump from the setup and one from the step must lead here, and no edge may pass values";
            report.add(Invariant::Graph, Site::Header(Block::LOOP_CHECK), message);
            None
        }
    }
}

fn is_step_counter(Subject { core, .. }: Subject, address: Address) -> bool {
    core.regions[address.region].home == Home::State(offset::STEP_COUNTER)
}

fn loads_step_counter(subject: Subject, value: Value) -> bool {
    let inst = &subject.function[value];
    matches!(inst.op, Op::Load(address) if is_step_counter(subject, address)) && inst.ty == Type::U64
}

fn tests_the_clock(subject: Subject) -> bool {
    let Subject { function, outside, .. } = subject;
    let data = &function[Block::LOOP_CHECK];
    let test = &function[data.terminator.operands()[0]];
    let is_clock = match (&outside.clock, test.op, &test.args[..]) {
        (Clock::Per(_) | Clock::Merge(_), Op::HasRecord(_), _) => true,
        (&Clock::Steps(steps), Op::Compare(Comparison::Lt), &[counter, bound]) => {
            loads_step_counter(subject, counter) && known(function, bound) == Some(steps)
        }
        _ => false,
    };
    is_clock && data.insts.iter().all(|&value| function[value].op == Op::Nop || !function[value].has_effect())
}

/// The store that ends the step, if it and the two instructions before it add one to the step counter.
fn advance(subject: Subject, latch: Block) -> Option<Value> {
    let function = subject.function;
    let &[.., load, add, store] = &function[latch].insts[..] else { return None };

    let stores = matches!(function[store].op, Op::Store(address) if is_step_counter(subject, address));
    (loads_step_counter(subject, load) && adds_one(function, add, load) && stores && function[store].args[..] == [add])
        .then_some(store)
}

/// Why an instruction cannot stand in this part.
fn misplaced(subject: Subject, inst: &Inst, part: Part) -> Option<(Invariant, &'static str)> {
    let Subject { function, core, .. } = subject;
    let kind = inst.op.region().map(|region| core.regions[region].kind);
    let in_setup = part == Part::Setup;
    let is_first_word = extent(function, inst).is_some_and(|extent| extent.ty == Type::U64 && extent.end == 8);
    Some(match (inst.op, kind) {
        (Op::HasRecord(_), _) if part == Part::Check => return None,
        (Op::HasRecord(_), _) if part == Part::Step && matches!(subject.outside.clock, Clock::Merge(_)) => return None,
        (Op::HasRecord(_), _) => (Invariant::Graph, "only `loop_check` and the step of a merge ask for a record"),
        (Op::QueuePush(_) | Op::QueuePop(_) | Op::Emit(_) | Op::CallExtern(_) | Op::Call(_), _) if in_setup => {
            (Invariant::Graph, "the setup has no effect outside the state")
        }

        (_, Some(RegionKind::Input)) if part != Part::Step => (Invariant::Graph, "only the step has a record"),
        (Op::Store(_), _) if in_setup && is_first_word && known(function, inst.args[0]) == Some(0) => return None,
        (Op::Store(address) | Op::Fill(address, _), _) if is_step_counter(subject, address) => {
            (Invariant::Access, "only the end of the step writes the step counter")
        }
        (Op::Store(_) | Op::Fill(..), Some(RegionKind::Params)) if !in_setup => {
            (Invariant::Access, "only the setup and the host write params")
        }
        (_, Some(RegionKind::Queue)) if is_first_word => return None,
        (op, Some(RegionKind::Queue | RegionKind::Output)) if op.address().is_some() => {
            (Invariant::Queues, "only queue operations reach the contents of a queue or an output")
        }
        _ => return None,
    })
}

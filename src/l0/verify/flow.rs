//! Ids, control flow, and definitions that dominate their uses.

use index_vec::{IndexVec, index_vec};

use super::Subject;
use super::report::{Invariant, Report, Site};
use crate::l0::analysis::{Cfg, Dominators};
use crate::l0::{Block, Checkpoint, Function, Inst, Op, Terminator, Type, Value};

/// A function's control flow, once that is known to be sound.
pub struct Flow {
    pub cfg: Cfg,
    pub dominators: Dominators,
    /// The block that holds each value, and its position there. Parameters are at 0.
    pub definitions: IndexVec<Value, Option<(Block, u32)>>,
}

/// Checks that every id names something, so that the other layers can index freely.
pub fn check_ids(subject: Subject, report: &mut Report) {
    let Subject { function, core, .. } = subject;
    if function.blocks.is_empty() {
        report.add(Invariant::Targets, Site::Whole, "there is no entry block");
    }
    if function.carried.iter().chain(&function.promoted).any(|cell| cell.region >= core.regions.len()) {
        report.add(Invariant::Declared, Site::Whole, "a carried or promoted cell is in no region");
    }
    for (block, data) in function.blocks.iter_enumerated() {
        for &value in data.params.iter().chain(&data.insts) {
            if let Some(what) = function.values.get(value).map_or(Some("value"), |inst| missing(subject, inst)) {
                report.add(Invariant::Declared, Site::Inst(block, value), format!("there is no such {what}"));
            }
        }
        let (terminator, site) = (&data.terminator, Site::Terminator(block));
        if !terminator.values().all(|value| value < function.values.len()) {
            report.add(Invariant::Declared, site, "there is no such value");
        }
        if data.origin >= core.origins.places.len() {
            report.add(Invariant::Declared, site, "there is no such origin");
        }
        if matches!(terminator, Terminator::TailCall(callee, _) if *callee >= core.functions.len()) {
            report.add(Invariant::Declared, site, "there is no such function");
        }
        for edge in terminator.edges() {
            if edge.target >= function.blocks.len() {
                report.add(Invariant::Targets, site, "there is no such block");
            } else if edge.target == Block::ENTRY {
                report.add(Invariant::Targets, site, "an edge leads to the entry block");
            }
        }
    }
}

/// The kind of thing that an instruction names in vain.
fn missing(Subject { interface, core, function, .. }: Subject, inst: &Inst) -> Option<&'static str> {
    match inst.op {
        _ if inst.args.iter().any(|&arg| arg >= function.values.len()) => Some("value"),
        _ if inst.origin >= core.origins.places.len() => Some("origin"),
        Op::CallExtern(id) => (id >= interface.externs.len()).then_some("extern fn"),
        Op::Call(callee) => (callee.id >= core.functions.len()).then_some("function"),
        Op::Shuffle(id) => (id >= function.patterns.len()).then_some("pattern"),
        Op::OnFault(id) => match function.fault_exits.get(id) {
            None => Some("fault exit"),
            Some(exit) if exit.then.is_some_and(|then| then >= core.functions.len()) => Some("function"),
            Some(exit) => {
                exit.writes.iter().any(|write| write.address.region >= core.regions.len()).then_some("region")
            }
        },
        op => op.region().is_some_and(|region| region >= core.regions.len()).then_some("region"),
    }
}

/// Gives the flow only if all is well with it.
pub fn check(subject: Subject, report: &mut Report) -> Option<Flow> {
    let (function, before) = (subject.function, report.len());
    let cfg = Cfg::new(function);
    let dominators = Dominators::new(&cfg);
    for (block, data) in function.blocks.iter_enumerated() {
        let enters_loop = |target| cfg.is_back_edge(block, target) && !dominators.dominates(target, block);
        if !cfg.is_reachable(block) {
            report.add(Invariant::Reachable, Site::Header(block), "no path leads here from the entry block");
        } else if data.terminator.edges().iter().any(|edge| enters_loop(edge.target)) {
            report.add(Invariant::Reducible, Site::Terminator(block), "a loop has more than one way in");
        }
    }
    let flow = Flow { cfg, dominators, definitions: definitions(function, report) };
    for &block in &flow.cfg.order {
        let data = &function[block];
        for (&value, position) in data.insts.iter().zip(1..) {
            if let Some(flaw) = function[value].args.iter().find_map(|&arg| flow.flaw(subject, arg, block, position)) {
                report.add(Invariant::Definitions, Site::Inst(block, value), flaw);
            }
        }
        let is_passed_undefined =
            |arg: &Value| function[*arg].op == Op::Undefined && !data.terminator.operands().contains(arg);
        let is_emitted = subject.core.checkpoint == Checkpoint::Emitted;
        let mut used = data.terminator.values().filter(|arg| is_emitted || !is_passed_undefined(arg));
        if let Some(flaw) = used.find_map(|arg| flow.flaw(subject, arg, block, u32::MAX)) {
            report.add(Invariant::Definitions, Site::Terminator(block), flaw);
        }
    }
    (report.len() == before).then_some(flow)
}

fn definitions(function: &Function, report: &mut Report) -> IndexVec<Value, Option<(Block, u32)>> {
    let mut definitions = index_vec![None; function.values.len()];
    for (block, data) in function.blocks.iter_enumerated() {
        for (&value, position) in data.params.iter().map(|param| (param, 0)).chain(data.insts.iter().zip(1..)) {
            let (op, site) = (function[value].op, Site::Inst(block, value));
            if definitions[value].replace((block, position)).is_some() {
                report.add(Invariant::Definitions, site, "the value stands in two places");
            } else if matches!(op, Op::Const(_) | Op::Undefined) || matches!(op, Op::Param) != (position == 0) {
                report.add(Invariant::Definitions, site, "constants, parameters and instructions are mixed up");
            }
        }
    }
    definitions
}

impl Flow {
    /// Why a value cannot be used at this position.
    fn flaw(&self, subject: Subject, value: Value, block: Block, position: u32) -> Option<&'static str> {
        let (Inst { op, ty, .. }, checkpoint) = (&subject.function[value], subject.core.checkpoint);
        match (self.definitions[value], *op) {
            (None, Op::Const(bits)) => (ty.scalar.wrap(bits) != bits).then_some("a constant is outside its type"),
            (None, Op::Undefined) if checkpoint == Checkpoint::Split => None,
            (None, _) => Some("an operand is defined in no block"),
            _ if *ty == Type::NONE => Some("an operand has no result"),
            (Some((home, at)), _) => {
                let dominates = if home == block { at < position } else { self.dominators.dominates(home, block) };
                (!dominates).then_some("an operand's definition does not dominate this use")
            }
        }
    }
}

/// Checks that an `OnFault` dominates whatever can fault.
pub fn check_fault_cover(function: &Function, flow: &Flow, report: &mut Report) {
    let mut covered: IndexVec<Block, bool> = index_vec![false; function.blocks.len()];
    for &block in &flow.cfg.order {
        covered[block] = flow.dominators.parent(block).is_some_and(|parent| covered[parent]);
        for &value in &function[block].insts {
            if covered[block] {
                break;
            }
            covered[block] = matches!(function[value].op, Op::OnFault(_));
            if function[value].can_fault() {
                report.add(Invariant::Faults, Site::Inst(block, value), "it can fault, and no `on_fault` dominates it");
            }
        }
    }
}

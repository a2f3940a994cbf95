//! Which run-time checks the optimiser proved away, and which remain.

use std::collections::BTreeMap;

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;

use super::line::SourceLine;
use super::table::{Style, Table};
use crate::l0::{Core, Function, FunctionId, Inst, Op, ScopeId};
use crate::scalar::{BinaryOp, Fault};
use crate::source::{Position, SourceMap};

/// Characters of a line that its row shows.
const MAX_EXCERPT: usize = 60;

struct Check {
    position: Position,
    fault: Fault,
    remains: bool,
}

/// The fault that an emitted instruction checks for. A signed division counts once, as `divide`.
fn checks_for(function: &Function, inst: &Inst) -> Option<Fault> {
    Some(match inst.op {
        _ if !inst.can_fault() => return None,
        Op::Call(_) => return None,
        Op::Guard(fault) => fault,
        Op::Index(_) => Fault::Index,
        Op::Binary(BinaryOp::Div | BinaryOp::Rem) => Fault::Divide,
        Op::Binary(BinaryOp::Shl | BinaryOp::Shr) => Fault::Shift,
        Op::Cast => {
            let (from, to) = (function[inst.args[0]].ty.scalar, inst.ty.scalar);
            let always_fits = to.is_float() || (!from.is_float() && to.holds_all(from));
            return (!always_fits).then_some(Fault::Cast);
        }
        _ => Fault::Overflow,
    })
}

/// The checks within a call of the standard library count as one. An `assert` there is what the caller can cause, so it
/// stands for them.
fn most_telling(earlier: Option<Fault>, fault: Fault) -> Fault {
    earlier.filter(|_| fault != Fault::Assert).unwrap_or(fault)
}

/// Every check that the source asks for, once however often it is expanded.
fn asked_for(core: &Core) -> BTreeMap<Position, Fault> {
    let mut checks = BTreeMap::new();
    let mut in_library: IndexVec<FunctionId, Option<Fault>> = index_vec![None; core.functions.len()];
    for (id, function) in core.functions.iter_enumerated().rev() {
        let is_standard = core.origins.routine_of(function.role).is_some_and(|routine| routine.is_standard);
        for inst in function.insts().map(|value| &function[value]) {
            match checks_for(function, inst).or_else(|| in_library[inst.op.callee()?.id]) {
                Some(fault) if is_standard => in_library[id] = Some(most_telling(in_library[id], fault)),
                Some(fault)
                    if core.origins[inst.origin].scope != ScopeId::CORE
                        || matches!(fault, Fault::Input | Fault::Order) =>
                {
                    let position = core.origins.fault(inst.origin).0;
                    checks.insert(position, most_telling(checks.get(&position).copied(), fault));
                }
                _ => {}
            }
        }
    }
    checks
}

/// The places that can still fault. For a call of the standard library whose code is there, it also says how.
fn remaining(core: &Core) -> FxHashMap<Position, Option<Fault>> {
    let mut remaining: FxHashMap<Position, Option<Fault>> = FxHashMap::default();
    // A function that does not report its faults only guesses, and leaves the decision to one that does.
    for function in core.functions.iter().filter(|function| function.fault_exits.iter().any(|exit| exit.reports)) {
        for inst in function.insts().map(|value| &function[value]).filter(|inst| inst.can_fault()) {
            let position = core.origins.fault(inst.origin).0;
            let in_library = checks_for(function, inst).filter(|_| position != core.origins[inst.origin].position);
            let kind = remaining.entry(position).or_default();
            *kind = in_library.map(|fault| most_telling(*kind, fault)).or(*kind);
        }
    }
    remaining
}

/// In source order.
fn all(emitted: &Core, optimised: &Core) -> impl Iterator<Item = Check> {
    let remaining = remaining(optimised);
    asked_for(emitted).into_iter().map(move |(position, asked)| {
        let left = remaining.get(&position).copied();
        Check { position, fault: left.flatten().unwrap_or(asked), remains: left.is_some() }
    })
}

/// The checks that the optimiser has not proved away.
pub fn remaining_checks(emitted: &Core, optimised: &Core) -> Vec<(Position, Fault)> {
    all(emitted, optimised).filter(|check| check.remains).map(|check| (check.position, check.fault)).collect()
}

/// `2 overflow, 1 index`
fn tally(checks: impl Iterator<Item = Fault>) -> String {
    let mut counts: BTreeMap<Fault, usize> = BTreeMap::new();
    checks.for_each(|fault| *counts.entry(fault).or_default() += 1);
    let counts: Vec<String> = counts.iter().map(|(fault, count)| format!("{count} {}", fault.name())).collect();
    if counts.is_empty() { "-".to_owned() } else { counts.join(", ") }
}

pub fn table(sources: &SourceMap, emitted: &Core, optimised: &Core) -> Table {
    let checks: Vec<Check> = all(emitted, optimised).collect();
    let left = checks.iter().filter(|check| check.remains).count();
    let mut table = Table::new(
        format!("Run-time checks: {} proved away, {left} remaining", checks.len() - left),
        &[("line", Style::Figure), ("proved away", Style::Words), ("remaining", Style::Words), ("source", Style::Name)],
    );
    for checks in checks.chunk_by(|a, b| (a.position.file, a.position.line) == (b.position.file, b.position.line)) {
        let Position { file, line, .. } = checks[0].position;
        let source = &sources[file];
        let those = |remains| tally(checks.iter().filter(|check| check.remains == remains).map(|check| check.fault));
        let mut text = source.slice(source.line(line)).trim().chars();
        let excerpt: String = text.by_ref().take(MAX_EXCERPT).collect();
        let excerpt = excerpt + text.next().map_or("", |_| " ...");
        let place = if file.is_main() { line.to_string() } else { format!("{}:{line}", source.name()) };
        table.row(SourceLine::of(sources, checks[0].position), &[&place, &those(false), &those(true), &excerpt]);
    }
    table
}

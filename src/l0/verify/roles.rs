//! The functions that a checkpoint has, their signatures, and their fault exits.

use smallvec::SmallVec;

use super::Subject;
use super::report::{Invariant, Report, Site};
use crate::l0::{Checkpoint, Core, FaultExit, Function, FunctionId, Home, Role, Terminator, Type, Value};
use crate::l0::{MAX_FLOAT_OPERANDS, MAX_INTEGER_OPERANDS};

type Types = SmallVec<[Type; 4]>;

pub fn check_set(core: &Core, report: &mut Report) {
    let required: &[Role] = match core.checkpoint {
        Checkpoint::Emitted => &[Role::Graph],
        Checkpoint::Split => &[Role::Setup, Role::Step, Role::Finally],
        Checkpoint::Canonical => &[Role::Init, Role::Run, Role::Finish],
    };
    for role in required.iter().filter(|&&role| core.function(role).is_none()) {
        report.add(Invariant::Roles, Site::Whole, format!("there is no function in the role {role:?}"));
    }
    for (id, &Function { role, .. }) in core.functions.iter_enumerated() {
        let is_optional = match role {
            Role::Routine(_) => id != FunctionId::GRAPH,
            _ => core.checkpoint == Checkpoint::Canonical && matches!(role, Role::Recover | Role::Helper(_)),
        };
        let is_repeated = !matches!(role, Role::Helper(_) | Role::Routine(_)) && core.function(role) != Some(id);
        if is_repeated || !(is_optional || required.contains(&role)) {
            report.add(Invariant::Roles, Site::Whole, format!("there is one function too many in the role {role:?}"));
        }
    }
}

fn types(function: &Function, values: &[Value]) -> Types {
    values.iter().map(|&value| function[value].ty).collect()
}

fn parameters(function: &Function) -> Types {
    types(function, &function.blocks[0].params)
}

/// What the function returns, unless it only ever ends in tail calls.
fn results(function: &Function) -> Option<Types> {
    function.blocks.iter().find_map(|data| match &data.terminator {
        Terminator::Return(values) => Some(types(function, values)),
        _ => None,
    })
}

/// Whether a call with these arguments fits. It may ignore the result.
pub fn accepts(callee: &Function, arguments: &[Type], result: Option<Type>) -> bool {
    parameters(callee)[..] == *arguments
        && result.is_none_or(|ty| results(callee).is_none_or(|types| types[..] == [ty]))
}

fn is_status(types: &[Type]) -> bool {
    matches!(types, [ty] if ty.lanes == 1 && ty.scalar.is_integer())
}

pub fn check(Subject { function, core, .. }: Subject, report: &mut Report) {
    let (parameters, results) = (parameters(function), results(function));
    let returns = |fits: &dyn Fn(&[Type]) -> bool| results.as_deref().is_none_or(fits);
    let returning = function.blocks.iter().filter(|data| matches!(data.terminator, Terminator::Return(_)));
    let fits = match (function.role, &parameters[..]) {
        (Role::Step, [Type::U64, cells @ ..]) => {
            cells.len() == function.carried.len() && returns(&|types| types == cells)
        }
        _ if !function.carried.is_empty() => false,
        (Role::Graph | Role::Setup | Role::Finally | Role::Init | Role::Recover, []) => returns(&<[Type]>::is_empty),
        (Role::Run | Role::Finish, [Type::U64]) => returns(&is_status),
        (Role::Helper(_), _) => returns(&|types| types.len() <= 1),
        (Role::Routine(_), operands) => {
            let floats = operands.iter().filter(|ty| ty.scalar.is_float()).count();
            core.origins.routine_of(function.role).is_some()
                && (floats <= MAX_FLOAT_OPERANDS && operands.len() - floats <= MAX_INTEGER_OPERANDS)
                && operands.iter().all(|ty| ty.lanes == 1)
                && returns(&|types| types.len() <= 1)
        }
        _ => false,
    };
    if core.checkpoint != Checkpoint::Canonical && returning.count() != 1 {
        report.add(Invariant::Roles, Site::Whole, "a graph or body returns in exactly one place");
    }
    if !fits {
        report.add(Invariant::Roles, Site::Whole, "the parameters, results or carried cells do not fit the role");
    }
    if function.carried.iter().chain(&function.promoted).any(|cell| cell.offset >= core.regions[cell.region].size) {
        report.add(Invariant::Bounds, Site::Whole, "a carried or promoted cell is outside its region");
    }
    for (block, data) in function.blocks.iter_enumerated() {
        let (invariant, flaw) = match &data.terminator {
            Terminator::Return(values) if Some(types(function, values)) != results => {
                (Invariant::Roles, "another `return` gives other types")
            }
            Terminator::TailCall(..) if core.checkpoint != Checkpoint::Canonical => {
                (Invariant::Operations, "the operation has no place at this checkpoint")
            }
            Terminator::TailCall(callee, arguments) => {
                let result = results.as_ref().and_then(|types| types.first().copied());
                if accepts(&core.functions[*callee], &types(function, arguments), result) {
                    continue;
                }
                (Invariant::Types, "the call does not fit the function")
            }
            _ => continue,
        };
        report.add(invariant, Site::Terminator(block), flaw);
    }
}

/// `values` are the types of what the exit writes.
pub fn check_fault_exit(subject: Subject, exit: &FaultExit, values: &[Type], site: Site, report: &mut Report) {
    let core = subject.core;
    for (write, &ty) in exit.writes.iter().zip(values) {
        let region = &core.regions[write.address.region];
        if ty.lanes != 1 || (write.addend != 0 && ty != Type::U64) {
            report.add(Invariant::Faults, site, "an exit writes scalars, and adds only to a u64");
        }
        let fits = u64::from(write.address.offset) + u64::from(ty.size()) <= region.size.into();
        if !fits || !matches!(region.home, Home::State(_) | Home::Io) {
            report.add(Invariant::Faults, site, "an exit writes only within the state and `io`");
        }
    }
    if exit.then.is_some_and(|then| !accepts(&core.functions[then], &[], None)) {
        report.add(Invariant::Faults, site, "the function that an exit calls takes no arguments");
    }
}

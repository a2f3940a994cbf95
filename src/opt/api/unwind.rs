//! Lowers the calls that can fault to plain calls and tests of the state's `fault`.
//!
//! A routine reports its own fault and returns. Each caller in turn then adds its call to the fault's site and takes its
//! own exit, without a second report. So no target needs to know that a call can fault.

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;

use crate::interface::{Status, offset};
use crate::l0::analysis::{Cfg, Dominators};
use crate::l0::{
    self, Args, Bias, Block, Edge, FaultExit, FaultWrite, Function, FunctionId, Home, Op, Origin, Origins,
};
use crate::l0::{RegionId, Regions, Role, Terminator, Type, Value};
use crate::opt::edit::Builder;
use crate::opt::manager::Context;
use crate::scalar::{BinaryOp, Comparison, Fault};

pub fn lower(core: &mut l0::Core, context: &mut Context) {
    let roles: IndexVec<FunctionId, Role> = core.functions.iter().map(|function| function.role).collect();
    let (routines, others): (Vec<_>, Vec<_>) = roles.indices().partition(|&id| matches!(roles[id], Role::Routine(_)));
    if routines.is_empty() {
        return;
    }
    let header = context.api_regions().header;
    let unwinder = Unwinder { header, roles: &roles, origins: &core.origins, regions: &context.regions };
    let mut can_fault: IndexVec<FunctionId, bool> = index_vec![false; roles.len()];
    // Callees come first, since passes may have proved all their checks.
    for id in routines.into_iter().rev().chain(others) {
        let function = &mut core.functions[id];
        for inst in &mut function.values {
            if let Op::Call(callee) = &mut inst.op {
                callee.can_fault &= can_fault[callee.id];
            }
        }
        can_fault[id] = function.can_fault();
        if can_fault[id] && matches!(function.role, Role::Routine(_)) {
            report_faults(function);
        }
        unwinder.lower_calls(function);
    }
}

fn report_faults(routine: &mut Function) {
    let exit = routine.fault_exits.push(FaultExit { writes: Vec::new(), reports: true, then: None });
    let (io, origin) = (routine.constant(Type::U64, 0), routine[Block::ENTRY].origin);
    let on_fault = routine.create(Op::OnFault(exit), Type::NONE, &[io], origin);
    routine[Block::ENTRY].insts.insert(0, on_fault);
}

/// The `OnFault` that governs each call that can fault.
fn governors(function: &Function) -> FxHashMap<Value, Value> {
    let dominators = Dominators::new(&Cfg::new(function));
    let mut at_end: IndexVec<Block, Option<Value>> = index_vec![None; function.blocks.len()];
    let mut governors = FxHashMap::default();
    for &block in &dominators.preorder {
        at_end[block] = dominators.parent(block).and_then(|parent| at_end[parent]);
        for &inst in &function[block].insts {
            match function[inst].op {
                Op::OnFault(_) => at_end[block] = Some(inst),
                Op::Call(callee) if callee.can_fault => governors.extend(at_end[block].map(|exit| (inst, exit))),
                _ => {}
            }
        }
    }
    governors
}

struct Unwinder<'a> {
    header: RegionId,
    roles: &'a IndexVec<FunctionId, Role>,
    origins: &'a Origins,
    regions: &'a Regions,
}

impl Unwinder<'_> {
    fn lower_calls(&self, function: &mut Function) {
        let (governors, results) = (governors(function), results_after_fault(function));
        let b = &mut Builder::new(function);
        for block in b.function.blocks.indices() {
            let (terminator, origin) = (b.function[block].terminator.take(), b.function[block].origin);
            b.block = block;
            for inst in std::mem::take(&mut b.function[block].insts) {
                b.keep(inst);
                let (Some(&on_fault), Op::Call(callee)) = (governors.get(&inst), &mut b.function[inst].op) else {
                    continue;
                };
                callee.can_fault = false;
                let (callee, faulted) = (callee.id, b.add_block("unwind"));
                b.origin = b.function[inst].origin;
                let kind = b.load(Type::U32, self.header.at(offset::FAULT_KIND), None);
                let has_faulted = b.compare_with(Comparison::Ne, kind, 0);
                b.leave_if(has_faulted, Edge::to(faulted), Bias::Unlikely);
                let next = std::mem::replace(&mut b.block, faulted);
                self.add_call(b, b.origin, callee);
                self.leave(b, on_fault);
                b.terminate(Terminator::Return(results.clone()));
                b.block = next;
            }
            b.origin = origin;
            b.terminate(terminator);
        }
    }

    /// Amends the report with the call that it has come back through.
    fn add_call(&self, b: &mut Builder, call: Origin, callee: FunctionId) {
        let (position, addend) = self.origins.fault(call);
        if addend.raw() != 0 {
            let site = b.load(Type::U32, self.header.at(offset::FAULT_SITE), None);
            let site = b.binary_with(BinaryOp::AddWrap, site, addend.raw());
            b.store(self.header.at(offset::FAULT_SITE), None, site);
        }
        if self.origins.routine_of(self.roles[callee]).is_some_and(|routine| routine.is_standard) {
            for (member, number) in [(offset::FAULT_LINE, position.line), (offset::FAULT_COLUMN, position.column)] {
                let number = b.integer(Type::U32, number);
                b.store(self.header.at(member), None, number);
            }
        }
    }

    /// Takes the same exit as `on_fault`, but for its report.
    fn leave(&self, b: &mut Builder, on_fault: Value) {
        let (Op::OnFault(exit), mut args) = (b.function[on_fault].op, b.function[on_fault].args.clone()) else {
            unreachable!("it governs faults")
        };
        let mut exit = FaultExit { reports: false, ..b.function.fault_exits[exit].clone() };
        // The routine has reported the counter's memory, which was behind.
        let is_counter =
            |write: &FaultWrite| self.regions[write.address.region].home == Home::State(offset::STEP_COUNTER);
        if let Some(position) = exit.writes.iter().position(is_counter) {
            exit.writes.push(FaultWrite { address: self.header.at(offset::FAULT_STEP), ..exit.writes[position] });
            args.push(args[position + 1]);
        }
        let exit = b.function.fault_exits.push(exit);
        b.push(Op::OnFault(exit), Type::NONE, &args);
        let never = b.boolean(false);
        b.guard(never, Fault::State);
    }
}

/// Something of the type that the function returns, for a `return` that is never reached.
fn results_after_fault(function: &mut Function) -> Args {
    let results = function.blocks.iter().find_map(|block| match &block.terminator {
        Terminator::Return(results) => Some(results.clone()),
        _ => None,
    });
    match (function.role, results) {
        (Role::Routine(_), Some(results)) => {
            results.iter().map(|&own| function.constant(function[own].ty, 0)).collect()
        }
        _ => Args::from_slice(&[function.constant(Type::U32, Status::Fault as u64)]),
    }
}

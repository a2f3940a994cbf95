//! Inlining, bottom-up over the call graph and within a budget for the whole core, as in Scheifler, "An Analysis of
//! Inline Substitution for a Structured Programming Language" (1977).
//!
//! A routine is inlined at all its calls or at none. An ordinary program fits the budget whole, so that every other
//! pass sees one step without calls.

mod splice;

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;

use super::edit;
use super::manager::Context;
use super::options::Options;
use crate::l0::{self, Function, FunctionId, Op, RegionKind};
use crate::target::OptLevel;

/// Inlining may leave a core with this many instructions, or with [`MAX_GROWTH`] times what it had.
const BUDGET: u64 = 40_000;
const MAX_GROWTH: u64 = 4;
/// Limits on the size of an inlined routine, of which the first that keeps to the budget applies.
const SIZE_LIMITS: [u64; 4] = [u64::MAX, 4096, 1024, 256];
/// A routine that is no larger as emitted is hardly more than its call.
const SIZE_OF_CALL: u64 = 24;

pub fn run(core: &mut l0::Core, context: &mut Context) {
    if core.functions.len() == 1 {
        return;
    }
    let is_inlined = CallGraph::new(core).choose(context.options);
    let mut frame_sizes = index_vec![0; core.functions.len()];
    for id in core.functions.indices().rev() {
        frame_sizes[id] = splice::expand_calls(core, id, &is_inlined, &frame_sizes, &mut context.regions);
    }
    remove(&mut core.functions, &is_inlined);
    release_arguments(core, context);
    context.survey(core);
}

struct CallGraph {
    sizes: IndexVec<FunctionId, u64>,
    /// One for each call.
    callees: IndexVec<FunctionId, Vec<FunctionId>>,
    calls_of: IndexVec<FunctionId, u32>,
}

impl CallGraph {
    fn new(core: &l0::Core) -> CallGraph {
        let callees = |function: &Function| {
            function.insts().filter_map(|inst| function[inst].op.callee()).map(|callee| callee.id).collect()
        };
        let callees: IndexVec<FunctionId, Vec<FunctionId>> = core.functions.iter().map(callees).collect();
        let mut calls_of = index_vec![0; callees.len()];
        callees.iter().flatten().for_each(|&callee| calls_of[callee] += 1);
        let size = |function: &Function| edit::size(function, function.blocks.indices()) as u64;
        CallGraph { sizes: core.functions.iter().map(size).collect(), callees, calls_of }
    }

    fn choose(&self, options: Options) -> IndexVec<FunctionId, bool> {
        if options.keeps_calls {
            return index_vec![false; self.sizes.len()];
        }
        let budget = BUDGET.max(MAX_GROWTH * self.sizes.iter().sum::<u64>());
        let limits = SIZE_LIMITS.into_iter().filter(|_| options.level != OptLevel::Os);
        let fitting = limits.map(|limit| self.inline_up_to(limit)).find(|&(_, size)| size <= budget);
        fitting.unwrap_or_else(|| self.inline_up_to(SIZE_OF_CALL)).0
    }

    /// The routines that have one call or are within the limit, and the size of the core once those are inlined.
    fn inline_up_to(&self, limit: u64) -> (IndexVec<FunctionId, bool>, u64) {
        let (mut sizes, mut is_inlined, mut total) = (self.sizes.clone(), index_vec![false; self.sizes.len()], 0u64);
        for id in sizes.indices().rev() {
            let added = self.callees[id].iter().filter(|&&callee| is_inlined[callee]).map(|&callee| sizes[callee]);
            sizes[id] = added.fold(sizes[id], u64::saturating_add);
            is_inlined[id] = id != FunctionId::GRAPH && (self.calls_of[id] <= 1 || sizes[id] <= limit);
            total = total.saturating_add(if is_inlined[id] { 0 } else { sizes[id] });
        }
        (is_inlined, total)
    }
}

fn remove(functions: &mut IndexVec<FunctionId, Function>, is_inlined: &IndexVec<FunctionId, bool>) {
    let mut ids = IndexVec::<FunctionId, FunctionId>::new();
    for (id, function) in std::mem::take(functions).into_iter_enumerated() {
        ids.push(functions.next_idx());
        functions.extend((!is_inlined[id]).then_some(function));
    }
    for inst in functions.iter_mut().flat_map(|function| &mut function.values) {
        if let Op::Call(callee) = &mut inst.op {
            callee.id = ids[callee.id];
        }
    }
}

/// Arguments that only one function still reaches are locals of that function.
fn release_arguments(core: &l0::Core, context: &mut Context) {
    let mut only_users = FxHashMap::default();
    for (id, function) in core.functions.iter_enumerated() {
        let regions = function.insts().filter_map(|inst| Some(function[inst].op.address()?.region));
        for region in regions.filter(|&region| context.regions[region].kind == RegionKind::Arguments) {
            only_users.entry(region).or_insert(Some(id)).take_if(|user| *user != id);
        }
    }
    for (region, _) in only_users.into_iter().filter(|(_, user)| user.is_some()) {
        context.regions[region].kind = RegionKind::Local;
    }
}

//! Gives a block's parameter and its arguments one variable where they are never live together, so that the C says
//! `i = i + 1` as the source did.

use std::collections::BTreeMap;

use index_vec::IndexVec;
use rustc_hash::{FxHashMap, FxHashSet};

use super::numbering::Numbering;
use super::schedule::{Placement, Schedule, Usage};
use super::translator::Prepared;
use crate::l0::{Address, Block, Op, Value};

/// A value that is live in more blocks than this keeps a variable of its own.
const MAX_LIVE_BLOCKS: usize = 256;

/// What happens at one point of the code, in order.
#[derive(Clone, Copy)]
enum Phase {
    Entry,
    /// Of the loads that have moved there.
    EarlyWrite,
    Read,
    Write,
}

fn time(number: usize, phase: Phase) -> usize {
    4 * number + phase as usize
}

/// Values that share a variable.
struct Web {
    members: Vec<Value>,
    /// The first and last times of each stretch in which one of them is live.
    live: BTreeMap<usize, usize>,
    cell: Option<Address>,
}

impl Web {
    fn can_join(&self, other: &Web) -> bool {
        let overlaps = |(&first, &last)| self.live.range(..=last).next_back().is_some_and(|(_, &end)| end >= first);
        self.cell.zip(other.cell).is_none_or(|(own, others)| own == others) && !other.live.iter().any(overlaps)
    }
}

struct Coalescer<'a> {
    prepared: &'a Prepared,
    numbering: &'a Numbering<'a>,
    usage: &'a Usage,
    schedule: &'a Schedule,
    /// The block of each parameter.
    blocks: FxHashMap<Value, Block>,
    /// A web is `None` if it has joined another, or cannot join any.
    webs: Vec<Option<Web>>,
    web_of: FxHashMap<Value, usize>,
}

/// Gives for each variable's owner a cell to name it after.
pub fn coalesce(
    prepared: &Prepared,
    numbering: &Numbering,
    usage: &Usage,
    schedule: &mut Schedule,
) -> IndexVec<Value, Option<Address>> {
    let (function, order) = (&prepared.function, &numbering.order);
    let blocks =
        order.iter().flat_map(|&block| function[block].params.iter().map(move |&param| (param, block))).collect();
    let mut coalescer =
        Coalescer { prepared, numbering, usage, schedule, blocks, webs: Vec::new(), web_of: FxHashMap::default() };
    for edge in order.iter().rev().flat_map(|&block| function[block].terminator.edges()) {
        function[edge.target].params.iter().zip(&edge.args).for_each(|(&param, &arg)| _ = coalescer.join(param, arg));
    }
    let webs = coalescer.webs.iter().flatten().filter(|web| web.members.len() > 1);
    let declared: Vec<_> = webs.map(|web| (coalescer.declare(web), web.members.clone(), web.cell)).collect();
    let mut cells = prepared.cells.clone();
    for ((owner, placement), members, cell) in declared {
        members.into_iter().for_each(|member| schedule.placements[member] = Placement::Shared(owner));
        (schedule.placements[owner], cells[owner]) = (placement, cell);
    }
    cells
}

impl Coalescer<'_> {
    fn join(&mut self, param: Value, arg: Value) -> Option<()> {
        let mut both = [self.web(param), self.web(arg)];
        let size = |web: usize| self.webs[web].as_ref().map(|web| web.live.len());
        both.sort_by_key(|&web| size(web));
        let ([lesser, greater], types) = (both, &self.prepared.types.of);
        if lesser != greater
            && types[param] == types[arg]
            && self.webs[greater].as_ref()?.can_join(self.webs[lesser].as_ref()?)
        {
            let (joining, web) = (self.webs[lesser].take()?, self.webs[greater].as_mut()?);
            self.web_of.extend(joining.members.iter().map(|&member| (member, greater)));
            web.members.extend(joining.members);
            web.live.extend(joining.live);
            web.cell = web.cell.or(joining.cell);
        }
        Some(())
    }

    fn web(&mut self, value: Value) -> usize {
        if !self.web_of.contains_key(&value) {
            let web =
                self.live_range(value).map(|live| Web { members: vec![value], live, cell: self.prepared.cells[value] });
            self.web_of.insert(value, self.webs.len());
            self.webs.push(web);
        }
        self.web_of[&value]
    }

    fn live_range(&self, value: Value) -> Option<BTreeMap<usize, usize>> {
        let Coalescer { prepared, numbering, schedule, .. } = *self;
        let is_variable = matches!(schedule.placements[value], Placement::Variable | Placement::FunctionVariable);
        let (home, defined) = match (self.blocks.get(&value), schedule.points[value]) {
            _ if !is_variable || matches!(prepared.function[value].op, Op::Index(_)) => return None,
            (Some(&Block::ENTRY), _) => return None,
            (Some(&block), _) => (block, time(numbering.spans[block][0], Phase::Entry)),
            (None, point) => {
                let there = prepared.function[point.block].insts.get(point.number - numbering.spans[point.block][0]);
                (point.block, time(point.number, if there == Some(&value) { Phase::Write } else { Phase::EarlyWrite }))
            }
        };
        let uses = schedule.uses(value, self.usage, numbering)?;
        let mut pending: Vec<_> = uses.iter().map(|point| (point.block, time(point.number, Phase::Read))).collect();
        let (mut live, mut entered) = (BTreeMap::from([(defined, defined)]), FxHashSet::default());
        while let Some((block, until)) = pending.pop() {
            let from = if block == home { defined } else { time(numbering.spans[block][0], Phase::Entry) };
            live.entry(from).and_modify(|last| *last = until.max(*last)).or_insert(until);
            if block != home && entered.insert(block) {
                let predecessors = numbering.graph.cfg.predecessors[block].iter();
                pending.extend(predecessors.map(|&from| (from, time(numbering.spans[from][1], Phase::Write))));
            }
            if entered.len() > MAX_LIVE_BLOCKS {
                return None;
            }
        }
        Some(live)
    }

    /// The member that comes first, and whether its declaration is in sight of all the others.
    fn declare(&self, web: &Web) -> (Value, Placement) {
        let graph = self.numbering.graph;
        // Where a member is first named, and the block whose code its own declaration would cover.
        let place = |member: Value| match self.blocks.get(&member).map(|&block| (block, graph.dominators.parent(block)))
        {
            Some((block, Some(parent))) => {
                let is_nested = graph.has_one_way_in(block);
                (self.numbering.end_of(parent), 1 + u8::from(is_nested), if is_nested { block } else { parent })
            }
            _ => (self.schedule.points[member], 0, self.schedule.points[member].block),
        };
        let order = |member: Value| {
            let (point, rank, _) = place(member);
            (point.number, rank)
        };
        let owner = web.members.iter().copied().min_by_key(|&member| order(member)).expect("a web has members");
        let (declared, _, covered) = place(owner);
        let sees_it = |&member: &Value| {
            let block = place(member).0.block;
            let is_covered = graph.dominators.dominates(covered, block) && order(member) > order(owner);
            let is_in_scope = member == owner || is_covered && graph.is_in_loop_of(block, declared.block);
            is_in_scope && self.schedule.placements[member] == Placement::Variable
        };
        (owner, if web.members.iter().all(sees_it) { Placement::Variable } else { Placement::FunctionVariable })
    }
}

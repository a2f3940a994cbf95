//! Why each loop of an emitted core ends: it counts to a constant, or it drains a queue.

use std::cell::LazyCell;

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;

use super::access::extent;
use super::graph::{adds_one, known};
use super::routines::locals_in_state;
use crate::l0::analysis::{Cfg, Dominators, LoopId, Loops};
use crate::l0::{Block, Core, Function, Home, Inst, Op, RegionId, RegionKind, Role, Terminator, Value};
use crate::scalar::Comparison;

/// A loop that counts in a local. The block before it stores a constant there, the header compares the local with a
/// constant, and the one latch ends by adding one to it.
#[derive(Clone, Copy)]
pub struct Counted {
    pub iterations: u64,
    start: Value,
    increment: Value,
}

pub struct Nest<'a> {
    pub function: &'a Function,
    pub cfg: &'a Cfg,
    pub loops: Loops,
    pub counted: IndexVec<LoopId, Option<Counted>>,
    /// For a block of a draining loop: the nearest block of that loop that pops and dominates it, or else the header.
    pub leader: IndexVec<Block, Option<Block>>,
    /// The headers of the loops that may not end.
    pub endless: Vec<Block>,
}

/// The queue that a block pops first, and how many words it pops from that.
pub fn pops(function: &Function, block: Block) -> Option<(RegionId, u64)> {
    let popped = |&value: &Value| if let Op::QueuePop(queue) = function[value].op { Some(queue) } else { None };
    let mut queues = function[block].insts.iter().filter_map(popped);
    let first = queues.next()?;
    Some((first, 1 + queues.filter(|&queue| queue == first).count() as u64))
}

impl<'a> Nest<'a> {
    pub fn new(core: &Core, function: &'a Function, cfg: &'a Cfg, dominators: &Dominators) -> Nest<'a> {
        let (loops, leader) = (Loops::new(cfg), index_vec![None; function.blocks.len()]);
        let mut nest = Nest { function, cfg, loops, counted: IndexVec::new(), leader, endless: Vec::new() };
        nest.counted = nest.loops.all.indices().map(|id| nest.counting(id, core)).collect();
        if nest.loops.all.iter().any(|data| !nest.is_loop_of_steps(data.header)) {
            nest.drop_disturbed_counters(core);
            nest.find_draining(dominators);
        }
        nest
    }

    /// The loops around a block, from the inside out, without the core's own.
    pub fn around(&self, block: Block) -> impl Iterator<Item = LoopId> {
        self.loops.around(block).take_while(|&id| !self.is_loop_of_steps(self.loops.all[id].header))
    }

    fn is_loop_of_steps(&self, header: Block) -> bool {
        self.function.role == Role::Graph && header == Block::LOOP_CHECK
    }

    pub fn latches(&self, header: Block) -> impl Iterator<Item = Block> {
        self.cfg.predecessors[header].iter().copied().filter(move |&from| self.cfg.is_back_edge(from, header))
    }

    fn counting(&self, id: LoopId, core: &Core) -> Option<Counted> {
        let (function, header) = (self.function, self.loops.all[id].header);
        let Terminator::Branch { condition, edges: [_, out], .. } = &function[header].terminator else { return None };
        let (test, &[before, latch]) = (&function[*condition], &self.cfg.predecessors[header][..]) else { return None };
        let (Op::Compare(Comparison::Lt), &[count, end]) = (test.op, &test.args[..]) else { return None };
        let Inst { op: Op::Load(counter), ty, .. } = function[count] else { return None };
        let (&start, &[.., load, add, increment]) = (function[before].insts.last()?, &function[latch].insts[..]) else {
            return None;
        };
        let stored = |store: Value| match (function[store].op, &function[store].args[..]) {
            (Op::Store(cell), &[value]) if cell == counter && function[value].ty == ty => Some(value),
            _ => None,
        };
        let loads = |value: Value| function[value].op == Op::Load(counter) && function[value].args.is_empty();
        let is_counted = core.regions[counter.region].kind == RegionKind::Local
            && ty.scalar.is_integer()
            && self.cfg.is_back_edge(latch, header)
            && !self.loops.contains(id, out.target)
            && matches!(function[latch].terminator, Terminator::Jump(_))
            && function[header].insts.contains(&count)
            && loads(count)
            && loads(load)
            && adds_one(function, add, load)
            && stored(increment) == Some(add);
        let number = |value| known(function, value).map(|bits| ty.scalar.to_integer(bits));
        let iterations = (number(end)? - number(stored(start)?)?).max(0) as u64;
        is_counted.then_some(Counted { iterations, start, increment })
    }

    /// A loop does not count if anything else in it writes the counter's bytes, which other locals may share.
    fn drop_disturbed_counters(&mut self, core: &Core) {
        let function = self.function;
        let callees = LazyCell::new(|| locals_in_state(core));
        let is_in_state =
            |inst: &Inst| inst.op.address().is_some_and(|at| matches!(core.regions[at.region].home, Home::State(_)));
        let counts_in_state = self.counted.iter().flatten().any(|counted| is_in_state(&function[counted.start]));
        let bytes = |inst: &Inst| {
            if let Some(callee) = inst.op.callee().filter(|_| counts_in_state) {
                return callees[callee.id].clone().map(|span| (false, span.start)..(false, span.end));
            }
            let extent = extent(function, inst).filter(|_| !matches!(inst.op, Op::Load(_)))?;
            let (is_frame, base) = match core.regions[extent.start.region].home {
                Home::State(base) => (false, u64::from(base)),
                Home::Frame(base) => (true, u64::from(base)),
                _ => return None,
            };
            Some((is_frame, base + u64::from(extent.start.offset))..(is_frame, base.saturating_add(extent.end)))
        };
        let counters: IndexVec<LoopId, _> =
            self.counted.iter().map(|&counted| bytes(&function[counted?.start])).collect();
        let mut disturbed = Vec::new();
        for &block in self.cfg.order.iter().filter(|&&block| self.around(block).next().is_some()) {
            for (value, written) in
                function[block].insts.iter().filter_map(|&value| Some((value, bytes(&function[value])?)))
            {
                disturbed.extend(self.around(block).filter(|&id| {
                    let overlaps =
                        counters[id].as_ref().is_some_and(|own| own.start < written.end && written.start < own.end);
                    overlaps && self.counted[id].is_some_and(|counted| counted.increment != value)
                }));
            }
        }
        disturbed.into_iter().for_each(|id| self.counted[id] = None);
    }

    /// A loop drains a queue if it is in no other, and each iteration pops a queue that only earlier code pushes to.
    fn find_draining(&mut self, dominators: &Dominators) {
        let (function, cfg) = (self.function, self.cfg);
        let in_finally = |block| dominators.dominates(function[Block::LOOP_CHECK].terminator.edges()[1].target, block);
        let mut last_push = FxHashMap::default();
        for &block in &cfg.order {
            for &value in &function[block].insts {
                if let Op::QueuePush(queue) = function[value].op {
                    last_push.insert((queue, in_finally(block)), cfg.rank(block));
                }
            }
        }
        for (id, data) in self.loops.all.iter_enumerated() {
            let header = data.header;
            if self.is_loop_of_steps(header) || self.counted[id].is_some() {
                continue;
            }
            let is_filled =
                |(queue, _)| last_push.get(&(queue, in_finally(header))).is_none_or(|&at| at < cfg.rank(header));
            self.leader[header] = Some(header);
            for &block in &data.blocks[1..] {
                let leads = self.loops.innermost[block] == Some(id) && pops(function, block).is_some_and(is_filled);
                self.leader[block] =
                    if leads { Some(block) } else { dominators.parent(block).and_then(|up| self.leader[up]) };
            }
            if self.around(header).count() > 1 || self.latches(header).any(|latch| self.leader[latch] == Some(header)) {
                self.endless.push(header);
            }
        }
    }
}

//! Bounds the work of a step, and proves that it overfills no queue or output.
//!
//! A bound is the longest path through the step, on which a counted loop weighs as all its iterations. What follows a pop
//! in a draining loop runs at most once for each message pushed before the loop, since popping an empty queue faults.

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;

use super::Subject;
use super::flow::Flow;
use super::graph::{Part, parts};
use super::loops::{Nest, pops};
use super::report::{Invariant, Report, Site};
use crate::interface::{Clock, QUEUE_HEADER, QUEUE_WORD};
use crate::l0::analysis::{Cfg, Dominators, LoopId};
use crate::l0::{Block, Core, FunctionId, Home, Op, RegionId, RegionKind, Role, Terminator};

/// The most operations that a step, and that `finally`, of a verified emitted core can run.
pub fn most_operations(core: &Core) -> [u64; 2] {
    let mut of_routine: IndexVec<FunctionId, u64> = index_vec![0; core.functions.len()];
    let mut most = [0; 2];
    for (id, function) in core.functions.iter_enumerated().rev() {
        let cfg = Cfg::new(function);
        let mut bounds = Bounds::new(Nest::new(core, function, &cfg, &Dominators::new(&cfg)));
        let with_callee = |op: Op| op.callee().map_or(0, |callee| of_routine[callee.id]).saturating_add(operations(op));
        let cost = |block: Block| {
            function[block].insts.iter().map(|&value| with_callee(function[value].op)).fold(0, u64::saturating_add)
        };
        most = [Part::Step, Part::Finally].map(|part| {
            let blocks = cfg.order.iter().filter(|&&block| bounds.parts[block] == part);
            bounds.longest_path(&blocks.map(|&block| (block, cost(block))).collect::<Vec<_>>())
        });
        of_routine[id] = most[0];
    }
    most
}

/// How many operations an instruction counts as.
pub fn operations(op: Op) -> u64 {
    match op {
        Op::Nop | Op::Bind(_) => 0,
        Op::Fill(_, count) => count.into(),
        _ => 1,
    }
}

/// The most times that each block of a verified graph can run in one step, in `finally`, or in the setup.
pub fn most_runs(core: &Core) -> IndexVec<Block, u64> {
    let graph = &core.functions[FunctionId::GRAPH];
    let cfg = Cfg::new(graph);
    let bounds = Bounds::new(Nest::new(core, graph, &cfg, &Dominators::new(&cfg)));
    let nest = &bounds.nest;
    let runs = |block: Block| {
        let tests = |id: LoopId| u64::from(nest.loops.all[id].header == block);
        let iterations =
            nest.around(block).filter_map(|id| Some(nest.counted[id]?.iterations.saturating_add(tests(id))));
        iterations.fold(bounds.runs(nest.leader[block]), u64::saturating_mul)
    };
    nest.function.blocks.indices().map(runs).collect()
}

pub(super) fn check(Subject { core, outside, function, .. }: Subject, flow: &Flow, report: &mut Report) {
    let nest = Nest::new(core, function, &flow.cfg, &flow.dominators);
    if !nest.endless.is_empty() {
        let message = "the loop neither counts to a constant nor drains a queue";
        return nest.endless.iter().for_each(|&header| report.add(Invariant::Loops, Site::Header(header), message));
    }
    if function.role != Role::Graph {
        return;
    }
    let appended = Bounds::new(nest).appended;
    let written: FxHashMap<_, _> = outside.writes.iter().map(|written| (written.stream, written)).collect();
    for (id, region) in core.regions.iter_enumerated().filter(|(_, region)| region.kind != RegionKind::Local) {
        let [step, finally] = [Part::Step, Part::Finally].map(|part| appended.get(&(id, part)).copied().unwrap_or(0));
        let mut require = |when: &str, most: u64, room: u32| {
            if most > room.into() {
                let message = format!("{when} can append {most} to `{}`, which has room for {room}", region.name);
                report.add(Invariant::Capacity, Site::Whole, message);
            }
        };
        match (region.kind, &region.home, &outside.clock, outside.output) {
            (RegionKind::Queue, ..) => require("a step", step.max(finally), (region.size - QUEUE_HEADER) / QUEUE_WORD),
            (RegionKind::Output, Home::Stream(stream), ..) => {
                require("a step", step, written[stream].per_step);
                require("`finally`", finally, written[stream].in_finish);
            }
            (RegionKind::Output, _, &Clock::Steps(steps), Some(output)) => {
                require("the run", step.saturating_mul(steps).saturating_add(finally), output.capacity);
            }
            _ => {}
        }
    }
}

struct Bounds<'a> {
    nest: Nest<'a>,
    parts: IndexVec<Block, Part>,
    /// In a merge, the first block of the alternative that each block is in.
    alternatives: IndexVec<Block, Option<Block>>,
    /// The most words or records that each part appends to each region.
    appended: FxHashMap<(RegionId, Part), u64>,
    /// Scratch space: the longest path to each block.
    longest: IndexVec<Block, u64>,
}

/// What a path pays.
#[derive(Default)]
struct Weights {
    blocks: FxHashMap<Block, u64>,
    /// By a counted loop's header: its longest iteration, and the number of iterations.
    loops: FxHashMap<Block, (u64, u64)>,
}

impl<'a> Bounds<'a> {
    fn new(nest: Nest<'a>) -> Bounds<'a> {
        let (function, cfg) = (nest.function, nest.cfg);
        let (parts, longest) = (parts(function, cfg), index_vec![0; function.blocks.len()]);
        let mut appends: FxHashMap<_, Vec<(Block, u64)>> = FxHashMap::default();
        for &block in &cfg.order {
            for &value in &function[block].insts {
                if let Op::QueuePush(region) | Op::Emit(region) = function[value].op {
                    appends.entry((region, parts[block])).or_default().push((block, 1));
                }
            }
        }
        // In this order a queue's bound is known before those of whatever is appended while it drains.
        let mut appends: Vec<_> = appends.into_iter().collect();
        appends.sort_by_key(|(_, sites)| cfg.rank(sites[sites.len() - 1].0));
        let mut bounds =
            Bounds { alternatives: alternatives(&nest), nest, parts, appended: FxHashMap::default(), longest };
        for (key, sites) in appends {
            let most = bounds.longest_path(&sites);
            bounds.appended.insert(key, most);
        }
        bounds
    }

    /// The most that one part can pay of these costs, which are in the order of the graph.
    fn longest_path(&mut self, costs: &[(Block, u64)]) -> u64 {
        let mut groups: FxHashMap<Option<Block>, Vec<(Block, u64)>> = FxHashMap::default();
        costs.iter().for_each(|&cost| groups.entry(self.alternatives[cost.0]).or_default().push(cost));
        let common = groups.remove(&None).map_or(0, |costs| self.longest_path_among(&costs));
        groups.values().map(|costs| self.longest_path_among(costs)).max().unwrap_or(0).saturating_add(common)
    }

    /// The same, as if every draining loop could run in one step.
    fn longest_path_among(&mut self, costs: &[(Block, u64)]) -> u64 {
        let nest = &self.nest;
        let mut weights = Weights::default();
        let mut loops = Vec::new();
        for &(block, cost) in costs {
            *weights.blocks.entry(block).or_default() += cost;
            loops.extend(nest.around(block));
        }
        loops.sort_unstable();
        loops.dedup();
        let headers = loops.iter().map(|&id| nest.loops.all[id].header);
        let first = headers.map(|header| nest.cfg.rank(header)).fold(nest.cfg.rank(costs[0].0), usize::min);
        let last = nest.cfg.rank(costs[costs.len() - 1].0);
        for (data, counted) in loops.iter().filter_map(|&id| Some((&nest.loops.all[id], nest.counted[id]?))) {
            weights.sweep(nest, &data.blocks, &mut self.longest);
            let iteration = nest.latches(data.header).map(|latch| self.longest[latch]).max().unwrap_or(0);
            weights.loops.insert(data.header, (iteration, counted.iterations));
        }
        let by_leader = weights.sweep(nest, &nest.cfg.order[first..=last], &mut self.longest);
        by_leader.into_iter().map(|(leader, most)| most.saturating_mul(self.runs(leader))).fold(0, u64::saturating_add)
    }

    /// The most times that a leader runs.
    fn runs(&self, leader: Option<Block>) -> u64 {
        let (nest, Some(leader)) = (&self.nest, leader) else { return 1 };
        let messages = |&block: &Block| {
            let (queue, words) = pops(nest.function, block).filter(|_| nest.leader[block] == Some(block))?;
            Some(self.appended.get(&(queue, self.parts[block]))? / words)
        };
        match nest.loops.innermost[leader].map(|id| &nest.loops.all[id]) {
            Some(data) if data.header == leader => {
                data.blocks[1..].iter().filter_map(messages).fold(1, u64::saturating_add)
            }
            _ => messages(&leader).unwrap_or(0),
        }
    }
}

/// The step of a merge chooses among its alternatives with a chain of branches, so no path leads through two.
fn alternatives(nest: &Nest) -> IndexVec<Block, Option<Block>> {
    let (function, cfg) = (nest.function, nest.cfg);
    let choice = |block: Block| {
        let Terminator::Branch { condition, edges, .. } = &function[block].terminator else { return None };
        let targets = edges.each_ref().map(|edge| edge.target);
        let is_choice = matches!(function[*condition].op, Op::HasRecord(_))
            && block != Block::LOOP_CHECK
            && nest.around(block).next().is_none()
            && targets[0] != targets[1]
            && targets.iter().all(|&target| cfg.predecessors[target].len() == 1);
        is_choice.then_some(targets)
    };
    let mut alternatives = index_vec![None; function.blocks.len()];
    for [own, other] in
        std::iter::successors(cfg.order.iter().find_map(|&block| choice(block)), |&[_, other]| choice(other))
    {
        alternatives[own] = Some(own);
        alternatives[other] = choice(other).is_none().then_some(other);
    }
    for &block in &cfg.order {
        let mut before = cfg.predecessors[block].iter().filter(|&&from| !cfg.is_back_edge(from, block));
        let first = before.next().and_then(|&from| alternatives[from]);
        if first.is_some() && before.all(|&from| alternatives[from] == first) {
            alternatives[block] = first;
        }
    }
    alternatives
}

impl Weights {
    /// A path pays for all the iterations of a counted loop as it leaves the header, but for the one that it is on.
    fn edge(&self, nest: &Nest, from: Block, to: Block) -> u64 {
        let Some(&(iteration, iterations)) = self.loops.get(&from) else { return 0 };
        let leaves = nest.function[from].terminator.edges()[1].target == to;
        iteration.saturating_mul(if leaves { iterations } else { iterations.saturating_sub(1) })
    }

    /// Finds the longest path to each of the blocks, and gives the longest of all under each leader.
    fn sweep(
        &self,
        nest: &Nest,
        blocks: &[Block],
        longest: &mut IndexVec<Block, u64>,
    ) -> FxHashMap<Option<Block>, u64> {
        let (cfg, mut by_leader) = (nest.cfg, FxHashMap::default());
        for &block in blocks {
            let leader = nest.leader[block];
            let so_far: &mut u64 = by_leader.entry(leader).or_default();
            let is_swept = |from: &&Block| (cfg.rank(blocks[0])..cfg.rank(block)).contains(&cfg.rank(**from));
            let path = |&from: &Block| match nest.leader[from] == leader {
                true => longest[from].saturating_add(self.edge(nest, from, block)),
                false => *so_far,
            };
            let before = cfg.predecessors[block].iter().filter(is_swept).map(path).max().unwrap_or(0);
            longest[block] = before.saturating_add(self.blocks.get(&block).copied().unwrap_or(0));
            *so_far = longest[block].max(*so_far);
        }
        by_leader
    }
}

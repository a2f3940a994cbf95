//! A step that keeps its state in memory, for a call that runs just one.

use index_vec::IndexVec;

use crate::l0::analysis::{Cfg, Dominators, Loops};
use crate::l0::{Address, Args, Block, Edge, Function, Op, Terminator, Type, Value};
use crate::opt::edit::defining_blocks;

/// A copy of a step that stores each carried cell and returns nothing. It stores as soon as the new value is known,
/// which frees its register, and not at all on the ways that leave the cell as it was.
pub fn stores_early(step: &Function) -> Function {
    let cfg = Cfg::new(step);
    let (dominators, loops) = (Dominators::new(&cfg), Loops::new(&cfg));
    let mut function = step.clone();
    let Some(exit) = cfg.order.iter().copied().find(|&block| step[block].terminator.edges().is_empty()) else {
        return function;
    };
    let results = Args::from_slice(step[exit].terminator.operands());
    function[exit].terminator = Terminator::Return(Args::new());
    let placer = Placer { step, cfg: &cfg, dominators: &dominators, loops: &loops, homes: defining_blocks(step), exit };
    for ((&cell, &before), &after) in step.carried.iter().zip(step.carried_params()).zip(&results) {
        placer.place(&mut function, Write { cell, before }, after, exit);
    }
    function
}

struct Placer<'a> {
    step: &'a Function,
    cfg: &'a Cfg,
    dominators: &'a Dominators,
    loops: &'a Loops,
    homes: IndexVec<Value, Option<Block>>,
    exit: Block,
}

#[derive(Clone, Copy)]
struct Write {
    cell: Address,
    before: Value,
}

impl Placer<'_> {
    /// Makes the cell hold a value by the end of a block.
    fn place(&self, function: &mut Function, write: Write, value: Value, block: Block) {
        if value == write.before {
            return;
        }
        // The value's own block will do if every step that runs it gets to `block`, and runs it once.
        let always_leads_here =
            |home: &Block| *home == block || block == self.exit && self.dominators.dominates(*home, block);
        let home = self.homes[value].filter(always_leads_here).filter(|&home| self.loops.innermost[home].is_none());
        if let Some(join) = home.filter(|&home| home != Block::ENTRY)
            && let Some(position) = self.step[join].params.iter().position(|&param| param == value)
            && let Some(ways) = self.ways(join, position, write.before)
        {
            return ways.into_iter().for_each(|(from, passed)| self.place(function, write, passed, from));
        }
        let at = home.unwrap_or(block);
        let insts = &function[at].insts;
        let index = if home.is_some() {
            insts.iter().position(|&inst| inst == value).map_or(0, |own| own + 1)
        } else {
            insts.len()
        };
        let origin = insts.get(index.saturating_sub(1)).map_or(function[at].origin, |&near| function[near].origin);
        let store = function.create(Op::Store(write.cell), Type::NONE, &[value], origin);
        function[at].insts.insert(index, store);
    }

    /// What each predecessor passes to a parameter, if some way leaves the cell alone and the others can store it.
    fn ways(&self, join: Block, position: usize, before: Value) -> Option<Vec<(Block, Value)>> {
        let passes = |from: Block| {
            let edges = self.step[from].terminator.edges();
            let passed = edges.iter().filter(|edge| edge.target == join).map(|edge: &Edge| edge.args[position]);
            let can_store = edges.len() == 1 && self.loops.innermost[from].is_none();
            passed.map(move |value| (value == before || can_store).then_some((from, value)))
        };
        let ways: Vec<_> = self.cfg.predecessors[join].iter().copied().flat_map(passes).collect::<Option<_>>()?;
        ways.iter().any(|&(_, value)| value == before || self.step[value].op == Op::Param).then_some(ways)
    }
}

//! Turns carried cells back into memory: each is loaded where it is used, and stored where it is assigned.
//!
//! The walk keeps track of the value that each cell's memory holds. It stores wherever a join or the end of the step
//! needs another, so the other stores, at the source's own assignments, only have to be useful and not sufficient.

use std::rc::Rc;

use index_vec::{IndexVec, index_vec};
use rustc_hash::{FxHashMap, FxHashSet};

use super::webs::Webs;
use crate::l0::{Address, Args, Block, Edge, Function, Op, Origin, Terminator, Type, Value};
use crate::opt::manager::Facts;

/// A join of no more edges than this passes a cell on in a register to its own instructions.
const MAX_EDGES_TO_PASS: usize = 2;

/// The value that each cell's memory holds, if it is known.
type Held = Rc<Vec<Option<Value>>>;

pub fn move_to_memory(step: &Function, facts: &Facts, webs: &Webs, in_memory: &[bool]) -> Function {
    let cells = || (0..in_memory.len()).filter(|&cell| in_memory[cell]);
    let is_computed = |&cell: &usize| webs.version_of[webs.afters[cell]].is_none();
    let mut unmarked: FxHashMap<_, _> = cells().filter(is_computed).map(|cell| (webs.afters[cell], cell)).collect();
    for inst in step.insts().map(|inst| &step[inst]) {
        if let (Op::Bind(address), &[value]) = (inst.op, &inst.args[..])
            && unmarked.get(&value).is_some_and(|&cell| step.carried[cell] == address)
        {
            unmarked.remove(&value);
        }
    }
    let mut mover = Mover {
        unmarked,
        step,
        facts,
        webs,
        in_memory,
        function: step.clone(),
        cell_at: cells().map(|cell| (step.carried[cell], cell)).collect(),
        assigned: cells().flat_map(|cell| webs.assigned[cell].iter().map(move |&(value, _)| (cell, value))).collect(),
        held: Rc::new(step.carried_params().iter().copied().map(Some).collect()),
        held_around: index_vec![None; step.blocks.len()],
        block: Block::ENTRY,
        loaded: FxHashMap::default(),
        early_loads: vec![Vec::new(); in_memory.len()],
        is_inexact: vec![false; in_memory.len()],
    };
    facts.cfg().order.iter().for_each(|&block| mover.visit(block));
    mover.finish()
}

struct Mover<'a> {
    step: &'a Function,
    facts: &'a Facts,
    webs: &'a Webs,
    in_memory: &'a [bool],
    function: Function,
    cell_at: FxHashMap<Address, usize>,
    /// The assignments whose values can last to the end of the step.
    assigned: FxHashSet<(usize, Value)>,
    /// The values that cells have after the step, and that no marker gives them.
    unmarked: FxHashMap<Value, usize>,
    held: Held,
    /// At the start and the end of each block that has been visited.
    held_around: IndexVec<Block, Option<[Held; 2]>>,
    block: Block,
    /// The loads of versions in the current block.
    loaded: FxHashMap<Value, Value>,
    /// For each cell, loads of its old value that must come before a block's store to it.
    early_loads: Vec<Vec<(Block, Value)>>,
    /// Whether a cell's memory is behind or ahead of the source at some point, so that a debugger needs its markers.
    is_inexact: Vec<bool>,
}

impl Mover<'_> {
    /// The cell in memory of which a value is a version.
    fn cell_of(&self, value: Value) -> Option<usize> {
        self.webs.version_of[value].map(|cell| cell as usize).filter(|&cell| self.in_memory[cell])
    }

    fn hold(&mut self, cell: usize, value: Option<Value>) {
        if self.held[cell] != value {
            Rc::make_mut(&mut self.held)[cell] = value;
        }
    }

    fn visit(&mut self, block: Block) {
        self.enter(block);
        self.held_around[block] = Some([self.held.clone(), self.held.clone()]);
        let insts = std::mem::take(&mut self.function[block].insts);
        let origin = insts.first().map_or(self.step[block].origin, |&first| self.step[first].origin);
        self.step[block].params.iter().for_each(|&param| self.store_unmarked(param, origin));
        for inst in insts {
            let data = &self.step[inst];
            if let Op::Bind(address) = data.op {
                self.mark(inst, address);
                continue;
            }
            self.function[inst].args = data.args.iter().map(|&arg| self.read(arg, data.origin)).collect();
            self.function[block].insts.push(inst);
            self.store_unmarked(inst, data.origin);
        }
        self.leave(block);
        if let Some([_, at_end]) = &mut self.held_around[block] {
            *at_end = self.held.clone();
        }
    }

    fn enter(&mut self, block: Block) {
        self.block = block;
        self.loaded.clear();
        // Nothing is stored in a loop, so its back edge has nothing to add.
        let predecessors = self.facts.cfg().predecessors[block].iter();
        let ends: Vec<Held> =
            predecessors.filter_map(|&from| Some(self.held_around[from].as_ref()?[1].clone())).collect();
        let Some((first, others)) = ends.split_first() else { return };
        self.held = first.clone();
        for other in others.iter().filter(|&other| !Rc::ptr_eq(other, first)) {
            (0..first.len()).filter(|&cell| first[cell] != other[cell]).for_each(|cell| self.hold(cell, None));
        }
        for &param in &self.step[block].params {
            if let Some(cell) = self.cell_of(param) {
                self.hold(cell, Some(param));
                if ends.len() <= MAX_EDGES_TO_PASS && self.step[param].ty.scalar.is_float() {
                    self.loaded.insert(param, param);
                }
            }
        }
    }

    /// What stands for a value here: a load, if it is a version that memory holds.
    fn read(&mut self, value: Value, origin: Origin) -> Value {
        let Some(cell) = self.cell_of(value) else { return value };
        if let Some(&known) = self.loaded.get(&value) {
            return known;
        }
        let (address, ty) = (self.step.carried[cell], self.step[value].ty);
        let load = if self.held[cell] == Some(value) {
            self.function.append(self.block, Op::Load(address), ty, &[], origin)
        } else if value == self.step.carried_params()[cell] {
            self.read_early(cell, value)
        } else {
            value
        };
        self.loaded.insert(value, load);
        load
    }

    /// A load of a cell's value before the step, in the last dominator that begins with that in memory.
    fn read_early(&mut self, cell: usize, before: Value) -> Value {
        let dominators = self.facts.dominators();
        if let Some(&(_, load)) =
            self.early_loads[cell].last().filter(|(home, _)| dominators.dominates(*home, self.block))
        {
            return load;
        }
        let has_it =
            |&block: &Block| self.held_around[block].as_ref().is_some_and(|[held, _]| held[cell] == Some(before));
        let mut around = dominators.from(self.block);
        let home = around.find(has_it).expect("the step begins with it");
        let load =
            self.function.create(Op::Load(self.step.carried[cell]), self.step[before].ty, &[], self.step[home].origin);
        self.early_loads[cell].push((home, load));
        load
    }

    fn store(&mut self, cell: usize, value: Value, origin: Origin) {
        let stored = self.read(value, origin);
        self.function.append(self.block, Op::Store(self.step.carried[cell]), Type::NONE, &[stored], origin);
        self.hold(cell, Some(value));
    }

    fn is_in_loop(&self) -> bool {
        self.facts.loops().innermost[self.block].is_some()
    }

    /// Keeps a marker, and makes the store that it stands for if that can be the cell's last.
    fn mark(&mut self, marker: Value, address: Address) {
        let (value, origin) = (self.step[marker].args.first().copied(), self.step[marker].origin);
        if let Some(&cell) = self.cell_at.get(&address).filter(|&&cell| value.is_none() || self.held[cell] != value) {
            match value.filter(|&value| self.assigned.contains(&(cell, value)) && !self.is_in_loop()) {
                Some(value) => self.store(cell, value, origin),
                None => self.is_inexact[cell] = true,
            }
        }
        // A marker is no reason to load anything.
        let known = value.and_then(|value| match self.cell_of(value) {
            Some(cell) if value == self.step.carried_params()[cell] => self.loaded.get(&value).copied(),
            _ => Some(value),
        });
        self.function[marker].args = known.into_iter().collect();
        self.function[self.block].insts.push(marker);
    }

    /// Stores a cell's last value as soon as it is known, which frees its register, if no marker says where to.
    fn store_unmarked(&mut self, value: Value, origin: Origin) {
        if let Some(&cell) = self.unmarked.get(&value).filter(|_| !self.is_in_loop()) {
            self.store(cell, value, origin);
            self.is_inexact[cell] = true;
        }
    }

    fn leave(&mut self, block: Block) {
        let (mut terminator, origin) = (self.step[block].terminator.clone(), self.step[block].origin);
        if let Terminator::Return(results) = &mut terminator {
            let (in_memory, afters) = (self.in_memory, &self.webs.afters);
            let carried = afters.iter().zip(in_memory).filter(|&(_, &is_in_memory)| !is_in_memory);
            *results = carried.map(|(&after, _)| self.read(after, origin)).collect();
            let owed = afters.iter().copied().enumerate().filter(|&(cell, _)| in_memory[cell]);
            let stores = self.owed(owed, origin);
            self.settle(block, &stores);
        } else {
            terminator.map_values(|value| self.read(value, origin));
            let is_branch = terminator.edges().len() > 1;
            for (side, edge) in terminator.edges_mut().iter_mut().enumerate() {
                let passed = self.step[edge.target].params.iter().zip(&self.step[block].terminator.edges()[side].args);
                let owed: Vec<_> = passed.filter_map(|(&param, &arg)| Some((self.cell_of(param)?, arg))).collect();
                let stores = self.owed(owed, origin);
                let at = if is_branch && !stores.is_empty() { self.split(edge, origin) } else { block };
                self.settle(at, &stores);
            }
        }
        self.function[block].terminator = terminator;
    }

    /// The stores that make cells hold these values. All that they need is loaded first.
    fn owed(&mut self, wanted: impl IntoIterator<Item = (usize, Value)>, origin: Origin) -> Args {
        let mut stores = Args::new();
        for (cell, value) in wanted {
            if self.held[cell] != Some(value) {
                self.is_inexact[cell] = true;
                let stored = self.read(value, origin);
                stores.push(self.function.create(Op::Store(self.step.carried[cell]), Type::NONE, &[stored], origin));
            }
        }
        stores
    }

    fn settle(&mut self, block: Block, stores: &[Value]) {
        self.function[block].insts.extend_from_slice(stores);
    }

    /// Puts a new block on an edge.
    fn split(&mut self, edge: &mut Edge, origin: Origin) -> Block {
        let between = self.function.add_block("assign", origin);
        self.function[between].terminator = Terminator::Jump(std::mem::replace(edge, Edge::to(between)));
        between
    }

    fn finish(self) -> Function {
        let Mover { mut function, step, in_memory, early_loads, cell_at, is_inexact, .. } = self;
        for (loads, &address) in early_loads.iter().zip(&step.carried) {
            for &(block, load) in loads {
                let insts = &function[block].insts;
                let store = insts.iter().position(|&inst| function[inst].op == Op::Store(address));
                let position = store.unwrap_or(insts.len());
                function[load].origin =
                    insts.get(position).map_or(function[block].origin, |&next| function[next].origin);
                function[block].insts.insert(position, load);
            }
        }
        let is_up_to_date = |address: &Address| cell_at.get(address).is_some_and(|&cell| !is_inexact[cell]);
        let Function { blocks, values, promoted, .. } = &mut function;
        promoted.retain(|address| !is_up_to_date(address));
        for block in blocks {
            block.insts.retain(|&inst| !matches!(&values[inst].op, Op::Bind(address) if is_up_to_date(address)));
        }
        let kept = || (0..in_memory.len()).filter(|&cell| !in_memory[cell]);
        function.carried = kept().map(|cell| step.carried[cell]).collect();
        function[Block::ENTRY].params.truncate(1);
        function[Block::ENTRY].params.extend(kept().map(|cell| step.carried_params()[cell]));
        function
    }
}

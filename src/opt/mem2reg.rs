//! Turns cells of memory into SSA values, by the iterated dominance frontiers of Cytron and others, "Efficiently
//! Computing Static Single Assignment Form" (1991). It takes locals, and in a step the cells of state that it writes,
//! which the step then takes as parameters and returns.

use std::cmp::Reverse;

use index_vec::{IndexVec, index_vec};
use smallvec::SmallVec;

use super::edit::Replacements;
use super::manager::{CONTROL_FLOW, Context, Fact, Facts, Pass};
use super::memory::{Object, ObjectId, Objects};
use crate::l0::{Address, Block, Function, Home, Op, Origin, RegionKind, Role, Terminator, Type, Value};

pub const PASS: Pass = Pass {
    name: "mem2reg",
    requires: &[Fact::Cfg, Fact::Dominators],
    preserves: CONTROL_FLOW,
    run: run::<MAX_CARRIED>,
};

/// Carries as many cells as vectors can hold.
pub const FOR_VECTORS: Pass = Pass { run: run::<{ 4 * MAX_CARRIED }>, ..PASS };

/// The most cells of state that a step carries. The others stay in memory, where `residence` would put most of them back.
pub const MAX_CARRIED: usize = 64;

/// The most arguments that the edges into one block may pass between them.
const MAX_ARGUMENTS: usize = 4096;

struct PromotedCell {
    address: Address,
    ty: Type,
    is_carried: bool,
    /// Whether a debugger can ask for it.
    is_visible: bool,
    /// Whether it has bytes of its own to stay in. The cells that passes add for SSA repair have none.
    can_stay: bool,
    stored_in: SmallVec<[Block; 4]>,
    /// A block whose store comes before every other access. Nothing outside what it dominates needs a parameter.
    first_store: Option<Block>,
    is_accessed: bool,
    current: Option<Value>,
}

type Cells = IndexVec<ObjectId, Option<PromotedCell>>;

fn run<const LIMIT: usize>(function: &mut Function, facts: &Facts, context: &mut Context) -> bool {
    let objects = Objects::new(function, &context.regions);
    let mut cells = choose(function, &objects, LIMIT, context);
    if cells.iter().all(Option::is_none) {
        return false;
    }
    survey(function, facts, &objects, &mut cells);
    let mut joins = place_parameters(function, facts, &cells);
    spare_crowded_joins(function, facts, &mut cells, &mut joins);
    for cell in cells.iter().flatten() {
        function.carried.extend(cell.is_carried.then_some(cell.address));
        function.promoted.extend(cell.is_visible.then_some(cell.address));
    }
    rename(function, facts, &objects, &mut cells, &joins);
    true
}

fn choose(function: &Function, objects: &Objects, most_carried: usize, context: &Context) -> Cells {
    let mut cells: Cells = objects.all.iter().map(|_| None).collect();
    let mut state = Vec::new();
    let mut take =
        |id: ObjectId, is_carried| cells[id] = Some(PromotedCell::new(&objects.all[id], is_carried, context));
    // A debugger cannot be told that a variable is in a vector.
    let is_hidden =
        |object: &Object| object.ty.is_some_and(Type::is_vector) && context.visible.contains(&object.address.region);
    for (id, object) in objects.all.iter_enumerated().filter(|(_, object)| object.is_cell && !is_hidden(object)) {
        match context.regions[object.address.region].kind {
            RegionKind::Local => take(id, false),
            // All of a queue but its count is dead between steps.
            RegionKind::Queue if object.address.offset > 0 => take(id, false),
            RegionKind::State | RegionKind::Queue | RegionKind::Output if object.stores > 0 => state.push(id),
            _ => {}
        }
    }
    if function.role == Role::Step {
        // The busiest come first. Those that are equally busy, as the elements of an array are, go or stay together.
        let accesses = |id: &ObjectId| Reverse(objects.all[*id].loads + objects.all[*id].stores);
        state.sort_by_key(accesses);
        let mut room = most_carried.saturating_sub(function.carried.len());
        for equals in state.chunk_by(|a, b| accesses(a) == accesses(b)) {
            let Some(left) = room.checked_sub(equals.len()) else { break };
            room = left;
            equals.iter().for_each(|&id| take(id, true));
        }
    }
    cells
}

/// Notes where each cell is stored.
fn survey(function: &Function, facts: &Facts, objects: &Objects, cells: &mut Cells) {
    for &block in &facts.dominators().preorder {
        for &inst in &function[block].insts {
            let Some(cell) = objects.of(inst).and_then(|id| cells[id].as_mut()) else { continue };
            let is_store = function[inst].is_store();
            if is_store && cell.stored_in.last() != Some(&block) {
                cell.stored_in.push(block);
            }
            if is_store && !cell.is_accessed && !cell.is_carried {
                cell.first_store = Some(block);
            }
            cell.is_accessed = true;
            cell.first_store.take_if(|first| !facts.dominators().dominates(*first, block));
        }
    }
}

/// The cells that each block takes as new parameters: those in whose iterated dominance frontier it is.
fn place_parameters(function: &Function, facts: &Facts, cells: &Cells) -> IndexVec<Block, Vec<ObjectId>> {
    let (cfg, dominators) = (facts.cfg(), facts.dominators());
    let mut frontiers: IndexVec<Block, SmallVec<[Block; 4]>> = index_vec![SmallVec::new(); function.blocks.len()];
    for &join in cfg.order.iter().filter(|&&block| cfg.predecessors[block].len() > 1) {
        for &predecessor in &cfg.predecessors[join] {
            for block in dominators.from(predecessor) {
                if Some(block) == dominators.parent(join) || frontiers[block].last() == Some(&join) {
                    break;
                }
                frontiers[block].push(join);
            }
        }
    }
    let mut joins = index_vec![Vec::new(); function.blocks.len()];
    let mut pending = Vec::new();
    for (id, cell) in cells.iter_enumerated().filter_map(|(id, cell)| Some((id, cell.as_ref()?))) {
        joins[Block::ENTRY].extend(cell.is_carried.then_some(id));
        pending.extend_from_slice(&cell.stored_in);
        while let Some(block) = pending.pop() {
            for &join in &frontiers[block] {
                let is_in_scope =
                    cell.first_store.is_none_or(|first| first != join && dominators.dominates(first, join));
                if is_in_scope && joins[join].last() != Some(&id) {
                    joins[join].push(id);
                    pending.push(join);
                }
            }
        }
    }
    joins
}

/// Leaves in memory the cells that a join of very many edges would take. A choice among a thousand messages would
/// otherwise pass a thousand flags along each of its thousand edges.
fn spare_crowded_joins(
    function: &Function,
    facts: &Facts,
    cells: &mut Cells,
    joins: &mut IndexVec<Block, Vec<ObjectId>>,
) {
    for (join, taken) in joins.iter_enumerated() {
        if (function[join].params.len() + taken.len()) * facts.cfg().predecessors[join].len() > MAX_ARGUMENTS {
            taken.iter().for_each(|&id| drop(cells[id].take_if(|cell| cell.can_stay)));
        }
    }
    joins.iter_mut().for_each(|taken| taken.retain(|&id| cells[id].is_some()));
}

/// Replaces each load with the value in force, and each store with a marker.
fn rename(
    function: &mut Function,
    facts: &Facts,
    objects: &Objects,
    cells: &mut Cells,
    joins: &IndexVec<Block, Vec<ObjectId>>,
) {
    let dominators = facts.dominators();
    let mut replacements = Replacements::default();
    // The definitions in force, each with its block and the one that it hides.
    let mut definitions: Vec<(Block, ObjectId, Option<Value>)> = Vec::new();
    for &block in &dominators.preorder {
        while let Some((_, id, hidden)) = definitions.pop_if(|(home, ..)| !dominators.dominates(*home, block)) {
            cell(cells, id).current = hidden;
        }
        let old = std::mem::take(&mut function[block].insts);
        let origin = old.first().map_or(function[block].origin, |&first| function[first].origin);
        for &id in &joins[block] {
            let cell = cell(cells, id);
            let param = function.add_param(block, cell.ty);
            definitions.push((block, id, cell.current.replace(param)));
            if cell.is_visible {
                function.append(block, Op::Bind(cell.address), Type::NONE, &[param], origin);
            }
        }
        for inst in old {
            let promoted = objects.of(inst).and_then(|id| Some((id, cells[id].as_mut()?)));
            match (promoted, function[inst].op) {
                (Some((_, cell)), Op::Load(_)) => replacements.set(inst, cell.value(function)),
                (Some((id, cell)), _) => {
                    definitions.push((block, id, cell.current.replace(replacements.get(function[inst].args[0]))));
                    function[inst].op = Op::Bind(cell.address);
                    function[block].insts.extend(cell.is_visible.then_some(inst));
                }
                (None, _) => function[block].insts.push(inst),
            }
        }
        let mut terminator = function[block].terminator.take();
        if let Terminator::Return(results) = &mut terminator {
            results.extend(joins[Block::ENTRY].iter().map(|&id| cell(cells, id).value(function)));
        }
        for edge in terminator.edges_mut() {
            edge.args.extend(joins[edge.target].iter().map(|&id| cell(cells, id).value(function)));
        }
        function[block].terminator = terminator;
    }
    replacements.apply(function);
}

fn cell(cells: &mut Cells, id: ObjectId) -> &mut PromotedCell {
    cells[id].as_mut().expect("only promoted objects are defined")
}

impl PromotedCell {
    fn new(object: &Object, is_carried: bool, context: &Context) -> PromotedCell {
        let region = object.address.region;
        let is_visible = context.visible.contains(&region);
        PromotedCell {
            address: object.address,
            ty: object.ty.expect("a cell has one type"),
            is_carried,
            is_visible,
            can_stay: !is_carried && (is_visible || matches!(context.regions[region].home, Home::State(_))),
            stored_in: SmallVec::new(),
            first_store: None,
            is_accessed: false,
            current: None,
        }
    }

    /// What it holds at this point of the renaming.
    fn value(&self, function: &mut Function) -> Value {
        self.current.unwrap_or_else(|| match function.role {
            Role::Step => function.create(Op::Undefined, self.ty, &[], Origin::CORE),
            _ => function.constant(self.ty, 0),
        })
    }
}

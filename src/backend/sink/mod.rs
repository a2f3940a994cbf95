//! Moves work down to where it is used, just before selection, and repeats what is cheaper to repeat than to keep.
//!
//! This is the late half of Click's global code motion (1995), with rematerialisation. An arm that seldom runs gets
//! the work that only it needs. A load whose memory has not changed is made again by each distant user, so a record's
//! field, a param or a cell of the state needs neither a register nor a spill slot in between. A comparison is made
//! again beside each branch, so it stays in the flags. A rare arm loads what has just been stored in the state. Nothing
//! moves into a loop or out of one, but for a load into a rare arm.

mod writes;

use std::ops::Range;

use index_vec::{IndexVec, index_vec};
use smallvec::SmallVec;

use self::writes::{NEVER, NextWrites};
use super::flow::ControlFlow;
use crate::l0::{Address, Args, Block, Core, Function, Inst, Op, RegionKind, Terminator, Value};
use crate::scalar::{BinaryOp, UnaryOp};

/// A search climbs the dominator tree by at most this many blocks, which keeps the work linear.
const MAX_CLIMB: usize = 24;
/// A load serves a later use if at most this many instructions lie between that and its last.
const MAX_IDLE: u32 = 64;
/// How many of a load's latest copies are considered for a use.
const MAX_CANDIDATES: usize = 4;
/// A block that runs less than this share of another's runs is conditional, and below the second it is rare.
const CONDITIONAL: f32 = 0.9;
const RARE: f32 = 0.1;
/// A slow operation goes to any block that can be passed by.
const NOT_ALWAYS: f32 = 0.999;

/// A function with its instructions in their new places. One that has moved is a copy, with the origin of its new place.
pub struct Sunk {
    pub function: Function,
    /// What each of the function's last values is a copy of.
    originals: Vec<Value>,
}

impl Sunk {
    /// The value that stands for one of this function's in the function that it was made from.
    pub fn original(&self, value: Value) -> Value {
        let first_copy = self.function.values.len() - self.originals.len();
        value.index().checked_sub(first_copy).map_or(value, |copy| self.originals[copy])
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Operand,
    /// To choose between two ways or two values.
    Condition,
    /// For a debugger, which makes no value needed.
    Marker,
}

#[derive(Clone, Copy)]
struct Use {
    /// Without one, it is the block's terminator.
    user: Option<Value>,
    block: Block,
    purpose: Purpose,
}

/// An instruction or a copy of it, with the last block that uses it so far.
#[derive(Clone, Copy)]
struct Instance {
    value: Value,
    block: Block,
    last_used: Block,
}

struct Sinker<'a> {
    flow: &'a ControlFlow,
    /// The cell that points to the current record, which faults keep.
    record: Option<Address>,
    out: Sunk,
    /// The positions of each block's instructions, in the order of the blocks.
    positions: IndexVec<Block, Range<u32>>,
    /// Linked lists of the uses by instructions that have their final places.
    first_uses: IndexVec<Value, Option<u32>>,
    uses: Vec<(Use, Option<u32>)>,
    /// Whether a value points to a record. That one is kept, or every load of a field would need two.
    is_record: IndexVec<Value, bool>,
    /// The copies with which each block is to begin, in reverse.
    arrivals: IndexVec<Block, Vec<Value>>,
}

/// Places every instruction, from the last to the first, so that its users have their places before it.
pub fn sink(core: &Core, source: &Function, flow: &ControlFlow) -> Sunk {
    let mut positions = index_vec![0..0; source.blocks.len()];
    let mut end = 0;
    for &block in &flow.order {
        positions[block] =
            end..end + source[block].insts.iter().filter(|&&inst| !source[inst].is_marker()).count() as u32 + 1;
        end = positions[block].end;
    }
    let mut is_record = index_vec![false; source.values.len()];
    for inst in source.insts().map(|inst| &source[inst]) {
        if let (Op::Load(address), Some(pointer)) = (inst.op, inst.place()) {
            is_record[pointer] |= core.regions[address.region].kind == RegionKind::Input;
        }
    }
    let mut sinker = Sinker {
        flow,
        record: core.origins.record,
        out: Sunk { function: source.clone(), originals: Vec::new() },
        positions,
        is_record,
        first_uses: index_vec![None; source.values.len()],
        uses: Vec::with_capacity(2 * end as usize),
        arrivals: index_vec![Vec::new(); source.blocks.len()],
    };
    let mut writes = NextWrites::new(&core.regions, source);
    for &block in flow.order.iter().rev() {
        sinker.note_terminator(&source[block].terminator, block);
        let mut kept = std::mem::take(&mut sinker.out.function[block].insts);
        kept.clear();
        for &value in source[block].insts.iter().rev() {
            sinker.reload_in_rare_arms(&source[value], block, &writes);
            writes.note(source, &source[value], sinker.positions[block].start);
            if sinker.place(value, block, mobility(source, &source[value], &writes)) {
                kept.push(value);
            }
        }
        sinker.out.function[block].insts = kept;
    }
    for (block, arrivals) in sinker.out.function.blocks.iter_mut().zip(sinker.arrivals) {
        block.insts.extend(arrivals);
        block.insts.reverse();
    }
    sinker.out
}

/// The start of the last block that an instruction may move to, if it may move at all. Vector loops are left alone.
fn mobility(function: &Function, inst: &Inst, writes: &NextWrites) -> Option<u32> {
    match inst.op {
        _ if inst.has_effect() || inst.ty.is_vector() => None,
        Op::Load(address) => writes.limit(function, inst, address),
        Op::Imm | Op::CpuLevel => None,
        _ => inst.args.iter().all(|&arg| !function[arg].ty.is_vector()).then_some(NEVER),
    }
}

fn is_slow(inst: &Inst) -> bool {
    use BinaryOp::{Div, Quotient, Remainder};
    matches!(inst.op, Op::Binary(Div | Quotient | Remainder) | Op::Unary(UnaryOp::Sqrt))
}

impl Sinker<'_> {
    fn add_use(&mut self, value: Value, used: Use) {
        if !matches!(self.out.function[value].op, Op::Const(_) | Op::Param) {
            let next = self.first_uses[value].replace(self.uses.len() as u32);
            self.uses.push((used, next));
        }
    }

    fn note_terminator(&mut self, terminator: &Terminator, block: Block) {
        let purpose = if let Terminator::Branch { .. } = terminator { Purpose::Condition } else { Purpose::Operand };
        terminator.operands().iter().for_each(|&value| self.add_use(value, Use { user: None, block, purpose }));
        for &value in terminator.edges().iter().flat_map(|edge| &edge.args) {
            self.add_use(value, Use { user: None, block, purpose: Purpose::Operand });
        }
    }

    /// Notes the uses that an instruction makes from its final place.
    fn settle(&mut self, value: Value, block: Block, is_condition: bool) {
        let op = self.out.function[value].op;
        for index in 0..self.out.function[value].args.len() {
            let purpose = match op {
                Op::Bind(cell) if Some(cell) != self.record => Purpose::Marker,
                Op::Guard(_) | Op::Select if index == 0 => Purpose::Condition,
                Op::Unary(UnaryOp::Not) if is_condition => Purpose::Condition,
                _ => Purpose::Operand,
            };
            self.add_use(self.out.function[value].args[index], Use { user: Some(value), block, purpose });
        }
    }

    /// Gives every user of an instruction either that or a copy. Returns whether it stays in its block.
    fn place(&mut self, value: Value, home: Block, limit: Option<u32>) -> bool {
        let Some(limit) = limit else {
            self.settle(value, home, false);
            return true;
        };
        let (markers, mut uses): (SmallVec<[Use; 4]>, SmallVec<[Use; 4]>) =
            self.take_uses(value).into_iter().partition(|used| used.purpose == Purpose::Marker);
        uses.sort_by_key(|used| self.positions[used.block].start);
        let inst = &self.out.function[value];
        let is_condition = uses.iter().all(|used| used.purpose == Purpose::Condition);
        let is_test = matches!(inst.op, Op::Compare(_) | Op::Unary(UnaryOp::Not))
            && uses.iter().all(|used| used.purpose == Purpose::Condition || self.is_rare(used.block, home));
        let is_reloadable = self.is_reloadable(value);
        let shared = (!is_test && !is_reloadable).then(|| self.shared_block(value, home, limit, &uses));

        let mut instances = SmallVec::<[Instance; 4]>::new();
        let mut stays = false;
        for &used in &uses {
            let block = shared.unwrap_or_else(|| self.nearest_block(home, used.block, limit, is_reloadable));
            let mut candidates = instances.iter_mut().rev().take(MAX_CANDIDATES);
            let known = candidates.find(|known| known.block == block || is_reloadable && self.serves(known, block));
            let instance = match known {
                Some(known) => {
                    known.last_used = used.block;
                    known.value
                }
                None => {
                    let instance = if block == home { value } else { self.copy(value, block, is_condition) };
                    instances.push(Instance { value: instance, block, last_used: used.block });
                    instance
                }
            };
            stays |= instance == value;
            self.redirect(used, value, instance);
        }
        for &marker in &markers {
            let mut candidates = instances.iter().rev().take(MAX_CANDIDATES);
            if let Some(instance) = candidates.find(|known| self.flow.dominators.dominates(known.block, marker.block)) {
                self.redirect(marker, value, instance.value);
            }
        }
        if stays {
            self.settle(value, home, is_condition);
        }
        // Selection drops a load that nothing needs, and learns from it that a variable is in memory.
        stays || !markers.is_empty() && is_reloadable && self.out.function[value].args.is_empty()
    }

    /// Lets the rare arms after a store read its value back, so that nothing has to keep or spill it for them.
    fn reload_in_rare_arms(&mut self, store: &Inst, home: Block, writes: &NextWrites) {
        let (Op::Store(address), &[value]) = (store.op, &store.args[..]) else { return };
        let stored = &self.out.function[value];
        if self.first_uses[value].is_none() || stored.ty.is_vector() || self.is_reloadable(value) {
            return;
        }
        let load = Inst { op: Op::Load(address), args: Args::new(), ..*stored };
        let Some(limit) = writes.limit_in_state(&self.out.function, &load, address) else { return };
        let mut loads = SmallVec::<[(Block, Value); 2]>::new();
        for used in self.take_uses(value) {
            let may_reload = used.purpose != Purpose::Marker && self.flow.dominators.dominates(home, used.block);
            let block = if may_reload { self.nearest_block(home, used.block, limit, false) } else { home };
            if !self.is_rare(block, home) {
                self.add_use(value, used);
                continue;
            }
            let known = loads.iter().find(|known| known.0 == block).map(|known| known.1);
            let loaded = known.unwrap_or_else(|| self.arrive(load.clone(), value, block));
            loads.extend(known.is_none().then_some((block, loaded)));
            self.redirect(used, value, loaded);
        }
    }

    fn take_uses(&mut self, value: Value) -> SmallVec<[Use; 4]> {
        let listed = std::iter::successors(self.first_uses[value].take(), |&index| self.uses[index as usize].1);
        listed.map(|index| self.uses[index as usize].0).collect()
    }

    /// Whether one instruction makes a value from the pointers that are at hand: to the state, `io` and the record.
    fn is_reloadable(&self, value: Value) -> bool {
        let (function, inst) = (&self.out.function, &self.out.function[value]);
        let is_pointer = |place: Value| !matches!(function[place].op, Op::Index(_) | Op::Within(_));
        match (inst.op, &inst.args[..]) {
            _ if self.is_record[value] => false,
            (Op::Load(_), _) => inst.place().is_none_or(is_pointer),
            (Op::Binary(BinaryOp::AddWrap), &[a, b]) => self.is_record[a] && function.as_constant(b).is_some(),
            _ => false,
        }
    }

    /// Whether a load is better kept for a use in `block` than made again there.
    fn serves(&self, load: &Instance, block: Block) -> bool {
        let idle = self.positions[block].start.saturating_sub(self.positions[load.last_used].end);
        idle <= MAX_IDLE && self.flow.dominators.dominates(load.block, block) && !self.is_rare(block, load.block)
    }

    fn is_rare(&self, block: Block, beside: Block) -> bool {
        self.flow.frequencies[block] < RARE * self.flow.frequencies[beside]
    }

    fn climb(&self, from: Block) -> impl Iterator<Item = Block> {
        self.flow.dominators.from(from).take(MAX_CLIMB)
    }

    /// The last block on the way from `home` to `user` that an instruction may move to.
    fn nearest_block(&self, home: Block, user: Block, limit: u32, is_reloadable: bool) -> Block {
        let flow = self.flow;
        let is_rare_arm =
            |block| flow.innermost_loop(block).is_some_and(|id| self.is_rare(block, flow.loops.all[id].header));
        let may_hold = |&block: &Block| {
            block == home
                || self.positions[block].start <= limit && flow.innermost_loop(block) == flow.innermost_loop(home)
                || is_reloadable && limit == NEVER && is_rare_arm(block)
        };
        self.climb(user).find(may_hold).unwrap_or(home)
    }

    /// The one block that is to compute a value for all of its uses, which are in order.
    fn shared_block(&self, value: Value, home: Block, limit: u32, uses: &[Use]) -> Block {
        let dominates_all = |&block: &Block| uses.iter().all(|used| self.flow.dominators.dominates(block, used.block));
        let common = uses.first().and_then(|first| self.climb(first.block).find(dominates_all)).unwrap_or(home);
        let block = self.nearest_block(home, common, limit, false);
        let share = if is_slow(&self.out.function[value]) { NOT_ALWAYS } else { CONDITIONAL };
        let is_conditional = || self.flow.frequencies[block] < share * self.flow.frequencies[home];
        if block != home && (is_conditional() || self.frees_register(value)) { block } else { home }
    }

    /// Whether putting a value off takes no more registers than keeping it, and starts no long operation late.
    fn frees_register(&self, value: Value) -> bool {
        let (function, inst) = (&self.out.function, &self.out.function[value]);
        let is_held = |&&arg: &&Value| function.as_constant(arg).is_none() && !self.is_reloadable(arg);
        !is_slow(inst) && inst.args.iter().filter(is_held).count() <= usize::from(!inst.ty.scalar.is_float())
    }

    fn copy(&mut self, value: Value, block: Block, is_condition: bool) -> Value {
        let copy = self.arrive(self.out.function[value].clone(), value, block);
        self.settle(copy, block, is_condition);
        copy
    }

    /// Begins a block with an instruction that stands for `value`.
    fn arrive(&mut self, inst: Inst, value: Value, block: Block) -> Value {
        let function = &mut self.out.function;
        // It will head the block, whose list is backwards for now. No later line's variables have their values there.
        let origin = function[block].insts.last().map_or(function[block].origin, |&first| function[first].origin);
        let copy = function.values.push(Inst { origin, ..inst });
        self.out.originals.push(value);
        self.arrivals[block].push(copy);
        copy
    }

    fn redirect(&mut self, used: Use, old: Value, new: Value) {
        let replace = |value| if value == old { new } else { value };
        match used.user {
            _ if old == new => {}
            Some(user) => self.out.function[user].args.iter_mut().for_each(|arg| *arg = replace(*arg)),
            None => self.out.function[used.block].terminator.map_values(replace),
        }
    }
}

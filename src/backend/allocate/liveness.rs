//! Where values are alive, and when they are next used. Positions are the indices of instructions.

use std::cell::OnceCell;
use std::ops::Range;

use regalloc2::{OperandConstraint, OperandKind, VReg};
use smallvec::SmallVec;

use crate::backend::mir::{Function, Isa, Kind, indices};

/// Following a value from block to block costs as many steps as it spans. A function may spend this many for each of
/// its instructions, and the values that are left count as alive from their definitions to their last uses.
const TRACED_BLOCKS_PER_INSTRUCTION: u32 = 64;
/// A value that spans no more blocks than this is always followed.
const SHORT_SPAN: u32 = 16;

/// Each instruction reads its operands at one point, and writes its results at the next.
pub type Point = u32;

fn reading(position: u32) -> Point {
    2 * position
}

fn writing(position: u32) -> Point {
    2 * position + 1
}

#[derive(Clone, Default)]
pub struct Lifetime {
    pub block: u32,
    /// From its definition to where it is dead on every path. It is empty if nothing uses the value.
    pub points: Range<Point>,
    /// If it is dead somewhere in between: its live ranges, as a part of [`Liveness::ranges`].
    ranges: Range<u32>,
}

impl Lifetime {
    /// Its definition, or for a parameter the first instruction of its block.
    pub fn start(&self) -> u32 {
        self.points.start / 2
    }

    pub fn is_parameter(&self) -> bool {
        self.points.start == reading(self.start())
    }

    pub fn is_used(&self) -> bool {
        !self.points.is_empty()
    }
}

/// A list for each of some keys, stored together.
struct Lists {
    starts: Vec<u32>,
    items: Vec<u32>,
}

impl Lists {
    /// Keeps the order of each key's items.
    fn new(keys: usize, pairs: &[(u32, u32)]) -> Lists {
        let mut starts = vec![0; keys + 1];
        pairs.iter().for_each(|&(key, _)| starts[key as usize] += 1);
        (1..=keys).for_each(|key| starts[key] += starts[key - 1]);
        let mut items = vec![0; pairs.len()];
        for &(key, item) in pairs.iter().rev() {
            starts[key as usize] -= 1;
            items[starts[key as usize] as usize] = item;
        }
        Lists { starts, items }
    }

    fn of(&self, key: usize) -> &[u32] {
        &self.items[self.starts[key] as usize..self.starts[key + 1] as usize]
    }
}

pub struct Liveness<'a, I: Isa> {
    function: &'a Function<I>,
    lifetimes: Vec<Lifetime>,
    ranges: Vec<Range<Point>>,
    /// By value, its uses in hot code. Only a function that runs out of registers needs them.
    hot_uses: OnceCell<Lists>,
    /// The calls in hot code.
    calls: Vec<u32>,
}

/// A use outside the block that defines the value.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct DistantUse {
    value: u32,
    position: u32,
    block: u32,
}

/// The values, one at a time, that were last found alive where a block begins and where it ends.
#[derive(Clone, Copy)]
struct Visits {
    start: u32,
    end: u32,
}

impl<'a, I: Isa> Liveness<'a, I> {
    pub fn new(function: &'a Function<I>) -> Liveness<'a, I> {
        let mut lifetimes = vec![Lifetime::default(); function.register_count];
        let (mut distant_uses, mut calls) = (Vec::new(), Vec::new());
        for (block, data) in (0..).zip(&function.blocks) {
            let define = |point| Lifetime { block, points: point..point, ranges: 0..0 };
            for param in function.params(block as usize) {
                lifetimes[param.vreg()] = define(reading(data.insts.start));
            }
            let mut read = |lifetimes: &mut [Lifetime], value: VReg, position: u32| match &mut lifetimes[value.vreg()] {
                lifetime if lifetime.block == block => lifetime.points.end = writing(position),
                _ => distant_uses.push(DistantUse { value: value.vreg() as u32, position, block }),
            };
            for (position, inst) in function.insts_of(block as usize) {
                for operand in function.real_operands(inst) {
                    match operand.kind() {
                        OperandKind::Def => lifetimes[operand.vreg().vreg()] = define(writing(position)),
                        OperandKind::Use => read(&mut lifetimes, operand.vreg(), position),
                    }
                }
                if matches!(inst.kind, Kind::Call(_)) && !data.is_cold {
                    calls.push(position);
                }
            }
            function.args(block as usize).iter().for_each(|&arg| read(&mut lifetimes, arg, data.insts.end - 1));
        }
        distant_uses.sort_unstable();
        let mut liveness = Liveness { function, lifetimes, ranges: Vec::new(), hot_uses: OnceCell::new(), calls };
        let mut visits = vec![Visits { start: u32::MAX, end: u32::MAX }; function.blocks.len()];
        let mut budget = TRACED_BLOCKS_PER_INSTRUCTION.saturating_mul(function.insts.len() as u32);
        for uses in distant_uses.chunk_by(|a, b| a.value == b.value) {
            let blocks = liveness.extend(uses[uses.len() - 1]);
            if blocks.len() as u32 <= budget.max(SHORT_SPAN) {
                budget = budget.saturating_sub(blocks.len() as u32);
                liveness.trace(uses, blocks, &mut visits);
            }
        }
        liveness
    }

    /// Lets a value live to its last use, and through the loops that it enters to get there. Gives those blocks.
    fn extend(&mut self, last: DistantUse) -> Range<usize> {
        let (function, lifetime) = (self.function, &mut self.lifetimes[last.value as usize]);
        let entered_later = |&id: &usize| function.loops[id].blocks.start > lifetime.block as usize;
        let (blocks, points) = match function.loops_around(last.block as usize).take_while(entered_later).last() {
            Some(id) => (function.loops[id].blocks.end, reading(function.insts_of_loop(id).end)),
            None => (last.block as usize + 1, writing(last.position)),
        };
        lifetime.points.end = points;
        lifetime.block as usize..blocks
    }

    /// Follows a value back from its uses to its definition, to find where among these blocks it is dead.
    fn trace(&mut self, uses: &[DistantUse], blocks: Range<usize>, visits: &mut [Visits]) {
        let (function, value, home) = (self.function, uses[0].value, blocks.start);
        let mut pending: SmallVec<[u32; 16]> = uses.iter().map(|used| used.block).collect();
        while let Some(block) = pending.pop() {
            if block as usize != home && std::mem::replace(&mut visits[block as usize].start, value) != value {
                for from in &function.blocks[block as usize].predecessors {
                    visits[from.index()].end = value;
                    pending.push(from.0);
                }
            }
        }
        let (lifetime, first) = (&mut self.lifetimes[value as usize], self.ranges.len());
        self.ranges.push(lifetime.points.start..reading(function.blocks[home].insts.end));
        for block in (home + 1..blocks.end).filter(|&block| visits[block].start == value) {
            let insts = &function.blocks[block].insts;
            let last_use = || uses[uses.partition_point(|used| used.position < insts.end) - 1].position;
            let end = if visits[block].end == value { reading(insts.end) } else { writing(last_use()) };
            match self.ranges.last_mut() {
                Some(range) if range.end == reading(insts.start) => range.end = end,
                _ => self.ranges.push(reading(insts.start)..end),
            }
        }
        lifetime.points.end = self.ranges[self.ranges.len() - 1].end;
        if self.ranges.len() == first + 1 {
            self.ranges.pop();
        }
        lifetime.ranges = first as u32..self.ranges.len() as u32;
    }

    pub fn lifetime(&self, value: VReg) -> &Lifetime {
        &self.lifetimes[value.vreg()]
    }

    /// Whether a value is a [`Kind::Argument`], which has no place until its edge gives it one.
    pub fn is_made_in_place(&self, value: VReg) -> bool {
        let lifetime = self.lifetime(value);
        !lifetime.is_parameter() && matches!(self.function.insts[lifetime.start() as usize].kind, Kind::Argument(_))
    }

    /// Where a value is alive, in order.
    pub fn live_ranges(&self, value: VReg) -> &[Range<Point>] {
        let lifetime = self.lifetime(value);
        if lifetime.ranges.is_empty() {
            std::slice::from_ref(&lifetime.points)
        } else {
            &self.ranges[indices(&lifetime.ranges)]
        }
    }

    fn is_alive_at(&self, value: VReg, point: Point) -> bool {
        let lifetime = self.lifetime(value);
        lifetime.points.contains(&point)
            && (lifetime.ranges.is_empty() || {
                let ranges = &self.ranges[indices(&lifetime.ranges)];
                ranges[ranges.partition_point(|range| range.end <= point)].start <= point
            })
    }

    /// Whether a value is still needed once the instruction at that position has run.
    pub fn is_alive_after(&self, value: VReg, position: u32) -> bool {
        self.is_alive_at(value, writing(position))
    }

    /// Whether a value that is none of a block's parameters is alive where the block begins.
    pub fn is_alive_into(&self, block: usize, value: VReg) -> bool {
        self.lifetime(value).block as usize != block
            && self.is_alive_at(value, reading(self.function.blocks[block].insts.start))
    }

    pub fn crosses_call(&self, value: VReg, from: u32) -> bool {
        let next = self.calls.get(self.calls.partition_point(|&call| call <= from));
        next.is_some_and(|&call| writing(call) < self.lifetime(value).points.end)
    }

    /// Roughly how many instructions run before hot code next uses a value. Leaving a loop takes longest.
    pub fn distance(&self, value: VReg, block: usize, position: u32) -> u64 {
        let uses = self.hot_uses.get_or_init(|| hot_uses(self.function)).of(value.vreg());
        let first_from = |position| uses.get(uses.partition_point(|&used| used < position)).copied();
        let (next, mut loops_left) = (first_from(position), 0);
        for id in self.function.loops_around(block) {
            let body = self.function.insts_of_loop(id);
            let is_invariant = (self.lifetime(value).block as usize) < self.function.loops[id].blocks.start;
            match (next, first_from(body.start)) {
                (Some(next), _) if next < body.end => break,
                (_, Some(again)) if again < body.end && is_invariant => {
                    return loops_left << 32 | u64::from(body.end - position + again - body.start);
                }
                _ => loops_left += 1,
            }
        }
        next.map_or(u64::MAX, |next| loops_left << 32 | u64::from(next - position))
    }
}

fn hot_uses<I: Isa>(function: &Function<I>) -> Lists {
    let mut uses = Vec::new();
    for (block, data) in function.blocks.iter().enumerate().filter(|(_, data)| !data.is_cold) {
        for (position, inst) in function.insts_of(block) {
            // A trap's own operands are those that must be in registers.
            let is_trap = matches!(inst.kind, Kind::Trap(_));
            let read = function.real_operands(inst).iter().filter(|operand| {
                operand.kind() == OperandKind::Use && !(is_trap && operand.constraint() == OperandConstraint::Any)
            });
            uses.extend(read.map(|operand| (operand.vreg().vreg() as u32, position)));
        }
        uses.extend(function.args(block).iter().map(|arg| (arg.vreg() as u32, data.insts.end - 1)));
    }
    Lists::new(function.register_count, &uses)
}

//! Where values are alive, and when they are next used. Positions are the indices of instructions.

use std::cell::OnceCell;

use regalloc2::{OperandKind, VReg};

use crate::backend::mir::{Function, Isa, Kind};

/// A value that spans more blocks than this counts as alive in all of them, which keeps the analysis linear.
const MAX_TRACED_BLOCKS: u32 = 200;

#[derive(Clone, Copy, Default)]
pub struct Lifetime {
    pub block: u32,
    /// Its definition, or for a parameter the first instruction of its block.
    pub start: u32,
    /// It is dead after this instruction, on every path.
    pub end: u32,
    pub reach: Reach,
    pub is_used: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Reach {
    #[default]
    OneBlock,
    /// The blocks that it is alive in list it.
    Traced,
    /// It counts as alive from start to end.
    Far,
}

/// A list for each of some keys, stored together.
struct Lists<T> {
    starts: Vec<u32>,
    items: Vec<T>,
}

impl<T: Copy> Lists<T> {
    /// Keeps the order of each key's items.
    fn new(keys: usize, pairs: &[(u32, T)]) -> Lists<T> {
        let mut starts = vec![0; keys + 1];
        pairs.iter().for_each(|&(key, _)| starts[key as usize] += 1);
        (1..=keys).for_each(|key| starts[key] += starts[key - 1]);
        let mut items: Vec<T> = pairs.iter().map(|&(_, item)| item).collect();
        for &(key, item) in pairs.iter().rev() {
            starts[key as usize] -= 1;
            items[starts[key as usize] as usize] = item;
        }
        Lists { starts, items }
    }

    fn of(&self, key: usize) -> &[T] {
        &self.items[self.starts[key] as usize..self.starts[key + 1] as usize]
    }
}

pub struct Liveness<'a, I: Isa> {
    function: &'a Function<I>,
    pub spans: Vec<Lifetime>,
    /// By block, in the order of the values' numbers.
    traced: Lists<VReg>,
    /// By value, its uses in hot code. Only a function that runs out of registers needs them.
    hot_uses: OnceCell<Lists<u32>>,
    /// The calls in hot code.
    calls: Vec<u32>,
}

impl<'a, I: Isa> Liveness<'a, I> {
    pub fn new(function: &'a Function<I>) -> Liveness<'a, I> {
        let mut spans = vec![Lifetime::default(); function.register_count];
        let (mut distant_uses, mut calls) = (Vec::new(), Vec::new());
        for (block, data) in (0..).zip(&function.blocks) {
            let define =
                |position| Lifetime { block, start: position, end: position, reach: Reach::OneBlock, is_used: false };
            function.params(block as usize).iter().for_each(|param| spans[param.vreg()] = define(data.insts.start));
            let mut read = |spans: &mut [Lifetime], value: VReg, position: u32| {
                let span = &mut spans[value.vreg()];
                (span.end, span.is_used) = (position, true);
                if span.block != block {
                    distant_uses.push((value, block));
                }
            };
            for (position, inst) in function.insts_of(block as usize) {
                for operand in function.real_operands(inst) {
                    match operand.kind() {
                        OperandKind::Def => spans[operand.vreg().vreg()] = define(position),
                        OperandKind::Use => read(&mut spans, operand.vreg(), position),
                    }
                }
                if matches!(inst.kind, Kind::Call(_)) && !data.is_cold {
                    calls.push(position);
                }
            }
            function.args(block as usize).iter().for_each(|&arg| read(&mut spans, arg, data.insts.end - 1));
        }
        distant_uses.sort_unstable_by_key(|&(value, block)| (value.vreg(), block));
        let traced = Lists::new(function.blocks.len(), &trace(function, &distant_uses, &mut spans));
        Liveness { function, spans, traced, hot_uses: OnceCell::new(), calls }
    }

    /// The values that are alive where a block begins, but for its parameters and those that reach far.
    pub fn traced_into(&self, block: usize) -> &[VReg] {
        self.traced.of(block)
    }

    pub fn is_alive_into(&self, block: usize, value: VReg) -> bool {
        let span = &self.spans[value.vreg()];
        match span.reach {
            Reach::OneBlock => false,
            Reach::Traced => self.traced_into(block).binary_search_by_key(&value.vreg(), |value| value.vreg()).is_ok(),
            Reach::Far => (span.block as usize) < block && self.function.blocks[block].insts.start <= span.end,
        }
    }

    pub fn crosses_call(&self, value: VReg, from: u32) -> bool {
        let next = self.calls.get(self.calls.partition_point(|&call| call <= from));
        next.is_some_and(|&call| call < self.spans[value.vreg()].end)
    }

    /// Roughly how many instructions run before a value is next used. Leaving a loop takes longest.
    pub fn distance(&self, value: VReg, block: usize, position: u32) -> u64 {
        let uses = self.hot_uses.get_or_init(|| hot_uses(self.function)).of(value.vreg());
        let first_from = |position| uses.get(uses.partition_point(|&used| used < position)).copied();
        let (next, mut loops_left) = (first_from(position), 0);
        for id in self.function.loops_around(block) {
            let body = self.function.insts_of_loop(id);
            let is_invariant = (self.spans[value.vreg()].block as usize) < self.function.loops[id].blocks.start;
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

/// Follows each value back from its uses in other blocks to its definition, and gives the blocks that it enters.
fn trace<I: Isa>(function: &Function<I>, uses: &[(VReg, u32)], spans: &mut [Lifetime]) -> Vec<(u32, VReg)> {
    let (mut entered, mut pending) = (Vec::new(), Vec::new());
    let mut last_visitor = vec![VReg::invalid(); function.blocks.len()];
    for uses in uses.chunk_by(|(a, _), (b, _)| a == b) {
        let (value, mut last) = uses[uses.len() - 1];
        let span = &mut spans[value.vreg()];
        let entered_later = |&id: &usize| function.loops[id].blocks.start > span.block as usize;
        if let Some(id) = function.loops_around(last as usize).take_while(entered_later).last() {
            (last, span.end) = (function.loops[id].blocks.end as u32, function.insts_of_loop(id).end - 1);
        }
        span.reach = if last - span.block > MAX_TRACED_BLOCKS { Reach::Far } else { Reach::Traced };
        if span.reach == Reach::Traced {
            pending.extend(uses.iter().map(|&(_, block)| block));
        }
        while let Some(block) = pending.pop() {
            if block != span.block && std::mem::replace(&mut last_visitor[block as usize], value) != value {
                entered.push((block, value));
                pending.extend(function.blocks[block as usize].predecessors.iter().map(|from| from.0));
            }
        }
    }
    entered
}

fn hot_uses<I: Isa>(function: &Function<I>) -> Lists<u32> {
    let mut uses = Vec::new();
    for (block, data) in function.blocks.iter().enumerate().filter(|(_, data)| !data.is_cold) {
        for (position, inst) in function.insts_of(block) {
            if !matches!(inst.kind, Kind::Trap(_)) {
                uses.extend(function.uses(inst).map(|value| (value.vreg() as u32, position)));
            }
        }
        uses.extend(function.args(block).iter().map(|arg| (arg.vreg() as u32, data.insts.end - 1)));
    }
    Lists::new(function.register_count, &uses)
}

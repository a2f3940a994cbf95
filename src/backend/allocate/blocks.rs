//! The order of the walk, and the registers with which each block begins.

use std::ops::Range;

use regalloc2::VReg;
use smallvec::{SmallVec, smallvec};

use super::file::Held;
use super::walk::Walk;
use crate::backend::mir::{Isa, indices};
use crate::backend::registers::RegisterSet;

/// The instructions of a function that may be walked again. A second walk covers the inner loops again too, and gains
/// little in a huge one.
const MAX_REPEATED: usize = 10_000;

/// At a join, a value keeps its register if the ways that have it there run this many times as often as the others.
const RELOAD_WEIGHT: f32 = 2.0;

#[derive(Clone, Copy, Default)]
struct LoopState {
    /// The registers of its parameters, and of those of the loops around it.
    promised: RegisterSet,
    /// The latch whose registers it begins with, after its first walk.
    model: Option<usize>,
}

impl<I: Isa> Walk<'_, I> {
    pub fn blocks(&mut self) {
        let function = self.function;
        let mut loops = vec![LoopState::default(); function.loops.len()];
        let mut budget = MAX_REPEATED;
        self.block = 0;
        while self.block < function.blocks.len() {
            self.walk_block(&mut loops);
            let next = self.block + 1;
            let ended = function.loops_around(self.block).take_while(|&id| function.loops[id].blocks.end == next);
            self.block = next;
            for id in ended {
                let (header, insts) = (function.loops[id].blocks.start, function.insts_of_loop(id));
                let is_first_walk = loops[id].model.is_none();
                if is_first_walk
                    && insts.len() <= budget
                    && let Some(latch) = self.unsettled_latch(header)
                {
                    loops[id].model = Some(latch);
                    budget -= insts.len();
                    self.go_back_to(header);
                    break;
                }
            }
        }
    }

    fn walk_block(&mut self, loops: &mut [LoopState]) {
        let function = self.function;
        let innermost = function.loops_around(self.block).next();
        let begun = innermost.filter(|&id| function.loops[id].blocks.start == self.block);
        let around = if let Some(id) = begun { function.loops[id].parent } else { innermost };
        self.promised = around.map_or(self.hints.demanded, |id| loops[id].promised);
        self.enter(begun.is_some(), begun.and_then(|id| loops[id].model));
        if let Some(id) = begun {
            self.promised |= function.params(self.block).iter().filter_map(|&param| self.file.home(param)).collect();
            loops[id].promised = self.promised;
        }
        self.body();
    }

    /// Forgets what the walk has decided from the start of a block on.
    fn go_back_to(&mut self, block: usize) {
        let start = self.function.blocks[block].insts.start;
        self.out.moves.truncate(self.out.moves.partition_point(|step| step.at.inst().0 < start));
        self.exchanged.truncate(self.exchanged.partition_point(|&position| position < start));
        self.block = block;
    }

    pub fn at_start(&self, block: usize) -> &[Held] {
        &self.records[indices(&self.boundaries[block].start)]
    }

    pub fn at_end(&self, block: usize) -> &[Held] {
        &self.records[indices(&self.boundaries[block].end)]
    }

    /// Notes what the registers hold now.
    fn record(&mut self) -> Range<u32> {
        let start = self.records.len() as u32;
        self.records.extend(self.file.all());
        start..self.records.len() as u32
    }

    /// A hot latch that would have to load or move what does not change in its loop, or load or store a parameter.
    fn unsettled_latch(&self, header: usize) -> Option<usize> {
        let latch = self.function.latches(header).rfind(|&latch| !self.function.blocks[latch].is_cold)?;
        let invariants = |held: &'_ [Held]| {
            let held = held.iter().filter(|held| self.liveness.is_alive_into(header, held.value));
            held.map(|held| (held.value, held.register)).collect::<Vec<_>>()
        };
        let (before, after) = (self.at_start(header), self.at_end(latch));
        let mut carried = self.function.params(header).iter().zip(self.function.args(latch));
        let is_settled = invariants(before) == invariants(after)
            && carried.all(|(&param, &arg)| {
                self.liveness.is_made_in_place(arg) || find(before, param).is_some() == find(after, arg).is_some()
            });
        (!is_settled).then_some(latch)
    }

    /// Sets up the registers from a predecessor: the `latch` if there is one, or else the hottest earlier one.
    fn enter(&mut self, is_header: bool, latch: Option<usize>) {
        let (function, block) = (self.function, self.block);
        self.position = function.blocks[block].insts.start;
        self.locked = RegisterSet::NONE;
        self.file.clear();
        let earlier =
            || function.blocks[block].predecessors.iter().map(|from| from.index()).filter(|&from| from < block);
        let hottest = || earlier().reduce(|a, b| if self.heat(b) > self.heat(a) { b } else { a });
        let Some(model) = latch.or_else(hottest) else { return };
        // A loop's first walk fetches what it can, and its second goes by the latch alone.
        let ways: SmallVec<[usize; 4]> = if is_header { smallvec![model] } else { earlier().collect() };
        for index in indices(&self.boundaries[model].end) {
            let held = self.records[index];
            let arrival = || match ways[..] {
                [_] => Some(self.is_saved(&held)),
                _ => self.arrives_in_register(&ways, |_| held.value),
            };
            if self.liveness.is_alive_into(block, held.value)
                && let Some(is_saved) = arrival()
            {
                self.file.put(Held { is_saved, ..held });
            }
        }
        if !function.params(block).is_empty() {
            self.place_params(model, &ways, is_header, is_header && latch.is_none());
        }
        if is_header {
            for &param in function.params(block) {
                if let Some(home) = self.file.home(param) {
                    self.hints.settle(param, home);
                }
            }
        }
    }

    fn heat(&self, block: usize) -> (bool, f32) {
        (!self.function.blocks[block].is_cold, self.function.blocks[block].frequency)
    }

    /// If it is worth loading a value on those ways into a block that have it only in memory: whether all of them do
    /// have it in memory. `passed` gives the value that comes from each.
    fn arrives_in_register(&self, ways: &[usize], passed: impl Fn(usize) -> VReg) -> Option<bool> {
        let (mut balance, mut is_saved) = (0.0, true);
        for &way in ways {
            let (data, held) = (&self.function.blocks[way], find(self.at_end(way), passed(way)));
            let is_anywhere = held.is_none() && self.liveness.is_made_in_place(passed(way));
            is_saved &= !is_anywhere && held.is_none_or(|held| self.is_saved(held));
            balance += match held {
                Some(_) => data.frequency,
                None if data.is_cold || is_anywhere => 0.0,
                None => -RELOAD_WEIGHT * data.frequency,
            };
        }
        (balance >= 0.0).then_some(is_saved)
    }

    /// A parameter stays where its argument from `model` is, if it can. `wants_all` fetches those in slots too.
    fn place_params(&mut self, model: usize, ways: &[usize], is_header: bool, wants_all: bool) {
        let (function, mut homeless) = (self.function, Vec::new());
        for (index, &value) in function.params(self.block).iter().enumerate() {
            let passed = |way| function.args(way)[index];
            let arrival = self.arrives_in_register(ways, passed);
            if !self.liveness.lifetime(value).is_used() || arrival.is_none() && !wants_all {
                continue;
            }
            let is_saved =
                !is_header && arrival == Some(true) && ways.iter().all(|&way| self.share_slot(passed(way), value));
            let held = |&way: &usize| find(self.at_end(way), passed(way)).map(|held| held.register);
            let is_anywhere = self.liveness.is_made_in_place(passed(model));
            let there = if is_anywhere { ways.iter().find_map(held) } else { held(&model) };
            let choices = [self.hints.of(value).filter(|_| there.is_some() && !wants_all), there];
            match choices.into_iter().flatten().find(|&register| !self.file.occupied.contains(register)) {
                Some(register) => self.file.put(Held { value, register, is_saved }),
                None if there.is_some() || is_anywhere || wants_all => homeless.push(value),
                None => {}
            }
        }
        for value in homeless {
            let register = self.free_register(value, RegisterSet::NONE, RegisterSet::NONE).or_else(|| {
                let victim = self.victim(value);
                (self.spare_time(victim.value) > self.spare_time(value))
                    .then(|| self.file.take(victim.register).register)
            });
            if let Some(register) = register {
                self.file.put(Held { value, register, is_saved: false });
            }
        }
    }

    fn body(&mut self) {
        let data = &self.function.blocks[self.block];
        // Only a jump can lead here with the registers in another order.
        if data.predecessors.first().is_some_and(|from| self.function.blocks[from.index()].successors.len() == 1) {
            self.boundaries[self.block].start = self.record();
        }
        for position in data.insts.clone() {
            self.position = position;
            self.inst();
        }
        self.boundaries[self.block].end = self.record();
    }
}

pub fn find(held: &[Held], value: VReg) -> Option<&Held> {
    held.iter().find(|held| held.value == value)
}

//! The moves that are known only after the walk: those on edges, and spills where values are defined.

use regalloc2::{Allocation, Inst, OperandKind, ProgPoint, RegClass, VReg};
use rustc_hash::FxHashMap;

use super::assignment::{Assignment, Move};
use super::blocks::find;
use super::slots::{Slots, owner, shared_slot, slot_of};
use super::walk::Walk;
use crate::backend::mir::Isa;
use crate::backend::registers::RegisterSet;

/// One of several copies that happen at once, at the end of a block.
#[derive(Clone, Copy)]
struct Transfer {
    block: usize,
    /// The instruction that it comes before.
    position: u32,
    class: RegClass,
    from: Allocation,
    to: Allocation,
}

impl<I: Isa> Walk<'_, I> {
    pub fn finish(mut self) -> Assignment {
        let (mut transfers, mut constants) = (Vec::new(), Vec::new());
        (0..self.function.blocks.len()).for_each(|block| self.transfers(block, &mut transfers, &mut constants));
        let mut moves: Vec<Move> = self.spilled_early.iter().filter_map(|&value| self.early_spill(value)).collect();
        moves.sort_unstable_by_key(|step| (step.at, step.to));
        moves.append(&mut self.out.moves);
        let mut places = std::mem::take(&mut self.out.places);
        constants.iter().for_each(|&(operand, place)| places[operand] = place);

        let ends =
            moves.iter().map(|step| (step.from, step.to)).chain(transfers.iter().map(|step| (step.from, step.to)));
        let spilled: Vec<VReg> = ends
            .flat_map(|(from, to)| [from, to])
            .chain(constants.iter().map(|&(_, place)| place))
            .filter_map(owner)
            .collect();
        let slots = if spilled.is_empty() {
            Slots::default()
        } else {
            Slots::new(self.function, self.liveness, self.webs(), &spilled)
        };
        let mut sequencer = Sequencer { slots, spare: Default::default(), moves, walk: &self };
        let Sequencer { slots, moves, .. } = &mut sequencer;
        moves.iter_mut().for_each(|step| (step.from, step.to) = (slots.resolve(step.from), slots.resolve(step.to)));
        transfers.iter_mut().for_each(|step| (step.from, step.to) = (slots.resolve(step.from), slots.resolve(step.to)));
        transfers.retain(|step| step.from != step.to);
        transfers.chunk_by(|a, b| a.block == b.block).for_each(|edge| sequencer.edge(edge));

        let Sequencer { slots, mut moves, .. } = sequencer;
        moves.sort_by_key(|step| step.at);

        if slots.words > 0 {
            places.iter_mut().for_each(|place| *place = slots.resolve(*place));
        }
        Assignment { places, moves, spill_words: slots.words }
    }

    fn early_spill(&self, value: VReg) -> Option<Move> {
        let lifetime = self.liveness.lifetime(value);
        let (start, inst) = (Inst(lifetime.start()), &self.function.insts[lifetime.start() as usize]);
        let mut operands = self.function.real_operands(inst).iter().zip(self.out.places(inst));
        let defined = operands.find(|(operand, _)| operand.vreg() == value && operand.kind() == OperandKind::Def);
        let (at, from) = match defined {
            Some((_, &place)) => (ProgPoint::after(start), place),
            None => {
                let parameter = find(self.at_start(lifetime.block as usize), value).filter(|held| !held.is_saved)?;
                (ProgPoint::before(start), Allocation::reg(parameter.register))
            }
        };
        Some(Move { at, from, to: slot_of(value) })
    }

    /// What makes the registers at the end of a block those that its only successor begins with. `constants`
    /// gets the operand of each [`Kind::Argument`](crate::backend::mir::Kind::Argument), with its place.
    fn transfers(&self, block: usize, transfers: &mut Vec<Transfer>, constants: &mut Vec<(usize, Allocation)>) {
        let &[target] = &self.function.blocks[block].successors[..] else { return };
        let (target, before) = (target.index(), self.at_end(block));
        let (after, position) = (self.at_start(target), self.function.edge_position(block));
        let place = |held, value| find(held, value).map_or(slot_of(value), |held| Allocation::reg(held.register));
        let mut add = |value: VReg, from, to| {
            if from != to {
                transfers.push(Transfer { block, position, class: value.class(), from, to });
            }
        };
        for (&arg, &param) in self.function.args(block).iter().zip(self.function.params(target)) {
            if !self.liveness.lifetime(param).is_used() {
                continue;
            }
            if self.liveness.is_made_in_place(arg) {
                let inst = &self.function.insts[self.liveness.lifetime(arg).start() as usize];
                constants.push((inst.first_operand as usize, place(after, param)));
            } else {
                let is_there = find(after, param).is_none()
                    && find(before, arg).is_some_and(|held| self.is_saved(held))
                    && self.share_slot(arg, param);
                add(arg, if is_there { slot_of(arg) } else { place(before, arg) }, place(after, param));
            }
        }
        for held in after.iter().filter(|held| self.liveness.is_alive_into(target, held.value)) {
            add(held.value, place(before, held.value), Allocation::reg(held.register));
        }
        for held in before.iter().filter(|held| !self.is_saved(held) && self.liveness.is_alive_into(target, held.value))
        {
            if find(after, held.value).is_none_or(|there| there.is_saved) {
                add(held.value, Allocation::reg(held.register), slot_of(held.value));
            }
        }
    }
}

/// What a slot that belongs to no value is for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Spare {
    BreakCycle,
    BorrowRegister,
}

/// Turns copies that happen at once into moves in a row.
struct Sequencer<'a, I: Isa> {
    walk: &'a Walk<'a, I>,
    slots: Slots<'a>,
    spare: FxHashMap<(RegClass, Spare), Allocation>,
    moves: Vec<Move>,
}

impl<I: Isa> Sequencer<'_, I> {
    fn edge(&mut self, transfers: &[Transfer]) {
        let mut readers = FxHashMap::<Allocation, u32>::default();
        transfers.iter().for_each(|step| *readers.entry(step.from).or_default() += 1);
        let mut writers: FxHashMap<Allocation, Transfer> = transfers.iter().map(|&step| (step.to, step)).collect();
        // A place is written once nothing is left to read it, which may free its source in turn.
        for step in transfers {
            let mut place = step.to;
            while readers.get(&place).is_none_or(|&count| count == 0)
                && let Some(step) = writers.remove(&place)
            {
                self.copy(step, RegisterSet::NONE);
                readers.entry(step.from).and_modify(|count| *count -= 1);
                place = step.from;
            }
        }
        // Only cycles remain.
        for step in transfers {
            let Some(last) = writers.remove(&step.to) else { continue };
            let idle = self.idle_register(last, RegisterSet::NONE);
            let aside = idle.unwrap_or_else(|| self.spare(last.class, Spare::BreakCycle));
            let taken = idle.and_then(Allocation::as_reg).into_iter().collect();
            self.copy(Transfer { to: aside, ..last }, taken);
            let mut place = last.from;
            while let Some(step) = writers.remove(&place) {
                self.copy(step, taken);
                place = step.from;
            }
            self.copy(Transfer { from: aside, ..last }, taken);
        }
    }

    fn spare(&mut self, class: RegClass, purpose: Spare) -> Allocation {
        *self
            .spare
            .entry((class, purpose))
            .or_insert_with(|| shared_slot(self.slots.add(self.walk.function.spill_words(class))))
    }

    fn usable(&self, class: RegClass) -> RegisterSet {
        self.walk.registers.allocatable & RegisterSet::of_class(class)
    }

    /// A register that holds nothing on either side of the edge.
    fn idle_register(&self, step: Transfer, taken: RegisterSet) -> Option<Allocation> {
        let target = self.walk.function.blocks[step.block].successors[0].index();
        let busy: RegisterSet =
            self.walk.at_end(step.block).iter().chain(self.walk.at_start(target)).map(|held| held.register).collect();
        let idle = self.usable(step.class) - busy - taken;
        let choices = [idle - I::CALLEE_SAVED, self.walk.paid_for, idle];
        choices.into_iter().find_map(|choice| (choice & idle).first()).map(Allocation::reg)
    }

    fn copy(&mut self, step: Transfer, taken: RegisterSet) {
        let at = ProgPoint::before(Inst(step.position));
        let Transfer { from, to, class, .. } = step;
        let path: &[_] = if from.is_reg() || to.is_reg() {
            &[(from, to)]
        } else if let Some(idle) = self.idle_register(step, taken) {
            &[(from, idle), (idle, to)]
        } else {
            let borrowed = Allocation::reg(self.usable(class).first().expect("every class has registers"));
            let kept = self.spare(class, Spare::BorrowRegister);
            &[(borrowed, kept), (from, borrowed), (borrowed, to), (kept, borrowed)]
        };
        self.moves.extend(path.iter().map(|&(from, to)| Move { at, from, to }));
    }
}

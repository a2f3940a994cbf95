//! A function's stack frame, and the code that makes and leaves it.
//!
//! From the stack pointer up it holds the spill slots, the local regions and the saved registers. It is made only on
//! the paths that need it (shrink-wrapping), so an early exit pays nothing for the rest of its function.

use std::collections::BTreeSet;

use regalloc2::{Allocation, PReg};

use super::assembler::{Assembler, Encode};
use crate::backend::allocate::Assignment;
use crate::backend::mir::{Function, Isa, Kind, indices};
use crate::backend::registers::{RegisterSet, STACK_ALIGNMENT};
use crate::code::Unwind;
use crate::target::OptLevel;

const PAGE: i32 = 4096;
/// A frame that would be made in more places than this is made once, before they part.
const MAX_PROLOGUES: usize = 2;

/// The part of a target's prologue and epilogue that is its own. Both tell the unwinder of every step.
pub trait Prologue: Encode {
    /// Whether a return address is signed while it is in memory, so that an overwritten one is refused.
    const SIGNS_RETURNS: bool = false;

    /// Moves the stack pointer past the [`saved`](Frame::saved) registers, and stores each at its
    /// [place](Frame::saved_at). With an [`alignment`](Frame::alignment), it then makes the frame pointer point to its
    /// own place, and rounds the stack pointer down.
    fn save_registers(asm: &mut Assembler<Self>, frame: &Frame);

    /// The reverse. With an alignment, the stack pointer is still at the bottom of the frame.
    fn restore_registers(asm: &mut Assembler<Self>, frame: &Frame);

    /// Signs the return address in its register, or checks it. The stack pointer is the same for both.
    fn sign_return(_: &mut Assembler<Self>, _is_signed: bool) {}
}

pub struct Frame {
    /// From the top down.
    pub saved: Vec<PReg>,
    /// What the stack pointer is rounded down to a multiple of, for vectors that are wider than the stack is aligned.
    pub alignment: Option<i32>,
    /// Offset 0 of the local regions, from the stack pointer.
    pub(super) locals: i32,
    /// Room for a fault's way out to keep a word, if anything lies at an offset from the stack pointer. Moving that
    /// pointer instead would mislead a debugger.
    pub(super) spare: Option<i32>,
    /// The bytes that the call pushed.
    pushed: i32,
    /// The bytes of the saved registers, and of all that is below those.
    pub save_area: i32,
    area: i32,
    state: PReg,
    /// Whether each block runs with the frame.
    pub(super) is_framed: Vec<bool>,
    /// Whether each block begins by making it.
    pub(super) is_made_in: Vec<bool>,
}

/// What a function's instructions ask of its frame.
struct Needs {
    used: RegisterSet,
    has_calls: bool,
    /// By block.
    is_framed: Vec<bool>,
}

impl Needs {
    fn of<I: Isa>(function: &Function<I>, assignment: &Assignment, level: OptLevel) -> Needs {
        let (mut used, mut has_calls) = (RegisterSet::of(function.state), false);
        let mut is_framed =
            vec![level == OptLevel::O0 || function.state != I::CONVENTION.state_argument(); function.blocks.len()];
        let mut moves = assignment.moves.iter().peekable();
        for (block, is_framed) in function.blocks.iter().zip(&mut is_framed) {
            let mut touched = RegisterSet::NONE;
            let mut note = |place: Allocation| match place.as_reg() {
                Some(register) => touched |= RegisterSet::of(register),
                None => *is_framed |= place.is_stack(),
            };
            while let Some(step) = moves.next_if(|step| step.at.inst().0 < block.insts.end) {
                [step.from, step.to].into_iter().for_each(&mut note);
            }
            let insts = &function.insts[indices(&block.insts)];
            insts.iter().flat_map(|inst| assignment.places(inst)).copied().for_each(note);
            *is_framed |= !(touched & I::CALLEE_SAVED).is_empty();
            used |= touched;
            let calls = insts.iter().any(|inst| matches!(inst.kind, Kind::Call(_)));
            has_calls |= calls;
            *is_framed |= calls || block.uses_locals;
        }
        Needs { used, has_calls, is_framed }
    }
}

impl Frame {
    pub(super) fn new<I: Isa>(
        function: &Function<I>,
        assignment: &Assignment,
        tails: &[bool],
        level: OptLevel,
    ) -> Frame {
        let Needs { used, has_calls, mut is_framed } = Needs::of(function, assignment, level);
        close(function, tails, &mut is_framed);
        let mut is_made_in = entrances(function, &is_framed);
        let makers = || (0..is_made_in.len()).filter(|&block| is_made_in[block]);
        if makers().count() > MAX_PROLOGUES {
            is_framed[common_dominator(function, makers())] = true;
            close(function, tails, &mut is_framed);
            is_made_in = entrances(function, &is_framed);
        }

        let (convention, slots) = (I::CONVENTION, 8 * assignment.spill_words);
        let is_aligned = function.widest > STACK_ALIGNMENT && (function.has_wide_locals || slots >= function.widest);
        let unit = if is_aligned { function.widest } else { STACK_ALIGNMENT };
        // An unwinder checks a signed return address against the caller's stack pointer, which a trap's stub has left.
        let traps = |block: usize| function.insts_of(block).any(|(_, inst)| matches!(inst.kind, Kind::Trap(_)));
        let needs_link = |_: &PReg| has_calls || (0..is_framed.len()).any(|block| is_framed[block] && traps(block));
        let saved: Vec<PReg> = (is_aligned.then_some(convention.frame_pointer).into_iter())
            .chain(convention.link.filter(needs_link))
            .chain(convention.callee_saved.iter().copied().filter(|&register| used.contains(register)))
            .collect();
        let (pushed, save_area) =
            (convention.pushed_by_call(), (8 * saved.len() as u32).next_multiple_of(convention.save_alignment));
        let first_local = function.locals.start / unit * unit;
        let locals = slots.next_multiple_of(unit) as i32 - first_local as i32;
        let end = if function.locals.is_empty() { slots } else { function.locals.end.wrapping_add_signed(locals) };
        let spare = (end > 0).then_some(end.next_multiple_of(8) as i32);
        let least = spare.map_or(0, |spare| spare as u32 + 16);
        let area = if is_aligned {
            least.next_multiple_of(unit)
        } else if least > 0 || has_calls {
            (pushed + save_area + least).next_multiple_of(unit) - pushed - save_area
        } else {
            0
        };
        let [pushed, save_area, area] = [pushed, save_area, area].map(|bytes| bytes as i32);
        let (alignment, state) = (is_aligned.then_some(unit as i32), function.state);
        Frame { saved, alignment, locals, spare, pushed, save_area, area, state, is_framed, is_made_in }
    }

    /// Where a saved register is, from the caller's stack pointer.
    pub fn saved_at(&self, index: usize) -> i32 {
        -self.pushed - 8 * (index as i32 + 1)
    }

    pub(super) fn saves_link<I: Isa>(&self) -> bool {
        I::CONVENTION.link.is_some_and(|link| self.saved.contains(&link))
    }

    /// Whether a jump comes without the frame to a block that expects it. It must get its own copy of that block.
    pub(super) fn is_skipped(&self, from: usize, to: usize) -> bool {
        !self.is_framed[from] && self.is_framed[to] && !self.is_made_in[to]
    }

    /// How far the stack pointer is below the caller's, unless it has been rounded down.
    pub(super) fn depth(&self, is_framed: bool) -> i32 {
        self.pushed + if is_framed { self.save_area + self.area } else { 0 }
    }

    /// How far the stack pointer is below one that would be aligned for a call.
    pub(super) fn misalignment(&self, is_framed: bool) -> i32 {
        if is_framed && self.alignment.is_some() { 0 } else { self.depth(is_framed) % STACK_ALIGNMENT as i32 }
    }

    pub(super) fn stack_size(&self) -> u32 {
        (self.depth(true) + self.alignment.unwrap_or(0)) as u32
    }

    /// Notes that the stack pointer is `extra` bytes below its usual place.
    pub(super) fn describe_depth<I: Encode>(&self, asm: &mut Assembler<I>, is_framed: bool, extra: i32) {
        if !is_framed || self.alignment.is_none() {
            asm.describe_stack_pointer(self.depth(is_framed) + extra);
        }
    }

    /// Describes the stack anew, for code that follows other code with or without the frame.
    pub(super) fn describe<I: Prologue>(&self, asm: &mut Assembler<I>, is_framed: bool) {
        self.describe_depth(asm, is_framed, 0);
        if is_framed && self.alignment.is_some() {
            asm.unwind(Unwind::FrameAddress(I::dwarf_number(I::CONVENTION.frame_pointer), -self.saved_at(0)));
        }
        for (index, register) in self.saved.iter().copied().map(I::dwarf_number).enumerate() {
            asm.unwind(if is_framed {
                Unwind::Saved(register, self.saved_at(index))
            } else {
                Unwind::Restored(register)
            });
        }
        if I::SIGNS_RETURNS && self.saves_link::<I>() {
            asm.unwind(Unwind::ReturnSigned(is_framed));
        }
    }

    pub(super) fn enter<I: Prologue>(&self, asm: &mut Assembler<I>) {
        let (stack, argument) = (I::CONVENTION.stack_pointer, I::CONVENTION.state_argument());
        if self.saves_link::<I>() {
            I::sign_return(asm, true);
        }
        I::save_registers(asm, self);
        // Touching every page keeps a large frame from leaping over the stack's guard.
        let step = PAGE - self.alignment.unwrap_or(0);
        let mut rest = self.area;
        while rest > 0 {
            I::add_immediate(asm, stack, stack, -rest.min(step));
            self.describe_depth(asm, true, rest.min(step) - rest);
            if rest >= step {
                I::store(asm, argument, (stack, 0), 8);
            }
            rest -= step;
        }
        asm.copy(self.state, argument);
    }

    /// Takes the frame down, and then `depart`s.
    pub(super) fn leave<I: Prologue>(
        &self,
        asm: &mut Assembler<I>,
        is_framed: bool,
        depart: impl FnOnce(&mut Assembler<I>),
    ) {
        if self.depth(is_framed) == self.pushed {
            return depart(asm);
        }
        asm.unwind(Unwind::RememberState);
        if self.alignment.is_none() && self.area > 0 {
            let stack = I::CONVENTION.stack_pointer;
            I::add_immediate(asm, stack, stack, self.area);
            self.describe_depth(asm, true, -self.area);
        }
        I::restore_registers(asm, self);
        if self.saves_link::<I>() {
            I::sign_return(asm, false);
        }
        depart(asm);
        asm.unwind(Unwind::RestoreState);
    }
}

/// For each block, whether it is the first on its paths to have the frame.
fn entrances<I: Isa>(function: &Function<I>, is_framed: &[bool]) -> Vec<bool> {
    let blocks = function.blocks.iter().zip(is_framed);
    blocks.map(|(block, &own)| own && block.predecessors.iter().all(|from| !is_framed[from.index()])).collect()
}

/// The last block that every path to any of these passes.
fn common_dominator<I: Isa>(function: &Function<I>, blocks: impl Iterator<Item = usize>) -> usize {
    let mut frontier: BTreeSet<usize> = blocks.collect();
    while let Some(last) = frontier.pop_last() {
        if frontier.is_empty() {
            return last;
        }
        frontier.extend(function.blocks[last].predecessors.iter().map(|from| from.index()).filter(|&from| from < last));
    }
    0
}

/// Frames more blocks, until the frame lasts to the end once it is made, and is made for all ways into a block or for
/// none. A short return that does not use the frame is the exception, since it can be copied.
fn close<I: Isa>(function: &Function<I>, tails: &[bool], is_framed: &mut [bool]) {
    if is_framed[0] {
        return is_framed.fill(true);
    }
    let mut pending: Vec<usize> = (0..is_framed.len()).filter(|&block| is_framed[block]).collect();
    let mut has_framed_way_in = vec![false; is_framed.len()];
    while let Some(block) = pending.pop() {
        for &successor in &function.blocks[block].successors {
            if std::mem::replace(&mut has_framed_way_in[successor.index()], true) {
                continue;
            }
            let data = &function.blocks[successor.index()];
            let is_copied = tails[successor.index()] && data.successors.is_empty() && !is_framed[successor.index()];
            for other in data.predecessors.iter().filter(|_| !is_copied).chain([&successor]) {
                if !std::mem::replace(&mut is_framed[other.index()], true) {
                    pending.push(other.index());
                }
            }
        }
    }
}

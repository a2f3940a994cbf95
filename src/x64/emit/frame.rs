//! A function's stack frame, and the code that makes and leaves it.
//!
//! From `rsp` up it holds the spill slots, the local regions and the saved registers. It is made only on the paths that
//! need it, so an early exit pays nothing for the rest of its function.

use regalloc2::{Allocation, PReg, SpillSlot};

use super::assembler::Assembler;
use super::moves::at;
use crate::code::Unwind;
use crate::target::OptLevel;
use crate::x64::allocate::{Assignment, RegisterSet};
use crate::x64::isa::integer::{Alu, LEA};
use crate::x64::isa::register::{CALLEE_SAVED, RBP, RDI, RSP, dwarf_number};
use crate::x64::isa::{Base, Memory, Rm, Size};
use crate::x64::mir::{Function, Kind, indices};

const PAGE: i32 = 4096;

pub struct Frame {
    /// In the order of their pushes.
    saved: Vec<PReg>,
    /// The bytes below those.
    area: i32,
    /// Where `rsp` is rounded down to a multiple of this, `rbp` keeps track of the caller's frame.
    alignment: Option<i32>,
    /// Offset 0 of the local regions, from `rsp`.
    pub locals: i32,
    /// A word of the area for a fault's way out, if there is an area.
    pub spare: Option<i32>,
    state: PReg,
    /// Whether each block runs with the frame.
    pub is_framed: Vec<bool>,
    /// Whether each block begins by making it.
    pub is_made_in: Vec<bool>,
}

/// What a function's instructions ask of its frame.
struct Needs {
    used: RegisterSet,
    has_calls: bool,
    /// By block.
    is_framed: Vec<bool>,
}

impl Needs {
    fn of(function: &Function, assignment: &Assignment, level: OptLevel) -> Needs {
        let (mut used, mut has_calls) = (RegisterSet::of(function.state), false);
        let mut is_framed = vec![level == OptLevel::O0 || function.state != RDI; function.blocks.len()];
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
            *is_framed |= !(touched & RegisterSet::CALLEE_SAVED).is_empty();
            used |= touched;
            for inst in insts {
                let calls = matches!(inst.kind, Kind::Call(_));
                has_calls |= calls;
                *is_framed |= calls || matches!(inst.instruction.rm, Rm::Memory(Memory { base: Base::Frame, .. }));
            }
        }
        Needs { used, has_calls, is_framed }
    }
}

impl Frame {
    pub fn new(function: &Function, assignment: &Assignment, tails: &[bool], level: OptLevel) -> Frame {
        let Needs { used, has_calls, mut is_framed } = Needs::of(function, assignment, level);
        close(function, tails, &mut is_framed);
        let is_made_in = function.blocks.iter().zip(&is_framed);
        let is_made_in = is_made_in
            .map(|(block, &own)| own && block.predecessors.iter().all(|from| !is_framed[from.index()]))
            .collect();

        let slots = 8 * assignment.spill_words as i32;
        let is_aligned = function.is_wide() && (function.has_wide_locals || slots >= function.widest.bytes() as i32);
        let alignment = is_aligned.then_some(function.widest.bytes() as i32);
        let unit = alignment.unwrap_or(16) as u32;
        let saved: Vec<PReg> = (is_aligned.then_some(RBP).into_iter())
            .chain(CALLEE_SAVED.into_iter().filter(|&register| used.contains(register)))
            .collect();
        let first_local = function.locals.start / unit * unit;
        let locals = (slots as u32).next_multiple_of(unit) as i32 - first_local as i32;
        let end =
            if function.locals.is_empty() { slots } else { locals + function.locals.end.next_multiple_of(8) as i32 };
        let spare = (end > 0).then_some(end);
        let least = spare.map_or(0, |spare| spare as u32 + 8);
        let area = match alignment {
            Some(_) => least.next_multiple_of(unit),
            None if least > 0 || has_calls => {
                let pushed = 8 + 8 * saved.len() as u32;
                (pushed + least).next_multiple_of(16) - pushed
            }
            None => 0,
        };
        Frame { saved, area: area as i32, alignment, locals, spare, state: function.state, is_framed, is_made_in }
    }

    /// Whether a jump comes without the frame to a block that expects it. It must get its own copy of that block.
    pub fn is_skipped(&self, from: usize, to: usize) -> bool {
        !self.is_framed[from] && self.is_framed[to] && !self.is_made_in[to]
    }

    pub fn slot(&self, slot: SpillSlot) -> Memory<PReg> {
        at(RSP, 8 * slot.index() as i32)
    }

    /// How far `rsp` is below the caller's, return address included, unless the frame is aligned.
    pub fn depth(&self, is_framed: bool) -> i32 {
        8 + if is_framed { 8 * self.saved.len() as i32 + self.area } else { 0 }
    }

    pub fn stack_size(&self) -> u32 {
        (self.depth(true) + self.alignment.unwrap_or(0)) as u32
    }

    /// Notes that `rsp` is `extra` bytes below its usual place.
    pub fn describe_depth(&self, asm: &mut Assembler, is_framed: bool, extra: i32) {
        if !is_framed || self.alignment.is_none() {
            asm.unwind(Unwind::FrameAddress(dwarf_number(RSP), self.depth(is_framed) + extra));
        }
    }

    fn saved_at(index: usize) -> i32 {
        -16 - 8 * index as i32
    }

    /// Describes the stack anew, for code that follows other code with or without the frame.
    pub fn describe(&self, asm: &mut Assembler, is_framed: bool) {
        self.describe_depth(asm, is_framed, 0);
        if is_framed && self.alignment.is_some() {
            asm.unwind(Unwind::FrameAddress(dwarf_number(RBP), 16));
        }
        for (index, register) in self.saved.iter().copied().map(dwarf_number).enumerate() {
            asm.unwind(if is_framed {
                Unwind::Saved(register, Self::saved_at(index))
            } else {
                Unwind::Restored(register)
            });
        }
    }

    pub fn enter(&self, asm: &mut Assembler) {
        let mut depth = 8;
        let mut descend = |asm: &mut Assembler, bytes| {
            depth += bytes;
            if self.alignment.is_none() || depth == 16 {
                asm.unwind(Unwind::FrameAddress(dwarf_number(RSP), depth));
            }
        };
        for (index, &register) in self.saved.iter().enumerate() {
            asm.push(register);
            descend(asm, 8);
            asm.unwind(Unwind::Saved(dwarf_number(register), Self::saved_at(index)));
            if self.alignment.is_some() && register == RBP {
                asm.copy(RBP, RSP, Size::Qword);
                asm.unwind(Unwind::FrameAddress(dwarf_number(RBP), 16));
            }
        }
        if let Some(alignment) = self.alignment {
            asm.adjust_stack(Alu::And, -alignment);
        }
        // Touching every page keeps a large frame from leaping over the stack's guard.
        let step = PAGE - self.alignment.unwrap_or(0);
        let mut rest = self.area;
        while rest > 0 {
            asm.adjust_stack(Alu::Sub, rest.min(step));
            descend(asm, rest.min(step));
            if rest >= step {
                asm.unary(Alu::Or.immediate().at(Size::Dword), at(RSP, 0));
            }
            rest -= step;
        }
        asm.copy(self.state, RDI, Size::Qword);
    }

    /// Takes the frame down, and then `depart`s.
    pub fn leave(&self, asm: &mut Assembler, is_framed: bool, depart: impl FnOnce(&mut Assembler)) {
        if !is_framed || self.depth(true) == 8 {
            return depart(asm);
        }
        asm.unwind(Unwind::RememberState);
        let mut depth = 8 + 8 * self.saved.len() as i32;
        if self.alignment.is_some() {
            asm.binary(LEA.at(Size::Qword), RSP, at(RBP, 16 - depth));
        } else if self.area > 0 {
            asm.adjust_stack(Alu::Add, self.area);
        }
        asm.unwind(Unwind::FrameAddress(dwarf_number(RSP), depth));
        for &register in self.saved.iter().rev() {
            asm.pop(register);
            depth -= 8;
            asm.unwind(Unwind::FrameAddress(dwarf_number(RSP), depth));
            asm.unwind(Unwind::Restored(dwarf_number(register)));
        }
        depart(asm);
        asm.unwind(Unwind::RestoreState);
    }
}

/// Frames more blocks, until the frame lasts to the end once it is made, and is made for all ways into a block or for
/// none. A short return that does not use the frame is the exception, since it can be copied.
fn close(function: &Function, tails: &[bool], is_framed: &mut [bool]) {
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

//! What the code of blocks and that of faults both write with: the assembler, the rows, and the state of the frame.

use regalloc2::{Allocation, PReg};

use super::assembler::{Assembler, Operands};
use super::cells::Trail;
use super::frame::{Frame, Prologue};
use crate::backend::allocate::Assignment;
use crate::backend::mir::{self, Inst, Site};
use crate::code::Row;
use crate::l0::{self, Origin, Value};

pub struct Writer<'a, I: Prologue> {
    pub core: &'a l0::Core,
    pub source: &'a l0::Function,
    pub function: &'a mir::Function<I>,
    pub assignment: &'a Assignment,
    pub frame: &'a Frame,
    pub asm: Assembler<I>,
    /// Only if there are cells to follow.
    pub trail: Option<Trail>,
    /// Whether the code now being written runs with the frame.
    pub is_framed: bool,
}

impl<'a, I: Prologue> Writer<'a, I> {
    pub fn assume_frame(&mut self, is_framed: bool) {
        if std::mem::replace(&mut self.is_framed, is_framed) != is_framed {
            self.frame.describe(&mut self.asm, is_framed);
        }
    }

    pub fn row_for(&mut self, site: Site, is_fault_stub: bool) {
        let value = if let Site::Value(value) = site { Some(value) } else { None };
        self.row(site.origin(self.source), value, is_fault_stub);
    }

    /// Begins a row, in place of one that got no code.
    pub fn row(&mut self, origin: Origin, value: Option<Value>, is_fault_stub: bool) {
        let (offset, rows) = (self.asm.offset(), &mut self.asm.code.rows);
        rows.pop_if(|last| last.offset == offset);
        let row = Row { offset, origin, value, is_fault_stub };
        if rows.last().is_none_or(|last| Row { offset, ..*last } != row) {
            rows.push(row);
        }
    }

    pub fn operands(&self, inst: &Inst<I>) -> Operands<'a> {
        Operands { places: self.assignment.places(inst), state: self.function.state, locals: self.frame.locals }
    }

    /// Makes one of the allocator's moves.
    pub fn transfer(&mut self, from: Allocation, to: Allocation) {
        let (asm, stack) = (&mut self.asm, I::CONVENTION.stack_pointer);
        let size = |register: PReg| 8 * self.function.spill_words(register.class());
        match (from.as_reg(), to.as_reg(), from.as_stack().or(to.as_stack()).map(Operands::slot_offset)) {
            (Some(from), Some(to), _) => I::copy(asm, to, from),
            (Some(from), _, Some(slot)) => I::store(asm, from, (stack, slot), size(from)),
            (_, Some(to), Some(slot)) => I::load(asm, to, (stack, slot), size(to)),
            _ => unreachable!("the allocator moves nothing from memory to memory"),
        }
    }

    pub fn ret(&mut self) {
        self.frame.leave(&mut self.asm, self.is_framed, I::ret);
    }
}

//! Saves and restores registers, and rounds the stack pointer down for wide vectors.

use super::moves::{Assembler, at};
use crate::backend::emit::{Frame, Prologue};
use crate::backend::mir::Isa;
use crate::code::Unwind;
use crate::x64::isa::Size;
use crate::x64::isa::integer::{Alu, LEA};
use crate::x64::isa::register::{RBP, RSP};
use crate::x64::machine::X64;

impl Prologue for X64 {
    fn save_registers(asm: &mut Assembler, frame: &Frame) {
        for (index, &register) in frame.saved.iter().enumerate() {
            let at = frame.saved_at(index);
            asm.push(register);
            if frame.alignment.is_none() || register == RBP {
                asm.describe_stack_pointer(-at);
            }
            asm.unwind(Unwind::Saved(X64::dwarf_number(register), at));
            if frame.alignment.is_some() && register == RBP {
                asm.copy(RBP, RSP);
                asm.unwind(Unwind::FrameAddress(X64::dwarf_number(RBP), -at));
            }
        }
        if let Some(alignment) = frame.alignment {
            asm.unary(Alu::And.immediate().at(Size::Qword).imm(-alignment), RSP);
        }
    }

    fn restore_registers(asm: &mut Assembler, frame: &Frame) {
        if frame.alignment.is_some() {
            let last = frame.saved_at(frame.saved.len() - 1);
            asm.binary(LEA.at(Size::Qword), RSP, at(RBP, last - frame.saved_at(0)));
            asm.describe_stack_pointer(-last);
        }
        for (index, &register) in frame.saved.iter().enumerate().rev() {
            asm.pop(register);
            asm.describe_stack_pointer(-frame.saved_at(index) - 8);
            asm.unwind(Unwind::Restored(X64::dwarf_number(register)));
        }
    }
}

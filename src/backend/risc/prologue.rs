//! Saves and restores registers with plain stores and loads, and guards the return address on its way through memory.

use super::encode::RiscEncode;
use crate::backend::emit::{Assembler, Encode, Frame, Prologue};
use crate::code::Unwind;

impl<I: RiscEncode> Prologue for I {
    const SIGNS_RETURNS: bool = I::RETURN_SIGNING.is_some();

    fn save_registers(asm: &mut Assembler<I>, frame: &Frame) {
        let stack = I::CONVENTION.stack_pointer;
        if frame.saved.is_empty() {
            return;
        }
        I::add_immediate(asm, stack, stack, -frame.save_area);
        asm.describe_stack_pointer(frame.save_area);
        for (index, &register) in frame.saved.iter().enumerate() {
            I::store(asm, register, (stack, frame.save_area + frame.saved_at(index)), 8);
        }
        for (index, &register) in frame.saved.iter().enumerate() {
            asm.unwind(Unwind::Saved(I::dwarf_number(register), frame.saved_at(index)));
        }
    }

    fn restore_registers(asm: &mut Assembler<I>, frame: &Frame) {
        let stack = I::CONVENTION.stack_pointer;
        if frame.saved.is_empty() {
            return;
        }
        for (index, &register) in frame.saved.iter().enumerate() {
            I::load(asm, register, (stack, frame.save_area + frame.saved_at(index)), 8);
        }
        I::add_immediate(asm, stack, stack, frame.save_area);
        asm.describe_stack_pointer(0);
        frame.saved.iter().for_each(|&register| asm.unwind(Unwind::Restored(I::dwarf_number(register))));
    }

    fn sign_return(asm: &mut Assembler<I>, is_signed: bool) {
        if let Some([sign, check]) = I::RETURN_SIGNING {
            asm.put_word(if is_signed { sign } else { check });
            asm.unwind(Unwind::ReturnSigned(is_signed));
        }
    }
}

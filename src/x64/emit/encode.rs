//! The bytes of selected instructions, and of the jumps, moves and calls that the shared back end asks for.

use regalloc2::PReg;

use super::moves::{Assembler, at};
use super::support;
use crate::backend::emit::{Destination, Encode, Jump, Operands};
use crate::backend::mir::OperandIndex;
use crate::code::{self, Support, Symbol};
use crate::x64::isa::integer::{Alu, CDQ, LEA, MOV, MOV_STORE, MOV_STORE_IMMEDIATE, RET, TEST};
use crate::x64::isa::register::{GENERAL, MASK, RAX, RDX, RSP, VECTOR};
use crate::x64::isa::vector::{KMOV, KMOV_STORE, MOVAPS, vector_load, vector_store};
use crate::x64::isa::{self, Base, Condition, Instruction, Memory, Rm, Size};
use crate::x64::machine::{Form, Template, X64};

/// Sizes. A call is as long as a near jump.
const SHORT_JUMP: u32 = 2;
const NEAR_JUMP: u32 = 5;
const NEAR_BRANCH: u32 = 6;

/// Opcodes. A branch's also holds its condition.
const CALL: u8 = 0xE8;
const JMP: u8 = 0xE9;
const JMP_SHORT: u8 = 0xEB;
const JCC: u8 = 0x80;
const JCC_SHORT: u8 = 0x70;
/// These go by way of a word whose distance follows.
const CALL_INDIRECT: [u8; 2] = [0xFF, 0x15];
const JMP_INDIRECT: [u8; 2] = [0xFF, 0x25];

impl Encode for X64 {
    const ALIGNS_LOOPS: bool = true;

    fn instruction(asm: &mut Assembler, template: &Template, operands: Operands) {
        let instruction = || allocated(&template.instruction, operands);
        match template.form {
            Form::Plain | Form::Compare | Form::ZeroTest | Form::Sum { keeps_flags: true } => asm.put(instruction()),
            Form::Sum { keeps_flags: false } => asm.put(as_addition(instruction())),
            Form::Constant { bytes: [0, 0, 0, 0, 0, 0, 0, 0], keeps_flags: false } => asm.clear(operands.register(0)),
            Form::Constant { bytes, .. } => asm.constant(operands.register(0), u64::from_le_bytes(bytes)),
            Form::Repeat => {
                let (store, again) = (instruction(), asm.label());
                asm.bind(again);
                asm.put(store);
                let width = store.operation.size.bytes() as i32;
                asm.unary(Alu::Add.immediate().at(Size::Qword).imm(width), operands.register(0));
                asm.branch(Condition::NOT_EQUAL, again);
            }
            Form::Divide { is_signed } => {
                if is_signed {
                    asm.unary(CDQ.at(template.instruction.operation.size), Rm::None);
                } else {
                    asm.clear(RDX);
                }
                asm.put(instruction());
            }
            Form::CpuLevel => {
                let (word, known) = (Memory::at(Base::Symbol(Symbol::CpuLevel), 0), asm.label());
                let result = operands.register(0);
                asm.binary(MOV.at(Size::Dword), result, word);
                asm.binary(TEST.at(Size::Dword), result, result);
                asm.branch(Condition::NOT_EQUAL, known);
                asm.call(Symbol::Support(Support::DetectCpu), 0);
                asm.binary(MOV.at(Size::Dword), result, word);
                asm.bind(known);
            }
        }
    }

    fn jump_size(jump: Jump<X64>, distance: i64) -> u32 {
        match jump {
            Jump::Call => NEAR_JUMP,
            _ if (i64::from(SHORT_JUMP) - 128..128).contains(&distance) => SHORT_JUMP,
            Jump::Always => NEAR_JUMP,
            Jump::If(..) => NEAR_BRANCH,
        }
    }

    fn put_jump(bytes: &mut Vec<u8>, jump: Jump<X64>, size: u32, distance: i64) {
        let [a, b, c, d] = (distance as i32 - size as i32).to_le_bytes();
        match (jump, size) {
            (Jump::Always, SHORT_JUMP) => bytes.extend([JMP_SHORT, a]),
            (Jump::If(condition, _), SHORT_JUMP) => bytes.extend([JCC_SHORT | condition.number(), a]),
            (Jump::Always, _) => bytes.extend([JMP, a, b, c, d]),
            (Jump::If(condition, _), _) => bytes.extend([0x0F, JCC | condition.number(), a, b, c, d]),
            (Jump::Call, _) => bytes.extend([CALL, a, b, c, d]),
        }
    }

    fn pad(bytes: &mut Vec<u8>, size: u32) {
        isa::pad(bytes, size as usize);
    }

    fn copy(asm: &mut Assembler, to: PReg, from: PReg) {
        let operation = match to.class() {
            GENERAL => MOV.at(Size::Qword),
            VECTOR => MOVAPS.at(Size::of(asm.widest).max(Size::Xmm)),
            MASK => KMOV.at(Size::Dword),
        };
        asm.binary(operation, to, from);
    }

    fn load(asm: &mut Assembler, to: PReg, (base, offset): (PReg, i32), size: u32) {
        let operation = match to.class() {
            GENERAL => MOV.at(Size::of(size)),
            VECTOR => vector_load(size),
            MASK => KMOV.at(Size::Dword),
        };
        asm.binary(operation, to, at(base, offset).of_width(size));
    }

    fn store(asm: &mut Assembler, from: PReg, (base, offset): (PReg, i32), size: u32) {
        let operation = match from.class() {
            GENERAL => MOV_STORE.at(Size::of(size)),
            VECTOR => vector_store(size),
            MASK => KMOV_STORE.at(Size::Dword),
        };
        asm.binary(operation, from, at(base, offset).of_width(size));
    }

    fn store_u32(asm: &mut Assembler, number: u32, (base, offset): (PReg, i32)) {
        asm.unary(MOV_STORE_IMMEDIATE.at(Size::Dword).imm(number as i32), at(base, offset));
    }

    fn load_constant(asm: &mut Assembler, to: PReg, bits: u64) {
        asm.constant(to, bits);
    }

    fn set(asm: &mut Assembler, to: Destination, bits: u64) {
        match (to, i32::try_from(bits as i64)) {
            (Destination::Register(register), Ok(0)) => asm.clear(register),
            (Destination::Register(register), _) => asm.constant(register, bits),
            (Destination::Slot(offset), Ok(short)) => {
                asm.unary(MOV_STORE_IMMEDIATE.at(Size::Qword).imm(short), at(RSP, offset))
            }
            (Destination::Slot(offset), Err(_)) => {
                Self::store_u32(asm, bits as u32, (RSP, offset));
                Self::store_u32(asm, (bits >> 32) as u32, (RSP, offset + 4));
            }
        }
    }

    fn add_immediate(asm: &mut Assembler, to: PReg, from: PReg, addend: i32) {
        if to == from && (-i32::MAX..0).contains(&addend) {
            asm.unary(Alu::Sub.immediate().at(Size::Qword).imm(-addend), to);
        } else {
            asm.put(as_addition(Instruction::new(LEA.at(Size::Qword), Some(to), at(from, addend).into())));
        }
    }

    fn call(asm: &mut Assembler, callee: Symbol, floats: usize) {
        match callee {
            // It keeps every register.
            Symbol::Support(Support::DetectCpu) => {}
            Symbol::Extern(_) => {
                // A variadic callee saves this many vector registers.
                asm.constant(RAX, floats as u64);
                asm.leave_wide_vectors();
            }
            _ => asm.leave_wide_vectors(),
        }
        asm.transfer(CALL, CALL_INDIRECT, callee);
    }

    fn tail_call(asm: &mut Assembler, callee: Symbol) {
        asm.leave_wide_vectors();
        asm.transfer(JMP, JMP_INDIRECT, callee);
    }

    fn ret(asm: &mut Assembler) {
        asm.leave_wide_vectors();
        asm.bare(RET);
    }

    fn landing_pad(asm: &mut Assembler) {
        asm.end_branch();
    }

    fn support_routines() -> Vec<(Support, code::Function)> {
        [Support::OnFault, Support::DetectCpu].map(|routine| (routine, support::routine(routine))).into()
    }
}

/// An instruction with its real registers.
fn allocated(template: &Instruction<OperandIndex>, operands: Operands) -> Instruction<PReg> {
    let register = |operand| operands.register(operand);
    let rm = match template.rm {
        Rm::None => Rm::None,
        Rm::Register(operand) => match operands.slot(operand) {
            Some(offset) => at(RSP, offset).into(),
            None => Rm::Register(register(operand)),
        },
        Rm::Memory(memory) => Rm::Memory(match memory.map(register) {
            memory @ Memory { base: Base::State, .. } => Memory { base: Base::Register(operands.state), ..memory },
            memory @ Memory { base: Base::Frame, .. } => {
                Memory { base: Base::Register(RSP), ..memory.plus(operands.locals) }
            }
            memory => memory,
        }),
    };
    let [reg, extra, mask] = [template.reg, template.extra, template.mask].map(|operand| operand.map(register));
    Instruction { operation: template.operation, reg, extra, rm, mask, zeroing: template.zeroing }
}

/// A `lea` as an `add`, which is shorter and has more ports, if it adds one thing to its own destination.
fn as_addition(lea: Instruction<PReg>) -> Instruction<PReg> {
    let (Some(sum), Rm::Memory(Memory { base: Base::Register(base), index, shift: 0, displacement, .. })) =
        (lea.reg, lea.rm)
    else {
        return lea;
    };
    let size = lea.operation.size;
    let add = |other: PReg| Instruction::new(Alu::Add.into_register().at(size), Some(sum), other.into());
    match (index, displacement) {
        // Only the negative of 128 fits in a byte.
        (None, 128) if base == sum => Instruction::new(Alu::Sub.immediate().at(size).imm(-128), None, sum.into()),
        (None, _) if base == sum => Instruction::new(Alu::Add.immediate().at(size).imm(displacement), None, sum.into()),
        (Some(index), 0) if base == sum => add(index),
        (Some(index), 0) if index == sum => add(base),
        _ => lea,
    }
}

//! The routines that come from no L0. Both keep every register.

use regalloc2::PReg;

use super::moves::Assembler;
use crate::backend::mir::Isa;
use crate::code::{self, Support, Symbol, Unwind};
use crate::target::Cpu;
use crate::x64::isa::integer::{CPUID, MOV_STORE, NOT, RET, TEST_IMMEDIATE, XGETBV};
use crate::x64::isa::register::{RAX, RBX, RCX, RDI, RDX, RSI, RSP};
use crate::x64::isa::{Base, Condition, Memory, Size};
use crate::x64::machine::X64;

pub fn routine(routine: Support) -> code::Function {
    let mut asm = Assembler::new(Cpu::V2, 8, 0, 0);
    let words = match routine {
        Support::OnFault => {
            asm.end_branch();
            0
        }
        Support::DetectCpu => detect_cpu(&mut asm),
    };
    asm.bare(RET);
    let (base, (code, _)) = (X64::dwarf_number(RSP), asm.finish());
    code::Function { state_base: X64::dwarf_number(RDI), frame_base: (base, 0), stack_size: 8 + 8 * words, ..code }
}

/// What is asked of the processor.
enum Query {
    Cpuid(u32),
    /// The registers that the operating system saves.
    EnabledState,
}

/// A query, the register that holds its answer, and the bits that must be set there.
type Need = (Query, PReg, u32);

const fn bits<const N: usize>(positions: [u32; N]) -> u32 {
    let (mut bits, mut index) = (0, 0);
    while index < N {
        bits |= 1 << positions[index];
        index += 1;
    }
    bits
}

/// Each level with the bits that it needs. A processor with XSAVE has leaf 13, so leaf 7 can be asked.
const LEVELS: [(Cpu, &[Need]); 2] = [
    (
        Cpu::V3,
        &[
            // FMA, MOVBE, OSXSAVE, AVX, F16C
            (Query::Cpuid(1), RCX, bits([12, 22, 27, 28, 29])),
            (Query::EnabledState, RAX, bits([1, 2])),
            // LZCNT
            (Query::Cpuid(0x8000_0001), RCX, bits([5])),
            // BMI1, AVX2, BMI2
            (Query::Cpuid(7), RBX, bits([3, 5, 8])),
        ],
    ),
    (
        Cpu::V4,
        &[
            (Query::EnabledState, RAX, bits([5, 6, 7])),
            // AVX-512 F, DQ, CD, BW, VL
            (Query::Cpuid(7), RBX, bits([16, 17, 28, 30, 31])),
        ],
    ),
];

/// Returns the number of words that it pushes. Threads that race here all store the same level.
fn detect_cpu(asm: &mut Assembler) -> u32 {
    let saved = [RBX, RAX, RCX, RDX, RSI];
    let depth = |asm: &mut Assembler, words: usize| asm.describe_stack_pointer(8 + 8 * words as i32);
    for (index, register) in saved.into_iter().enumerate() {
        asm.push(register);
        depth(asm, index + 1);
        asm.unwind(Unwind::Saved(X64::dwarf_number(register), -16 - 8 * index as i32));
    }
    let done = asm.label();
    asm.constant(RSI, Cpu::V2 as u64);
    for (level, needs) in LEVELS {
        for (query, answer, bits) in needs {
            asm.clear(RCX);
            match *query {
                Query::Cpuid(leaf) => {
                    asm.constant(RAX, leaf.into());
                    asm.bare(CPUID);
                }
                Query::EnabledState => asm.unary(XGETBV.at(Size::Dword), RAX),
            }
            asm.unary(NOT.at(Size::Dword), *answer);
            asm.unary(TEST_IMMEDIATE.at(Size::Dword).imm(*bits as i32), *answer);
            asm.branch(Condition::NOT_EQUAL, done);
        }
        asm.constant(RSI, level as u64);
    }
    asm.bind(done);
    asm.binary(MOV_STORE.at(Size::Dword), RSI, Memory::at(Base::Symbol(Symbol::CpuLevel), 0));
    for (index, register) in saved.into_iter().enumerate().rev() {
        asm.pop(register);
        depth(asm, index);
        asm.unwind(Unwind::Restored(X64::dwarf_number(register)));
    }
    saved.len() as u32
}

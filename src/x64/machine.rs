//! x86-64 as the shared back end sees it: its machine IR, its registers and the System V convention.

use regalloc2::PReg;

use super::isa::register::*;
use super::isa::{Condition, Instruction, Rm, Size};
use crate::backend::mir::{Isa, OperandIndex};
use crate::backend::registers::{Convention, RegisterSet, Registers, STACK_ALIGNMENT};
use crate::code::{self, Architecture};
use crate::target::Cpu;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct X64;

/// An instruction whose registers are not yet allocated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Template {
    pub form: Form,
    pub instruction: Instruction<OperandIndex>,
}

/// Unless a form says what it does with its `instruction`, it has none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Form {
    /// Just the instruction.
    Plain,
    /// The instruction, which only sets the flags.
    Compare,
    /// A `test` of a register with itself, of which only the zero flag is read.
    ZeroTest,
    /// A `lea`, which may become an `add` unless the flags are live.
    Sum {
        keeps_flags: bool,
    },
    /// Defines a general register as these little-endian bytes.
    Constant {
        bytes: [u8; 8],
        keeps_flags: bool,
    },
    /// Runs the instruction, a store, for each multiple of its width from its negative index up to 0.
    Repeat,
    /// Extends `rax` into `rdx`, and runs the instruction.
    Divide {
        is_signed: bool,
    },
    CpuLevel,
}

const CALLEE_SAVED: [PReg; 6] = [RBX, RBP, general(12), general(13), general(14), general(15)];

impl Isa for X64 {
    type Instruction = Template;
    type Condition = Condition;

    const ARCHITECTURE: Architecture = Architecture::X86_64;
    const CONVENTION: &'static Convention = &Convention {
        stack_pointer: RSP,
        frame_pointer: RBP,
        link: None,
        callee_saved: &CALLEE_SAVED,
        save_alignment: 8,
        // The first six are C's.
        arguments: &[RDI, RSI, RDX, RCX, general(8), general(9), RAX, general(10), general(11)],
        results: &[RAX, RDX],
        floats: 0..16,
        lasting_state: RBX,
        scratch: [RAX, RCX],
    };

    fn registers(cpu: Cpu, widest: u32) -> Registers {
        // `k0` cannot mask.
        let (vectors, masks) = if cpu >= Cpu::V4 { (0..32, 1..8) } else { (0..16, 0..0) };
        let all = RegisterSet::numbered(GENERAL, 0..16)
            | RegisterSet::numbered(VECTOR, vectors)
            | RegisterSet::numbered(MASK, masks);
        let reserved = RegisterSet::of_all(if widest > STACK_ALIGNMENT { &[RSP, RBP] } else { &[RSP] });
        Registers { allocatable: all - reserved, clobbered: all - Self::CALLEE_SAVED - RegisterSet::of(RSP) }
    }

    fn dwarf_number(register: PReg) -> code::Register {
        let number = register.hw_enc() as code::Register;
        match register.class() {
            GENERAL => [0, 2, 1, 3, 7, 6, 4, 5].get(register.hw_enc()).copied().unwrap_or(number),
            VECTOR if number < 16 => 17 + number,
            VECTOR => 67 + (number - 16),
            MASK => 118 + number,
        }
    }

    /// Below 32 bits, overwriting the other source would keep the wrong upper bits.
    fn commuted(template: &Template) -> Option<Template> {
        let Instruction { operation, rm: Rm::Register(_), extra: None, .. } = template.instruction else { return None };
        let mut commuted = *template;
        commuted.instruction.operation.opcode =
            operation.opcode.commuted().filter(|_| operation.size >= Size::Dword)?;
        Some(commuted)
    }

    fn is_one_instruction(template: &Template) -> bool {
        !matches!(template.form, Form::Repeat | Form::Divide { .. } | Form::CpuLevel)
    }
}

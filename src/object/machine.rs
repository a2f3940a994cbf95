//! What ELF and its unwind tables say of each architecture, as its psABI numbers things.

use gimli::Register;
use object::elf;

use super::section::Reference;
use crate::code::{Architecture, Field};

pub struct Machine {
    pub architecture: object::Architecture,
    /// For the header's `e_machine`.
    pub number: elf::Machine,
    /// The protections of control flow that all code obeys. A link keeps only those that every input claims.
    pub protections: Option<(elf::GnuPropertyType, u32)>,
    /// Each kind of reference, with its relocation.
    pub relocations: &'static [(Reference, elf::RelocationType)],
    pub stack_pointer: Register,
    pub return_address: Register,
    /// The bytes that a call pushes, which are the return address if there are any.
    pub pushed_by_call: i32,
    /// Every instruction begins at a multiple of this.
    pub instruction_alignment: u8,
}

const X86_64: Machine = Machine {
    architecture: object::Architecture::X86_64,
    number: elf::EM_X86_64,
    protections: Some((
        elf::GNU_PROPERTY_X86_FEATURE_1_AND,
        elf::GNU_PROPERTY_X86_FEATURE_1_IBT | elf::GNU_PROPERTY_X86_FEATURE_1_SHSTK,
    )),
    relocations: &[
        (Reference::Address, elf::R_X86_64_64),
        (Reference::Offset, elf::R_X86_64_32),
        (Reference::Distance, elf::R_X86_64_PC32),
        (Reference::Instruction(Field::X86Distance), elf::R_X86_64_PC32),
        (Reference::Instruction(Field::X86GotDistance), elf::R_X86_64_GOTPCRELX),
    ],
    stack_pointer: gimli::X86_64::RSP,
    return_address: gimli::X86_64::RA,
    pushed_by_call: 8,
    instruction_alignment: 1,
};

impl Machine {
    pub fn of(architecture: Architecture) -> &'static Machine {
        match architecture {
            Architecture::X86_64 => &X86_64,
            other => unreachable!("there is no code for {other:?}"),
        }
    }

    pub fn relocation(&self, reference: Reference) -> elf::RelocationType {
        let known = self.relocations.iter().find(|(known, _)| *known == reference);
        known.expect("a target's code has only its own fields").1
    }
}

//! What ELF and its unwind tables say of each architecture, as its psABI numbers things.

use gimli::Register;
use object::elf;

use super::section::Reference;
use crate::code::{Architecture, Field};

pub struct Machine {
    pub architecture: object::Architecture,
    /// For the header's `e_machine`.
    pub number: elf::Machine,
    /// For its `e_flags`.
    pub flags: elf::FileFlags,
    /// The protections of control flow that all code obeys. A link keeps only those that every input claims.
    pub protections: Option<(elf::GnuPropertyType, u32)>,
    /// Each kind of reference, with its relocation.
    pub relocations: &'static [(Reference, elf::RelocationType)],
    /// For a field of two instructions: the relocation of the second, which refers to a label on the first.
    pub second_half: Option<elf::RelocationType>,
    /// How far before its target a field may point, since a distance counts from the end of its instruction.
    pub max_field_tail: i64,
    /// The extensions of RISC-V that code may use, with their versions.
    pub extensions: Option<&'static str>,
    /// Whether a `$x` symbol tells linkers and disassemblers where code begins.
    pub has_mapping_symbols: bool,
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
    flags: elf::FileFlags(0),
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
    second_half: None,
    max_field_tail: 8,
    extensions: None,
    has_mapping_symbols: false,
    stack_pointer: gimli::X86_64::RSP,
    return_address: gimli::X86_64::RA,
    pushed_by_call: 8,
    instruction_alignment: 1,
};

const AARCH64: Machine = Machine {
    architecture: object::Architecture::Aarch64,
    number: elf::EM_AARCH64,
    flags: elf::FileFlags(0),
    protections: Some((
        elf::GNU_PROPERTY_AARCH64_FEATURE_1_AND,
        elf::GNU_PROPERTY_AARCH64_FEATURE_1_BTI | elf::GNU_PROPERTY_AARCH64_FEATURE_1_PAC,
    )),
    relocations: &[
        (Reference::Address, elf::R_AARCH64_ABS64),
        (Reference::Offset, elf::R_AARCH64_ABS32),
        (Reference::Distance, elf::R_AARCH64_PREL32),
        (Reference::Instruction(Field::Aarch64Page), elf::R_AARCH64_ADR_PREL_PG_HI21),
        (Reference::Instruction(Field::Aarch64Low(1)), elf::R_AARCH64_ADD_ABS_LO12_NC),
        (Reference::Instruction(Field::Aarch64Low(4)), elf::R_AARCH64_LDST32_ABS_LO12_NC),
        (Reference::Instruction(Field::Aarch64Low(8)), elf::R_AARCH64_LDST64_ABS_LO12_NC),
        (Reference::Instruction(Field::Aarch64Low(16)), elf::R_AARCH64_LDST128_ABS_LO12_NC),
        (Reference::Instruction(Field::Aarch64GotPage), elf::R_AARCH64_ADR_GOT_PAGE),
        (Reference::Instruction(Field::Aarch64GotLow), elf::R_AARCH64_LD64_GOT_LO12_NC),
    ],
    second_half: None,
    max_field_tail: 0,
    extensions: None,
    has_mapping_symbols: true,
    stack_pointer: gimli::AArch64::SP,
    return_address: gimli::AArch64::X30,
    pushed_by_call: 0,
    instruction_alignment: 4,
};

/// No relocation is marked as relaxable, so the linker keeps every distance within the text.
const RISCV64: Machine = Machine {
    architecture: object::Architecture::Riscv64,
    number: elf::EM_RISCV,
    flags: elf::FileFlags(elf::EF_RISCV_RVC.0 | elf::EF_RISCV_FLOAT_ABI_DOUBLE.0),
    protections: None,
    relocations: &[
        (Reference::Address, elf::R_RISCV_64),
        (Reference::Offset, elf::R_RISCV_32),
        (Reference::Distance, elf::R_RISCV_32_PCREL),
        (Reference::Instruction(Field::RiscvPair), elf::R_RISCV_PCREL_HI20),
        (Reference::Instruction(Field::RiscvGotPair), elf::R_RISCV_GOT_HI20),
    ],
    second_half: Some(elf::R_RISCV_PCREL_LO12_I),
    max_field_tail: 0,
    extensions: Some("rv64i2p1_m2p0_a2p1_f2p2_d2p2_c2p0_zicsr2p0_zifencei2p0"),
    has_mapping_symbols: true,
    stack_pointer: gimli::RiscV::SP,
    return_address: gimli::RiscV::RA,
    pushed_by_call: 0,
    instruction_alignment: 2,
};

impl Machine {
    pub fn of(architecture: Architecture) -> &'static Machine {
        match architecture {
            Architecture::X86_64 => &X86_64,
            Architecture::Aarch64 => &AARCH64,
            Architecture::Riscv64 => &RISCV64,
        }
    }

    pub fn relocation(&self, reference: Reference) -> elf::RelocationType {
        let known = self.relocations.iter().find(|(known, _)| *known == reference);
        known.expect("a target's code has only its own fields").1
    }
}

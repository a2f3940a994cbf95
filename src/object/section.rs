//! The bytes of one section, with the fields that the linker fills in.

use gimli::LittleEndian;
use gimli::write::{Address, Result, Writer};

use crate::code::Field;
use crate::interface::ExternId;

/// The sections of an object, in the order of the file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SectionName {
    Text,
    ReadOnly,
    CoreTable,
    CpuLevel,
    Unwind,
    Info,
    Abbreviations,
    Lines,
    Ranges,
    Locations,
    Addresses,
    DebugFrames,
    /// Python for gdb.
    Scripts,
    About,
    RiscvAttributes,
    /// Empty. Without it linkers make the stack executable.
    Stack,
}

impl SectionName {
    pub const COUNT: usize = SectionName::Stack as usize + 1;

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Text => ".text",
            Self::ReadOnly => ".rodata",
            Self::CoreTable => ".data.rel.ro",
            Self::CpuLevel => ".bss",
            Self::Unwind => ".eh_frame",
            Self::Info => ".debug_info",
            Self::Abbreviations => ".debug_abbrev",
            Self::Lines => ".debug_line",
            Self::Ranges => ".debug_rnglists",
            Self::Locations => ".debug_loclists",
            Self::Addresses => ".debug_aranges",
            Self::DebugFrames => ".debug_frame",
            Self::Scripts => ".debug_gdb_scripts",
            Self::About => super::ABOUT_SECTION,
            Self::RiscvAttributes => ".riscv.attributes",
            Self::Stack => ".note.GNU-stack",
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Referent {
    Section(SectionName),
    OnFault,
    Extern(ExternId),
}

/// How a field names its target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reference {
    /// By its 64-bit address.
    Address,
    /// By its 32-bit offset in a section that is not loaded.
    Offset,
    /// By its 32-bit distance.
    Distance,
    Instruction(Field),
}

impl Reference {
    pub fn size(self) -> u32 {
        match self {
            Reference::Address => 8,
            Reference::Offset | Reference::Distance => 4,
            Reference::Instruction(field) => field.size(),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Relocation {
    pub offset: u32,
    pub reference: Reference,
    pub target: Referent,
    pub addend: i64,
}

#[derive(Clone, Debug)]
pub struct Section {
    pub name: SectionName,
    pub bytes: Vec<u8>,
    pub alignment: u32,
    pub relocations: Vec<Relocation>,
}

impl Section {
    pub fn new(name: SectionName) -> Section {
        Section { name, bytes: Vec::new(), alignment: 1, relocations: Vec::new() }
    }

    /// The offset of the next byte.
    pub fn end(&self) -> u32 {
        self.bytes.len() as u32
    }

    /// Appends the bytes at a multiple of `alignment`, and gives their offset.
    pub fn place(&mut self, bytes: &[u8], alignment: u32) -> u32 {
        self.alignment = self.alignment.max(alignment);
        let offset = self.end().next_multiple_of(alignment.max(1));
        self.bytes.resize(offset as usize, 0);
        self.bytes.extend_from_slice(bytes);
        offset
    }

    /// Appends a field that refers to a place in a section.
    pub fn refer(&mut self, reference: Reference, section: SectionName, offset: u32) {
        let target = Referent::Section(section);
        self.relocations.push(Relocation { offset: self.end(), reference, target, addend: offset.into() });
        self.bytes.extend_from_slice(&[0; 8][..reference.size() as usize]);
    }

    pub fn patch(&mut self, offset: u32, value: u32) {
        self.bytes[offset as usize..][..4].copy_from_slice(&value.to_le_bytes());
    }
}

/// For gimli's tables, whose only symbol is the start of the text.
impl Writer for Section {
    type Endian = LittleEndian;

    fn endian(&self) -> LittleEndian {
        LittleEndian
    }

    fn len(&self) -> usize {
        self.bytes.len()
    }

    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.bytes.extend_from_slice(bytes);
        Ok(())
    }

    fn write_at(&mut self, offset: usize, bytes: &[u8]) -> Result<()> {
        self.bytes[offset..][..bytes.len()].copy_from_slice(bytes);
        Ok(())
    }

    fn write_address(&mut self, address: Address, _size: u8) -> Result<()> {
        self.refer(Reference::Address, SectionName::Text, text_offset(address)?);
        Ok(())
    }

    /// Their only offsets lead to other entries of the same table.
    fn write_offset(&mut self, offset: usize, _section: gimli::SectionId, _size: u8) -> Result<()> {
        self.refer(Reference::Offset, self.name, offset as u32);
        Ok(())
    }

    fn write_eh_pointer(&mut self, address: Address, _encoding: gimli::DwEhPe, _size: u8) -> Result<()> {
        self.refer(Reference::Distance, SectionName::Text, text_offset(address)?);
        Ok(())
    }
}

/// A place in the text, as gimli takes it.
pub fn text_address(offset: u32) -> Address {
    Address::Symbol { symbol: 0, addend: offset.into() }
}

fn text_offset(address: Address) -> Result<u32> {
    match address {
        Address::Symbol { addend, .. } => Ok(addend as u32),
        Address::Constant(_) => Err(gimli::write::Error::InvalidAddress),
    }
}

//! Puts finished sections and symbols into an ELF file.

use std::path::Path;

use index_vec::{IndexVec, index_vec};
use object::write::{self, Object, SectionId, SymbolId, SymbolSection};
use object::{BinaryFormat, Endianness, FileFlags, RelocationFlags, SectionFlags, SectionKind, elf};
use object::{SymbolFlags, SymbolKind, SymbolScope};

use super::image::{Linkage, Symbol};
use super::machine::Machine;
use super::section::{Reference, Referent, Section, SectionName};
use super::{ON_FAULT, Options};
use crate::interface::{ExternId, Interface};
use crate::source::FileId;

pub fn write(
    machine: &Machine,
    mut sections: Vec<Section>,
    symbols: Vec<Symbol>,
    interface: &Interface,
    options: &Options,
) -> write::Result<Vec<u8>> {
    if !options.about.is_empty() {
        sections.push(Section { bytes: options.about.to_vec(), ..Section::new(SectionName::About) });
    }
    sections.extend(machine.extensions.map(riscv_attributes));
    sections.push(Section::new(SectionName::Stack));
    sections.sort_by_key(|section| section.name);

    let mut file = File {
        object: Object::new(BinaryFormat::Elf, machine.architecture, Endianness::Little),
        sections: [None; SectionName::COUNT],
        on_fault: None,
        externs: index_vec![None; interface.externs.len()],
    };
    file.object.flags = FileFlags::Elf { os_abi: elf::ELFOSABI_NONE, abi_version: 0, e_flags: machine.flags };
    let source_name = Path::new(&interface.files[FileId::MAIN].path).file_name().unwrap_or_default();
    file.object.add_file_symbol(source_name.as_encoded_bytes().to_vec());
    sections.iter().for_each(|section| file.add_section(section));
    if machine.has_mapping_symbols {
        file.label("$x".to_owned(), 0);
    }
    symbols.into_iter().for_each(|symbol| file.define(symbol));
    for section in &sections {
        file.add_relocations(machine, section, interface)?;
    }
    if let Some((property, bits)) = machine.protections {
        file.object.add_elf_gnu_property_u32(property, bits);
    }
    file.object.write()
}

/// Tells linkers and disassemblers which extensions the code uses.
fn riscv_attributes(extensions: &str) -> Section {
    const FILE: u8 = 1;
    const ARCH: u8 = 5;
    // A length counts itself, and what stands before it in its part.
    let part = |head: &[u8], body: &[u8]| [head, &((head.len() + 4 + body.len()) as u32).to_le_bytes(), body].concat();
    let of_file = part(&[FILE], &[&[ARCH], extensions.as_bytes(), b"\0"].concat());
    let of_vendor = part(&[], &[b"riscv\0", &of_file[..]].concat());
    Section { bytes: [b"A", &of_vendor[..]].concat(), ..Section::new(SectionName::RiscvAttributes) }
}

struct File<'a> {
    object: Object<'a>,
    sections: [Option<SectionId>; SectionName::COUNT],
    on_fault: Option<SymbolId>,
    /// Only those that are called get a symbol.
    externs: IndexVec<ExternId, Option<SymbolId>>,
}

impl<'a> File<'a> {
    fn section(&self, name: SectionName) -> SectionId {
        self.sections[name as usize].expect("a section that is referred to has contents")
    }

    fn add_section(&mut self, section: &'a Section) {
        let kind = match section.name {
            SectionName::Text => SectionKind::Text,
            SectionName::ReadOnly | SectionName::Unwind => SectionKind::ReadOnlyData,
            SectionName::CoreTable => SectionKind::ReadOnlyDataWithRel,
            SectionName::CpuLevel => SectionKind::UninitializedData,
            _ => SectionKind::Other,
        };
        let id = self.object.add_section(Vec::new(), section.name.as_str().into(), kind);
        if section.name == SectionName::RiscvAttributes {
            let (sh_type, sh_flags) = (elf::SHT_RISCV_ATTRIBUTES, elf::SectionFlags(0));
            self.object.section_mut(id).flags = SectionFlags::Elf { sh_type, sh_flags };
        }
        if kind.is_bss() {
            self.object.append_section_bss(id, section.end().into(), section.alignment.into());
        } else {
            self.object.set_section_data(id, &section.bytes[..], section.alignment.into());
        }
        self.sections[section.name as usize] = Some(id);
    }

    fn define(&mut self, symbol: Symbol) {
        let is_on_fault = symbol.name == ON_FAULT;
        let id = self.object.add_symbol(write::Symbol {
            name: symbol.name.into_bytes(),
            value: symbol.range.start.into(),
            size: symbol.range.len() as u64,
            kind: if symbol.section == SectionName::Text { SymbolKind::Text } else { SymbolKind::Data },
            scope: match symbol.linkage {
                Linkage::Local => SymbolScope::Compilation,
                Linkage::Hidden => SymbolScope::Linkage,
                Linkage::Exported | Linkage::Weak => SymbolScope::Dynamic,
            },
            weak: symbol.linkage == Linkage::Weak,
            section: SymbolSection::Section(self.section(symbol.section)),
            flags: SymbolFlags::None,
        });
        if is_on_fault {
            self.on_fault = Some(id);
        }
    }

    /// A local name for a place in the text.
    fn label(&mut self, name: String, offset: u64) -> SymbolId {
        self.object.add_symbol(write::Symbol {
            name: name.into_bytes(),
            value: offset,
            size: 0,
            kind: SymbolKind::Label,
            scope: SymbolScope::Compilation,
            weak: false,
            section: SymbolSection::Section(self.section(SectionName::Text)),
            flags: SymbolFlags::None,
        })
    }

    /// The symbol of an `extern fn`, which may be one that this object exports.
    fn import(&mut self, name: &str) -> SymbolId {
        let own = self.object.symbol_id(name.as_bytes()).filter(|&id| !self.object.symbol(id).is_local());
        own.unwrap_or_else(|| {
            self.object.add_symbol(write::Symbol {
                name: name.into(),
                value: 0,
                size: 0,
                kind: SymbolKind::Text,
                scope: SymbolScope::Dynamic,
                weak: false,
                section: SymbolSection::Undefined,
                flags: SymbolFlags::None,
            })
        })
    }

    fn add_relocations(&mut self, machine: &Machine, section: &Section, interface: &Interface) -> write::Result<()> {
        for relocation in &section.relocations {
            let symbol = match relocation.target {
                Referent::Section(name) => self.object.section_symbol(self.section(name)),
                Referent::OnFault => self.on_fault.expect("the target supplies what it calls"),
                Referent::Extern(id) => {
                    let symbol =
                        self.externs[id].unwrap_or_else(|| self.import(&interface.externs[id].declaration.name));
                    *self.externs[id].insert(symbol)
                }
            };
            let r_type = machine.relocation(relocation.reference);
            let (offset, addend, flags) =
                (relocation.offset.into(), relocation.addend, RelocationFlags::Elf { r_type });
            self.object
                .add_relocation(self.section(section.name), write::Relocation { offset, symbol, addend, flags })?;
            if let (Reference::Instruction(_), Some(r_type)) = (relocation.reference, machine.second_half) {
                let (symbol, flags) = (self.label(format!(".L{offset:x}"), offset), RelocationFlags::Elf { r_type });
                let second = write::Relocation { offset: offset + 4, symbol, addend: 0, flags };
                self.object.add_relocation(self.section(section.name), second)?;
            }
        }
        Ok(())
    }
}

//! The last gate. It reads an object back with another library than the one that wrote it, and holds it against
//! what the unit promises.

use goblin::elf::section_header::{SHF_ALLOC, SHF_EXECINSTR, SHF_WRITE, SHN_UNDEF, SHT_NOBITS};
use goblin::elf::sym::{STB_GLOBAL, STB_LOCAL, STB_WEAK, STT_FILE, STT_FUNC, STT_OBJECT, STT_SECTION};
use goblin::elf::{Elf, Reloc, SectionHeader, Sym, header};
use rustc_hash::{FxHashMap, FxHashSet};

use super::image::entry;
use super::machine::Machine;
use super::section::{Reference, SectionName};
use super::{ON_FAULT, Options};
use crate::l0::Unit;
use crate::{code, descriptor};

/// All that is wrong with the object that [`write`](super::write) made of this unit.
pub fn check(bytes: &[u8], unit: &Unit, options: &Options) -> Vec<String> {
    let elf = match Elf::parse(bytes) {
        Ok(elf) => elf,
        Err(error) => return vec![format!("the object does not parse: {error}")],
    };
    let Some(architecture) = code::architecture(unit) else { return vec!["the unit is for no processor".to_owned()] };
    let machine = Machine::of(architecture);
    let mut gate = Gate { machine, symbols: elf.syms.to_vec(), elf: &elf, violations: Vec::new() };
    if !elf.is_64 || elf.header.e_type != header::ET_REL || elf.header.e_machine != machine.number.0 {
        gate.violations.push(format!("the object is not relocatable {} code", architecture.name()));
    }
    gate.check_sections(bytes.len() as u64, options);
    gate.check_symbols(unit, options);
    gate.check_relocations();
    gate.violations
}

/// The global symbols that the object must define, and no others, with their bindings and types.
fn exports(unit: &Unit, options: &Options) -> FxHashMap<String, (u8, u8)> {
    let mut exports = FxHashMap::from_iter([(ON_FAULT.to_owned(), (STB_WEAK, STT_FUNC))]);
    if options.descriptor.is_some() {
        let names = [descriptor::BYTES_SYMBOL, descriptor::CORES_SYMBOL];
        exports.extend(names.map(|name| (name.to_owned(), (STB_GLOBAL, STT_OBJECT))));
        return exports;
    }
    exports.extend(options.tables.iter().map(|table| (table.symbol.clone(), (STB_GLOBAL, STT_OBJECT))));
    let layout = unit.interface.layout();
    for (core, declared) in unit.cores.iter().zip(&unit.interface.cores) {
        for entry in core.functions.iter().filter_map(|function| entry(function.role)) {
            let names =
                [options.prefix.symbol(declared, entry), options.prefix.checked_symbol(declared, entry, layout)];
            exports.extend(names.map(|name| (name, (STB_GLOBAL, STT_FUNC))));
        }
    }
    exports
}

fn has(section: &SectionHeader, flag: u32) -> bool {
    section.sh_flags & u64::from(flag) != 0
}

/// Whether `size` bytes from `start` end by `limit`.
fn fits(start: u64, size: u64, limit: u64) -> bool {
    start.checked_add(size).is_some_and(|end| end <= limit)
}

struct Gate<'a> {
    machine: &'static Machine,
    elf: &'a Elf<'a>,
    symbols: Vec<Sym>,
    violations: Vec<String>,
}

impl<'a> Gate<'a> {
    fn section_name(&self, section: &SectionHeader) -> &'a str {
        self.elf.shdr_strtab.get_at(section.sh_name).unwrap_or_default()
    }

    fn symbol_name(&self, symbol: &Sym) -> &'a str {
        self.elf.strtab.get_at(symbol.st_name).unwrap_or_default()
    }

    fn check_sections(&mut self, file_size: u64, options: &Options) {
        for section in &self.elf.section_headers {
            let name = self.section_name(section);
            if section.sh_type != SHT_NOBITS && !fits(section.sh_offset, section.sh_size, file_size) {
                self.violations.push(format!("section {name} goes past the end of the file"));
            }
            if has(section, SHF_EXECINSTR) != (name == SectionName::Text.as_str()) {
                self.violations.push(format!("section {name} breaks the rule that only the text is executable"));
            }
            let may_be_written = [SectionName::CoreTable, SectionName::CpuLevel].map(SectionName::as_str);
            if has(section, SHF_WRITE) && !may_be_written.contains(&name) {
                self.violations.push(format!("section {name} is writable"));
            }
        }
        let always = [SectionName::Text, SectionName::Unwind, SectionName::Stack].map(|name| (name, true));
        let debug =
            [SectionName::Info, SectionName::Abbreviations, SectionName::Lines].map(|name| (name, options.debug));
        for (name, is_wanted) in always.into_iter().chain(debug).map(|(name, wanted)| (name.as_str(), wanted)) {
            if self.elf.section_headers.iter().any(|section| self.section_name(section) == name) != is_wanted {
                self.violations.push(format!("section {name} is {}", if is_wanted { "missing" } else { "not wanted" }));
            }
        }
    }

    fn check_symbols(&mut self, unit: &Unit, options: &Options) {
        let mut exports = exports(unit, options);
        let externs: FxHashSet<&str> = unit.interface.externs.iter().map(|of| &*of.declaration.name).collect();
        for symbol in self.symbols.iter().skip(1).filter(|symbol| symbol.st_type() != STT_FILE) {
            let name = self.symbol_name(symbol);
            let kind = (symbol.st_bind(), symbol.st_type());
            let section = self.elf.section_headers.get(symbol.st_shndx);
            let problem = if symbol.st_shndx == SHN_UNDEF as usize {
                (!externs.contains(name)).then_some("is undefined and no `extern fn`")
            } else if symbol.st_bind() != STB_LOCAL && exports.remove(name) != Some(kind) {
                Some("should not be exported in this way")
            } else if !section.is_some_and(|section| fits(symbol.st_value, symbol.st_size, section.sh_size)) {
                Some("lies outside its section")
            } else {
                let is_in_text = section.is_some_and(|section| has(section, SHF_EXECINSTR));
                (symbol.is_function() && !is_in_text).then_some("is a function outside the text")
            };
            self.violations.extend(problem.map(|problem| format!("symbol `{name}` {problem}")));
        }
        let mut missing: Vec<String> = exports.into_keys().collect();
        missing.sort();
        self.violations.extend(missing.iter().map(|name| format!("symbol `{name}` is missing")));
    }

    fn check_relocations(&mut self) {
        let mut unwound = FxHashSet::default();
        for (index, relocations) in &self.elf.shdr_relocs {
            let Some(section) = self.elf.section_headers.get(self.elf.section_headers[*index].sh_info as usize) else {
                self.violations.push("relocations apply to no section".to_owned());
                continue;
            };
            let name = self.section_name(section);
            for relocation in relocations.iter() {
                if let Err(problem) = self.check_relocation(section, &relocation) {
                    self.violations.push(format!("the relocation at {name}+{:#x} {problem}", relocation.r_offset));
                }
            }
            if name == SectionName::Unwind.as_str() {
                unwound.extend(relocations.iter().filter_map(|relocation| relocation.r_addend));
            }
        }
        for symbol in self.symbols.iter().filter(|symbol| symbol.is_function()) {
            if !unwound.contains(&(symbol.st_value as i64)) {
                self.violations.push(format!("function `{}` has no unwind entry", self.symbol_name(symbol)));
            }
        }
    }

    fn check_relocation(&self, section: &SectionHeader, relocation: &Reloc) -> Result<(), &'static str> {
        if self.machine.second_half.is_some_and(|number| number.0 == relocation.r_type) {
            let label = self.symbols.get(relocation.r_sym).filter(|label| label.st_value + 4 == relocation.r_offset);
            return label.map(|_| ()).ok_or("does not refer to the instruction before it");
        }
        let mut known = self.machine.relocations.iter().filter(|(_, number)| number.0 == relocation.r_type);
        let (reference, _) = *known
            .find(|(reference, _)| *reference != Reference::Offset || !has(section, SHF_ALLOC))
            .ok_or("has a type that does not belong there")?;
        let is_absolute = matches!(reference, Reference::Address | Reference::Offset);
        if !fits(relocation.r_offset, reference.size().into(), section.sh_size) {
            return Err("lies outside its section");
        }
        if is_absolute && has(section, SHF_ALLOC) && !has(section, SHF_WRITE) {
            return Err("would have the loader write to read-only memory");
        }
        let symbol = self.symbols.get(relocation.r_sym).filter(|_| relocation.r_sym != 0).ok_or("has no symbol")?;
        if symbol.st_type() != STT_SECTION {
            let is_indirect = matches!(reference, Reference::Instruction(field) if field.is_indirect());
            return is_indirect.then_some(()).ok_or("bypasses the global offset table");
        }
        let target_size = self.elf.section_headers.get(symbol.st_shndx).map_or(0, |target| target.sh_size);
        let least = if is_absolute { 0 } else { -self.machine.max_field_tail };
        let is_inside = (least..target_size as i64).contains(&relocation.r_addend.unwrap_or(0));
        is_inside.then_some(()).ok_or("points outside its target")
    }
}

//! Lays out what is loaded at run time, names it, and resolves the references that need no linker.

use std::ops::Range;
use std::sync::Arc;

use index_vec::IndexVec;
use rustc_hash::FxHashMap;

use super::section::{Reference, Referent, Relocation, Section, SectionName};
use super::{ON_FAULT, Options};
use crate::code::{self, Code, POOL_ALIGNMENT, Support};
use crate::descriptor;
use crate::interface::{self, Entry, Prefix};
use crate::l0::{self, FunctionId, Home, Role, Unit};
use crate::tables::Table;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    Local,
    /// For the other objects of one link, but not exported.
    Hidden,
    Exported,
    Weak,
}

#[derive(Clone, Debug)]
pub struct Symbol {
    pub name: String,
    pub section: SectionName,
    pub range: Range<u32>,
    pub linkage: Linkage,
}

/// A function with its place in the text.
#[derive(Clone, Debug)]
pub struct Placed<'a> {
    pub name: String,
    pub start: u32,
    pub code: &'a code::Function,
}

impl Placed<'_> {
    pub fn size(&self) -> u32 {
        self.code.bytes.len() as u32
    }

    pub fn range(&self) -> Range<u32> {
        self.in_text(0..self.size())
    }

    /// A part of the function as a part of the text.
    pub fn in_text(&self, part: Range<u32>) -> Range<u32> {
        self.start + part.start..self.start + part.end
    }
}

pub struct Image<'a> {
    /// The cores' functions, which fill the text from its start.
    pub cores: Vec<IndexVec<FunctionId, Placed<'a>>>,
    /// The support routines that are used, which follow them.
    pub support: Vec<(Support, Placed<'a>)>,
    pub symbols: Vec<Symbol>,
    text: Section,
    pub read_only: ReadOnly,
    core_table: Section,
    cpu_level: Section,
}

pub struct ReadOnly {
    section: Section,
    /// Where each constant array is, by its identity: cores share them.
    tables: FxHashMap<*const u8, u32>,
}

impl ReadOnly {
    /// The offset of a constant array in the read-only data, where it is put when first asked for.
    pub fn table(&mut self, contents: &Arc<[u8]>) -> u32 {
        let alignment = (contents.len() as u32).next_power_of_two().min(POOL_ALIGNMENT);
        *self.tables.entry(contents.as_ptr()).or_insert_with(|| {
            let offset = self.section.place(contents, alignment);
            // A vector load of a short table may go on to the end of its line.
            self.section.place(&[], alignment);
            offset
        })
    }
}

/// The function of the C API that a role stands for.
pub fn entry(role: Role) -> Option<Entry> {
    match role {
        Role::Init => Some(Entry::Init),
        Role::Run => Some(Entry::Run),
        Role::Finish => Some(Entry::Finish),
        Role::Recover => Some(Entry::Recover),
        _ => None,
    }
}

/// A helper's name has a dot, which keeps it apart from every name of C.
fn function_name(prefix: &Prefix, core: &interface::Core, origins: &l0::Origins, role: Role) -> String {
    match (entry(role), role) {
        (Some(entry), _) => prefix.symbol(core, entry),
        (None, Role::Helper(name)) => format!("{prefix}_{}.{name}", core.declaration.name),
        _ if let Some(routine) = origins.routine_of(role) => {
            format!("{prefix}_{}.fn.{}", core.declaration.name, routine.name)
        }
        (None, _) => unreachable!("a canonical core has no {role:?} function"),
    }
}

impl<'a> Image<'a> {
    pub fn new(unit: &Unit, code: &'a Code, options: &Options) -> Image<'a> {
        let mut image = Image {
            cores: Vec::new(),
            support: Vec::new(),
            symbols: Vec::new(),
            text: Section::new(SectionName::Text),
            read_only: ReadOnly { section: Section::new(SectionName::ReadOnly), tables: FxHashMap::default() },
            core_table: Section::new(SectionName::CoreTable),
            cpu_level: Section::new(SectionName::CpuLevel),
        };
        if !code.pool.is_empty() {
            image.read_only.section.place(&code.pool, POOL_ALIGNMENT);
        }
        image.place_cores(unit, code, options);
        image.place_support(code);
        for (index, functions) in code.cores.iter().enumerate() {
            for (id, function) in functions.iter_enumerated() {
                image.relocate(function, image.cores[index][id].start, Some((index, &unit.cores[index])));
            }
        }
        for (_, function) in image.support.clone() {
            image.relocate(function.code, function.start, None);
        }
        for Table { symbol, bytes } in options.tables {
            let (section, start) = (SectionName::ReadOnly, image.read_only.section.place(bytes, 1));
            let range = start..image.read_only.section.end();
            image.symbols.push(Symbol { name: symbol.clone(), section, range, linkage: Linkage::Exported });
        }
        if let Some(bytes) = options.descriptor {
            image.place_descriptor(unit, bytes);
        }
        image
    }

    /// Every function, in the order of the text.
    pub fn functions(&self) -> impl Iterator<Item = &Placed<'a>> {
        self.cores.iter().flatten().chain(self.support.iter().map(|(_, function)| function))
    }

    /// The sections that have contents, and the symbols in them.
    pub fn into_parts(self) -> (impl Iterator<Item = Section>, Vec<Symbol>) {
        let sections = [self.text, self.read_only.section, self.core_table, self.cpu_level];
        (sections.into_iter().filter(|section| !section.bytes.is_empty()), self.symbols)
    }

    fn place(&mut self, name: String, code: &'a code::Function, linkage: Linkage) -> Placed<'a> {
        let placed = Placed { name: name.clone(), start: self.text.place(&code.bytes, code.alignment), code };
        self.symbols.push(Symbol { name, section: SectionName::Text, range: placed.range(), linkage });
        placed
    }

    fn place_cores(&mut self, unit: &Unit, code: &'a Code, options: &Options) {
        let exported_layout = options.descriptor.is_none().then(|| unit.interface.layout());
        for ((core, declared), functions) in unit.cores.iter().zip(&unit.interface.cores).zip(&code.cores) {
            let mut placed = IndexVec::with_capacity(functions.len());
            for (function, code) in core.functions.iter().zip(functions) {
                let export = entry(function.role).zip(exported_layout);
                let linkage = if export.is_some() { Linkage::Exported } else { Linkage::Local };
                let function =
                    self.place(function_name(options.prefix, declared, &core.origins, function.role), code, linkage);
                if let Some((entry, layout)) = export {
                    // Having no size, it loses to the plain name in profilers and debuggers.
                    let name = options.prefix.checked_symbol(declared, entry, layout);
                    let range = function.start..function.start;
                    self.symbols.push(Symbol { name, section: SectionName::Text, range, linkage });
                }
                placed.push(function);
            }
            self.cores.push(placed);
        }
    }

    fn place_support(&mut self, code: &'a Code) {
        for (support, function) in &code.support {
            let mut references = code.cores.iter().flatten().flat_map(|function| &function.relocations);
            let is_used = references.any(|relocation| relocation.symbol == code::Symbol::Support(*support));
            let (name, linkage) = match support {
                // It is there even if nothing faults, so that `break l1_on_fault` works with any program.
                Support::OnFault => (ON_FAULT, Linkage::Weak),
                Support::DetectCpu if is_used => ("l1.detect_cpu", Linkage::Local),
                Support::DetectCpu => continue,
            };
            let placed = self.place(name.to_owned(), function, linkage);
            self.support.push((*support, placed));
        }
    }

    /// Resolves the references of a function that begins at `start`, or leaves them to the linker.
    fn relocate(&mut self, function: &code::Function, start: u32, core: Option<(usize, &l0::Core)>) {
        let core = || core.expect("a support routine refers to nothing in a core");
        for &code::Relocation { offset, field, symbol, addend } in &function.relocations {
            let in_section = |name, at: u32| (Referent::Section(name), addend + i64::from(at));
            let (target, addend) = match symbol {
                code::Symbol::Extern(id) => (Referent::Extern(id), addend),
                code::Symbol::Support(Support::OnFault) => (Referent::OnFault, addend),
                code::Symbol::Support(support) => {
                    let routine = self.support.iter().find(|(placed, _)| *placed == support);
                    in_section(SectionName::Text, routine.expect("the target supplies what it calls").1.start)
                }
                code::Symbol::Function(id) => in_section(SectionName::Text, self.cores[core().0][id].start),
                code::Symbol::Region(id) => match &core().1.regions[id].home {
                    Home::Data(contents) => in_section(SectionName::ReadOnly, self.read_only.table(contents)),
                    home => unreachable!("a region in {home:?} has no address"),
                },
                code::Symbol::Pool => in_section(SectionName::ReadOnly, 0),
                code::Symbol::CpuLevel => {
                    self.place_cpu_level();
                    in_section(SectionName::CpuLevel, 0)
                }
            };
            let (offset, reference) = (start + offset, Reference::Instruction(field));
            match target {
                Referent::Section(SectionName::Text) => {
                    field.resolve(&mut self.text.bytes[offset as usize..], offset.into(), addend as u64)
                }
                _ => self.text.relocations.push(Relocation { offset, reference, target, addend }),
            }
        }
    }

    fn place_cpu_level(&mut self) {
        if self.cpu_level.bytes.is_empty() {
            self.cpu_level.place(&[0; 4], 4);
            let name = "l1.cpu_level".to_owned();
            self.symbols.push(Symbol { name, section: SectionName::CpuLevel, range: 0..4, linkage: Linkage::Local });
        }
    }

    fn place_descriptor(&mut self, unit: &Unit, bytes: &[u8]) {
        let start = self.read_only.section.place(bytes, 1);
        self.core_table.alignment = 8;
        for (core, functions) in unit.cores.iter().zip(&self.cores) {
            for role in [Role::Init, Role::Run, Role::Finish, Role::Recover] {
                match core.function(role) {
                    Some(id) => self.core_table.refer(Reference::Address, SectionName::Text, functions[id].start),
                    None => self.core_table.bytes.extend([0; 8]),
                }
            }
        }
        for (name, section, start) in [
            (descriptor::BYTES_SYMBOL, &self.read_only.section, start),
            (descriptor::CORES_SYMBOL, &self.core_table, 0),
        ] {
            let (name, range) = (name.to_owned(), start..section.end());
            self.symbols.push(Symbol { name, section: section.name, range, linkage: Linkage::Hidden });
        }
    }
}

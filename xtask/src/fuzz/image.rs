//! A unit's code and constants, linked into one block of bytes that can be loaded at any page.

use std::collections::HashMap;

use l1c::code::{Code, Relocation, Support, Symbol};
use l1c::l0::{Home, Role, Unit};

use super::generate::MAX_EXTERNS;
use super::pages::PAGE;

/// The first page is data: a word with the processor's level, and then the global offset table. A loader fills in the
/// entry of each `extern fn`, and adds the image's address to that of `l1_on_fault`.
pub struct Image {
    pub bytes: Vec<u8>,
    /// Each symbol's offset, under its core if it belongs to one.
    symbols: HashMap<(Option<usize>, Symbol), usize>,
}

/// The offset of an entry in the global offset table. That of `l1_on_fault` follows those of the `extern fn`s.
pub const fn slot(number: usize) -> usize {
    8 + 8 * number
}

impl Image {
    pub fn new(unit: &Unit, code: &Code) -> Image {
        assert!(unit.interface.externs.len() <= MAX_EXTERNS, "the fuzzer links at most {MAX_EXTERNS} extern fns");
        let (mut bytes, mut symbols) = (vec![0; PAGE], HashMap::from([((None, Symbol::CpuLevel), 0)]));
        let mut place = |core, symbol, contents: &[u8]| {
            bytes.resize(bytes.len().next_multiple_of(64), 0xCC);
            symbols.insert((core, symbol), bytes.len());
            bytes.extend_from_slice(contents);
        };
        let support = code.support.iter().map(|(support, function)| (None, Symbol::Support(*support), function));
        let own = code.cores.iter().enumerate().flat_map(|(core, functions)| {
            functions.iter_enumerated().map(move |(id, function)| (Some(core), Symbol::Function(id), function))
        });
        let functions: Vec<_> = support.chain(own).collect();
        functions.iter().for_each(|&(core, symbol, function)| place(core, symbol, &function.bytes));
        place(None, Symbol::Pool, &code.pool);
        for (index, core) in unit.cores.iter().enumerate() {
            for (id, region) in core.regions.iter_enumerated() {
                if let Home::Data(contents) = &region.home {
                    place(Some(index), Symbol::Region(id), contents);
                }
            }
        }
        let on_fault = symbols[&(None, Symbol::Support(Support::OnFault))];
        bytes[slot(MAX_EXTERNS)..][..8].copy_from_slice(&on_fault.to_le_bytes());
        for (core, symbol, function) in functions {
            for &Relocation { offset, field, symbol: target, addend } in &function.relocations {
                let at = symbols[&(core, symbol)] + offset as usize;
                let target = match target {
                    Symbol::Extern(id) => slot(id.index()),
                    _ if field.is_indirect() => slot(MAX_EXTERNS),
                    _ => *symbols.get(&(core, target)).unwrap_or_else(|| &symbols[&(None, target)]),
                };
                field.resolve(&mut bytes[at..], at as u64, (target as i64 + addend) as u64);
            }
        }
        Image { bytes, symbols }
    }

    /// The offset of a function of a core's API, if the core has it.
    pub fn entry(&self, unit: &Unit, index: usize, role: Role) -> Option<usize> {
        Some(self.symbols[&(Some(index), Symbol::Function(unit.cores[index].function(role)?))])
    }
}

//! DWARF 5, in the forms that gdb, lldb, binutils and valgrind all read.
//!
//! An object is one compilation unit. Each function of a core is a subprogram, and each expansion of a handler,
//! leaf or `fn` is a subroutine inlined into it. Entries are written straight to bytes in one pass, as a tree of
//! them would take longer to build than the program's code.

mod encoding;
mod entries;
mod frames;
mod lines;
mod lists;
mod locations;
mod scopes;
mod types;
mod variables;

use gimli::constants::*;
use gimli::write::Result;

use super::Options;
use super::image::{Image, ReadOnly};
use super::section::{Reference, Section, SectionName};
use crate::interface::offset;
use crate::l0::{Address, Core, Home, Unit};
use crate::source::FileId;
use encoding::{ADDRESS_SIZE, begin_table, end_table};
use entries::Entries;
use lists::Lists;
use types::Types;
use variables::Variables;

/// The debugging sections. Constant arrays that only a debugger reads are added to the image.
pub fn sections(unit: &Unit, image: &mut Image, options: &Options) -> Result<Vec<Section>> {
    let text_size = image.cores.iter().flatten().last().map_or(0, |function| function.range().end);
    let mut entries = Entries::new();
    entries
        .add(DW_TAG_compile_unit)
        .text(DW_AT_producer, concat!("l1c ", env!("CARGO_PKG_VERSION")))
        // As Rust, gdb prints a `u8` as a number and reads `x as f64`. As C it would print characters.
        .number(DW_AT_language, DW_LANG_Rust.0.into())
        .name(&unit.interface.files[FileId::MAIN].path)
        .text(DW_AT_comp_dir, options.folder)
        .code(0..text_size)
        .offset(DW_AT_stmt_list, SectionName::Lines, 0)
        .open();
    let types = Types::describe(unit, &mut entries);
    let [ranges, locations] = [SectionName::Ranges, SectionName::Locations].map(Lists::new);
    let mut output = Sections { entries, ranges, locations, read_only: &mut image.read_only };
    let mut cores = Vec::new();
    for (index, functions) in image.cores.iter().enumerate() {
        let variables = Variables::new(unit, index, &types);
        let locators = frames::describe(&variables, functions, &mut output);
        cores.push((variables, locators));
    }
    variables::describe_in_unit(&mut cores, &mut output);

    let Sections { mut entries, ranges, locations, .. } = output;
    entries.close();
    let mut sections = vec![lines::table(unit, image, options)?, addresses(text_size)];
    sections.extend(entries.finish());
    sections.extend([ranges, locations].into_iter().filter_map(Lists::finish));
    sections.extend(types.needs_printers().then(printers));
    Ok(sections)
}

/// A script that gdb runs for an object in a folder that it trusts.
fn printers() -> Section {
    const PYTHON_TEXT: char = '\u{4}';
    let mut section = Section::new(SectionName::Scripts);
    section.bytes = format!("{PYTHON_TEXT}l1-printers\n{}\0", include_str!("printers.py")).into_bytes();
    section
}

/// The sections that describing a function adds to.
struct Sections<'a> {
    entries: Entries,
    ranges: Lists,
    locations: Lists,
    read_only: &'a mut ReadOnly,
}

fn step_counter(core: &Core) -> Option<Address> {
    core.regions.position(|region| region.home == Home::State(offset::STEP_COUNTER)).map(|region| region.at(0))
}

/// The index from addresses to units, without which elfutils finds no line.
fn addresses(text_size: u32) -> Section {
    let mut section = begin_table(SectionName::Addresses, 2);
    section.refer(Reference::Offset, SectionName::Info, 0);
    // No segments, and padding to the size of a pair.
    section.bytes.extend([ADDRESS_SIZE, 0, 0, 0, 0, 0]);
    section.refer(Reference::Address, SectionName::Text, 0);
    section.bytes.extend([u64::from(text_size), 0, 0].into_iter().flat_map(u64::to_le_bytes));
    end_table(section)
}

//! The line table.

use gimli::write::{DebugLine, LineProgram, LineString, LineStringTable, Result, StringTable};
use gimli::{Encoding, Format, LineEncoding};
use index_vec::IndexVec;

use super::encoding::ADDRESS_SIZE;
use super::scopes::{Copies, runs};
use crate::l0::{Origin, Origins, Unit};
use crate::object::Options;
use crate::object::image::{Image, Placed};
use crate::object::section::{Section, SectionName, text_address};
use crate::source::FileId;

/// Version 4 counts files from 1, on which all tools agree. They differ over the file 0 of version 5.
const ENCODING: Encoding = Encoding { address_size: ADDRESS_SIZE, format: Format::Dwarf32, version: 4 };

type Files = IndexVec<FileId, gimli::write::FileId>;

pub fn table(unit: &Unit, image: &Image, options: &Options) -> Result<Section> {
    let string = |text: &str| LineString::String(text.into());
    let main = string(&unit.interface.files[FileId::MAIN].path);
    let mut program = LineProgram::new(ENCODING, LineEncoding::default(), string(options.folder), None, main, None);
    let paths = unit.interface.files.iter().map(|file| string(&file.path));
    let files: Files = paths.map(|path| program.add_file(path, program.default_directory(), None)).collect();
    for (core, functions) in unit.cores.iter().zip(&image.cores) {
        for (source, function) in core.functions.iter().zip(functions) {
            add_sequence(&mut program, function, &files, &core.origins, &Copies::new(source, core));
        }
    }
    let mut section = DebugLine(Section::new(SectionName::Lines));
    program.write(&mut section, ENCODING, &mut LineStringTable::default(), &mut StringTable::default())?;
    Ok(section.0)
}

/// Adds a function's rows. A fault's stub is no statement, so no breakpoint goes there, but it has its exact column.
fn add_sequence(program: &mut LineProgram, function: &Placed, files: &Files, origins: &Origins, copies: &Copies) {
    program.begin_sequence(Some(text_address(function.start)));
    let mut last = None;
    let mut add = |offset: u32, origin: Origin, copy: u32, is_statement: bool| {
        let place = origins[origin];
        let ends_prologue = offset == function.code.prologue_end;
        let run = Some((place.position.line, place.scope, copy, is_statement));
        if std::mem::replace(&mut last, run) == run && is_statement && !ends_prologue {
            return;
        }
        let row = program.row();
        row.address_offset = offset.into();
        row.file = files[place.position.file];
        row.line = place.position.line.into();
        row.column = place.position.column.into();
        row.is_statement = is_statement;
        row.prologue_end = ends_prologue;
        program.generate_row();
    };
    let body = function.code.prologue_end;
    if body > 0 {
        add(0, Origin::CORE, 0, true);
    }
    let mut copy_of = copies.of_rows();
    for (range, row) in runs(function.code, body..function.size()) {
        add(range.start, row.origin, copy_of(row), !row.is_fault_stub);
    }
    program.end_sequence(function.size().into());
}

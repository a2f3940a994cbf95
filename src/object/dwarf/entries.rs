//! Writes debugging information entries in order, and gathers the abbreviations that they turn out to need.

use std::ops::Range;

use gimli::constants::*;
use rustc_hash::FxHashMap;

use super::encoding::{ADDRESS_SIZE, Leb128, VERSION, begin_table, end_table, file_number};
use crate::object::section::{Reference, Section, SectionName};
use crate::source::Position;

/// An entry that has been written, by its offset.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EntryId(u32);

/// The bytes of an abbreviation, from the lowest: a tag, whether there are children, and up to seven attributes
/// with their forms. All the standard's codes that are used here fit in one byte.
type Abbreviation = u128;

pub struct Entries {
    info: Section,
    abbreviations: Section,
    codes: FxHashMap<Abbreviation, u8>,
}

impl Entries {
    pub fn new() -> Entries {
        let mut info = begin_table(SectionName::Info, VERSION);
        info.bytes.extend([DW_UT_compile.0, ADDRESS_SIZE]);
        info.refer(Reference::Offset, SectionName::Abbreviations, 0);
        Entries { info, abbreviations: Section::new(SectionName::Abbreviations), codes: FxHashMap::default() }
    }

    pub fn add(&mut self, tag: DwTag) -> Entry<'_> {
        let id = EntryId(self.info.end());
        self.info.bytes.push(0);
        Entry { entries: self, id, abbreviation: tag.0.into(), length: 2 }
    }

    /// Ends the children of the entry that was opened last.
    pub fn close(&mut self) {
        self.info.bytes.push(0);
    }

    pub fn finish(mut self) -> [Section; 2] {
        self.abbreviations.bytes.push(0);
        [end_table(self.info), self.abbreviations]
    }
}

/// An entry whose attributes are being written.
#[must_use]
pub struct Entry<'a> {
    entries: &'a mut Entries,
    id: EntryId,
    abbreviation: Abbreviation,
    length: usize,
}

impl Entry<'_> {
    fn attribute(mut self, name: DwAt, form: DwForm, write: impl FnOnce(&mut Section)) -> Self {
        debug_assert!(name.0 < 0x80 && form.0 < 0x80);
        self.abbreviation |= Abbreviation::from(name.0 | form.0 << 8) << (8 * self.length);
        self.length += 2;
        write(&mut self.entries.info);
        self
    }

    /// Strings stand in place: most are shorter than the relocation that a shared one would need.
    pub fn text(self, name: DwAt, text: &str) -> Self {
        self.attribute(name, DW_FORM_string, |info| {
            info.bytes.extend_from_slice(text.as_bytes());
            info.bytes.push(0);
        })
    }

    pub fn name(self, name: &str) -> Self {
        self.text(DW_AT_name, name)
    }

    pub fn number(self, name: DwAt, number: u32) -> Self {
        self.attribute(name, DW_FORM_udata, |info| info.bytes.unsigned(number))
    }

    pub fn integer(self, name: DwAt, number: i128) -> Self {
        match i64::try_from(number) {
            Ok(number) => self.attribute(name, DW_FORM_sdata, |info| info.bytes.signed(number)),
            Err(_) => self.attribute(name, DW_FORM_data8, |info| info.bytes.extend((number as u64).to_le_bytes())),
        }
    }

    pub fn flag(self, name: DwAt) -> Self {
        self.attribute(name, DW_FORM_flag_present, |_| ())
    }

    pub fn refer(self, name: DwAt, EntryId(offset): EntryId) -> Self {
        self.attribute(name, DW_FORM_ref4, |info| info.bytes.extend(offset.to_le_bytes()))
    }

    /// Refers to the entry that follows. It must be the last attribute.
    pub fn refer_to_next(self, name: DwAt) -> Self {
        let next = EntryId(self.entries.info.end() + size_of::<u32>() as u32);
        self.refer(name, next)
    }

    pub fn of_type(self, ty: EntryId) -> Self {
        self.refer(DW_AT_type, ty)
    }

    pub fn offset(self, name: DwAt, section: SectionName, offset: u32) -> Self {
        self.attribute(name, DW_FORM_sec_offset, |info| info.refer(Reference::Offset, section, offset))
    }

    /// Says that it covers this part of the text.
    pub fn code(self, range: Range<u32>) -> Self {
        let start = |info: &mut Section| info.refer(Reference::Address, SectionName::Text, range.start);
        self.attribute(DW_AT_low_pc, DW_FORM_addr, start).number(DW_AT_high_pc, range.end - range.start)
    }

    pub fn declared_at(self, Position { file, line, .. }: Position) -> Self {
        self.number(DW_AT_decl_file, file_number(file)).number(DW_AT_decl_line, line)
    }

    pub fn called_at(self, Position { file, line, column }: Position) -> Self {
        self.number(DW_AT_call_file, file_number(file)).number(DW_AT_call_line, line).number(DW_AT_call_column, column)
    }

    fn block(self, name: DwAt, form: DwForm, bytes: &[u8]) -> Self {
        self.attribute(name, form, |info| {
            info.bytes.unsigned(bytes.len() as u32);
            info.bytes.extend_from_slice(bytes);
        })
    }

    pub fn constant(self, bytes: &[u8]) -> Self {
        self.block(DW_AT_const_value, DW_FORM_block, bytes)
    }

    pub fn located_by(self, expression: &[u8]) -> Self {
        self.block(DW_AT_location, DW_FORM_exprloc, expression)
    }

    pub fn located_in_read_only(self, offset: u32) -> Self {
        self.attribute(DW_AT_location, DW_FORM_exprloc, |info| {
            info.bytes.extend([1 + ADDRESS_SIZE, DW_OP_addr.0]);
            info.refer(Reference::Address, SectionName::ReadOnly, offset);
        })
    }

    /// Ends an entry whose children follow, up to [`Entries::close`].
    pub fn open(mut self) -> EntryId {
        self.abbreviation |= Abbreviation::from(DW_CHILDREN_yes.0) << 8;
        self.end()
    }

    pub fn end(self) -> EntryId {
        let Entries { info, abbreviations, codes } = self.entries;
        let next_code = codes.len() as u8 + 1;
        info.bytes[self.id.0 as usize] = *codes.entry(self.abbreviation).or_insert_with(|| {
            assert!(next_code < 0x80, "an entry keeps one byte for its code");
            abbreviations.bytes.push(next_code);
            abbreviations.bytes.extend(&self.abbreviation.to_le_bytes()[..self.length]);
            abbreviations.bytes.extend([0, 0]);
            next_code
        });
        self.id
    }
}

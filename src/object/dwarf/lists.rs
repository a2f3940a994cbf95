//! Lists of ranges and of locations. Their bounds count from the start of the text, so they need no relocations.

use std::ops::Range;

use gimli::constants::*;

use super::encoding::{ADDRESS_SIZE, Leb128, VERSION, begin_table, end_table};
use crate::object::section::{Section, SectionName};

const HEADER_SIZE: u32 = 12;

pub struct Lists {
    section: Section,
    /// Where the list that is being written begins.
    start: u32,
}

impl Lists {
    pub fn new(name: SectionName) -> Lists {
        let mut section = begin_table(name, VERSION);
        // No segments, and no table of offsets.
        section.bytes.extend([ADDRESS_SIZE, 0, 0, 0, 0, 0]);
        Lists { section, start: HEADER_SIZE }
    }

    fn add(&mut self, kind: u8, range: Range<u32>) {
        self.section.bytes.push(kind);
        self.section.bytes.unsigned(range.start);
        self.section.bytes.unsigned(range.end);
    }

    pub fn add_range(&mut self, range: Range<u32>) {
        self.add(DW_RLE_offset_pair.0, range);
    }

    pub fn add_location(&mut self, range: Range<u32>, expression: &[u8]) {
        self.add(DW_LLE_offset_pair.0, range);
        self.section.bytes.unsigned(expression.len() as u32);
        self.section.bytes.extend_from_slice(expression);
    }

    /// Ends the list and gives its offset, unless it is empty.
    pub fn end_list(&mut self) -> Option<u32> {
        (self.section.end() > self.start).then(|| {
            self.section.bytes.push(0);
            std::mem::replace(&mut self.start, self.section.end())
        })
    }

    /// The section, unless it has no list.
    pub fn finish(self) -> Option<Section> {
        (self.start > HEADER_SIZE).then(|| end_table(self.section))
    }
}

//! The forms that DWARF's sections share.

use crate::object::section::{Section, SectionName};
use crate::source::FileId;

pub const VERSION: u16 = 5;
pub const ADDRESS_SIZE: u8 = 8;

/// A source file's number in the line table.
pub fn file_number(file: FileId) -> u32 {
    file.raw() + 1
}

/// A section with the length and version that begin every table. [`end_table`] fills in the length.
pub fn begin_table(name: SectionName, version: u16) -> Section {
    let mut section = Section::new(name);
    section.bytes.extend([0; 4]);
    section.bytes.extend(version.to_le_bytes());
    section
}

pub fn end_table(mut section: Section) -> Section {
    section.patch(0, section.end() - 4);
    section
}

/// Numbers in DWARF's form of seven bits to a byte.
pub trait Leb128 {
    fn unsigned(&mut self, number: u32);
    fn signed(&mut self, number: i64);
}

impl Leb128 for Vec<u8> {
    #[inline]
    fn unsigned(&mut self, mut number: u32) {
        while number >= 0x80 {
            self.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.push(number as u8);
    }

    #[inline]
    fn signed(&mut self, mut number: i64) {
        while !(-0x40..0x40).contains(&number) {
            self.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.push(number as u8 & 0x7F);
    }
}

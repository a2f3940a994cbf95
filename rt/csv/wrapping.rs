//! What stands around every cell of a column.

use crate::cell::Cell;

/// The quotes, space or carriage return around a column's first cell, which the others are likely to have too.
#[derive(Clone, Copy)]
pub struct Wrapping {
    lengths: [u16; 2],
    /// Of a cell's first two and last two bytes, those that belong to it and what they are.
    mask: u32,
    bytes: u32,
}

impl Wrapping {
    pub fn of(cell: Cell) -> Option<Wrapping> {
        // Spaces within quotes belong to a text.
        let ([b'"', content @ .., b'"'] | content) = cell.bytes().trim_ascii();
        let before = cell.bytes().element_offset(content.first()?)?;
        let after = cell.bytes().len() - before - content.len();
        if before + after == 0 || before > 2 || after > 2 {
            return None;
        }
        let mask = u32::from_le_bytes([before > 0, before > 1, after > 1, after > 0].map(|is| 0xFF * u8::from(is)));
        Some(Wrapping { lengths: [before as u16, after as u16], mask, bytes: Wrapping::ends(cell) & mask })
    }

    #[inline(always)]
    fn ends(cell: Cell) -> u32 {
        u32::from(u16::from_le_bytes(*cell.head())) | u32::from(u16::from_le_bytes(*cell.tail())) << 16
    }

    #[inline(always)]
    pub fn remove(self, cell: Cell) -> Option<Cell> {
        let [before, after] = self.lengths;
        let is_wrapped = cell.length() > before + after && Wrapping::ends(cell) & self.mask == self.bytes;
        is_wrapped.then(|| cell.without(before, after))
    }
}

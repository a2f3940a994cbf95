//! A target's instructions in one table, which gives selection their bits and the listing their syntax.
//!
//! A row is a word whose fields are zero, and a template that names those fields in braces:
//!
//! | In braces | What it stands for |
//! |---|---|
//! | `29:add\|adds\|sub\|subs` | The text that the bits from 29 on choose. `?` is reserved. |
//! | `10+6` | The number in six bits from 10 on |
//! | A name | What the target makes of it |

use crate::backend::listing::{Decoded, References};

/// Declares a constant for each row that has a name, and `ROWS`. The first row that fits a word spells it.
macro_rules! rows {
    ($($(#[$doc:meta])* $name:tt = $bits:expr, $syntax:literal;)*) => {
        $($(#[$doc])* pub const $name: u32 = $bits;)*
        pub const ROWS: &[(u32, &str)] = &[$(($bits, $syntax)),*];
    };
}
pub(crate) use rows;

pub struct Table {
    pub rows: &'static [(u32, &'static str)],
    /// Spells a named field, unless its bits are reserved. It reads the same bits of every word.
    pub field: fn(&str, &mut Fields) -> Option<String>,
    /// The word that a half word is short for, if an instruction can be that.
    pub expand: fn(u16) -> Option<u32>,
}

/// A word that notes which of its bits have been read.
pub struct Fields {
    word: u32,
    read: u32,
    /// Where it is in its function.
    offset: u32,
}

impl Fields {
    pub fn bits(&mut self, mask: u32) -> u32 {
        self.read |= mask;
        self.word & mask
    }

    pub fn take(&mut self, position: u32, width: u32) -> u32 {
        self.bits(((1 << width) - 1) << position) >> position
    }

    pub fn signed(&mut self, position: u32, width: u32) -> i32 {
        (self.take(position, width) as i32) << (32 - width) >> (32 - width)
    }

    /// The place that is that far from the word.
    pub fn target(&self, distance: i32) -> String {
        let target = i64::from(self.offset) + i64::from(distance);
        format!("{}{:#x}", if target < 0 { "-" } else { "" }, target.abs())
    }
}

impl Table {
    fn spell_field(&self, name: &str, fields: &mut Fields) -> Option<String> {
        let number = |text: &str| text.parse::<u32>().expect("a template has numbers for its positions");
        if let Some((position, choices)) = name.split_once(':') {
            let choice = fields.take(number(position), choices.split('|').count().ilog2());
            choices.split('|').nth(choice as usize).filter(|&choice| choice != "?").map(str::to_owned)
        } else if let Some((position, width)) = name.split_once('+') {
            Some(fields.take(number(position), number(width)).to_string())
        } else {
            (self.field)(name, fields)
        }
    }

    /// Fills in a template. All of its fields are read, even if one is reserved.
    fn spell(&self, syntax: &str, fields: &mut Fields) -> Option<String> {
        let piece = |(index, piece): (usize, &str)| match index % 2 {
            0 => Some(piece.to_owned()),
            _ => self.spell_field(piece, fields),
        };
        syntax.split(['{', '}']).enumerate().map(piece).collect::<Vec<_>>().into_iter().collect()
    }

    /// For each row, the bits that its fields take.
    pub fn free_bits(&self) -> Vec<u32> {
        let of_row = |&(word, syntax): &(u32, &str)| {
            let mut fields = Fields { word, read: 0, offset: 0 };
            self.spell(syntax, &mut fields);
            fields.read
        };
        self.rows.iter().map(of_row).collect()
    }

    /// The text of a word at an offset in its function, given the [`free_bits`](Self::free_bits).
    pub fn text(&self, free_bits: &[u32], word: u32, offset: u32) -> Option<String> {
        let mut fitting = self.rows.iter().zip(free_bits).filter(|((bits, _), free)| (word ^ bits) & !*free == 0);
        fitting.find_map(|((_, syntax), _)| self.spell(syntax, &mut Fields { word, read: 0, offset }))
    }

    /// The instructions in a function's bytes.
    pub fn decode(&self, bytes: &[u8], references: References) -> Vec<Decoded> {
        let (free_bits, mut decoded, mut start) = (self.free_bits(), Vec::new(), 0);
        while let Some(&half) = bytes[start as usize..].first_chunk() {
            let whole = || bytes[start as usize..].first_chunk().map_or(0, |&bytes| u32::from_le_bytes(bytes));
            let (word, size) = (self.expand)(u16::from_le_bytes(half)).map_or_else(|| (whole(), 4), |word| (word, 2));
            let text = self.text(&free_bits, word, start).unwrap_or_else(|| format!(".word {word:#010x}"));
            let mut text = text.split_once(' ').map_or(text.clone(), |(name, rest)| format!("{name:6} {rest}"));
            match references.get(&start) {
                Some((name, relocation)) if relocation.addend == 0 => text += &format!(" <{name}>"),
                Some((name, relocation)) => text += &format!(" <{name}{:+#x}>", relocation.addend),
                None => {}
            }
            let end = (start + size).min(bytes.len() as u32);
            decoded.push(Decoded { range: std::mem::replace(&mut start, end)..end, text });
        }
        decoded
    }
}

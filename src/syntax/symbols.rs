//! The interner, which tells the lexer what each word is.

use std::sync::Arc;

use index_vec::IndexVec;
use rustc_hash::FxHashMap;

use super::token::{Cast, Kind, Reserved, Symbol};

/// The bytes of a word that fits a `u64`.
pub const SHORT_WORD: usize = size_of::<u64>();

pub struct Symbols {
    /// Nearly all words are short, and are packed so that one comparison tells them apart.
    short_words: FxHashMap<u64, Kind>,
    long_words: FxHashMap<Arc<str>, Kind>,
    pub spellings: IndexVec<Symbol, Arc<str>>,
}

const WORD_BYTES: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0u8);
    while byte.is_ascii() {
        table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_';
        byte += 1;
    }
    table
};

pub fn is_word_byte(byte: u8) -> bool {
    WORD_BYTES[usize::from(byte)]
}

/// Whether something can be given this name.
pub fn is_name(text: &str) -> bool {
    text.starts_with(|first: char| !first.is_ascii_digit())
        && text.bytes().all(is_word_byte)
        && Reserved::ALL.iter().all(|&(_, reserved)| reserved != text)
}

/// Shifts a byte into a number that holds the last eight.
pub fn pack(packed: u64, byte: u8) -> u64 {
    packed << 8 | u64::from(byte)
}

impl Symbols {
    pub fn new() -> Symbols {
        let mut symbols = Symbols {
            short_words: FxHashMap::with_capacity_and_hasher(200, Default::default()),
            long_words: FxHashMap::default(),
            spellings: IndexVec::new(),
        };
        for text in Symbol::predefined() {
            symbols.intern(text);
        }
        for &(word, text) in Reserved::ALL {
            let kind = if word == Reserved::As { Kind::Cast(Cast::Checked) } else { Kind::Reserved(word) };
            symbols.short_words.insert(text.bytes().fold(0, pack), kind);
        }
        symbols
    }

    /// What a word of at most [`SHORT_WORD`] bytes is, if it has been seen before.
    pub fn known(&self, packed: u64) -> Option<Kind> {
        self.short_words.get(&packed).copied()
    }

    #[inline(never)]
    pub fn intern(&mut self, text: &str) -> Kind {
        if text.len() <= SHORT_WORD {
            let entry = self.short_words.entry(text.bytes().fold(0, pack));
            return *entry.or_insert_with(|| Kind::Name(self.spellings.push(text.into())));
        }
        self.long_words.get(text).copied().unwrap_or_else(|| {
            let spelling: Arc<str> = text.into();
            let kind = Kind::Name(self.spellings.push(spelling.clone()));
            self.long_words.insert(spelling, kind);
            kind
        })
    }
}

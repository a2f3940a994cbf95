//! Bytes that a file has given and that are not used yet, with room around them for vector loads.

use core::ops::Range;

use crate::memory::{Block, chunk};
use crate::sys::{self, File};

/// Bytes before the first one that counts in a [`Window`].
pub const MARGIN: usize = 64;

/// Some bytes, amid bytes of no meaning. A vector load at any `u16` index is within its bounds.
pub type Window = [u8; (1 << 16) + MARGIN];

/// Bytes asked for at a time: enough to hide the system call, and few enough to stay in the cache.
pub const READ_SIZE: usize = 128 << 10;

pub struct Buffer {
    block: Block,
    unread: Range<usize>,
}

impl Buffer {
    pub fn new() -> Buffer {
        Buffer { block: Block::new(2 * READ_SIZE), unread: MARGIN..MARGIN }
    }

    /// They are as well aligned as the count of those that were consumed before them.
    #[inline]
    pub fn unread(&self) -> &[u8] {
        &self.block[self.unread.clone()]
    }

    /// The unread bytes, and after them many of no meaning.
    pub fn padded(&self) -> &[u8] {
        &self.block[self.unread.start..]
    }

    pub fn unread_mut(&mut self) -> &mut [u8] {
        &mut self.block[self.unread.clone()]
    }

    /// The unread bytes from an offset on.
    #[inline]
    pub fn window(&self, offset: usize) -> &Window {
        chunk(&self.block, self.unread.start + offset - MARGIN)
    }

    #[inline]
    pub fn consume(&mut self, count: usize) {
        self.unread.start += count;
    }

    /// Goes back over bytes that have been consumed since the last were added.
    pub fn restore(&mut self, count: usize) {
        self.unread.start -= count;
    }

    pub fn clear(&mut self) {
        self.unread = MARGIN..MARGIN;
    }

    pub fn append(&mut self, bytes: &[u8]) {
        self.room(bytes.len()).copy_from_slice(bytes);
        self.unread.end += bytes.len();
    }

    /// Gives the number of new bytes, or `None` if a pipe has nothing yet.
    pub fn read_from(&mut self, file: &File) -> Result<Option<usize>, sys::Error> {
        let count = file.read(self.room(READ_SIZE))?;
        self.unread.end += count.unwrap_or(0);
        Ok(count)
    }

    fn room(&mut self, count: usize) -> &mut [u8] {
        let (kept, needed) = (MARGIN..MARGIN + self.unread.len(), count + size_of::<Window>());
        // Bytes move only when as many have been consumed, which keeps the copying linear.
        if self.unread.start - MARGIN >= kept.len() {
            self.block.copy_within(self.unread.clone(), MARGIN);
            self.unread = kept.clone();
        }
        if self.unread.end + needed > self.block.len() {
            let mut larger = Block::new(2 * (kept.end + needed));
            larger[kept.clone()].copy_from_slice(self.unread());
            (self.block, self.unread) = (larger, kept);
        }
        &mut self.block[self.unread.end..][..count]
    }
}

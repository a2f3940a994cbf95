//! A buffer of the bytes that a file has given and that are not used yet.

use core::ops::Range;

use crate::memory::{Block, chunk};
use crate::sys::{self, File};

/// Bytes before the unread ones in a [`Window`].
pub const MARGIN: usize = 64;

/// The first unread bytes, amid bytes of no meaning. A vector load at any `u16` index is within its bounds.
pub type Window = [u8; (1 << 16) + MARGIN];

/// Bytes asked for at a time: enough to hide the system call, and few enough to stay in the cache.
const READ_SIZE: usize = 128 << 10;

pub struct Reader {
    pub file: File,
    /// Whether the file is a pipe or a device, where a read may wait.
    is_live: bool,
    block: Block,
    unread: Range<usize>,
    pub has_ended: bool,
    /// Bytes read so far.
    pub position: u64,
}

impl Reader {
    pub fn new(file: File, is_live: bool) -> Reader {
        let block = Block::new(2 * READ_SIZE);
        Reader { file, is_live, block, unread: MARGIN..MARGIN, has_ended: false, position: 0 }
    }

    pub fn unread(&self) -> &[u8] {
        &self.block[self.unread.clone()]
    }

    pub fn unread_mut(&mut self) -> &mut [u8] {
        &mut self.block[self.unread.clone()]
    }

    pub fn window(&self) -> &Window {
        chunk(&self.block, self.unread.start - MARGIN)
    }

    pub fn consume(&mut self, count: usize) {
        self.unread.start += count;
    }

    /// Adds one byte after the end of the file.
    pub fn append(&mut self, byte: u8) {
        self.block[self.unread.end] = byte;
        self.unread.end += 1;
    }

    /// Reads without waiting, and gives the number of new bytes, or `None` if there is nothing yet. Afterwards the
    /// unread bytes are aligned.
    pub fn refill(&mut self) -> Result<Option<usize>, sys::Error> {
        if self.is_live && !self.file.is_ready() {
            return Ok(None);
        }
        let kept = MARGIN..MARGIN + self.unread.len();
        if kept.end + READ_SIZE + size_of::<Window>() > self.block.len() {
            let mut larger = Block::new(2 * self.block.len());
            larger[kept.clone()].copy_from_slice(self.unread());
            self.block = larger;
        } else if self.unread != kept {
            self.block.copy_within(self.unread.clone(), MARGIN);
        }
        self.unread = kept;
        let Some(count) = self.file.read(&mut self.block[self.unread.end..][..READ_SIZE])? else { return Ok(None) };
        self.unread.end += count;
        self.position += count as u64;
        self.has_ended = count == 0;
        Ok(Some(count))
    }
}

//! A buffer of bytes on their way to a file.

use crate::console;
use crate::memory::Block;
use crate::sys::{self, File};

const CAPACITY: usize = 128 << 10;

pub struct Writer {
    file: File,
    block: Block,
    length: usize,
}

impl Writer {
    pub fn new(file: File) -> Writer {
        Writer { file, block: Block::default(), length: 0 }
    }

    /// Lets `fill` write into at least `needed` bytes, and keeps as many as it says.
    #[inline]
    pub fn fill(&mut self, needed: usize, fill: impl FnOnce(&mut [u8]) -> usize) -> Result<(), sys::Error> {
        if self.block.len() - self.length < needed {
            self.make_room(needed)?;
        }
        self.length += fill(&mut self.block[self.length..]);
        Ok(())
    }

    fn make_room(&mut self, needed: usize) -> Result<(), sys::Error> {
        self.flush()?;
        if self.block.len() < needed {
            self.block = Block::new(CAPACITY + needed);
        }
        Ok(())
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<(), sys::Error> {
        // A copy of this much would cost more than the system call that it saves.
        if bytes.len() >= CAPACITY / 8 {
            self.flush()?;
            return self.file.write_all(bytes);
        }
        self.fill(bytes.len(), |room| {
            room[..bytes.len()].copy_from_slice(bytes);
            bytes.len()
        })
    }

    pub fn flush(&mut self) -> Result<(), sys::Error> {
        let length = core::mem::take(&mut self.length);
        if length > 0 {
            console::make_way_for(&self.file);
        }
        self.file.write_all(&self.block[..length])
    }

    pub fn close(&mut self) -> Result<(), sys::Error> {
        self.flush()?;
        self.file.close()
    }
}

//! A buffer for reports on their way to a file.

use alloc::vec::Vec;

use crate::sys::{self, File};

const CAPACITY: usize = 64 << 10;

pub struct Writer {
    file: File,
    bytes: Vec<u8>,
}

impl Writer {
    pub fn new(file: File) -> Writer {
        Writer { file, bytes: Vec::new() }
    }

    pub fn write(&mut self, text: &str) -> Result<(), sys::Error> {
        self.bytes.extend_from_slice(text.as_bytes());
        if self.bytes.len() < CAPACITY { Ok(()) } else { self.flush() }
    }

    pub fn flush(&mut self) -> Result<(), sys::Error> {
        self.file.write_all(self.bytes.drain(..).as_slice())
    }
}

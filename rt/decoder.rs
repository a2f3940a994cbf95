//! What a format of text must do to be an input.
//!
//! A [`Decoder`] defines the format. It goes row by row, may learn from each, and is alone in refusing any. Its
//! [`Shortcut`] gives the same records for ordinary rows. That has no state, so any thread can run it.

use alloc::format;
use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;

use crate::buffer::Buffer;
use crate::console::Problem;

/// The most bytes in a row, without its line end.
pub const MAX_ROW: usize = 16 << 20;

pub const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

/// One file's text, as far as it has come.
pub struct Text {
    /// What messages call the file.
    pub name: String,
    pub buffer: Buffer,
    /// The line at which the unread bytes begin.
    pub line: u64,
    /// Whether no more will come. The last row then has a line feed, whether or not the file gave one.
    pub has_ended: bool,
    /// Whether a pipe has no more for now.
    pub is_paused: bool,
    /// Yet to be told.
    pub warnings: Vec<String>,
}

pub enum Decoded {
    /// From the row that began at this line.
    Record(u64),
    /// Text that holds no record is now passed over.
    Passed,
    /// There is no whole row.
    Incomplete,
    /// It is now passed over.
    BadRow(Problem),
    /// Nothing can be read after this.
    Failure(Problem),
}

pub trait Decoder: Send {
    /// Sees the last `count` unread bytes before anything else does. Tells whether it leaves such bytes as they are.
    fn prepare(&mut self, _text: &mut Text, _count: usize) -> bool {
        true
    }

    fn read_row(&mut self, text: &mut Text, record: &mut [u8]) -> Decoded;

    /// It is another one whenever the meaning of a row changes.
    fn shortcut(&self) -> Option<Arc<dyn Shortcut>>;

    /// Whether it has accepted a header.
    fn has_header(&self) -> bool {
        false
    }
}

pub trait Shortcut: Send + Sync {
    /// Consumes some of the ordinary rows with which the buffer begins, each of one line, and gives their number.
    fn read_rows(&self, buffer: &mut Buffer, scratch: &mut Scratch, records: &mut [u8]) -> usize;
}

/// What a shortcut keeps between calls. It never bears on a result.
#[derive(Default)]
pub struct Scratch {
    pub offsets: Vec<u16>,
    /// Bytes to look at next time.
    pub span: usize,
}

impl Text {
    pub fn problem(&self, line: u64, cause: &str) -> Problem {
        Problem::bad_input(&format!("{}:{line}", self.name), cause)
    }

    pub fn warn(&mut self, line: u64, warning: &str) {
        self.warnings.push(format!("{}:{line}: warning: {warning}", self.name));
    }

    /// Moves past whole lines.
    pub fn pass(&mut self, length: usize) {
        self.line += line_feeds(&self.buffer.unread()[..length]);
        self.buffer.consume(length);
    }

    /// Says what the file is, if its unread bytes begin like something that is not UTF-8 text.
    pub fn foreign_format(&self) -> Option<Problem> {
        const RESAVE: &str = "save it as CSV in UTF-8";
        let start = self.buffer.unread();
        let compressed = |tool| (format!("this is compressed with {tool}"), format!("pipe it through {tool} -dc"));
        let (cause, help) = match start {
            [0x1F, 0x8B, ..] => compressed("gzip"),
            [0x28, 0xB5, 0x2F, 0xFD, ..] => compressed("zstd"),
            [0xFD, b'7', b'z', b'X', b'Z', ..] => compressed("xz"),
            [b'B', b'Z', b'h', _, b'1', b'A', b'Y', ..] => compressed("bzip2"),
            [b'P', b'K', 3, 4, ..] => ("this is a workbook or a zip archive".into(), RESAVE.into()),
            [0xD0, 0xCF, 0x11, 0xE0, ..] => ("this is a workbook".into(), RESAVE.into()),
            [b'P', b'A', b'R', b'1', 0x15, ..] => ("this is a Parquet file".into(), RESAVE.into()),
            [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] => ("this is UTF-16 text".into(), RESAVE.into()),
            _ => return None,
        };
        Some(self.problem(self.line, &cause).with("help", Some(help)))
    }
}

pub fn line_feeds(text: &[u8]) -> u64 {
    text.iter().filter(|&&byte| byte == b'\n').count() as u64
}

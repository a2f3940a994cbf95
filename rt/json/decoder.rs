//! Goes through a file line by line, and words what is wrong with one.

use alloc::format;
use alloc::sync::Arc;
use alloc::vec::Vec;

use super::layout::{Member, layout};
use super::reader::{Misfit, Reader};
use super::scanner::{Expected, Scanner};
use crate::buffer::Buffer;
use crate::cell::Column;
use crate::console::{Problem, printable, quoted};
use crate::decoder::{BYTE_ORDER_MARK, Decoded, Decoder, MAX_ROW, Scratch, Shortcut, Text};
use crate::descriptor::{Program, Stream};

/// The shortcut takes the lines that end within so many bytes.
const SPAN: usize = 16 << 10;

pub struct JsonDecoder {
    lines: Arc<Lines>,
    /// So many of the unread bytes hold no line feed.
    scanned: usize,
}

struct Lines {
    members: Vec<Member>,
    columns: &'static [Column],
    /// Bytes in a record.
    size: usize,
}

impl JsonDecoder {
    pub fn new(program: &'static Program, stream: &'static Stream, columns: &'static [Column]) -> JsonDecoder {
        let lines = Lines { members: layout(program, &stream.fields, columns), columns, size: stream.size };
        JsonDecoder { lines: Arc::new(lines), scanned: 0 }
    }

    /// Reads the line with which the unread text begins.
    fn read_line(&self, text: &Text, line: &[u8], record: &mut [u8]) -> Decoded {
        let mut reader = Reader { scanner: Scanner::new(&text.buffer), columns: self.lines.columns };
        reader.scanner.take_all(BYTE_ORDER_MARK);
        if reader.scanner.peek() == b'\n' {
            return Decoded::Passed;
        }
        match reader.line(&self.lines.members, record) {
            Ok(()) => Decoded::Record(text.line),
            Err(_)
                if text.line == 1
                    && let Some(problem) = text.foreign_format() =>
            {
                Decoded::Failure(problem)
            }
            Err(Misfit::Syntax(Expected(wanted))) => {
                Decoded::BadRow(syntax_error(text, line, reader.scanner.at, wanted))
            }
            Err(Misfit::Value(bad)) => {
                let cause = format!("key {}: {}", printable(&bad.path.as_bytes()[1..]), bad.cause);
                Decoded::BadRow(text.problem(text.line, &cause).with("help", bad.help))
            }
        }
    }
}

impl Decoder for JsonDecoder {
    fn read_row(&mut self, text: &mut Text, record: &mut [u8]) -> Decoded {
        let unread = text.buffer.unread();
        let end = unread[self.scanned..].iter().position(|&byte| byte == b'\n').map(|end| self.scanned + end);
        if end.unwrap_or(unread.len()) > MAX_ROW {
            return Decoded::Failure(text.problem(text.line, "the line is longer than the limit of 16 MiB"));
        }
        self.scanned = if end.is_some() { 0 } else { unread.len() };
        let Some(end) = end else { return Decoded::Incomplete };
        let decoded = self.read_line(text, &unread[..end], record);
        text.pass(end + 1);
        decoded
    }

    fn shortcut(&self) -> Option<Arc<dyn Shortcut>> {
        Some(self.lines.clone())
    }
}

impl Shortcut for Lines {
    fn read_rows(&self, buffer: &mut Buffer, _: &mut Scratch, records: &mut [u8]) -> usize {
        let span = &buffer.unread()[..buffer.unread().len().min(SPAN)];
        let Some(last_end) = span.iter().rposition(|&byte| byte == b'\n') else { return 0 };
        let (mut reader, mut rows, mut used) = (Reader { scanner: Scanner::new(buffer), columns: self.columns }, 0, 0);
        for record in records.chunks_exact_mut(self.size) {
            if used > last_end || reader.line(&self.members, record).is_err() {
                break;
            }
            (rows, used) = (rows + 1, reader.scanner.at);
        }
        buffer.consume(used);
        rows
    }
}

fn syntax_error(text: &Text, line: &[u8], at: usize, wanted: &str) -> Problem {
    let rest = line[at.min(line.len())..].trim_ascii();
    let found = if rest.is_empty() { "the end of the line".into() } else { quoted(rest) };
    let is_document = matches!(line.trim_ascii(), [b'[', ..] | [b'{']);
    let help = is_document.then(|| "JSON Lines has one object on each line, as jq -c writes them".into());
    text.problem(text.line, &format!("byte {}: expected {wanted}, but found {found}", at + 1)).with("help", help)
}

//! Writes records as rows. No name or value that a program can have needs quotes.

use alloc::string::String;
use alloc::vec::Vec;

use crate::descriptor::{Program, Stream};
use crate::memory;
use crate::stream::Writer;
use crate::sys;
use crate::value::Type;

pub struct Encoder {
    /// Each with its offset in a record.
    fields: Vec<(Type, usize)>,
    /// Bytes in a record.
    size: usize,
    /// Bytes that writing a row may touch.
    room: usize,
}

impl Encoder {
    pub fn new(program: &'static Program, stream: &Stream) -> Encoder {
        let fields: Vec<_> = stream.fields.iter().map(|field| (Type::of(field, program), field.offset)).collect();
        Encoder { size: stream.size, room: fields.iter().map(|(kind, _)| kind.room() + 1).sum(), fields }
    }

    pub fn header(stream: &Stream) -> String {
        let mut header: String = stream.fields.iter().flat_map(|field| [&field.name, ","]).collect();
        header.pop();
        header + "\n"
    }

    pub fn write(&self, mut records: &[u8], writer: &mut Writer) -> Result<(), sys::Error> {
        while !records.is_empty() {
            writer.fill(self.room, |out| self.rows(&mut records, out))?;
        }
        Ok(())
    }

    /// Moves past as many records as surely fit, and gives the length of their rows.
    fn rows(&self, records: &mut &[u8], out: &mut [u8]) -> usize {
        let fitting;
        (fitting, *records) = records.split_at(records.len().min(out.len() / self.room * self.size));
        let mut length = 0;
        for record in fitting.chunks_exact(self.size) {
            for &(kind, offset) in &self.fields {
                length += kind.print(memory::load(record, offset, kind.scalar), &mut out[length..]);
                out[length] = b',';
                length += 1;
            }
            out[length - 1] = b'\n';
        }
        length
    }
}

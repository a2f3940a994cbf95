//! Writes records as rows. No name or value that a program can have needs quotes.
//!
//! Values are first printed column by column into slots of one size, and then joined. That way no value waits for the
//! length of the one before it.

use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;

use crate::descriptor::{Program, Scalar, Stream};
use crate::memory::{self, chunk, chunk_mut};
use crate::stream::Writer;
use crate::sys;
use crate::value::{NUMBER_ROOM, Type};

/// Bytes of slots in use at a time, unless one row needs more. The fastest cache should hold them.
const SLOTS: usize = 8 << 10;

pub struct Encoder {
    /// Each with its offset in a record.
    fields: Vec<(Type, usize)>,
    /// Bytes in a record.
    size: usize,
    /// Bytes in a slot.
    room: usize,
    /// Row by row.
    slots: Vec<u8>,
    lengths: Vec<usize>,
}

impl Encoder {
    pub fn new(program: &'static Program, stream: &Stream) -> Encoder {
        let fields: Vec<_> = stream.fields.iter().map(|field| (Type::of(field, program), field.offset)).collect();
        let room = fields.iter().map(|(kind, _)| kind.room()).fold(0, usize::max);
        let cells = SLOTS.div_ceil(room).next_multiple_of(fields.len());
        Encoder { fields, size: stream.size, room, slots: vec![0; cells * room], lengths: vec![0; cells] }
    }

    pub fn header(stream: &Stream) -> String {
        let mut header: String = stream.fields.iter().flat_map(|field| [&field.name, ","]).collect();
        header.pop();
        header + "\n"
    }

    pub fn write(&mut self, records: &[u8], writer: &mut Writer) -> Result<(), sys::Error> {
        let width = self.fields.len();
        for records in records.chunks(self.lengths.len() / width * self.size) {
            (0..width).for_each(|column| self.print(column, records));
            let cells = records.len() / self.size * width;
            writer.fill(cells * (self.room + 1), |out| self.join(cells, out))?;
        }
        Ok(())
    }

    fn print(&mut self, column: usize, records: &[u8]) {
        // Each arm is a loop of its own, and where the type is a constant the loop has no tests of it.
        match self.fields[column].0 {
            Type { scalar: Scalar::I64, .. } => self.each(column, records, || Scalar::I64.into()),
            Type { scalar: Scalar::U64, .. } => self.each(column, records, || Scalar::U64.into()),
            Type { scalar: Scalar::F64, .. } => self.each(column, records, || Scalar::F64.into()),
            kind => self.each(column, records, move || kind),
        }
    }

    #[inline(never)]
    fn each(&mut self, column: usize, records: &[u8], kind: impl Fn() -> Type) {
        let (width, offset, start) = (self.fields.len(), self.fields[column].1, column * self.room);
        let rows = self.slots.chunks_exact_mut(width * self.room).zip(self.lengths.chunks_exact_mut(width));
        for (record, (slots, lengths)) in records.chunks_exact(self.size).zip(rows) {
            lengths[column] = kind().print(memory::load(record, offset, kind().scalar), &mut slots[start..]);
        }
    }

    /// Gives the length of the rows.
    #[inline(never)]
    fn join(&self, cells: usize, out: &mut [u8]) -> usize {
        let (width, mut column, mut at) = (self.fields.len(), 0, 0);
        for (slot, &length) in self.slots.chunks_exact(self.room).zip(&self.lengths[..cells]) {
            if length <= NUMBER_ROOM {
                *chunk_mut::<NUMBER_ROOM>(out, at) = *chunk(slot, 0);
            } else {
                out[at..][..length].copy_from_slice(&slot[..length]);
            }
            column = if column + 1 == width { 0 } else { column + 1 };
            out[at + length] = if column == 0 { b'\n' } else { b',' };
            at += length + 1;
        }
        at
    }
}

//! Writes records as rows of CSV or lines of JSON. An encoder has no state, so any thread can use it.
//!
//! Values are first printed column by column into slots, and then joined. That way no value waits for the length of
//! the one before it. The formats differ only in what stands between values, and in how they [`quote`].

mod quote;
mod raw;

use alloc::vec;
use alloc::vec::Vec;
use core::mem;

pub use raw::Scrubber;

use crate::cell::Column;
use crate::descriptor::Scalar;
use crate::json::{Member, Node};
use crate::memory::{self, chunk, chunk_mut, copy};
use crate::value::{Content, Element, NUMBER_ROOM, Part, text_of};

/// Bytes of slots in use at a time, unless one row needs more. The fastest cache should hold them.
const SLOTS: usize = 12 << 10;

/// So many bytes are copied at once, whatever part of them counts.
const MOVE: usize = 32;

pub struct Encoder {
    syntax: Syntax,
    /// Before the first row.
    pub header: Vec<u8>,
    slots: Vec<Slot>,
    /// Bytes in a record.
    size: usize,
    /// Bytes in a row's slots.
    stride: usize,
}

#[derive(Clone, Copy)]
enum Syntax {
    Csv { is_verbatim: bool },
    Json,
}

/// Where one value is printed, between bytes that are the same in each row.
struct Slot {
    part: &'static Part,
    /// Among the slots of a row.
    offset: usize,
    before: Vec<u8>,
    /// Only for the last of a row: what stands between two values of JSON comes before the second.
    after: Vec<u8>,
}

/// Text, and the room in which it is made.
#[derive(Default)]
pub struct Sheet {
    bytes: Vec<u8>,
    length: usize,
    /// Row by row.
    slots: Vec<u8>,
    lengths: Vec<u32>,
}

impl Encoder {
    pub fn csv(columns: &'static [Column], size: usize, is_verbatim: bool) -> Encoder {
        let mut header = Vec::new();
        for column in columns {
            let (title, start) = (column.part.title().as_bytes(), header.len());
            header.resize(start + quote::csv_room(title.len()), 0);
            let length = quote::csv(title, true, columns.len() == 1, &mut header[start..]);
            header.truncate(start + length);
            header.push(b',');
        }
        header.pop();
        header.push(b'\n');
        let mut joints = vec![b",".to_vec(); columns.len()];
        joints[0].clear();
        Encoder::new(Syntax::Csv { is_verbatim }, header, columns, size, joints, b"\n".into())
    }

    pub fn json(columns: &'static [Column], size: usize, members: &[Member]) -> Encoder {
        let (mut joints, mut pending) = (Vec::new(), Vec::new());
        object_joints(members, &mut pending, &mut joints);
        pending.push(b'\n');
        Encoder::new(Syntax::Json, Vec::new(), columns, size, joints, pending)
    }

    /// Each column has a joint before it.
    fn new(
        syntax: Syntax,
        header: Vec<u8>,
        columns: &'static [Column],
        size: usize,
        joints: Vec<Vec<u8>>,
        end: Vec<u8>,
    ) -> Encoder {
        let (mut slots, mut stride) = (Vec::new(), 0);
        for (index, (Column { part, .. }, before)) in columns.iter().zip(joints).enumerate() {
            let after = if index + 1 == columns.len() { end.clone() } else { Vec::new() };
            let room = match (part.content, syntax) {
                (Content::Element(element), _) => element.room() + 2,
                (Content::Text(capacity), Syntax::Csv { .. }) => quote::csv_room(capacity),
                (Content::Text(capacity), Syntax::Json) => quote::json_room(capacity),
            };
            let offset = stride;
            stride += before.len() + room.max(NUMBER_ROOM) + after.len();
            slots.push(Slot { part, offset, before, after });
        }
        Encoder { syntax, header, slots, size, stride }
    }

    /// Replaces the sheet's text with that of the records. A sheet serves only one encoder.
    pub fn encode(&self, records: &[u8], sheet: &mut Sheet) {
        let rows = SLOTS.div_ceil(self.stride);
        if sheet.slots.is_empty() {
            (sheet.slots, sheet.lengths) = (vec![0; rows * self.stride], vec![0; rows * self.slots.len()]);
            for row in sheet.slots.chunks_exact_mut(self.stride) {
                self.slots.iter().for_each(|slot| _ = copy(&slot.before, &mut row[slot.offset..]));
            }
        }
        sheet.length = 0;
        for records in records.chunks(rows * self.size) {
            (0..self.slots.len()).for_each(|column| self.print(column, records, sheet));
            if sheet.bytes.len() < sheet.length + sheet.slots.len() {
                sheet.bytes.resize(sheet.length + sheet.slots.len(), 0);
            }
            self.join(records.len() / self.size, sheet);
        }
    }

    fn print(&self, column: usize, records: &[u8], sheet: &mut Sheet) {
        let Part { content, offset, .. } = *self.slots[column].part;
        let is_alone = self.slots.len() == 1;
        // Each use is a loop of its own, and where the type is a constant the loop has no tests of it.
        macro_rules! each {
            (|$record:ident, $out:ident| $length:expr) => {
                self.each(
                    column,
                    records,
                    sheet,
                    #[inline(always)]
                    move |$record: &[u8], $out: &mut [u8]| $length,
                )
            };
            ($print:path, $element:expr) => {
                each!(|record, out| $print($element, memory::load(record, offset, $element.scalar()), out))
            };
        }
        match (content, self.syntax) {
            (Content::Element(Element::Scalar(Scalar::I64)), _) => each!(Element::print, Element::Scalar(Scalar::I64)),
            (Content::Element(Element::Scalar(Scalar::U64)), _) => each!(Element::print, Element::Scalar(Scalar::U64)),
            (Content::Element(Element::Scalar(Scalar::F64)), Syntax::Json) => {
                each!(quote::json_element, Element::Scalar(Scalar::F64))
            }
            (Content::Element(Element::Scalar(Scalar::F64)), _) => each!(Element::print, Element::Scalar(Scalar::F64)),
            (Content::Element(element), Syntax::Json) => each!(quote::json_element, element),
            (Content::Element(element), _) => each!(Element::print, element),
            (Content::Text(capacity), Syntax::Json) => {
                each!(|record, out| quote::json(text_of(&record[offset..][..capacity]), out))
            }
            (Content::Text(capacity), Syntax::Csv { is_verbatim }) => {
                each!(|record, out| quote::csv(text_of(&record[offset..][..capacity]), is_verbatim, is_alone, out));
            }
        }
    }

    #[inline(never)]
    fn each(&self, column: usize, records: &[u8], sheet: &mut Sheet, print: impl Fn(&[u8], &mut [u8]) -> usize) {
        let Slot { part, offset, before, after } = &self.slots[column];
        let none: &[u8] = match self.syntax {
            Syntax::Json => b"null",
            Syntax::Csv { .. } if self.slots.len() == 1 => b"\"\"",
            Syntax::Csv { .. } => b"",
        };
        let (start, before, presence) = (offset + before.len(), before.len(), part.presence);
        let rows = sheet.slots.chunks_exact_mut(self.stride).zip(sheet.lengths.chunks_exact_mut(self.slots.len()));
        for (record, (slots, lengths)) in records.chunks_exact(self.size).zip(rows) {
            let out = &mut slots[start..];
            let length = if presence.is_none_or(|presence| record[presence] != 0) {
                print(record, out)
            } else {
                copy(none, out)
            };
            match after[..] {
                [] => {}
                [byte] => out[length] = byte,
                _ => after.iter().zip(&mut out[length..]).for_each(|(byte, out)| *out = *byte),
            }
            lengths[column] = (before + length + after.len()) as u32;
        }
    }

    #[inline(never)]
    fn join(&self, rows: usize, sheet: &mut Sheet) {
        let (out, mut at) = (&mut sheet.bytes[..], sheet.length);
        for (row, lengths) in
            sheet.slots.chunks_exact(self.stride).zip(sheet.lengths.chunks_exact(self.slots.len())).take(rows)
        {
            for (slot, &length) in self.slots.iter().zip(lengths) {
                let length = length as usize;
                if length <= MOVE {
                    *chunk_mut::<MOVE>(out, at) = *chunk(row, slot.offset);
                } else {
                    copy(&row[slot.offset..][..length], &mut out[at..]);
                }
                at += length;
            }
        }
        sheet.length = at;
    }
}

impl Sheet {
    pub fn text(&self) -> &[u8] {
        &self.bytes[..self.length]
    }
}

/// Adds what stands before each value of an object. `pending` holds what has come since the last value.
fn object_joints(members: &[Member], pending: &mut Vec<u8>, joints: &mut Vec<Vec<u8>>) {
    for (index, member) in members.iter().enumerate() {
        pending.push(if index == 0 { b'{' } else { b',' });
        pending.extend(&member.lead);
        value_joints(&member.value, pending, joints);
    }
    pending.push(b'}');
}

fn value_joints(value: &Node, pending: &mut Vec<u8>, joints: &mut Vec<Vec<u8>>) {
    match value {
        Node::Cell(_) => joints.push(mem::take(pending)),
        Node::Object(members) => object_joints(members, pending, joints),
        Node::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                pending.push(if index == 0 { b'[' } else { b',' });
                value_joints(item, pending, joints);
            }
            pending.push(b']');
        }
    }
}

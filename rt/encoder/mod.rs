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
use crate::value::{Content, Element, Part, TimePrinter};

/// Bytes of slots in use at a time, unless one row needs more. The fastest cache should hold them.
const SLOTS: usize = 12 << 10;

/// So many bytes are copied at once, whatever part of them counts.
const MOVE: usize = 32;

pub struct Encoder {
    syntax: Syntax,
    /// Before the first row.
    pub header: Vec<u8>,
    /// Before the first value of each row.
    opening: Joint,
    lanes: Vec<Lane>,
    /// Bytes in a record.
    size: usize,
    /// How many are printed before they are joined.
    rows: usize,
    /// Bytes that so many rows may take.
    room: usize,
}

#[derive(Clone, Copy)]
enum Syntax {
    Csv { is_verbatim: bool },
    Json,
}

/// The slots of one column, which lie together.
struct Lane {
    part: &'static Part,
    start: usize,
    /// Bytes in a slot.
    room: usize,
    /// What follows each value.
    joint: Joint,
}

/// Bytes that are the same in each row.
struct Joint {
    /// With [`MOVE`] to spare.
    bytes: Vec<u8>,
    length: usize,
}

/// Text, and the room in which it is made.
#[derive(Default)]
pub struct Sheet {
    bytes: Vec<u8>,
    length: usize,
    slots: Vec<u8>,
    /// Of what the slots hold, column by column.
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
        let joints = [vec![Vec::new()], vec![b",".to_vec(); columns.len() - 1], vec![b"\n".to_vec()]].concat();
        Encoder::new(Syntax::Csv { is_verbatim }, header, columns, size, joints)
    }

    pub fn json(columns: &'static [Column], size: usize, members: &[Member]) -> Encoder {
        let (mut joints, mut pending) = (Vec::new(), Vec::new());
        object_joints(members, &mut pending, &mut joints);
        pending.push(b'\n');
        joints.push(pending);
        Encoder::new(Syntax::Json, Vec::new(), columns, size, joints)
    }

    /// There is a joint before the first column, and one after each.
    fn new(syntax: Syntax, header: Vec<u8>, columns: &'static [Column], size: usize, joints: Vec<Vec<u8>>) -> Encoder {
        let slot = |column: &Column| match (column.part.content, syntax) {
            (Content::Element(element), _) => element.room() + "\"\",".len(),
            (Content::Text(capacity), Syntax::Csv { .. }) => MOVE.max(quote::csv_room(capacity) + 1),
            (Content::Text(capacity), Syntax::Json) => MOVE.max(quote::json_room(capacity) + 1),
        };
        let slots_of_row: usize = columns.iter().map(slot).sum();
        let rows = SLOTS.div_ceil(slots_of_row);
        let room = rows * (slots_of_row + joints.iter().map(Vec::len).sum::<usize>()) + MOVE;
        let mut joints =
            joints.into_iter().map(|bytes| Joint { length: bytes.len(), bytes: [&bytes[..], &[0; MOVE]].concat() });
        let (opening, mut lanes, mut start) = (joints.next().expect("a stream has a field"), Vec::new(), 0);
        for (column, joint) in columns.iter().zip(joints) {
            lanes.push(Lane { part: &column.part, start, room: slot(column), joint });
            start += rows * slot(column);
        }
        Encoder { syntax, header, opening, lanes, size, rows, room }
    }

    /// Replaces the sheet's text with that of the records.
    pub fn encode(&self, records: &[u8], sheet: &mut Sheet) {
        sheet.slots.resize(self.room, 0);
        sheet.lengths.resize(self.rows * self.lanes.len(), 0);
        sheet.length = 0;
        for records in records.chunks(self.rows * self.size) {
            for (lane, lengths) in self.lanes.iter().zip(sheet.lengths.chunks_exact_mut(self.rows)) {
                let slots = &mut sheet.slots[lane.start..];
                self.print(
                    lane.part,
                    Slots {
                        records,
                        size: self.size,
                        bytes: slots,
                        room: lane.room,
                        lengths,
                        joint: lane.joint.bytes[0],
                    },
                );
            }
            sheet.bytes.resize(sheet.bytes.len().max(sheet.length + self.room), 0);
            match self.syntax {
                Syntax::Csv { .. } => self.join::<false>(records.len() / self.size, sheet),
                Syntax::Json => self.join::<true>(records.len() / self.size, sheet),
            }
        }
    }

    fn print(&self, part: &Part, mut slots: Slots) {
        let (offset, is_alone) = (part.offset, self.lanes.len() == 1);
        // Each use is a loop of its own, and where the type is a constant the loop has no tests of it.
        macro_rules! each {
            (|$record:ident, $out:ident| $length:expr) => {
                slots.each(
                    #[inline(always)]
                    move |$record: &[u8], $out: &mut [u8]| $length,
                )
            };
            ($print:path, $element:expr) => {
                each!(|record, out| $print($element, memory::load(record, offset, $element.scalar()), out))
            };
        }
        match (part.content, self.syntax) {
            (Content::Element(Element::Scalar(Scalar::I64)), _) => each!(Element::print, Element::Scalar(Scalar::I64)),
            (Content::Element(Element::Scalar(Scalar::U64)), _) => each!(Element::print, Element::Scalar(Scalar::U64)),
            (Content::Element(element), Syntax::Json) => each!(quote::json_element, element),
            (Content::Element(Element::Scalar(Scalar::F64)), _) => each!(Element::print, Element::Scalar(Scalar::F64)),
            (Content::Element(Element::Time(None)), _) => {
                let mut printer = TimePrinter::default();
                each!(|record, out| printer.print(memory::load(record, offset, Scalar::I64) as i64, chunk_mut(out, 0)));
            }
            (Content::Element(element), _) => each!(Element::print, element),
            (Content::Text(capacity), Syntax::Json) => {
                each!(|record, out| quote::json_padded(&record[offset..][..capacity], out))
            }
            (Content::Text(capacity), Syntax::Csv { is_verbatim }) => {
                each!(|record, out| quote::csv_padded(&record[offset..][..capacity], is_verbatim, is_alone, out));
            }
        }
        if let Some(presence) = part.presence {
            let none: &[u8] = match self.syntax {
                Syntax::Json => b"null",
                Syntax::Csv { .. } if is_alone => b"\"\"",
                Syntax::Csv { .. } => b"",
            };
            let joint = slots.joint;
            for (_, (out, length)) in slots.rows().filter(|(record, _)| record[presence] == 0) {
                (out[none.len()], *length) = (joint, copy(none, out) as u32);
            }
        }
    }

    /// Without `HAS_LONG_JOINTS`, a row has no opening, and each joint is the one byte that is already in the slot.
    #[inline(never)]
    fn join<const HAS_LONG_JOINTS: bool>(&self, rows: usize, sheet: &mut Sheet) {
        let (out, slots, lengths, mut at) = (&mut sheet.bytes[..], &sheet.slots[..], &sheet.lengths[..], sheet.length);
        for row in 0..rows {
            if HAS_LONG_JOINTS {
                at += copy_start(&self.opening.bytes, self.opening.length, &mut out[at..]);
            }
            for (column, lane) in self.lanes.iter().enumerate() {
                let length = lengths[column * self.rows + row] as usize + usize::from(!HAS_LONG_JOINTS);
                at += copy_start(&slots[lane.start + row * lane.room..], length, &mut out[at..]);
                if HAS_LONG_JOINTS {
                    at += copy_start(&lane.joint.bytes, lane.joint.length, &mut out[at..]);
                }
            }
        }
        sheet.length = at;
    }
}

/// Some records, and a slot and a length for one value of each.
struct Slots<'a> {
    records: &'a [u8],
    size: usize,
    bytes: &'a mut [u8],
    room: usize,
    lengths: &'a mut [u32],
    /// The first byte of the joint, which is put after each value.
    joint: u8,
}

impl Slots<'_> {
    #[inline(always)]
    fn rows(&mut self) -> impl Iterator<Item = (&[u8], (&mut [u8], &mut u32))> {
        self.records.chunks_exact(self.size).zip(self.bytes.chunks_exact_mut(self.room).zip(&mut *self.lengths))
    }

    #[inline(never)]
    fn each(&mut self, mut print: impl FnMut(&[u8], &mut [u8]) -> usize) {
        let joint = self.joint;
        for (record, (out, length)) in self.rows() {
            let end = print(record, out);
            (out[end], *length) = (joint, end as u32);
        }
    }
}

/// Copies so many bytes, and perhaps more, and gives their number.
#[inline(always)]
fn copy_start(bytes: &[u8], length: usize, out: &mut [u8]) -> usize {
    if length > MOVE {
        return copy(&bytes[..length], out);
    }
    *chunk_mut::<MOVE>(out, 0) = *chunk(bytes, 0);
    length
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

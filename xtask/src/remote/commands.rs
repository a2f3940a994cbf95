//! What a client says, as bytes.

use l1c::interface::Entry;

const CHOOSE: u64 = 0;
const CALL: u64 = 1;
const ANSWER: u64 = 2;

/// One member of `io`.
#[derive(Clone, Copy)]
pub enum Cursor<'a> {
    Input {
        records: &'a [u8],
        has_ended: bool,
    },
    /// With room for that many bytes.
    Output {
        room: usize,
    },
}

#[derive(Default)]
pub struct Commands(pub(super) Vec<u8>);

impl Commands {
    /// Begins a new instance. What the numbers and the bytes mean depends on the kind of server.
    pub fn choose(&mut self, numbers: &[u64], bytes: &[u8]) {
        self.push(&[CHOOSE], &[]);
        self.push(numbers, bytes);
    }

    /// `written` is what the host puts in the state first, and at which offset.
    pub fn call(&mut self, entry: Entry, written: (u32, &[u8]), cursors: &[Cursor]) {
        self.push(&[CALL, entry as u64, false.into(), written.0.into(), written.1.len() as u64], written.1);
        for &cursor in cursors {
            match cursor {
                Cursor::Input { records, has_ended } => self.push(&[records.len() as u64, has_ended.into()], records),
                Cursor::Output { room } => self.push(&[room as u64, false.into()], &[]),
            }
        }
    }

    pub fn answer(&mut self, result: u64) {
        self.push(&[ANSWER, result], &[]);
    }

    fn push(&mut self, numbers: &[u64], bytes: &[u8]) {
        self.0.extend(numbers.iter().flat_map(|number| number.to_le_bytes()));
        self.0.extend_from_slice(bytes);
    }
}

//! Whether a carriage return alone ends a row. The first line end outside quotes decides, since elsewhere one may be
//! text in an ignored cell.

use crate::decoder::{BYTE_ORDER_MARK, MAX_ROW, Text};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LineEnds {
    /// So many bytes hold none.
    Unknown {
        scanned: usize,
        in_quotes: bool,
    },
    Feed,
    Return,
}

impl LineEnds {
    pub const START: LineEnds = LineEnds::Unknown { scanned: 0, in_quotes: false };

    /// Once the kind is known, makes every row end in a line feed, and takes the byte-order mark off the first.
    pub fn prepare(&mut self, text: &mut Text, mut count: usize) {
        if let LineEnds::Unknown { scanned, in_quotes } = *self {
            let unread = text.buffer.unread();
            let mark = if unread.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
            *self = LineEnds::find(unread, mark, scanned, in_quotes);
            if matches!(self, LineEnds::Unknown { .. }) {
                if !text.has_ended && unread.len() <= MAX_ROW {
                    return;
                }
                *self = LineEnds::Feed;
            }
            text.buffer.consume(mark);
            count = text.buffer.unread().len();
        }
        if *self == LineEnds::Return {
            for byte in text.buffer.unread_mut().iter_mut().rev().take(count) {
                *byte = if *byte == b'\r' { b'\n' } else { *byte };
            }
        }
    }

    fn find(text: &[u8], start: usize, scanned: usize, mut in_quotes: bool) -> LineEnds {
        for at in scanned..text.len() {
            match text[at] {
                b'"' => in_quotes = !in_quotes && (at == start || b",;|\t\"".contains(&text[at - 1])),
                b'\n' if !in_quotes => return LineEnds::Feed,
                b'\r' if !in_quotes => {
                    return match text[at..].iter().find(|&&byte| byte != b'\r') {
                        Some(b'\n') => LineEnds::Feed,
                        Some(_) => LineEnds::Return,
                        None => LineEnds::Unknown { scanned: at, in_quotes },
                    };
                }
                _ => {}
            }
        }
        LineEnds::Unknown { scanned: text.len(), in_quotes }
    }
}

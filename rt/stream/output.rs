//! An output, which takes batches of records.

use alloc::boxed::Box;
use alloc::collections::VecDeque;
use alloc::vec::Vec;
use core::mem;

use super::setting::Setting;
use super::sink::Sink;
use crate::encoder::{Encoder, Scrubber, Sheet};
use crate::json;
use crate::options::Format;
use crate::pool::Pending;

/// Bytes of records that are worth a job, and a system call.
const PIECE: usize = 128 << 10;
/// Copying so many raw bytes would cost more than the system call that it saves.
const WORTH_A_WRITE: usize = 16 << 10;

pub struct Output {
    setting: &'static Setting,
    sink: Sink,
    encoding: Encoding,
    /// Whether the header has been written.
    has_begun: bool,
    /// What has come since the last job was given out.
    piece: Piece,
    jobs: VecDeque<Pending<Piece>>,
    /// Bytes of records so far.
    total: u64,
}

enum Encoding {
    Text(&'static Encoder),
    Raw(Scrubber),
}

#[derive(Default)]
struct Piece {
    records: Vec<u8>,
    sheet: Sheet,
}

impl Output {
    pub(super) fn new(setting: &'static Setting, stream: usize, sink: Sink) -> Output {
        let Setting { program, options, .. } = setting;
        let (stream, columns) = (&program.streams[stream], &options.streams[stream].columns);
        let text = |encoder| Encoding::Text(Box::leak(Box::new(encoder)));
        let encoding = match options.output_format {
            Format::Csv => text(Encoder::csv(columns, stream.size, options.dialect.is_verbatim)),
            Format::JsonLines => {
                text(Encoder::json(columns, stream.size, &json::layout(program, &stream.fields, columns)))
            }
            Format::Raw => Encoding::Raw(Scrubber::new(columns, stream.size)),
        };
        Output { setting, sink, encoding, has_begun: false, piece: Piece::default(), jobs: VecDeque::new(), total: 0 }
    }

    pub fn write(&mut self, records: &mut [u8]) {
        self.begin();
        self.total += records.len() as u64;
        if let Encoding::Raw(scrubber) = &self.encoding {
            scrubber.scrub(records);
            if records.len() >= WORTH_A_WRITE {
                self.flush();
                return self.sink.write(records);
            }
        }
        self.piece.records.extend_from_slice(records);
        let (pool, depth) = (&self.setting.pool, self.setting.pool.depth(self.total));
        match self.encoding {
            // Its reader may be waiting for this very record before it reads on in another pipe.
            _ if matches!(self.sink, Sink::Spooled { .. }) => self.flush(),
            _ if self.piece.records.len() < PIECE => {}
            Encoding::Text(encoder) if depth > 0 => {
                let mut piece = mem::take(&mut self.piece);
                self.jobs.push_back(pool.submit(move || {
                    encoder.encode(&piece.records, &mut piece.sheet);
                    piece.records.clear();
                    piece
                }));
                if self.jobs.len() > depth {
                    self.piece = self.finish_job().unwrap_or_default();
                }
            }
            _ => self.flush(),
        }
    }

    /// Writes out all records so far. An earlier run's file is kept for as long as an input may yet be refused.
    pub fn flush(&mut self) {
        if !self.sink.is_stale() || self.setting.accepts_all_inputs() {
            self.begin();
        }
        while self.finish_job().is_some() {}
        let Piece { records, sheet } = &mut self.piece;
        match self.encoding {
            _ if records.is_empty() => {}
            Encoding::Text(encoder) => {
                encoder.encode(records, sheet);
                self.sink.write(sheet.text());
            }
            Encoding::Raw(_) => self.sink.write(records),
        }
        records.clear();
    }

    pub fn close(&mut self, is_complete: bool) {
        if is_complete {
            self.begin();
        }
        self.flush();
        self.sink.close();
    }

    fn begin(&mut self) {
        if !mem::replace(&mut self.has_begun, true) {
            self.sink.write(if let Encoding::Text(encoder) = self.encoding { &encoder.header } else { b"" });
        }
    }

    /// Writes out the oldest job, and gives its piece for another use.
    fn finish_job(&mut self) -> Option<Piece> {
        let piece = self.setting.pool.wait(self.jobs.pop_front()?);
        self.sink.write(piece.sheet.text());
        Some(piece)
    }
}

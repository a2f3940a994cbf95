//! One file, as batches of records.

use alloc::boxed::Box;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::ops::Range;

use super::lookahead::{self, Lookahead};
use super::setting::Setting;
use crate::buffer::Buffer;
use crate::console::{Problem, counted};
use crate::csv::CsvDecoder;
use crate::decoder::{Decoded, Decoder, Scratch, Text};
use crate::descriptor::Stream;
use crate::json::JsonDecoder;
use crate::memory::Block;
use crate::options::Format;
use crate::sys::{self, File, stop};

/// Bytes of records at which a batch is handed on, so that it stays in the fastest cache.
const BATCH: usize = 8 << 10;

/// Bytes that [`Reader::stock`] may hold.
const MAX_STOCK: usize = 8 << 20;

/// What an input has to give.
pub enum Next {
    Records,
    /// Nothing until its pipe or terminal has more.
    Idle,
    /// A row that is now passed over.
    BadRow(Problem),
    /// Nothing can be read after this.
    Failure(Problem),
    End,
}

pub struct Reader {
    setting: &'static Setting,
    stream: &'static Stream,
    pub source: OpenFile,
    pub text: Text,
    /// Raw records need none: they are used where they were read.
    parser: Option<Box<Parser>>,
}

/// An open file, and how far it has been read.
pub struct OpenFile {
    pub file: File,
    /// Whether it is a pipe or a device, where a read may wait.
    is_live: bool,
    pub position: u64,
    /// Once there will be no more bytes.
    ending: Option<Result<(), sys::Error>>,
}

struct Parser {
    decoder: Box<dyn Decoder>,
    scratch: Scratch,
    records: Block,
    /// The bytes of `records` that are not used yet.
    pending: Range<usize>,
    /// The index and line of each record that begins a run of one record a line.
    runs: Vec<(usize, u64)>,
    /// What is wrong after the pending records.
    held: Option<Next>,
    /// Whether the decoder has begun a row, which is then its to finish.
    is_mid_row: bool,
    /// Whether the decoder takes the bytes as they are read.
    may_look_ahead: bool,
    lookahead: Lookahead,
}

impl Reader {
    pub fn new(setting: &'static Setting, stream: usize, name: String, file: File, is_live: bool) -> Reader {
        let Setting { program, options, pool, .. } = setting;
        let (stream, columns) = (&program.streams[stream], &options.streams[stream].columns);
        let decoder: Option<Box<dyn Decoder>> = match options.input_format {
            Format::Csv => Some(Box::new(CsvDecoder::new(columns, stream.size, options.dialect))),
            Format::JsonLines => Some(Box::new(JsonDecoder::new(program, stream, columns))),
            Format::Raw => None,
        };
        let parser = decoder.map(|decoder| {
            Box::new(Parser {
                decoder,
                scratch: Scratch::default(),
                records: Block::new(lookahead::ROOM + stream.size),
                pending: 0..0,
                runs: Vec::new(),
                held: None,
                is_mid_row: false,
                may_look_ahead: false,
                lookahead: Lookahead::new(pool, stream.size),
            })
        });
        let text =
            Text { name, buffer: Buffer::new(), line: 1, has_ended: false, is_paused: false, warnings: Vec::new() };
        Reader { setting, stream, source: OpenFile { file, is_live, position: 0, ending: None }, text, parser }
    }

    pub fn next(&mut self) -> Next {
        while self.records().is_empty() {
            let trouble = match &mut self.parser {
                Some(parser) => parser.decode(&mut self.text, self.stream.size),
                None => self.truncated_record(),
            };
            match trouble {
                Some(trouble) => return trouble,
                None if !self.records().is_empty() => break,
                None if self.text.has_ended => return Next::End,
                None if stop::is_requested() => return Next::Idle,
                None => {}
            }
            match self.fetch() {
                Ok(true) => self.text.is_paused = false,
                // The decoder gets one more look, now that it knows of the pause.
                Ok(false) if core::mem::replace(&mut self.text.is_paused, true) => return Next::Idle,
                Ok(false) => {}
                Err(error) => return Next::Failure(Problem::io("read", &self.text.name, error)),
            }
        }
        Next::Records
    }

    /// Gets more text or records without waiting, and tells whether there was anything new.
    fn fetch(&mut self) -> Result<bool, sys::Error> {
        let Reader { setting, stream, source, text, parser } = self;
        if let Some(parser) = parser.as_mut().filter(|parser| parser.may_look_ahead) {
            let (shortcut, depth) = (parser.decoder.shortcut(), setting.pool.depth(source.position));
            while let Some(shortcut) = &shortcut
                && parser.lookahead.jobs() < depth
                && parser.lookahead.submit(shortcut, |buffer| source.read(buffer) > 0)
            {}
            if !parser.lookahead.is_empty() {
                let rows = parser.lookahead.advance(&mut text.buffer, shortcut, &mut parser.records);
                parser.add_records(rows, text.line, stream.size);
                text.line += rows as u64;
                return Ok(true);
            }
        }
        if self.read() {
            return Ok(true);
        }
        let Some(ending) = self.source.ending else { return Ok(false) };
        ending?;
        self.text.has_ended = true;
        if let Some(parser) = &mut self.parser {
            parser.decoder.prepare(&mut self.text, 0);
            if self.text.buffer.unread().last().is_some_and(|&last| last != b'\n') {
                self.text.buffer.append(b"\n");
            }
        }
        Ok(true)
    }

    fn read(&mut self) -> bool {
        let count = self.source.read(&mut self.text.buffer);
        if let Some(parser) = self.parser.as_mut().filter(|_| count > 0) {
            parser.may_look_ahead = parser.decoder.prepare(&mut self.text, count);
        }
        count > 0
    }

    /// Whether it is a pipe from which [`Reader::stock`] would take more.
    pub fn has_room(&self) -> bool {
        self.source.is_live && self.source.ending.is_none() && self.text.buffer.unread().len() < MAX_STOCK
    }

    /// Takes in what a pipe has before it is needed, since its writer may have to be rid of that to write to another.
    /// Tells whether anything has changed.
    pub fn stock(&mut self) -> bool {
        if !self.has_room() || !self.source.file.is_ready() {
            return false;
        }
        while let Some(parser) = self.parser.as_mut().filter(|parser| !parser.lookahead.is_empty()) {
            parser.lookahead.advance(&mut self.text.buffer, None, &mut parser.records);
        }
        self.text.is_paused = false;
        self.read();
        true
    }

    fn truncated_record(&mut self) -> Option<Next> {
        let length = self.text.buffer.unread().len();
        if !self.text.has_ended || length == 0 {
            return None;
        }
        let (found, Stream { name, size, .. }) = (counted(length as u64, "byte"), self.stream);
        let cause =
            format!("record {} is truncated: it has {found}, and a record of {name} has {size}", self.raw_number());
        self.text.buffer.consume(length);
        Some(Next::BadRow(Problem::bad_input(&self.text.name, &cause)))
    }

    pub fn has_header(&self) -> bool {
        self.parser.as_ref().is_some_and(|parser| parser.decoder.has_header())
    }

    /// Whole, aligned records.
    pub fn records(&self) -> &[u8] {
        let unread = self.text.buffer.unread();
        match &self.parser {
            Some(parser) => &parser.records[parser.pending.clone()],
            None => &unread[..unread.len() - unread.len() % self.stream.size],
        }
    }

    /// Moves past so many bytes of the records.
    pub fn consume(&mut self, length: usize) {
        match &mut self.parser {
            Some(parser) => parser.pending.start += length,
            None => self.text.buffer.consume(length),
        }
    }

    /// Says where the first of the records came from.
    pub fn origin(&self) -> String {
        let Some(Parser { pending, runs, .. }) = self.parser.as_deref() else {
            return format!("the record is number {} of {}", self.raw_number(), self.text.name);
        };
        let index = pending.start / self.stream.size;
        let (first, line) = runs[runs.partition_point(|&(first, _)| first <= index) - 1];
        format!("the record is from line {} of {}", line + (index - first) as u64, self.text.name)
    }

    /// The number, from 1, of the first unread raw record.
    fn raw_number(&self) -> u64 {
        (self.source.position - self.text.buffer.unread().len() as u64) / self.stream.size as u64 + 1
    }
}

impl OpenFile {
    /// Reads without waiting, and gives the number of new bytes.
    fn read(&mut self, buffer: &mut Buffer) -> usize {
        if self.ending.is_some() || self.is_live && !self.file.is_ready() {
            return 0;
        }
        match buffer.read_from(&self.file) {
            Ok(Some(count @ 1..)) => {
                self.position += count as u64;
                return count;
            }
            Ok(None) => {}
            ending => self.ending = Some(ending.map(drop)),
        }
        0
    }
}

impl Parser {
    /// Replaces the records with those of the next whole rows. If there are none, it gives any trouble.
    fn decode(&mut self, text: &mut Text, size: usize) -> Option<Next> {
        self.pending = 0..0;
        self.runs.clear();
        while self.held.is_none() && self.pending.end < BATCH {
            let room = &mut self.records[self.pending.end..][..(5 * BATCH).max(size)];
            let shortcut = self.decoder.shortcut().filter(|_| !self.is_mid_row);
            if let Some(rows @ 1..) =
                shortcut.map(|shortcut| shortcut.read_rows(&mut text.buffer, &mut self.scratch, room))
            {
                self.add_records(rows, text.line, size);
                text.line += rows as u64;
                continue;
            }
            let decoded = self.decoder.read_row(text, &mut room[..size]);
            self.is_mid_row = matches!(decoded, Decoded::Incomplete) && !text.buffer.unread().is_empty();
            match decoded {
                Decoded::Record(line) => self.add_records(1, line, size),
                Decoded::Passed => {}
                Decoded::Incomplete => break,
                Decoded::BadRow(problem) => self.held = Some(Next::BadRow(problem)),
                Decoded::Failure(problem) => self.held = Some(Next::Failure(problem)),
            }
        }
        self.held.take_if(|_| self.pending.is_empty())
    }

    /// The first is from that line.
    fn add_records(&mut self, count: usize, line: u64, size: usize) {
        self.runs.push((self.pending.end / size, line));
        self.pending.end += count * size;
    }
}

//! An input, as batches of records.

use alloc::boxed::Box;
use alloc::format;
use alloc::string::String;

use super::{Opened, Reader};
use crate::console::{self, Problem, counted, listed};
use crate::csv;
use crate::descriptor::{Program, Stream};
use crate::options::{Format, Options};
use crate::sys::File;

pub struct Input {
    stream: &'static Stream,
    name: String,
    reader: Reader,
    /// Raw records need none: they are used where they were read.
    decoder: Option<Box<csv::Decoder>>,
    size: Option<u64>,
    has_waited: bool,
}

/// What an input has to give.
pub enum Next {
    /// [`Input::records`] has some.
    Records,
    /// It has read on, and wants to be asked again.
    Later,
    /// Nothing until its pipe or terminal has more.
    Idle,
    /// A row that is now passed over.
    BadRow(Problem),
    /// Nothing can be read after this.
    Failure(Problem),
    End,
}

impl Input {
    pub(super) fn new(opened: Opened, program: &'static Program, options: &'static Options) -> Input {
        let Opened { index, stream, name, file, regular, .. } = opened;
        let decoder = (options.input_format == Format::Csv).then(|| {
            let columns = csv::Column::all(program, stream, &options.streams[index].fields);
            Box::new(csv::Decoder::new(name.clone(), columns, stream.size, options.delimiter))
        });
        let (reader, size) = (Reader::new(file, regular.is_none()), regular.map(|regular| regular.size));
        Input { stream, name, reader, decoder, size, has_waited: false }
    }

    pub fn next(&mut self) -> Next {
        if !self.records().is_empty() {
            return Next::Records;
        }
        let decoded = match &mut self.decoder {
            Some(decoder) => decoder.decode(&mut self.reader),
            None => self.truncated_record(),
        };
        if let Some(next) = decoded {
            return next;
        }
        if self.reader.has_ended {
            return Next::End;
        }
        match (self.reader.refill(), &mut self.decoder) {
            (Err(error), _) => Next::Failure(Problem::io("read", &self.name, error)),
            (Ok(None), Some(decoder)) => decoder.on_idle(&mut self.reader),
            (Ok(None), None) => Next::Idle,
            (Ok(Some(count)), Some(decoder)) => {
                decoder.on_read(&mut self.reader, count);
                Next::Later
            }
            (Ok(Some(_)), None) => Next::Later,
        }
    }

    fn truncated_record(&mut self) -> Option<Next> {
        let length = self.reader.unread().len();
        if !self.reader.has_ended || length == 0 {
            return None;
        }
        let (found, Stream { name, size, .. }) = (counted(length as u64, "byte"), self.stream);
        let cause =
            format!("record {} is truncated: it has {found}, and a record of {name} has {size}", self.raw_number());
        self.reader.consume(length);
        Some(Next::BadRow(Problem::bad_input(&self.name, &cause)))
    }

    /// Whole, aligned records.
    pub fn records(&self) -> &[u8] {
        let unread = self.reader.unread();
        match &self.decoder {
            Some(decoder) => decoder.records(),
            None => &unread[..unread.len() - unread.len() % self.stream.size],
        }
    }

    /// Moves past so many bytes of the records.
    pub fn consume(&mut self, length: usize) {
        match &mut self.decoder {
            Some(decoder) => decoder.consume(length),
            None => self.reader.consume(length),
        }
    }

    /// Says where the record came from that is so many bytes into the records.
    pub fn origin(&self, offset: usize) -> String {
        let index = (offset / self.stream.size) as u64;
        match &self.decoder {
            Some(decoder) => format!("the record is from line {} of {}", decoder.line_of(index), self.name),
            None => format!("the record is number {} of {}", self.raw_number() + index, self.name),
        }
    }

    /// The number, from 1, of the first unread raw record.
    fn raw_number(&self) -> u64 {
        (self.reader.position - self.reader.unread().len() as u64) / self.stream.size as u64 + 1
    }

    /// Bytes read so far.
    pub fn position(&self) -> u64 {
        self.reader.position
    }

    /// The size of a regular file.
    pub fn size(&self) -> Option<u64> {
        self.size
    }

    /// To be called before waiting for the file that it gives.
    pub fn before_waiting(&mut self) -> &File {
        if !core::mem::replace(&mut self.has_waited, true) && self.reader.file.is_terminal() {
            let (name, fields) = (&self.stream.name, listed(self.stream.fields.iter().map(|field| &field.name)));
            console::say(&format!("note: waiting for {name} ({fields}) from the terminal; Ctrl-D ends the input"));
        }
        &self.reader.file
    }
}

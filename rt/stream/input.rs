//! An input: its files, one after the other.

use alloc::collections::VecDeque;
use alloc::format;
use alloc::string::String;

use super::reader::{Next, Reader};
use super::setting::Setting;
use crate::console::{self, Problem, listed, printable};
use crate::options::{STANDARD, Word};
use crate::sys::{File, FileKind, STDIN};

const STDIN_NAME: &str = "<stdin>";

pub struct Input {
    setting: &'static Setting,
    stream: usize,
    reader: Reader,
    waiting: VecDeque<InputFile>,
    is_accepted: bool,
    has_waited: bool,
}

/// A file that has been checked. Of many, the regular ones are open only while they are read.
pub struct InputFile {
    pub name: String,
    pub kind: FileKind,
    path: Word,
    file: Option<File>,
}

impl InputFile {
    pub fn open(path: Word, stays_open: bool) -> Result<InputFile, Problem> {
        let name = if path == STANDARD { STDIN_NAME.into() } else { printable(path) };
        let problem = |error| Problem::io("read", &name, error);
        let mut file = open(path).map_err(problem)?;
        let kind = file.kind().map_err(problem)?;
        let stays_open = stays_open || !matches!(kind, FileKind::Regular { .. });
        if !stays_open {
            file.close().map_err(problem)?;
        }
        Ok(InputFile { name, kind, path, file: stays_open.then_some(file) })
    }

    fn reader(&mut self, setting: &'static Setting, stream: usize) -> Result<Reader, Problem> {
        let file = self
            .file
            .take()
            .map_or_else(|| open(self.path), Ok)
            .map_err(|error| Problem::io("read", &self.name, error))?;
        Ok(Reader::new(setting, stream, self.name.clone(), file, !matches!(self.kind, FileKind::Regular { .. })))
    }

    /// Tries the start of a regular file, and leaves it to be read again.
    pub fn check_header(&mut self, setting: &'static Setting, stream: usize) -> Result<(), Problem> {
        if !matches!(self.kind, FileKind::Regular { .. }) {
            return Ok(());
        }
        let was_open = self.file.is_some();
        let mut reader = self.reader(setting, stream)?;
        match reader.next() {
            _ if reader.has_header() => {}
            Next::BadRow(problem) if !setting.options.keep_going => return Err(problem),
            Next::Failure(problem) => return Err(problem),
            _ => {}
        }
        let (mut file, problem) = (reader.source.file, |error| Problem::io("read", &self.name, error));
        file.unread(reader.source.position).map_err(problem)?;
        if !was_open {
            return file.close().map_err(problem);
        }
        self.file = Some(file);
        Ok(())
    }
}

fn open(path: Word) -> Result<File, crate::sys::Error> {
    if path == STANDARD { Ok(STDIN) } else { File::inherited(path).map_or_else(|| File::open(path), Ok) }
}

impl Input {
    /// There is a file at least.
    pub fn new(setting: &'static Setting, stream: usize, mut waiting: VecDeque<InputFile>) -> Result<Input, Problem> {
        let reader = waiting[0].reader(setting, stream)?;
        waiting.pop_front();
        Ok(Input { setting, stream, reader, waiting, is_accepted: false, has_waited: false })
    }

    pub fn next(&mut self) -> Next {
        loop {
            let position = self.reader.source.position;
            let next = self.reader.next();
            self.setting.add_read(self.reader.source.position - position);
            self.reader.text.warnings.drain(..).for_each(|warning| console::say(&warning));
            if matches!(next, Next::End)
                && let Some(mut file) = self.waiting.pop_front()
            {
                self.reader.source.file.close().ok();
                match file.reader(self.setting, self.stream) {
                    Ok(reader) => self.reader = reader,
                    Err(problem) => return Next::Failure(problem),
                }
                continue;
            }
            if !self.is_accepted && (matches!(next, Next::Records | Next::End) || self.reader.has_header()) {
                self.is_accepted = true;
                self.setting.accept_input();
            }
            return next;
        }
    }

    pub fn records(&self) -> &[u8] {
        self.reader.records()
    }

    pub fn consume(&mut self, length: usize) {
        self.reader.consume(length);
    }

    /// Says where the first of the records came from.
    pub fn origin(&self) -> String {
        self.reader.origin()
    }

    /// Whether it has no record until its pipe or terminal has more.
    pub fn is_idle(&self) -> bool {
        self.reader.text.is_paused && self.records().is_empty()
    }

    /// Whether [`Input::stock`] would take more.
    pub fn has_room(&self) -> bool {
        self.reader.has_room()
    }

    /// Takes in what a pipe has before it is needed, and tells whether anything has changed.
    pub fn stock(&mut self) -> bool {
        self.reader.stock()
    }

    /// To be called before waiting for the file that it gives.
    pub fn before_waiting(&mut self) -> &File {
        let (file, stream) = (&self.reader.source.file, &self.setting.program.streams[self.stream]);
        if !core::mem::replace(&mut self.has_waited, true) && file.is_terminal() {
            let (name, fields) = (&stream.name, listed(stream.fields.iter().map(|field| &field.name)));
            console::say(&format!("note: waiting for {name} ({fields}) from the terminal; Ctrl-D ends the input"));
        }
        file
    }
}

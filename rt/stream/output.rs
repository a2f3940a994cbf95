//! An output, which takes batches of records.

use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;

use super::{Opened, Writer};
use crate::console::Problem;
use crate::csv;
use crate::descriptor::{Program, Stream};
use crate::options::Format;
use crate::sys::{self, stop};

pub struct Output {
    name: String,
    writer: Writer,
    encoding: Encoding,
    /// Whether the program has no other output, which a closed pipe here would cut short.
    is_alone: bool,
    has_failed: bool,
}

enum Encoding {
    Csv(csv::Encoder),
    /// With a mask that clears the padding of some records, if they have any.
    Raw(Option<Vec<u8>>),
}

impl Output {
    pub(super) fn new(opened: Opened, program: &'static Program, format: Format, is_alone: bool) -> Output {
        let Opened { stream, name, file, .. } = opened;
        let encoding = match format {
            Format::Csv => Encoding::Csv(csv::Encoder::new(program, stream)),
            Format::Raw => Encoding::Raw(padding_mask(stream)),
        };
        let mut output = Output { name, writer: Writer::new(file), encoding, is_alone, has_failed: false };
        if format == Format::Csv {
            output.attempt(|output| output.writer.write(csv::Encoder::header(stream).as_bytes()));
        }
        output
    }

    pub fn write(&mut self, records: &mut [u8]) {
        self.attempt(|Output { writer, encoding, .. }| match encoding {
            Encoding::Csv(encoder) => encoder.write(records, writer),
            Encoding::Raw(None) => writer.write(records),
            Encoding::Raw(Some(mask)) => {
                for part in records.chunks_mut(mask.len()) {
                    part.iter_mut().zip(&*mask).for_each(|(byte, kept)| *byte &= kept);
                }
                writer.write(records)
            }
        });
    }

    pub fn flush(&mut self) {
        self.attempt(|output| output.writer.flush());
    }

    pub fn close(&mut self) {
        self.attempt(|output| output.writer.close());
    }

    /// A failure stops the whole program.
    fn attempt(&mut self, action: impl FnOnce(&mut Output) -> Result<(), sys::Error>) {
        if self.has_failed {
            return;
        }
        match action(self) {
            Ok(()) => return,
            Err(sys::Error::BROKEN_PIPE) if self.is_alone => {}
            Err(sys::Error::BROKEN_PIPE) => stop::note_broken_pipe(),
            Err(error) => Problem::io("write", &self.name, error).report(),
        }
        self.has_failed = true;
        stop::request();
    }
}

/// Generated code may leave anything in padding. The mask spans many records, so that applying it vectorises.
fn padding_mask(stream: &Stream) -> Option<Vec<u8>> {
    let mut mask = vec![0; stream.size];
    for field in &stream.fields {
        mask[field.offset..][..field.scalar.size()].fill(0xFF);
    }
    mask.contains(&0).then(|| mask.repeat(1024usize.div_ceil(stream.size)))
}

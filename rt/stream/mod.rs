//! The program's inputs and outputs: files and pipes on one side, batches of records on the other.

mod input;
mod output;
mod reader;
mod writer;

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

pub use input::{Input, Next};
pub use output::Output;
pub use reader::{MARGIN, Reader, Window};
pub use writer::Writer;

use crate::console::{Problem, printable};
use crate::descriptor::{Program, Stream, StreamKind};
use crate::options::{Options, STANDARD, Word, streams_of};
use crate::sys::{self, File, Regular, STDIN, STDOUT};

pub const STDIN_NAME: &str = "<stdin>";
pub const STDOUT_NAME: &str = "<stdout>";

/// The open inputs and outputs, each at the index of its stream.
pub struct Streams {
    pub inputs: Vec<Option<Input>>,
    pub outputs: Vec<Option<Output>>,
}

/// An open file, with the stream that it is for.
pub struct Opened {
    index: usize,
    stream: &'static Stream,
    path: Word,
    /// What messages call it.
    name: String,
    file: File,
    regular: Option<Regular>,
}

/// Opens every file. Unless all is well, it leaves them as they were.
pub fn open_all(program: &'static Program, options: &'static Options) -> Result<Streams, Problem> {
    let mut created = Vec::new();
    let files =
        open_files(program, options, &mut created).inspect_err(|_| created.into_iter().for_each(sys::remove))?;
    let is_only_output = streams_of(program, StreamKind::Output).count() == 1;
    let mut streams = Streams { inputs: Vec::new(), outputs: Vec::new() };
    streams.inputs.resize_with(program.streams.len(), || None);
    streams.outputs.resize_with(program.streams.len(), || None);
    for opened in files {
        let index = opened.index;
        if opened.stream.kind == StreamKind::Input {
            streams.inputs[index] = Some(Input::new(opened, program, options));
            continue;
        }
        if opened.path != STANDARD && opened.regular.is_some_and(|regular| regular.size > 0) {
            opened.file.truncate().map_err(|error| Problem::io("write", &opened.name, error))?;
        }
        streams.outputs[index] = Some(Output::new(opened, program, options.output_format, is_only_output));
    }
    Ok(streams)
}

fn open_files(program: &'static Program, options: &Options, created: &mut Vec<Word>) -> Result<Vec<Opened>, Problem> {
    let mut files: Vec<Opened> = Vec::new();
    for (index, stream) in streams_of(program, StreamKind::Input).chain(streams_of(program, StreamKind::Output)) {
        let path = options.streams[index].path.unwrap_or(STANDARD);
        let is_input = stream.kind == StreamKind::Input;
        let (name, file) = match (path, is_input) {
            (STANDARD, true) => (STDIN_NAME.into(), Ok(STDIN)),
            (STANDARD, false) => (STDOUT_NAME.into(), Ok(STDOUT)),
            (_, true) => (printable(path), File::open(path)),
            (_, false) => {
                let file = File::create(path).inspect(|&(_, is_new)| created.extend(is_new.then_some(path)));
                (printable(path), file.map(|(file, _)| file))
            }
        };
        let problem = |error| Problem::io(if is_input { "read" } else { "write" }, &name, error);
        let file = file.map_err(problem)?;
        let regular = file.regular().map_err(problem)?;
        let is_same = |other: &&Opened| other.regular.zip(regular).is_some_and(|(other, this)| other.id == this.id);
        if !is_input && let Some(other) = files.iter().find(is_same) {
            let (this, that) = (&stream.name, &other.stream.name);
            return Err(Problem::usage(format!("{this} ({name}) and {that} ({}) are the same file", other.name)));
        }
        files.push(Opened { index, stream, path, name, file, regular });
    }
    Ok(files)
}

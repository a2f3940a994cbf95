//! The command line, checked against the program.

use alloc::format;
use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;

use crate::cell::Column;
use crate::console::{listed, printable, quoted};
use crate::csv::{Delimiter, Dialect};
use crate::descriptor::{Field, Program, Scalar, Stream, StreamKind, Unit};
use crate::instance::Override;
use crate::memory;
use crate::value::{Content, Element, Part};

/// An argument, which need not be UTF-8.
pub type Word = &'static [u8];

/// The path that stands for standard input or output.
pub const STANDARD: Word = b"-";

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Format {
    #[default]
    Csv,
    JsonLines,
    Raw,
}

#[derive(Default)]
pub struct Options {
    /// One for each stream of the program.
    pub streams: Vec<StreamOptions>,
    pub params: Vec<Override>,
    pub input_format: Format,
    pub output_format: Format,
    pub dialect: Dialect,
    pub load_state: Option<Word>,
    pub save_state: Option<Word>,
    pub threads: Option<usize>,
    pub keep_going: bool,
    pub state: bool,
    pub stats: bool,
}

pub struct StreamOptions {
    /// An input has one at least, and an output just one.
    pub paths: Vec<Word>,
    /// Only for an input or an output.
    pub columns: Vec<Column>,
}

pub enum Command {
    Run(Options),
    Help,
}

/// An error is what is wrong with the usage.
pub fn parse(program: &'static Program, arguments: &[Word]) -> Result<Command, String> {
    let unset = |stream: &'static Stream| {
        let fields =
            if matches!(stream.kind, StreamKind::Input | StreamKind::Output) { &stream.fields[..] } else { &[] };
        StreamOptions { paths: Vec::new(), columns: Part::all(program, fields).into_iter().map(Column::new).collect() }
    };
    let options = Options { streams: program.streams.iter().map(unset).collect(), ..Options::default() };
    let mut parser = Parser { program, options, rest: arguments };
    let mut files = Vec::new();
    while let Some(&argument) = parser.rest.split_off_first() {
        match argument {
            b"-h" | b"--help" => return Ok(Command::Help),
            b"--" => files.extend(core::mem::take(&mut parser.rest)),
            b"--keep-going" => parser.options.keep_going = true,
            b"--state" => parser.options.state = true,
            b"--stats" => parser.options.stats = true,
            b"--verbatim" => parser.options.dialect.is_verbatim = true,
            [b'-', _, ..] => parser.option_with_value(argument)?,
            file => files.push(file),
        }
    }
    parser.complete(&files).map(Command::Run)
}

struct Parser<'a> {
    program: &'static Program,
    options: Options,
    rest: &'a [Word],
}

impl Parser<'_> {
    fn option_with_value(&mut self, argument: Word) -> Result<(), String> {
        let (option, attached) = split_pair(argument).map_or((argument, None), |(option, value)| (option, Some(value)));
        let apply: fn(&mut Self, Word) -> Result<(), String> = match option {
            b"--in" => |parser, value| parser.path(StreamKind::Input, value),
            b"--out" => |parser, value| parser.path(StreamKind::Output, value),
            b"--load-state" => |parser, value| parser.state_file(value).map(|path| parser.options.load_state = path),
            b"--save-state" => |parser, value| parser.state_file(value).map(|path| parser.options.save_state = path),
            b"--set" => Self::set,
            b"--column" => Self::column,
            b"--time" => Self::time,
            b"--hex" => Self::hex,
            b"--missing" => Self::missing,
            b"--input-format" => |parser, value| format(value).map(|format| parser.options.input_format = format),
            b"--output-format" => |parser, value| format(value).map(|format| parser.options.output_format = format),
            b"--delimiter" => {
                |parser, value| delimiter(value).map(|found| parser.options.dialect.delimiter = Some(found))
            }
            b"--decimal" => {
                |parser, value| decimal_mark(value).map(|mark| parser.options.dialect.decimal_mark = Some(mark))
            }
            b"--skip" => |parser, value| number(value, Scalar::U64, 0).map(|lines| parser.options.dialect.skip = lines),
            b"--threads" => {
                |parser, value| number(value, Scalar::U16, 1).map(|count| parser.options.threads = Some(count as usize))
            }
            _ => return Err(format!("unknown option {}", quoted(argument))),
        };
        let option = printable(option);
        let value = attached.or_else(|| self.rest.split_off_first().copied());
        let value = value.ok_or_else(|| format!("{option} needs a value"))?;
        apply(self, value).map_err(|cause| format!("{option} {}: {cause}", printable(value)))
    }

    fn path(&mut self, kind: StreamKind, value: Word) -> Result<(), String> {
        let (name, path) = split_pair(value).filter(|(_, path)| !path.is_empty()).ok_or("expected NAME=PATH")?;
        let streams = streams_of(self.program, kind);
        let Some((index, stream)) = streams.clone().find(|(_, stream)| stream.name.as_bytes() == name) else {
            return Err(unknown(words(kind).0, name, listed(streams.map(|(_, stream)| &stream.name))));
        };
        let paths = &mut self.options.streams[index].paths;
        if kind == StreamKind::Output && !paths.is_empty() {
            return Err(format!("{} already has a path", stream.name));
        }
        paths.push(path);
        Ok(())
    }

    fn state_file(&self, path: Word) -> Result<Option<Word>, String> {
        match path {
            _ if self.program.streams.is_empty() => Err("a program without streams always runs whole".into()),
            b"" | STANDARD => Err("expected the path of a file".into()),
            _ => Ok(Some(path)),
        }
    }

    fn set(&mut self, value: Word) -> Result<(), String> {
        let (name, text) = split_pair(value).ok_or("expected PARAM=VALUE")?;
        let (params, path) = (&self.program.params, printable(name));
        let field = Field::named_by(params, &path)
            .ok_or_else(|| unknown("param", name, listed(params.iter().map(|field| &field.name))))?;
        let part = Part::at(self.program, field, &path)?;
        // It is read as a record of its own.
        let (offset, presence) = (part.offset, part.presence.map(|presence| presence - part.offset));
        let mut bytes = vec![0; presence.map_or(part.content.size(), |presence| presence + 1)];
        let column = Column::new(Part { offset: 0, presence, ..part });
        let text = if column.is_text() { text } else { text.trim_ascii() };
        column.read(text, &mut bytes).map_err(|refusal| column.explain(text, refusal).0)?;
        if column
            .part
            .content
            .element()
            .is_some_and(|element| element.is_nan(memory::load(&bytes, 0, element.scalar())))
        {
            return Err("a param cannot be NaN".into());
        }
        self.options.params.push(Override { offset, bytes });
        Ok(())
    }

    fn column(&mut self, value: Word) -> Result<(), String> {
        let (name, choice) = split_pair(value).ok_or("expected FIELD=HEADER or FIELD=NUMBER")?;
        for (column, is_whole) in self.columns_named(StreamKind::Input, name)? {
            if !is_whole {
                return Err(format!("the field has several columns; name one, such as {}", column.part.path));
            }
            if let Some(earlier) = column.choice.replace(choice).filter(|&earlier| earlier != choice) {
                return Err(format!("the field already has the column {}", quoted(earlier)));
            }
        }
        Ok(())
    }

    fn time(&mut self, value: Word) -> Result<(), String> {
        let (name, unit) = split_pair(value).ok_or("expected FIELD=UNIT")?;
        let unit = Unit::from_name(unit).ok_or("the unit must be s, ms, us or ns")?;
        let is_written = self.columns_named(StreamKind::Input, name).is_err()
            && self.columns_named(StreamKind::Output, name).is_ok();
        for (column, _) in self.columns_named(if is_written { StreamKind::Output } else { StreamKind::Input }, name)? {
            match &mut column.part.content {
                Content::Element(Element::Time(own) | Element::Duration(own)) => *own = Some(unit),
                Content::Element(element) if element.is_number() && !is_written => column.time = Some(unit),
                found => {
                    return Err(format!(
                        "it is for times, durations and an input's numbers, and this field is a {found}"
                    ));
                }
            }
        }
        Ok(())
    }

    fn hex(&mut self, name: Word) -> Result<(), String> {
        for (column, _) in self.columns_named(StreamKind::Input, name)? {
            if !column.part.content.element().is_some_and(Element::is_integer) {
                return Err(format!("it is for integers, and this field is a {}", column.part.content));
            }
            column.is_hex = true;
        }
        Ok(())
    }

    fn missing(&mut self, spelling: Word) -> Result<(), String> {
        let columns = self.columns(StreamKind::Input).map(|(_, column)| column);
        let optional = columns.filter(|column| column.part.presence.is_some());
        let count = optional.map(|column| column.missing.push(spelling)).count();
        if count == 0 { Err("no input has an optional field, such as one of type f64?".into()) } else { Ok(()) }
    }

    /// Each with the name of its stream.
    fn columns(&mut self, kind: StreamKind) -> impl Iterator<Item = (&'static str, &mut Column)> {
        let streams =
            self.program.streams.iter().zip(&mut self.options.streams).filter(move |(stream, _)| stream.kind == kind);
        streams.flat_map(|(stream, options)| options.columns.iter_mut().map(|column| (&*stream.name, column)))
    }

    /// The columns within what `FIELD` or `STREAM.FIELD` names, each with whether it is all of that.
    fn columns_named(&mut self, kind: StreamKind, name: Word) -> Result<Vec<(&mut Column, bool)>, String> {
        let known =
            listed(streams_of(self.program, kind).flat_map(|(_, stream)| &stream.fields).map(|field| &field.name));
        let mut found = Vec::new();
        for (stream, column) in self.columns(kind) {
            let bare = name.strip_prefix(stream.as_bytes()).and_then(|rest| rest.strip_prefix(b"."));
            let rest = |name| {
                column.part.path.as_bytes().strip_prefix(name).filter(|rest| matches!(rest, [] | [b'.' | b'[', ..]))
            };
            if let Some(is_whole) = bare.and_then(rest).or(rest(name)).map(<[u8]>::is_empty) {
                found.push((column, is_whole));
            }
        }
        if found.is_empty() { Err(unknown("input field", name, known)) } else { Ok(found) }
    }

    fn complete(mut self, files: &[Word]) -> Result<Options, String> {
        if !self.give_default(StreamKind::Input, if files.is_empty() { &[STANDARD] } else { files })?
            && !files.is_empty()
        {
            return Err(format!("no input is left to read {}", quoted(files[0])));
        }
        self.give_default(StreamKind::Output, &[STANDARD])?;
        let Options { input_format, dialect, .. } = self.options;
        let mut columns = self.columns(StreamKind::Input).map(|(_, column)| column);
        let shapes_cells = |column: &mut Column| {
            column.choice.is_some() || column.time.is_some() || column.is_hex || !column.missing.is_empty()
        };
        let is_nested = |column: &mut Column| column.choice.is_some() && column.part.path.ends_with(']');
        let misuse = match input_format {
            Format::Csv => None,
            _ if dialect.delimiter.is_some() || dialect.decimal_mark.is_some() || dialect.skip > 0 => {
                Some("--delimiter, --decimal and --skip are for CSV input")
            }
            Format::Raw => {
                columns.any(shapes_cells).then_some("--column, --time, --hex and --missing are not for raw input")
            }
            Format::JsonLines => columns.any(is_nested).then_some("--column cannot rename an item of a JSON array"),
        };
        drop(columns);
        misuse.map_or(Ok(self.options), |misuse| Err(misuse.into()))
    }

    /// Gives the paths to the one stream of a kind that has none, and tells whether there was one.
    fn give_default(&mut self, kind: StreamKind, paths: &[Word]) -> Result<bool, String> {
        let (noun, option) = words(kind);
        let whose_paths = |options: &Options, test: fn(&[Word]) -> bool| -> Vec<_> {
            streams_of(self.program, kind).filter(|&(index, _)| test(&options.streams[index].paths)).collect()
        };
        let names = |streams: Vec<(usize, &Stream)>| listed(streams.iter().map(|(_, stream)| &stream.name));
        let left = whose_paths(&self.options, <[Word]>::is_empty);
        match left[..] {
            [] => {}
            [(index, _)] => self.options.streams[index].paths = paths.into(),
            _ => return Err(format!("all {noun}s but one need {option} NAME=PATH; these have none: {}", names(left))),
        }
        let standard = whose_paths(&self.options, |paths| paths.contains(&STANDARD));
        if standard.len() > 1 {
            return Err(format!("these {noun}s cannot share standard {noun}: {}", names(standard)));
        }
        Ok(!left.is_empty())
    }
}

/// The streams of a kind, with their indices.
pub fn streams_of(program: &Program, kind: StreamKind) -> impl Iterator<Item = (usize, &Stream)> + Clone {
    program.streams.iter().enumerate().filter(move |(_, stream)| stream.kind == kind)
}

/// The noun for inputs or outputs, and the option that names one.
fn words(kind: StreamKind) -> (&'static str, &'static str) {
    if kind == StreamKind::Input { ("input", "--in") } else { ("output", "--out") }
}

fn unknown(noun: &str, name: Word, known: String) -> String {
    let known = if known.is_empty() { "none" } else { &known };
    format!("there is no {noun} {}; the program has {known}", quoted(name))
}

fn split_pair(word: Word) -> Option<(Word, Word)> {
    let at = word.iter().position(|&byte| byte == b'=')?;
    Some((&word[..at], &word[at + 1..]))
}

fn format(name: Word) -> Result<Format, String> {
    match name {
        b"csv" => Ok(Format::Csv),
        b"jsonl" => Ok(Format::JsonLines),
        b"raw" => Ok(Format::Raw),
        _ => Err("expected csv, jsonl or raw".into()),
    }
}

fn delimiter(name: Word) -> Result<Delimiter, String> {
    let delimiter = match name {
        b"tab" | b"\\t" => Delimiter::of(b'\t'),
        &[byte] => Delimiter::of(byte),
        _ => None,
    };
    delimiter.ok_or("expected one punctuation character, a space, or the word tab".into())
}

fn decimal_mark(name: Word) -> Result<u8, String> {
    if let &[mark @ (b'.' | b',')] = name { Ok(mark) } else { Err("expected a point or a comma".into()) }
}

fn number(text: Word, scalar: Scalar, least: u64) -> Result<u64, String> {
    let number = Element::Scalar(scalar).parse(text).ok().filter(|&number| number >= least);
    number.ok_or_else(|| format!("expected a number from {least} to {}", scalar.greatest_magnitude(false)))
}

//! The command line, checked against the program.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use crate::console::{listed, printable, quoted};
use crate::csv;
use crate::descriptor::{Program, Scalar, Stream, StreamKind};
use crate::value::{Bits, Type, Unit};

/// An argument, which need not be UTF-8.
pub type Word = &'static [u8];

/// The path that stands for standard input or output.
pub const STANDARD: Word = b"-";

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Format {
    #[default]
    Csv,
    Raw,
}

#[derive(Default)]
pub struct Options {
    /// One for each stream of the program.
    pub streams: Vec<StreamOptions>,
    /// A value for each param.
    pub params: Vec<Bits>,
    pub input_format: Format,
    pub output_format: Format,
    pub delimiter: Option<u8>,
    pub threads: Option<usize>,
    pub keep_going: bool,
    pub state: bool,
    pub stats: bool,
}

pub struct StreamOptions {
    /// Every input and output has one.
    pub path: Option<Word>,
    pub fields: Vec<FieldOptions>,
}

#[derive(Clone, Default)]
pub struct FieldOptions {
    pub header: Option<Word>,
    pub time: Option<Unit>,
}

pub enum Request {
    Run(Options),
    Help,
}

/// An error is what is wrong with the usage.
pub fn parse(program: &'static Program, arguments: &[Word]) -> Result<Request, String> {
    let unset = |stream: &Stream| StreamOptions {
        path: None,
        fields: alloc::vec![FieldOptions::default(); stream.fields.len()],
    };
    let options = Options {
        streams: program.streams.iter().map(unset).collect(),
        params: program.params.iter().map(|param| param.default).collect(),
        ..Options::default()
    };
    let mut parser = Parser { program, options, rest: arguments };
    let mut files = Vec::new();
    while let Some(&argument) = parser.rest.split_off_first() {
        match argument {
            b"-h" | b"--help" => return Ok(Request::Help),
            b"--" => files.extend(core::mem::take(&mut parser.rest)),
            b"--keep-going" => parser.options.keep_going = true,
            b"--state" => parser.options.state = true,
            b"--stats" => parser.options.stats = true,
            [b'-', _, ..] => parser.option_with_value(argument)?,
            file => files.push(file),
        }
    }
    parser.complete(&files).map(Request::Run)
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
            b"--set" => Self::set,
            b"--column" => Self::column,
            b"--time" => Self::time,
            b"--input-format" => |parser, value| format(value).map(|format| parser.options.input_format = format),
            b"--output-format" => |parser, value| format(value).map(|format| parser.options.output_format = format),
            b"--delimiter" => |parser, value| delimiter(value).map(|byte| parser.options.delimiter = Some(byte)),
            b"--threads" => |parser, value| threads(value).map(|count| parser.options.threads = Some(count)),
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
        match self.options.streams[index].path.replace(path) {
            Some(_) => Err(format!("{} already has a path", stream.name)),
            None => Ok(()),
        }
    }

    fn set(&mut self, value: Word) -> Result<(), String> {
        let (name, text) = split_pair(value).ok_or("expected PARAM=VALUE")?;
        let params = || self.program.params.iter().map(|param| &param.field);
        let Some((index, field)) = params().enumerate().find(|(_, field)| field.name.as_bytes() == name) else {
            return Err(unknown("param", name, listed(params().map(|field| &field.name))));
        };
        let wanted = Type::of(field, self.program);
        self.options.params[index] = match wanted.parse(text.trim_ascii()) {
            Ok(bits) if wanted.is_nan(bits) => return Err("a param cannot be NaN".into()),
            Ok(bits) => bits,
            Err(flaw) => return Err(format!("{} {}", quoted(text), flaw.describe(wanted))),
        };
        Ok(())
    }

    fn column(&mut self, value: Word) -> Result<(), String> {
        let (name, header) = split_pair(value).ok_or("expected FIELD=HEADER")?;
        for (stream, field) in self.fields_named(name)? {
            self.options.streams[stream].fields[field].header = Some(header);
        }
        Ok(())
    }

    fn time(&mut self, value: Word) -> Result<(), String> {
        let (name, unit) = split_pair(value).ok_or("expected FIELD=UNIT")?;
        let unit = Unit::from_name(unit).ok_or("the unit must be s, ms, us or ns")?;
        for (stream, field) in self.fields_named(name)? {
            let found = Type::of(&self.program.streams[stream].fields[field], self.program);
            if !found.is_number() {
                return Err(format!("a time needs a number field, and this one is a {found}"));
            }
            self.options.streams[stream].fields[field].time = Some(unit);
        }
        Ok(())
    }

    /// The stream and field of each input's field that `FIELD` or `INPUT.FIELD` names.
    fn fields_named(&self, name: Word) -> Result<Vec<(usize, usize)>, String> {
        let (mut found, mut known) = (Vec::new(), Vec::new());
        for (stream_index, stream) in streams_of(self.program, StreamKind::Input) {
            let bare = name.strip_prefix(format!("{}.", stream.name).as_bytes()).unwrap_or(name);
            let field_index = stream.fields.iter().position(|field| field.name.as_bytes() == bare);
            found.extend(field_index.map(|field_index| (stream_index, field_index)));
            known.extend(stream.fields.iter().map(|field| &field.name));
        }
        if found.is_empty() { Err(unknown("input field", name, listed(known))) } else { Ok(found) }
    }

    fn complete(mut self, files: &[Word]) -> Result<Options, String> {
        let reads_file = self.give_default(StreamKind::Input, files.first().unwrap_or(&STANDARD))?;
        if let Some(file) = files.get(usize::from(reads_file)) {
            return Err(format!("no input is left to read {}", quoted(file)));
        }
        self.give_default(StreamKind::Output, STANDARD)?;
        let Options { streams, input_format, delimiter, .. } = &self.options;
        let mut fields = streams.iter().flat_map(|stream| &stream.fields);
        let shapes_csv = delimiter.is_some() || fields.any(|field| field.header.is_some() || field.time.is_some());
        if *input_format == Format::Raw && shapes_csv {
            return Err("--column, --time and --delimiter are for CSV input, not raw".into());
        }
        Ok(self.options)
    }

    /// Gives the path to the one stream of a kind that has none, and tells whether there was one.
    fn give_default(&mut self, kind: StreamKind, path: Word) -> Result<bool, String> {
        let (noun, option) = words(kind);
        let with_path = |options: &Options, wanted| -> Vec<_> {
            streams_of(self.program, kind).filter(|&(index, _)| options.streams[index].path == wanted).collect()
        };
        let names = |streams: Vec<(usize, &Stream)>| listed(streams.iter().map(|(_, stream)| &stream.name));
        let left = with_path(&self.options, None);
        match left[..] {
            [] => {}
            [(index, _)] => self.options.streams[index].path = Some(path),
            _ => return Err(format!("all {noun}s but one need {option} NAME=PATH; these have none: {}", names(left))),
        }
        let standard = with_path(&self.options, Some(STANDARD));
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
        b"raw" => Ok(Format::Raw),
        _ => Err("expected csv or raw".into()),
    }
}

fn delimiter(name: Word) -> Result<u8, String> {
    match name {
        b"tab" | b"\\t" => Ok(b'\t'),
        &[byte] if csv::can_delimit(byte) => Ok(byte),
        _ => Err("expected one punctuation character, a space, or the word tab".into()),
    }
}

fn threads(count: Word) -> Result<usize, String> {
    let count = Type::from(Scalar::U16).parse(count).ok().filter(|&count| count > 0);
    Ok(count.ok_or("expected a number from 1 to 65535")? as usize)
}

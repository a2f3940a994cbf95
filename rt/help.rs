//! The text of `--help`, which describes this very program.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use crate::console::{printable, quoted};
use crate::descriptor::{Field, Program, Shape, StreamKind};
use crate::instance::{Api, Instance};
use crate::options::streams_of;
use crate::value::{Content, Part, show};

const INPUT_OPTIONS: &str = "  \
  --in NAME=PATH          read an input from one more file; the one left reads FILE or standard input
  --input-format FORMAT   csv (the default), jsonl, or raw for C structs back to back
  --column FIELD=HEADER   read a field from the column with another header, or with that number
  --time FIELD=UNIT       count a field's times in s, ms, us or ns since 1970, UTC by default
  --hex FIELD             read a field as hexadecimal without 0x
  --delimiter CHARACTER   what separates cells, in place of the one that is found
  --decimal MARK          the decimal point or comma, in place of the one that is found
  --skip LINES            pass over so many lines at the start of each file
";

const OUTPUT_OPTIONS: &str = "  \
  --out NAME=PATH         write an output to a file; the one left goes to standard output
  --output-format FORMAT  csv (the default), jsonl or raw
";

const STATE_OPTIONS: &str = "  \
  --load-state FILE       start from a saved state
  --save-state FILE       save the state at the end of the input, in place of running `finally`
";

const COMMON_OPTIONS: &str = "  \
  --state                 print the final state to standard error
  --stats                 print the number of records and their rate to standard error
  -h, --help              print this text

Exit status: 0, 1 for bad input or an I/O error, 2 for wrong usage, 3 for a fault.
";

/// Bytes of a param's default that are shown.
const MAX_DEFAULT: usize = 200;

pub fn text(program: &'static Program, apis: &'static [Api], command: &str) -> String {
    let [inputs, outputs] = [StreamKind::Input, StreamKind::Output].map(|kind| -> Vec<Part> {
        streams_of(program, kind).flat_map(|(_, stream)| Part::all(program, &stream.fields)).collect()
    });
    let file = if inputs.is_empty() { "" } else { " [FILE...]" };
    let source = printable(program.files[0].as_bytes());
    let mut text = format!("Usage: {command}{file} [OPTIONS]\n\nThe L1 program {source}.\n");

    for (kind, title) in [(StreamKind::Input, "Input"), (StreamKind::Output, "Output")] {
        for (_, stream) in streams_of(program, kind) {
            text += "\n";
            text += &commented(format!("{title} {}:", stream.name), &stream.comment);
            text.extend(stream.fields.iter().map(|field| member(program, field, "")));
        }
    }
    if !program.params.is_empty() {
        text += "\nParams, with their defaults:\n";
        let fresh = Instance::new(program, &program.cores[0], &apis[0], &[]);
        for field in &program.params {
            text +=
                &member(program, field, &default(program, field, &fresh.state()[fresh.core.params + field.offset..]));
        }
    }
    text += &structs(program);

    let skipped = if program.recoverable { "bad rows and faulting steps" } else { "bad rows" };
    let keep_going = format!("  --keep-going            report and skip {skipped}, and still end with an error\n");
    let has_text = inputs.iter().chain(&outputs).any(|part| matches!(part.content, Content::Text(_)));
    let options = [
        (
            !program.params.is_empty(),
            "  --set PARAM=VALUE       give a param, or a part such as PARAM[2].x, another value\n",
        ),
        (!inputs.is_empty(), INPUT_OPTIONS),
        (
            inputs.iter().any(|part| part.presence.is_some()),
            "  --missing TEXT          read one more spelling as none\n",
        ),
        (!outputs.is_empty(), OUTPUT_OPTIONS),
        (has_text, "  --verbatim              neither add nor remove the ' that keeps text from being a formula\n"),
        (!inputs.is_empty() || program.recoverable && !program.streams.is_empty(), &keep_going),
        (
            program.cores.len() > 1 || !program.streams.is_empty(),
            "  --threads COUNT         use at most so many threads for cores, and for text\n",
        ),
        (!program.streams.is_empty(), STATE_OPTIONS),
        (true, COMMON_OPTIONS),
    ];
    text += "\nOptions:\n";
    text.extend(options.iter().filter(|(applies, _)| *applies).map(|(_, lines)| *lines));
    text
}

/// Describes the structs within inputs, outputs and params.
fn structs(program: &'static Program) -> String {
    let streams = streams_of(program, StreamKind::Input).chain(streams_of(program, StreamKind::Output));
    let mut fields: Vec<&Field> = streams.flat_map(|(_, stream)| &stream.fields).chain(&program.params).collect();
    let (mut text, mut is_shown, mut next) = (String::new(), alloc::vec![false; program.structs.len()], 0);
    while let Some(field) = fields.get(next) {
        if let Shape::Struct(index) = *innermost(&field.shape)
            && !core::mem::replace(&mut is_shown[index], true)
        {
            let declared = &program.structs[index];
            text += &format!("\nStruct {}:\n", printable(declared.name.as_bytes()));
            text.extend(declared.fields.iter().map(|field| member(program, field, "")));
            fields.extend(&declared.fields);
        }
        next += 1;
    }
    text
}

fn innermost(shape: &Shape) -> &Shape {
    match shape {
        Shape::Optional { value: inner, .. } | Shape::Array { item: inner, .. } => innermost(inner),
        _ => shape,
    }
}

fn default(program: &'static Program, field: &Field, bytes: &[u8]) -> String {
    let mut text = String::from(" = ");
    let shown =
        show(program, &field.shape, bytes, &mut |piece| (text.len() < MAX_DEFAULT).then(|| text += piece).ok_or(()));
    text + if shown.is_ok() { "" } else { "…" }
}

fn member(program: &'static Program, field: &Field, default: &str) -> String {
    let header = field.header.as_ref().map(|header| format!(" {}", quoted(header.as_bytes()))).unwrap_or_default();
    let details = match Content::of(program, innermost(&field.shape), field.unit) {
        Some(Content::Element(element)) => element.details(),
        _ => String::new(),
    };
    commented(format!("  {}{header}: {}{details}{default}", field.name, field.type_name), &field.comment)
}

/// A line, with a comment from the source in the column of the options' meanings.
fn commented(mut line: String, comment: &str) -> String {
    if !comment.is_empty() {
        line = format!("{line:24} ");
    }
    for word in comment.split_ascii_whitespace() {
        line += " ";
        line += &printable(word.as_bytes());
    }
    line + "\n"
}

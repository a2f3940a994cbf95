//! The text of `--help`, which describes this very program.

use alloc::format;
use alloc::string::String;

use crate::console::printable;
use crate::descriptor::{Field, Program, StreamKind};
use crate::options::streams_of;
use crate::value::Type;

const INPUT_OPTIONS: &str = "  \
  --in NAME=PATH          read an input from a file; the one left reads FILE or standard input
  --input-format csv|raw  csv by default; raw is C structs, back to back
  --column FIELD=HEADER   read a field from the column with another header
  --time FIELD=UNIT       read ISO 8601 dates and times as s, ms, us or ns since 1970, UTC by default
  --delimiter CHARACTER   what separates cells, in place of the comma, semicolon or tab that is found
";

const OUTPUT_OPTIONS: &str = "  \
  --out NAME=PATH         write an output to a file; the one left goes to standard output
  --output-format csv|raw csv by default
";

const COMMON_OPTIONS: &str = "  \
  --state                 print the final state to standard error
  --stats                 print the number of records and their rate to standard error
  -h, --help              print this text

Exit status: 0, 1 for bad input or an I/O error, 2 for wrong usage, 3 for a fault.
";

pub fn text(program: &'static Program, command: &str) -> String {
    let has = |kind| streams_of(program, kind).next().is_some();
    let (has_input, has_output) = (has(StreamKind::Input), has(StreamKind::Output));
    let file = if has_input { " [FILE]" } else { "" };
    let source = printable(program.source.as_bytes());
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
    }
    for param in &program.params {
        let default = Type::of(&param.field, program).show(param.default);
        text += &member(program, &param.field, &format!(" = {default}"));
    }

    let skipped = if program.recoverable { "bad rows and faulting steps" } else { "bad rows" };
    let keep_going = format!("  --keep-going            report and skip {skipped}, and still end with an error\n");
    let options = [
        (!program.params.is_empty(), "  --set PARAM=VALUE       give a param another value\n"),
        (has_input, INPUT_OPTIONS),
        (has_output, OUTPUT_OPTIONS),
        (has_input || program.recoverable && !program.streams.is_empty(), &keep_going),
        (program.cores.len() > 1, "  --threads COUNT         run the cores on at most so many threads\n"),
        (true, COMMON_OPTIONS),
    ];
    text += "\nOptions:\n";
    text.extend(options.iter().filter(|(applies, _)| *applies).map(|(_, lines)| *lines));
    text
}

fn member(program: &'static Program, field: &Field, default: &str) -> String {
    commented(format!("  {}: {}{default}", field.name, Type::of(field, program).in_full()), &field.comment)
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

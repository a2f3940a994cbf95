//! From the bytes of a file to its text.

use crate::diagnostic::{Check, Diagnostic};
use crate::source::{Source, Span};

impl Source {
    /// Takes the bytes of a file, of which there is no need to read more than `LIMIT + 1`. If they are too many or
    /// not UTF-8, the diagnostic comes with a source that is good only for rendering it. Its span is in that source, and
    /// not yet in a map.
    pub fn decode(name: &str, bytes: Vec<u8>) -> (Source, Option<Diagnostic>) {
        let whole_file = |check, message: &str, help: &str| {
            (Source::new(name, ""), Some(Diagnostic::error(check, Span::default(), message).help(help)))
        };
        if bytes.len() > Self::LIMIT {
            let help = "if this is data, give it to the program, after `--`";
            return whole_file(Check::Limit, "the source file is larger than the limit of 64 MiB", help);
        }
        if matches!(bytes[..], [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] | [_, 0, _, 0, ..] | [0, _, 0, _, ..]) {
            return whole_file(Check::Syntax, "the source file is UTF-16", "save it as UTF-8");
        }
        match String::from_utf8(bytes) {
            Ok(text) => (Source::new(name, text), None),
            Err(error) => {
                let valid = error.utf8_error().valid_up_to();
                let source = Source::new(name, String::from_utf8_lossy(error.as_bytes()));
                let start = valid - if error.as_bytes().starts_with("\u{feff}".as_bytes()) { 3 } else { 0 };
                let span = Span::new(start, start + char::REPLACEMENT_CHARACTER.len_utf8());
                let diagnostic = Diagnostic::error(Check::Syntax, span, "the source file is not UTF-8")
                    .label(format!("the byte 0x{:02X} is no character here", error.as_bytes()[valid]))
                    .help("save it as UTF-8");
                (source, Some(diagnostic))
            }
        }
    }
}

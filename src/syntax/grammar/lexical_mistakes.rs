//! The wording of errors for text that is no token.

use super::error;
use crate::diagnostic::{Diagnostic, listed, quoted};
use crate::source::Span;
use crate::syntax::literal::{self, BadText, DURATION_UNITS};

pub fn invalid(span: Span, text: &str) -> Diagnostic {
    let character = text.chars().next().unwrap_or_default();
    let (help, replacement) = match character {
        '/' => {
            return error(Span { end: span.start + 2, ..span }, "this comment is never closed")
                .help("end it with `*/`");
        }
        '0'..='9' => return error(span, format!("{} is not a number", quoted(text))).help(number_advice(text)),
        '"' => return bad_text(span, text),
        '\r' => {
            return error(span, "a line ends with a bare carriage return")
                .help("save the file with LF or CRLF line ends");
        }
        '\'' | '`' | '“' | '”' | '‘' | '’' => ("text stands in straight double quotes, as in `\"text\"`", None),
        '#' => ("a comment begins with `//`", Some("//")),
        '−' | '–' | '—' => ("this looks like `-`, but is not: type it again", Some("-")),
        '→' => ("the arrow is `->`", Some("->")),
        '⇒' => ("the arrow of a `match` is `=>`", Some("=>")),
        '×' | '·' => ("the operator is `*`", Some("*")),
        '≤' => ("the comparison is `<=`", Some("<=")),
        '≥' => ("the comparison is `>=`", Some(">=")),
        '≠' => ("the comparison is `!=`", Some("!=")),
        'µ' | 'μ' => ("microseconds are `us`", Some("u")),
        '\u{feff}' => ("a byte-order mark may only begin the file", Some("")),
        '\u{200b}'..='\u{200f}' => ("it is invisible: delete it", Some("")),
        _ if character.is_whitespace() => ("this looks like a space, but is not: type it again", Some(" ")),
        _ if character.is_alphabetic() => ("a name has only ASCII letters, digits and `_`", None),
        _ => ("outside comments and text, it has no meaning in L1", None),
    };
    let shown = if character.is_ascii_graphic() || character.is_alphabetic() {
        format!("`{text}`")
    } else {
        format!("U+{:04X}", character as u32)
    };
    let error = error(span, format!("unexpected character {shown}")).help(help);
    match replacement {
        Some(replacement) => error.fix(span, replacement),
        None => error,
    }
}

fn bad_text(span: Span, text: &str) -> Diagnostic {
    let part = |start: usize, end: usize| Span::new(span.start as usize + start, span.start as usize + end);
    match literal::text(text) {
        Err(BadText::Escape(offset)) => {
            let end = text.ceil_char_boundary(offset + 2);
            error(part(offset, end), format!("{} is no escape", quoted(&text[offset..end])))
                .note(r#"the escapes are `\"`, `\\`, `\n`, `\r` and `\t`"#)
                .help(r"write a backslash as `\\`")
                .fix(part(offset, offset), "\\")
        }
        Err(BadText::Zero(offset)) => error(part(offset, offset + 1), "text cannot hold a zero byte"),
        _ => error(span, "this text is never closed").help(r#"end it with `"` on the same line; a line break is `\n`"#),
    }
}

fn number_advice(text: &str) -> String {
    const TIME_WORDS: [&str; 14] = [
        "m", "sec", "secs", "second", "seconds", "mins", "minute", "minutes", "hr", "hour", "hours", "day", "days", "w",
    ];
    let suffix = text.trim_start_matches(|c: char| !c.is_ascii_alphabetic());
    let units = DURATION_UNITS.map(|(unit, _)| unit);
    let advice = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => "a hexadecimal number is `0x` and then digits from `0` to `F`",
        [b'0', b'b' | b'B', ..] => "a binary number is `0b` and then the digits `0` and `1`",
        [b'0', b'o', ..] => "integers are decimal, `0x` or `0b`",
        _ if text.split_once('.').is_some_and(|(_, rest)| !rest.starts_with(char::is_numeric)) => {
            "a float has digits on both sides of its point, as in `1.0`"
        }
        _ if TIME_WORDS.contains(&suffix) => return format!("a duration ends in {}", listed(units)),
        _ if units.iter().any(|unit| suffix.ends_with(unit)) => {
            "a duration has one unit and no exponent, as in `1.5ms` or `1h + 30min`"
        }
        [.., b'e' | b'E'] => "an exponent needs digits, as in `1e-3`",
        _ => "a number has no suffix: it takes its type from its place, or from a cast such as `1 as u8`",
    };
    advice.into()
}

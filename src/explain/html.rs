//! Keeps a user's text from becoming markup, or from steering a terminal.

use std::fmt::{self, Display, Write};

/// Text for an element or a quoted attribute.
pub struct Escaped<'a>(pub &'a str);

/// What stands for a character that would act instead of showing.
pub fn visible(c: char) -> char {
    let reorders = matches!(c, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}');
    if reorders || (c.is_control() && c != '\t') { char::REPLACEMENT_CHARACTER } else { c }
}

impl Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|c| match c {
            '&' => f.write_str("&amp;"),
            '<' => f.write_str("&lt;"),
            '>' => f.write_str("&gt;"),
            '"' => f.write_str("&quot;"),
            _ => f.write_char(visible(c)),
        })
    }
}

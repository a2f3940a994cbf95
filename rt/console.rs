//! Standard error: messages, the line that shows progress, and the exit status that they add up to.

use alloc::format;
use alloc::string::String;
use core::fmt::Display;
use core::sync::atomic::Ordering::SeqCst;
use core::sync::atomic::{AtomicBool, AtomicU8};

use crate::sys::{File, STDERR};

/// The exit statuses other than 0. Of several, the process ends with the greatest.
#[derive(Clone, Copy)]
pub enum Status {
    /// Bad input, or an I/O error.
    Failed = 1,
    Usage,
    Fault,
}

impl Status {
    /// Makes it the exit status, unless that is worse already.
    pub fn raise(self) {
        STATUS.fetch_max(self as u8, SeqCst);
    }
}

/// Something that went wrong, ready to print.
pub struct Problem {
    pub status: Status,
    message: String,
}

impl Problem {
    pub fn usage(message: String) -> Problem {
        Problem { status: Status::Usage, message: format!("error: {message}") }
    }

    pub fn io(verb: &str, file: &str, error: impl Display) -> Problem {
        Problem { status: Status::Failed, message: format!("error: cannot {verb} {file}: {error}") }
    }

    pub fn bad_input(place: &str, cause: &str) -> Problem {
        Problem { status: Status::Failed, message: format!("{place}: error: {cause}") }
    }

    pub fn fault(message: String) -> Problem {
        Problem { status: Status::Fault, message }
    }

    /// Adds a line such as `help: …` or `note: …`, if there is one.
    pub fn with(mut self, label: &str, text: Option<String>) -> Problem {
        self.message.extend(text.map(|text| format!("\n  {label}: {text}")));
        self
    }

    pub fn into_text(self) -> String {
        self.message
    }

    pub fn report(self) {
        self.status.raise();
        say(&self.message);
    }
}

static STATUS: AtomicU8 = AtomicU8::new(0);
static SHOWS_PROGRESS: AtomicBool = AtomicBool::new(false);

const ERASE_LINE: &str = "\r\x1b[K";

pub fn exit_status() -> u8 {
    STATUS.load(SeqCst)
}

/// Prints lines in one write, so that threads cannot mix theirs.
pub fn say(lines: &str) {
    erase_progress();
    write(&format!("{lines}\n"));
}

pub fn show_progress(line: &str) {
    write(&format!("{ERASE_LINE}{line}"));
    SHOWS_PROGRESS.store(true, SeqCst);
}

pub fn erase_progress() {
    if SHOWS_PROGRESS.swap(false, SeqCst) {
        write(ERASE_LINE);
    }
}

/// To be called before writing to a file that may be the terminal.
pub fn make_way_for(file: &File) {
    if SHOWS_PROGRESS.load(SeqCst) && file.is_terminal() {
        erase_progress();
    }
}

fn write(text: &str) {
    // There is nowhere left to tell of a failure.
    STDERR.write_all(text.as_bytes()).ok();
}

/// Users' bytes as text that cannot steer a terminal.
pub fn printable(bytes: &[u8]) -> String {
    let mut text = String::new();
    for character in String::from_utf8_lossy(bytes).chars() {
        let is_invisible = matches!(character, '\u{A0}' | '\u{200B}'..='\u{200F}' | '\u{2028}'..='\u{202F}')
            || matches!(character, '\u{2066}'..='\u{2069}' | '\u{FEFF}');
        if character.is_control() || is_invisible {
            text.extend(character.escape_default());
        } else {
            text.push(character);
        }
    }
    text
}

/// The start of users' bytes, in quotes.
pub fn quoted(bytes: &[u8]) -> String {
    const MAX_SHOWN: usize = 80;
    let rest = if bytes.len() > MAX_SHOWN { "…" } else { "" };
    format!("\"{}{rest}\"", printable(&bytes[..bytes.len().min(MAX_SHOWN)]))
}

/// A count with its noun, such as `1 row` or `2 rows`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub fn listed(items: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut list = String::new();
    for item in items {
        list += if list.is_empty() { "" } else { ", " };
        list += item.as_ref();
    }
    list
}

/// A list that may be too long to show whole.
pub fn abridged(items: impl ExactSizeIterator<Item = impl AsRef<str>>) -> String {
    const MAX_SHOWN: usize = 100;
    let rest = if items.len() > MAX_SHOWN { ", …" } else { "" };
    listed(items.take(MAX_SHOWN)) + rest
}

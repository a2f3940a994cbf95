//! What a build has to say, and how it fails.

use std::fmt::{self, Display};
use std::io;
use std::path::Path;
use std::sync::Arc;

use annotate_snippets::{Group, Level, Renderer};
use serde_json::json;

use super::VERSION;
use crate::diagnostic::Diagnostic;
use crate::source::{Position, SourceMap};

/// The most violations of one gate that are shown.
pub const MAX_DETAILS: usize = 20;

/// An error, a warning or a note. It displays as `l1c` prints it, with its lines of source.
#[derive(Clone)]
pub struct Message(Body);

#[derive(Clone)]
enum Body {
    InSource(Arc<SourceMap>, Diagnostic),
    /// Without a source to show, though it may have a place in one.
    Plain {
        severity: Severity,
        place: Option<(String, Position)>,
        text: String,
        help: Option<String>,
    },
    /// Text in a form of its own: the linker's output, a dump, a timing.
    Verbatim(String),
}

#[derive(Clone, Copy)]
pub(super) enum Severity {
    Error,
    Warning,
    Remark,
}

impl Message {
    pub(super) fn in_source(source: &Arc<SourceMap>, diagnostic: Diagnostic) -> Message {
        Message(Body::InSource(Arc::clone(source), diagnostic))
    }

    pub(super) fn plain(severity: Severity, text: String, help: Option<&str>) -> Message {
        Message(Body::Plain { severity, place: None, text, help: help.map(str::to_owned) })
    }

    pub(super) fn at(severity: Severity, file: &str, position: Position, text: String) -> Message {
        Message(Body::Plain { severity, place: Some((file.to_owned(), position)), text, help: None })
    }

    pub(super) fn verbatim(text: String) -> Message {
        Message(Body::Verbatim(text))
    }

    /// The message for a person, without a last line end. `colour` adds a terminal's escape codes.
    pub fn render(&self, colour: bool) -> String {
        match &self.0 {
            Body::InSource(source, diagnostic) => diagnostic.render(source, colour),
            Body::Verbatim(text) => text.trim_end().to_owned(),
            Body::Plain { severity, place, text, help } => {
                let level = match severity {
                    Severity::Error => Level::ERROR,
                    Severity::Warning => Level::WARNING,
                    Severity::Remark => Level::NOTE.with_name(severity.name()),
                };
                let help = help.iter().map(|help| Level::HELP.message(help));
                let groups = [Group::with_title(level.primary_title(text)).elements(help)];
                let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
                let text = renderer.render(&groups);
                match place {
                    Some((file, Position { line, column, .. })) => format!("{file}:{line}:{column}: {text}"),
                    None => text,
                }
            }
        }
    }

    /// The message as C compilers write theirs, for editors and CI: `FILE:LINE:COLUMN: error[CHECK]: …`.
    pub fn render_short(&self) -> String {
        match &self.0 {
            Body::InSource(source, diagnostic) => diagnostic.render_short(source),
            Body::Verbatim(_) => self.render(false),
            Body::Plain { severity, place, text, .. } => {
                let (severity, place, text) = (*severity, place.clone(), text.clone());
                Message(Body::Plain { severity, place, text, help: None }).render(false)
            }
        }
    }

    /// The message for a tool: one JSON object on one line.
    pub fn to_json(&self) -> String {
        let (level, place, text, help) = match &self.0 {
            Body::InSource(source, diagnostic) => return diagnostic.to_json(source),
            Body::Plain { severity, place, text, help } => (severity.name(), place.as_ref(), text, help.as_ref()),
            Body::Verbatim(text) => ("note", None, text, None),
        };
        json!({
            "level": level,
            "message": text,
            "file": place.map(|(file, _)| file),
            "line": place.map(|(_, position)| position.line),
            "column": place.map(|(_, position)| position.column),
            "help": help,
            "rendered": self.render(false) + "\n",
        })
        .to_string()
    }
}

impl Severity {
    fn name(self) -> &'static str {
        ["error", "warning", "remark"][self as usize]
    }
}

/// Why a build failed.
#[derive(Clone)]
pub struct Error {
    kind: ErrorKind,
    messages: Vec<Message>,
}

/// Whose fault an [`Error`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The program, or another input, failed a check or did not link.
    Rejected,
    /// A file could not be read or written, or the linker could not be run.
    System,
    /// The options contradict each other.
    Usage,
    /// The compiler is wrong. Please report it.
    Defect,
}

impl Error {
    /// Whose fault it is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// What is wrong, in at least one message.
    pub fn messages(&self) -> &[Message] {
        &self.messages
    }

    pub(super) fn new(kind: ErrorKind, text: String, help: Option<&str>) -> Error {
        Error { kind, messages: vec![Message::plain(Severity::Error, text, help)] }
    }

    pub(super) fn rejected(messages: impl IntoIterator<Item = Message>) -> Error {
        Error { kind: ErrorKind::Rejected, messages: messages.into_iter().collect() }
    }

    pub(super) fn usage(text: String, help: &str) -> Error {
        Error::new(ErrorKind::Usage, text, Some(help))
    }

    pub(crate) fn system(text: String) -> Error {
        Error::new(ErrorKind::System, text, None)
    }

    /// For `map_err`: "cannot `verb` `path`", with the system's reason.
    pub(super) fn cannot(verb: &str, path: &Path) -> impl Fn(io::Error) -> Error {
        move |error| Error::system(format!("cannot {verb} `{}`: {error}", path.display()))
    }

    pub(super) fn defect(what: &str, details: impl IntoIterator<Item = impl Display>) -> Error {
        let help = format!("this is a defect of l1c {VERSION}: please report it, with the program and the command");
        let mut error = Error::new(ErrorKind::Defect, format!("internal compiler error: {what}"), Some(&help));
        let details = details.into_iter().take(MAX_DETAILS).map(|detail| Message::verbatim(detail.to_string()));
        error.messages.splice(..0, details);
        error
    }
}

impl Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(false))
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.messages.iter().try_for_each(|message| writeln!(f, "{message}"))
    }
}

// `unwrap` and a `main` that returns an error both show `Debug`, and their reader wants the message.
impl fmt::Debug for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

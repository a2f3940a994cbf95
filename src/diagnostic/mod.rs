//! Errors and warnings as data. Each stage words its own; this module knows only how they are shown.

mod json;
mod render;

use crate::source::Span;

/// The checks of the language, in the order in which a program faces them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Check {
    Syntax,
    Name,
    Type,
    Constant,
    Recursion,
    Ownership,
    Window,
    Pipeline,
    Conservation,
    Finiteness,
    Limit,
    /// Not of the language: an `extern fn` that nothing defines.
    Link,
    /// Nor this: a run-time check under `--deny checks`.
    Checks,
}

impl Check {
    pub fn name(self) -> &'static str {
        match self {
            Check::Syntax => "syntax",
            Check::Name => "name",
            Check::Type => "type",
            Check::Constant => "constant",
            Check::Recursion => "recursion",
            Check::Ownership => "ownership",
            Check::Window => "window",
            Check::Pipeline => "pipeline",
            Check::Conservation => "conservation",
            Check::Finiteness => "finiteness",
            Check::Limit => "limit",
            Check::Link => "link",
            Check::Checks => "checks",
        }
    }
}

/// Errors sort before warnings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    Error(Check),
    /// With the name that stands in brackets after `warning`.
    Warning(&'static str),
}

impl Kind {
    pub fn level(self) -> &'static str {
        match self {
            Kind::Error(_) => "error",
            Kind::Warning(_) => "warning",
        }
    }

    /// What stands in brackets after `error` or `warning`.
    pub fn code(self) -> &'static str {
        match self {
            Kind::Error(check) => check.name(),
            Kind::Warning(name) => name,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Label {
    pub span: Span,
    pub text: String,
}

/// An edit that does what the help says, which a tool may apply as it is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fix {
    pub span: Span,
    pub replacement: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub kind: Kind,
    pub message: String,
    /// The place that is reported, and then the others that bear on it.
    pub labels: Vec<Label>,
    /// Why it is wrong.
    pub notes: Vec<String>,
    /// What to do about it.
    pub help: Option<String>,
    pub fix: Option<Box<Fix>>,
}

impl Diagnostic {
    pub fn error(check: Check, span: Span, message: impl Into<String>) -> Diagnostic {
        Self::new(Kind::Error(check), span, message.into())
    }

    pub fn warning(name: &'static str, span: Span, message: impl Into<String>) -> Diagnostic {
        Self::new(Kind::Warning(name), span, message.into())
    }

    fn new(kind: Kind, span: Span, message: String) -> Diagnostic {
        let labels = vec![Label { span, text: String::new() }];
        Diagnostic { kind, message, labels, notes: Vec::new(), help: None, fix: None }
    }

    /// Sets the words beside the reported place.
    pub fn label(mut self, text: impl Into<String>) -> Diagnostic {
        self.labels[0].text = text.into();
        self
    }

    /// Adds another place.
    pub fn also(mut self, span: Span, text: impl Into<String>) -> Diagnostic {
        self.labels.push(Label { span, text: text.into() });
        self
    }

    pub fn note(mut self, text: impl Into<String>) -> Diagnostic {
        self.notes.push(text.into());
        self
    }

    pub fn help(self, text: impl Into<String>) -> Diagnostic {
        self.maybe_help(Some(text.into()))
    }

    /// Sets the help if there is any, and otherwise keeps what there was.
    pub fn maybe_help(mut self, text: Option<String>) -> Diagnostic {
        self.help = text.or(self.help);
        self
    }

    /// Offers to replace a span, which is empty for an insertion.
    pub fn fix(mut self, span: Span, replacement: impl Into<String>) -> Diagnostic {
        self.fix = Some(Box::new(Fix { span, replacement: replacement.into() }));
        self
    }

    /// Offers the [`closest`] candidate, if there is one, for the `word` that stands at `span`.
    pub fn suggest<'a>(self, span: Span, word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Diagnostic {
        match closest(word, candidates) {
            Some(candidate) => self.help(format!("did you mean `{candidate}`?")).fix(span, candidate),
            None => self,
        }
    }

    pub fn span(&self) -> Span {
        self.labels[0].span
    }

    pub fn is_error(&self) -> bool {
        matches!(self.kind, Kind::Error(_))
    }
}

/// The candidate that `word` is most likely a misspelling of. Ties go to the first in alphabetical order.
pub fn closest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const MAX_LENGTH: usize = 64;
    if word.len() > MAX_LENGTH {
        return None;
    }
    let (lower, tolerance) = (word.to_ascii_lowercase(), word.len() / 3);
    candidates
        .into_iter()
        .filter(|&candidate| candidate != word && candidate.len().abs_diff(word.len()) <= tolerance)
        .map(|candidate| (strsim::osa_distance(&lower, &candidate.to_ascii_lowercase()), candidate))
        .filter(|&(distance, _)| distance <= tolerance)
        .min()
        .map(|(_, candidate)| candidate)
}

/// Text from the source in backticks, cut short if it is long.
pub fn quoted(text: &str) -> String {
    const MAX_LENGTH: usize = 60;
    let shown = text[..text.floor_char_boundary(MAX_LENGTH)].lines().next().unwrap_or_default();
    format!("`{shown}{}`", if shown.len() < text.len() { "…" } else { "" })
}

/// Alternatives, as in "`a`, `b` or `c`".
pub fn listed<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    let words: Vec<String> = words.into_iter().map(quoted).collect();
    match &words[..] {
        [most @ .., last] if !most.is_empty() => format!("{} or {last}", most.join(", ")),
        _ => words.concat(),
    }
}

/// A number with its noun, as in "1 field" and "2 fields".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A count with commas between its thousands. The greatest one stands for any that saturated.
pub fn grouped(count: u64) -> String {
    match count {
        u64::MAX => "more than 2^64".into(),
        0..1000 => count.to_string(),
        _ => format!("{},{:03}", grouped(count / 1000), count % 1000),
    }
}

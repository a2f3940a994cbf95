//! Diagnostics for people.

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use super::{Diagnostic, Label};
use crate::source::{Source, SourceMap, Span};

/// The most bytes of source that the renderer is given at once: it takes time for each, shown or not.
const MAX_EXCERPT: usize = 4096;
/// The bytes shown on either side of a place in a longer line.
const CONTEXT: usize = 40;

impl Diagnostic {
    /// The message with its lines of source, ending in a line end. `colour` adds a terminal's escape codes.
    pub fn render(&self, sources: &SourceMap, colour: bool) -> String {
        let level = if self.is_error() { Level::ERROR } else { Level::WARNING };
        let mut group = Group::with_title(level.primary_title(&self.message).id(self.kind.code()));
        let by_file = self.labels_by_file(sources);
        for (index, (source, labels)) in by_file.iter().enumerate() {
            group = with_excerpts(group, source, labels, index == 0);
        }
        group = group.elements(self.notes.iter().map(|note| Level::NOTE.message(note)));
        group = group.elements(self.help.iter().map(|help| Level::HELP.message(help)));
        let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
        renderer.render(&[group]) + "\n"
    }

    /// `FILE:LINE:COLUMN: error[CHECK]: MESSAGE`, without a line end.
    pub fn render_short(&self, sources: &SourceMap) -> String {
        let (at, level, code) = (sources.position(self.span()), self.kind.level(), self.kind.code());
        format!("{}:{}:{}: {level}[{code}]: {}", sources[at.file].name(), at.line, at.column, self.message)
    }

    /// The files come in the order of their first labels.
    fn labels_by_file<'a>(&self, sources: &'a SourceMap) -> Vec<(&'a Source, Vec<Label>)> {
        let mut by_file: Vec<(&Source, Vec<Label>)> = Vec::new();
        for label in &self.labels {
            let source = sources.file(label.span);
            let label = on_one_line(source, label);
            match by_file.iter_mut().find(|(file, _)| file.id() == source.id()) {
                Some((_, labels)) => labels.push(label),
                None => by_file.push((source, vec![label])),
            }
        }
        by_file
    }
}

/// Adds the lines of one file that have labels.
fn with_excerpts<'a>(mut group: Group<'a>, source: &'a Source, labels: &'a [Label], has_primary: bool) -> Group<'a> {
    if source.text().is_empty() {
        return group.element(Origin::path(source.name()).line(1).char_column(1));
    }
    let lines: Vec<Span> = labels.iter().map(|label| source.line(source.position(label.span).line)).collect();
    let whole = lines.iter().fold(lines[0], |a, b| Span { start: a.start.min(b.start), end: a.end.max(b.end) });
    if whole.len() <= MAX_EXCERPT {
        return group.element(excerpt(source, whole, labels, has_primary).path(source.name()));
    }
    for (index, (label, line)) in labels.chunks(1).zip(lines).enumerate() {
        let is_primary = has_primary && index == 0;
        if line.len() <= MAX_EXCERPT {
            group = group.element(excerpt(source, line, label, is_primary).path(source.name()));
        } else {
            let at = source.position(label[0].span);
            let origin = Origin::path(source.name()).line(at.line as usize).char_column(at.column as usize);
            let shown = around(source, label[0].span, line);
            group = group.element(origin).element(excerpt(source, shown, label, is_primary));
        }
    }
    group
}

/// Cuts a label off at the end of its first line.
fn on_one_line(source: &Source, label: &Label) -> Label {
    let end = source.line(source.position(label.span).line).end;
    Label { span: Span { start: label.span.start.min(end), end: label.span.end.min(end) }, text: label.text.clone() }
}

/// The part of a long line that surrounds the start of `span`.
fn around(source: &Source, span: Span, line: Span) -> Span {
    let (offset, line) = (source.range(span).start, source.range(line));
    let start = source.text().floor_char_boundary(offset.saturating_sub(CONTEXT));
    let end = source.text().ceil_char_boundary(offset + CONTEXT);
    source.span_of(start.max(line.start)..end.min(line.end))
}

fn excerpt<'a>(
    source: &'a Source,
    shown: Span,
    labels: &'a [Label],
    has_primary: bool,
) -> Snippet<'a, annotate_snippets::Annotation<'a>> {
    let annotations = labels.iter().enumerate().map(|(index, label)| {
        let kind = if has_primary && index == 0 { AnnotationKind::Primary } else { AnnotationKind::Context };
        let range = (label.span.start - shown.start) as usize..(label.span.end.min(shown.end) - shown.start) as usize;
        kind.span(range).label(Some(label.text.as_str()).filter(|text| !text.is_empty()))
    });
    Snippet::source(source.slice(shown)).line_start(source.position(shown).line as usize).annotations(annotations)
}

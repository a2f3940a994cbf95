//! Diagnostics for people.

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use super::{Diagnostic, Label};
use crate::source::{Source, Span};

/// The most bytes of source that the renderer is given at once: it takes time for each, shown or not.
const LONGEST_EXCERPT: u32 = 4096;
/// The bytes shown on either side of a place in a longer line.
const CONTEXT: usize = 40;

impl Diagnostic {
    /// The message with its lines of source, ending in a line end. `colour` adds a terminal's escape codes.
    pub fn render(&self, source: &Source, colour: bool) -> String {
        let level = if self.is_error() { Level::ERROR } else { Level::WARNING };
        let mut group = Group::with_title(level.primary_title(&self.message).id(self.kind.code()));
        let labels: Vec<Label> = self.labels.iter().map(|label| on_one_line(source, label)).collect();
        let lines: Vec<Span> = labels.iter().map(|label| source.line(source.position(label.span).line)).collect();
        let whole = lines.iter().fold(lines[0], |a, b| Span { start: a.start.min(b.start), end: a.end.max(b.end) });
        if source.text().is_empty() {
            group = group.element(Origin::path(source.name()).line(1).char_column(1));
        } else if whole.end - whole.start <= LONGEST_EXCERPT {
            group = group.element(excerpt(source, whole, &labels, true).path(source.name()));
        } else {
            for (index, (label, line)) in labels.chunks(1).zip(lines).enumerate() {
                if line.end - line.start <= LONGEST_EXCERPT {
                    group = group.element(excerpt(source, line, label, index == 0).path(source.name()));
                } else {
                    let at = source.position(label[0].span);
                    let origin = Origin::path(source.name()).line(at.line as usize).char_column(at.column as usize);
                    let shown = around(source, label[0].span, line);
                    group = group.element(origin).element(excerpt(source, shown, label, index == 0));
                }
            }
        }
        group = group.elements(self.notes.iter().map(|note| Level::NOTE.message(note)));
        group = group.elements(self.help.iter().map(|help| Level::HELP.message(help)));
        let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
        renderer.render(&[group]) + "\n"
    }
}

/// Cuts a label off at the end of its first line.
fn on_one_line(source: &Source, label: &Label) -> Label {
    let end = source.line(source.position(label.span).line).end;
    Label { span: Span { start: label.span.start.min(end), end: label.span.end.min(end) }, text: label.text.clone() }
}

/// The part of a long line that surrounds the start of `span`.
fn around(source: &Source, span: Span, line: Span) -> Span {
    let start = source.text().floor_char_boundary((span.start as usize).saturating_sub(CONTEXT));
    let end = source.text().ceil_char_boundary(span.start as usize + CONTEXT);
    Span::new(start.max(line.start as usize), end.min(line.end as usize))
}

fn excerpt<'a>(
    source: &'a Source,
    shown: Span,
    labels: &'a [Label],
    has_primary: bool,
) -> Snippet<'a, annotate_snippets::Annotation<'a>> {
    let annotations = labels.iter().enumerate().map(|(index, label)| {
        let kind = if has_primary && index == 0 { AnnotationKind::Primary } else { AnnotationKind::Context };
        let span = Span { start: label.span.start - shown.start, end: label.span.end.min(shown.end) - shown.start };
        kind.span(span.range()).label(Some(label.text.as_str()).filter(|text| !text.is_empty()))
    });
    Snippet::source(source.slice(shown)).line_start(source.position(shown).line as usize).annotations(annotations)
}

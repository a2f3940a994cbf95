//! The five forms of a program. Each row knows the source line that it comes from.

use std::fmt::{Display, Write};

use super::Stages;
use super::html::Escaped;
use super::line::{SourceLine, line_attribute};
use crate::l0::text::Printer;
use crate::l0::{self, FunctionId, Role, Unit};
use crate::source::{Source, Span};
use crate::syntax::{self, Highlight};
use crate::{codegen, interface};

/// Rows that the browser lays out together.
const RUN: usize = 128;

#[derive(Default)]
struct Pane {
    runs: String,
    /// The rows of the run that is being filled.
    run: String,
    count: usize,
}

impl Pane {
    fn add(&mut self, attributes: impl Display, html: impl Display) {
        _ = write!(self.run, "<div{attributes}>{html}</div>");
        self.count += 1;
        if self.count == RUN {
            self.end_run();
        }
    }

    fn row(&mut self, line: Option<SourceLine>, html: impl Display) {
        self.add(line_attribute(line), html);
    }

    fn label(&mut self, text: &str) {
        self.add(" class=\"label\"", Escaped(text));
    }

    fn end_run(&mut self) {
        let (count, run) = (std::mem::take(&mut self.count), std::mem::take(&mut self.run));
        _ = write!(self.runs, "<div class=\"run\" style=\"--rows:{count}\">{run}</div>");
    }

    fn finish(mut self, id: &str, title: &str) -> String {
        self.end_run();
        format!(
            "<div class=\"pane\" id=\"{id}\"><h4>\
             <button class=\"fold\" aria-expanded=\"true\" title=\"Fold or unfold\">\
             {title}</button><button class=\"next\" title=\"Go to the next place\" hidden></button></h4>\
             <div class=\"rows\" role=\"group\" aria-label=\"{title}\">{}</div></div>\n",
            self.runs
        )
    }
}

/// The source, and beside it two columns of two.
pub fn all(stages: &Stages) -> String {
    let processor = stages.optimised.cores.iter().flat_map(|core| &core.functions).map(|function| function.cpu).min();
    let column = |upper: String, lower: String| format!("<div class=\"column\">\n{upper}{lower}</div>\n");
    [
        sources(stages).finish("source", "Source"),
        column(l1(stages).finish("l1", "L1 IR"), l0(stages, stages.emitted).finish("emitted", "L0 as emitted")),
        column(
            l0(stages, stages.optimised).finish("optimised", "L0 optimised"),
            machine_code(stages).finish("machine", processor.unwrap_or_default().name()),
        ),
    ]
    .concat()
}

fn sources(stages: &Stages) -> Pane {
    let mut pane = Pane::default();
    for file in stages.files() {
        if !file.id().is_main() {
            pane.label(&format!("=== {} ===", file.name()));
        }
        add_source(&mut pane, file);
    }
    pane
}

fn add_source(pane: &mut Pane, source: &Source) {
    let highlights = syntax::highlights(source);
    for number in 1..=source.line_count() {
        let Span { start: mut done, end } = source.line(number);
        let text = |start, end| Escaped(source.slice(Span { start, end }));
        let from_here = &highlights[highlights.partition_point(|(span, _)| span.end <= done)..];
        let mut html = String::new();
        for &(span, highlight) in from_here.iter().take_while(|(span, _)| span.start < end) {
            // A comment may go on over several lines.
            let (start, stop) = (span.start.max(done), span.end.min(end));
            let tag = match highlight {
                Highlight::Keyword => "b",
                Highlight::Type | Highlight::Number | Highlight::Text => "var",
                Highlight::Comment => "i",
            };
            _ = write!(html, "{}<{tag}>{}</{tag}>", text(done, start), text(start, stop));
            done = stop;
        }
        let line = line_attribute(Some(SourceLine { file: source.id(), number }));
        let hang = hanging_indent(source.slice(source.line(number)));
        let attributes = format_args!("{line} data-number=\"{number}\" style=\"--hang:{hang}ch\"");
        pane.add(attributes, format_args!("{html}{}", text(done, end)));
    }
}

/// The column at which a line goes on if it wraps: one level deeper than it begins.
fn hanging_indent(line: &str) -> usize {
    const LEVEL: usize = 4;
    const MAX_COLUMN: usize = 6 * LEVEL;
    let widths = line.bytes().map_while(|byte| match byte {
        b' ' => Some(1),
        b'\t' => Some(LEVEL),
        _ => None,
    });
    (widths.sum::<usize>().next_multiple_of(LEVEL) + LEVEL).min(MAX_COLUMN)
}

/// A routine is printed on one row, so here it is the parts of a row that know their lines. The standard library comes
/// last, out of a reader's way.
fn l1(stages: &Stages) -> Pane {
    let (mut pane, mut row, (text, marks)) = (Pane::default(), String::new(), stages.l1.printed());
    let ends = marks.iter().skip(1).map(|&(offset, _)| offset).chain([text.len()]);
    let mut pieces = Vec::from_iter(marks.iter().zip(ends).map(|(&(start, span), end)| (&text[start..end], span)));
    pieces.sort_by_key(|&(_, span)| stages.sources.file(span).is_standard());
    for (piece, span) in pieces {
        let line = line_attribute(stages.line(span));
        for part in piece.split_inclusive('\n') {
            if part != "\n" {
                _ = write!(row, "<span{line}>{}</span>", Escaped(part.trim_end_matches('\n')));
            }
            if part.ends_with('\n') {
                pane.row(None, std::mem::take(&mut row));
            }
        }
    }
    pane
}

fn function_label(core: &interface::Core, printer: &Printer, id: FunctionId) -> String {
    format!("=== {}: {} ===", core.declaration.name, printer.function_name(id))
}

/// The scalar code is the easier to follow, so a reader meets it before the helpers.
fn api_first(core: &l0::Core) -> Vec<FunctionId> {
    let mut functions: Vec<FunctionId> = core.functions.indices().collect();
    functions.sort_by_key(|&id| matches!(core.functions[id].role, Role::Helper(_)));
    functions
}

fn l0(stages: &Stages, unit: &Unit) -> Pane {
    let mut pane = Pane::default();
    for (core, outside) in unit.cores.iter().zip(&unit.interface.cores) {
        let printer = Printer::new(core, &unit.interface);
        for id in api_first(core) {
            let function = &core.functions[id];
            pane.label(&function_label(outside, &printer, id));
            let printer = printer.function(id);
            for (block, data) in function.blocks.iter_enumerated() {
                pane.label(&printer.header(block));
                for value in printer.shown(block) {
                    pane.row(
                        stages.line_of(core, function[value].origin),
                        format_args!("  {}", Escaped(&printer.inst(value))),
                    );
                }
                pane.row(stages.line_of(core, data.origin), format_args!("  {}", Escaped(&printer.terminator(block))));
            }
        }
    }
    pane
}

fn machine_code(stages: &Stages) -> Pane {
    let (mut pane, unit) = (Pane::default(), stages.optimised);
    for (index, (core, outside)) in unit.cores.iter().zip(&unit.interface.cores).enumerate() {
        let printer = Printer::new(core, &unit.interface);
        for id in api_first(core) {
            pane.label(&function_label(outside, &printer, id));
            for codegen::Line { offset, text, row, .. } in codegen::disassemble(unit, stages.code, index, id) {
                pane.row(stages.line_of(core, row.origin), format_args!("<i>{offset:4x}</i> {}", Escaped(&text)));
            }
        }
    }
    pane
}

//! The five forms of a program, side by side. Each row knows the source line that it comes from.

use std::fmt::{Display, Write};

use super::Stages;
use super::html::{Escaped, line_attribute};
use crate::l0::text::Printer;
use crate::l0::{self, Origin, Unit};
use crate::x64;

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

    fn row(&mut self, line: Option<u32>, html: impl Display) {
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
            "<div class=\"pane\" id=\"{id}\"><h4><button class=\"fold\" aria-expanded=\"true\" title=\"Fold or unfold\">\
             {title}</button><button class=\"next\" title=\"Go to the next place\"></button></h4>\
             <div class=\"rows\">{}</div></div>\n",
            self.runs
        )
    }
}

pub fn all(stages: &Stages) -> String {
    [
        source(stages).finish("source", "Source"),
        l1(stages).finish("l1", "L1 IR"),
        l0(stages.emitted).finish("emitted", "L0 as emitted"),
        l0(stages.optimised).finish("optimised", "L0 optimised"),
        machine_code(stages).finish("machine", "x86-64"),
    ]
    .concat()
}

fn source(stages: &Stages) -> Pane {
    let mut pane = Pane::default();
    for line in 1..=stages.source.line_count() {
        pane.row(Some(line), Escaped(stages.source.slice(stages.source.line(line))));
    }
    pane
}

fn l1(stages: &Stages) -> Pane {
    let mut pane = Pane::default();
    stages.l1.to_string().lines().for_each(|line| pane.row(None, Escaped(line)));
    pane
}

fn line_of(core: &l0::Core, origin: Origin) -> Option<u32> {
    Some(core.origins[origin].position.line)
}

fn l0(unit: &Unit) -> Pane {
    let mut pane = Pane::default();
    for (core, outside) in unit.cores.iter().zip(&unit.interface.cores) {
        let printer = Printer::new(core, &unit.interface);
        for (id, function) in core.functions.iter_enumerated() {
            pane.label(&format!("=== {}: {} ===", outside.declaration.name, printer.function_name(id)));
            let printer = printer.function(id);
            for (block, data) in function.blocks.iter_enumerated() {
                pane.label(&printer.header(block));
                for value in printer.shown(block) {
                    pane.row(
                        line_of(core, function[value].origin),
                        format_args!("  {}", Escaped(&printer.inst(value))),
                    );
                }
                pane.row(line_of(core, data.origin), format_args!("  {}", Escaped(&printer.terminator(block))));
            }
        }
    }
    pane
}

fn machine_code(stages: &Stages) -> Pane {
    let (mut pane, unit) = (Pane::default(), stages.optimised);
    for (index, (core, outside)) in unit.cores.iter().zip(&unit.interface.cores).enumerate() {
        let printer = Printer::new(core, &unit.interface);
        for id in core.functions.indices() {
            pane.label(&format!("=== {}: {} ===", outside.declaration.name, printer.function_name(id)));
            for x64::Line { offset, text, row, .. } in x64::disassemble(unit, stages.code, index, id) {
                pane.row(line_of(core, row.origin), format_args!("<i>{offset:4x}</i> {}", Escaped(&text)));
            }
        }
    }
    pane
}

//! What the compiler made of a program, for its author: a page that shows every stage, and the bounds on resources.
//!
//! It only reads the stages' results.

mod checks;
mod diagram;
mod html;
mod line;
mod overview;
mod panes;
mod resources;
mod svg;
mod table;

pub use checks::remaining_checks;
use html::Escaped;
use line::SourceLine;

use crate::code::Code;
use crate::l0::{Core, Origin, Unit};
use crate::l1::Program;
use crate::source::{Source, SourceMap, Span};

/// A program in each of its forms, all past their gates.
#[derive(Clone, Copy)]
pub struct Stages<'a> {
    pub sources: &'a SourceMap,
    pub l1: &'a Program,
    pub emitted: &'a Unit,
    pub optimised: &'a Unit,
    pub code: &'a Code,
    /// The options of the build, as a user would write them.
    pub options: &'a str,
}

impl Stages<'_> {
    fn line(&self, span: Span) -> Option<SourceLine> {
        SourceLine::of(self.sources, self.sources.position(span))
    }

    /// Code of the standard library belongs to the call that entered it.
    fn line_of(&self, core: &Core, origin: Origin) -> Option<SourceLine> {
        SourceLine::of(self.sources, core.origins.fault(origin).0)
    }

    /// The program's own file, and then those that it imports.
    fn files(&self) -> impl Iterator<Item = &Source> {
        self.sources.files().iter().filter(|file| !file.is_standard())
    }
}

/// The bounds and the run-time checks of each core, for a terminal.
pub fn resources(stages: &Stages) -> String {
    let cores = stages.l1.cores.iter_enumerated().map(|(id, core)| {
        let tables: String = resources::tables(stages, id).iter().map(|table| format!("\n{}", table.text())).collect();
        format!("core {}, built with {}\n{tables}", core.declaration.name, stages.options)
    });
    cores.collect::<Vec<_>>().join("\n")
}

/// One HTML file that needs nothing else.
pub fn page(stages: &Stages) -> String {
    let cores = || stages.l1.cores.iter_enumerated();
    let heading = |name: &str| format!("<h3>core <code>{name}</code></h3>\n");
    let structure = cores().map(|(id, core)| {
        let (diagram, schedule) = (diagram::of_core(stages, core), overview::schedule(stages, id).html());
        format!("{}<div class=\"tables\">{diagram}{schedule}</div>\n", heading(&core.declaration.name))
    });
    let resources = cores().map(|(id, core)| {
        let tables: String = resources::tables(stages, id).iter().map(table::Table::html).collect();
        format!("{}<div class=\"tables\">{tables}</div>\n", heading(&core.declaration.name))
    });
    format!(
        include_str!("page.html"),
        name = Escaped(stages.sources.main().name()),
        options = Escaped(stages.options),
        style = include_str!("page.css"),
        script = include_str!("page.js"),
        structure = diagram::of_channels(stages) + &structure.collect::<String>(),
        digits = stages.files().map(Source::line_count).fold(1, u32::max).ilog10() + 1,
        panes = panes::all(stages),
        resources = resources.collect::<String>(),
        gates = overview::gates(stages).iter().map(table::Table::html).collect::<String>(),
    )
}

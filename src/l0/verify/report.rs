//! The invariants, and how a broken one is reported.

use std::fmt;

use crate::interface::Interface;
use crate::l0::text::Printer;
use crate::l0::{Block, Checkpoint, Core, FunctionId, Value};

/// What every well-formed core keeps to. `docs/l0.md` states each under its number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Invariant {
    Targets = 1,
    Reachable,
    Declared,
    Bounds,
    Access,
    Queues,
    Memory,
    Definitions,
    Types,
    Edges,
    Alignment,
    Indices,
    Reducible,
    Operations,
    Vectors,
    Roles,
    Graph,
    Cells,
    Loops,
    Capacity,
    Faults,
    Origins,
    Interface,
    Agreement,
    Calls,
}

impl Invariant {
    pub fn number(self) -> u32 {
        self as u32
    }

    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Violation {
    pub invariant: Invariant,
    pub message: String,
    /// The core and checkpoint, and then the function, block and instruction: as a unit spells them at the
    /// emitted checkpoint, and later as `--print-after` does.
    pub place: String,
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Violation { invariant, message, place } = self;
        write!(f, "invariant {} ({}): {message}, in {place}", invariant.number(), invariant.name())
    }
}

/// Where in the current function something is wrong.
#[derive(Clone, Copy)]
pub enum Site {
    Whole,
    Header(Block),
    Inst(Block, Value),
    Terminator(Block),
}

struct Finding {
    invariant: Invariant,
    function: Option<FunctionId>,
    site: Site,
    message: String,
}

/// Collects findings. They are put into words at the end, so a sound core never pays for a printer.
#[derive(Default)]
pub struct Report {
    function: Option<FunctionId>,
    findings: Vec<Finding>,
}

impl Report {
    pub fn enter(&mut self, function: FunctionId) {
        self.function = Some(function);
    }

    #[cold]
    pub fn add(&mut self, invariant: Invariant, site: Site, message: impl Into<String>) {
        self.findings.push(Finding { invariant, function: self.function, site, message: message.into() });
    }

    pub fn is_empty(&self) -> bool {
        self.findings.is_empty()
    }

    pub fn len(&self) -> usize {
        self.findings.len()
    }

    pub fn has(&self, invariants: &[Invariant]) -> bool {
        self.findings.iter().any(|finding| invariants.contains(&finding.invariant))
    }

    pub fn without_core(self) -> Vec<Violation> {
        let describe =
            |Finding { invariant, message, .. }| Violation { invariant, message, place: "the interface".into() };
        self.findings.into_iter().map(describe).collect()
    }

    pub fn about(self, core: &Core, interface: &Interface, name: &str) -> Vec<Violation> {
        if self.is_empty() {
            return Vec::new();
        }
        let is_emitted = core.checkpoint == Checkpoint::Emitted;
        let printer = if is_emitted { Printer::full(core, interface) } else { Printer::new(core, interface) };
        let functions: Vec<_> = core.functions.indices().map(|id| printer.function(id)).collect();
        let describe = |Finding { invariant, function, site, message }| {
            let mut place = format!("{} core `{name}`", format!("{:?}", core.checkpoint).to_lowercase());
            if let Some(id) = function {
                if !is_emitted {
                    place += &format!(", function `{}`", printer.function_name(id));
                }
                let text = &functions[id.index()];
                place += &match site {
                    Site::Whole => String::new(),
                    Site::Header(block) => format!(", block `{}`", text.label(block)),
                    Site::Inst(block, value) => format!(", block `{}`: {}", text.label(block), text.inst(value)),
                    Site::Terminator(block) => format!(", block `{}`: {}", text.label(block), text.terminator(block)),
                };
            }
            Violation { invariant, message, place }
        };
        self.findings.into_iter().map(describe).collect()
    }
}

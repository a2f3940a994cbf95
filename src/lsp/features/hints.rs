//! Inlay hints: the run-time checks that an optimised build keeps, and the optimiser's remarks.

use lsp_types::{InlayHint, InlayHintLabel, InlayHintTooltip};

use crate::lsp::protocol;
use crate::lsp::snapshot::{Hint, Snapshot};
use crate::source::{Position, Span};
use crate::target::OptLevel;
use crate::{emit, explain, opt};

/// The first call on a snapshot compiles its program, as far as machine-independent code.
pub fn inlay_hints(snapshot: &Snapshot, shown: Span) -> Vec<InlayHint> {
    let hints = snapshot.hints.get_or_init(|| compile(snapshot).unwrap_or_default());
    let convert = |hint: &Hint| InlayHint {
        position: protocol::position(snapshot.source(), hint.offset),
        label: InlayHintLabel::String(hint.label.clone()),
        tooltip: Some(InlayHintTooltip::String(hint.tooltip.clone())),
        padding_left: Some(true),
        padding_right: None,
        kind: None,
        text_edits: None,
        data: None,
    };
    hints.iter().filter(|hint| shown.contains(Span::at(hint.offset))).map(convert).collect()
}

fn compile(snapshot: &Snapshot) -> Option<Vec<Hint>> {
    let (source, program) = (snapshot.source(), &snapshot.analysis.program);
    if snapshot.analysis.has_errors() || program.cores.is_empty() {
        return None;
    }
    let unit = emit::emit(&snapshot.parsed.sources, program).ok()?;
    let is_here = |position: &Position| position.file.is_main() && position.line > 0;
    let mut hints = Vec::new();
    for (index, emitted) in unit.cores.iter().enumerate() {
        let (mut core, options) = (emitted.clone(), opt::Options { level: OptLevel::O2, ..opt::Options::default() });
        let remarks = opt::run(&mut core, &unit.interface, index, options, &mut |_, _| {}).ok()?;
        for (position, fault) in explain::remaining_checks(emitted, &core).into_iter().filter(|check| is_here(&check.0))
        {
            let token = snapshot.tokens_before(source.word_at(position).start + 1).last()?;
            let tooltip =
                format!("The optimiser could not prove that this never faults (`{}`), so it is checked.", fault.name());
            hints.push(Hint { offset: token.span.end, label: format!("{}?", fault.name()), tooltip });
        }
        for opt::Remark { origin, message } in remarks {
            if let position = core.origins[origin].position
                && is_here(&position)
            {
                let tooltip = "A remark of the optimiser, as `--remarks` prints it.".into();
                hints.push(Hint { offset: source.line(position.line).end, label: message, tooltip });
            }
        }
    }
    hints.sort();
    hints.dedup();
    Some(hints)
}

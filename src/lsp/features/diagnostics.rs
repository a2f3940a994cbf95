//! Errors and warnings, and their fixes as code actions.

use lsp_types::{
    CodeAction, CodeActionKind, DiagnosticRelatedInformation, DiagnosticSeverity, DiagnosticTag, NumberOrString,
    TextEdit, WorkspaceEdit,
};

use crate::diagnostic::{Diagnostic, Kind, Label};
use crate::lsp::protocol;
use crate::lsp::snapshot::Snapshot;
use crate::lsp::workspace::Workspace;
use crate::source::{FileId, Span};

pub fn diagnostics(workspace: &Workspace, snapshot: &Snapshot) -> Vec<lsp_types::Diagnostic> {
    snapshot.analysis.diagnostics.iter().map(|diagnostic| convert(workspace, snapshot, diagnostic)).collect()
}

/// The fixes of the diagnostics that touch the selection.
pub fn code_actions(workspace: &Workspace, snapshot: &Snapshot, selection: Span) -> Vec<CodeAction> {
    let action = |diagnostic: &Diagnostic| {
        let (fix, span) = (diagnostic.fix.as_ref()?, diagnostic.span());
        if span.start.min(fix.span.start) > selection.end || span.end.max(fix.span.end) < selection.start {
            return None;
        }
        let location = workspace.location(snapshot, fix.span)?;
        let title = match (snapshot.text(fix.span).trim(), fix.replacement.trim()) {
            ("", "") => "Replace this character".to_owned(),
            ("", new) => format!("Insert `{new}`"),
            (old, "") => format!("Remove `{old}`"),
            (old, new) => format!("Replace `{old}` with `{new}`"),
        };
        let edit = TextEdit::new(location.range, fix.replacement.clone());
        Some(CodeAction {
            title,
            kind: Some(CodeActionKind::QUICKFIX),
            diagnostics: Some(vec![convert(workspace, snapshot, diagnostic)]),
            edit: Some(WorkspaceEdit::new([(location.uri, vec![edit])].into())),
            is_preferred: Some(true),
            ..CodeAction::default()
        })
    };
    snapshot.analysis.diagnostics.iter().filter_map(action).collect()
}

fn convert(workspace: &Workspace, snapshot: &Snapshot, diagnostic: &Diagnostic) -> lsp_types::Diagnostic {
    let (source, sources, primary) = (snapshot.source(), &snapshot.parsed.sources, &diagnostic.labels[0]);
    // What is wrong in another file shows where this one leads to it.
    let own = diagnostic.labels.iter().map(|label| label.span).find(|&span| source.span().contains(span));
    let span = own.unwrap_or_else(|| import_that_reaches(snapshot, sources.file(primary.span).id()));
    let mut lines =
        vec![if span == primary.span { diagnostic.message.clone() } else { diagnostic.render_short(sources) }];
    lines.extend(Some(primary.text.clone()).filter(|text| !text.is_empty()));
    lines.extend(diagnostic.notes.iter().map(|note| format!("note: {note}")));
    lines.extend(diagnostic.help.iter().map(|help| format!("help: {help}")));
    let related = |label: &Label| {
        let message = if label.text.is_empty() { &diagnostic.message } else { &label.text }.clone();
        Some(DiagnosticRelatedInformation { location: workspace.location(snapshot, label.span)?, message })
    };
    let others = diagnostic.labels.iter().filter(|label| label.span != span);
    lsp_types::Diagnostic {
        range: protocol::range(source, span),
        severity: Some(if diagnostic.is_error() { DiagnosticSeverity::ERROR } else { DiagnosticSeverity::WARNING }),
        code: Some(NumberOrString::String(diagnostic.kind.code().into())),
        source: Some("l1c".into()),
        message: lines.join("\n"),
        related_information: Some(others.filter_map(related).collect()),
        tags: (diagnostic.kind == Kind::Warning("unused")).then(|| vec![DiagnosticTag::UNNECESSARY]),
        ..lsp_types::Diagnostic::default()
    }
}

/// Files are numbered depth first, so this is the import of the last file that comes no later.
fn import_that_reaches(snapshot: &Snapshot, file: FileId) -> Span {
    let imports = snapshot.parsed.ast[FileId::MAIN].imports.iter().filter(|import| import.file <= Some(file));
    imports.max_by_key(|import| import.file).map_or(Span::default(), |import| import.span)
}

//! Diagnostics for tools.

use serde_json::json;

use super::Diagnostic;
use crate::source::{SourceMap, Span};

impl Diagnostic {
    /// One JSON object on one line. The end of a label or a fix is the position after its last character.
    pub fn to_json(&self, sources: &SourceMap) -> String {
        let position = |offset| {
            let position = sources.position(Span::at(offset));
            json!({ "line": position.line, "column": position.column })
        };
        let place = |span: Span, text: &str| {
            let file = sources.file(span).name();
            json!({ "file": file, "start": position(span.start), "end": position(span.end), "text": text })
        };
        let start = sources.position(self.span());
        json!({
            "level": self.kind.level(),
            "code": self.kind.code(),
            "message": self.message,
            "file": sources[start.file].name(),
            "line": start.line,
            "column": start.column,
            "labels": self.labels.iter().map(|label| place(label.span, &label.text)).collect::<Vec<_>>(),
            "notes": self.notes,
            "help": self.help,
            "fix": self.fix.as_ref().map(|fix| place(fix.span, &fix.replacement)),
            "rendered": self.render(sources, false),
        })
        .to_string()
    }
}

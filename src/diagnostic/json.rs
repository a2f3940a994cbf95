//! Diagnostics for tools.

use serde_json::json;

use super::Diagnostic;
use crate::source::{Source, Span};

impl Diagnostic {
    /// One JSON object on one line. A label's end is the position after its last character.
    pub fn to_json(&self, source: &Source) -> String {
        let labels = self.labels.iter().map(|label| {
            let end = source.position(Span { start: label.span.end, ..label.span });
            json!({ "start": source.position(label.span), "end": end, "text": label.text })
        });
        let position = source.position(self.span());
        json!({
            "level": if self.is_error() { "error" } else { "warning" },
            "code": self.kind.code(),
            "message": self.message,
            "file": source.name(),
            "line": position.line,
            "column": position.column,
            "labels": labels.collect::<Vec<_>>(),
            "notes": self.notes,
            "help": self.help,
            "rendered": self.render(source, false),
        })
        .to_string()
    }
}

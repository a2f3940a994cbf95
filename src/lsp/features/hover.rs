//! Hover: a declaration with its type, its value and its comment.

use lsp_types::{Hover, HoverContents};

use super::describe::markdown;
use crate::lsp::outline::{OutlineEntry, Role};
use crate::lsp::snapshot::Snapshot;
use crate::lsp::{built_ins, protocol};

/// Of a struct's or an enum's members.
const MAX_SHOWN: usize = 24;

pub fn hover(snapshot: &Snapshot, cursor: u32) -> Option<Hover> {
    let tokens = snapshot.tokens_through_word(cursor)?;
    let word = tokens.last()?.span;
    let (code, comment) = match snapshot.resolve(tokens) {
        Some(entry) => (declaration(snapshot, entry), snapshot.comment(entry)),
        None => built_ins::function(snapshot.text(word)).map(|it| (it.signature.to_owned(), it.summary.to_owned()))?,
    };
    let text = format!("```l1\n{code}\n```\n\n{comment}").trim_end().to_owned();
    Some(Hover {
        contents: HoverContents::Markup(markdown(text)),
        range: Some(protocol::range(snapshot.source(), word)),
    })
}

fn declaration(snapshot: &Snapshot, entry: &OutlineEntry) -> String {
    let (summary, name) = (snapshot.summary(entry), snapshot.name(entry));
    let mut instances = snapshot.analysis.index.declarations.iter().filter(|typed| typed.name == entry.name).peekable();
    match entry.role {
        Role::Struct | Role::Enum => {
            let members = snapshot.outline().children(entry).filter(|it| it.role != Role::Generic);
            let mut lines: Vec<String> = members.map(|member| snapshot.summary(member)).collect();
            if lines.len() > MAX_SHOWN {
                lines.splice(MAX_SHOWN.., [format!("// and {} more", lines.len() - MAX_SHOWN)]);
            }
            format!("{summary} {{\n    {}\n}}", lines.join("\n    "))
        }
        Role::Constant if let Some(typed) = instances.next() => {
            let value = typed.value.as_ref().map(|value| format!(" = {value}"));
            format!("const {name}: {}{}", typed.ty, value.unwrap_or_default())
        }
        Role::Param | Role::Field => snapshot.excerpt(entry.span),
        // In a generic, a local has a type for each instance.
        Role::Local if instances.peek().is_some() => {
            let mut lines: Vec<String> = instances.map(|typed| format!("let {name}: {}", typed.ty)).collect();
            lines.sort();
            lines.dedup();
            lines.truncate(MAX_SHOWN);
            lines.join("\n")
        }
        Role::Local => format!("let {summary}"),
        _ => summary,
    }
}

//! Signature help: the parameters of the call, struct, record or message that is being written.

use lsp_types::{Documentation, ParameterInformation, ParameterLabel, SignatureHelp, SignatureInformation};

use super::describe::markdown;
use crate::lsp::built_ins;
use crate::lsp::outline::Role;
use crate::lsp::resolve::Call;
use crate::lsp::snapshot::Snapshot;
use crate::syntax::Kind;

pub fn signature_help(snapshot: &Snapshot, cursor: u32) -> Option<SignatureHelp> {
    let call = Call::around(snapshot.tokens_before(cursor))?;
    let word = call.callee.last()?.span;
    let is_callable =
        |role| matches!(role, Role::Function | Role::Method | Role::Message | Role::Struct | Role::Stream);
    let (label, parameters, documentation) = match snapshot.resolve(call.callee).filter(|entry| is_callable(entry.role))
    {
        Some(entry) if entry.name == word => return None,
        Some(entry) => {
            let parameters = snapshot.parameters(entry).iter().map(|it| snapshot.excerpt(it.span)).collect();
            (snapshot.signature(entry), parameters, snapshot.documentation(entry))
        }
        None => {
            let function = built_ins::function(snapshot.text(word))?;
            let parameters = function.signature.split(['(', ')']).nth(1)?.split_terminator(", ").map(String::from);
            let summary = Documentation::MarkupContent(markdown(function.summary.into()));
            (function.signature.to_owned(), Vec::from_iter(parameters), Some(summary))
        }
    };
    let position = match call.argument {
        [name, colon, ..] if colon.kind == Kind::Colon => {
            let is_named = |parameter: &String| parameter.split([':', ' ']).next() == Some(snapshot.text(name.span));
            parameters.iter().position(is_named).unwrap_or(parameters.len())
        }
        _ => call.position,
    };
    // Offsets, since the text of one parameter may occur in another.
    let mut start = label[..label.find('(')?].encode_utf16().count() as u32 + 1;
    let parameters = parameters.iter().map(|text| {
        let offsets = [start, start + text.encode_utf16().count() as u32];
        start = offsets[1] + ", ".len() as u32;
        ParameterInformation { label: ParameterLabel::LabelOffsets(offsets), documentation: None }
    });
    let (parameters, active_parameter) = (Some(parameters.collect()), Some(position as u32));
    let signatures = vec![SignatureInformation { label, documentation, parameters, active_parameter }];
    Some(SignatureHelp { signatures, active_signature: Some(0), active_parameter })
}

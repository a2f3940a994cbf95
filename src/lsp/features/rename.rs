//! Renaming. It is tried on every program that it touches, and refused if a name would then mean something else.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use lsp_types::{Range, TextEdit, WorkspaceEdit};

use super::navigation::{InProgram, Mentions, identity_of, in_every_program};
use crate::driver::standard_folder;
use crate::lsp::outline::{OutlineEntry, Role};
use crate::lsp::protocol;
use crate::lsp::snapshot::Snapshot;
use crate::lsp::workspace::{Overlay, Workspace};
use crate::source::{Source, Span};
use crate::syntax::is_name;

/// The word to rename, or why it cannot be.
pub fn prepare(snapshot: &Snapshot, cursor: u32) -> Result<Range, String> {
    target(snapshot, cursor).map(|(word, _)| protocol::range(snapshot.source(), word))
}

fn target(snapshot: &Snapshot, cursor: u32) -> Result<(Span, &OutlineEntry), String> {
    let found =
        snapshot.tokens_through_word(cursor).and_then(|tokens| Some((tokens.last()?.span, snapshot.resolve(tokens)?)));
    let (word, entry) = found.filter(|(_, entry)| entry.role != Role::Test).ok_or("there is no declared name here")?;
    let home = snapshot.parsed.sources.file(entry.name);
    if home.is_standard() || standard_folder().is_some_and(|copies| Path::new(home.name()).starts_with(copies)) {
        return Err(format!("`{}` belongs to the standard library", snapshot.name(entry)));
    }
    let alias =
        snapshot.tokens_before(entry.name.start).last().is_some_and(|before| snapshot.text(before.span) == "as");
    if matches!(entry.role, Role::Module(_)) && !alias {
        return Err("give the library another name with `as`".into());
    }
    Ok((word, entry))
}

/// The offsets at which the old name stands in one file.
struct Occurrences<'a> {
    source: &'a Source,
    starts: BTreeSet<usize>,
}

pub fn rename(
    workspace: &Workspace,
    snapshot: &Arc<Snapshot>,
    cursor: u32,
    new: &str,
) -> Result<WorkspaceEdit, String> {
    let (_, entry) = target(snapshot, cursor)?;
    let old = snapshot.name(entry);
    if !is_name(new) {
        return Err(format!("`{new}` cannot be a name"));
    }
    let programs = in_every_program(workspace, snapshot, entry);
    let mut files: BTreeMap<PathBuf, Occurrences> = BTreeMap::new();
    for InProgram { snapshot, mentions, .. } in &programs {
        for &span in &mentions.certain {
            let source = snapshot.parsed.sources.file(span);
            if source.is_standard() {
                return Err(format!("the standard library relies on the name `{old}`"));
            }
            let occurrences =
                files.entry(identity_of(source)).or_insert(Occurrences { source, starts: BTreeSet::new() });
            occurrences.starts.insert(source.range(span).start);
        }
    }
    if matches!(entry.role, Role::Field | Role::Method) {
        programs.iter().try_for_each(|program| check_members(program, &files))?;
    }
    let renamed = |file: &Occurrences| {
        let mut text = file.source.text().to_owned();
        file.starts.iter().rev().for_each(|&start| text.replace_range(start..start + old.len(), new));
        text
    };
    let overlay: Overlay = files.iter().map(|(path, file)| (path.clone(), renamed(file))).collect();
    for program in &programs {
        let after = workspace.analyse(Path::new(program.snapshot.source().name()), &overlay);
        compare(program, &after.ok_or("a file has gone")?, new)?;
    }
    let edits = files.values().filter_map(|&Occurrences { source, ref starts }| {
        let edit = |&start: &usize| {
            TextEdit::new(protocol::range(source, source.span_of(start..start + old.len())), new.into())
        };
        Some((workspace.uri(source)?, starts.iter().map(edit).collect()))
    });
    Ok(WorkspaceEdit::new(edits.collect()))
}

/// Refuses if a word after a dot could be the member, and no program shows that it is.
fn check_members(program: &InProgram, files: &BTreeMap<PathBuf, Occurrences>) -> Result<(), String> {
    for &span in &program.mentions.unknown {
        let source = program.snapshot.parsed.sources.file(span);
        let start = source.range(span).start;
        let is_known = files.get(&identity_of(source)).is_some_and(|file| file.starts.contains(&start));
        if !is_known && source.text()[..start].trim_end().ends_with('.') {
            let (word, line) = (source.slice(span), source.position(span).line);
            return Err(format!(
                "the type before `.{word}` at {}:{line} is not known, so it could be left behind",
                source.name()
            ));
        }
    }
    Ok(())
}

/// The program must have no new error, and the declaration exactly the mentions that it had.
fn compare(before: &InProgram, after: &Snapshot, new: &str) -> Result<(), String> {
    let errors = |snapshot: &Snapshot| snapshot.analysis.diagnostics.iter().filter(|it| it.is_error()).count();
    if errors(after) > errors(&before.snapshot) {
        let is_old = |message| before.snapshot.analysis.diagnostics.iter().any(|old| old.message == message);
        let new_error =
            after.analysis.diagnostics.iter().map(|error| &*error.message).find(|&message| !is_old(message));
        return Err(format!("that name would be an error: {}", new_error.unwrap_or("it is taken")));
    }
    // Renaming keeps the order of the declarations.
    let entry = before.snapshot.outline().entries.position(|entry| entry.name == before.declaration);
    let entry = entry.and_then(|entry| after.outline().entries.get(entry));
    if entry.map(|entry| Mentions::in_program(after, entry).certain.len()) != Some(before.mentions.certain.len()) {
        return Err(format!("it would hide another `{new}`, or be hidden by one"));
    }
    Ok(())
}

//! Definitions and references.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use lsp_types::{DocumentHighlight, Location};

use crate::library;
use crate::lsp::outline::{OutlineEntry, Role};
use crate::lsp::protocol;
use crate::lsp::snapshot::{Snapshot, code_tokens};
use crate::lsp::workspace::{Overlay, Workspace};
use crate::source::{FileId, Source, Span};
use crate::syntax::ast::Library;
use crate::syntax::{Token, identity};

pub fn definition(workspace: &Workspace, snapshot: &Snapshot, cursor: u32) -> Option<Location> {
    let start_of = |source: &Source| Some(Location::new(workspace.uri(source)?, Default::default()));
    for import in &snapshot.parsed.ast[FileId::MAIN].imports {
        match import.library {
            Library::Path(path) if path.span.contains(Span::at(cursor)) => {
                return start_of(&snapshot.parsed.sources[import.file?]);
            }
            Library::Standard(name) if name.span.contains(Span::at(cursor)) => {
                let module = snapshot.text(name.span);
                return start_of(&Source::standard(module, library::source(module)?));
            }
            _ => {}
        }
    }
    match snapshot.resolve(snapshot.tokens_through_word(cursor)?)? {
        &OutlineEntry { role: Role::Module(Some(file)), .. } => start_of(&snapshot.parsed.sources[file]),
        entry => workspace.location(snapshot, entry.name),
    }
}

pub fn highlights(snapshot: &Snapshot, cursor: u32) -> Option<Vec<DocumentHighlight>> {
    let entry = snapshot.resolve(snapshot.tokens_through_word(cursor)?)?;
    let highlight = |span| DocumentHighlight { range: protocol::range(snapshot.source(), span), kind: None };
    Some(Mentions::in_file(snapshot, snapshot.tokens(), entry).certain.into_iter().map(highlight).collect())
}

pub fn references(
    workspace: &Workspace,
    snapshot: &Arc<Snapshot>,
    cursor: u32,
    with_declaration: bool,
) -> Option<Vec<Location>> {
    let entry = snapshot.resolve(snapshot.tokens_through_word(cursor)?)?;
    let mut locations = Vec::new();
    for InProgram { snapshot, declaration, mentions } in in_every_program(workspace, snapshot, entry) {
        let wanted = mentions.certain.into_iter().filter(|&span| with_declaration || span != declaration);
        locations.extend(wanted.filter_map(|span| workspace.location(&snapshot, span)));
    }
    locations.sort_by(|a, b| (a.uri.as_str(), a.range.start).cmp(&(b.uri.as_str(), b.range.start)));
    locations.dedup();
    Some(locations)
}

/// The words that have a declaration's name.
#[derive(Default)]
pub struct Mentions {
    /// Those that mean it, with its own.
    pub certain: Vec<Span>,
    /// Those whose meaning is not known.
    pub unknown: Vec<Span>,
}

impl Mentions {
    fn in_file(snapshot: &Snapshot, tokens: &[Token], entry: &OutlineEntry) -> Mentions {
        let (name, mut mentions) = (snapshot.name(entry), Mentions::default());
        let references = &snapshot.analysis.index.references;
        for (index, token) in tokens.iter().enumerate().filter(|(_, token)| snapshot.text(token.span) == name) {
            // A name in a generic can mean something else in each instance.
            let from = &references[references.partition_point(|reference| reference.name < token.span)..];
            let mut meanings = from.iter().take_while(|reference| reference.name == token.span).peekable();
            let is_meant = match meanings.peek() {
                Some(_) => Some(meanings.any(|reference| reference.declaration == entry.name)),
                None => snapshot.resolve(&tokens[..=index]).map(|found| found.name == entry.name),
            };
            match is_meant {
                Some(true) => mentions.certain.push(token.span),
                Some(false) => {}
                None => mentions.unknown.push(token.span),
            }
        }
        mentions
    }

    pub fn in_program(snapshot: &Snapshot, entry: &OutlineEntry) -> Mentions {
        let mut mentions = Mentions::in_file(snapshot, snapshot.tokens(), entry);
        for source in
            snapshot.parsed.sources.files().iter().skip(1).filter(|source| source.text().contains(snapshot.name(entry)))
        {
            let more = Mentions::in_file(snapshot, &code_tokens(source), entry);
            mentions.certain.extend(more.certain);
            mentions.unknown.extend(more.unknown.into_iter().filter(|_| !source.is_standard()));
        }
        mentions
    }
}

/// A declaration as one program sees it.
pub struct InProgram {
    pub snapshot: Arc<Snapshot>,
    pub declaration: Span,
    pub mentions: Mentions,
}

pub fn identity_of(source: &Source) -> PathBuf {
    identity(Path::new(source.name()))
}

/// In the document's own program, and in each other one of the project that has the declaration's file.
pub fn in_every_program(workspace: &Workspace, snapshot: &Arc<Snapshot>, entry: &OutlineEntry) -> Vec<InProgram> {
    let mentions = Mentions::in_program(snapshot, entry);
    let mut programs = vec![InProgram { snapshot: snapshot.clone(), declaration: entry.name, mentions }];
    // Other files can name a parameter, in a named argument.
    if matches!(entry.role, Role::Local | Role::Generic | Role::Module(_)) {
        return programs;
    }
    let home = snapshot.parsed.sources.file(entry.name);
    let (own_path, home_path) = (identity_of(snapshot.source()), identity_of(home));
    let others =
        workspace.files_that_mention(snapshot.name(entry)).into_iter().filter(|path| identity(path) != own_path);
    programs.extend(others.filter_map(|path| {
        let other = workspace.analyse(&path, &Overlay::new())?;
        let source = other.parsed.sources.files().iter().find(|source| identity_of(source) == home_path)?;
        let declaration = source.span_of(home.range(entry.name));
        let mentions = Mentions::in_program(&other, other.outline().declared_by(declaration)?);
        Some(InProgram { snapshot: Arc::new(other), declaration, mentions })
    }));
    programs
}

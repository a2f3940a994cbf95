//! The outline of a document.

use lsp_types::{DocumentSymbol, SymbolKind};

use crate::lsp::outline::{OutlineEntry, Role};
use crate::lsp::protocol;
use crate::lsp::snapshot::Snapshot;
use crate::source::FileId;

pub fn document_symbols(snapshot: &Snapshot) -> Vec<DocumentSymbol> {
    snapshot.outline().top_level(FileId::MAIN).filter_map(|entry| symbol(snapshot, entry)).collect()
}

fn symbol(snapshot: &Snapshot, entry: &OutlineEntry) -> Option<DocumentSymbol> {
    let kind = match entry.role {
        Role::Module(_) => SymbolKind::MODULE,
        Role::Constant => SymbolKind::CONSTANT,
        Role::Param => SymbolKind::VARIABLE,
        Role::Enum => SymbolKind::ENUM,
        Role::Member => SymbolKind::ENUM_MEMBER,
        Role::Struct => SymbolKind::STRUCT,
        Role::Stream => SymbolKind::INTERFACE,
        Role::Field => SymbolKind::FIELD,
        Role::Function | Role::Leaf | Role::Test => SymbolKind::FUNCTION,
        Role::Method => SymbolKind::METHOD,
        Role::Actor => SymbolKind::CLASS,
        Role::Window => SymbolKind::PROPERTY,
        Role::Message | Role::Handler => SymbolKind::EVENT,
        Role::Pipeline => SymbolKind::ARRAY,
        Role::Core => SymbolKind::NAMESPACE,
        Role::Generic | Role::Parameter | Role::Local => return None,
    };
    let is_titled = matches!(entry.role, Role::Handler | Role::Test);
    #[expect(deprecated, reason = "the protocol's type has the field, and no default")]
    Some(DocumentSymbol {
        name: if is_titled { snapshot.summary(entry) } else { snapshot.name(entry).to_owned() },
        detail: (!is_titled).then(|| snapshot.summary(entry)),
        kind,
        tags: None,
        deprecated: None,
        range: protocol::range(snapshot.source(), entry.span),
        selection_range: protocol::range(snapshot.source(), entry.name),
        children: Some(snapshot.outline().children(entry).filter_map(|child| symbol(snapshot, child)).collect()),
    })
}

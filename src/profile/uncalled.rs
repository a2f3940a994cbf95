//! The functions of a source, for those that have no code because nothing calls them.

use crate::source::{Position, Source};
use crate::syntax;
use crate::syntax::ast::ItemKind;

pub struct Uncalled {
    pub name: String,
    /// Of its name.
    pub position: Position,
    /// Those on which its statements begin.
    pub lines: Vec<u32>,
}

/// It goes by the syntax, since a generic that nothing calls is in no later form of the program.
pub fn functions(source: &Source) -> Vec<Uncalled> {
    let syntax::Parsed { sources, ast, .. } = syntax::parse_alone(source.name(), source.text().into());
    let mut statements = Vec::from_iter(ast.statements.all().iter().map(|statement| statement.span));
    statements.sort();
    let mut found = Vec::new();
    for item in &ast.items {
        let (functions, holder) = match &item.kind {
            ItemKind::Function(function) => (std::slice::from_ref(function), None),
            ItemKind::Struct(structure) => (&structure.methods[..], Some(item.name)),
            ItemKind::Actor(actor) => (&actor.functions[..], Some(item.name)),
            _ => continue,
        };
        for function in functions.iter().map(|&function| &ast[function]) {
            let path = Vec::from_iter(holder.into_iter().chain([function.name]).map(|name| sources.slice(name.span)));
            let from_here = &statements[statements.partition_point(|&span| span < function.span)..];
            let own = from_here.iter().take_while(|&&span| function.span.contains(span));
            found.push(Uncalled {
                name: path.join("."),
                position: Position { file: source.id(), ..sources.position(function.name.span) },
                lines: own.map(|&span| sources.position(span).line).collect(),
            });
        }
    }
    found
}

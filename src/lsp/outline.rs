//! Every declaration of a program, as the syntax alone shows it. It holds whether or not the checker got that far.

use index_vec::{IndexVec, define_index_type};

use crate::source::{FileId, Span};
use crate::syntax::ast::*;
use crate::syntax::list::List;
use crate::syntax::{Kind, Parsed, Token};

define_index_type! { pub struct EntryId = u32; }

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The name of an import, with its file if that was loaded.
    Module(Option<FileId>),
    Constant,
    Param,
    Enum,
    Member,
    Struct,
    Stream,
    Field,
    Function,
    Method,
    Actor,
    Window,
    Message,
    /// `on each`, `initially` or `finally`, none of which declares a name.
    Handler,
    Leaf,
    Pipeline,
    Core,
    Test,
    Generic,
    Parameter,
    Local,
}

pub struct OutlineEntry {
    pub role: Role,
    pub name: Span,
    /// All of it.
    pub span: Span,
    /// Where its name means it, without a dot before.
    pub scope: Span,
    /// Its type as written, or that of its result.
    pub ty: Option<TypeId>,
    pub children: Vec<EntryId>,
}

pub struct Outline {
    pub entries: IndexVec<EntryId, OutlineEntry>,
    /// The imports, items and tests of each file.
    pub files: IndexVec<FileId, Vec<EntryId>>,
}

impl std::ops::Index<EntryId> for Outline {
    type Output = OutlineEntry;

    fn index(&self, id: EntryId) -> &OutlineEntry {
        &self.entries[id]
    }
}

impl Outline {
    /// It has locals only for the main file, whose `tokens` these are.
    pub fn new(parsed: &Parsed, tokens: &[Token]) -> Outline {
        let mut builder = Outliner { ast: &parsed.ast, entries: IndexVec::new() };
        let files = parsed.ast.files.iter().zip(parsed.sources.files());
        let files = files.map(|(file, source)| builder.file(file, source.span())).collect();
        builder.locals(&Braces::new(tokens, parsed.sources.main().span()));
        Outline { entries: builder.entries, files }
    }

    /// The entry that this name declares.
    pub fn declared_by(&self, name: Span) -> Option<&OutlineEntry> {
        self.entries.iter().find(|entry| entry.name == name)
    }

    pub fn children<'a>(&'a self, entry: &'a OutlineEntry) -> impl Iterator<Item = &'a OutlineEntry> {
        entry.children.iter().map(|&child| &self[child])
    }

    pub fn top_level(&self, file: FileId) -> impl Iterator<Item = &OutlineEntry> {
        self.files[file].iter().map(|&entry| &self[entry])
    }
}

/// The scope of what only a dot reaches.
const NOWHERE: Span = Span { start: u32::MAX, end: u32::MAX };

struct Outliner<'a> {
    ast: &'a Ast,
    entries: IndexVec<EntryId, OutlineEntry>,
}

impl Outliner<'_> {
    fn add(&mut self, role: Role, name: Span, span: Span, scope: Span, ty: Option<TypeId>) -> EntryId {
        self.entries.push(OutlineEntry { role, name, span, scope, ty, children: Vec::new() })
    }

    fn adopt(&mut self, parent: EntryId, mut children: Vec<EntryId>) -> EntryId {
        children.retain(|&child| !self.entries[child].name.is_empty());
        children.sort_by_key(|&child| self.entries[child].span);
        self.entries[parent].children = children;
        parent
    }

    fn file(&mut self, file: &File, scope: Span) -> Vec<EntryId> {
        let mut entries = Vec::from_iter(file.item_ids().map(|item| self.item(&self.ast[item], scope)));
        for import in &file.imports {
            if let Imported::Module(name) = import.brings
                && !name.is_missing()
            {
                entries.push(self.add(Role::Module(import.file), name.span, import.span, scope, None));
            }
        }
        entries.extend(file.tests.iter().map(|test| self.add(Role::Test, test.title.span, test.span, NOWHERE, None)));
        entries.sort_by_key(|&entry| self.entries[entry].span);
        entries
    }

    fn item(&mut self, item: &Item, scope: Span) -> EntryId {
        let mut children = Vec::new();
        let (role, ty) = match &item.kind {
            &ItemKind::Function(function) => return self.function(Role::Function, function, scope),
            &ItemKind::Const { ty, .. } => (Role::Constant, ty),
            &ItemKind::Param { ty, .. } => (Role::Param, Some(ty)),
            ItemKind::Enum { members, .. } => {
                children.extend(members.iter().map(|it| self.add(Role::Member, it.name.span, it.span, NOWHERE, None)));
                (Role::Enum, None)
            }
            ItemKind::Struct(structure) => {
                children = self.generics(structure.generics, item.span);
                children.extend(self.members(&structure.fields, &structure.methods, item.span));
                (Role::Struct, None)
            }
            ItemKind::Stream(stream) => {
                let fields = stream.fields.iter();
                children.extend(fields.map(|it| self.add(Role::Field, it.name.span, it.span, NOWHERE, Some(it.ty))));
                (Role::Stream, None)
            }
            &ItemKind::Extern { parameters, result } => {
                children = self.parameters(parameters, NOWHERE);
                (Role::Function, result)
            }
            ItemKind::Actor(actor) => {
                children = self.actor(actor, item.span);
                (Role::Actor, None)
            }
            ItemKind::Leaf { .. } => (Role::Leaf, None),
            ItemKind::Pipeline(_) => (Role::Pipeline, None),
            ItemKind::Core(_) => (Role::Core, None),
        };
        let entry = self.add(role, item.name.span, item.span, if role == Role::Core { NOWHERE } else { scope }, ty);
        self.adopt(entry, children)
    }

    fn members(&mut self, fields: &[Field], functions: &[FunctionId], scope: Span) -> Vec<EntryId> {
        let mut members =
            Vec::from_iter(functions.iter().map(|&function| self.function(Role::Method, function, scope)));
        members.extend(fields.iter().map(|it| self.add(Role::Field, it.name.span, it.span, scope, Some(it.ty))));
        members
    }

    fn actor(&mut self, actor: &Actor, scope: Span) -> Vec<EntryId> {
        let mut members = self.members(&actor.state, &actor.functions, scope);
        members.extend(actor.windows.iter().map(|it| self.add(Role::Window, it.name.span, it.span, NOWHERE, None)));
        for handler in &actor.handlers {
            let role = if handler.trigger == Trigger::Message { Role::Message } else { Role::Handler };
            let entry = self.add(role, handler.name.span, handler.span, NOWHERE, None);
            let parameters = self.parameters(handler.parameters, handler.span);
            members.push(self.adopt(entry, parameters));
        }
        members
    }

    fn function(&mut self, role: Role, function: FunctionId, scope: Span) -> EntryId {
        let &Function { name, generics, parameters, result, span, .. } = &self.ast[function];
        let entry = self.add(role, name.span, span, scope, result);
        let children = [self.generics(generics, span), self.parameters(parameters, span)].concat();
        self.adopt(entry, children)
    }

    fn generics(&mut self, generics: List<Generic>, scope: Span) -> Vec<EntryId> {
        self.ast[generics].iter().map(|it| self.add(Role::Generic, it.name.span, it.span, scope, None)).collect()
    }

    fn parameters(&mut self, parameters: List<Parameter>, scope: Span) -> Vec<EntryId> {
        let ast = self.ast;
        let add = |&Parameter { name, ty }: &Parameter| {
            self.add(Role::Parameter, name.span, name.span.to(ast[ty].span), scope, Some(ty))
        };
        ast[parameters].iter().map(add).collect()
    }

    fn locals(&mut self, braces: &Braces) {
        let ast = self.ast;
        let mut add = |name: Name, ty, scope: &dyn Fn() -> Span| {
            if !name.is_missing() && braces.file.contains(name.span) {
                self.add(Role::Local, name.span, name.span, scope(), ty);
            }
        };
        let mut bindings = Vec::new();
        for statement in ast.statements.all() {
            match statement.kind {
                StatementKind::Let { name, ty, value } => {
                    let start = value.map_or(name.span, |value| ast[value].span).end + 1;
                    add(name, ty, &|| Span { start, end: braces.around(name.span).end });
                }
                StatementKind::For { name, ty, over: Sequence::Range(_, last) | Sequence::Elements(last), .. } => {
                    add(name, ty, &|| braces.after(ast[last].span));
                }
                StatementKind::If(branches, _) => {
                    bindings.extend(ast[branches].iter().map(|it| (it.binding, it.condition)))
                }
                _ => {}
            }
        }
        for expr in &ast.exprs {
            if let ExprKind::If(branches, _) = expr.kind {
                bindings.extend(ast[branches].iter().map(|it| (it.binding, it.condition)));
            }
        }
        for (name, condition) in bindings.into_iter().filter_map(|(name, condition)| Some((name?, condition))) {
            add(name, None, &|| braces.after(ast[condition].span));
        }
    }
}

/// The pairs of braces in a file. One that is never closed runs to the end.
struct Braces {
    file: Span,
    /// In the order in which they open.
    pairs: Vec<Span>,
    /// From each brace on, the innermost pair that is open.
    innermost: Vec<(u32, Option<usize>)>,
}

impl Braces {
    fn new(tokens: &[Token], file: Span) -> Braces {
        let (mut pairs, mut innermost, mut open) = (Vec::<Span>::new(), Vec::new(), Vec::new());
        for token in tokens {
            match token.kind {
                Kind::OpenBrace => {
                    open.push(pairs.len());
                    pairs.push(token.span.to(file));
                }
                Kind::CloseBrace if let Some(pair) = open.pop() => pairs[pair].end = token.span.start,
                _ => continue,
            }
            innermost.push((token.span.start, open.last().copied()));
        }
        Braces { file, pairs, innermost }
    }

    fn around(&self, span: Span) -> Span {
        let before = &self.innermost[..self.innermost.partition_point(|&(offset, _)| offset < span.start)];
        before.last().and_then(|&(_, pair)| pair).map_or(self.file, |pair| self.pairs[pair])
    }

    fn after(&self, span: Span) -> Span {
        self.pairs.get(self.pairs.partition_point(|pair| pair.start < span.end)).copied().unwrap_or(NOWHERE)
    }
}

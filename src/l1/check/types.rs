//! Types as the source writes them.

use super::Checker;
use super::names::{self, Definition};
use crate::diagnostic::{Check, Diagnostic, counted, grouped};
use crate::interface::EnumId;
use crate::l1::stack::with_room;
use crate::l1::{GenericArgument, List, Type, TypeId};
use crate::source::Span;
use crate::syntax::ast::{self, ItemId, ItemKind, Name, TypeKind};

const MAX_SIZE: u64 = 1 << 30;
const MAX_CAPACITY: i128 = 4096;
const MAX_DEPTH: u32 = 256;
/// Of scalars and texts in one type, with one element for each array. A copy takes about as many instructions.
const MAX_FIELDS: u64 = 1 << 16;

pub fn error(span: Span, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(Check::Type, span, message)
}

pub fn is_type(kind: &ItemKind) -> bool {
    matches!(kind, ItemKind::Enum { .. } | ItemKind::Struct(_))
}

/// Advice on a generic type that is used as a number.
pub fn number_generic(name: &str) -> String {
    format!("a generic that is a number is declared `const {name}`")
}

/// The elements of an array, and the enum that indexes them.
pub type Dimension = (u64, Option<EnumId>);

impl Checker<'_> {
    pub(super) fn resolve_type(&mut self, id: ast::TypeId) -> TypeId {
        let ast::Type { kind, span } = self.ast[id];
        let ty = with_room(|| match kind {
            TypeKind::Named(path, arguments) => self.named_type(&self.ast[path], arguments, span),
            TypeKind::Text(capacity) => {
                let value = self.constant_integer(capacity, "a text's capacity")?;
                Some(self.text_type(value, self.ast[capacity].span))
            }
            TypeKind::Array(element, length) => {
                let (extent, element) = (self.extent(length), self.resolve_type(element));
                Some(self.array_type(element, extent?, span))
            }
            TypeKind::Optional(content) => {
                let content = self.resolve_type(content);
                Some(self.optional_type(content, span))
            }
            TypeKind::Error => None,
        });
        let ty = ty.unwrap_or(TypeId::ERROR);
        self.here.spoilt += usize::from(ty == TypeId::ERROR);
        ty
    }

    /// The type that a name stands for without any item: a generic, or one that is built in.
    pub(super) fn plain_type(&mut self, name: Name) -> Option<TypeId> {
        if let Some(scalar) = names::scalar_named(name.symbol) {
            return Some(TypeId::of(scalar));
        }
        if let Some((declared, GenericArgument::Type(ty))) = self.here.around.generic(name.symbol) {
            self.refer(name.span, declared.span);
            return Some(ty);
        }
        match &*self.ast[name.symbol] {
            _ if self.peek_item(name.symbol, is_type).is_some() => None,
            "time" => Some(TypeId::TIME),
            "duration" => Some(TypeId::DURATION),
            _ => None,
        }
    }

    fn named_type(&mut self, path: &[Name], arguments: List<ast::GenericArgument>, span: Span) -> Option<TypeId> {
        let plain = if let [name] = *path { self.plain_type(name) } else { None };
        let ty = match plain {
            Some(ty) => ty,
            None => {
                let (item, name) = (self.item_at(path, "type", is_type)?, path.last()?.span);
                match &self.ast[item].kind {
                    ItemKind::Struct(definition) => {
                        let arguments =
                            self.generic_arguments(item, &self.ast[definition.generics], arguments, span)?;
                        return Some(self.struct_type(item, &arguments, name));
                    }
                    _ => self.enum_item(item, name),
                }
            }
        };
        if !arguments.is_empty() && ty != TypeId::ERROR {
            return self.fail(error(span, format!("`{}` takes no generic arguments", self.program.type_name(ty))));
        }
        Some(ty)
    }

    /// The item that `name` or `library.name` stands for.
    fn item_at(&mut self, path: &[Name], wanted: &str, fits: fn(&ItemKind) -> bool) -> Option<ItemId> {
        match (path, self.use_definition(*path.first()?)) {
            (&[_], Some(Definition::Item(item))) if fits(&self.ast[item].kind) => Some(item),
            (&[name], _) => self.fail_unless_broken(name, self.no_type(name)),
            (&[_, name], Some(Definition::Library(library))) => {
                let item = self.exported(library?, name)?;
                if fits(&self.ast[item].kind) {
                    Some(item)
                } else {
                    self.fail(self.wrong_kind(name.span, item, wanted))
                }
            }
            (&[first, .., last], Some(Definition::Library(_))) => {
                let span = first.span.to(last.span);
                self.fail(names::error(span, format!("`{}` is not a {wanted}", self.text(span))))
            }
            (path, _) => self.fail_unless_broken(path[0], self.no_holder(path[0], "library", |_| false)),
        }
    }

    fn generic_arguments(
        &mut self,
        item: ItemId,
        generics: &[ast::Generic],
        arguments: List<ast::GenericArgument>,
        span: Span,
    ) -> Option<Vec<GenericArgument>> {
        if generics.len() != arguments.len() {
            let (name, names) = (self.ast[item].name.span, generics.iter().map(|generic| self.text(generic.name.span)));
            let (wanted, text) = (counted(generics.len(), "generic argument"), self.text(name));
            let help =
                (!generics.is_empty()).then(|| format!("write `{text}<{}>`", names.collect::<Vec<_>>().join(", ")));
            let error = error(span, format!("`{text}` takes {wanted}, not {}", arguments.len()));
            let error = error.also(name, "declared here").maybe_help(help);
            return if self.ast[item].is_damaged { None } else { self.fail(error) };
        }
        let pairs = generics.iter().zip(&self.ast[arguments]);
        let resolved: Vec<_> = pairs.map(|(generic, &argument)| self.generic_argument(generic, argument)).collect();
        resolved.into_iter().collect()
    }

    fn generic_argument(&mut self, generic: &ast::Generic, argument: ast::GenericArgument) -> Option<GenericArgument> {
        const PURPOSE: &str = "a generic's number";
        let (span, wanted) = match argument {
            ast::GenericArgument::Value(value) if generic.is_const => {
                return self.constant_integer(value, PURPOSE).map(GenericArgument::Number);
            }
            ast::GenericArgument::Type(written) if !generic.is_const => {
                return Some(self.resolve_type(written)).filter(|&ty| ty != TypeId::ERROR).map(GenericArgument::Type);
            }
            ast::GenericArgument::Type(written) => match self.ast[written] {
                ast::Type { kind: TypeKind::Error, .. } => return None,
                ast::Type { kind: TypeKind::Named(path, arguments), span }
                    if arguments.is_empty() && !self.names_a_type(&self.ast[path]) =>
                {
                    let number = self.evaluate_integer(PURPOSE, |checker| checker.value_at(&checker.ast[path], span));
                    return number.map(GenericArgument::Number);
                }
                ast::Type { span, .. } => (span, "a number, found a type"),
            },
            ast::GenericArgument::Value(value) => (self.ast[value].span, "a type, found a number"),
        };
        let help = (!generic.is_const).then(|| number_generic(self.text(generic.name.span)));
        self.fail(error(span, format!("expected {wanted}")).also(generic.name.span, "declared here").maybe_help(help))
    }

    fn names_a_type(&self, path: &[Name]) -> bool {
        match *path {
            [name] if self.here.around.generic(name.symbol).is_some() => false,
            [name] if names::scalar_named(name.symbol).is_some() => true,
            _ => self.peek_path(self.here.around.file, path).is_some_and(|item| is_type(&self.ast[item].kind)),
        }
    }

    /// The item that `name` or `library.name` stands for in a file, without errors and without counting as a use.
    pub(super) fn peek_path(&self, file: crate::source::FileId, path: &[Name]) -> Option<ItemId> {
        match (self.names.in_file(file, path.first()?.symbol)?, &path[1..]) {
            (Definition::Item(item), []) => Some(item),
            (Definition::Library(library), rest) => self.peek_path(library?, rest),
            _ => None,
        }
    }

    /// The `N` or `E` of `[T; N]`, `[T; E]` or `[e; N]`.
    pub(super) fn extent(&mut self, length: ast::ExprId) -> Option<Dimension> {
        const PURPOSE: &str = "an array's length";
        let (span, mut index) = (self.ast[length].span, None);
        let length = self.evaluate_integer(PURPOSE, |checker| {
            let named = checker.named(length);
            index = checker.enum_named(&named);
            match index {
                Some(id) => checker.count(checker.program[id].members.len() as i128, span),
                None => checker.value_of(named, span),
            }
        })?;
        if let Some(id) = index.filter(|&id| self.program[id].is_numbered) {
            let declaration = &self.program[id].declaration;
            let error =
                error(span, format!("`{}` gives its members numbers, so it cannot index an array", declaration.name));
            let help = format!("use `len({})` as the length, or `match` a member to its index", self.text(span));
            return self.fail(error.also(declaration.span, "declared here").help(help));
        }
        if length < 1 {
            return self.fail(
                Diagnostic::error(Check::Constant, span, "an array has at least one element")
                    .label(format!("this is {length}")),
            );
        }
        Some((length as u64, index))
    }

    pub(super) fn array_type(&mut self, element: TypeId, (length, index): Dimension, span: Span) -> TypeId {
        let size = self.program.types.layout(element).size.max(1).saturating_mul(length);
        if element == TypeId::ERROR || !self.forbid_huge(size, span, "array") {
            return TypeId::ERROR;
        }
        let ty = self.program.types.intern(Type::Array { element, length: length as u32, index });
        self.within_limits(ty, span, "array")
    }

    pub(super) fn optional_type(&mut self, content: TypeId, span: Span) -> TypeId {
        match self.program[content] {
            Type::Error => TypeId::ERROR,
            Type::Optional(_) => {
                let message = format!("`{}` is optional already", self.program.type_name(content));
                let error =
                    error(span, message).note("an optional cannot hold another, or `none` would have two meanings");
                self.report(error.help("put the inner one in a struct"));
                TypeId::ERROR
            }
            _ => {
                let ty = self.program.types.intern(Type::Optional(content));
                self.within_limits(ty, span, "optional")
            }
        }
    }

    pub(super) fn text_type(&mut self, capacity: i128, span: Span) -> TypeId {
        let error = match capacity {
            ..1 => Diagnostic::error(Check::Constant, span, "a text holds at least one byte")
                .label(format!("this is {capacity}")),
            1..=MAX_CAPACITY => return self.program.types.intern(Type::Text(capacity as u32)),
            _ => Diagnostic::error(
                Check::Limit,
                span,
                format!("a text holds at most {} bytes", grouped(MAX_CAPACITY as u64)),
            )
            .label(format!("this is {}", grouped(capacity as u64))),
        };
        self.report(error);
        TypeId::ERROR
    }

    /// Whether something of that size is within the limit.
    pub(super) fn forbid_huge(&mut self, size: u64, span: Span, noun: &str) -> bool {
        if size > MAX_SIZE {
            let error = Diagnostic::error(Check::Limit, span, format!("this {noun} is larger than 1 GiB"));
            self.report(error.label(format!("{} bytes", grouped(size))));
        }
        size <= MAX_SIZE
    }

    /// Gives back a new type, unless it is past a limit.
    pub(super) fn within_limits(&mut self, ty: TypeId, span: Span, noun: &str) -> TypeId {
        let contents = self.program.types.contents(ty);
        let (what, count, limit) = match () {
            _ if !self.forbid_huge(self.program.types.layout(ty).size, span, noun) => return TypeId::ERROR,
            _ if contents.depth > MAX_DEPTH => ("nests too many types", contents.depth.into(), MAX_DEPTH.into()),
            _ if contents.fields > MAX_FIELDS => {
                ("has too many fields, with those inside it", contents.fields, MAX_FIELDS)
            }
            _ => return ty,
        };
        let error = Diagnostic::error(Check::Limit, span, format!("this {noun} {what}"));
        self.report(error.label(format!("{}, and the limit is {}", grouped(count), grouped(limit))));
        TypeId::ERROR
    }
}

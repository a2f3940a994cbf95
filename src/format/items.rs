//! The layout of items and their members.

use pretty::DocAllocator;

use super::sequence::Style;
use super::{Doc, Formatter, INDENT};
use crate::source::Span;
use crate::syntax::ast::*;
use crate::syntax::list::List;

pub const BRACES: (&str, &str) = ("{", "}");

/// Takes the first of the members if the cursor is at its start.
fn take_next<'a, T>(formatter: &Formatter, members: &mut &'a [T], span: impl Fn(&T) -> Span) -> Option<&'a T> {
    members.first().filter(|first| formatter.cursor.at_start_of(span(first)))?;
    members.split_off_first()
}

impl<'a> Formatter<'a> {
    pub(super) fn file(&mut self, file: &'a File) -> Doc<'a> {
        let (mut imports, mut tests) = (&file.imports[..], &file.tests[..]);
        let mut items = &self.ast.items[file.items.clone()].raw;
        let (mut doc, mut is_first, mut keyword_width) = (self.nil(), true, 0);
        while !self.cursor.at_end() {
            if !is_first {
                doc += self.trailing_comments() + self.arena.hardline();
            }
            doc += self.lines_before(std::mem::take(&mut is_first));
            doc += if let Some(import) = take_next(self, &mut imports, |import| import.span) {
                self.import(import)
            } else if let Some(test) = take_next(self, &mut tests, |test| test.span) {
                self.test(test)
            } else {
                // Streams that stand together have their names in a column.
                let keywords = items.iter().map_while(|item| match &item.kind {
                    ItemKind::Stream(stream) => Some(stream.keyword.len()),
                    _ => None,
                });
                keyword_width = if keyword_width == 0 { keywords.max().unwrap_or(0) } else { keyword_width };
                let item = items.split_off_first().expect("the tree has what the text has");
                if !matches!(item.kind, ItemKind::Stream(_)) {
                    keyword_width = 0;
                }
                self.item(item, keyword_width)
            };
            self.cursor.skip(";");
        }
        if is_first && self.at_own_line_comment() {
            doc += self.own_line_comment();
        }
        doc + self.last_comments(false)
    }

    pub(super) fn name(&mut self, name: &Name) -> Doc<'a> {
        self.up_to(name.span)
    }

    /// A keyword, and the name after it.
    pub(super) fn named(&mut self, keyword: &str, name: Name) -> Doc<'a> {
        self.token(keyword) + " " + self.name(&name)
    }

    fn names(&mut self, brackets: (&str, &str), names: List<Name>) -> Doc<'a> {
        self.each(brackets, Style::Rows, &self.ast[names], Self::name).group()
    }

    fn import(&mut self, import: &Import) -> Doc<'a> {
        let doc = self.token("import") + " ";
        let doc = match import.library {
            Library::Path(path) => doc + self.up_to(path.span),
            Library::Standard(module) => doc + self.token("std") + self.token(".") + self.name(&module),
        };
        match import.brings {
            Imported::Names(names) => doc + " " + self.names(("(", ")"), names),
            Imported::Module(name) if self.cursor.position() < import.span.end as usize => {
                doc + " " + self.named("as", name)
            }
            Imported::Module(_) => doc,
        }
    }

    fn test(&mut self, test: &Test) -> Doc<'a> {
        let mut doc = self.token("test") + " " + self.up_to(test.title.span);
        if let Some(kind) = test.faults {
            doc += self.arena.space() + self.token("faults") + self.token("(") + self.name(&kind) + self.token(")");
        }
        doc + self.body(test.body)
    }

    fn item(&mut self, item: &'a Item, keyword_width: usize) -> Doc<'a> {
        let (ast, name) = (self.ast, item.name);
        match &item.kind {
            &ItemKind::Const { ty, value } => self.named("const", name) + self.typed(ty) + self.valued(Some(value)),
            &ItemKind::Param { ty, default } => {
                self.named("param", name) + self.typed(Some(ty)) + self.valued(Some(default))
            }
            ItemKind::Enum { ty, members } => {
                let member = |this: &mut Self, member: &Member| this.name(&member.name) + this.valued(member.number);
                self.named("enum", name)
                    + self.typed(*ty)
                    + " "
                    + self.each(BRACES, Style::Rows, members, member).group()
            }
            ItemKind::Struct(structure) => self.named("struct", name) + self.structure(structure),
            ItemKind::Stream(stream) => {
                let keyword = self.up_to(stream.keyword) + " ".repeat(keyword_width + 1 - stream.keyword.len());
                let doc = keyword + self.name(&name) + self.list(&stream.fields, Self::stream_field);
                stream.period.into_iter().fold(doc, |doc, period| doc + self.spaced("every") + self.expr(period))
            }
            &ItemKind::Function(function) => self.function(&ast[function]),
            &ItemKind::Extern { parameters, result } => {
                self.token("extern") + " " + self.named("fn", name) + self.parameters(parameters) + self.result(result)
            }
            ItemKind::Actor(actor) => self.named("actor", name) + " " + self.actor(actor),
            ItemKind::Leaf { reads, body } => self.named("leaf", name) + " " + self.leaf(reads, *body),
            &ItemKind::Pipeline(stages) => {
                let arrow = |this: &mut Self| this.breakable("->");
                let stages = |this: &mut Self| this.joined(&ast[stages], arrow, Self::name).group();
                self.named("pipeline", name) + " " + self.sequence(BRACES, Style::Lines, stages).group()
            }
            ItemKind::Core(core) => {
                self.named("core", name)
                    + " "
                    + self.sequence(BRACES, Style::Members, |this| this.core_member(core)).group()
            }
        }
    }

    /// `: type`, if there is one.
    pub(super) fn typed(&mut self, ty: Option<TypeId>) -> Doc<'a> {
        ty.map_or(self.nil(), |ty| self.token(":") + " " + self.ty(ty))
    }

    /// ` = value`, if there is one.
    pub(super) fn valued(&mut self, value: Option<ExprId>) -> Doc<'a> {
        value.map_or(self.nil(), |value| self.spaced("=") + self.expr(value))
    }

    fn structure(&mut self, structure: &'a Struct) -> Doc<'a> {
        let (ast, mut fields, mut methods) = (self.ast, structure.fields.iter(), &structure.methods[..]);
        let style = if methods.is_empty() { Style::Members } else { Style::Lines };
        let member = |this: &mut Self| match take_next(this, &mut methods, |&method| ast[method].span) {
            Some(&method) => this.function(&ast[method]),
            None => this.field(fields.next().expect("the tree has what the text has")),
        };
        self.generics(structure.generics) + " " + self.sequence(BRACES, style, member).group()
    }

    fn field(&mut self, field: &Field) -> Doc<'a> {
        self.name(&field.name) + self.typed(Some(field.ty)) + self.valued(field.value)
    }

    fn stream_field(&mut self, field: &StreamField) -> Doc<'a> {
        let name = self.name(&field.name);
        let doc = field.header.into_iter().fold(name, |doc, header| doc + " " + self.up_to(header.span));
        let doc = doc + self.typed(Some(field.ty));
        field.unit.into_iter().fold(doc, |doc, (_, span)| doc + self.spaced("in") + self.up_to(span))
    }

    fn function(&mut self, function: &Function) -> Doc<'a> {
        let start = if function.is_mut { self.token("mut") + " " } else { self.nil() };
        let signature = start + self.named("fn", function.name) + self.generics(function.generics);
        signature + self.parameters(function.parameters) + self.result(function.result) + self.body(function.body)
    }

    fn generics(&mut self, generics: List<Generic>) -> Doc<'a> {
        self.angled(&self.ast[generics], |this, generic| {
            if generic.is_const { this.named("const", generic.name) } else { this.name(&generic.name) }
        })
    }

    /// `<a, b>`, or nothing if there are no elements.
    fn angled<T>(&mut self, elements: &'a [T], element: impl FnMut(&mut Self, &'a T) -> Doc<'a>) -> Doc<'a> {
        if elements.is_empty() {
            return self.nil();
        }
        let doc = self.token("<") + self.joined(elements, Self::comma, element);
        self.cursor.skip(",");
        doc + self.token(">")
    }

    fn parameters(&mut self, parameters: List<Parameter>) -> Doc<'a> {
        self.list(&self.ast[parameters], |this, parameter| this.name(&parameter.name) + this.typed(Some(parameter.ty)))
    }

    fn result(&mut self, result: Option<TypeId>) -> Doc<'a> {
        result.map_or(self.nil(), |ty| self.spaced("->") + self.ty(ty))
    }

    fn body(&mut self, body: Body) -> Doc<'a> {
        self.arena.space() + self.block(body.block).group()
    }

    fn actor(&mut self, actor: &'a Actor) -> Doc<'a> {
        let (ast, mut functions) = (self.ast, &actor.functions[..]);
        let (mut windows, mut handlers) = (&actor.windows[..], &actor.handlers[..]);
        let member = |this: &mut Self| {
            if let Some(window) = take_next(this, &mut windows, |window| window.span) {
                this.window(window)
            } else if let Some(handler) = take_next(this, &mut handlers, |handler| handler.span) {
                this.handler(handler)
            } else if let Some(&function) = take_next(this, &mut functions, |&function| ast[function].span) {
                this.function(&ast[function])
            } else {
                this.token("state") + " " + this.each(BRACES, Style::Members, &actor.state, Self::field).group()
            }
        };
        self.sequence(BRACES, Style::Lines, member).group()
    }

    fn window(&mut self, window: &Window) -> Doc<'a> {
        let fields = self.named("window", window.name) + self.spaced(":") + self.names(("(", ")"), window.fields);
        let is_broken = self.cursor.breaks_since(self.cursor.position());
        let line = self.trailing_comments() + if is_broken { self.arena.hardline() } else { self.arena.line() };
        fields + (line + self.token("readers") + self.names(("(", ")"), window.readers)).nest(INDENT as isize).group()
    }

    fn handler(&mut self, handler: &Handler) -> Doc<'a> {
        let head = match handler.trigger {
            Trigger::Message => self.named("on", handler.name),
            Trigger::Each => self.token("on") + " " + self.named("each", handler.name),
            Trigger::Initially | Trigger::Finally => self.name(&handler.name),
        };
        let parameters = if self.cursor.at("(") { self.parameters(handler.parameters) } else { self.nil() };
        head + parameters + self.body(handler.body)
    }

    fn leaf(&mut self, mut reads: &'a [Reads], body: Body) -> Doc<'a> {
        let start = |(Reads::Stream(name) | Reads::Window(name, _)): &Reads| name.span;
        let member = |this: &mut Self| {
            if reads.is_empty() {
                return this.token("process") + this.body(body);
            }
            let (mut doc, mut joint) = (this.token("reads"), " ");
            while let Some(source) = take_next(this, &mut reads, start) {
                doc += this.arena.text(std::mem::replace(&mut joint, ", ")) + this.up_to(start(source));
                if let Reads::Window(_, window) = source {
                    doc += this.token(".") + this.name(window);
                }
                this.cursor.skip(",");
            }
            doc
        };
        self.sequence(BRACES, Style::Lines, member).group()
    }

    fn core_member(&mut self, core: &Core) -> Doc<'a> {
        let lists = [
            ("actors", core.actors),
            ("leaves", core.leaves),
            ("pipelines", core.pipelines),
            ("finally", core.finally),
        ];
        if let Some((word, Some(names))) = lists.into_iter().find(|(word, _)| self.cursor.at(word)) {
            return self.token(word) + self.token(":") + " " + self.names(("[", "]"), names);
        }
        let doc = self.token("steps") + self.token(":") + " ";
        match core.steps.expect("the tree has what the text has") {
            Steps::Count(count) => doc + self.expr(count),
            Steps::Per { streams, by } => {
                let doc = doc + self.token("per") + " " + self.joined(&self.ast[streams], Self::comma, Self::name);
                by.into_iter().fold(doc, |doc, field| doc + " " + self.named("by", field))
            }
        }
    }

    pub(super) fn ty(&mut self, ty: TypeId) -> Doc<'a> {
        let ast = self.ast;
        match ast[ty].kind {
            TypeKind::Named(path, arguments) => {
                self.joined(&ast[path], |this| this.token("."), Self::name)
                    + self.angled(&ast[arguments], |this, argument| match *argument {
                        GenericArgument::Type(ty) => this.ty(ty),
                        GenericArgument::Value(value) => this.expr(value),
                    })
            }
            TypeKind::Text(capacity) => self.token("text") + self.token("(") + self.expr(capacity) + self.token(")"),
            TypeKind::Array(element, length) => {
                self.token("[") + self.ty(element) + self.token(";") + " " + self.expr(length) + self.token("]")
            }
            TypeKind::Optional(value) => {
                let mut doc = self.ty(value);
                while self.cursor.at("?") {
                    doc += self.token("?");
                }
                doc
            }
            TypeKind::Error => unreachable!("the file has no syntax error"),
        }
    }
}

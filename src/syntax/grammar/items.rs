//! The rules for a file, and for the items that declare data.

use std::path::Path;

use super::error;
use crate::diagnostic::{Check, Diagnostic, quoted};
use crate::interface::StreamKind;
use crate::source::Span;
use crate::syntax::ast::*;
use crate::syntax::list::List;
use crate::syntax::parser::Parser;
use crate::syntax::symbols::is_name;
use crate::syntax::token::{Cast, Kind, Reserved, Symbol, TimeUnit, Word};

const IMPORT: &str = "`import std.math` brings `math.sin`, and `import std.math (sin, cos)` the plain names";
const STREAM: &str =
    "a stream is written `input sale(price \"Unit Price\": f64, at: time in ms)`, where headers and units are optional";

impl Parser<'_> {
    /// `((import | test | item) [";"])*`
    pub fn file(&mut self) -> File {
        let (mut imports, mut tests, first) = (Vec::new(), Vec::new(), self.ast.items.next_idx());
        let mut last = None;
        while !self.at(Kind::End) {
            self.braces.clear();
            self.has_recovered = false;
            self.recovering(&mut last, 0, |parser| {
                match parser.token.kind.word() {
                    Some(Word::Import) => imports.extend(parser.import()),
                    Some(Word::Test) => tests.push(parser.test()),
                    _ => parser.item(),
                }
                parser.eat(Kind::Semicolon);
            });
        }
        for damage in std::mem::take(&mut self.damage) {
            let names = self.lexer.tokens_in(damage).into_iter().filter_map(|token| token.kind.any_word());
            self.ast.lost_names.extend(names.map(|symbol| self.lexer.symbols.spellings[symbol].clone()));
            self.ast.damage.push(damage);
        }
        let (items, comments) = (first..self.ast.items.next_idx(), std::mem::take(&mut self.lexer.comments));
        File { imports, items, tests, comments, qualifiers: Default::default() }
    }

    /// `"import" (TEXT | "std" "." NAME) ["as" NAME | "(" NAME,+ ")"]`
    fn import(&mut self) -> Option<Import> {
        let keyword = self.advance();
        let library = if self.eat_word(Word::Std) {
            self.expect(Kind::Dot, "`.` and a module, as in `std.math`");
            Library::Standard(self.in_form(IMPORT, |parser| parser.name("the name of a module")))
        } else if self.at(Kind::Text) {
            Library::Path(self.text_literal("a path"))
        } else {
            self.not_a_library();
            return None;
        };
        let brings = if self.eat(Kind::Cast(Cast::Checked)) {
            Imported::Module(self.name("a name for the library"))
        } else if self.eat(Kind::OpenParen) {
            let names = self.names(Kind::CloseParen);
            self.require(!names.is_empty(), "an import's list needs at least one name");
            Imported::Names(names)
        } else if self.at(Kind::Dot) {
            self.in_form(IMPORT, |parser| parser.unexpected("`as`, `(` or the next item"));
            return None;
        } else {
            Imported::Module(self.default_name(library))
        };
        Some(Import { library, brings, file: None, span: self.since(keyword) })
    }

    /// The name that a library has without `as`.
    fn default_name(&mut self, library: Library) -> Name {
        let Text { value, span } = match library {
            Library::Standard(module) => return module,
            Library::Path(path) => path,
        };
        let path = self.ast[value].clone();
        let stem = Path::new(&*path).file_stem().and_then(|stem| stem.to_str()).unwrap_or_default();
        if is_name(stem)
            && let Kind::Name(symbol) = self.lexer.symbols.intern(stem)
        {
            return Name { symbol, span };
        }
        let error = Diagnostic::error(Check::Name, span, format!("{} cannot be a library's name", quoted(stem)));
        self.report(error.help("give it one: add `as` and a name"));
        Name { symbol: Symbol::MISSING, span: self.gap() }
    }

    /// `"test" TEXT ["faults" "(" WORD ")"] block`
    fn test(&mut self) -> Test {
        let keyword = self.advance();
        self.fingerprint = Default::default();
        let title = self.text_literal("the test's title, in quotes");
        let faults = self.eat_word(Word::Faults).then(|| {
            self.expect(Kind::OpenParen, "`(` and the kind of fault");
            let kind = self.any_word("a kind of fault, such as `overflow`");
            self.expect(Kind::CloseParen, "`)`");
            kind
        });
        Test { title, faults, body: self.body(), span: self.since(keyword) }
    }

    fn item(&mut self) {
        let keyword = self.token.span;
        if self.at_function() {
            if let Some(function) = self.function(false) {
                self.add_item(self.ast[function].name, ItemKind::Function(function), keyword);
            }
            return;
        }
        let Some(word) = self.token.kind.word().filter(|word| word.begins_item()) else {
            return self.not_an_item();
        };
        self.advance();
        if word == Word::Extern {
            self.expect_word(Word::Fn, "`fn`");
        }
        let name = self.name("a name");
        self.fingerprint = Default::default();
        let kind = match word {
            Word::Const => self.constant(),
            Word::Param => self.param(),
            Word::Enum => self.enumeration(),
            Word::Struct => self.structure(name),
            Word::Input => self.stream(StreamKind::Input, keyword),
            Word::Output => self.stream(StreamKind::Output, keyword),
            Word::Channel => self.stream(StreamKind::Channel, keyword),
            Word::Extern => ItemKind::Extern { parameters: self.parameters(), result: self.result() },
            Word::Actor => self.actor(),
            Word::Leaf => self.leaf(name),
            Word::Pipeline => self.pipeline(),
            _ => self.core(),
        };
        if !name.is_missing() {
            self.add_item(name, kind, keyword);
        }
    }

    fn add_item(&mut self, name: Name, kind: ItemKind, keyword: Span) {
        let is_damaged = self.has_recovered || self.is_halted();
        self.ast.items.push(Item { name, kind, is_damaged, span: self.since(keyword) });
    }

    /// `"const" NAME [":" type] "=" expr`
    fn constant(&mut self) -> ItemKind {
        let ty = self.eat(Kind::Colon).then(|| self.ty());
        self.expect(Kind::Equals, "`=` and the constant's value");
        ItemKind::Const { ty, value: self.expr() }
    }

    /// `"param" NAME ":" type "=" expr`
    fn param(&mut self) -> ItemKind {
        self.expect(Kind::Colon, "`:` and the param's type");
        let ty = self.ty();
        self.expect(Kind::Equals, "`=` and the param's default value");
        ItemKind::Param { ty, default: self.expr() }
    }

    /// `"enum" NAME [":" type] "{" (NAME ["=" expr]),+ "}"`
    fn enumeration(&mut self) -> ItemKind {
        let ty = self.eat(Kind::Colon).then(|| self.ty());
        self.expect(Kind::OpenBrace, "`{`");
        let mut members = Vec::new();
        while !self.is_halted() && (members.is_empty() || !self.eat(Kind::CloseBrace)) {
            let name = self.name("the name of a member");
            let number = self.eat(Kind::Equals).then(|| self.expr());
            members.push(Member { name, number, span: self.since(name.span) });
            if self.at(Kind::OpenParen) {
                let error = error(self.token.span, "a member of an enum holds no data");
                self.fail(error.help("keep the data beside the enum, in a struct"));
            } else if !self.separator() && !self.at(Kind::CloseBrace) {
                self.unexpected("`,` or `}`");
            }
        }
        members.retain(|member| !member.name.is_missing());
        ItemKind::Enum { ty, members }
    }

    /// `"struct" NAME [generics] "{" (field | function)* "}"`
    fn structure(&mut self, name: Name) -> ItemKind {
        let mut structure = Box::new(Struct { generics: self.generics(), ..Struct::default() });
        self.braced(|parser| {
            if parser.at_label() {
                let name = parser.any_word("the name of a field");
                structure.fields.push(parser.field(name));
            } else if parser.at_function() {
                structure.methods.extend(parser.function(true));
            } else {
                parser.not_a_field();
            }
            parser.separator();
        });
        if structure.fields.is_empty() && !self.has_recovered {
            let help = "functions that need no fields can stand on their own";
            self.report(error(name.span, "a struct needs at least one field").help(help));
            self.has_recovered = true;
        }
        ItemKind::Struct(structure)
    }

    /// `NAME ":" type ["=" expr]`, after the name.
    pub(super) fn field(&mut self, name: Name) -> Field {
        self.expect(Kind::Colon, "`:` and the field's type");
        let ty = self.ty();
        let value = self.eat(Kind::Equals).then(|| self.expr());
        Field { name, ty, value, span: self.since(name.span) }
    }

    /// `("input" | "output" | "channel") NAME "(" stream_field,+ ")" ["every" expr]`
    fn stream(&mut self, kind: StreamKind, keyword: Span) -> ItemKind {
        let mut fields = Vec::new();
        self.in_form(STREAM, |parser| {
            parser.expect(Kind::OpenParen, "`(`");
            parser.separated(Kind::CloseParen, |parser| fields.push(parser.stream_field()));
        });
        fields.retain(|field| !field.name.is_missing());
        self.require(!fields.is_empty(), "a stream needs at least one field");
        if self.at_word(Word::Every) && kind != StreamKind::Input {
            self.fail(error(self.token.span, "only an input can be a timer"));
        }
        let period = self.eat_word(Word::Every).then(|| self.expr());
        ItemKind::Stream(Box::new(Stream { kind, keyword, fields, period }))
    }

    /// `WORD [TEXT] ":" type ["in" ("s" | "ms" | "us" | "ns")]`
    fn stream_field(&mut self) -> StreamField {
        let name = self.any_word("a name");
        let header = self.at(Kind::Text).then(|| self.text_literal("a header"));
        self.expect(Kind::Colon, "`:` and a type");
        let (ty, keyword) = (self.ty(), self.token.span);
        let mut unit = None;
        if self.eat(Kind::Reserved(Reserved::In)) {
            match TimeUnit::ALL.iter().find(|&&(_, text)| text == self.text()) {
                Some(&(found, _)) => unit = Some((found, keyword.to(self.advance()))),
                None => self.unexpected("`s`, `ms`, `us` or `ns`"),
            }
        }
        StreamField { name, header, ty, unit, span: self.since(name.span) }
    }

    /// `NAME,*` and the closing bracket.
    pub(super) fn names(&mut self, close: Kind) -> List<Name> {
        self.list(close, |ast| &mut ast.names, |parser| parser.name("a name"))
    }

    /// Fails at the last token unless the condition holds.
    pub(super) fn require(&mut self, condition: bool, message: &str) {
        if !condition {
            self.fail(error(self.previous.span, message));
        }
    }

    /// Reports a second use of what a declaration may have only once.
    pub(super) fn once(&mut self, first: &mut Option<Span>, span: Span, message: &str) {
        match *first {
            Some(first) => self.report(error(span, message).label("a second one").also(first, "the first one")),
            None => *first = Some(span),
        }
    }
}

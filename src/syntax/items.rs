//! The rules for items and their members.

use super::ast::*;
use super::list::List;
use super::mistakes::error;
use super::parser::{Parsed, Parser};
use super::token::{Kind, Word};
use crate::interface::StreamKind;
use crate::source::Span;

impl Parser<'_> {
    pub fn items(&mut self) {
        while !self.at(Kind::End) {
            let start = self.token.span;
            self.braces.clear();
            match self.item() {
                Ok(item) => {
                    self.ast.items.push(item);
                    self.eat(Kind::Semicolon);
                }
                Err(_) => drop(self.recover(start, 0)),
            }
        }
    }

    fn item(&mut self) -> Parsed<Item> {
        let Some(word) = self.token.kind.word().filter(|word| word.begins_item()) else {
            return self.not_an_item();
        };
        let keyword = self.advance();
        if word == Word::Extern {
            self.expect_word(Word::Fn, "`fn`")?;
        }
        let name = self.name("a name")?;
        self.fingerprint = Default::default();
        let kind = match word {
            Word::Const => self.constant()?,
            Word::Param => self.param()?,
            Word::Enum => self.enumeration()?,
            Word::Input => self.stream(StreamKind::Input, keyword)?,
            Word::Output => self.stream(StreamKind::Output, keyword)?,
            Word::Channel => self.stream(StreamKind::Channel, keyword)?,
            Word::Fn => self.function()?,
            Word::Extern => self.external()?,
            Word::Actor => self.actor()?,
            Word::Leaf => self.leaf(name)?,
            Word::Pipeline => self.pipeline()?,
            _ => self.core()?,
        };
        Ok(Item { name, kind, span: self.since(keyword) })
    }

    /// `"const" NAME [":" type] "=" init`
    fn constant(&mut self) -> Parsed<ItemKind> {
        let first = self.ast.exprs.next_idx();
        let ty = if self.eat(Kind::Colon) { Some(self.ty()?) } else { None };
        self.expect(Kind::Equals, "`=` and the constant's value")?;
        let init = self.init()?;
        Ok(ItemKind::Const(Box::new(Const { ty, init, exprs: first..self.ast.exprs.next_idx() })))
    }

    /// `"param" NAME ":" scalar "=" expr`
    fn param(&mut self) -> Parsed<ItemKind> {
        self.expect(Kind::Colon, "`:` and the param's type")?;
        let ty = self.scalar()?;
        self.expect(Kind::Equals, "`=` and the param's default value")?;
        Ok(ItemKind::Param { ty, default: self.expr()? })
    }

    /// `"enum" NAME "{" NAME,+ "}"`
    fn enumeration(&mut self) -> Parsed<ItemKind> {
        self.expect(Kind::OpenBrace, "`{`")?;
        let mark = self.ast.names.begin();
        loop {
            let member = self.name("the name of a member")?;
            self.ast.names.push(member);
            if self.at(Kind::Equals) {
                let error = error(self.token.span, "a member of an enum cannot be given a number");
                return self.fail(error.note("members are numbered in order, from 0"));
            }
            if !self.separator() && !self.at(Kind::CloseBrace) {
                return self.unexpected("`,` or `}`");
            }
            if self.eat(Kind::CloseBrace) {
                return Ok(ItemKind::Enum(self.ast.names.finish(mark)));
            }
        }
    }

    /// `("input" | "output" | "channel") NAME "(" field,+ ")"`
    fn stream(&mut self, kind: StreamKind, keyword: Span) -> Parsed<ItemKind> {
        let fields = self.fields()?;
        if fields.is_empty() {
            return self.fail(error(self.previous.span, "a stream needs at least one field"));
        }
        Ok(ItemKind::Stream { kind, keyword, fields })
    }

    /// `"fn" NAME "(" field,* ")" "->" scalar block`
    fn function(&mut self) -> Parsed<ItemKind> {
        let parameters = self.fields()?;
        self.expect(Kind::Arrow, "`->` and the type of the result")?;
        Ok(ItemKind::Function { parameters, result: self.scalar()?, body: self.body()? })
    }

    /// `"extern" "fn" NAME "(" field,* ")" ["->" scalar]`
    fn external(&mut self) -> Parsed<ItemKind> {
        let parameters = self.fields()?;
        Ok(ItemKind::Extern { parameters, result: if self.eat(Kind::Arrow) { Some(self.scalar()?) } else { None } })
    }

    /// `"actor" NAME "{" (state | window | handler)* "}"`
    fn actor(&mut self) -> Parsed<ItemKind> {
        let (mut actor, mut first_state) = (Box::<Actor>::default(), None);
        self.braced(|parser| {
            match parser.token.kind.word() {
                Some(Word::State) => {
                    parser.once(&mut first_state, "an actor has only one `state` block");
                    parser.braced(|parser| parser.state_field().map(|field| actor.state.push(field)))?;
                }
                Some(Word::Window) => actor.windows.push(parser.window()?),
                Some(Word::On) => actor.handlers.push(parser.handler()?),
                _ => return parser.not_a_member("an actor", &["state", "window", "on"]),
            }
            parser.separator();
            Ok(())
        })?;
        Ok(ItemKind::Actor(actor))
    }

    /// `NAME ":" type ["=" init]`
    fn state_field(&mut self) -> Parsed<StateField> {
        let name = self.name("the name of a field")?;
        self.expect(Kind::Colon, "`:` and the field's type")?;
        let ty = self.ty()?;
        let init = if self.eat(Kind::Equals) { Some(Box::new(self.init()?)) } else { None };
        let span = self.since(name.span);
        self.separator();
        Ok(StateField { name, ty, init, span })
    }

    /// `"window" NAME ":" "(" NAME,+ ")" "readers" "(" NAME,* ")"`
    fn window(&mut self) -> Parsed<Window> {
        let keyword = self.advance();
        let name = self.name("the window's name")?;
        self.expect(Kind::Colon, "`:` and the window's fields")?;
        self.expect(Kind::OpenParen, "`(`")?;
        let fields = self.names(Kind::CloseParen)?;
        if fields.is_empty() {
            return self.fail(error(self.previous.span, "a window needs at least one field"));
        }
        self.expect_word(Word::Readers, "`readers` and the leaves that may read the window")?;
        self.expect(Kind::OpenParen, "`(`")?;
        Ok(Window { name, fields, readers: self.names(Kind::CloseParen)?, span: self.since(keyword) })
    }

    /// `"on" NAME ["(" field,* ")"] block`
    fn handler(&mut self) -> Parsed<Handler> {
        let keyword = self.advance();
        let name = self.name("the name of a message")?;
        self.fingerprint = Default::default();
        let parameters = if self.at(Kind::OpenParen) { self.fields()? } else { List::EMPTY };
        Ok(Handler { name, parameters, body: self.body()?, span: self.since(keyword) })
    }

    /// `"leaf" NAME "{" ("reads" (NAME ["." NAME]),+)* "process" block "}"`
    fn leaf(&mut self, name: Name) -> Parsed<ItemKind> {
        self.expect(Kind::OpenBrace, "`{`")?;
        let mut reads = Vec::new();
        while self.token.kind.word() == Some(Word::Reads) {
            self.advance();
            loop {
                let first = self.name("a stream, or a window as `actor.window`")?;
                let window = if self.eat(Kind::Dot) { Some(self.name("the name of a window")?) } else { None };
                reads.push(window.map_or(Reads::Stream(first), |window| Reads::Window(first, window)));
                if !self.eat(Kind::Comma) || self.at_leaf_member() {
                    break;
                }
            }
            self.eat(Kind::Semicolon);
        }
        if self.token.kind.word() != Some(Word::Process) {
            return self.no_process(name);
        }
        self.advance();
        let body = self.body()?;
        self.separator();
        if self.token.kind.word() == Some(Word::Reads) {
            return self.fail(error(self.token.span, "`reads` stands before `process`, not after it"));
        }
        self.expect(Kind::CloseBrace, "`}`")?;
        Ok(ItemKind::Leaf { reads, body })
    }

    /// Tells the words `reads` and `process` after a comma from streams that have those names.
    fn at_leaf_member(&mut self) -> bool {
        match self.token.kind.word() {
            Some(Word::Process) => self.lexer.peek() == [Kind::OpenBrace],
            Some(Word::Reads) => matches!(self.lexer.peek(), [Kind::Name(_), after] if after != Kind::OpenBrace),
            _ => self.at(Kind::Semicolon),
        }
    }

    /// `"pipeline" NAME "{" NAME ("->" NAME)* "}"`
    fn pipeline(&mut self) -> Parsed<ItemKind> {
        self.expect(Kind::OpenBrace, "`{`")?;
        let mark = self.ast.names.begin();
        loop {
            let stage = self.name("the name of a stage")?;
            self.ast.names.push(stage);
            if !self.eat(Kind::Arrow) {
                self.expect(Kind::CloseBrace, "`->` or `}`")?;
                return Ok(ItemKind::Pipeline(self.ast.names.finish(mark)));
            }
        }
    }

    /// `"core" NAME "{" member* "}"`
    fn core(&mut self) -> Parsed<ItemKind> {
        const MEMBERS: [&str; 5] = ["actors", "leaves", "pipelines", "finally", "steps"];
        let (mut core, mut seen) = (Box::<Core>::default(), [None; MEMBERS.len()]);
        self.braced(|parser| {
            let Some(member) = MEMBERS.iter().position(|&member| member == parser.text()) else {
                return parser.not_a_member("a core", &MEMBERS);
            };
            parser.once(&mut seen[member], &format!("a core has only one `{}`", MEMBERS[member]));
            parser.expect(Kind::Colon, "`:`")?;
            let Core { actors, leaves, pipelines, finally, steps } = &mut *core;
            if let Some(list) = [actors, leaves, pipelines, finally].into_iter().nth(member) {
                parser.expect(Kind::OpenBracket, "`[` and a list of names")?;
                *list = parser.names(Kind::CloseBracket)?;
            } else {
                *steps = Some(parser.steps()?);
            }
            parser.separator();
            Ok(())
        })?;
        Ok(ItemKind::Core(core))
    }

    /// `expr | "per" NAME`. A constant may be called `per`, and be followed by the next member.
    fn steps(&mut self) -> Parsed<Steps> {
        if self.token.kind.word() == Some(Word::Per)
            && matches!(self.lexer.peek(), [Kind::Name(_), after] if after != Kind::Colon)
        {
            self.advance();
            return self.name("a stream").map(Steps::Per);
        }
        self.expr().map(Steps::Count)
    }

    /// Takes a word that its declaration may have only once.
    fn once(&mut self, first: &mut Option<Span>, message: &str) {
        let span = self.advance();
        match *first {
            Some(first) => self.report(error(span, message).label("a second one").also(first, "the first one")),
            None => *first = Some(span),
        }
    }

    fn separator(&mut self) -> bool {
        self.eat(Kind::Comma) || self.eat(Kind::Semicolon)
    }

    fn names(&mut self, close: Kind) -> Parsed<List<Name>> {
        self.list(close, |ast| &mut ast.names, |parser| parser.name("a name"))
    }

    /// `"(" (NAME ":" scalar),* ")"`
    fn fields(&mut self) -> Parsed<List<Field>> {
        self.expect(Kind::OpenParen, "`(`")?;
        let field = |parser: &mut Self| {
            let name = parser.name("a name")?;
            parser.expect(Kind::Colon, "`:` and a type")?;
            Ok(Field { name, ty: parser.scalar()? })
        };
        self.list(Kind::CloseParen, |ast| &mut ast.fields, field)
    }

    pub fn scalar(&mut self) -> Parsed<Name> {
        if self.at(Kind::OpenBracket) {
            let error = error(self.token.span, "expected a scalar type, found an array");
            return self.fail(error.note("arrays live only in state, constants and locals"));
        }
        self.name("a type")
    }

    /// `scalar | "[" type ";" expr "]"`
    pub fn ty(&mut self) -> Parsed<Type> {
        let (start, mark) = (self.token.span, self.ast.operands.begin());
        let element = self.element_and_lengths()?;
        Ok(Type { element, lengths: self.ast.operands.finish(mark), span: self.since(start) })
    }

    fn element_and_lengths(&mut self) -> Parsed<Name> {
        if !self.at(Kind::OpenBracket) {
            let element = self.name("a type")?;
            if self.at(Kind::OpenBracket) {
                let help = format!("write `[{}; N]`", self.source.slice(element.span));
                return self.fail(error(self.token.span, "an array's length does not follow its type").help(help));
            }
            return Ok(element);
        }
        self.nested(|parser| {
            parser.advance();
            let element = parser.element_and_lengths()?;
            parser.expect(Kind::Semicolon, "`;` and the array's length")?;
            let length = parser.expr()?;
            parser.ast.operands.push(length);
            parser.expect(Kind::CloseBracket, "`]`")?;
            Ok(element)
        })
    }

    /// `expr | "[" init,+ "]" | "[" init ";" expr "]"`
    pub fn init(&mut self) -> Parsed<Init> {
        if !self.at(Kind::OpenBracket) {
            return self.expr().map(Init::Expr);
        }
        self.nested(|parser| {
            let open = parser.advance();
            let first = parser.init()?;
            if parser.eat(Kind::Semicolon) {
                let count = parser.expr()?;
                return Ok(Init::Repeat(open.to(parser.expect(Kind::CloseBracket, "`]`")?), Box::new(first), count));
            }
            let mut elements = vec![first];
            while parser.eat(Kind::Comma) && !parser.at(Kind::CloseBracket) {
                elements.push(parser.init()?);
            }
            Ok(Init::List(open.to(parser.expect(Kind::CloseBracket, "`,` or `]`")?), elements.into()))
        })
    }
}

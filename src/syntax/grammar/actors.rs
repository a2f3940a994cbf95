//! The rules for actors and leaves.

use rustc_hash::FxHashMap;

use super::error;
use crate::syntax::ast::*;
use crate::syntax::list::List;
use crate::syntax::parser::Parser;
use crate::syntax::token::{Kind, Reserved, Word};

impl Parser<'_> {
    /// `"actor" NAME "{" (state | window | handler | function)* "}"`
    pub(super) fn actor(&mut self) -> ItemKind {
        let (mut actor, mut first_state, mut first_handlers) = (Box::<Actor>::default(), None, FxHashMap::default());
        self.braced(|parser| {
            match parser.token.kind.word() {
                Some(Word::State) => {
                    let keyword = parser.advance();
                    parser.once(&mut first_state, keyword, "an actor has only one `state` block");
                    parser.state(&mut actor.state);
                }
                Some(Word::Window) => actor.windows.extend(parser.window()),
                Some(Word::On | Word::Initially | Word::Finally) => {
                    let handler = parser.handler();
                    let Handler { trigger, name, .. } = handler;
                    if trigger != Trigger::Message && !name.is_missing() {
                        let each = if trigger == Trigger::Each { "on each " } else { "" };
                        let message = format!("an actor has only one `{each}{}`", parser.source.slice(name.span));
                        parser.once(first_handlers.entry((trigger, name.symbol)).or_default(), name.span, &message);
                    }
                    actor.handlers.extend((!name.is_missing()).then_some(handler));
                }
                _ if parser.at_function() => actor.functions.extend(parser.function(false)),
                _ => parser.not_a_member("an actor", &["state", "window", "on", "fn", "initially", "finally"]),
            }
            parser.separator();
        });
        ItemKind::Actor(actor)
    }

    /// `"state" "{" field* "}"`, after the keyword.
    fn state(&mut self, fields: &mut Vec<Field>) {
        self.braced(|parser| {
            let name = parser.name("the name of a field");
            fields.extend((!name.is_missing()).then(|| parser.field(name)));
            parser.separator();
        });
    }

    /// `"window" NAME ":" "(" NAME,+ ")" "readers" "(" NAME,* ")"`
    fn window(&mut self) -> Option<Window> {
        let keyword = self.advance();
        let name = self.name("the window's name");
        self.expect(Kind::Colon, "`:` and the window's fields");
        self.expect(Kind::OpenParen, "`(`");
        let fields = self.names(Kind::CloseParen);
        self.require(!fields.is_empty(), "a window needs at least one field");
        self.expect_word(Word::Readers, "`readers` and the leaves that may read the window");
        self.expect(Kind::OpenParen, "`(`");
        let readers = self.names(Kind::CloseParen);
        (!name.is_missing()).then(|| Window { name, fields, readers, span: self.since(keyword) })
    }

    /// `("on" NAME [parameters] | "on" "each" NAME | "initially" | "finally") block`
    fn handler(&mut self) -> Handler {
        let (word, keyword) = (self.token.kind.word(), self.name("a handler"));
        let (trigger, name) = match word {
            Some(Word::Initially) => (Trigger::Initially, keyword),
            Some(Word::Finally) => (Trigger::Finally, keyword),
            _ if self.at_word(Word::Each) && !matches!(self.lexer.peek(), [Kind::OpenBrace | Kind::OpenParen]) => {
                self.advance();
                (Trigger::Each, self.name("the name of a stream"))
            }
            _ => (Trigger::Message, self.name("the name of a message")),
        };
        self.fingerprint = Default::default();
        if trigger == Trigger::Each && self.at(Kind::OpenParen) {
            let help = format!("the record's fields are `{}.field`", self.source.slice(name.span));
            self.fail(error(self.token.span, "`on each` has no parameters").help(help));
        } else if trigger == Trigger::Each && self.at(Kind::Reserved(Reserved::In)) {
            let help = "write `on each STREAM`: the record goes by its stream's name";
            self.fail(error(name.span, "`on each` declares no variable").help(help));
        }
        let has_parameters = trigger == Trigger::Message && self.at(Kind::OpenParen);
        let parameters = if has_parameters { self.parameters() } else { List::EMPTY };
        Handler { trigger, name, parameters, body: self.body(), span: self.since(keyword.span) }
    }

    /// `"leaf" NAME "{" ("reads" (NAME ["." NAME]),+)* "process" block "}"`
    pub(super) fn leaf(&mut self, name: Name) -> ItemKind {
        self.expect(Kind::OpenBrace, "`{`");
        let mut reads = Vec::new();
        while self.eat_word(Word::Reads) {
            loop {
                let first = self.name("a stream, or a window as `actor.window`");
                let window = self.eat(Kind::Dot).then(|| self.name("the name of a window"));
                reads.push(window.map_or(Reads::Stream(first), |window| Reads::Window(first, window)));
                if !self.eat(Kind::Comma) || self.at_leaf_member() {
                    break;
                }
            }
            self.eat(Kind::Semicolon);
        }
        if !self.eat_word(Word::Process) {
            self.no_process(name);
        }
        let body = self.body();
        self.separator();
        if self.at_word(Word::Reads) {
            self.fail(error(self.token.span, "`reads` stands before `process`, not after it"));
        }
        self.expect(Kind::CloseBrace, "`}`");
        ItemKind::Leaf { reads, body }
    }

    /// Tells the words `reads` and `process` after a comma from streams that have those names.
    fn at_leaf_member(&mut self) -> bool {
        match self.token.kind.word() {
            Some(Word::Process) => self.lexer.peek() == [Kind::OpenBrace],
            Some(Word::Reads) => matches!(self.lexer.peek(), [Kind::Name(_), after] if after != Kind::OpenBrace),
            _ => self.at(Kind::Semicolon),
        }
    }
}

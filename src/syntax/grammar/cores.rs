//! The rules for pipelines and cores.

use super::error;
use crate::syntax::ast::*;
use crate::syntax::parser::Parser;
use crate::syntax::token::{Kind, Word};

impl Parser<'_> {
    /// `"pipeline" NAME "{" NAME ("->" NAME)* "}"`
    pub(super) fn pipeline(&mut self) -> ItemKind {
        self.expect(Kind::OpenBrace, "`{`");
        let mark = self.ast.names.begin();
        loop {
            let stage = self.name("the name of a stage");
            self.ast.names.push(stage);
            if !self.eat(Kind::Arrow) {
                self.expect(Kind::CloseBrace, "`->` or `}`");
                return ItemKind::Pipeline(self.ast.names.finish(mark));
            }
        }
    }

    /// `"core" NAME "{" (("actors" | "leaves" | "pipelines" | "finally") ":" "[" NAME,* "]" | "steps" ":" steps)* "}"`
    pub(super) fn core(&mut self) -> ItemKind {
        const MEMBERS: [&str; 5] = ["actors", "leaves", "pipelines", "finally", "steps"];
        let (mut core, mut seen) = (Box::<Core>::default(), [None; MEMBERS.len()]);
        self.braced(|parser| {
            let Some(member) = MEMBERS.iter().position(|&member| member == parser.text()) else {
                return parser.not_a_member("a core", &MEMBERS);
            };
            let keyword = parser.advance();
            parser.once(&mut seen[member], keyword, &format!("a core has only one `{}`", MEMBERS[member]));
            parser.expect(Kind::Colon, "`:`");
            let Core { actors, leaves, pipelines, finally, steps } = &mut *core;
            if let Some(list) = [actors, leaves, pipelines, finally].into_iter().nth(member) {
                parser.expect(Kind::OpenBracket, "`[` and a list of names");
                *list = Some(parser.names(Kind::CloseBracket));
            } else {
                *steps = Some(parser.steps());
            }
            parser.separator();
        });
        ItemKind::Core(core)
    }

    /// `expr | "per" NAME ("," NAME)* ["by" WORD]`. A constant may be called `per`, and be followed by the next member.
    fn steps(&mut self) -> Steps {
        if !(self.at_word(Word::Per) && self.is_stream_next()) {
            return Steps::Count(self.expr());
        }
        let mark = self.ast.names.begin();
        loop {
            self.advance();
            let stream = self.name("a stream");
            self.ast.names.push(stream);
            if !(self.at(Kind::Comma) && self.is_stream_next()) {
                break;
            }
        }
        let streams = self.ast.names.finish(mark);
        let by = self.eat_word(Word::By).then(|| self.any_word("the name of the field that orders the records"));
        if by.is_none() && streams.len() > 1 {
            let error = error(self.since(self.ast[streams][0].span), "several streams need `by`")
                .note("the core merges them in the order of a field that they all have");
            self.fail(error.help("name that field, as in `steps: per imu, gps by at`"));
        }
        Steps::Per { streams, by }
    }

    /// Whether the token after this one is a name, and no member of the core.
    fn is_stream_next(&mut self) -> bool {
        matches!(self.lexer.peek(), [Kind::Name(_), after] if after != Kind::Colon)
    }
}

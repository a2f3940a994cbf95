//! The rules for functions and their signatures.

use super::error;
use crate::scalar::Comparison;
use crate::source::Span;
use crate::syntax::ast::*;
use crate::syntax::list::List;
use crate::syntax::parser::Parser;
use crate::syntax::token::{Kind, Word};

impl Parser<'_> {
    pub(super) fn at_function(&mut self) -> bool {
        self.at_word(Word::Fn) || self.at_word(Word::Mut) && self.lexer.peek::<1>()[0].word() == Some(Word::Fn)
    }

    /// `["mut"] "fn" NAME [generics] parameters ["->" type] block`
    pub(super) fn function(&mut self, is_method: bool) -> Option<FunctionId> {
        let start = self.token.span;
        let has_mut = self.eat_word(Word::Mut);
        if has_mut && !is_method {
            let error = error(start, "only a method of a struct can be `mut`")
                .note("an actor's functions can always assign its state, and other functions have none")
                .help("leave out `mut`");
            self.report(error.fix(Span { end: self.token.span.start, ..start }, ""));
        }
        self.advance();
        let name = self.name("a name");
        self.fingerprint = Default::default();
        let (generics, parameters, result) = (self.generics(), self.parameters(), self.result());
        let (is_mut, body) = (has_mut && is_method, self.body());
        let function = Function { name, is_mut, generics, parameters, result, body, span: self.since(start) };
        (!name.is_missing()).then(|| self.ast.functions.push(function))
    }

    /// `["<" (["const"] NAME),+ ">"]`
    pub(super) fn generics(&mut self) -> List<Generic> {
        if !self.at(Kind::Compare(Comparison::Lt)) {
            return List::EMPTY;
        }
        let mark = self.ast.generics.begin();
        self.angled(|parser| {
            let start = parser.token.span;
            let is_const = parser.at_word(Word::Const) && parser.lexer.peek::<1>()[0].is_name();
            if is_const {
                parser.advance();
            }
            let name = parser.name("the name of a type, or `const` and the name of a number");
            parser.ast.generics.push(Generic { name, is_const, span: parser.since(start) });
            if parser.at(Kind::Colon) {
                let error = error(parser.token.span, "a generic has no type or bound");
                parser.fail(error.help("write `<T, const N>`; each use is checked with the arguments that it gives"));
            }
        });
        self.ast.generics.finish(mark)
    }

    /// `"(" (NAME ":" type),* ")"`
    pub(super) fn parameters(&mut self) -> List<Parameter> {
        self.expect(Kind::OpenParen, "`(`");
        let parameter = |parser: &mut Self| {
            let name = parser.name("a name");
            parser.expect(Kind::Colon, "`:` and a type");
            Parameter { name, ty: parser.ty() }
        };
        self.list(Kind::CloseParen, |ast| &mut ast.parameters, parameter)
    }

    /// `["->" type]`
    pub(super) fn result(&mut self) -> Option<TypeId> {
        self.eat(Kind::Arrow).then(|| self.ty())
    }
}

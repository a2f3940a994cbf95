//! The rules for types.

use super::error;
use crate::scalar::{BinaryOp, Comparison};
use crate::source::Span;
use crate::syntax::ast::*;
use crate::syntax::list::List;
use crate::syntax::parser::Parser;
use crate::syntax::token::{Kind, Operator, Word};

impl Parser<'_> {
    /// `(path ["<" argument,+ ">"] | "text" "(" expr ")" | "[" type ";" expr "]") ["?"]`
    pub(super) fn ty(&mut self) -> TypeId {
        let start = self.token.span;
        let kind = if self.at(Kind::OpenBracket) { self.nested(Self::array_type) } else { self.named_type(true) };
        let mut ty = self.push_type(kind, start);
        let mut marks = 0;
        while let Kind::Question | Kind::QuestionQuestion = self.token.kind {
            self.advance_by(1);
            marks += 1;
            // Two are enough for the checker to refuse, and more would make the tree deep.
            if marks <= 2 {
                ty = self.push_type(TypeKind::Optional(ty), start);
            }
        }
        if self.at(Kind::OpenBracket) {
            let help = match self.source.slice(self.since(start)) {
                "text" => "a text of up to `N` bytes is `text(N)`".into(),
                element => format!("write `[{element}; N]`"),
            };
            self.fail(error(self.token.span, "an array's length does not follow its type").help(help));
        }
        ty
    }

    /// `path | "text" "(" expr ")"`. A `<` after it compares.
    pub(super) fn cast_type(&mut self) -> TypeId {
        let start = self.token.span;
        if self.at(Kind::OpenBracket) {
            self.fail(error(start, "nothing can be cast to an array").help("convert its elements with `for`"));
        }
        let kind = self.named_type(false);
        if self.at(Kind::Question) {
            let error = error(self.token.span, "a cast gives no optional");
            self.fail(error.help("a `T` stands wherever a `T?` is called for; to choose a value, write `if`"));
        }
        self.push_type(kind, start)
    }

    fn push_type(&mut self, kind: TypeKind, start: Span) -> TypeId {
        self.ast.types.push(Type { kind, span: self.since(start) })
    }

    fn array_type(&mut self) -> TypeKind {
        self.advance();
        let element = self.ty();
        self.expect(Kind::Semicolon, "`;` and the array's length");
        let length = self.expr();
        self.expect(Kind::CloseBracket, "`]`");
        TypeKind::Array(element, length)
    }

    fn named_type(&mut self, may_be_generic: bool) -> TypeKind {
        let (is_text, first) = (self.at_word(Word::Text), self.name("a type"));
        if first.is_missing() {
            return TypeKind::Error;
        }
        if is_text && self.at(Kind::OpenParen) {
            return TypeKind::Text(self.parenthesised());
        }
        let mark = self.ast.names.begin();
        self.ast.names.push(first);
        while self.eat(Kind::Dot) {
            let name = self.name("the name of a type");
            self.ast.names.push(name);
        }
        let path = self.ast.names.finish(mark);
        let is_generic = may_be_generic && self.at(Kind::Compare(Comparison::Lt));
        TypeKind::Named(path, if is_generic { self.nested(Self::generic_arguments) } else { List::EMPTY })
    }

    /// `"<" (type | ["-"] NUMBER | "(" expr ")"),+ ">"`
    fn generic_arguments(&mut self) -> List<GenericArgument> {
        let mark = self.ast.generic_arguments.begin();
        self.angled(|parser| {
            let argument = match parser.token.kind {
                Kind::Number | Kind::OpenParen | Kind::MINUS => GenericArgument::Value(parser.prefixed()),
                _ => GenericArgument::Type(parser.ty()),
            };
            parser.ast.generic_arguments.push(argument);
            if matches!(parser.token.kind, Kind::Operator(_)) && !parser.at_closing_angle() {
                let error = error(parser.token.span, "a computed argument needs parentheses");
                parser.fail(error.help("write it as in `Ring<f64, (N + 1)>`"));
            }
        });
        self.ast.generic_arguments.finish(mark)
    }

    /// `"<" element,+ ">"`
    pub(super) fn angled(&mut self, mut element: impl FnMut(&mut Self)) {
        self.advance();
        element(self);
        while self.eat(Kind::Comma) && !self.at_closing_angle() {
            element(self);
        }
        if self.at_closing_angle() { _ = self.advance_by(1) } else { self.unexpected("`,` or `>`") }
    }

    fn at_closing_angle(&self) -> bool {
        const SHIFT: Operator = Operator::Plain(BinaryOp::Shr);
        use Comparison::{Ge, Gt};
        matches!(self.token.kind, Kind::Compare(Gt | Ge) | Kind::Operator(SHIFT) | Kind::Update(SHIFT))
    }
}

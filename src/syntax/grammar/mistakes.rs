//! The wording of syntax errors, which guesses at what was meant: mostly a habit from another language.

use super::error;
use super::lexical_mistakes::invalid;
use crate::diagnostic::{Diagnostic, listed, quoted};
use crate::source::Span;
use crate::syntax::ast::Name;
use crate::syntax::parser::Parser;
use crate::syntax::token::{Kind, Word};

const LOOPS: &str = "every loop is a `for`, over constant bounds or an array, and `break` can leave it early";
const SELF: &str = "a method names the fields directly, with no `self`; write `mut fn` if it assigns them";
const FIELD: &str = "a field is written `name: type`, or `name: type = value`";
const TIMER: &str = "a timer is an input with a period: `input tick(at: time) every 1s`";
const TUPLES: &str = "there are no tuples: declare a `struct`, or use an array";

/// Signs from other languages, with advice and, where only one thing can be meant, L1's sign.
const FOREIGN_SIGNS: [(&str, &str, Option<&str>); 14] = [
    ("=<", "the comparison is `<=`", Some("<=")),
    ("<>", "the comparison is `!=`", None),
    ("===", "the comparison is `==`", Some("==")),
    ("!==", "the comparison is `!=`", Some("!=")),
    ("::<", "a call gives no generic arguments: they are inferred", None),
    ("::", "a path has dots, as in `Side.Buy`", Some(".")),
    (":=", "a local is declared with `let x = …`", None),
    ("?.", "take the value out first, with `if let x = a { … }` or `a ?? default`", None),
    ("??=", "write `x = x ?? default`", None),
    ("...", "a range is written `a..b`", None),
    ("++", "write `x += 1`", None),
    ("--", "write `x -= 1`", None),
    ("**", "there is no power operator: multiply, or call `pow` of `std.math`", None),
    ("*/", "comments do not nest: the first `*/` ends one", None),
];

impl Parser<'_> {
    /// Fails at the current token, where the grammar has something else.
    #[cold]
    pub fn unexpected(&mut self, wanted: &str) {
        if self.is_halted() {
            return;
        }
        if !self.braces.is_empty() && (self.at(Kind::End) || wanted.ends_with("`}`") && self.at_item()) {
            return self.unclosed();
        }
        self.fail(self.expected(wanted));
    }

    /// Follows a rule whose errors show its `form`, unless they have better advice.
    pub(super) fn in_form<T>(&mut self, form: &'static str, rule: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.form.replace(form);
        let result = rule(self);
        self.form = outer;
        result
    }

    fn expected(&self, wanted: &str) -> Diagnostic {
        let found = match self.token.kind {
            Kind::Invalid => return invalid(self.token.span, self.text()),
            Kind::End => return error(self.gap(), format!("expected {wanted}, found the end of the file")),
            _ if self.at_reserved() && wanted.contains("name") => format!("the reserved word `{}`", self.text()),
            _ => quoted(self.text()),
        };
        let error = self.with_habit(error(self.token.span, format!("expected {wanted}, found {found}")), wanted);
        // What is missing at the end of a line shows only on the next.
        if self.begins_line() && wanted.starts_with('`') { error.also(self.gap(), "expected here") } else { error }
    }

    fn at_reserved(&self) -> bool {
        self.token.kind.any_word().is_some() && !self.token.kind.is_name()
    }

    /// The span of a sign that the current token is a part of.
    fn within(&self, sign: &str) -> Option<Span> {
        let (text, offset) = (self.source.text().as_bytes(), self.source.range(self.token.span).start);
        let mut starts = offset.saturating_sub(sign.len() - 1)..=offset;
        let start = starts.find(|&start| text[start..].starts_with(sign.as_bytes()))?;
        Some(self.source.span_of(start..start + sign.len()))
    }

    /// Adds advice for the text around the current token, if it looks like another language.
    fn with_habit(&self, error: Diagnostic, wanted: &str) -> Diagnostic {
        for (sign, advice, replacement) in FOREIGN_SIGNS {
            match (self.within(sign), replacement) {
                (Some(span), Some(replacement)) => return error.help(advice).fix(span, replacement),
                (Some(_), None) => return error.help(advice),
                (None, _) => {}
            }
        }
        let (span, previous) = (self.token.span, self.previous.span);
        let up_to_here = Span { end: span.start, ..previous };
        let (advice, span, replacement) = match (self.source.slice(previous), self.text()) {
            ("mut", _) if wanted.starts_with("`=`") => ("every local can be assigned: leave out `mut`", up_to_here, ""),
            ("not", _) => ("the operator is `!`", up_to_here, "!"),
            (_, "and") => ("the operator is `&&`", span, "&&"),
            (_, "or") => ("the operator is `||`", span, "||"),
            (_, "=") if wanted == "`{`" => ("to compare, write `==`", span, "=="),
            (_, "=>") if wanted.starts_with("`->`") => ("the arrow is `->`", span, "->"),
            (_, "->" | ":") if wanted == "`=>`" => ("the arrow of a `match` is `=>`", span, "=>"),
            (_, "," | "||") if wanted == "`=>`" => ("patterns are joined by `|`", span, "|"),
            (_, "else") if wanted == "a pattern" => ("the arm for all other values is `_ => …`", span, "_"),
            (_, "+") if wanted == "an expression" => ("there is no unary `+`: leave it out", span, ""),
            (_, ".") if self.at_bare_fraction() => ("a float has digits on both sides, as in `0.5`", span, "0."),
            _ => return error.maybe_help(self.advice(wanted).or(self.form.map(String::from))),
        };
        error.help(advice).fix(span, replacement)
    }

    fn at_bare_fraction(&self) -> bool {
        self.source.text()[self.source.range(self.token.span).end..].starts_with(char::is_numeric)
    }

    /// For the habits that no one edit mends.
    fn advice(&self, wanted: &str) -> Option<String> {
        let advice = match (self.source.slice(self.previous.span), self.text()) {
            ("for", "(") => LOOPS,
            ("every", _) if wanted == "`{`" => TIMER,
            ("self", "," | ")") | ("(", "&") => SELF,
            ("mut", _) if wanted.starts_with("`:` and") => {
                "an argument is a copy: return the new value, or use a `mut fn`"
            }
            ("mut", _) if wanted == "`(`" => "a method that assigns begins with `mut fn`",
            ("case", _) if wanted == "`=>`" => "an arm is `pattern => { … }`, with no `case`",
            (_, ",") if wanted == "`)`" => TUPLES,
            (_, "(") if wanted == "a type" => TUPLES,
            (_, "..") if wanted == "`]`" => "there are no slices: go through the indices with `for i in a..b`",
            (_, "let" | "var") if wanted == "the name of a field" => FIELD,
            (_, "=") if wanted == "`:` and the field's type" => FIELD,
            ("emit" | "assert" | "forward" | "expect", _)
                if wanted.starts_with("`(`") || wanted.starts_with("`=` or `(`") =>
            {
                return Some(format!("it takes parentheses: `{}(…)`", self.source.slice(self.previous.span)));
            }
            ("Some", "(") => "write `if let x = a`, with no `Some`",
            ("[", "]") => "an array has at least one element",
            (")", ":") if wanted == "`{`" => "a result follows `->`, as in `fn twice(x: i64) -> i64`",
            (".." | "..=", "=>") | (_, ".." | "..=") if wanted == "a pattern" => {
                "a range has both ends, as in `10..=u8.MAX`"
            }
            (_, "if") if wanted == "`=>`" => "an arm has no guard: put the `if` inside it",
            _ if wanted == "`=>`" && matches!(self.token.kind, Kind::Operator(_)) => {
                "a pattern computes nothing: name the value with `const`"
            }
            _ if wanted == "`,` or `}`" && self.at_expr() => "put a comma before this",
            (_, "=>") if wanted == "`,` or `}`" => "the arms of a `match` with a value have commas between them",
            (_, "=>") => "the comparison is `>=`, and the arrow before a result is `->`",
            (_, "..=") => "a loop stops before its end: write `a..b + 1`",
            (_, "?") if wanted == "a type" => "an optional type is written `T?`",
            (_, "?") => "to choose a value, write `if c { a } else { b }`; for an optional's default, `a ?? b`",
            (_, "=") if wanted == "`,` or `)`" && self.form.is_none() => {
                "a named argument is written `name: value`, and a comparison `==`"
            }
            (_, "=") if wanted == "`)`" => "to compare, write `==`",
            (_, "let") if wanted == "an expression" && !self.begins_line() => {
                "`if let` stands alone, and a branch with a value holds one expression"
            }
            ("=>", "{") => "the arms of a `match` with a value are expressions, with no braces",
            (previous, "{") if wanted == "a statement" && previous.starts_with(char::is_uppercase) => {
                return Some(format!("a struct is made as a function is called: `{previous}(field: value)`"));
            }
            _ if wanted.starts_with("`:` and") && self.token.kind.is_name() && !self.begins_line() => {
                "the name comes first and then its type, as in `count: u64`"
            }
            _ if wanted.contains("name") && self.at_reserved() && !self.begins_line() => {
                return Some(format!("choose another name, such as `{}_`", self.text()));
            }
            _ => return None,
        };
        Some(advice.into())
    }

    /// Fails at a token that was not `wanted`, with this help unless the token has its own.
    fn fail_with(&mut self, wanted: &str, help: impl FnOnce(Diagnostic) -> Diagnostic) {
        let error = self.expected(wanted);
        self.fail(if error.help.is_some() { error } else { help(error) });
    }

    #[cold]
    pub(super) fn not_an_item(&mut self) {
        let words = || Word::ALL.iter().filter(|(word, _)| word.begins_item()).map(|&(_, text)| text);
        let (span, text) = (self.token.span, self.text());
        let help = match text {
            "}" => return self.fail(error(span, "this `}` closes nothing")),
            _ if self.previous.kind.word().is_some_and(Word::begins_item) && !self.begins_line() => {
                let error = error(self.previous.span, "the item before this one is not finished");
                return self.fail(error.label("this was read as a name in it"));
            }
            "let" | "var" | "static" => "outside an actor's `state` there is only `const` and `param`".into(),
            "def" | "func" | "function" => "a function begins with `fn`".into(),
            "class" | "record" | "type" | "typedef" => "a type is declared with `struct` or `enum`".into(),
            "timer" | "every" => TIMER.into(),
            "impl" => "methods stand inside their `struct`".into(),
            "pub" => "other files see every name that does not begin with `_`: leave out `pub`".into(),
            "use" | "include" | "from" => "write `import std.math` or `import \"file.l1\"`".into(),
            "on" | "state" | "window" | "initially" | "finally" => format!("`{text}` belongs inside an `actor`"),
            _ => format!("an item begins with {}", listed(words())),
        };
        self.fail_with("an item", |error| error.help(help).suggest(span, text, words()));
    }

    #[cold]
    pub(super) fn not_a_library(&mut self) {
        let help = if self.token.kind.is_name() {
            format!("write `import std.{0}` for a standard module, or `import \"{0}.l1\"` for a file", self.text())
        } else {
            "write `import std.math` or `import \"file.l1\"`".into()
        };
        self.fail_with("`std` or a path in quotes", |error| error.help(help));
    }

    /// Whether what holds the current token has ended without its `}`.
    fn is_past_members(&mut self) -> bool {
        self.at(Kind::End) || self.at_item() && self.indentation(self.token.span) == 0 && self.begins_line()
    }

    #[cold]
    pub(super) fn not_a_member(&mut self, owner: &str, members: &[&str]) {
        if self.is_past_members() {
            return self.unclosed();
        }
        let (span, text, is_item, is_field) = (self.token.span, self.text(), self.at_item(), self.at_label());
        let is_actor = members.contains(&"state");
        self.fail_with(&listed(members.iter().copied().chain(["}"])), |error| match text {
            "leafs" | "leaf" if members.contains(&"leaves") => error.help("did you mean `leaves`?").fix(span, "leaves"),
            "for" | "each" if is_actor => error.help("a handler for a stream's records begins `on each STREAM`"),
            "init" | "setup" | "start" if is_actor => error.help("did you mean `initially`?").fix(span, "initially"),
            "per" if !is_actor => error.help("write `steps: per STREAM`, or for several `steps: per a, b by FIELD`"),
            _ if is_item => error.help(format!("`{text}` begins an item, which stands outside {owner}")),
            _ if is_field && is_actor => error.help("an actor's fields go in `state { … }`"),
            _ => error.suggest(span, text, members.iter().copied()),
        });
    }

    #[cold]
    pub(super) fn not_a_field(&mut self) {
        if self.is_past_members() {
            return self.unclosed();
        }
        if self.token.kind.is_name() && !self.at_item() && self.text() != "pub" {
            self.advance();
            return self.unexpected("`:` and the field's type");
        }
        self.fail_with("a field, `fn`, `mut fn` or `}`", |error| error.help(FIELD));
    }

    #[cold]
    pub(super) fn no_process(&mut self, leaf: Name) {
        let (span, text, leaf) = (self.token.span, self.text(), self.source.slice(leaf.span));
        self.fail_with("`reads` or `process`", |error| match text {
            "state" => error.help("a leaf has no state: keep it in an actor"),
            "." => error.help("`reads` names a whole stream or window, not one of its fields"),
            _ => error.help(format!("its statements go in a block: `leaf {leaf} {{ process {{ … }} }}`")).suggest(
                span,
                text,
                ["reads", "process"],
            ),
        });
    }

    #[cold]
    pub(super) fn arm_is_no_block(&mut self) {
        let help = "an arm of a `match` statement is a block; for a value, write `return match …` or `let x = match …`";
        self.fail_with("`{`", |error| error.help(help));
    }

    #[cold]
    pub(super) fn not_a_statement(&mut self) {
        if !self.at_expr() {
            return self.unexpected("a statement");
        }
        let error = self.expected("a statement").label("a value cannot stand alone");
        self.fail(error.help("a `fn` gives its result with `return`"));
    }

    /// A statement began with the name at `first`, and no `=` follows.
    #[cold]
    pub(super) fn not_an_assignment(&mut self, first: Span) {
        const STATEMENTS: [&str; 12] =
            ["let", "if", "else", "match", "for", "return", "forward", "emit", "read", "assert", "break", "continue"];
        let word = self.source.slice(first);
        let absent = |help: &str| error(first, format!("L1 has no `{word}` statement")).help(help);
        let error = match word {
            "while" | "loop" | "do" => absent(LOOPS),
            "switch" => absent("write `match x { 1 => { … }  _ => { … } }`"),
            "elif" | "elsif" | "elseif" => absent("write `else if`").fix(first, "else if"),
            "var" | "val" | "auto" => absent("a local is declared with `let x = …`").fix(first, "let"),
            "int" | "float" | "double" => absent("a local is declared with `let x = …`"),
            "const" => absent("a `const` stands on its own, outside any actor, leaf or `fn`; here, use `let`"),
            "reads" => absent("`reads` stands in a leaf before its `process`"),
            "and" => error(first, "L1 has no `and`").help("the operator is `&&`").fix(first, "&&"),
            "or" => error(first, "L1 has no `or`").help("the operator is `||`").fix(first, "||"),
            _ => {
                let error =
                    self.expected(&format!("`=` or `(` after {}", quoted(self.source.slice(self.since(first)))));
                match self.token.kind {
                    _ if error.help.is_some() => error,
                    _ if self.text() == "==" => error.help("to assign, write `=`").fix(self.token.span, "="),
                    Kind::Colon => error.help(format!("a local is declared with `let {word}: …`")),
                    Kind::CloseBrace | Kind::Operator(_) | Kind::Compare(_) | Kind::QuestionQuestion => {
                        error.help("a value cannot stand alone: a `fn` gives its result with `return`")
                    }
                    _ => error.suggest(first, word, STATEMENTS),
                }
            }
        };
        self.fail(error);
    }

    #[cold]
    pub(super) fn chained_comparison(&mut self, first: Span) {
        let is_generic_call = self.source.slice(first) == "<" && self.within(">(").is_some();
        let help = if is_generic_call {
            "an expression gives no generic arguments: they are inferred, as in `let r: Ring<f64, 8> = Ring()`"
        } else {
            "join two comparisons with `&&`, as in `a < b && b < c`"
        };
        self.fail(error(self.token.span, "comparisons do not chain").also(first, "the first comparison").help(help));
    }

    /// Whether a member or an item begins here, where a statement should.
    pub(super) fn at_outer_declaration(&mut self) -> bool {
        match self.token.kind.word() {
            None => false,
            Some(Word::On | Word::Mut) => self.lexer.peek::<1>()[0].is_name(),
            Some(Word::Initially | Word::Finally) => self.lexer.peek() == [Kind::OpenBrace],
            Some(Word::Const) => self.at_item() && self.indentation(self.token.span) == 0,
            Some(_) => self.at_item(),
        }
    }

    /// Its indentation tells whether it was meant to be inside the block, or a `}` is missing before it.
    #[cold]
    pub(super) fn misplaced_declaration(&mut self) {
        let is_inside = |&brace: &Span| self.indentation(self.token.span) > self.indentation(brace);
        if !self.braces.last().is_some_and(is_inside) || self.brace_closed_further_out().is_some() {
            return self.unclosed();
        }
        let error = error(self.token.span, format!("`{}` cannot begin a statement", self.text()));
        self.fail(error.help("declare it outside this block"));
    }

    /// Fails because a `}` is missing, and goes on at the next item.
    #[cold]
    fn unclosed(&mut self) {
        let open = self.brace_closed_further_out().or(self.braces.last().copied()).unwrap_or(self.token.span);
        let error = error(open, "this `{` is never closed");
        self.report(if self.at(Kind::End) {
            error
        } else {
            error.also(self.token.span, "a `}` is missing before this")
        });
        while !(self.at(Kind::End) || self.at_margin() && self.at_item()) {
            self.advance();
        }
        self.halt();
    }

    /// The first brace of this item whose `}` is indented less than its own line.
    fn brace_closed_further_out(&mut self) -> Option<Span> {
        let mut open = Vec::new();
        for token in self.lexer.tokens_in(Span { start: self.braces.first()?.start, end: self.token.span.start }) {
            match token.kind {
                Kind::OpenBrace => open.push(token.span),
                Kind::CloseBrace => match open.pop() {
                    Some(brace) if self.indentation(token.span) < self.indentation(brace) => return Some(brace),
                    _ => {}
                },
                _ => {}
            }
        }
        None
    }
}

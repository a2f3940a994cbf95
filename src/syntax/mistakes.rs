//! The wording of syntax errors, which guesses at what was meant: mostly a habit from another language.

use super::ast::Name;
use super::lexer::Lexer;
use super::parser::{Parsed, Parser};
use super::token::{Kind, Word};
use crate::diagnostic::{Check, Diagnostic, did_you_mean, listed, quoted};
use crate::source::Span;

const LOOPS: &str = "every loop is a `for i in 0..N` with constant bounds, which `break` can leave early";

pub fn error(span: Span, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(Check::Syntax, span, message)
}

impl Parser<'_> {
    /// Fails at the current token, where the grammar has something else.
    #[cold]
    pub fn unexpected<T>(&mut self, wanted: &str) -> Parsed<T> {
        if !self.braces.is_empty() && (self.at(Kind::End) || wanted == "`}`" && self.at_item()) {
            return self.unclosed();
        }
        let error = self.expected(wanted);
        self.fail(error)
    }

    fn expected(&self, wanted: &str) -> Diagnostic {
        let (span, after) = (self.token.span, Span { start: self.previous.span.end, ..self.previous.span });
        let found = match self.token.kind {
            Kind::Invalid => return invalid(span, self.text()),
            Kind::End => return error(after, format!("expected {wanted}, found the end of the file")),
            Kind::Reserved(_) if wanted.contains("name") => format!("the reserved word `{}`", self.text()),
            _ => quoted(self.text()),
        };
        let error = error(span, format!("expected {wanted}, found {found}")).maybe_help(self.habit(wanted));
        // What is missing at the end of a line shows only on the next.
        if self.begins_line() && wanted.starts_with('`') { error.also(after, "expected here") } else { error }
    }

    /// Advice for the text around the current token, if it looks like another language.
    fn habit(&self, wanted: &str) -> Option<String> {
        let (before, after) = self.source.text().split_at(self.token.span.start as usize);
        let previous = self.source.slice(self.previous.span);
        let is_within = |sign: &str| {
            after.starts_with(sign)
                || (1..sign.len()).any(|cut| before.ends_with(&sign[..cut]) && after.starts_with(&sign[cut..]))
        };
        let signs = [
            ("=>", "the arrow is `->`, and the comparison is `>=`"),
            ("=<", "the comparison is `<=`"),
            ("<>", "the comparison is `!=`"),
            ("===", "the comparison is `==`"),
            ("!==", "the comparison is `!=`"),
            ("::", "a member of an enum is written `Side.Buy`"),
            (":=", "a local is declared with `let x = …`"),
            ("..=", "a range stops before its end: write `a..b + 1`"),
            ("...", "a range is written `a..b`"),
            ("++", "write `x += 1`"),
            ("--", "write `x -= 1`"),
            ("**", "there is no power operator: multiply, or declare `extern fn pow(x: f64, y: f64) -> f64`"),
            ("*/", "comments do not nest: the first `*/` ends one"),
        ];
        if let Some((_, advice)) = signs.into_iter().find(|(sign, _)| is_within(sign)) {
            return Some(advice.into());
        }
        let advice = match (previous, self.text()) {
            ("mut", _) => "every local can be assigned: leave out `mut`",
            ("not", _) => "the operator is `!`",
            (_, "and") => "the operator is `&&`",
            (_, "or") => "the operator is `||`",
            ("for", "(") => LOOPS,
            (_, "=") if matches!(wanted, "`{`" | "`)`") => "to compare, write `==`",
            (_, ".") if after[1..].starts_with(char::is_numeric) => "a float has digits on both sides, as in `0.5`",
            (_, "[") if wanted == "an expression" => "an array is used element by element, but for its first value",
            (_, "+") if wanted == "an expression" => "there is no unary `+`: leave it out",
            (_, "{") if wanted.starts_with("`->`") => "every `fn` has a result, as in `fn twice(x: i64) -> i64`",
            (_, "{") if wanted.starts_with("`..`") => "to visit an array, write `for i in 0..len(array)`",
            _ if wanted.starts_with("`:` and") && self.token.kind.is_name() && !self.begins_line() => {
                "the name comes first and then its type, as in `count: u64`"
            }
            _ if wanted.contains("name") && matches!(self.token.kind, Kind::Reserved(_)) => {
                return Some(format!("choose another name, such as `{}_`", self.text()));
            }
            _ => return None,
        };
        Some(advice.into())
    }

    #[cold]
    pub fn not_an_item<T>(&mut self) -> Parsed<T> {
        let words = || Word::ALL.iter().filter(|(word, _)| word.begins_item()).map(|&(_, text)| text);
        let help = match self.text() {
            "}" => return self.fail(error(self.token.span, "this `}` closes nothing")),
            _ if self.previous.kind.word().is_some_and(Word::begins_item) && !self.begins_line() => {
                let error = error(self.previous.span, "the item before this one is not finished");
                return self.fail(error.label("this was read as a name in it"));
            }
            "let" | "var" | "static" => "outside an actor's `state` there is only `const` and `param`".into(),
            "def" | "func" | "function" => "a function begins with `fn`".into(),
            "struct" => "a record is declared with its stream, as in `input trade(price: f64, qty: i64)`".into(),
            "import" | "use" | "include" => "a program is one file".into(),
            "on" | "state" | "window" => format!("`{}` belongs inside an `actor`", self.text()),
            text => did_you_mean(text, words()).unwrap_or_else(|| format!("an item begins with {}", listed(words()))),
        };
        let error = self.expected("an item");
        self.fail(if self.at(Kind::Invalid) || error.help.is_some() { error } else { error.help(help) })
    }

    #[cold]
    pub fn not_a_member<T>(&mut self, owner: &str, members: &[&str]) -> Parsed<T> {
        if self.at(Kind::End) || self.at_item() && self.indentation(self.token.span) == 0 && self.begins_line() {
            return self.unclosed();
        }
        let help = match self.text() {
            "fn" | "const" => Some(format!("a `{}` stands on its own, outside {owner}", self.text())),
            "leafs" | "leaf" if members.contains(&"leaves") => Some("did you mean `leaves`?".into()),
            text => did_you_mean(text, members.iter().copied()),
        };
        let error = self.expected(&listed(members.iter().copied().chain(["}"])));
        self.fail(error.maybe_help(help))
    }

    #[cold]
    pub fn no_process<T>(&mut self, leaf: Name) -> Parsed<T> {
        let help = match self.text() {
            "state" => "a leaf has no state: keep it in an actor".into(),
            "." => "`reads` names a whole stream or window, not one of its fields".into(),
            text => did_you_mean(text, ["reads", "process"]).unwrap_or_else(|| {
                format!("its statements go in a block: `leaf {} {{ process {{ … }} }}`", self.source.slice(leaf.span))
            }),
        };
        let error = self.expected("`reads` or `process`");
        self.fail(if self.at(Kind::Invalid) { error } else { error.help(help) })
    }

    #[cold]
    pub fn not_a_statement<T>(&mut self) -> Parsed<T> {
        if self.at_expr() {
            let error = self.expected("a statement").label("a value cannot stand alone");
            return self.fail(error.help("a `fn` gives its result with `return`"));
        }
        self.unexpected("a statement")
    }

    /// A statement began with a name, and no `=` follows.
    #[cold]
    pub fn not_an_assignment<T>(&mut self, name: Name) -> Parsed<T> {
        let word = self.source.slice(name.span);
        let absent = |help: &str| error(name.span, format!("L1 has no `{word}` statement")).help(help);
        let statements = ["let", "if", "else", "for", "return", "forward", "emit", "read", "assert", "continue"];
        let error = match word {
            "while" | "loop" | "do" => absent(LOOPS),
            "match" | "switch" => absent("write `if … else if … else`"),
            "elif" | "elsif" | "elseif" => absent("write `else if`"),
            "var" | "val" | "auto" | "int" | "float" | "double" => absent("a local is declared with `let x = …`"),
            "const" => absent("a `const` stands on its own, outside any actor, leaf or `fn`; here, use `let`"),
            "reads" => absent("`reads` stands in a leaf before its `process`"),
            _ if self.at(Kind::Dot) => {
                error(self.since(name.span).to(self.token.span), "a statement cannot begin with a path")
                    .note("records and windows are read-only, and only an actor's own handlers change its state")
            }
            _ => {
                let error = self.expected(&format!("`=` or `(` after {}", quoted(word)));
                let is_value = matches!(self.token.kind, Kind::CloseBrace | Kind::Operator(_) | Kind::Compare(_));
                let help = match self.token.kind {
                    _ if error.help.is_some() => None,
                    Kind::Compare(_) if self.text() == "==" => Some("to assign, write `=`".into()),
                    Kind::Colon => Some(format!("a local is declared with `let {word}: …`")),
                    _ if is_value => Some("a value cannot stand alone: a `fn` gives its result with `return`".into()),
                    _ => did_you_mean(word, statements),
                };
                error.maybe_help(help)
            }
        };
        self.fail(error)
    }

    #[cold]
    pub fn chained_comparison<T>(&mut self, first: Span) -> Parsed<T> {
        let error = error(self.token.span, "comparisons do not chain").also(first, "the first comparison");
        self.fail(error.help("join two comparisons with `&&`, as in `a < b && b < c`"))
    }

    /// Whether a handler or an item begins here, where a statement should.
    pub fn at_outer_declaration(&mut self) -> bool {
        match self.token.kind.word() {
            Some(Word::On) => self.lexer.peek::<1>()[0].is_name(),
            Some(Word::Const) => self.at_item() && self.indentation(self.token.span) == 0,
            _ => self.at_item(),
        }
    }

    /// Fails because a `}` is missing, and goes on at the next item.
    #[cold]
    pub fn unclosed<T>(&mut self) -> Parsed<T> {
        let open = self.least_likely_closed();
        let error = error(open, "this `{` is never closed");
        let failed = self.fail(match self.token.kind {
            Kind::End => error,
            _ => error.also(self.token.span, "a `}` is missing before this"),
        });
        while !(self.at(Kind::End) || self.at_margin() && self.at_item()) {
            self.advance();
        }
        failed
    }

    /// The first brace of this item whose `}` is indented less than its own line, or else the innermost open one.
    fn least_likely_closed(&self) -> Span {
        let mut lexer = Lexer::new(self.source.text());
        lexer.seek(self.braces[0].start as usize);
        let mut open = Vec::new();
        for token in std::iter::repeat_with(|| lexer.next()).take_while(|token| token.span != self.token.span) {
            match token.kind {
                Kind::OpenBrace => open.push(token.span),
                Kind::CloseBrace => match open.pop() {
                    Some(brace) if self.indentation(token.span) < self.indentation(brace) => return brace,
                    _ => {}
                },
                Kind::End => break,
                _ => {}
            }
        }
        self.braces[self.braces.len() - 1]
    }
}

/// Says what is wrong with text that is no token.
fn invalid(span: Span, text: &str) -> Diagnostic {
    let character = text.chars().next().unwrap_or_default();
    let help = match character {
        '/' => {
            return error(Span { end: span.start + 2, ..span }, "this comment is never closed")
                .help("end it with `*/`");
        }
        '0'..='9' => return error(span, format!("{} is not a number", quoted(text))).help(number_advice(text)),
        '\r' => {
            return error(span, "a line ends with a bare carriage return")
                .help("save the file with LF or CRLF line ends");
        }
        '"' | '\'' | '`' | '“' | '”' | '‘' | '’' => "L1 has no strings or characters: use a number or an enum",
        '#' => "a comment begins with `//`",
        '?' => "to choose a value, write `if c { a } else { b }`",
        '−' | '–' | '—' => "this looks like `-`, but is not: type it again",
        '→' | '⇒' => "the arrow is `->`",
        '×' | '·' => "the operator is `*`",
        '≤' | '≥' | '≠' => "the comparisons are `<=`, `>=` and `!=`",
        '\u{feff}' => "a byte-order mark may only begin the file",
        '\u{200b}'..='\u{200f}' => "it is invisible: delete it",
        _ if character.is_whitespace() => "this looks like a space, but is not: type it again",
        _ if character.is_alphabetic() => "a name has only ASCII letters, digits and `_`",
        _ => "outside comments, it has no meaning in L1",
    };
    let shown = if character.is_ascii_graphic() || character.is_alphabetic() {
        format!("`{text}`")
    } else {
        format!("U+{:04X}", character as u32)
    };
    error(span, format!("unexpected character {shown}")).help(help)
}

fn number_advice(text: &str) -> &'static str {
    match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => "a hexadecimal number is `0x` and then digits from `0` to `F`",
        [b'0', b'b' | b'B', ..] => "a binary number is `0b` and then the digits `0` and `1`",
        [b'0', b'o', ..] => "integers are decimal, `0x` or `0b`",
        [.., b'e' | b'E'] => "an exponent needs digits, as in `1e-3`",
        _ if text.split_once('.').is_some_and(|(_, rest)| !rest.starts_with(char::is_numeric)) => {
            "a float has digits on both sides of its point, as in `1.0`"
        }
        _ => "a number has no suffix: it takes its type from its place, or from a cast such as `1 as u8`",
    }
}

//! The words and signs of the language.

use index_vec::define_index_type;

use crate::scalar::{BinaryOp, Comparison, Scalar};
use crate::source::Span;

define_index_type! {
    /// A name's spelling. Equal spellings have one symbol, in every file of a program.
    pub struct Symbol = u32;
}

/// Every program's symbols begin with those of the [`Word`]s, the [`Reserved`] words, the missing name and the scalars.
impl Symbol {
    /// Stands for a name that a syntax error left out. Its spelling is empty.
    pub const MISSING: Symbol = Symbol::from_usize_unchecked(Word::ALL.len() + Reserved::ALL.len());

    pub fn of_type(scalar: Scalar) -> Symbol {
        Symbol::MISSING + 1 + scalar as usize
    }

    pub(super) fn of_reserved(word: Reserved) -> Symbol {
        Symbol::new(Word::ALL.len() + word as usize)
    }

    pub(super) fn predefined() -> impl Iterator<Item = &'static str> {
        let words = Word::ALL.iter().map(|&(_, text)| text).chain(Reserved::ALL.iter().map(|&(_, text)| text));
        words.chain([""]).chain(Scalar::ALL.map(Scalar::name))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: Kind,
    pub span: Span,
    /// Stands for its text in a fingerprint. Unlike a symbol, it does not depend on the rest of the file.
    pub(super) digest: u64,
}

/// An operator of arithmetic, bits or shifts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    Plain(BinaryOp),
    /// `+|`, `-|` and `*|`, with `Add`, `Sub` or `Mul`.
    Saturating(BinaryOp),
}

impl Operator {
    /// Greater is tighter. Casts are tighter than all of these.
    pub fn precedence(self) -> u8 {
        use BinaryOp::*;
        let (Operator::Plain(op) | Operator::Saturating(op)) = self;
        match op {
            Or => 1,
            Xor => 2,
            And => 3,
            Shl | Shr => 4,
            Add | Sub | AddWrap | SubWrap => 5,
            _ => 6,
        }
    }

    pub fn text(self) -> &'static str {
        match self {
            Operator::Plain(op) => operator_text(op),
            Operator::Saturating(BinaryOp::Add) => "+|",
            Operator::Saturating(BinaryOp::Sub) => "-|",
            Operator::Saturating(_) => "*|",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cast {
    Checked,
    Wrapping,
    Saturating,
}

impl Cast {
    pub fn text(self) -> &'static str {
        match self {
            Cast::Checked => "as",
            Cast::Wrapping => "as%",
            Cast::Saturating => "as|",
        }
    }
}

/// Why a duration's literal has no value. Either is a `type` error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BadDuration {
    /// It is no whole number of nanoseconds.
    Fractional,
    TooLong,
}

/// A number literal, before it has a type.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Integer(u64),
    /// An integer too large for any type but a float.
    Huge(f64),
    Float(f64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Name(Symbol),
    /// The lexer keeps its value.
    Number,
    /// The lexer keeps its value.
    Duration,
    /// A literal in quotes.
    Text,
    Reserved(Reserved),
    Cast(Cast),
    Operator(Operator),
    /// `+=` and its like.
    Update(Operator),
    Compare(Comparison),
    AndAnd,
    OrOr,
    Bang,
    Tilde,
    Equals,
    Arrow,
    FatArrow,
    Question,
    QuestionQuestion,
    Dot,
    DotDot,
    DotDotEquals,
    Comma,
    Colon,
    Semicolon,
    OpenParen,
    CloseParen,
    OpenBracket,
    CloseBracket,
    OpenBrace,
    CloseBrace,
    /// Text that is no token. No rule accepts it, and the error that follows says what is wrong with it.
    Invalid,
    /// Only [`tokens`](super::tokens) gives these.
    Comment,
    /// What the parser sees from an error until it recovers. No rule accepts it.
    Halted,
    End,
}

/// Declares an enum of words together with their spellings.
macro_rules! words {
    ($(#[$doc:meta])* $name:ident { $($member:ident = $text:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name { $($member,)* }

        impl $name {
            pub const ALL: &[($name, &str)] = &[$(($name::$member, $text)),*];
        }
    };
}

words! {
    Reserved {
        As = "as", Assert = "assert", Break = "break", Continue = "continue", Else = "else", Emit = "emit",
        False = "false", For = "for", Forward = "forward", If = "if", In = "in", Let = "let", Match = "match",
        Read = "read", Return = "return", True = "true",
    }
}

words! {
    /// A word that is special only in its own position. The lexer gives these the first symbols.
    Word {
        Import = "import", Const = "const", Param = "param", Enum = "enum", Struct = "struct", Input = "input",
        Output = "output", Channel = "channel", Fn = "fn", Extern = "extern", Actor = "actor", Leaf = "leaf",
        Pipeline = "pipeline", Core = "core", Test = "test",
        State = "state", Window = "window", On = "on", Readers = "readers", Reads = "reads", Process = "process",
        Actors = "actors", Leaves = "leaves", Pipelines = "pipelines", Finally = "finally", Steps = "steps",
        Per = "per", By = "by", Each = "each", Initially = "initially", Every = "every", Mut = "mut", Std = "std",
        Faults = "faults", Text = "text", Wildcard = "_",
    }
}

words! {
    /// What a number in a stream's cell counts.
    TimeUnit { Seconds = "s", Milliseconds = "ms", Microseconds = "us", Nanoseconds = "ns", }
}

impl Word {
    pub fn begins_item(self) -> bool {
        self as u8 <= Word::Test as u8
    }
}

impl Kind {
    pub const MINUS: Kind = Kind::Operator(Operator::Plain(BinaryOp::Sub));
    pub const BAR: Kind = Kind::Operator(Operator::Plain(BinaryOp::Or));

    pub fn word(self) -> Option<Word> {
        match self {
            Kind::Name(symbol) => Word::ALL.get(symbol.index()).map(|&(word, _)| word),
            _ => None,
        }
    }

    /// The symbol of a name, or of a reserved word where one may stand for a name.
    pub fn any_word(self) -> Option<Symbol> {
        match self {
            Kind::Name(symbol) => Some(symbol),
            Kind::Reserved(word) => Some(Symbol::of_reserved(word)),
            Kind::Cast(Cast::Checked) => Some(Symbol::of_reserved(Reserved::As)),
            _ => None,
        }
    }

    pub fn is_name(self) -> bool {
        matches!(self, Kind::Name(_))
    }
}

/// How the source spells an operation: a sign, or the name of a built-in.
pub fn operator_text(op: BinaryOp) -> &'static str {
    match op {
        BinaryOp::Add => "+",
        BinaryOp::Sub => "-",
        BinaryOp::Mul => "*",
        BinaryOp::Div => "/",
        BinaryOp::Rem => "%",
        BinaryOp::AddWrap => "+%",
        BinaryOp::SubWrap => "-%",
        BinaryOp::MulWrap => "*%",
        BinaryOp::Shl => "<<",
        BinaryOp::Shr => ">>",
        BinaryOp::And => "&",
        BinaryOp::Or => "|",
        BinaryOp::Xor => "^",
        _ => op.name(),
    }
}

pub fn relation_text(comparison: Comparison) -> &'static str {
    match comparison {
        Comparison::Eq => "==",
        Comparison::Ne => "!=",
        Comparison::Lt => "<",
        Comparison::Le => "<=",
        Comparison::Gt => ">",
        Comparison::Ge => ">=",
    }
}

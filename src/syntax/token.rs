//! The words and signs of the language.

use index_vec::define_index_type;

use crate::scalar::{BinaryOp, Comparison, Scalar};
use crate::source::Span;

define_index_type! {
    /// A name's spelling. Equal spellings have one symbol.
    pub struct Symbol = u32;
}

impl Symbol {
    /// The lexer gives the scalar types the symbols that follow those of the [`Word`]s.
    pub fn of_type(scalar: Scalar) -> Symbol {
        Symbol::new(Word::ALL.len() + scalar as usize)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: Kind,
    pub span: Span,
    /// Stands for its text in a fingerprint. Unlike a symbol, it does not depend on the rest of the file.
    pub digest: u64,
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
    Reserved(Reserved),
    /// `as%`
    AsWrap,
    Operator(BinaryOp),
    /// `+=` and its like.
    Update(BinaryOp),
    Compare(Comparison),
    AndAnd,
    OrOr,
    Bang,
    Tilde,
    Equals,
    Arrow,
    Dot,
    DotDot,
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
        False = "false", For = "for", Forward = "forward", If = "if", In = "in", Let = "let", Read = "read",
        Return = "return", True = "true",
    }
}

words! {
    /// A word that is special only in its own position. The lexer gives these the first symbols.
    Word {
        Const = "const", Param = "param", Enum = "enum", Input = "input", Output = "output", Channel = "channel",
        Fn = "fn", Extern = "extern", Actor = "actor", Leaf = "leaf", Pipeline = "pipeline", Core = "core",
        State = "state", Window = "window", On = "on", Readers = "readers", Reads = "reads", Process = "process",
        Actors = "actors", Leaves = "leaves", Pipelines = "pipelines", Finally = "finally", Steps = "steps",
        Per = "per",
    }
}

impl Word {
    pub fn begins_item(self) -> bool {
        self as u8 <= Word::Core as u8
    }
}

impl Kind {
    pub fn word(self) -> Option<Word> {
        match self {
            Kind::Name(symbol) => Word::ALL.get(symbol.index()).map(|&(word, _)| word),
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

//! Text to a syntax tree, with recovery. It knows the grammar and follows imports, but nothing of what names mean.

pub mod ast;
mod comments;
mod encoding;
mod grammar;
mod highlight;
mod lexer;
pub mod list;
mod literal;
mod load;
mod parser;
mod symbols;
mod token;

pub use ast::Ast;
pub use comments::comment_text;
pub use highlight::{Highlight, highlights};
pub use lexer::tokens;
pub use literal::{DURATION_UNITS, quote};
pub use load::{Parsed, Reader, identity, load, parse, parse_alone, read_file};
pub use parser::MAX_OPERATIONS;
pub use symbols::is_name;
pub use token::{
    BadDuration, Cast, Kind, Number, Operator, Reserved, Symbol, TimeUnit, Token, Word, operator_text, relation_text,
};

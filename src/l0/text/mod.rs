//! L0 as text, in two forms that one grammar reads. `docs/l0.md` describes both.
//!
//! The plain form is for people: [`Printer`] writes it, and [`parse`] reads one core of it and makes up the homes
//! and the interface that it leaves out. The full form is a portable unit: [`write_unit`] and [`read_unit`] keep
//! everything, down to the numbering of values. Reading checks only spelling; the rest is the verifier's job.

mod body;
mod context;
mod cursor;
mod migrate;
mod origins;
mod print;
mod read;
mod sketch;
mod spelling;
mod unit;

pub use print::{FunctionPrinter, Printer, plain};
pub use sketch::parse;
pub use unit::{Provenance, read_unit, write_unit};

/// Why some text is not L0.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// Counted from 1.
    pub line: u32,
    pub message: String,
}

impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "line {}: {}", self.line, self.message)
    }
}

impl std::error::Error for Error {}

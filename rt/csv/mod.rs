//! Reads CSV as people and instruments save it.
//!
//! [`preamble`] finds the header and the delimiter, and makes of them a [`table`], which defines what a [`row`] means.
//! [`batch`] is the table's shortcut for ordinary rows. [`decoder`] follows a file through its headers and units, and
//! [`message`] words what it refuses.

mod batch;
mod decimals;
mod decoder;
mod header;
mod line_ends;
mod message;
mod preamble;
mod row;
mod separators;
mod split;
mod table;
mod wrapping;

pub use decoder::CsvDecoder;
pub use row::Delimiter;
pub use table::Dialect;

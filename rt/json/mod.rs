//! Reads JSON Lines: an object on each line, with a key for each field.
//!
//! The scanner is this project's own because it reads each number's text in place, as a cell, so that integers and
//! times stay exact, and because it takes the `NaN` and `Infinity` that Python writes. [`scanner`] knows the syntax,
//! [`layout`] what a record looks like, and [`reader`] fills one in. A line depends on no other, so the shortcut is the
//! same code.

mod decoder;
mod layout;
mod reader;
mod scanner;

pub use decoder::JsonDecoder;
pub use layout::{Member, Node, layout};

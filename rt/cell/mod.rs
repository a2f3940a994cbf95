//! One cell of text and the part of a record that it fills, in any format.
//!
//! [`mod@column`] defines what a cell means, and [`quick`] is a shortcut to the same result for the usual spellings.

mod column;
pub mod formula;
mod quick;
#[cfg(test)]
mod tests;

pub use column::{Column, Refusal, spells_none};
pub use quick::{Cell, Specialised};

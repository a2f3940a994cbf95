//! Alias analysis, and what memory holds at first.

mod initial;
mod objects;
mod reach;

pub use initial::InitialState;
pub use objects::{Object, ObjectId, Objects};
pub use reach::{accessed_type, index_length};

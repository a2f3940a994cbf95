//! The answers to the editor's requests. A cursor is an offset in the document of a snapshot.

pub mod completion;
mod describe;
pub mod diagnostics;
pub mod hints;
pub mod hover;
pub mod navigation;
pub mod rename;
pub mod signature;
pub mod symbols;

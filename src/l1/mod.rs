//! L1, the checked form of a program: names resolved, generics instantiated, expressions typed, constants evaluated and
//! the schedule fixed.
//!
//! A [`Program`] that comes without errors has passed every check of the language but the limit on a core's memory,
//! which needs the layout.

mod analysis;
mod check;
mod code;
mod declaration;
mod errors;
pub mod evaluate;
mod fold;
mod graph;
mod ids;
mod index;
pub mod libm;
mod print;
mod program;
mod schedule;
mod stack;
mod structure;
mod types;
mod value;
mod walk;
mod whole;

pub use analysis::{Analysis, check, check_for_editor};
pub use code::*;
pub use declaration::Declaration;
pub use ids::*;
pub use index::*;
pub use program::*;
pub use schedule::*;
pub use types::*;
pub use value::*;
pub use whole::hash;

pub use crate::syntax::list::List;

//! Source files and places in them.

use serde::{Deserialize, Serialize};

/// A place as users count it: lines and characters from 1. Line 0 is no place.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

//! Machine code for people to read.

use crate::code::{Code, Row};
use crate::l0::{FunctionId, Unit};

/// One machine instruction.
#[derive(Clone, Debug, PartialEq)]
pub struct Line {
    pub offset: u32,
    pub bytes: Vec<u8>,
    /// In Intel syntax, with the names of symbols.
    pub text: String,
    /// The row that holds the instruction.
    pub row: Row,
}

/// The instructions of one function of the core with that index.
pub fn disassemble(_unit: &Unit, _code: &Code, _core: usize, _function: FunctionId) -> Vec<Line> {
    Vec::new()
}

/// The bytes of every function.
pub fn hex_dump(_unit: &Unit, _code: &Code) -> String {
    String::new()
}

/// Every function's instructions, under the lines of `source` and the L0 operations that they come from.
pub fn listing(_unit: &Unit, _code: &Code, _source: Option<&str>) -> String {
    String::new()
}

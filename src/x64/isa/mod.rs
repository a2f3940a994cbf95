//! The instruction set: opcodes, the shape of an instruction, registers, and their bytes.

mod encode;
mod instruction;
pub mod integer;
mod opcode;
pub mod register;
pub mod vector;

pub use encode::{encode, pad};
pub use instruction::{Base, Condition, Instruction, Memory, Rm};
pub use opcode::{Opcode, Operation, Size};

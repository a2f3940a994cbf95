//! Vector loops.

use super::abi::Abi;
use super::manager::Context;
use crate::l0::Function;

pub struct VectorLoop {
    pub function: Function,
    pub least_steps: u32,
}

pub fn loops(_: &Function, _: &Abi, _: &mut Context) -> Vec<VectorLoop> {
    Vec::new()
}

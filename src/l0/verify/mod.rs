//! The gates.

use super::{Core, Unit};
use crate::interface::Interface;

#[derive(Clone, Debug)]
pub struct Violation(String);

impl std::fmt::Display for Violation {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(f)
    }
}

pub fn verify(_: &Core, _: &Interface, _: usize) -> Vec<Violation> {
    Vec::new()
}

pub fn verify_unit(_: &Unit) -> Vec<Violation> {
    Vec::new()
}

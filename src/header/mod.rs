//! The C header of a program.

use crate::interface::{Interface, Prefix};

#[derive(Clone, Copy, Debug)]
pub struct Options<'a> {
    pub prefix: &'a Prefix,
    /// The source file, as the header's comments call it.
    pub source_name: &'a str,
    pub recoverable: bool,
}

pub fn write(_interface: &Interface, _options: &Options) -> String {
    String::new()
}

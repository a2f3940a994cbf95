//! From machine code to a relocatable ELF object with unwind tables and DWARF, the gate that reads it back, and
//! static archives.
//!
//! Every part writes its bytes into a `Section`, and only `elf` knows the container.

mod archive;
mod check;
mod dwarf;
mod elf;
mod image;
mod machine;
mod section;
mod unwind;

pub use archive::archive;
pub use check::check;

use crate::code::Code;
use crate::interface::Prefix;
use crate::l0::Unit;
use crate::tables::Table;
use image::Image;
use machine::Machine;

/// The section that holds [`Options::about`]. It is not loaded, and linkers join those of several objects.
pub const ABOUT_SECTION: &str = ".l1.about";

/// The weak function that every fault calls.
const ON_FAULT: &str = "l1_on_fault";

#[derive(Clone, Copy, Debug)]
pub struct Options<'a> {
    pub prefix: &'a Prefix,
    /// What the relative paths of source files start from.
    pub folder: &'a str,
    /// Whether to include DWARF. Unwind tables and symbols are always there.
    pub debug: bool,
    /// Only for an executable, whose runtime finds the cores through it. The API's symbols are then local.
    pub descriptor: Option<&'a [u8]>,
    pub tables: &'a [Table],
    pub about: &'a [u8],
}

/// Something that the file format cannot express. For an accepted program it is a defect of the compiler.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(String);

impl Error {
    fn of(cause: impl std::fmt::Display) -> Error {
        Error(cause.to_string())
    }
}

impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

/// The object for a canonical unit and its code. The same arguments give the same bytes.
pub fn write(unit: &Unit, code: &Code, options: &Options) -> Result<Vec<u8>, Error> {
    let machine = Machine::of(code.architecture);
    let mut image = Image::new(unit, code, options);
    if code.size() > code.architecture.max_code_size() {
        return Err(Error::of("the code is larger than its jumps reach"));
    }
    let mut sections = vec![unwind::table(machine, &image).map_err(Error::of)?];
    if options.debug {
        sections.extend(unwind::table_for_debuggers(machine, &image).map_err(Error::of)?);
        sections.extend(dwarf::sections(unit, &mut image, options).map_err(Error::of)?);
    }
    let (loaded, symbols) = image.into_parts();
    sections.extend(loaded);
    elf::write(machine, sections, symbols, &unit.interface, options).map_err(Error::of)
}

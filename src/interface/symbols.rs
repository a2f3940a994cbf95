//! The symbols that an object exports.

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use super::Core;

/// What every C name of a program begins with. It is a C identifier.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Prefix(String);

/// A function of a core's C API.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entry {
    Init,
    Run,
    Finish,
    /// Only in a recoverable build.
    Recover,
}

/// See [`Interface::layout`](super::Interface::layout).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout(pub u32);

/// The text given for a prefix is no C identifier.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InvalidPrefix;

impl Entry {
    pub const ALL: [Entry; 4] = [Entry::Init, Entry::Run, Entry::Finish, Entry::Recover];

    pub fn name(self) -> &'static str {
        ["init", "run", "finish", "recover"][self as usize]
    }
}

impl Prefix {
    /// The default for a source file: its stem, made into an identifier.
    pub fn of_file(path: &Path) -> Prefix {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let name: String = stem.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
        name.parse().unwrap_or_else(|InvalidPrefix| Prefix(format!("l1_{name}")))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The function's name in C, and its symbol: `risk_main_run`.
    pub fn symbol(&self, core: &Core, entry: Entry) -> String {
        format!("{self}_{}_{}", core.declaration.name, entry.name())
    }

    /// The table by which a host describes a fault.
    pub fn fault_sites(&self) -> String {
        format!("{self}_fault_sites")
    }

    /// The table by which a host saves and loads the core's state.
    pub fn schema(&self, core: &Core) -> String {
        format!("{self}_{}_schema", core.declaration.name)
    }

    /// A second global symbol for the same function, to which the header binds its declaration. A host that was
    /// compiled against another layout therefore does not link.
    pub fn checked_symbol(&self, core: &Core, entry: Entry, layout: Layout) -> String {
        format!("{}_layout_{layout}", self.symbol(core, entry))
    }
}

impl FromStr for Prefix {
    type Err = InvalidPrefix;

    fn from_str(text: &str) -> Result<Prefix, InvalidPrefix> {
        let begins_well = text.starts_with(|c: char| !c.is_ascii_digit());
        let is_identifier = begins_well && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if is_identifier { Ok(Prefix(text.to_owned())) } else { Err(InvalidPrefix) }
    }
}

impl fmt::Display for Prefix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:08x}", self.0)
    }
}

impl fmt::Display for InvalidPrefix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a prefix is made of ASCII letters, digits and `_`, and does not begin with a digit")
    }
}

impl std::error::Error for InvalidPrefix {}

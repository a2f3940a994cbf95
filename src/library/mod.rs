//! The standard library: L1 source that the compiler carries.
//!
//! A saved state holds the private fields of these structs too, so their names, types and meanings never change.

macro_rules! modules {
    ($($name:literal)*) => { [$(($name, include_str!(concat!($name, ".l1")))),*] };
}

/// Each module's name after `std.`, and its text.
const MODULES: &[(&str, &str)] = &modules!["bytes" "calendar" "filter" "math" "matrix" "quaternion" "stats" "table" "temporal" "text" "vector" "window"];

pub fn modules() -> impl Iterator<Item = &'static str> {
    MODULES.iter().map(|&(name, _)| name)
}

pub fn source(name: &str) -> Option<&'static str> {
    MODULES.iter().find(|&&(known, _)| known == name).map(|&(_, text)| text)
}

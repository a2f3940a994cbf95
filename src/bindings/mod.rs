//! Safe wrappers of the C API, for hosts in other languages.

pub mod python;
pub mod rust;

use rustc_hash::FxHashSet;

/// The names of one scope of a wrapper. One that is reserved or in use gets `_` appended until it is free.
struct Scope(FxHashSet<String>);

impl Scope {
    /// The reserved words have spaces between them.
    fn new(reserved: &[&str]) -> Scope {
        Scope(reserved.iter().flat_map(|words| words.split_whitespace()).map(str::to_owned).collect())
    }

    fn claim(&mut self, wanted: &str) -> String {
        let mut name = wanted.to_owned();
        while !self.0.insert(name.clone()) {
            name.push('_');
        }
        name
    }
}

/// `flight_plan` and `Ring<f64, 16>` as `FlightPlan` and `RingF64_16`.
fn type_name(spelling: &str) -> String {
    let words = spelling.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let name: String = words
        .map(|word| match word.split_at(1) {
            (first, _) if first.starts_with(|c: char| c.is_ascii_digit()) => format!("_{word}"),
            (first, rest) => first.to_uppercase() + rest,
        })
        .collect();
    if name.starts_with(|c: char| c.is_ascii_alphabetic()) { name } else { format!("L1{name}") }
}

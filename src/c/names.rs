//! The identifiers that generated code adds to those of the header.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::interface::{Interface, Prefix, is_reserved};

/// What the prelude and the functions' heads declare.
const FIXED: [&str; 7] = ["state", "io", "memcpy", "memset", "sqrt", "sqrtf", "main"];

pub struct Names {
    in_file: FxHashSet<String>,
    in_function: FxHashSet<String>,
    /// For each name that the function has wanted, the last number that was put after it.
    numbers: FxHashMap<String, u32>,
}

fn is_part_of_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

impl Names {
    pub fn new(header: &str, prefix: &Prefix, interface: &Interface) -> Names {
        let prefix = format!("{prefix}_").to_lowercase();
        let declared = header.split(|c| !is_part_of_name(c)).filter(|word| word.to_lowercase().starts_with(&prefix));
        let externs = interface.externs.iter().map(|function| function.declaration.name.as_str());
        let in_file = declared.chain(externs).chain(FIXED).map(String::from).collect();
        Names { in_file, in_function: FxHashSet::default(), numbers: FxHashMap::default() }
    }

    pub fn begin_function(&mut self) {
        self.in_function.clear();
        self.numbers.clear();
    }

    /// A free name like the one wanted, which stays taken to the end of the function.
    pub fn local(&mut self, wanted: &str) -> String {
        let mut stem = wanted.replace(|c| !is_part_of_name(c), "_");
        let is_others = ["l1_", "L1_", "FLT_", "DBL_", "LDBL_"].iter().any(|start| stem.starts_with(start));
        if is_others || !stem.starts_with(|c: char| c.is_ascii_alphabetic()) {
            stem.insert(0, 'v');
        }
        let number = self.numbers.entry(stem.clone()).or_default();
        loop {
            *number += 1;
            let name = if *number == 1 { stem.clone() } else { format!("{stem}_{number}") };
            if !is_reserved(&name) && !self.in_file.contains(&name) && self.in_function.insert(name.clone()) {
                return name;
            }
        }
    }

    /// The same, to the end of the file.
    pub fn global(&mut self, wanted: &str) -> String {
        let name = self.local(wanted);
        self.in_file.insert(name.clone());
        name
    }
}

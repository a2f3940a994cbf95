//! What a fault's line and column leave untold.
//!
//! Each chain of calls that can end in a fault has a number, as in Ball and Larus, "Efficient Path Profiling" (1996).
//! There can be millions, so one entry of the table stands for all the chains that differ only outside a routine.

use index_vec::define_index_type;
use serde::{Deserialize, Serialize};

use crate::source::{FileId, Position};

define_index_type! {
    /// What a fault leaves at [`FAULT_SITE`](super::offset::FAULT_SITE).
    pub struct FaultSiteId = u32;
    DISABLE_MAX_INDEX_CHECK = true;
}

impl FaultSiteId {
    /// The first file, outside every function, and without a text. Every program has it.
    pub const PLAIN: FaultSiteId = FaultSiteId::from_raw_unchecked(0);

    pub fn plus(self, paths: u32) -> FaultSiteId {
        FaultSiteId::from_raw(self.raw().wrapping_add(paths))
    }
}

/// Shared by all faults with the same file, text and innermost call. The standard library's frames are left out.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct FaultSite {
    /// The file that the fault's line and column are in.
    pub file: FileId,
    /// The text of an `assert`.
    pub text: Option<String>,
    /// The innermost call, if the fault is in a function.
    pub call: Option<Call>,
    /// How many numbers the entry takes: one for each chain that leads to that call.
    pub paths: u32,
}

impl Default for FaultSite {
    fn default() -> FaultSite {
        FaultSite { file: FileId::MAIN, text: None, call: None, paths: 1 }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Call {
    /// What was called: `distance`, or `Debounce.next`.
    pub function: String,
    /// Of its name in the call.
    pub position: Position,
    /// For the entry's first number, the earlier site whose `call` is the next one out. The others follow it.
    pub caller: FaultSiteId,
}

impl super::Interface {
    /// What a host shows of an entry: its paths and its caller, and its file, its text and the note of its call.
    pub fn describe_site(&self, FaultSite { file, text, call, paths }: &FaultSite) -> ([u32; 2], [String; 3]) {
        let note = call.as_ref().map(|Call { function, position: Position { file, line, column }, .. }| {
            format!("\n  note: in {function}, called at {}:{line}:{column}", self.files[*file].path)
        });
        let texts = [self.files[*file].path.clone(), text.clone().unwrap_or_default(), note.unwrap_or_default()];
        ([*paths, call.as_ref().map_or(0, |call| call.caller.raw())], texts)
    }

    /// The entry of a site, and then that of each call further out.
    pub fn chain_of(&self, site: FaultSiteId) -> impl Iterator<Item = &FaultSite> {
        let find = |site: FaultSiteId| {
            let mut path = site.raw();
            let entry =
                self.fault_sites.iter().find(|entry| path.checked_sub(entry.paths).map(|rest| path = rest).is_none());
            entry.map(|entry| (entry, path))
        };
        let next = move |&(entry, path): &(&FaultSite, u32)| find(entry.call.as_ref()?.caller.plus(path));
        std::iter::successors(find(site), next).map(|(entry, _)| entry)
    }
}

//! What a fault's line and column leave untold.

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
}

/// Shared by all faults with the same file, text and chain of calls. The standard library's frames are left out.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FaultSite {
    /// The file that the fault's line and column are in.
    pub file: FileId,
    /// The text of an `assert`.
    pub text: Option<String>,
    /// The innermost call, if the fault is in a function.
    pub call: Option<Call>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Call {
    /// What was called: `distance`, or `Debounce.next`.
    pub function: String,
    /// Of its name in the call.
    pub position: Position,
    /// An earlier site, whose `call` is the next one out.
    pub caller: FaultSiteId,
}

impl super::Interface {
    /// What a host shows of a site: its caller's number, and its file, its text and the note of its call.
    pub fn describe_site(&self, site: FaultSiteId) -> (usize, [String; 3]) {
        let FaultSite { file, text, call } = &self.fault_sites[site];
        let note = call.as_ref().map(|Call { function, position: Position { file, line, column }, .. }| {
            format!("\n  note: in {function}, called at {}:{line}:{column}", self.files[*file].path)
        });
        let texts = [self.files[*file].path.clone(), text.clone().unwrap_or_default(), note.unwrap_or_default()];
        (call.as_ref().map_or(0, |call| call.caller.index()), texts)
    }

    /// The calls that led to a site, from the innermost out.
    pub fn calls_to(&self, site: FaultSiteId) -> impl Iterator<Item = &Call> {
        std::iter::successors(self.fault_sites[site].call.as_ref(), |call| self.fault_sites[call.caller].call.as_ref())
    }
}

//! Builds the table of fault sites. A call gets an entry only once something in it can fault.

use std::collections::BTreeMap;

use index_vec::{IndexVec, define_index_type, index_vec};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use crate::interface::{Call, FaultSite, FaultSiteId};
use crate::l0::Routine;
use crate::source::{FileId, Position};

define_index_type! { pub struct FrameId = u32; }

impl FrameId {
    /// Outside every function.
    pub const STAGE: FrameId = FrameId::from_raw_unchecked(0);
}

/// The calls of a routine so far.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Callers {
    calls: SmallVec<[(Position, FrameId); 1]>,
    /// How many chains of calls end in one of them.
    paths: u32,
    /// What each of a shared routine's calls adds. The copies of one call, as in those of a handler, count once.
    addends: BTreeMap<(Position, FrameId), FaultSiteId>,
}

/// One copy of a function's code. An expansion has one caller.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Frame {
    /// Its name and file. One of the standard library has none, and shows as its caller.
    function: Option<(String, FileId)>,
    callers: Callers,
}

pub struct FaultSites {
    table: Vec<FaultSite>,
    next: FaultSiteId,
    frames: IndexVec<FrameId, Frame>,
    frame_ids: FxHashMap<Frame, FrameId>,
    /// For a frame and an `assert`'s text, the first of the sites that stand for its paths.
    sites: FxHashMap<(FrameId, Option<String>), FaultSiteId>,
}

impl FaultSites {
    pub fn new() -> FaultSites {
        let stage = Frame { function: None, callers: Callers { paths: 1, ..Callers::default() } };
        FaultSites {
            table: vec![FaultSite::default()],
            next: FaultSiteId::new(1),
            frames: index_vec![stage],
            frame_ids: FxHashMap::default(),
            sites: [((FrameId::STAGE, None), FaultSiteId::PLAIN)].into_iter().collect(),
        }
    }

    pub fn finish(self) -> Vec<FaultSite> {
        self.table
    }

    /// Adds a call from that frame, and gives what it adds to the site of a fault in the callee.
    pub fn add_call(&self, callers: &mut Callers, call: Position, from: FrameId) -> FaultSiteId {
        *callers.addends.entry((call, from)).or_insert_with(|| {
            let addend = FaultSiteId::from_raw(callers.paths);
            callers.calls.push((call, from));
            callers.paths = callers.paths.saturating_add(self.frames[from].callers.paths);
            addend
        })
    }

    pub fn expand(&mut self, function: &Routine, call: Position, from: FrameId) -> FrameId {
        let paths = self.frames[from].callers.paths;
        self.enter(function, Callers { calls: smallvec![(call, from)], paths, ..Callers::default() })
    }

    pub fn enter(&mut self, function: &Routine, callers: Callers) -> FrameId {
        let function = (!function.is_standard).then(|| (function.name.clone(), function.position.file));
        let frame = Frame { function, callers };
        *self.frame_ids.entry(frame).or_insert_with_key(|frame| self.frames.push(frame.clone()))
    }

    /// The site of a fault in the frame, before any call has added to it.
    pub fn site(&mut self, frame: FrameId, text: Option<&str>) -> FaultSiteId {
        let key = (frame, text.map(str::to_owned));
        if let Some(&known) = self.sites.get(&key) {
            return known;
        }
        let entries = self.entries(frame);
        let first = self.next;
        for entry in entries {
            self.next = self.next.plus(entry.paths);
            self.table.push(FaultSite { text: key.1.clone(), ..entry });
        }
        *self.sites.entry(key).or_insert(first)
    }

    /// Those for all the paths to a frame, in order.
    fn entries(&mut self, frame: FrameId) -> Vec<FaultSite> {
        let Frame { function, callers } = self.frames[frame].clone();
        let mut entries = Vec::from_iter((frame == FrameId::STAGE).then(FaultSite::default));
        for (position, from) in callers.calls {
            let Some((function, file)) = function.clone() else {
                entries.extend(self.entries(from));
                continue;
            };
            let call = Call { function, position, caller: super::with_stack(|| self.site(from, None)) };
            entries.push(FaultSite { file, text: None, call: Some(call), paths: self.frames[from].callers.paths });
        }
        entries
    }
}

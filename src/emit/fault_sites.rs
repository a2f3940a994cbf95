//! Builds the table of fault sites. A call gets an entry only once something in it can fault.

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;

use crate::interface::{Call, FaultSite, FaultSiteId};
use crate::l0::Routine;
use crate::source::{FileId, Position};

pub struct FaultSites {
    table: IndexVec<FaultSiteId, FaultSite>,
    ids: FxHashMap<FaultSite, FaultSiteId>,
    /// The calls that are being expanded, without those of the standard library.
    calls: Vec<Pending>,
    /// The sites of as many of them as have one.
    sites: Vec<FaultSiteId>,
}

struct Pending {
    function: String,
    file: FileId,
    position: Position,
}

impl FaultSites {
    pub fn new() -> FaultSites {
        let ids = [(FaultSite::default(), FaultSiteId::PLAIN)].into_iter().collect();
        FaultSites { table: index_vec![FaultSite::default()], ids, calls: Vec::new(), sites: Vec::new() }
    }

    pub fn finish(self) -> IndexVec<FaultSiteId, FaultSite> {
        self.table
    }

    /// How many calls are being expanded.
    pub fn depth(&self) -> usize {
        self.calls.len()
    }

    pub fn enter(&mut self, function: &Routine, call: Position) {
        self.calls.push(Pending { function: function.name.clone(), file: function.position.file, position: call });
    }

    pub fn return_to(&mut self, depth: usize) {
        self.calls.truncate(depth);
        self.sites.truncate(depth);
    }

    /// The site of a fault in the current code.
    pub fn current(&mut self, text: Option<&str>) -> FaultSiteId {
        let innermost = |sites: &[FaultSiteId]| sites.last().copied().unwrap_or(FaultSiteId::PLAIN);
        while let Some(Pending { function, file, position }) = self.calls.get(self.sites.len()) {
            let call = Call { function: function.clone(), position: *position, caller: innermost(&self.sites) };
            let site = self.intern(FaultSite { file: *file, text: None, call: Some(call) });
            self.sites.push(site);
        }
        let site = innermost(&self.sites);
        text.map_or(site, |text| self.intern(FaultSite { text: Some(text.to_owned()), ..self.table[site].clone() }))
    }

    fn intern(&mut self, site: FaultSite) -> FaultSiteId {
        *self.ids.entry(site).or_insert_with_key(|site| self.table.push(site.clone()))
    }
}

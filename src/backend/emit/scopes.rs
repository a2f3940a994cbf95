//! Which scope declares each local, and which scopes lie within which.

use std::ops::Range;

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;

use crate::l0::{Core, RegionId, RegionKind, ScopeId, Storage, VariableKind};

pub struct ScopeIndex {
    declaring: FxHashMap<RegionId, ScopeId>,
    /// Each scope with those within it, as a part of a preorder.
    subtrees: IndexVec<ScopeId, Range<u32>>,
}

impl ScopeIndex {
    pub fn new(Core { origins, regions, .. }: &Core) -> ScopeIndex {
        let mut declaring = FxHashMap::default();
        let mut sizes = index_vec![1; origins.scopes.len()];
        for (id, scope) in origins.scopes.iter_enumerated().rev() {
            for variable in scope.variables.iter().filter(|variable| variable.kind != VariableKind::Outer) {
                if let Storage::Memory(_, address) = variable.storage
                    && regions[address.region].kind == RegionKind::Local
                {
                    // Several scopes may name the same place.
                    declaring.entry(address.region).and_modify(|scope| *scope = ScopeId::CORE).or_insert(id);
                }
            }
            if let Some(parent) = scope.parent() {
                sizes[parent] += sizes[id];
            }
        }
        // A range grows as the scopes within it get their places.
        let mut subtrees: IndexVec<ScopeId, Range<u32>> = index_vec![0..1; origins.scopes.len()];
        for (id, scope) in origins.scopes.iter_enumerated() {
            if let Some(parent) = scope.parent() {
                let start = subtrees[parent].end;
                subtrees[parent].end += sizes[id];
                subtrees[id] = start..start + 1;
            }
        }
        ScopeIndex { declaring, subtrees }
    }

    /// The scope in which a region's variable can be named.
    pub fn of(&self, region: RegionId) -> ScopeId {
        self.declaring.get(&region).copied().unwrap_or(ScopeId::CORE)
    }

    /// Every scope encloses itself.
    pub fn encloses(&self, outer: ScopeId, inner: ScopeId) -> bool {
        outer == ScopeId::CORE || self.subtrees[outer].contains(&self.subtrees[inner].start)
    }
}

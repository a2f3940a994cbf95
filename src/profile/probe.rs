//! The places in an emitted core at which something is counted.

use index_vec::{IndexVec, index_vec};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use crate::l0::analysis::Cfg;
use crate::l0::{Block, Core, FunctionId, Origins, RoutineId, ScopeId, ScopeKind, Terminator};
use crate::source::Position;

/// The site of code that stands for no construct, such as the end of a routine.
const NO_SITE: u32 = 0;

/// Something that happens in a routine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Event {
    /// The stage runs, or the function is called.
    Entry,
    /// The site is reached.
    Site(u32),
    /// A site branches. The second number tells apart the branches of one site.
    Branch(u32, u32),
}

/// The event happens once each time the block runs. A routine that is expanded twice has all its probes twice.
pub struct Probe {
    pub function: FunctionId,
    pub block: Block,
    pub routine: RoutineId,
    pub event: Event,
    pub position: Position,
}

/// One expansion of a routine, and the one that it lies in.
#[derive(Clone, Copy)]
struct Expansion {
    scope: ScopeId,
    routine: RoutineId,
    parent: ScopeId,
}

/// Those of one block stand together.
pub fn probes(core: &Core) -> Vec<Probe> {
    let origins = &core.origins;
    let expansions = enclosing_expansions(origins);
    let mut entered = index_vec![false; origins.scopes.len()];
    let (mut reached, mut branches) = (FxHashSet::default(), FxHashMap::default());
    let mut probes = Vec::new();
    // In this order, the first block to mention a construct is the one in which it begins.
    let blocks = |(id, function)| Cfg::new(function).order.into_iter().map(move |block| (id, block));
    for (function, block) in core.functions.iter_enumerated().flat_map(blocks) {
        let graph = &core.functions[function];
        let data = &graph[block];
        for origin in data.insts.iter().map(|&value| graph[value].origin).chain([data.origin]) {
            let place = origins[origin];
            let mut outer = expansions[place.scope];
            while let Some(Expansion { scope, routine, parent }) = outer.filter(|outer| !entered[outer.scope]) {
                entered[scope] = true;
                probes.push(Probe {
                    function,
                    block,
                    routine,
                    event: Event::Entry,
                    position: origins.routines[routine].position,
                });
                outer = expansions[parent];
            }
            if let Some(Expansion { scope, routine, .. }) = expansions[place.scope]
                && place.site != NO_SITE
                && reached.insert((scope, place.site))
            {
                probes.push(Probe {
                    function,
                    block,
                    routine,
                    event: Event::Site(place.site),
                    position: place.position,
                });
            }
        }
        let place = origins[data.origin];
        if let (Terminator::Branch { .. }, Some(Expansion { scope, routine, .. })) =
            (&data.terminator, expansions[place.scope])
        {
            let earlier: &mut u32 = branches.entry((scope, place.site)).or_default();
            probes.push(Probe {
                function,
                block,
                routine,
                event: Event::Branch(place.site, *earlier),
                position: place.position,
            });
            *earlier += 1;
        }
    }
    probes
}

/// For each scope, the innermost expansion that holds it.
fn enclosing_expansions(origins: &Origins) -> IndexVec<ScopeId, Option<Expansion>> {
    let mut expansions: IndexVec<ScopeId, Option<Expansion>> = IndexVec::new();
    for (scope, data) in origins.scopes.iter_enumerated() {
        expansions.push(match data.kind {
            ScopeKind::Core => None,
            ScopeKind::Expansion { parent, routine, .. } => Some(Expansion { scope, routine, parent }),
            ScopeKind::Routine(routine) => Some(Expansion { scope, routine, parent: ScopeId::CORE }),
            ScopeKind::Block { parent } => expansions[parent],
        });
    }
    expansions
}

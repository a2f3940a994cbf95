//! The scopes and variables that debug information is made from.

use super::interface::{is_printable, is_printable_routine};
use super::report::{Invariant, Report, Site};
use super::shapes::Shapes;
use crate::interface::{self, Interface};
use crate::l0::{Address, Core, Home, ScopeId, ScopeKind, Storage};

pub fn check(core: &Core, interface: &Interface, outside: &interface::Core, report: &mut Report) {
    let (origins, shapes) = (&core.origins, Shapes::new(interface));
    let mut add = |message: String| report.add(Invariant::Origins, Site::Whole, message);
    if origins.places.first().is_none_or(|place| place.scope != ScopeId::CORE) {
        add("the first origin must be in the core's scope".into());
    }
    if origins.record.is_some() {
        add("a record has no address before there are pointers".into());
    }
    for (id, _) in origins.places.iter_enumerated().filter(|(_, place)| place.scope >= origins.scopes.len()) {
        add(format!("origin {} is in no scope", id.index()));
    }
    let calls = origins.scopes.iter().filter_map(|scope| match scope.kind {
        ScopeKind::Expansion { call, .. } => Some(call),
        _ => None,
    });
    let positions = origins.places.iter().map(|place| place.position);
    let mut positions = positions.chain(origins.routines.iter().map(|routine| routine.position)).chain(calls);
    if positions.any(|position| position.file >= interface.files.len()) {
        add("a position is in no file".into());
    }
    let has_routines = origins.scopes.iter().any(|scope| matches!(scope.kind, ScopeKind::Routine(_)));
    let sites: u64 = interface.fault_sites.iter().map(|entry| u64::from(entry.paths)).sum();
    // A call's addend, and what the inliner makes of one, counts paths that may have no fault at their end.
    if !has_routines && origins.places.iter().any(|place| u64::from(place.fault_site.raw()) >= sites) {
        add("an origin names a fault site that does not exist".into());
    }
    for (id, _) in origins.routines.iter_enumerated().filter(|(_, routine)| !is_printable_routine(&routine.name)) {
        add(format!("routine {} has no printable name", id.index()));
    }
    for (id, scope) in origins.scopes.iter_enumerated() {
        if !scope.parent().map_or(id == ScopeId::CORE, |parent| parent < id) {
            add(format!("scope {} does not come after a parent", id.index()));
        }
        if let ScopeKind::Expansion { routine, .. } | ScopeKind::Routine(routine) = scope.kind
            && routine >= origins.routines.len()
        {
            add(format!("scope {} expands no routine", id.index()));
        }
        for variable in &scope.variables {
            if !is_printable(&variable.name) || !is_sound(&variable.storage, &shapes, core, interface, outside) {
                add(format!("variable {:?} of scope {} has no sound name, type or place", variable.name, id.index()));
            }
        }
    }
}

fn is_sound(storage: &Storage, shapes: &Shapes, core: &Core, interface: &Interface, outside: &interface::Core) -> bool {
    let holds = |at: &Address, size: u64| {
        let region = core.regions.get(at.region).filter(|region| !matches!(region.home, Home::Stream(_) | Home::Io));
        region.is_some_and(|region| u64::from(at.offset) + size <= region.size.into())
    };
    match storage {
        Storage::Memory(shape, at) => shapes.is_sound(shape) && holds(at, interface.footprint(shape).size),
        Storage::Displaced { shape, base, distance } => {
            let is_inside = core.regions.get(base.region).is_some_and(|region| base.offset < region.size);
            shapes.is_sound(shape) && is_inside && holds(distance, 8)
        }
        Storage::Constant(shape, _) => shapes.is_sound(shape) && shape.element().is_some(),
        Storage::Actor(actor, at) => (*actor as usize) < outside.actors.len() && holds(at, 0),
        Storage::Record(stream) => outside.is_clocked_by(*stream),
    }
}

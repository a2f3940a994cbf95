//! Where instructions come from, and the source's variables. Fault messages, debug information, the listing and
//! profiles all read this.

use std::sync::Arc;

use index_vec::{IndexVec, define_index_type};
use serde::{Deserialize, Serialize};

use super::{Address, Role};
use crate::interface::{FaultSiteId, Shape, StreamId};
use crate::scalar::Bits;
use crate::source::Position;

define_index_type! { pub struct Origin = u32; }
// A unit's JSON may hold any number for these. It is for the verifier to refuse a wrong one, not for a panic.
define_index_type! { pub struct ScopeId = u32; DISABLE_MAX_INDEX_CHECK = true; }
define_index_type! { pub struct RoutineId = u32; DISABLE_MAX_INDEX_CHECK = true; }

impl Origin {
    /// The core's own declaration, in its outermost scope: the origin of code that no statement asked for.
    pub const CORE: Origin = Origin::from_raw_unchecked(0);
}

impl ScopeId {
    pub const CORE: ScopeId = ScopeId::from_raw_unchecked(0);
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Origins {
    pub places: IndexVec<Origin, OriginData>,
    /// A parent comes before its children.
    pub scopes: IndexVec<ScopeId, Scope>,
    pub routines: IndexVec<RoutineId, Routine>,
    /// The cell that holds the address of the current record, once streams are pointers.
    pub record: Option<Address>,
}

impl Origins {
    /// What a fault at that origin writes to `l1_fault`. One in the standard library is placed at the call that
    /// entered it.
    pub fn fault(&self, origin: Origin) -> (Position, FaultSiteId) {
        let OriginData { mut position, scope, fault_site, .. } = self[origin];
        let mut frame = self.scopes[scope].frame;
        while let ScopeKind::Expansion { parent, routine, call } = self.scopes[frame].kind
            && self.routines[routine].is_standard
        {
            (position, frame) = (call, self.scopes[parent].frame);
        }
        (position, fault_site)
    }

    pub fn add_scope(&mut self, kind: ScopeKind, variables: Vec<Variable>) -> ScopeId {
        let outer = if let ScopeKind::Block { parent } = kind { self.scopes.get(parent) } else { None };
        let frame = outer.map_or(self.scopes.next_idx(), |outer| outer.frame);
        self.scopes.push(Scope { kind, variables, frame })
    }

    /// The `fn` or method that a function in this role stands for.
    pub fn routine_of(&self, role: Role) -> Option<&Routine> {
        let Role::Routine(scope) = role else { return None };
        let ScopeKind::Routine(routine) = self.scopes.get(scope)?.kind else { return None };
        self.routines.get(routine)
    }
}

impl std::ops::Index<Origin> for Origins {
    type Output = OriginData;

    fn index(&self, origin: Origin) -> &OriginData {
        &self.places[origin]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct OriginData {
    pub position: Position,
    pub scope: ScopeId,
    /// Numbers the constructs of one routine in source order. With the routine's name it is the site ID, which
    /// edits elsewhere leave alone.
    pub site: u32,
    /// It means something only for an operation that can fault. A call adds it to the site of its callee's fault.
    pub fault_site: FaultSiteId,
}

impl OriginData {
    /// Outside every routine.
    pub fn plain(position: Position) -> OriginData {
        OriginData { position, scope: ScopeId::CORE, site: 0, fault_site: FaultSiteId::PLAIN }
    }
}

/// What the name of a routine begins with if it is a test, or runs tests. No name in a source has a space.
pub const TEST_PREFIX: &str = "test ";

/// A handler, leaf, `fn` or method of the source, however often it is expanded.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Routine {
    /// `ledger.Purchase` for a handler, and `Debounce.next` for a method.
    pub name: String,
    pub kind: RoutineKind,
    pub position: Position,
    /// A hash of its code, without comments or layout. A profile of its sites applies while this stays the same.
    pub fingerprint: u64,
    /// Whether it is part of the standard library.
    pub is_standard: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum RoutineKind {
    Handler,
    Leaf,
    Function,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Scope {
    pub kind: ScopeKind,
    /// The names that become visible here.
    pub variables: Vec<Variable>,
    /// The nearest scope that is no block, from this one outwards.
    frame: ScopeId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ScopeKind {
    Core,
    /// One expansion of a routine. `call` is the call, or the stage's name in its pipeline.
    Expansion {
        parent: ScopeId,
        routine: RoutineId,
        call: Position,
    },
    /// The body of a routine that is called. It lies in the core's scope.
    Routine(RoutineId),
    /// From a `let`, `read` or `for` to the end of its block.
    Block {
        parent: ScopeId,
    },
}

impl Scope {
    pub fn parent(&self) -> Option<ScopeId> {
        match self.kind {
            ScopeKind::Core => None,
            ScopeKind::Routine(_) => Some(ScopeId::CORE),
            ScopeKind::Expansion { parent, .. } | ScopeKind::Block { parent } => Some(parent),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    pub name: Arc<str>,
    pub kind: VariableKind,
    /// In the file of its routine, unless it is [`Outer`](VariableKind::Outer).
    pub line: u32,
    pub storage: Storage,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum VariableKind {
    Parameter,
    Local,
    /// Declared outside the routine, which names it: a state field, actor, param, constant or stream.
    Outer,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Storage {
    /// In memory, but for the cells that a function lists as [`promoted`](super::Function::promoted).
    Memory(Shape, Address),
    /// Past `base`, which may be in the current record, by as many bytes as the `u64` at `distance` says.
    Displaced { shape: Shape, base: Address, distance: Address },
    /// A scalar.
    Constant(Shape, Bits),
    /// All fields of the actor with this index in the core's interface, in the region at this address.
    Actor(u32, Address),
    /// The current record, which [`Origins::record`] points to.
    Record(StreamId),
}

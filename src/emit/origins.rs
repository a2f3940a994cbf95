//! Keeps track of where in the source, and in which scope, the next instruction comes from.

use rustc_hash::{FxHashMap, FxHashSet};

use super::fault_sites::{Callers, FaultSites, FrameId};
use super::layout::plain;
use super::names::Outer;
use crate::interface::FaultSiteId;
use crate::l0::{self, Origin, OriginData, Origins, ScopeId, ScopeKind, Variable};
use crate::l1::{self, Program, Site};
use crate::source::{Position, SourceMap, Span};

pub struct Tracker<'a> {
    sources: &'a SourceMap,
    program: &'a Program,
    origins: Origins,
    fault_sites: &'a mut FaultSites,
    routines: FxHashMap<l1::RoutineId, l0::RoutineId>,
    /// What each expansion has already declared of the things outside it.
    named: FxHashSet<(ScopeId, Outer)>,
    scopes: Scopes,
    current: Origin,
    /// The line of `current`.
    line: Span,
}

/// The innermost scope, and the innermost that is not a block.
#[derive(Clone, Copy)]
pub struct Scopes {
    innermost: ScopeId,
    expansion: ScopeId,
    /// What a fault there says of its calls.
    frame: FrameId,
}

impl<'a> Tracker<'a> {
    pub fn new(sources: &'a SourceMap, program: &'a Program, core: &l1::Core, fault_sites: &'a mut FaultSites) -> Self {
        let mut tracker = Tracker {
            sources,
            fault_sites,
            program,
            origins: Origins::default(),
            routines: FxHashMap::default(),
            named: FxHashSet::default(),
            scopes: Scopes { innermost: ScopeId::CORE, expansion: ScopeId::CORE, frame: FrameId::STAGE },
            current: Origin::CORE,
            line: Span::default(),
        };
        tracker.origins.add_scope(ScopeKind::Core, Vec::new());
        tracker.at_span(core.declaration.span);
        tracker
    }

    pub fn finish(self) -> Origins {
        self.origins
    }

    pub fn current(&self) -> Origin {
        self.current
    }

    fn position(&self) -> Position {
        self.origins[self.current].position
    }

    pub fn line_of(&self, span: Span) -> u32 {
        if self.is_on_line(span) { self.position().line } else { self.sources.position(span).line }
    }

    fn is_on_line(&self, span: Span) -> bool {
        (self.line.start..self.line.end).contains(&span.start)
    }

    /// For what a fault, a profile or a breakpoint must be able to name.
    pub fn at(&mut self, site: Site) {
        let position = self.sources.position(site.span);
        let (scope, fault_site) = (self.scopes.innermost, FaultSiteId::PLAIN);
        self.current = self.origins.places.push(OriginData { position, scope, site: site.number, fault_site });
        self.line = self.sources[position.file].line(position.line);
    }

    /// For what is outside every routine.
    pub fn at_span(&mut self, span: Span) {
        self.at(Site { span, number: 0 });
    }

    /// For what only has to be on the right line, and can share an origin.
    pub fn near(&mut self, site: Site) {
        if !self.is_on_line(site.span) || self.origins[self.current].scope != self.scopes.innermost {
            self.at(site);
        }
    }

    /// For code that no statement asked for.
    pub fn at_core(&mut self) {
        (self.current, self.line) = (Origin::CORE, Span::default());
    }

    pub fn scopes(&self) -> Scopes {
        self.scopes
    }

    pub fn return_to(&mut self, scopes: Scopes) {
        self.scopes = scopes;
    }

    pub fn is_in_call(&self) -> bool {
        self.scopes.frame != FrameId::STAGE
    }

    /// Gives the current origin its fault site.
    pub fn note_fault(&mut self, text: Option<&str>) {
        self.origins.places[self.current].fault_site = self.fault_sites.site(self.scopes.frame, text);
    }

    /// Makes the current origin that of one more call of a routine.
    pub fn note_call(&mut self, callers: &mut Callers) {
        let addend = self.fault_sites.add_call(callers, self.position(), self.scopes.frame);
        self.origins.places[self.current].fault_site = addend;
    }

    /// Begins an expansion of the routine, called from the current origin.
    pub fn enter(&mut self, id: l1::RoutineId, variables: Vec<Variable>) {
        let (routine, call, mut frame) = (self.routine(id), self.position(), self.scopes.frame);
        let entered = &self.origins.routines[routine];
        if entered.kind == l0::RoutineKind::Function && !entered.is_standard {
            frame = self.fault_sites.expand(entered, call, frame);
        }
        let kind = ScopeKind::Expansion { parent: self.scopes.innermost, routine, call };
        let expansion = self.origins.add_scope(kind, variables);
        self.scopes = Scopes { innermost: expansion, expansion, frame };
    }

    /// Begins the one copy of a routine that all its callers share, at its declaration.
    pub fn enter_routine(&mut self, id: l1::RoutineId, callers: Callers) -> ScopeId {
        let routine = self.routine(id);
        let frame = self.fault_sites.enter(&self.origins.routines[routine], callers);
        let scope = self.origins.add_scope(ScopeKind::Routine(routine), Vec::new());
        self.scopes = Scopes { innermost: scope, expansion: scope, frame };
        self.at_span(self.program[id].declaration.span);
        scope
    }

    fn routine(&mut self, id: l1::RoutineId) -> l0::RoutineId {
        *self.routines.entry(id).or_insert_with(|| {
            let declared = &self.program[id];
            self.origins.routines.push(l0::Routine {
                name: plain(&self.program.routine_name(id)),
                kind: match declared.kind {
                    l1::RoutineKind::Leaf { .. } => l0::RoutineKind::Leaf,
                    l1::RoutineKind::Function | l1::RoutineKind::Method { .. } | l1::RoutineKind::ActorFunction(_) => {
                        l0::RoutineKind::Function
                    }
                    _ => l0::RoutineKind::Handler,
                },
                position: self.sources.position(declared.declaration.span),
                fingerprint: declared.fingerprint,
                is_standard: self.sources.file(declared.declaration.span).is_standard(),
            })
        })
    }

    /// Begins the scope of a variable.
    pub fn declare(&mut self, variable: Variable) {
        let kind = ScopeKind::Block { parent: self.scopes.innermost };
        self.scopes.innermost = self.origins.add_scope(kind, vec![variable]);
    }

    /// Whether this is the first time that the current expansion names it.
    pub fn is_new(&mut self, outer: Outer) -> bool {
        self.named.insert((self.scopes.expansion, outer))
    }

    pub fn declare_in_frame(&mut self, variable: Variable) {
        self.origins.scopes[self.scopes.expansion].variables.push(variable);
    }
}

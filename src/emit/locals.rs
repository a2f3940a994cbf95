//! Binds locals to memory, which is their value's own wherever no copy could be seen.

use super::Emitter;
use super::data::Data;
use super::effects::Code;
use super::location::{Hull, Location};
use crate::interface::Footprint;
use crate::l0::{Op, RegionId, RegionKind, VariableKind};
use crate::l1::{ExprId, LocalId, Site, Statement, Type, TypeId};

impl Emitter<'_> {
    pub(super) fn let_statement(&mut self, local: LocalId, value: ExprId, site: Site, rest: &[Statement]) {
        if self.program.types.scalar(self.program[local].ty).is_some() {
            let (location, stacks) = (self.allocate(local), self.memory.stacks());
            let value = self.expression(value);
            self.origins.near(site);
            self.store(&location, value);
            self.memory.cut_back(stacks);
            return self.show_local(local);
        }
        let first_temporary = self.memory.next_region();
        let data = self.evaluate(value);
        self.origins.near(site);
        // The local may need no instruction, and a debugger needs one to stop at.
        self.perform(Op::Nop, &[]);
        self.declare(local, data, Some(first_temporary), Code::Statements(rest));
    }

    /// Binds a local that lives while `scope` runs, and shows it from here on.
    pub(super) fn declare(&mut self, local: LocalId, data: Data, first_temporary: Option<RegionId>, scope: Code) {
        self.bind(local, data, first_temporary, &|this, hull| !this.changes(scope, hull));
        self.show_local(local);
    }

    fn show_local(&mut self, local: LocalId) {
        if let Some(variable) = self.local_variable(local, VariableKind::Local) {
            self.origins.declare(variable);
        }
    }

    /// Gives a local its value, without a copy where none could be seen: if the data lies in a temporary from
    /// `first_temporary` on, which nothing else names, or in bytes that `stay` as they are while the local lives.
    pub(super) fn bind(
        &mut self,
        id: LocalId,
        data: Data,
        first_temporary: Option<RegionId>,
        stay: &dyn Fn(&Self, &Hull) -> bool,
    ) {
        let (local, types) = (&self.program[id], &self.program.types);
        let is_temporary = |region| {
            first_temporary.is_some_and(|first| region >= first) && self.memory.kind(region) == RegionKind::Local
        };
        let may_share = !local.is_assigned && self.makeup(local.ty).is_bulky();
        let shared = match &data {
            Data::Stored(at) if at.fixed().is_some_and(|address| is_temporary(address.region)) => Some(at.clone()),
            // The copy clears what follows its end, once for all uses.
            Data::Stored(at) if at.is_hosts() && matches!(types[local.ty], Type::Text(_)) => None,
            Data::Stored(at) if may_share && stay(self, &at.hull(types, local.ty)) => Some(at.clone()),
            Data::Known(value) if may_share && data.repeated().is_none() => Some(self.memory.literal(local.ty, value)),
            _ => None,
        };
        match shared {
            Some(location) => self.locals[id] = Some(Data::Stored(location)),
            None => {
                let location = self.allocate(id);
                self.initialise(&location, &data, local.ty);
            }
        }
    }

    /// Gives a local its own memory.
    pub(super) fn allocate(&mut self, id: LocalId) -> Location {
        let local = &self.program[id];
        let location = match &*local.name {
            "" => self.temporary(local.ty),
            _ => Location::of(self.memory.add_local(local.name.clone(), self.local_layout(local.ty))),
        };
        self.locals[id] = Some(Data::Stored(location.clone()));
        location
    }

    /// A text is aligned for the widest words.
    pub(super) fn local_layout(&self, ty: TypeId) -> Footprint {
        let layout = self.program.types.layout(ty);
        if self.makeup(ty).has_text { Footprint { alignment: 8, ..layout } } else { layout }
    }
}

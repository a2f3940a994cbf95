//! The variables that a debugger sees.
//!
//! Its search for a name stops at an expanded routine, so each expansion repeats what it names of the things outside
//! it. Repeating everything would be quadratic: the core's scope declares the rest.

use super::Emitter;
use super::data::Data;
use super::location::{Location, Writer};
use super::shapes::shape;
use crate::interface::StreamId;
use crate::l0::{Address, Storage, Variable, VariableKind};
use crate::l1::{
    ActorId, ConstantId, Declaration, FieldId, LocalId, ParamId, Reads, RoutineId, RoutineKind, Type, TypeId,
};

/// A handler repeats this many of its actor's fields even if it does not name them, and a method of its struct's.
const REPEATED_FIELDS: usize = 64;

/// Something that is declared outside a routine.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Outer {
    Actor(ActorId),
    Field(FieldId),
    Param(ParamId),
    Constant(ConstantId),
    Record(StreamId),
}

impl Emitter<'_> {
    /// For a location that an index moves, or that is in the host's buffer, a new cell that tells a debugger how far.
    fn distance_cell(&mut self, location: &Location) -> Option<Address> {
        (location.fixed().is_none() || location.writer == Writer::HostRecord).then(|| {
            let (cell, distance) = (self.temporary(TypeId::U64), self.displacement(location));
            self.store(&cell, distance);
            cell.address
        })
    }

    fn storage(&self, base: Address, distance: Option<Address>, ty: TypeId) -> Storage {
        let shape = shape(&self.program.types, ty);
        match distance {
            Some(distance) => Storage::Displaced { shape, base, distance },
            None => Storage::Memory(shape, base),
        }
    }

    /// A local that is bound to memory, if the source names it.
    pub(super) fn local_variable(&mut self, id: LocalId, kind: VariableKind) -> Option<Variable> {
        let (local, Some(Data::Stored(location))) = (&self.program[id], &self.locals[id]) else { return None };
        let location = (!local.name.is_empty()).then(|| location.clone())?;
        let distance = self.distance_cell(&location);
        let storage = self.storage(location.address, distance, local.ty);
        Some(Variable { name: local.name.clone(), kind, line: self.origins.line_of(local.span), storage })
    }

    fn variable(&self, declaration: &Declaration, kind: VariableKind, storage: Storage) -> Variable {
        Variable { name: declaration.name.clone(), kind, line: self.origins.line_of(declaration.span), storage }
    }

    pub(super) fn field_variable(&self, id: FieldId, kind: VariableKind) -> Variable {
        let field = &self.program[id];
        let storage = Storage::Memory(shape(&self.program.types, field.ty), self.memory.field(id).address);
        self.variable(&field.declaration, kind, storage)
    }

    /// Makes it visible in the current expansion, or else in the core.
    pub(super) fn mention(&mut self, outer: Outer) {
        if self.origins.is_new(outer) {
            self.show(outer);
        }
    }

    /// The same, for what is known to come only once.
    fn show(&mut self, outer: Outer) {
        let (program, kind) = (self.program, VariableKind::Outer);
        let variable = match outer {
            Outer::Field(id) => self.field_variable(id, kind),
            Outer::Record(id) if program[id].period.is_some() => return,
            Outer::Record(id) => self.variable(&program[id].declaration, kind, Storage::Record(id)),
            Outer::Actor(id) => {
                let Some((index, region)) = self.memory.actor(id) else { return };
                self.variable(&program[id].declaration, kind, Storage::Actor(index, region.at(0)))
            }
            Outer::Param(id) => {
                let address = self.memory.param(&self.interface.params[id.index()]).address;
                self.variable(
                    &program[id].declaration,
                    kind,
                    Storage::Memory(shape(&program.types, program[id].ty), address),
                )
            }
            Outer::Constant(id) => {
                let (constant, shape) = (&program[id], shape(&program.types, program[id].ty));
                let storage = match shape.element() {
                    Some(_) => Storage::Constant(shape, constant.value.bits()),
                    None => Storage::Memory(shape, self.memory.constant(id).address),
                };
                self.variable(&program[id].declaration, kind, storage)
            }
        };
        self.origins.declare_in_frame(variable);
    }

    /// A field that [`Self::mention_surroundings`] has left out.
    pub(super) fn mention_if_crowded(&mut self, field: FieldId) {
        if self.program[field].index as usize >= REPEATED_FIELDS {
            self.mention(Outer::Field(field));
        }
    }

    /// Shows a handler its own actor, a leaf what it reads, and a method its struct's fields.
    pub(super) fn mention_surroundings(&mut self, id: RoutineId) {
        let (program, routine) = (self.program, &self.program[id]);
        if let Some(actor) = program.actor_of(id) {
            let fields = &program[actor].fields[..program[actor].fields.len().min(REPEATED_FIELDS)];
            fields.iter().for_each(|&field| self.show(Outer::Field(field)));
            let nearer = fields.iter().map(|&field| &program[field].declaration.name);
            let mut nearer = nearer.chain(routine.parameters.iter().map(|&local| &program[local].name));
            if nearer.all(|name| *name != program[actor].declaration.name) {
                self.show(Outer::Actor(actor));
            }
        }
        match &routine.kind {
            RoutineKind::Leaf { reads } => reads.iter().for_each(|&reads| match reads {
                Reads::Stream(stream) => self.mention(Outer::Record(stream)),
                Reads::Window(window) => self.mention(Outer::Actor(program[window].actor)),
            }),
            &RoutineKind::Each { stream, .. } => self.mention(Outer::Record(stream)),
            &RoutineKind::Method { receiver, .. } => self.show_receiver(receiver),
            _ => {}
        }
    }

    fn show_receiver(&mut self, ty: TypeId) {
        let (types, Some(receiver)) = (&self.program.types, self.activation.receiver.clone()) else { return };
        let Type::Struct(id) = types[ty] else { unreachable!("only a struct has methods") };
        let distance = self.distance_cell(&receiver);
        for field in types.structs[id].fields.iter().take(REPEATED_FIELDS) {
            let storage = self.storage(receiver.address.plus(field.offset as u32), distance, field.ty);
            self.origins.declare_in_frame(self.variable(&field.declaration, VariableKind::Outer, storage));
        }
    }

    /// Once the core is emitted: an aggregate that it never reads has no memory to show.
    pub(super) fn mention_all(&mut self) {
        let program = self.program;
        self.core.actors.iter().for_each(|&actor| self.show(Outer::Actor(actor)));
        program.params.indices().for_each(|param| self.show(Outer::Param(param)));
        for (id, constant) in program.constants.iter_enumerated() {
            let exists = program.types.scalar(constant.ty).is_some() || self.memory.has_constant(id);
            if exists && constant.declaration.library.is_none() {
                self.show(Outer::Constant(id));
            }
        }
        if let [only] = self.core.clock.streams() {
            self.show(Outer::Record(only.stream));
        }
    }
}

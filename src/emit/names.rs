//! The variables that a debugger sees.
//!
//! Its search for a name stops at an expanded routine, so each expansion repeats what it names of the things outside
//! it. Repeating everything would be quadratic: the core's scope declares the rest.

use super::Emitter;
use crate::interface::{Clock, StreamId};
use crate::l0::{RegionId, Storage, Variable, VariableKind};
use crate::l1::{ActorId, ConstantId, Declaration, FieldId, Init, LocalId, ParamId, Reads, RoutineId, RoutineKind};

/// A handler repeats this many of its actor's fields even if it does not name them.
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
    pub(super) fn local_variable(&self, id: LocalId, kind: VariableKind, region: RegionId) -> Variable {
        let local = &self.program[id];
        let storage = Storage::Memory(local.shape.clone(), region.at(0));
        Variable { name: local.name.clone(), kind, line: self.origins.line_of(local.span), storage }
    }

    fn variable(&self, declaration: &Declaration, kind: VariableKind, storage: Storage) -> Variable {
        Variable { name: declaration.name.clone(), kind, line: self.origins.line_of(declaration.span), storage }
    }

    pub(super) fn field_variable(&self, id: FieldId, kind: VariableKind) -> Variable {
        let field = &self.program[id];
        self.variable(&field.declaration, kind, Storage::Memory(field.shape.clone(), self.memory.field(id)))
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
            Outer::Record(id) => self.variable(&program[id].declaration, kind, Storage::Record(id)),
            Outer::Actor(id) => {
                let Some((index, region)) = self.memory.actor(id) else { return };
                self.variable(&program[id].declaration, kind, Storage::Actor(index, region.at(0)))
            }
            Outer::Param(id) => {
                let address = self.memory.param(&self.interface.params[id.index()]);
                self.variable(&program[id].declaration, kind, Storage::Memory(program[id].ty.into(), address))
            }
            Outer::Constant(id) => {
                let shape = program[id].shape.clone();
                let storage = match program[id].value {
                    Init::Scalar(bits) => Storage::Constant(shape, bits),
                    _ => Storage::Memory(shape, self.memory.constant(id).at(0)),
                };
                self.variable(&program[id].declaration, kind, storage)
            }
        };
        self.origins.declare_outer(variable);
    }

    /// A field that [`Self::mention_surroundings`] has left out.
    pub(super) fn mention_if_crowded(&mut self, field: FieldId) {
        if self.program[field].index as usize >= REPEATED_FIELDS {
            self.mention(Outer::Field(field));
        }
    }

    /// Shows a handler its own actor, and a leaf what it reads.
    pub(super) fn mention_surroundings(&mut self, id: RoutineId) {
        let (program, routine) = (self.program, &self.program[id]);
        match &routine.kind {
            &RoutineKind::Handler { actor, .. } => {
                let fields = &program[actor].fields[..program[actor].fields.len().min(REPEATED_FIELDS)];
                fields.iter().for_each(|&field| self.show(Outer::Field(field)));
                let nearer = fields.iter().map(|&field| &program[field].declaration.name);
                let mut nearer = nearer.chain(routine.parameters.iter().map(|&local| &program[local].name));
                if nearer.all(|name| *name != program[actor].declaration.name) {
                    self.show(Outer::Actor(actor));
                }
            }
            RoutineKind::Leaf { reads } => reads.iter().for_each(|&reads| match reads {
                Reads::Stream(stream) => self.mention(Outer::Record(stream)),
                Reads::Window(window) => self.mention(Outer::Actor(program[window].actor)),
            }),
            RoutineKind::Function { .. } => {}
        }
    }

    /// Once the core is emitted: an array that it never reads has no memory to show.
    pub(super) fn mention_all(&mut self) {
        let program = self.program;
        self.core.actors.iter().for_each(|&actor| self.show(Outer::Actor(actor)));
        program.params.indices().for_each(|param| self.show(Outer::Param(param)));
        for (id, constant) in program.constants.iter_enumerated() {
            if constant.shape.lengths.is_empty() || self.memory.has_constant(id) {
                self.show(Outer::Constant(id));
            }
        }
        if let Clock::Per(stream) = self.core.clock {
            self.show(Outer::Record(stream));
        }
    }
}

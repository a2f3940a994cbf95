//! Puts values of any type into memory, or into a list of scalars.

use super::Emitter;
use super::data::Data;
use super::location::{Location, Writer};
use crate::interface::Alignment;
use crate::l0::{Args, Op, RegionKind};
use crate::l1::{self, Type, TypeId};

/// A table of first values up to this long is stored one by one, so that the optimiser sees what the state begins with.
const MAX_LISTED_IN_SETUP: u64 = 512;

impl Emitter<'_> {
    /// Replaces a value with data that may lie in it, as in `s = S(s.b, s.a)`.
    pub(super) fn assign(&mut self, to: &Location, data: Data, ty: TypeId) {
        let data = match &data {
            Data::Stored(from) if from.fixed().is_some() && from.fixed() == to.fixed() => {
                return self.perform(Op::Nop, &[]);
            }
            // Two values of one type are the same or lie apart.
            Data::Stored(_) | Data::Scalar(_) => data,
            _ => {
                let written = to.hull(&self.program.types, ty);
                self.detach(data, ty, &|_, hull| hull.overlaps(&written))
            }
        };
        self.copy(to, &data, ty);
    }

    /// Gives a new local its first value.
    pub(super) fn initialise(&mut self, local: &Location, data: &Data, ty: TypeId) {
        // A text that is not aligned has more pieces than its makeup counts, so it too may take a loop.
        let makeup = self.makeup(ty);
        if makeup.is_long() || makeup.has_text {
            self.touch(local, ty);
        }
        self.copy(local, data, ty);
    }

    /// Writes the first scalar of a local that loops or branches will fill: a store must dominate each load.
    pub(super) fn touch(&mut self, local: &Location, mut ty: TypeId) {
        let (types, mut first) = (&self.program.types, local.clone());
        let scalar = loop {
            match (types.scalar(ty), types[ty]) {
                (Some(scalar), _) => break scalar,
                (_, Type::Text(capacity)) => break first.alignment.text_word(capacity),
                _ => (first, ty) = (first.part(types, ty, 0), types.part(ty, 0).0),
            }
        };
        let zero = self.graph.constant(scalar, 0);
        self.store(&first, zero);
    }

    /// Stores data that lies elsewhere.
    pub(super) fn copy(&mut self, to: &Location, data: &Data, ty: TypeId) {
        match (data, self.program[ty]) {
            (Data::Known(value), _) if to.writer == Writer::Nobody && value.is_blank() => {}
            _ if self.program.types.scalar(ty).is_some() => {
                let value = self.scalar(data, ty);
                self.store(to, value);
            }
            (_, Type::Text(_)) => self.copy_text(to, ty, data, ty),
            (Data::Known(l1::Value::Parts(parts)), Type::Array { .. })
                if to.writer == Writer::Nobody && self.makeup(ty).scalars <= MAX_LISTED_IN_SETUP =>
            {
                self.copy(to, &Data::Parts(parts.iter().cloned().map(Data::Known).collect()), ty);
            }
            _ if self.fill(to, data, ty) => {}
            _ => {
                self.fold_parts([&Data::Stored(to.clone()), data], ty, None, |this, [to, part], ty, _| {
                    let to = this.in_memory(&to, ty);
                    this.copy(&to, &part, ty);
                    None
                });
            }
        }
    }

    /// Stores an array that repeats one scalar with one instruction, if it can. An undo log takes back only stores.
    fn fill(&mut self, to: &Location, data: &Data, mut ty: TypeId) -> bool {
        let is_unlogged = to.writer == Writer::Nobody || self.memory.kind(to.address.region) == RegionKind::Local;
        let Some(address) = to.fixed().filter(|_| is_unlogged) else { return false };
        let (mut data, mut count) = (data.clone(), 1);
        while let (Type::Array { element, length, .. }, Some(repeated)) = (self.program[ty], data.repeated()) {
            (data, ty, count) = (repeated, element, count * length);
        }
        let is_uniform = count > 1 && self.program.types.scalar(ty).is_some();
        if is_uniform && !matches!(&data, Data::Known(value) if to.writer == Writer::Nobody && value.is_blank()) {
            let value = self.scalar(&data, ty);
            self.perform(Op::Fill(address, count), &[value]);
        }
        is_uniform
    }

    /// Appends the scalars that [`Interface::push_slots`](crate::interface::Interface::push_slots) lists.
    pub(super) fn flatten(&mut self, data: &Data, ty: TypeId, alignment: Alignment, scalars: &mut Args) {
        let types = &self.program.types;
        match types[ty] {
            _ if types.scalar(ty).is_some() => scalars.push(self.scalar(data, ty)),
            Type::Text(capacity) => self.text_words(data, ty, alignment.text_word(capacity), scalars),
            Type::Array { element, length, .. } => {
                let alignment = alignment.after(types.layout(element).size as u32);
                (0..length).for_each(|index| self.flatten(&self.part(data, ty, index), element, alignment, scalars));
            }
            _ => {
                let mut offsets = (0..).map(|index| types.part(ty, index).1 as u32);
                self.fold_parts([data], ty, None, |this, [part], ty, _| {
                    this.flatten(&part, ty, alignment.after(offsets.next()?), scalars);
                    None
                });
            }
        }
    }
}

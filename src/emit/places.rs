//! Places: variables, and their fields and elements.

use super::Emitter;
use super::data::Data;
use super::effects::Code;
use super::location::Location;
use super::names::Outer;
use crate::l0::{Op, Value};
use crate::l1::{ExprKind, Index, Place, Projection, Root, Type, TypeId};
use crate::scalar::Scalar;

/// An index within its bounds.
#[derive(Clone, Copy)]
pub enum ElementIndex {
    Fixed(u32),
    Checked(Value),
}

impl Emitter<'_> {
    /// Evaluates and checks the indices. What the place holds is yet to be read, unless it is a text's byte.
    pub(super) fn place(&mut self, place: Place) -> (Data, TypeId) {
        let (program, types) = (self.program, &self.program.types);
        let (mut data, mut ty) = (self.root(place.root), program.root_type(place.root));
        for &projection in &program[place.projections] {
            let Index { value, length, site } = match projection {
                Projection::Index(index) => index,
                Projection::Field(index) => {
                    (data, ty) = (self.part(&data, ty, index), types.part(ty, index).0);
                    continue;
                }
            };
            if let Root::Temporary(_) = place.root {
                data = self.keep(data, ty, Code::Expr(value));
            }
            let position = match program[value].kind {
                ExprKind::Const(index, None) if index < length.into() => ElementIndex::Fixed(index as u32),
                _ => {
                    let index = self.expression(value);
                    self.origins.at(site);
                    ElementIndex::Checked(self.compute(Op::Index(length), Scalar::U64, &[index]))
                }
            };
            data = match (types[ty], position) {
                (Type::Text(_), _) => Data::Scalar(self.byte(&data, ty, position)),
                (_, ElementIndex::Fixed(index)) => self.part(&data, ty, index),
                (_, ElementIndex::Checked(index)) => self.element(&data, ty, index),
            };
            ty = types.part(ty, 0).0;
        }
        (data, ty)
    }

    /// The same, for a place that can be assigned.
    pub(super) fn destination(&mut self, place: Place) -> (Location, TypeId) {
        let (Data::Stored(location), ty) = self.place(place) else { unreachable!("only a variable is assigned") };
        (location, ty)
    }

    fn root(&mut self, root: Root) -> Data {
        match root {
            Root::Temporary(value) => return self.evaluate(value),
            Root::Local(local) => return self.locals[local].clone().expect("a local is bound before it is used"),
            Root::State(field) => self.mention_if_crowded(field),
            Root::Param(param) => self.mention(Outer::Param(param)),
            Root::Constant(constant) => self.mention(Outer::Constant(constant)),
            Root::Window(..) | Root::Record(..) | Root::Receiver(_) => {}
        }
        Data::Stored(match root {
            _ if let Some(copy) = self.cleaned_roots.get(&root) => copy.clone(),
            Root::State(field) | Root::Window(_, field) => self.memory.field(field),
            Root::Record(stream, field) => self.record_field(stream, field),
            Root::Param(param) => self.memory.param(&self.interface.params[param.index()]),
            Root::Constant(constant) => self.memory.constant(constant),
            Root::Receiver(_) => self.activation.receiver.clone().expect("only a method has a receiver"),
            Root::Temporary(_) | Root::Local(_) => unreachable!("these need not be in memory"),
        })
    }
}

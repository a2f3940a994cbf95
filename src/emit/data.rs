//! Values of any type, taken apart only as far as their users need.
//!
//! Evaluating a place copies nothing: it gives where the value lies. Whoever keeps such data while other code runs
//! must [`detach`](Emitter::detach) it from the memory that this code can change.

use std::rc::Rc;

use super::Emitter;
use super::location::{Hull, Location, Subscript};
use crate::l0::{Op, Value};
use crate::l1::{self, Type, TypeId};
use crate::scalar::Scalar;

#[derive(Clone)]
pub enum Data {
    Scalar(Value),
    Known(l1::Value),
    Stored(Location),
    /// Those that [`l1::Types::part`] describes. Never of a text.
    Parts(Rc<[Data]>),
    /// An array whose elements are all this.
    Repeat(Rc<Data>),
}

impl Data {
    /// The element that an array is seen to repeat.
    pub fn repeated(&self) -> Option<Data> {
        match self {
            Data::Repeat(element) => Some(Data::clone(element)),
            Data::Known(value @ (l1::Value::Zero | l1::Value::Repeat(_))) => Some(Data::Known(value.part(0))),
            _ => None,
        }
    }

    pub fn is_in_memory_at_all(&self) -> bool {
        match self {
            Data::Scalar(_) | Data::Known(_) => false,
            Data::Stored(_) => true,
            Data::Parts(parts) => parts.iter().any(Data::is_in_memory_at_all),
            Data::Repeat(element) => element.is_in_memory_at_all(),
        }
    }
}

impl Emitter<'_> {
    pub(super) fn scalar(&mut self, data: &Data, ty: TypeId) -> Value {
        match data {
            &Data::Scalar(value) => value,
            Data::Known(value) => self.graph.constant(self.program.scalar(ty), value.bits()),
            Data::Stored(location) => self.load(location, self.program.scalar(ty)),
            Data::Parts(_) | Data::Repeat(_) => unreachable!("a scalar has no parts"),
        }
    }

    /// A field or an element. Of an optional from the host, the value means something only if it is present.
    pub(super) fn part(&self, data: &Data, ty: TypeId, index: u32) -> Data {
        match data {
            Data::Known(value) => Data::Known(value.part(index)),
            Data::Stored(location) => Data::Stored(location.clone().part(&self.program.types, ty, index)),
            Data::Parts(parts) => parts[index as usize].clone(),
            Data::Repeat(element) => Data::clone(element),
            Data::Scalar(_) => unreachable!("a scalar has no parts"),
        }
    }

    /// The element of an array at an index that has been checked.
    pub(super) fn element(&mut self, array: &Data, ty: TypeId, index: Value) -> Data {
        array.repeated().unwrap_or_else(|| {
            let types = &self.program.types;
            let stride = types.layout(types.part(ty, 0).0).size as u32;
            Data::Stored(self.in_memory(array, ty).element(Subscript { index, count: types.part_count(ty), stride }))
        })
    }

    pub(super) fn is_present(&mut self, optional: &Data, ty: TypeId) -> Value {
        self.scalar(&self.part(optional, ty, 1), TypeId::BOOL)
    }

    /// Where the data lies, once it lies somewhere. That is not to be written.
    pub(super) fn in_memory(&mut self, data: &Data, ty: TypeId) -> Location {
        match data {
            Data::Stored(location) => location.clone(),
            Data::Known(value) => self.memory.literal(ty, value),
            _ => self.snapshot(data, ty),
        }
    }

    /// A copy that lasts to the end of the statement.
    pub(super) fn snapshot(&mut self, data: &Data, ty: TypeId) -> Location {
        let copy = self.temporary(ty);
        self.initialise(&copy, data, ty);
        copy
    }

    pub(super) fn temporary(&mut self, ty: TypeId) -> Location {
        Location::of(self.memory.add_local("temporary".into(), self.local_layout(ty)))
    }

    /// The same data, with copies of whatever lies in bytes that are about to change.
    pub(super) fn detach(&mut self, data: Data, ty: TypeId, changes: &dyn Fn(&Self, &Hull) -> bool) -> Data {
        let types = &self.program.types;
        match &data {
            Data::Stored(location) if changes(self, &location.hull(types, ty)) => {
                Data::Stored(self.snapshot(&data, ty))
            }
            Data::Parts(parts) => {
                let detached = (0..).zip(parts.iter());
                Data::Parts(
                    detached.map(|(at, part)| self.detach(part.clone(), types.part(ty, at).0, changes)).collect(),
                )
            }
            Data::Repeat(element) => {
                Data::Repeat(self.detach(Data::clone(element), types.part(ty, 0).0, changes).into())
            }
            _ => data,
        }
    }

    /// Goes through the parts of some structs, arrays or optionals of one type side by side, with a loop if that is
    /// shorter. `visit` may carry a scalar from each part to the next.
    pub(super) fn fold_parts<const N: usize>(
        &mut self,
        wholes: [&Data; N],
        ty: TypeId,
        first: Option<Value>,
        mut visit: impl FnMut(&mut Self, [Data; N], TypeId, Option<Value>) -> Option<Value>,
    ) -> Option<Value> {
        let (types, is_listed) = (&self.program.types, wholes.iter().any(|whole| matches!(whole, Data::Parts(_))));
        let wholes = wholes.map(|whole| self.cleaned_optional(whole, ty));
        match types[ty] {
            Type::Array { element, length: length @ 2.., .. } if self.makeup(ty).is_long() && !is_listed => self
                .fold_range(length, first, |this, index, carried| {
                    let elements = wholes.each_ref().map(|array| this.element(array, ty, index));
                    visit(this, elements, element, carried)
                }),
            _ => (0..types.part_count(ty)).fold(first, |carried, index| {
                let parts = wholes.each_ref().map(|whole| self.part(whole, ty, index));
                visit(self, parts, types.part(ty, index).0, carried)
            }),
        }
    }

    /// A loop over the checked indices below `count`, which may carry a scalar.
    pub(super) fn fold_range(
        &mut self,
        count: u32,
        first: Option<Value>,
        body: impl FnOnce(&mut Self, Value, Option<Value>) -> Option<Value>,
    ) -> Option<Value> {
        let stacks = self.memory.stacks();
        let cell = first.map(|first| {
            let ty = self.graph.scalar_of(first);
            let cell = self.temporary(TypeId::of(ty));
            self.store(&cell, first);
            (cell, ty)
        });
        let counter = self.temporary(TypeId::U64).address;
        self.count(counter, Scalar::U64, [0, count.into()], None, None, |this| {
            let index = this.compute(Op::Load(counter), Scalar::U64, &[]);
            let index = this.compute(Op::Index(count), Scalar::U64, &[index]);
            let carried = cell.as_ref().map(|(cell, ty)| this.load(cell, *ty));
            if let Some(((cell, _), next)) = cell.as_ref().zip(body(this, index, carried)) {
                this.store(cell, next);
            }
        });
        let last = cell.map(|(cell, ty)| self.load(&cell, ty));
        self.memory.cut_back(stacks);
        last
    }

    /// If this is an optional from the host, the same with zeros for an absent value.
    fn cleaned_optional(&mut self, data: &Data, ty: TypeId) -> Data {
        let (Data::Stored(location), Type::Optional(inner)) = (data, self.program[ty]) else { return data.clone() };
        if !location.is_hosts() {
            return data.clone();
        }
        let (value, is_present) = (self.part(data, ty, 0), self.is_present(data, ty));
        let value = match self.program.types.scalar(inner) {
            Some(scalar) => {
                let (value, zero) = (self.scalar(&value, inner), self.graph.constant(scalar, 0));
                Data::Scalar(self.select(is_present, value, zero))
            }
            None => Data::Stored(self.text_if(is_present, &value, inner)),
        };
        Data::Parts([value, Data::Scalar(is_present)].into())
    }
}

//! The first values of the params and the state.

use rustc_hash::FxHashMap;

use super::Emitter;
use super::data::Data;
use super::location::{Location, Writer};
use crate::l0::Value;
use crate::l1::{self, Site, TypeId};
use crate::scalar::{Bits, Scalar};

/// The literal 0 of each type, once there is one.
type Zeros = FxHashMap<Scalar, Value>;

impl Emitter<'_> {
    pub(super) fn initial_values(&mut self) {
        let (program, zeros) = (self.program, &mut Zeros::default());
        for (param, declared) in self.interface.params.iter().zip(&program.params) {
            self.origins.at_span(declared.declaration.span);
            self.set_up(self.memory.param(param), declared.ty, declared.default.clone(), zeros);
        }
        for &id in self.core.actors.iter().flat_map(|&actor| &program[actor].fields) {
            let field = &program[id];
            self.origins.near(Site { span: field.declaration.span, number: 0 });
            let value = field.init.clone().unwrap_or_else(|| program.types.default_value(field.ty));
            self.set_up(self.memory.field(id), field.ty, value, zeros);
        }
        self.origins.at_core();
        if let Some((latest, order)) = self.memory.latest_key.clone().zip(self.order.as_ref()) {
            let key = order.key.scalar();
            self.set_up(latest, TypeId::of(key), l1::Value::Scalar(key.least() as Bits), zeros);
        }
        for counter in [self.memory.step_counter.region].into_iter().chain(self.memory.output) {
            self.set_up(Location::of(counter), TypeId::U64, l1::Value::Zero, zeros);
        }
    }

    /// The state begins as zeros. A scalar is stored all the same, so that the code shows its first value.
    fn set_up(&mut self, mut location: Location, ty: TypeId, value: l1::Value, zeros: &mut Zeros) {
        location.writer = Writer::Nobody;
        let value = match (self.program.types.scalar(ty), value.bits()) {
            (None, _) => return self.copy(&location, &Data::Known(value), ty),
            (Some(scalar), 0) => *zeros.entry(scalar).or_insert_with(|| self.literal(scalar, 0)),
            (Some(scalar), bits) => self.literal(scalar, bits),
        };
        self.store(&location, value);
    }
}

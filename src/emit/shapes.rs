//! L1's types as the interface describes them, and what decides how their values travel.

use std::cell::RefCell;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::interface::{Alignment, Element, Shape};
use crate::l1::{Type, TypeId, Types};

/// Code for an array or a text of up to this many scalars is written out. A longer one takes a loop.
pub const MAX_STRAIGHT: u64 = 32;

pub fn shape(types: &Types, ty: TypeId) -> Shape {
    match types[ty] {
        Type::Scalar(scalar) => scalar.into(),
        Type::Time => Element::Time.into(),
        Type::Duration => Element::Duration.into(),
        Type::Enum(id) => Element::Enum(id, types.enums[id].scalar).into(),
        Type::Text(capacity) => Shape::Text(capacity),
        Type::Array { element, length, .. } => Shape::Array(Arc::new(shape(types, element)), length),
        Type::Optional(value) => Shape::Optional(Arc::new(shape(types, value))),
        Type::Struct(id) => Shape::Struct(id.index().into()),
        Type::Unit | Type::Error => unreachable!("nothing in a checked program holds such a value"),
    }
}

pub fn element(types: &Types, ty: TypeId) -> Element {
    shape(types, ty).element().expect("the checks let only a scalar stand here")
}

/// What a type holds, at any depth.
#[derive(Clone, Copy, Default)]
pub struct Makeup {
    /// With texts in the words that they have in a local.
    pub scalars: u64,
    pub has_array: bool,
    pub has_text: bool,
    pub has_enum: bool,
}

impl Makeup {
    pub fn is_long(self) -> bool {
        self.scalars > MAX_STRAIGHT
    }

    /// Whether a copy may cost something. The optimiser keeps any other value in registers.
    pub fn is_bulky(self) -> bool {
        self.has_array || self.has_text || self.is_long()
    }

    fn and(self, other: Makeup) -> Makeup {
        Makeup {
            scalars: self.scalars.saturating_add(other.scalars),
            has_array: self.has_array || other.has_array,
            has_text: self.has_text || other.has_text,
            has_enum: self.has_enum || other.has_enum,
        }
    }
}

/// The [`Makeup`] of each type that has been asked for.
#[derive(Default)]
pub struct Inventory(RefCell<FxHashMap<TypeId, Makeup>>);

impl Inventory {
    pub fn of(&self, types: &Types, ty: TypeId) -> Makeup {
        let none = Makeup::default();
        if types.scalar(ty).is_some() {
            return Makeup { scalars: 1, has_enum: matches!(types[ty], Type::Enum(_)), ..none };
        }
        if let Some(&known) = self.0.borrow().get(&ty) {
            return known;
        }
        let makeup = match types[ty] {
            Type::Text(capacity) => {
                let words = capacity / Alignment::WORD.text_word(capacity).size();
                Makeup { scalars: words.into(), has_text: true, ..none }
            }
            Type::Array { element, length, .. } => {
                let each = self.of(types, element);
                Makeup { scalars: each.scalars.saturating_mul(length.into()), has_array: true, ..each }
            }
            _ => (0..types.part_count(ty)).map(|index| self.of(types, types.part(ty, index).0)).fold(none, Makeup::and),
        };
        self.0.borrow_mut().insert(ty, makeup);
        makeup
    }
}

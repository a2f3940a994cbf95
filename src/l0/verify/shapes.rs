//! Types that every later walk can trust: they name what exists, hold nothing of their own kind, and are of bounded
//! depth and breadth.

use index_vec::IndexVec;

use crate::interface::{Element, Field, Interface, MAX_SIZE, Shape, StructId};
use crate::scalar::Scalar;

/// How much there is to walk in a type, in which an array counts as one element.
#[derive(Clone, Copy)]
struct Complexity {
    depth: u32,
    parts: u32,
}

pub struct Shapes<'a> {
    interface: &'a Interface,
    /// `None` for a struct that is unsound.
    structs: IndexVec<StructId, Option<Complexity>>,
}

impl<'a> Shapes<'a> {
    pub fn new(interface: &'a Interface) -> Shapes<'a> {
        let mut shapes = Shapes { interface, structs: IndexVec::new() };
        for declared in &interface.structs {
            let complexity = shapes.of_fields(&declared.fields);
            let is_true = |_: &Complexity| declared.footprint == interface.footprint_of_fields(&declared.fields);
            shapes.structs.push(complexity.filter(is_true));
        }
        shapes
    }

    pub fn is_sound(&self, shape: &Shape) -> bool {
        let is_simple = |Complexity { depth, parts }| depth <= Shape::MAX_DEPTH && parts <= Shape::MAX_PARTS;
        self.complexity(shape).is_some_and(is_simple) && (1..=MAX_SIZE).contains(&self.interface.footprint(shape).size)
    }

    pub fn is_known(&self, element: Element) -> bool {
        let Element::Enum(id, scalar) = element else { return true };
        self.interface.enums.get(id).is_some_and(|declared| declared.scalar == scalar)
    }

    /// Whether a sound type can be a param's or a stream field's, in which only a scalar or text is optional.
    pub fn has_columns(&self, shape: &Shape) -> bool {
        match shape {
            Shape::Element(_) | Shape::Text(_) => true,
            Shape::Optional(value) => matches!(**value, Shape::Element(_) | Shape::Text(_)),
            Shape::Array(item, _) => self.has_columns(item),
            Shape::Struct(id) => self.interface.structs[*id].fields.iter().all(|field| self.has_columns(&field.shape)),
        }
    }

    /// Whether these bytes are a value of a sound type.
    pub fn is_value(&self, shape: &Shape, bytes: &[u8]) -> bool {
        let part = |shape: &Shape, offset: u32| {
            self.is_value(shape, &bytes[offset as usize..][..self.interface.size_of(shape) as usize])
        };
        bytes.len() == self.interface.size_of(shape) as usize
            && match shape {
                Shape::Element(Element::Scalar(Scalar::Bool)) => bytes[0] <= 1,
                &Shape::Element(Element::Enum(id, scalar)) => {
                    self.interface.enums[id].members.iter().any(|member| member.number == scalar.read(bytes))
                }
                Shape::Element(_) | Shape::Text(_) => true,
                Shape::Optional(value) => {
                    let presence = bytes[self.interface.size_of(value) as usize];
                    presence == 0 || presence == 1 && part(value, 0)
                }
                Shape::Array(item, length) => {
                    bytes.chunks(bytes.len() / *length as usize).all(|element| self.is_value(item, element))
                }
                Shape::Struct(id) => {
                    self.interface.structs[*id].fields.iter().all(|field| part(&field.shape, field.offset))
                }
            }
    }

    fn of_fields(&self, fields: &[Field]) -> Option<Complexity> {
        let mut whole = Complexity { depth: 0, parts: 0 };
        for field in fields {
            let Complexity { depth, parts } = self.complexity(&field.shape).filter(|_| self.is_sound(&field.shape))?;
            whole = Complexity { depth: whole.depth.max(depth + 1), parts: whole.parts.saturating_add(parts) };
        }
        Some(whole).filter(|_| !fields.is_empty())
    }

    fn complexity(&self, shape: &Shape) -> Option<Complexity> {
        let single = Complexity { depth: 0, parts: 1 };
        match shape {
            &Shape::Element(element) => self.is_known(element).then_some(single),
            Shape::Text(capacity) => (1..=Shape::MAX_TEXT).contains(capacity).then_some(single),
            Shape::Optional(value) if matches!(**value, Shape::Optional(_)) => None,
            Shape::Optional(inner) | Shape::Array(inner, _) => {
                self.complexity(inner).map(|inner| Complexity { depth: inner.depth + 1, ..inner })
            }
            Shape::Struct(id) => *self.structs.get(*id)?,
        }
    }
}

//! Aggregates taken apart: into the columns that users see, and into the scalars that L0 loads and stores.

use std::fmt::Write;

use super::{Element, Field, Interface, Shape, Stream};
use crate::scalar::Scalar;

/// A scalar or text within a field, perhaps optional. Any other optional is taken apart like its C struct, into
/// `value` and `present`.
#[derive(Clone, Debug, PartialEq)]
pub struct Column<'a> {
    /// The outermost field, which has the header and the unit.
    pub field: &'a Field,
    /// `pts[1].x`
    pub path: String,
    pub content: Content,
    /// From the start of the record, the params or the actor.
    pub offset: u32,
    /// For an optional, the offset of its `present`.
    pub presence: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    Element(Element),
    /// With its capacity.
    Text(u32),
}

/// A scalar that L0 reaches with one load or store.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    pub offset: u32,
    pub scalar: Scalar,
}

/// What is known of an address: it is a multiple of this power of two, which is at most 8.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Alignment(u32);

impl Alignment {
    /// Of each part of a state, and of whatever the emitter places itself.
    pub const WORD: Alignment = Alignment(8);

    /// Of an address that lies some multiple of `bytes` further on.
    pub fn after(self, bytes: u32) -> Alignment {
        Alignment(1 << (self.0 | bytes).trailing_zeros())
    }

    /// The unsigned integers in which L0 holds a text that lies here: the widest that tile it and are aligned.
    pub fn text_word(self, capacity: u32) -> Scalar {
        Scalar::integer(self.after(capacity).0, false)
    }
}

impl Content {
    fn of(shape: &Shape) -> Option<Content> {
        match *shape {
            Shape::Element(element) => Some(Content::Element(element)),
            Shape::Text(capacity) => Some(Content::Text(capacity)),
            _ => None,
        }
    }
}

impl Interface {
    /// The columns of these fields, in order. An array has some for each of its elements.
    pub fn columns<'a>(&self, fields: impl IntoIterator<Item = &'a Field>) -> Vec<Column<'a>> {
        let mut columns = Vec::new();
        for field in fields {
            let mut add = |path: &str, content, offset, presence| {
                columns.push(Column { field, path: path.to_owned(), content, offset, presence });
            };
            self.visit_columns(&field.shape, field.offset, &mut field.declaration.name.clone(), &mut add);
        }
        columns
    }

    fn visit_columns(
        &self,
        shape: &Shape,
        offset: u32,
        path: &mut String,
        add: &mut impl FnMut(&str, Content, u32, Option<u32>),
    ) {
        match shape {
            &Shape::Element(element) => add(path, Content::Element(element), offset, None),
            &Shape::Text(capacity) => add(path, Content::Text(capacity), offset, None),
            Shape::Optional(value) if let Some(content) = Content::of(value) => {
                add(path, content, offset, Some(offset + self.size_of(value)));
            }
            _ => {
                let length = path.len();
                let mut part = |joint: std::fmt::Arguments, shape: &Shape, within: u32| {
                    path.write_fmt(joint).expect("a string takes anything");
                    self.visit_columns(shape, offset + within, path, add);
                    path.truncate(length);
                };
                match shape {
                    Shape::Optional(value) => {
                        part(format_args!(".value"), value, 0);
                        part(format_args!(".present"), &Scalar::Bool.into(), self.size_of(value));
                    }
                    Shape::Array(item, count) => {
                        let stride = self.size_of(item);
                        (0..*count).for_each(|index| part(format_args!("[{index}]"), item, index * stride));
                    }
                    Shape::Struct(id) => {
                        for field in &self.structs[*id].fields {
                            part(format_args!(".{}", field.declaration.name), &field.shape, field.offset);
                        }
                    }
                    Shape::Element(_) | Shape::Text(_) => unreachable!("it is one column"),
                }
            }
        }
    }

    /// What is known of the address of a record in a host's buffer.
    pub fn record_alignment(&self, stream: &Stream) -> Alignment {
        Alignment(self.footprint_of_fields(&stream.fields).alignment)
    }

    /// The scalars of a record, in order. [`Op::Emit`](crate::l0::Op::Emit) has an operand for each.
    pub fn slots(&self, stream: &Stream) -> Vec<Slot> {
        let (mut slots, alignment) = (Vec::new(), self.record_alignment(stream));
        for field in &stream.fields {
            self.push_slots(&field.shape, field.offset, alignment.after(field.offset), &mut slots);
        }
        slots
    }

    /// The scalar that holds the byte at an offset within a value.
    pub fn scalar_at(&self, shape: &Shape, offset: u32, alignment: Alignment) -> Scalar {
        match shape {
            Shape::Element(element) => element.scalar(),
            &Shape::Text(capacity) => alignment.text_word(capacity),
            Shape::Optional(value) if offset < self.size_of(value) => self.scalar_at(value, offset, alignment),
            Shape::Optional(_) => Scalar::Bool,
            Shape::Array(item, _) => {
                let stride = self.size_of(item);
                self.scalar_at(item, offset % stride, alignment.after(stride))
            }
            Shape::Struct(id) => self.scalar_among(&self.structs[*id].fields, offset, alignment),
        }
    }

    /// The same, within a C struct of these members.
    pub fn scalar_among(&self, fields: &[Field], offset: u32, alignment: Alignment) -> Scalar {
        let field = &fields[fields.partition_point(|field| field.offset <= offset) - 1];
        self.scalar_at(&field.shape, offset - field.offset, alignment.after(field.offset))
    }

    /// Appends the scalars of a value at that offset. All elements of an array hold their texts in the same words.
    pub fn push_slots(&self, shape: &Shape, offset: u32, alignment: Alignment, slots: &mut Vec<Slot>) {
        match shape {
            Shape::Element(element) => slots.push(Slot { offset, scalar: element.scalar() }),
            &Shape::Text(capacity) => {
                let scalar = alignment.text_word(capacity);
                slots.extend(
                    (offset..offset + capacity).step_by(scalar.size() as usize).map(|offset| Slot { offset, scalar }),
                );
            }
            Shape::Optional(value) => {
                self.push_slots(value, offset, alignment, slots);
                slots.push(Slot { offset: offset + self.size_of(value), scalar: Scalar::Bool });
            }
            Shape::Array(item, length) => {
                let stride = self.size_of(item);
                (0..*length)
                    .for_each(|index| self.push_slots(item, offset + index * stride, alignment.after(stride), slots));
            }
            Shape::Struct(id) => {
                for field in &self.structs[*id].fields {
                    self.push_slots(&field.shape, offset + field.offset, alignment.after(field.offset), slots);
                }
            }
        }
    }
}

//! Structs and arrays, taken apart into the values that take one cell each.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;

use super::element::Element;
use crate::descriptor::{Field, Program, Shape, Unit};
use crate::memory::{self, Bits};

#[derive(Clone, Copy)]
pub enum Content {
    Element(Element),
    /// With its capacity.
    Text(usize),
}

/// A scalar or text, perhaps optional, and its place in a record or in the params.
#[derive(Clone)]
pub struct Part {
    /// `pts[1].x`
    pub path: String,
    /// What the source says that its column is called.
    pub header: Option<&'static str>,
    pub content: Content,
    pub offset: usize,
    /// For an optional, the offset of the bool that says whether it has a value.
    pub presence: Option<usize>,
}

impl Content {
    pub fn of(program: &'static Program, shape: &Shape, unit: Option<Unit>) -> Option<Content> {
        Some(Content::Element(match *shape {
            Shape::Scalar(scalar) => Element::Scalar(scalar),
            Shape::Enum(index) => Element::Enum(&program.enums[index]),
            Shape::Time => Element::Time(unit),
            Shape::Duration => Element::Duration(unit),
            Shape::Text(capacity) => return Some(Content::Text(capacity)),
            Shape::Optional { .. } | Shape::Array { .. } | Shape::Struct(_) => return None,
        }))
    }

    pub fn element(self) -> Option<Element> {
        if let Content::Element(element) = self { Some(element) } else { None }
    }

    pub fn size(self) -> usize {
        match self {
            Content::Element(element) => element.scalar().size(),
            Content::Text(capacity) => capacity,
        }
    }
}

impl fmt::Display for Content {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Content::Element(element) => element.fmt(f),
            Content::Text(capacity) => write!(f, "text({capacity})"),
        }
    }
}

impl Part {
    /// The parts of a stream's fields, in order.
    pub fn all(program: &'static Program, fields: &'static [Field]) -> Vec<Part> {
        let mut parts = Vec::new();
        for field in fields {
            // The last is the next, so that no depth of nesting needs recursion.
            let mut pending = alloc::vec![(field.name.clone(), &field.shape, field.offset)];
            while let Some((path, shape, offset)) = pending.pop() {
                match shape {
                    Shape::Array { item, length, stride } => pending.extend(
                        (0..*length).rev().map(|index| (format!("{path}[{index}]"), &**item, offset + index * stride)),
                    ),
                    &Shape::Struct(index) => pending.extend(
                        (program.structs[index].fields.iter().rev())
                            .map(|member| (format!("{path}.{}", member.name), &member.shape, offset + member.offset)),
                    ),
                    _ => parts.extend(Part::new(program, field, path, shape, offset)),
                }
            }
        }
        parts
    }

    /// The part of a field at a path such as `fence[2].north`. An error says what is there instead.
    pub fn at(program: &'static Program, field: &'static Field, path: &str) -> Result<Part, String> {
        let (mut shape, mut offset, mut rest) = (&field.shape, field.offset, &path[field.name.len()..]);
        loop {
            let walked = &path[..path.len() - rest.len()];
            match shape {
                Shape::Array { item, length, stride } => {
                    let step = rest.strip_prefix('[').and_then(|rest| rest.split_once(']'));
                    let step = step.and_then(|(index, rest)| Some((index.parse::<usize>().ok()?, rest)));
                    let (index, after) = step.filter(|(index, _)| index < length).ok_or_else(|| {
                        format!("{walked} is an array, with the elements {walked}[0] to {walked}[{}]", length - 1)
                    })?;
                    (shape, offset, rest) = (item, offset + index * stride, after);
                }
                &Shape::Struct(index) => {
                    let members = &program.structs[index].fields;
                    let step = rest.strip_prefix('.').and_then(|rest| Some((Field::named_by(members, rest)?, rest)));
                    let (member, named) = step.ok_or_else(|| {
                        let names = crate::console::listed(members.iter().map(|member| &member.name));
                        format!("{walked} is a struct, with the fields {names}")
                    })?;
                    (shape, offset, rest) = (&member.shape, offset + member.offset, &named[member.name.len()..]);
                }
                _ => {
                    let part = Part::new(program, field, path.into(), shape, offset).filter(|_| rest.is_empty());
                    return part.ok_or_else(|| format!("{walked} has no parts"));
                }
            }
        }
    }

    fn new(
        program: &'static Program,
        field: &'static Field,
        path: String,
        shape: &Shape,
        offset: usize,
    ) -> Option<Part> {
        let (shape, presence) = match shape {
            Shape::Optional { value, presence } => (&**value, Some(offset + presence)),
            _ => (shape, None),
        };
        let content = Content::of(program, shape, field.unit)?;
        Some(Part { path, header: field.header.as_deref(), content, offset, presence })
    }

    /// The header of its column.
    pub fn title(&self) -> &str {
        self.header.unwrap_or(&self.path)
    }

    #[inline(always)]
    pub fn set_present(&self, record: &mut [u8], is_present: bool) {
        if let Some(presence) = self.presence {
            record[presence] = is_present.into();
        }
    }

    #[inline(always)]
    pub fn store(&self, record: &mut [u8], element: Element, bits: Bits) {
        memory::store(record, self.offset, element.scalar(), bits);
        self.set_present(record, true);
    }

    pub fn store_none(&self, record: &mut [u8]) {
        record[self.offset..][..self.content.size()].fill(0);
        self.set_present(record, false);
    }
}

impl Field {
    /// The field with which a path begins.
    pub fn named_by<'a>(fields: &'a [Field], path: &str) -> Option<&'a Field> {
        fields.iter().find(|field| path.split(['.', '[']).next() == Some(&field.name))
    }
}

/// A text's bytes before its padding.
#[inline]
pub fn text_of(bytes: &[u8]) -> &[u8] {
    &bytes[..bytes.iter().position(|&byte| byte == 0).unwrap_or(bytes.len())]
}

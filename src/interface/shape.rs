//! Types as the outside sees them, and where C puts their parts.

use std::sync::Arc;

use index_vec::define_index_type;
use serde::{Deserialize, Serialize};

use super::{Declaration, Interface};
use crate::scalar::{Bits, Scalar};

// A unit's JSON may hold any number for these. It is for the verifier to refuse a wrong one, not for a panic.
define_index_type! { pub struct EnumId = u32; DISABLE_MAX_INDEX_CHECK = true; }
define_index_type! { pub struct StructId = u32; DISABLE_MAX_INDEX_CHECK = true; }

/// A scalar as the source sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Element {
    Scalar(Scalar),
    /// With the enum's integer type.
    Enum(EnumId, Scalar),
    /// Nanoseconds since 1970-01-01 UTC.
    Time,
    /// Nanoseconds.
    Duration,
}

impl Element {
    pub fn scalar(self) -> Scalar {
        match self {
            Element::Scalar(scalar) | Element::Enum(_, scalar) => scalar,
            Element::Time | Element::Duration => Scalar::I64,
        }
    }
}

/// A type as the source sees it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum Shape {
    Element(Element),
    /// `char[N]`, padded with zeros.
    Text(u32),
    /// `struct { T value; bool present; }`, so `present` lies at the size of the value.
    Optional(Arc<Shape>),
    Array(Arc<Shape>, u32),
    Struct(StructId),
}

impl From<Element> for Shape {
    fn from(element: Element) -> Shape {
        Shape::Element(element)
    }
}

impl From<Scalar> for Shape {
    fn from(scalar: Scalar) -> Shape {
        Shape::Element(Element::Scalar(scalar))
    }
}

impl Shape {
    /// The most arrays, optionals and structs around a scalar or text.
    pub const MAX_DEPTH: u32 = 1024;
    /// The most scalars and texts in a type, in which an array counts as one element.
    pub const MAX_PARTS: u32 = 1 << 16;
    pub const MAX_TEXT: u32 = 4096;

    pub fn element(&self) -> Option<Element> {
        if let Shape::Element(element) = *self { Some(element) } else { None }
    }

    /// What is left without the arrays around it, and their lengths from the outside in, as C declares them.
    pub fn dimensions(&self) -> (&Shape, Vec<u32>) {
        let (mut inner, mut lengths) = (self, Vec::new());
        while let Shape::Array(item, length) = inner {
            lengths.push(*length);
            inner = item;
        }
        (inner, lengths)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Enum {
    pub declaration: Declaration,
    pub scalar: Scalar,
    pub members: Vec<Member>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Member {
    pub name: String,
    /// A value of the enum's `scalar`.
    pub number: Bits,
}

/// A struct, or one instance of a generic struct. Its fields name only the structs before it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Struct {
    /// Its name has no library in front. Structs from two files may share one.
    pub declaration: Declaration,
    /// The generic arguments as the source would spell them, such as `f64` and `16`.
    pub arguments: Vec<String>,
    pub fields: Vec<Field>,
    pub footprint: Footprint,
}

impl Struct {
    /// Whether the text of a generic argument may hold this character.
    pub fn is_argument_character(c: char) -> bool {
        c.is_ascii_alphanumeric() || " _-,;?.<>[]()".contains(c)
    }

    /// `Ring<f64, 16>`
    pub fn full_name(&self) -> String {
        match &self.arguments[..] {
            [] => self.declaration.name.clone(),
            arguments => format!("{}<{}>", self.declaration.name, arguments.join(", ")),
        }
    }
}

/// A member of a struct, a record, the params or an actor's state, at an offset from the start of that.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Field {
    pub declaration: Declaration,
    pub shape: Shape,
    pub offset: u32,
    /// The string after the name of a stream's field.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub header: Option<String>,
    /// What follows `in` in a stream's field.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unit: Option<TimeUnit>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum TimeUnit {
    Seconds,
    Milliseconds,
    Microseconds,
    Nanoseconds,
}

impl TimeUnit {
    pub const ALL: [TimeUnit; 4] =
        [TimeUnit::Seconds, TimeUnit::Milliseconds, TimeUnit::Microseconds, TimeUnit::Nanoseconds];

    pub fn name(self) -> &'static str {
        ["s", "ms", "us", "ns"][self as usize]
    }

    pub fn nanoseconds(self) -> i64 {
        [1_000_000_000, 1_000_000, 1_000, 1][self as usize]
    }
}

/// C's `sizeof` and `alignof`. A size that does not fit is `u64::MAX`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Footprint {
    pub size: u64,
    pub alignment: u32,
}

impl Footprint {
    /// A struct that has no member yet.
    pub const EMPTY: Footprint = Footprint { size: 0, alignment: 1 };

    pub fn of(scalar: Scalar) -> Footprint {
        Footprint { size: scalar.size().into(), alignment: scalar.size() }
    }

    /// Adds a member to a struct, and gives its offset.
    pub fn append(&mut self, member: Footprint) -> u64 {
        let offset = self.size.checked_next_multiple_of(member.alignment.into()).unwrap_or(u64::MAX);
        *self = Footprint { size: offset.saturating_add(member.size), alignment: self.alignment.max(member.alignment) };
        offset
    }

    /// With the padding that follows the last member.
    pub fn padded(mut self) -> Footprint {
        self.append(Footprint { size: 0, ..self });
        self
    }

    pub fn optional(mut self) -> Footprint {
        self.append(Footprint::of(Scalar::Bool));
        self.padded()
    }

    pub fn repeated(self, count: u64) -> Footprint {
        Footprint { size: self.size.saturating_mul(count), ..self }
    }
}

impl Interface {
    pub fn footprint(&self, shape: &Shape) -> Footprint {
        match shape {
            Shape::Element(element) => Footprint::of(element.scalar()),
            Shape::Text(capacity) => Footprint::of(Scalar::U8).repeated((*capacity).into()),
            Shape::Optional(value) => self.footprint(value).optional(),
            Shape::Array(item, length) => self.footprint(item).repeated((*length).into()),
            Shape::Struct(id) => self.structs[*id].footprint,
        }
    }

    /// The size of a type that is within the limits, as all are in a verified unit.
    pub fn size_of(&self, shape: &Shape) -> u32 {
        self.footprint(shape).size as u32
    }

    /// Of a C struct with these members.
    pub fn footprint_of_fields<'a>(&self, fields: impl IntoIterator<Item = &'a Field>) -> Footprint {
        let mut whole = Footprint::EMPTY;
        fields.into_iter().for_each(|field| _ = whole.append(self.footprint(&field.shape)));
        whole.padded()
    }

    /// The type as the source spells it.
    pub fn spell(&self, shape: &Shape) -> String {
        match shape {
            Shape::Element(Element::Scalar(scalar)) => scalar.name().to_owned(),
            Shape::Element(Element::Enum(id, _)) => self.enums[*id].declaration.name.clone(),
            Shape::Element(Element::Time) => "time".to_owned(),
            Shape::Element(Element::Duration) => "duration".to_owned(),
            Shape::Text(capacity) => format!("text({capacity})"),
            Shape::Optional(value) => format!("{}?", self.spell(value)),
            Shape::Array(item, length) => format!("[{}; {length}]", self.spell(item)),
            Shape::Struct(id) => self.structs[*id].full_name(),
        }
    }
}

//! Types, interned so that equal types have one id, and their layout, which is C's.

use std::fmt::Write;
use std::ops::Index;

use index_vec::{IndexVec, define_index_type};
use rustc_hash::FxHashMap;

use super::{Declaration, Value};
use crate::interface::{EnumId, Footprint};
use crate::scalar::{Bits, Scalar};

define_index_type! { pub struct TypeId = u32; }
define_index_type! { pub struct StructId = u32; }

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Scalar(Scalar),
    Time,
    Duration,
    Enum(EnumId),
    /// With its capacity in bytes.
    Text(u32),
    /// `[T; N]`, or `[T; E]` if an enum indexes it.
    Array {
        element: TypeId,
        length: u32,
        index: Option<EnumId>,
    },
    /// It is laid out as a struct of the value and a `bool` that says whether it is present.
    Optional(TypeId),
    Struct(StructId),
    /// The result of a routine that has none. No variable has this type.
    Unit,
    /// The type of what has an error. Only a program that failed a check holds it.
    Error,
}

/// The types that every table begins with, after the scalars.
const BUILT_IN: [Type; 4] = [Type::Time, Type::Duration, Type::Unit, Type::Error];

impl TypeId {
    pub const U8: TypeId = TypeId::of(Scalar::U8);
    pub const U64: TypeId = TypeId::of(Scalar::U64);
    pub const I64: TypeId = TypeId::of(Scalar::I64);
    pub const F64: TypeId = TypeId::of(Scalar::F64);
    pub const BOOL: TypeId = TypeId::of(Scalar::Bool);
    pub const TIME: TypeId = TypeId::built_in(0);
    pub const DURATION: TypeId = TypeId::built_in(1);
    pub const UNIT: TypeId = TypeId::built_in(2);
    pub const ERROR: TypeId = TypeId::built_in(3);

    pub const fn of(scalar: Scalar) -> TypeId {
        TypeId::from_raw_unchecked(scalar as u32)
    }

    const fn built_in(index: usize) -> TypeId {
        TypeId::from_raw_unchecked((Scalar::ALL.len() + index) as u32)
    }

    /// The type of the distance between two values of this one, such as a timer's period.
    pub fn distance(self) -> TypeId {
        if self == TypeId::TIME { TypeId::DURATION } else { self }
    }

    /// The scalar, if this is a number type or `bool`.
    pub fn primitive(self) -> Option<Scalar> {
        Scalar::ALL.get(self.index()).copied()
    }
}

/// The names that can follow the type and a dot.
pub fn type_constants(scalar: Scalar) -> &'static [&'static str] {
    match scalar {
        Scalar::Bool => &[],
        Scalar::F32 | Scalar::F64 => &["MIN", "MAX", "BITS", "INF", "NAN"],
        _ => &["MIN", "MAX", "BITS"],
    }
}

#[derive(Clone, Debug)]
pub struct Enum {
    pub declaration: Declaration,
    /// An integer type.
    pub scalar: Scalar,
    /// As written.
    pub members: Vec<Member>,
    /// Whether the source gives any member a number. If not, they count from 0.
    pub is_numbered: bool,
}

#[derive(Clone, Debug)]
pub struct Member {
    pub declaration: Declaration,
    pub number: Bits,
}

impl Enum {
    pub fn member(&self, number: Bits) -> Option<&Member> {
        if self.is_numbered {
            self.members.iter().find(|member| member.number == number)
        } else {
            self.members.get(usize::try_from(number).ok()?)
        }
    }
}

/// A struct, or one instance of a generic struct.
#[derive(Clone, Debug)]
pub struct Struct {
    pub declaration: Declaration,
    pub arguments: Vec<GenericArgument>,
    pub fields: Vec<StructField>,
}

#[derive(Clone, Debug)]
pub struct StructField {
    pub declaration: Declaration,
    pub ty: TypeId,
    /// [`Types::define`] sets it.
    pub offset: u64,
    /// The value after its `=`.
    pub declared: Option<Value>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum GenericArgument {
    Type(TypeId),
    Number(i128),
}

/// What is worked out once for each type.
#[derive(Clone, Debug)]
struct TypeFacts {
    ty: Type,
    layout: Footprint,
    scalar: Option<Scalar>,
    default: Value,
    contents: Contents,
}

/// What a type holds at any depth. A walk would take time exponential in the source.
#[derive(Clone, Copy, Debug)]
pub struct Contents {
    /// Its scalars and texts. The count saturates.
    pub cells: u64,
    /// The same, with one element for each array.
    pub fields: u64,
    /// How many arrays, optionals and structs lie around the innermost of them.
    pub depth: u32,
    pub has_float: bool,
    pub has_optional_aggregate: bool,
}

impl Contents {
    const CELL: Contents = Contents { cells: 1, fields: 1, depth: 0, has_float: false, has_optional_aggregate: false };

    fn nested(self) -> Contents {
        Contents { depth: self.depth + 1, ..self }
    }

    fn beside(self, other: Contents) -> Contents {
        Contents {
            cells: self.cells.saturating_add(other.cells),
            fields: self.fields.saturating_add(other.fields),
            depth: self.depth.max(other.depth),
            has_float: self.has_float || other.has_float,
            has_optional_aggregate: self.has_optional_aggregate || other.has_optional_aggregate,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Types {
    entries: IndexVec<TypeId, TypeFacts>,
    ids: FxHashMap<Type, TypeId>,
    pub enums: IndexVec<EnumId, Enum>,
    pub structs: IndexVec<StructId, Struct>,
}

impl Default for Types {
    fn default() -> Types {
        let (entries, ids, enums, structs) = Default::default();
        let mut types = Types { entries, ids, enums, structs };
        for ty in Scalar::ALL.map(Type::Scalar).into_iter().chain(BUILT_IN) {
            types.intern(ty);
        }
        types
    }
}

impl Index<TypeId> for Types {
    type Output = Type;

    fn index(&self, id: TypeId) -> &Type {
        &self.entries[id].ty
    }
}

impl Types {
    /// The id of a type whose parts are complete.
    pub fn intern(&mut self, ty: Type) -> TypeId {
        if let Some(&id) = self.ids.get(&ty) {
            return id;
        }
        let id = self.entries.push(self.entry(ty));
        self.ids.insert(ty, id);
        id
    }

    /// Lays out a new struct.
    pub fn define(&mut self, mut definition: Struct) -> TypeId {
        let mut layout = Footprint::EMPTY;
        for field in &mut definition.fields {
            field.offset = layout.append(self.layout(field.ty));
        }
        let id = self.structs.push(definition);
        self.intern(Type::Struct(id))
    }

    fn entry(&self, ty: Type) -> TypeFacts {
        let cell = |layout| TypeFacts { ty, layout, scalar: None, default: Value::Zero, contents: Contents::CELL };
        let scalar = |scalar: Scalar| TypeFacts {
            scalar: Some(scalar),
            contents: Contents { has_float: scalar.is_float(), ..Contents::CELL },
            ..cell(Footprint::of(scalar))
        };
        match ty {
            Type::Scalar(primitive) => scalar(primitive),
            Type::Time | Type::Duration => scalar(Scalar::I64),
            Type::Enum(id) => {
                let first = self.enums[id].members.first().map_or(0, |member| member.number);
                TypeFacts { default: Value::Scalar(first), ..scalar(self.enums[id].scalar) }
            }
            Type::Text(capacity) => cell(Footprint::of(Scalar::U8).repeated(capacity.into())),
            Type::Array { element, length, .. } => {
                let (inner, default) = (self.contents(element).nested(), self.default_value(element));
                TypeFacts {
                    default: if default.is_blank() { Value::Zero } else { Value::repeat(default) },
                    contents: Contents { cells: inner.cells.saturating_mul(length.into()), ..inner },
                    ..cell(self.layout(element).repeated(length.into()))
                }
            }
            Type::Optional(value) => {
                let inner = self.contents(value);
                let contents = Contents { has_optional_aggregate: inner.depth > 0, ..inner.nested() };
                TypeFacts { contents, ..cell(self.layout(value).optional()) }
            }
            Type::Struct(id) => {
                let (fields, mut layout) = (&self.structs[id].fields, Footprint::EMPTY);
                fields.iter().for_each(|field| _ = layout.append(self.layout(field.ty)));
                let first =
                    |field: &StructField| field.declared.clone().unwrap_or_else(|| self.default_value(field.ty));
                let is_blank = fields.iter().all(|field| first(field).is_blank());
                let contents = fields.iter().map(|field| self.contents(field.ty)).reduce(Contents::beside);
                TypeFacts {
                    default: if is_blank { Value::Zero } else { Value::Parts(fields.iter().map(first).collect()) },
                    contents: contents.unwrap_or(Contents::CELL).nested(),
                    ..cell(layout.padded())
                }
            }
            Type::Unit | Type::Error => cell(Footprint::EMPTY),
        }
    }

    pub fn layout(&self, ty: TypeId) -> Footprint {
        self.entries[ty].layout
    }

    /// How a number, bool, enum, time or duration is held. Other types have parts.
    pub fn scalar(&self, ty: TypeId) -> Option<Scalar> {
        self.entries[ty].scalar
    }

    /// What state without a value starts with.
    pub fn default_value(&self, ty: TypeId) -> Value {
        self.entries[ty].default.clone()
    }

    pub fn contents(&self, ty: TypeId) -> Contents {
        self.entries[ty].contents
    }

    /// The `T` of a `T?`.
    pub fn content(&self, ty: TypeId) -> Option<TypeId> {
        if let Type::Optional(content) = self[ty] { Some(content) } else { None }
    }

    /// The number of its fields, elements or bytes. An optional has its value and its flag, and a scalar nothing.
    pub fn part_count(&self, ty: TypeId) -> u32 {
        match self[ty] {
            Type::Text(length) | Type::Array { length, .. } => length,
            Type::Optional(_) => 2,
            Type::Struct(id) => self.structs[id].fields.len() as u32,
            _ => 0,
        }
    }

    /// The type and offset of one of those parts.
    pub fn part(&self, ty: TypeId, index: u32) -> (TypeId, u64) {
        match self[ty] {
            Type::Text(_) => (TypeId::U8, index.into()),
            Type::Array { element, .. } => (element, self.layout(element).size.saturating_mul(index.into())),
            Type::Optional(value) if index == 0 => (value, 0),
            Type::Optional(value) => (TypeId::BOOL, self.layout(value).size),
            Type::Struct(id) => {
                let field = &self.structs[id].fields[index as usize];
                (field.ty, field.offset)
            }
            _ => (TypeId::ERROR, 0),
        }
    }

    /// The type as the source writes it, cut short where generic arguments make it huge.
    pub fn name(&self, ty: TypeId) -> String {
        let mut name = String::new();
        self.write_name(ty, &mut name);
        name
    }

    /// As in `<f64, 16>`, or nothing if there are no arguments.
    pub fn arguments_name(&self, arguments: &[GenericArgument]) -> String {
        let mut name = String::new();
        self.write_arguments(arguments, &mut name);
        name
    }

    fn write_name(&self, ty: TypeId, out: &mut String) {
        const MAX_LENGTH: usize = 200;
        match self[ty] {
            _ if out.len() > MAX_LENGTH => out.push('…'),
            Type::Scalar(scalar) => out.push_str(scalar.name()),
            Type::Time => out.push_str("time"),
            Type::Duration => out.push_str("duration"),
            Type::Enum(id) => out.push_str(&self.enums[id].declaration.path()),
            Type::Text(capacity) => _ = write!(out, "text({capacity})"),
            Type::Array { element, length, index } => {
                out.push('[');
                self.write_name(element, out);
                let length = index.map_or_else(|| length.to_string(), |id| self.enums[id].declaration.path());
                _ = write!(out, "; {length}]");
            }
            Type::Optional(value) => {
                self.write_name(value, out);
                out.push('?');
            }
            Type::Struct(id) => {
                out.push_str(&self.structs[id].declaration.path());
                self.write_arguments(&self.structs[id].arguments, out);
            }
            Type::Unit => out.push_str("()"),
            Type::Error => out.push('_'),
        }
    }

    fn write_arguments(&self, arguments: &[GenericArgument], out: &mut String) {
        for (index, &argument) in arguments.iter().enumerate() {
            out.push_str(if index == 0 { "<" } else { ", " });
            match argument {
                GenericArgument::Type(ty) => self.write_name(ty, out),
                GenericArgument::Number(number) => _ = write!(out, "{number}"),
            }
        }
        if !arguments.is_empty() {
            out.push('>');
        }
    }
}

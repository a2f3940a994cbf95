//! Types, interned so that equal types have one id, and their layout, which is C's.

use std::fmt::Write;
use std::ops::Index;

use index_vec::{IndexVec, define_index_type};
use rustc_hash::FxHashMap;

use super::{Declaration, Value};
use crate::interface::EnumId;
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

    /// The scalar, if this is a number type or `bool`.
    pub fn primitive(self) -> Option<Scalar> {
        Scalar::ALL.get(self.index()).copied()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    /// With padding. It saturates.
    pub size: u64,
    pub alignment: u32,
}

impl Layout {
    pub const EMPTY: Layout = Layout { size: 0, alignment: 1 };

    /// Adds a member to a struct, and gives its offset.
    pub fn append(&mut self, member: Layout) -> u64 {
        let offset = Layout { alignment: member.alignment, ..*self }.padded().size;
        *self = Layout { size: offset.saturating_add(member.size), alignment: self.alignment.max(member.alignment) };
        offset
    }

    /// With the padding that follows a struct's last member.
    pub fn padded(self) -> Layout {
        Layout { size: self.size.checked_next_multiple_of(self.alignment.into()).unwrap_or(u64::MAX), ..self }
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
struct Entry {
    ty: Type,
    layout: Layout,
    scalar: Option<Scalar>,
    default: Value,
    holds_float: bool,
    depth: u32,
}

#[derive(Clone, Debug)]
pub struct Types {
    entries: IndexVec<TypeId, Entry>,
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
        let mut layout = Layout::EMPTY;
        for field in &mut definition.fields {
            field.offset = layout.append(self.layout(field.ty));
        }
        let id = self.structs.push(definition);
        self.intern(Type::Struct(id))
    }

    fn entry(&self, ty: Type) -> Entry {
        let plain = |layout| Entry { ty, layout, scalar: None, default: Value::Zero, holds_float: false, depth: 0 };
        let scalar = |scalar: Scalar| Entry {
            scalar: Some(scalar),
            holds_float: scalar.is_float(),
            ..plain(Layout { size: scalar.size().into(), alignment: scalar.size() })
        };
        let holding = |parts: &mut dyn Iterator<Item = TypeId>| {
            let mut entry = plain(Layout::EMPTY);
            for part in parts.map(|part| &self.entries[part]) {
                entry.layout.append(part.layout);
                entry.holds_float |= part.holds_float;
                entry.depth = entry.depth.max(part.depth + 1);
            }
            Entry { layout: entry.layout.padded(), ..entry }
        };
        match ty {
            Type::Scalar(primitive) => scalar(primitive),
            Type::Time | Type::Duration => scalar(Scalar::I64),
            Type::Enum(id) => {
                let first = self.enums[id].members.first().map_or(0, |member| member.number);
                Entry { default: Value::Scalar(first), ..scalar(self.enums[id].scalar) }
            }
            Type::Text(capacity) => plain(Layout { size: capacity.into(), alignment: 1 }),
            Type::Array { element, length, .. } => {
                let (mut entry, default) = (holding(&mut [element].into_iter()), self.default_value(element));
                entry.layout.size = entry.layout.size.saturating_mul(length.into());
                Entry { default: if default.is_blank() { Value::Zero } else { Value::repeat(default) }, ..entry }
            }
            Type::Optional(value) => holding(&mut [value, TypeId::BOOL].into_iter()),
            Type::Struct(id) => {
                let fields = &self.structs[id].fields;
                let first =
                    |field: &StructField| field.declared.clone().unwrap_or_else(|| self.default_value(field.ty));
                let is_blank = fields.iter().all(|field| first(field).is_blank());
                let default = if is_blank { Value::Zero } else { Value::Parts(fields.iter().map(first).collect()) };
                Entry { default, ..holding(&mut fields.iter().map(|field| field.ty)) }
            }
            Type::Unit | Type::Error => plain(Layout::EMPTY),
        }
    }

    pub fn layout(&self, ty: TypeId) -> Layout {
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

    pub fn holds_float(&self, ty: TypeId) -> bool {
        self.entries[ty].holds_float
    }

    /// How many arrays, optionals and structs lie around its innermost part.
    pub fn depth(&self, ty: TypeId) -> u32 {
        self.entries[ty].depth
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

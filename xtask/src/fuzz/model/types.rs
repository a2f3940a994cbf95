//! The model's own types and values, with their defaults and their layout in C.

use std::rc::Rc;

use l1c::scalar::{self, Bits, Comparison, Scalar};

use crate::fuzz::trace::Number;

#[derive(Clone, PartialEq)]
pub enum Type {
    Scalar(Scalar),
    Time,
    Duration,
    Enum(Rc<Enum>),
    Text(usize),
    Optional(Rc<Type>),
    Array(Rc<Type>, usize),
    /// An array with an element for each member.
    Table(Rc<Type>, Rc<Enum>),
    Struct(Rc<Struct>),
}

pub const BOOL: Type = Type::Scalar(Scalar::Bool);
pub const I64: Type = Type::Scalar(Scalar::I64);

#[derive(PartialEq)]
pub struct Enum {
    pub name: String,
    pub scalar: Scalar,
    /// Of the members `M0`, `M1` and so on.
    pub numbers: Vec<i128>,
    /// Whether the source gives no numbers, so that it can index an array.
    pub is_plain: bool,
}

#[derive(PartialEq)]
pub struct Struct {
    pub name: String,
    /// Such as `<u8, 3>`, if it is generic.
    pub arguments: String,
    pub fields: Vec<Field>,
}

/// Of a struct, a stream or a state, or else a parameter.
#[derive(Clone, PartialEq)]
pub struct Field {
    pub name: String,
    pub ty: Type,
    pub declared: Option<Value>,
}

/// Two are equal here if nothing can tell them apart, so a NaN equals itself.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Scalar(Number),
    /// Without the zeros after it.
    Text(Vec<u8>),
    Optional(Option<Box<Value>>),
    Parts(Vec<Value>),
}

impl Type {
    pub fn optional(&self) -> Type {
        Type::Optional(self.clone().into())
    }

    /// What it is stored as, if it is a scalar.
    pub fn scalar(&self) -> Option<Scalar> {
        match self {
            &Type::Scalar(scalar) => Some(scalar),
            Type::Time | Type::Duration => Some(Scalar::I64),
            Type::Enum(kind) => Some(kind.scalar),
            _ => None,
        }
    }

    pub fn is_number(&self) -> bool {
        matches!(self, Type::Scalar(scalar) if *scalar != Scalar::Bool)
    }

    pub fn is_optional(&self) -> bool {
        matches!(self, Type::Optional(_))
    }

    /// The element and the length of an array.
    pub fn elements(&self) -> Option<(&Type, usize)> {
        match self {
            Type::Array(element, length) => Some((element, *length)),
            Type::Table(element, kind) => Some((element, kind.numbers.len())),
            _ => None,
        }
    }

    /// The types of its elements or fields.
    pub fn parts(&self) -> Vec<&Type> {
        match self {
            Type::Struct(own) => own.fields.iter().map(|field| &field.ty).collect(),
            _ => self.elements().map_or(Vec::new(), |(element, length)| vec![element; length]),
        }
    }

    /// Whether fields and indices lead from it to a type that passes the test.
    pub fn reaches(&self, fits: &dyn Fn(&Type) -> bool) -> bool {
        fits(self)
            || match self {
                Type::Struct(own) => own.fields.iter().any(|field| field.ty.reaches(fits)),
                _ => self.elements().is_some_and(|(element, _)| element.reaches(fits)),
            }
    }

    pub fn holds_float(&self) -> bool {
        self.reaches(&|ty| match ty {
            Type::Optional(inner) => inner.holds_float(),
            _ => ty.scalar().is_some_and(Scalar::is_float),
        })
    }

    /// Whether a stream or a param can have it.
    pub fn suits_host(&self) -> bool {
        let is_cell = |ty: &Type| ty.scalar().is_some() || matches!(ty, Type::Text(_));
        !self.reaches(&|ty| matches!(ty, Type::Optional(inner) if !is_cell(inner)))
    }

    pub fn default(&self) -> Value {
        match self {
            Type::Enum(kind) => Value::integer(kind.scalar, kind.numbers[0]),
            _ if let Some(scalar) = self.scalar() => Value::new(scalar, 0),
            Type::Text(_) => Value::Text(Vec::new()),
            Type::Optional(_) => Value::Optional(None),
            Type::Struct(own) => Value::Parts(own.fields.iter().map(Field::default).collect()),
            _ => Value::Parts(self.parts().into_iter().map(Type::default).collect()),
        }
    }

    fn alignment(&self) -> usize {
        match self {
            _ if let Some(scalar) = self.scalar() => scalar.size() as usize,
            Type::Optional(inner) => inner.alignment(),
            _ => self.parts().into_iter().map(Type::alignment).max().unwrap_or(1),
        }
    }

    pub fn size(&self) -> usize {
        let append = |end: usize, part: &Type| end.next_multiple_of(part.alignment()) + part.size();
        let end = match self {
            _ if let Some(scalar) = self.scalar() => scalar.size() as usize,
            Type::Text(capacity) => *capacity,
            Type::Optional(inner) => inner.size() + 1,
            _ => self.parts().into_iter().fold(0, append),
        };
        end.next_multiple_of(self.alignment())
    }

    /// The value at the start of some bytes. There is none if an enum has no such member, or if a core wrote the bytes
    /// and left anything but zeros after a text or in an absent value.
    pub fn read(&self, bytes: &[u8], is_record_of_core: bool) -> Option<Value> {
        let is_clean = |rest: &[u8]| !is_record_of_core || rest.iter().all(|&byte| byte == 0);
        let flag = |byte: u8| (!is_record_of_core || byte < 2).then_some(byte != 0);
        match self {
            &BOOL => flag(bytes[0]).map(Value::from),
            Type::Enum(kind) => kind.member(kind.scalar.to_integer(kind.scalar.read(bytes))),
            _ if let Some(scalar) = self.scalar() => Some(Value::new(scalar, scalar.read(bytes))),
            &Type::Text(capacity) => {
                let length = bytes[..capacity].iter().position(|&byte| byte == 0).unwrap_or(capacity);
                is_clean(&bytes[length..capacity]).then(|| Value::Text(bytes[..length].to_vec()))
            }
            Type::Optional(inner) if flag(bytes[inner.size()])? => Some(inner.read(bytes, is_record_of_core)?.some()),
            Type::Optional(inner) => is_clean(&bytes[..inner.size()]).then_some(Value::Optional(None)),
            _ => {
                let mut end = 0usize;
                let part = |part: &Type| {
                    let start = end.next_multiple_of(part.alignment());
                    end = start + part.size();
                    part.read(&bytes[start..], is_record_of_core)
                };
                self.parts().into_iter().map(part).collect::<Option<_>>().map(Value::Parts)
            }
        }
    }
}

impl Enum {
    pub fn member(&self, number: i128) -> Option<Value> {
        self.numbers.contains(&number).then(|| Value::integer(self.scalar, number))
    }
}

impl Field {
    pub fn default(&self) -> Value {
        self.declared.clone().unwrap_or_else(|| self.ty.default())
    }
}

impl From<bool> for Value {
    fn from(truth: bool) -> Value {
        Value::new(Scalar::Bool, truth.into())
    }
}

impl Value {
    pub fn new(scalar: Scalar, bits: Bits) -> Value {
        Value::Scalar(Number::new(scalar, bits))
    }

    pub fn integer(scalar: Scalar, number: i128) -> Value {
        Value::new(scalar, scalar.wrap(number as u64))
    }

    pub fn some(self) -> Value {
        Value::Optional(Some(self.into()))
    }

    pub fn scalar(&self) -> (Scalar, Bits) {
        let &Value::Scalar(Number(scalar, bits)) = self else { unreachable!("{self:?} is no scalar") };
        (scalar, bits)
    }

    pub fn number(&self) -> i128 {
        let (scalar, bits) = self.scalar();
        scalar.to_integer(bits)
    }

    pub fn is_true(&self) -> bool {
        self.number() != 0
    }

    pub fn text(&self) -> &[u8] {
        let Value::Text(bytes) = self else { unreachable!("{self:?} is no text") };
        bytes
    }

    pub fn into_option(self) -> Option<Value> {
        let Value::Optional(inner) = self else { unreachable!("{self:?} is not optional") };
        inner.map(|inner| *inner)
    }

    pub fn into_parts(self) -> Vec<Value> {
        let Value::Parts(parts) = self else { unreachable!("{self:?} has no parts") };
        parts
    }

    pub fn part(&mut self, index: usize) -> &mut Value {
        let Value::Parts(parts) = self else { unreachable!("it has no parts") };
        &mut parts[index]
    }

    /// `==`, by which a NaN anywhere makes two values unequal.
    pub fn equals(&self, other: &Value) -> bool {
        match (self, other) {
            (&Value::Scalar(Number(scalar, a)), &Value::Scalar(Number(_, b))) => {
                scalar::compare(Comparison::Eq, scalar, a, b)
            }
            (Value::Optional(Some(a)), Value::Optional(Some(b))) => a.equals(b),
            (Value::Parts(a), Value::Parts(b)) => a.iter().zip(b).all(|(a, b)| a.equals(b)),
            _ => self == other,
        }
    }
}

//! Values of any type, as constants and the evaluator hold them.

use std::sync::Arc;

use crate::scalar::Bits;

/// A value without its type. Copies share their parts, and a huge array that repeats one element stays small.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Value {
    /// Of any type: every byte is zero. This is also `none`.
    #[default]
    Zero,
    Scalar(Bits),
    /// The fields of a struct, the elements of an array, or an optional's value and `true`.
    Parts(Arc<[Value]>),
    /// An array whose elements are all this.
    Repeat(Arc<Value>),
    /// Without the zeros that pad it.
    Text(Arc<[u8]>),
}

impl Value {
    pub fn repeat(element: Value) -> Value {
        Value::Repeat(Arc::new(element))
    }

    /// An optional that is present.
    pub fn some(value: Value) -> Value {
        Value::Parts([value, Value::Scalar(1)].into())
    }

    /// Whether it is plain at a glance that every byte is zero.
    pub fn is_blank(&self) -> bool {
        matches!(self, Value::Zero | Value::Scalar(0))
    }

    /// The bits of a scalar.
    pub fn bits(&self) -> Bits {
        if let Value::Scalar(bits) = *self { bits } else { 0 }
    }

    /// The bytes of a text.
    pub fn text(&self) -> &[u8] {
        if let Value::Text(bytes) = self { bytes } else { &[] }
    }

    /// The value in an optional.
    pub fn content(&self) -> Option<Value> {
        (self.part(1).bits() != 0).then(|| self.part(0))
    }

    /// The part that [`Types::part`](super::Types::part) describes.
    pub fn part(&self, index: u32) -> Value {
        match self {
            Value::Zero | Value::Scalar(_) => Value::Zero,
            Value::Parts(parts) => parts[index as usize].clone(),
            Value::Repeat(element) => Value::clone(element),
            Value::Text(bytes) => Value::Scalar(bytes.get(index as usize).map_or(0, |&byte| byte.into())),
        }
    }
}

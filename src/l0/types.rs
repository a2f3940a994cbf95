//! The types of values.

use crate::scalar::Scalar;

/// A scalar in each of a power-of-two number of lanes. A pointer is a `u64`; bools in several lanes are a mask.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Type {
    pub scalar: Scalar,
    pub lanes: u8,
}

impl Type {
    /// The type of an instruction that has no result.
    pub const NONE: Type = Type { scalar: Scalar::Bool, lanes: 0 };
    pub const BOOL: Type = Type::of(Scalar::Bool);
    pub const U32: Type = Type::of(Scalar::U32);
    pub const U64: Type = Type::of(Scalar::U64);

    pub const fn of(scalar: Scalar) -> Type {
        Type { scalar, lanes: 1 }
    }

    /// As many lanes of another scalar.
    pub fn with(self, scalar: Scalar) -> Type {
        Type { scalar, ..self }
    }

    pub fn is_vector(self) -> bool {
        self.lanes > 1
    }

    pub fn is_mask(self) -> bool {
        self.is_vector() && self.scalar == Scalar::Bool
    }

    pub fn size(self) -> u32 {
        self.scalar.size() * u32::from(self.lanes)
    }
}

impl From<Scalar> for Type {
    fn from(scalar: Scalar) -> Type {
        Type::of(scalar)
    }
}

impl std::fmt::Display for Type {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.lanes {
            0 => f.write_str("none"),
            1 => self.scalar.fmt(f),
            lanes => write!(f, "{}x{lanes}", self.scalar),
        }
    }
}

//! Scalars as text: how they are spelled in cells, on the command line and in reports.

mod parse;
mod print;
mod time;

use alloc::format;
use alloc::string::String;
use core::fmt;

pub use parse::Flaw;
pub use print::NUMBER_ROOM;
pub use time::{Moment, Unit};

use crate::descriptor::{Enum, Field, Program, Scalar};

/// A value without its type. Integers are extended by their own signedness, and floats are their IEEE bits.
pub type Bits = u64;

#[derive(Clone, Copy)]
pub struct Type {
    pub scalar: Scalar,
    pub enumeration: Option<&'static Enum>,
}

impl Type {
    pub fn of(field: &Field, program: &'static Program) -> Type {
        Type { scalar: field.scalar, enumeration: field.enumeration.map(|index| &program.enums[index]) }
    }

    pub fn is_number(self) -> bool {
        self.enumeration.is_none() && self.scalar != Scalar::Bool
    }

    pub fn is_integer(self) -> bool {
        self.is_number() && !matches!(self.scalar, Scalar::F32 | Scalar::F64)
    }

    pub fn is_nan(self, bits: Bits) -> bool {
        match self.scalar {
            Scalar::F32 => f32::from_bits(bits as u32).is_nan(),
            Scalar::F64 => f64::from_bits(bits).is_nan(),
            _ => false,
        }
    }

    /// Its name, and for an enum its members too.
    pub fn in_full(self) -> String {
        match self.enumeration {
            Some(Enum { name, members }) => format!("{name} ({})", members.join(", ")),
            None => format!("{self}"),
        }
    }
}

impl From<Scalar> for Type {
    fn from(scalar: Scalar) -> Type {
        Type { scalar, enumeration: None }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = ["u8", "u16", "u32", "u64", "i8", "i16", "i32", "i64", "f32", "f64", "bool"];
        f.write_str(self.enumeration.map_or(names[self.scalar as usize], |enumeration| &enumeration.name))
    }
}

impl Scalar {
    pub fn size(self) -> usize {
        match self {
            Scalar::U8 | Scalar::I8 | Scalar::Bool => 1,
            Scalar::U16 | Scalar::I16 => 2,
            Scalar::U32 | Scalar::I32 | Scalar::F32 => 4,
            Scalar::U64 | Scalar::I64 | Scalar::F64 => 8,
        }
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Scalar::I8 | Scalar::I16 | Scalar::I32 | Scalar::I64)
    }

    /// The greatest magnitude that an integer of this type and sign can have.
    #[inline(always)]
    pub fn greatest_magnitude(self, negative: bool) -> u64 {
        let all = u64::MAX >> (64 - 8 * self.size());
        if self.is_signed() { all / 2 + u64::from(negative) } else { all * u64::from(!negative) }
    }

    /// The integer of this type that has the sign and magnitude, if there is one.
    #[inline(always)]
    pub fn integer(self, negative: bool, magnitude: u64) -> Option<Bits> {
        let bits = core::hint::select_unpredictable(negative, magnitude.wrapping_neg(), magnitude);
        (magnitude <= self.greatest_magnitude(negative)).then_some(bits)
    }
}

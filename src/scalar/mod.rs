//! Scalar types and the meaning of every operation, written once for constants, the folder and the interpreter.

mod eval;
mod op;

pub use eval::{binary, cast, compare, convert, modulo, saturating, saturating_cast, unary};
pub use op::{BinaryOp, Comparison, UnaryOp};
use serde::{Deserialize, Serialize};

/// A value without its type. Integers are extended to 64 bits by their own signedness, floats are their
/// IEEE bits, and bools are 0 or 1.
pub type Bits = u64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Scalar {
    U8,
    U16,
    U32,
    U64,
    I8,
    I16,
    I32,
    I64,
    F32,
    F64,
    Bool,
}

use Scalar::*;

impl Scalar {
    pub const ALL: [Scalar; 11] = [U8, U16, U32, U64, I8, I16, I32, I64, F32, F64, Bool];

    pub fn name(self) -> &'static str {
        ["u8", "u16", "u32", "u64", "i8", "i16", "i32", "i64", "f32", "f64", "bool"][self as usize]
    }

    pub fn from_name(name: &str) -> Option<Scalar> {
        Self::ALL.into_iter().find(|scalar| scalar.name() == name)
    }

    /// The integer type of `size` bytes.
    pub fn integer(size: u32, signed: bool) -> Scalar {
        let by_size = if signed { [I8, I16, I32, I64] } else { [U8, U16, U32, U64] };
        by_size[size.ilog2() as usize]
    }

    /// Bytes in memory, which is also the alignment.
    pub fn size(self) -> u32 {
        match self {
            U8 | I8 | Bool => 1,
            U16 | I16 => 2,
            U32 | I32 | F32 => 4,
            U64 | I64 | F64 => 8,
        }
    }

    pub fn bits(self) -> u32 {
        self.size() * 8
    }

    pub fn is_float(self) -> bool {
        matches!(self, F32 | F64)
    }

    pub fn is_integer(self) -> bool {
        !matches!(self, F32 | F64 | Bool)
    }

    /// Whether this is a signed integer type.
    pub fn is_signed(self) -> bool {
        matches!(self, I8 | I16 | I32 | I64)
    }

    pub fn is_unsigned(self) -> bool {
        matches!(self, U8 | U16 | U32 | U64)
    }

    /// The unsigned integer type of the same size.
    pub fn unsigned(self) -> Scalar {
        Self::integer(self.size(), false)
    }

    /// The least value of an integer type or of `bool`.
    pub fn least(self) -> i128 {
        if self.is_signed() { -(1 << (self.bits() - 1)) } else { 0 }
    }

    /// The greatest value of an integer type or of `bool`.
    pub fn greatest(self) -> i128 {
        if self == Bool { 1 } else { (1 << (self.bits() - u32::from(self.is_signed()))) - 1 }
    }

    pub fn holds(self, number: i128) -> bool {
        (self.least()..=self.greatest()).contains(&number)
    }

    /// Whether this integer type holds every value of another, or of `bool`.
    pub fn holds_all(self, other: Scalar) -> bool {
        self.holds(other.least()) && self.holds(other.greatest())
    }

    /// The value of this type at the start of some little-endian bytes.
    pub fn read(self, bytes: &[u8]) -> Bits {
        let (mut word, size) = ([0; 8], self.size() as usize);
        word[..size].copy_from_slice(&bytes[..size]);
        self.wrap(u64::from_le_bytes(word))
    }

    /// The value of this type that has the low bits of `raw`.
    pub fn wrap(self, raw: u64) -> Bits {
        let spare = if self == Bool { 63 } else { 64 - self.bits() };
        if self.is_signed() { ((raw << spare) as i64 >> spare) as u64 } else { raw << spare >> spare }
    }

    /// The number that an integer or bool stands for.
    pub fn to_integer(self, bits: Bits) -> i128 {
        if self.is_signed() { (bits as i64).into() } else { bits.into() }
    }

    /// The number that a float stands for.
    pub fn to_float(self, bits: Bits) -> f64 {
        if self == F32 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) }
    }

    /// The float of this type that is nearest to `number`.
    pub fn nearest(self, number: f64) -> Bits {
        if self == F32 { (number as f32).to_bits().into() } else { number.to_bits() }
    }

    /// The bits that `to_bits` gives for every NaN of this float type.
    pub fn canonical_nan(self) -> Bits {
        if self == F32 { 0x7FC0_0000 } else { 0x7FF8_0000_0000_0000 }
    }
}

impl std::fmt::Display for Scalar {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name())
    }
}

/// Why a core stopped. The numbers are those of the C API, where 0 is no fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Fault {
    Overflow = 1,
    Divide,
    Shift,
    Index,
    Cast,
    Assert,
    Input,
    State,
    Order,
}

impl Fault {
    pub const ALL: [Fault; 9] = {
        use Fault::*;
        [Overflow, Divide, Shift, Index, Cast, Assert, Input, State, Order]
    };

    pub fn name(self) -> &'static str {
        ["overflow", "divide", "shift", "index", "cast", "assert", "input", "state", "order"][self as usize - 1]
    }
}

//! The operations on scalars.

use super::Scalar;

/// Declares an enum of operations together with their names in L0 text.
macro_rules! operations {
    ($(#[$doc:meta])* $name:ident { $($(#[$member_doc:meta])* $member:ident = $text:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $name { $($(#[$member_doc])* $member,)* }

        impl $name {
            pub const ALL: &[$name] = &[$($name::$member),*];

            pub fn name(self) -> &'static str {
                match self { $($name::$member => $text,)* }
            }
        }
    };
}

operations! {
    /// Both operands have the result's type, but for the count of `Shl`, `Shr`, `Rotl` and `Rotr`, which is any
    /// integer. Those from `Quotient` on are not in L1: the optimiser makes them.
    BinaryOp {
        Add = "add",
        Sub = "sub",
        Mul = "mul",
        Div = "div",
        Rem = "rem",
        AddWrap = "add_wrap",
        SubWrap = "sub_wrap",
        MulWrap = "mul_wrap",
        Shl = "shl",
        Shr = "shr",
        And = "and",
        Or = "or",
        Xor = "xor",
        Min = "min",
        Max = "max",
        Rotl = "rotl",
        Rotr = "rotr",
        /// Integer `Div` where it is known not to fault.
        Quotient = "quotient",
        /// `Rem` where the same operands' `Div` is known not to fault.
        Remainder = "remainder",
        /// `Shl` without its check. A count out of range gives any value of the type.
        ShiftLeft = "shift_left",
        /// `Shr` without its check. A count out of range gives any value of the type.
        ShiftRight = "shift_right",
        /// The upper half of the double-width product.
        MulHigh = "mul_high",
        /// The 64-bit product of the operands' low 32 bits, extended by the type's signedness.
        MulHalves = "mul_halves",
        /// `if b < a { b } else { a }` on floats: unlike `Min`, it passes over a NaN in `b`.
        Lesser = "lesser",
        /// `if b > a { b } else { a }` on floats: unlike `Max`, it passes over a NaN in `b`.
        Greater = "greater",
    }
}

operations! {
    UnaryOp {
        Neg = "neg",
        /// `!` on a bool, `~` on an integer.
        Not = "not",
        Abs = "abs",
        Sqrt = "sqrt",
        Floor = "floor",
        Ceil = "ceil",
        Round = "round",
        IsNan = "is_nan",
        IsFinite = "is_finite",
        Popcount = "popcount",
        LeadingZeros = "leading_zeros",
        TrailingZeros = "trailing_zeros",
        ToBits = "to_bits",
        FromBits = "from_bits",
        /// Rounds a float towards zero. It is not in L1.
        Trunc = "trunc",
    }
}

operations! {
    /// With a NaN operand only `Ne` holds.
    Comparison {
        Eq = "eq",
        Ne = "ne",
        Lt = "lt",
        Le = "le",
        Gt = "gt",
        Ge = "ge",
    }
}

impl BinaryOp {
    /// For integers, the operation that gives the same where this one does not overflow, and has no check.
    pub fn wrapping(self) -> BinaryOp {
        match self {
            BinaryOp::Add => BinaryOp::AddWrap,
            BinaryOp::Sub => BinaryOp::SubWrap,
            BinaryOp::Mul => BinaryOp::MulWrap,
            _ => self,
        }
    }

    /// Whether some operands of type `ty` make it fault.
    pub fn is_checked(self, ty: Scalar) -> bool {
        use BinaryOp::*;
        ty.is_integer() && matches!(self, Add | Sub | Mul | Div | Rem | Shl | Shr)
    }

    /// Whether the right operand is a count, whose type has nothing to do with the left one's.
    pub fn takes_count(self) -> bool {
        matches!(self, BinaryOp::Shl | BinaryOp::Shr | BinaryOp::Rotl | BinaryOp::Rotr)
    }

    pub fn is_commutative(self, ty: Scalar) -> bool {
        use BinaryOp::*;
        match self {
            Add | Mul | AddWrap | MulWrap | And | Or | Xor | MulHigh | MulHalves => true,
            Min | Max => !ty.is_float(),
            _ => false,
        }
    }
}

impl UnaryOp {
    /// Whether some operand of type `ty` makes it fault.
    pub fn is_checked(self, ty: Scalar) -> bool {
        ty.is_integer() && matches!(self, UnaryOp::Neg | UnaryOp::Abs)
    }

    pub fn result(self, operand: Scalar) -> Scalar {
        match self {
            UnaryOp::IsNan | UnaryOp::IsFinite => Scalar::Bool,
            UnaryOp::ToBits => operand.unsigned(),
            UnaryOp::FromBits if operand.size() == 4 => Scalar::F32,
            UnaryOp::FromBits => Scalar::F64,
            _ => operand,
        }
    }
}

impl Comparison {
    /// The comparison that gives the same answer with the operands exchanged.
    pub fn swapped(self) -> Comparison {
        use Comparison::*;
        match self {
            Eq => Eq,
            Ne => Ne,
            Lt => Gt,
            Le => Ge,
            Gt => Lt,
            Ge => Le,
        }
    }

    /// The comparison that gives the opposite answer, unless an ordering meets a NaN.
    pub fn negated(self) -> Comparison {
        use Comparison::*;
        match self {
            Eq => Ne,
            Ne => Eq,
            Lt => Ge,
            Le => Gt,
            Gt => Le,
            Ge => Lt,
        }
    }

    /// The comparison that holds of two integers where this one has that truth.
    pub fn with_truth(self, truth: bool) -> Comparison {
        if truth { self } else { self.negated() }
    }
}

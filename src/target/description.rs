//! The terms in which a processor is described.

use crate::scalar::{BinaryOp, Scalar, UnaryOp};

#[derive(Debug)]
pub struct Target {
    pub name: &'static str,
    /// Whether another compiler takes the code further. Selects, divisions and loops are then left for it to choose.
    pub is_intermediate: bool,
    /// The registers that are free to hold a step's integers, and its floats or vectors.
    pub integer_registers: usize,
    pub float_registers: usize,
    /// Whether float operations and shifts by a variable need no copy of an operand.
    pub has_three_operands: bool,
    pub vectors: Option<Vectors>,
    pub weights: Weights,
    pub latencies: Latencies,
}

/// A vector unit. Every one has arithmetic, comparisons, selects and constant shuffles on lanes of 32 and 64 bits, and
/// converts between floats and `i32`.
#[derive(Debug)]
pub struct Vectors {
    /// What the loops that use it are called in a backtrace.
    pub name: &'static str,
    /// In bytes.
    pub narrowest: u32,
    pub widest: u32,
    /// Whether lanes can be picked by indices that are known only at run time, across a whole vector.
    pub permutes: bool,
    /// The bytes within which a permutation of bytes stays.
    pub byte_permute_span: u32,
    /// Whether each lane can be shifted by a count of its own.
    pub shifts_by_lane: bool,
    pub counts_leading_zeros: bool,
    /// Whether a mask is a bit for each lane, and not a vector.
    pub has_mask_registers: bool,
    /// Whether it converts between floats and integers that are unsigned or have 64 bits.
    pub converts_all_integers: bool,
}

/// How much of the processor an instruction takes, as a number of simple integer instructions.
#[derive(Debug)]
pub struct Weights {
    /// The simple instructions that run in a cycle, and those on vectors.
    pub issue_width: f32,
    pub vector_issue_width: f32,
    /// A load from a fixed place, which is mostly an operand of what uses it.
    pub fixed_load: f32,
    pub store: f32,
    /// A conversion between integers, which is often free.
    pub extension: f32,
    /// An operation together with the jump to its fault.
    pub checked: f32,
    pub float: f32,
    pub division_by_constant: f32,
    pub division: f32,
    /// A float's division or square root.
    pub float_division: f32,
    pub select: f32,
    pub float_select: f32,
    /// Making a bool of a comparison that would otherwise only be jumped on.
    pub materialised_condition: f32,
    /// A branch that is predicted and falls through, and what taking it and mispredicting it add.
    pub branch: f32,
    pub taken_branch: f32,
    pub misprediction: f32,
    /// A simple instruction on vectors, and moving one scalar into or out of a vector.
    pub vector: f32,
    pub lane_move: f32,
}

/// The cycles from an instruction's operands to its result. A simple integer instruction takes one.
#[derive(Debug)]
pub struct Latencies {
    pub load: f32,
    pub extension: f32,
    pub multiplication: f32,
    pub division: f32,
    /// An integer minimum or maximum.
    pub extreme: f32,
    pub float: f32,
    pub float_division: f32,
    /// From a comparison to the float that it selects.
    pub float_select: f32,
    /// The least for an instruction on vectors.
    pub vector: f32,
    pub vector_comparison: f32,
    /// A look-up in a table that is held in vectors.
    pub vector_look_up: f32,
}

/// An operation that a vectoriser would like to do on every lane.
#[derive(Clone, Copy, Debug)]
pub enum LaneOp {
    Unary(UnaryOp),
    /// `is_by_constant` says that the right operand is one constant in all lanes.
    Binary {
        op: BinaryOp,
        ty: Scalar,
        is_by_constant: bool,
    },
    Convert {
        from: Scalar,
        to: Scalar,
    },
}

/// How well a processor does an operation on vectors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Support {
    Missing,
    /// The optimiser has to compose it of others.
    Composed,
    /// Canonical L0 may hold it, once divisions by constants are multiplications.
    Native,
}

impl Target {
    /// Whether the processor has this operation on vectors, given that it has vectors of the operation's types.
    pub fn supports(&self, operation: LaneOp) -> Support {
        use BinaryOp::{MulHigh, Quotient, Remainder, Rotl, Rotr, ShiftLeft, ShiftRight};
        use Support::*;
        let Some(vectors) = &self.vectors else { return Missing };
        let given = |has: bool, support| if has { support } else { Missing };
        match operation {
            LaneOp::Unary(UnaryOp::LeadingZeros) => given(vectors.counts_leading_zeros, Native),
            LaneOp::Unary(UnaryOp::Popcount | UnaryOp::TrailingZeros) => Composed,
            LaneOp::Unary(_) => Native,
            LaneOp::Binary { op, ty, is_by_constant } => match op {
                ShiftLeft | ShiftRight | Rotl | Rotr => given(is_by_constant || vectors.shifts_by_lane, Native),
                Quotient | Remainder if is_by_constant && ty.size() == 4 => Native,
                // By a variable, they are divisions of floats.
                Quotient | Remainder => given(is_by_constant || vectors.converts_all_integers, Composed),
                MulHigh => Missing,
                _ => Native,
            },
            LaneOp::Convert { from, to } => {
                let integer = if from.is_float() { to } else { from };
                let is_basic = from.is_float() == to.is_float() || integer.size() < 4 || integer == Scalar::I32;
                if is_basic || vectors.converts_all_integers { Native } else { given(to == Scalar::F64, Composed) }
            }
        }
    }
}

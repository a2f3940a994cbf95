//! Replaces long chains of shifts and exclusive ors, as in a CRC or a scrambler, with a table for each byte,
//! as in Sarwate, "Computation of Cyclic Redundancy Checks via Table Look-Up" (1988).
//!
//! Such a chain is affine over the bits of one input: what it gives for any input follows from what it gives for zero
//! and for each single bit.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::edit::{Builder, evaluate, rewrite};
use super::manager::{CONTROL_FLOW, Context, Fact, Facts, Pass};
use crate::l0::{Function, Home, Inst, Op, RegionKind, Role, Value};
use crate::scalar::BinaryOp::*;
use crate::scalar::{Bits, Comparison, Scalar, UnaryOp};

pub const PASS: Pass = Pass { name: "tabulate", requires: &[Fact::Cfg], preserves: CONTROL_FLOW, run };

/// A step with more values than this, or with fewer exclusive ors, is not searched.
const MAX_STEP_SIZE: usize = 6000;
const MIN_XORS: usize = 4;
/// The length of chain that one table is worth.
const DEPTH_A_TABLE: u32 = 9;
const TABLE_LENGTH: u32 = 256;

#[derive(Clone)]
struct XorChain {
    input: Value,
    /// The result for an input of zero, and then for each of its bits alone.
    samples: Vec<Bits>,
    /// The longest way from the input, in instructions.
    depth: u32,
}

fn run(function: &mut Function, facts: &Facts, context: &mut Context) -> bool {
    let exclusive_ors = function.insts().filter(|&inst| function[inst].op == Op::Binary(Xor));
    if function.role != Role::Step || function.values.len() > MAX_STEP_SIZE || exclusive_ors.count() < MIN_XORS {
        return false;
    }
    let mut chains = FxHashMap::<Value, XorChain>::default();
    // The values that something other than a longer chain uses.
    let mut ends = FxHashSet::default();
    for &block in &facts.cfg().order {
        for &inst in function[block].insts.iter().filter(|&&inst| !function[inst].is_marker()) {
            match affine(function, inst, &chains) {
                Some(chain) => drop(chains.insert(inst, chain)),
                None => ends.extend(function[inst].args.iter().copied()),
            }
        }
        ends.extend(function[block].terminator.values());
    }
    let mut replaced = FxHashMap::default();
    let wants = |inst: &Inst| inst.ty.scalar.is_unsigned();
    rewrite(function, facts.cfg().order.iter().copied(), wants, |b, inst| {
        let chain = chains.get(&inst).filter(|_| ends.contains(&inst))?;
        let input = replaced.get(&chain.input).copied().unwrap_or(chain.input);
        let tabulated = chain.tabulate(b, input, b.ty(inst).scalar, context)?;
        replaced.insert(inst, tabulated);
        Some(tabulated)
    })
}

/// The chain that ends in a value, if its operands are constants and chains from one input.
fn affine(function: &Function, value: Value, chains: &FxHashMap<Value, XorChain>) -> Option<XorChain> {
    let inst = &function[value];
    let varying = || inst.args.iter().copied().filter(|&arg| function.as_constant(arg).is_none());
    let chain_of = |arg: Value| chains.get(&arg).cloned().or_else(|| XorChain::input(function, arg));
    let operands: Vec<XorChain> = varying().map(chain_of).collect::<Option<_>>()?;
    let (first, is_single) = (operands.first()?, operands.len() == 1);
    if inst.can_fault() || inst.ty.scalar.is_float() || operands.iter().any(|other| other.input != first.input) {
        return None;
    }
    let sample = |position: usize, index: usize| {
        let constant = inst.args.get(position).map_or(Some(0), |&arg| function.as_constant(arg));
        let earlier = inst.args.iter().take(position).filter(|&&arg| function.as_constant(arg).is_none()).count();
        constant.unwrap_or_else(|| operands[earlier].samples[index])
    };
    let indices = 0..first.samples.len();
    let constant = inst.args.get(1).and_then(|&arg| function.as_constant(arg));
    let operand_type = function[inst.args[0]].ty.scalar;
    let sign_boundary = if operand_type.is_signed() { 0 } else { 1 << (operand_type.bits() - 1) };
    let is_affine = match inst.op {
        Op::Within(_) => false,
        // Any function of one bit is affine.
        _ if is_single && first.has_two_values() => true,
        Op::Binary(Xor) | Op::Unary(UnaryOp::Not) | Op::Convert => true,
        Op::Binary(And | Or | ShiftLeft | ShiftRight | Rotl | Rotr) => constant.is_some(),
        Op::Compare(Comparison::Lt | Comparison::Ge) => constant == Some(sign_boundary),
        Op::Select => indices.clone().all(|index| sample(1, index) ^ sample(2, index) == sample(1, 0) ^ sample(2, 0)),
        _ => false,
    };
    let result = |index| evaluate(function, value, [0, 1, 2].map(|position| sample(position, index)));
    let samples = indices.map(|index| result(index).filter(|_| is_affine)).collect::<Option<_>>()?;
    Some(XorChain { input: first.input, samples, depth: operands.iter().map(|operand| operand.depth).max()? + 1 })
}

impl XorChain {
    fn input(function: &Function, input: Value) -> Option<XorChain> {
        let ty = function[input].ty.scalar;
        let samples = || [0].into_iter().chain((0..ty.bits()).map(|bit| 1 << bit)).collect();
        ty.is_unsigned().then(|| XorChain { input, samples: samples(), depth: 0 })
    }

    fn has_two_values(&self) -> bool {
        let mut others = self.samples.iter().filter(|&&sample| sample != self.samples[0]);
        others.next().is_none_or(|second| others.all(|sample| sample == second))
    }

    /// What a bit of the input does to the result, beyond what `moved` accounts for.
    fn residue(&self, bit: u32, moved: Moved, ty: Scalar) -> Bits {
        self.samples[1 + bit as usize] ^ self.samples[0] ^ moved.apply(1 << bit, ty)
    }

    /// The bytes of the input that have a residue.
    fn bytes_with_residue(&self, moved: Moved, ty: Scalar) -> Vec<u32> {
        let input_size = (self.samples.len() as u32 - 1) / 8;
        (0..input_size).filter(|byte| (0..8).any(|bit| self.residue(8 * byte + bit, moved, ty) != 0)).collect()
    }

    /// The residue of each value of one byte of the input, as the bytes of an array of `ty`.
    fn table(&self, byte: u32, moved: Moved, ty: Scalar) -> Arc<[u8]> {
        let entry = |index: u32| {
            let ones = (0..8).filter(|bit| index >> bit & 1 == 1);
            ones.fold(0, |sum, bit| sum ^ self.residue(8 * byte + bit, moved, ty))
        };
        (0..TABLE_LENGTH).flat_map(|index| entry(index).to_le_bytes().into_iter().take(ty.size() as usize)).collect()
    }

    /// The chain as its input moved by whole bytes, and a table for each byte for which that is not enough.
    fn tabulate(&self, b: &mut Builder, input: Value, ty: Scalar, context: &mut Context) -> Option<Value> {
        let choices = Moved::all(ty).map(|moved| (moved, self.bytes_with_residue(moved, ty)));
        let (moved, bytes) = choices.min_by_key(|(_, bytes)| bytes.len())?;
        if self.depth < DEPTH_A_TABLE * bytes.len().max(1) as u32 {
            return None;
        }

        let wide = b.convert(input, ty);
        let shifted = match moved {
            Moved::Out => b.constant(ty, 0),
            Moved::Down(bits) => b.binary_with(ShiftRight, wide, bits),
            Moved::Up(bits) => b.binary_with(ShiftLeft, wide, bits),
        };
        let mut result = b.binary_with(Xor, shifted, self.samples[0]);
        for byte in bytes {
            let data = Home::Data(self.table(byte, moved, ty));
            let table = context.add_region("table", TABLE_LENGTH * ty.size(), RegionKind::Constant, data);
            let lowered = b.binary_with(ShiftRight, input, 8 * byte);
            let index = b.convert(lowered, Scalar::U8);
            let index = b.convert(index, Scalar::U64);
            let index = b.within(index, TABLE_LENGTH);
            let found = b.load(ty, table.at(0), Some(index));
            result = b.binary(Xor, result, found);
        }
        Some(result)
    }
}

/// Where the input itself stands in a chain's result, in bits.
#[derive(Clone, Copy)]
enum Moved {
    Out,
    Down(u32),
    Up(u32),
}

impl Moved {
    /// Every move by whole bytes within a type.
    fn all(ty: Scalar) -> impl Iterator<Item = Moved> {
        let down = (1..ty.size()).rev().map(|bytes| Moved::Down(8 * bytes));
        let up = (0..ty.size()).map(|bytes| Moved::Up(8 * bytes));
        [Moved::Out].into_iter().chain(down).chain(up)
    }

    fn apply(self, input: Bits, ty: Scalar) -> Bits {
        match self {
            Moved::Out => 0,
            Moved::Down(bits) => ty.wrap(input) >> bits,
            Moved::Up(bits) => ty.wrap(input << bits),
        }
    }
}

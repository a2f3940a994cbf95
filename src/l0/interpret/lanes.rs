//! The values of a function, and the operations that only compute.

use index_vec::IndexVec;
use smallvec::SmallVec;

use super::Defect;
use super::memory::JUNK;
use super::stop::Stop;
use crate::l0::{Function, Inst, Op, Value};
use crate::scalar::{self, Bits, Fault};

pub type Lanes = SmallVec<[Bits; 16]>;

/// The lanes of every value, side by side.
pub struct Registers {
    lanes: Vec<Bits>,
    /// Where each value's lanes begin, and where the last one's end.
    starts: IndexVec<Value, u32>,
}

impl Registers {
    pub fn new(function: &Function) -> Registers {
        let (mut lanes, mut starts) = (Vec::new(), IndexVec::with_capacity(function.values.len() + 1));
        for inst in &function.values {
            starts.push(lanes.len() as u32);
            let bits = if let Op::Const(bits) = inst.op { bits } else { 0 };
            lanes.extend(std::iter::repeat_n(bits, inst.ty.lanes.into()));
        }
        starts.push(lanes.len() as u32);
        Registers { lanes, starts }
    }

    fn range(&self, value: Value) -> std::ops::Range<usize> {
        self.starts[value] as usize..self.starts[value + 1] as usize
    }

    pub fn scalar(&self, value: Value) -> Bits {
        self.lanes[self.starts[value] as usize]
    }

    pub fn get(&self, value: Value) -> &[Bits] {
        &self.lanes[self.range(value)]
    }

    pub fn set(&mut self, value: Value, lane: usize, bits: Bits) {
        self.lanes[self.starts[value] as usize + lane] = bits;
    }

    /// The lanes of several values, one after another.
    pub fn gather(&self, values: &[Value]) -> Lanes {
        values.iter().flat_map(|&value| self.get(value)).copied().collect()
    }

    pub fn scatter(&mut self, values: &[Value], lanes: &[Bits]) {
        let mut lanes = lanes.iter();
        for &value in values {
            let range = self.range(value);
            self.lanes[range].iter_mut().zip(&mut lanes).for_each(|(lane, &bits)| *lane = bits);
        }
    }

    /// Runs an instruction that touches nothing but values.
    pub fn compute(&mut self, function: &Function, value: Value) -> Result<(), Stop> {
        let inst = &function[value];
        for lane in 0..inst.ty.lanes.into() {
            let bits = self.lane(function, inst, lane).map_err(|fault| match inst.can_fault() {
                true => Stop::fault(fault, inst.origin),
                false => Defect(format!("its precondition does not hold for {:?}", self.gather(&inst.args))).into(),
            })?;
            self.set(value, lane, bits);
        }
        Ok(())
    }

    fn lane(&self, function: &Function, inst: &Inst, lane: usize) -> Result<Bits, Fault> {
        let whole = |operand: usize| self.get(inst.args[operand]);
        let own = |operand: usize| whole(operand)[lane];
        let (from, to) = (function[inst.args[0]].ty.scalar, inst.ty.scalar);
        let junk = to.wrap(Bits::from_ne_bytes([JUNK; 8]));
        Ok(match inst.op {
            Op::Imm => own(0),
            Op::Unary(op) => scalar::unary(op, from, own(0))?,
            Op::Binary(op) => scalar::binary(op, from, own(0), own(1))?,
            Op::Compare(comparison) => scalar::compare(comparison, from, own(0), own(1)).into(),
            Op::Select => own(if own(0) != 0 { 1 } else { 2 }),
            Op::Cast => scalar::cast(from, to, own(0))?,
            Op::Convert => scalar::convert(from, to, own(0)),
            Op::Index(length) | Op::Within(length) if own(0) < length.into() => own(0),
            Op::Index(_) | Op::Within(_) => return Err(Fault::Index),
            Op::Bitcast => {
                let (from_size, to_size) = (from.size() as usize, to.size() as usize);
                let byte = |at: usize| whole(0)[at / from_size].to_le_bytes()[at % from_size];
                to.wrap((lane * to_size..(lane + 1) * to_size).rfold(0, |bits, at| bits << 8 | u64::from(byte(at))))
            }
            Op::Splat => whole(0)[0],
            Op::Pack => whole(lane)[0],
            Op::Extract(chosen) => whole(0)[usize::from(chosen)],
            Op::Shuffle(pattern) => {
                let (chosen, count) = (usize::from(function.patterns[pattern][lane]), whole(0).len());
                whole(chosen / count)[chosen % count]
            }
            Op::Permute => {
                // A byte reaches only the 16 that it is among.
                let table =
                    if to.size() == 1 { whole(0).chunks(16).nth(lane / 16).unwrap_or_default() } else { whole(0) };
                table.get(own(1) as usize).copied().unwrap_or(junk)
            }
            Op::Compress => {
                let mut chosen = whole(1).iter().zip(whole(0)).filter(|&(_, &is_chosen)| is_chosen != 0);
                chosen.nth(lane).map_or(junk, |(&bits, _)| bits)
            }
            Op::MaskBits => whole(0).iter().rfold(0, |bits, &is_set| bits << 1 | is_set),
            Op::BitsMask => whole(0)[0] >> lane & 1,
            op => unreachable!("{op:?} does more than compute"),
        })
    }
}

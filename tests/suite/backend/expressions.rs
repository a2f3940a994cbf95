//! Random expressions of every operation that canonical L0 has on each processor.

use l1c::l0::{Op, Type, Value};
use l1c::scalar::{self, BinaryOp, Bits, Comparison, Fault, Scalar, UnaryOp};
use l1c::target::Cpu;

use super::program::{Builder, Known, from_bytes, to_bytes};

const WIDE: [Scalar; 6] = [Scalar::U32, Scalar::I32, Scalar::F32, Scalar::U64, Scalar::I64, Scalar::F64];

impl Builder<'_> {
    fn is_allowed(&self, ty: Type) -> bool {
        let least = if ty.scalar.size() < 4 { 4 } else { 16 };
        let has_masks = 4 * u32::from(ty.lanes) <= self.cpu.vector_size();
        !ty.is_vector()
            || (least..=self.cpu.vector_size()).contains(&ty.size()) && (has_masks || ty.scalar == Scalar::U8)
    }

    fn converts_all_integers(&self) -> bool {
        self.cpu.target().vectors.as_ref().is_some_and(|unit| unit.converts_all_integers)
    }

    /// Some scalar in as many lanes.
    fn beside(&mut self, ty: Type, scalars: &[Scalar]) -> Option<Type> {
        let types: Vec<Type> =
            scalars.iter().map(|&scalar| ty.with(scalar)).filter(|&ty| self.is_allowed(ty)).collect();
        self.rng.choice(types)
    }

    pub fn any_type(&mut self) -> Type {
        loop {
            let lanes = self.rng.choice([1, 1, 1, 1, 2, 4, 8, 16, 32, 64]).unwrap();
            let ty = Type { scalar: self.rng.choice(Scalar::ALL).unwrap(), lanes };
            if self.is_allowed(ty) {
                return ty;
            }
        }
    }

    pub fn bits(&mut self, scalar: Scalar) -> Bits {
        let (small, power) = (self.rng.i64(-3..10), 1u64 << self.rng.u32(..scalar.bits()));
        if scalar.is_float() {
            let odd = self.rng.choice([f64::NAN, f64::INFINITY, -0.0, 0.0, 1.5e19, 3e9]).unwrap();
            let choices = [odd, small as f64, small as f64, power as f64, self.rng.f64() * 200.0 - 100.0];
            return scalar.nearest(self.rng.choice(choices).unwrap());
        }
        let choices = [0, small as u64, small as u64, power, power - 1, self.rng.u64(..), self.rng.u64(..100)];
        scalar.wrap(self.rng.choice(choices).unwrap())
    }

    pub fn constant(&mut self, ty: Type, bits: Bits) -> Known {
        Known { value: self.function.constant(ty, bits), ty, lanes: vec![bits; ty.lanes.into()] }
    }

    fn make(&mut self, op: Op, ty: Type, args: &[&Known], lanes: impl IntoIterator<Item = Bits>) -> Known {
        let args: Vec<Value> = args.iter().map(|known| known.value).collect();
        Known { value: self.push(op, ty, &args), ty, lanes: lanes.into_iter().collect() }
    }

    fn loaded(&mut self, ty: Type, lanes: Vec<Bits>) -> Known {
        let offset = self.input(ty.scalar, &lanes);
        let (address, place) = self.place(offset, ty.scalar);
        Known { value: self.push(Op::Load(address), ty, place.as_slice()), ty, lanes }
    }

    fn below(&mut self, ty: Type, bound: u64) -> Known {
        let lanes = (0..ty.lanes).map(|_| self.rng.u64(..bound)).collect();
        self.loaded(ty, lanes)
    }

    fn leaf(&mut self, ty: Type) -> Known {
        let earlier: Vec<Known> = self.known.iter().filter(|known| known.ty == ty).cloned().collect();
        let bits = self.bits(ty.scalar);
        match (self.rng.u8(..8), self.rng.choice(earlier)) {
            (0..4, Some(known)) => known,
            (4 | 5, _) => self.constant(ty, bits),
            _ if ty.is_vector() && ty.scalar == Scalar::Bool => self.comparison(ty, 0),
            _ => {
                let lanes = (0..ty.lanes).map(|_| self.bits(ty.scalar)).collect();
                self.loaded(ty, lanes)
            }
        }
    }

    pub fn expression(&mut self, ty: Type, depth: u32) -> Known {
        let known =
            (0..6).filter(|_| depth > 0).find_map(|_| self.operation(ty, depth - 1)).unwrap_or_else(|| self.leaf(ty));
        if self.rng.u8(..12) == 0 {
            self.known.push(known.clone());
        }
        known
    }

    fn operand(&mut self, ty: Type, depth: u32) -> Known {
        let depth = if self.rng.bool() { depth } else { 0 };
        self.expression(ty, depth)
    }

    fn operation(&mut self, ty: Type, depth: u32) -> Option<Known> {
        let (is_bool, is_narrow) = (ty.scalar == Scalar::Bool, ty.is_vector() && ty.scalar.size() < 4);
        match self.rng.u8(..16) {
            0..8 if is_bool => Some(self.comparison(ty, depth)),
            0..12 if is_bool || !is_narrow && self.rng.bool() => self.arithmetic(ty, depth),
            0..4 if !is_bool => self.conversion(ty, depth),
            4 if !is_bool => {
                let from = self.any_type();
                let a = (from.size() == ty.size() && from.scalar != Scalar::Bool).then(|| self.operand(from, depth))?;
                let has_nan = from.scalar.is_float() && a.lanes.iter().any(|&lane| from.scalar.to_float(lane).is_nan());
                let lanes = from_bytes(ty.scalar, &to_bytes(from.scalar, &a.lanes));
                (!has_nan).then(|| self.make(Op::Bitcast, ty, &[&a], lanes))
            }
            5..8 | 12 if !is_narrow => {
                let [condition, a, b] = [ty.with(Scalar::Bool), ty, ty].map(|ty| self.operand(ty, depth));
                let lanes = (0..a.lanes.len()).map(|lane| if condition.lanes[lane] == 1 { &a } else { &b }.lanes[lane]);
                self.is_allowed(condition.ty).then(|| self.make(Op::Select, ty, &[&condition, &a, &b], lanes))
            }
            _ if ty.is_vector() => self.among_lanes(ty, depth),
            13 => {
                let from = Type { lanes: self.any_type().lanes, ..ty };
                let a = (from.is_vector() && self.is_allowed(from)).then(|| self.operand(from, depth))?;
                let lane = self.rng.u8(..from.lanes);
                Some(self.make(Op::Extract(lane), ty, &[&a], [a.lanes[usize::from(lane)]]))
            }
            14 if ty == Type::U32 => {
                let mask = self.any_type().with(Scalar::Bool);
                let mask = (mask.is_vector() && self.is_allowed(mask)).then(|| self.operand(mask, depth))?;
                Some(self.mask_bits(&mask))
            }
            _ => None,
        }
    }

    pub fn mask_bits(&mut self, mask: &Known) -> Known {
        self.make(Op::MaskBits, Type::U32, &[mask], [mask.lanes.iter().rev().fold(0, |bits, lane| bits << 1 | lane)])
    }

    fn comparison(&mut self, ty: Type, depth: u32) -> Known {
        let operands = self.beside(ty, if ty.is_vector() { &WIDE } else { &Scalar::ALL[..10] }).unwrap();
        let [a, b] = [(); 2].map(|()| self.operand(operands, depth));
        let comparison = *self.rng.choice(Comparison::ALL).unwrap();
        self.compare(comparison, &a, &b)
    }

    pub fn compare(&mut self, comparison: Comparison, a: &Known, b: &Known) -> Known {
        let lanes = a.lanes.iter().zip(&b.lanes).map(|(&x, &y)| scalar::compare(comparison, a.ty.scalar, x, y).into());
        self.make(Op::Compare(comparison), a.ty.with(Scalar::Bool), &[a, b], lanes)
    }

    pub fn binary(&mut self, op: BinaryOp, a: &Known, b: &Known) -> Option<Known> {
        let lanes = a.lanes.iter().zip(&b.lanes).map(|(&x, &y)| scalar::binary(op, a.ty.scalar, x, y));
        match lanes.collect::<Result<Vec<_>, _>>() {
            Ok(lanes) => Some(self.make(Op::Binary(op), a.ty, &[a, b], lanes)),
            Err(Fault::Overflow) if op.is_checked(a.ty.scalar) && self.may_fault => {
                let known = self.make(Op::Binary(op), a.ty, &[a, b], [0]);
                self.faults(Fault::Overflow);
                Some(known)
            }
            Err(_) => None,
        }
    }

    fn arithmetic(&mut self, ty: Type, depth: u32) -> Option<Known> {
        use {BinaryOp::*, UnaryOp::*};
        let (mut unary, mut binary) = (vec![Not], vec![And, Or, Xor]);
        if ty.scalar.is_float() {
            (unary, binary) = (vec![Neg, Abs, Sqrt, Floor, Ceil, Trunc], vec![Add, Sub, Mul, Div, Lesser, Greater]);
        } else if ty.scalar != Scalar::Bool {
            binary.extend([And, AddWrap, AddWrap, SubWrap, MulWrap, Min, Max, ShiftLeft, ShiftRight, Rotl, Rotr]);
            binary.extend((ty.scalar.size() == 8).then_some(MulHalves));
            unary.extend((self.cpu == Cpu::V4 || !ty.is_vector()).then_some(LeadingZeros));
            if !ty.is_vector() {
                unary.extend([Popcount, TrailingZeros]);
                binary.extend([Add, Sub, Mul, Quotient, Remainder, MulHigh]);
            }
        }
        let a = self.operand(ty, depth);
        if self.rng.u8(..4) == 0 {
            let op = self.rng.choice(unary)?;
            let lanes = a.lanes.iter().map(|&lane| scalar::unary(op, ty.scalar, lane).unwrap());
            return Some(self.make(Op::Unary(op), ty, &[&a], lanes));
        }
        let (op, count) = (self.rng.choice(binary)?, self.rng.u64(..u64::from(ty.scalar.bits())));
        let b = match op {
            ShiftLeft | ShiftRight | Rotl | Rotr if self.rng.bool() || ty.is_vector() && self.cpu == Cpu::V2 => {
                self.constant(ty, count)
            }
            ShiftLeft | ShiftRight => self.below(ty, ty.scalar.bits().into()),
            _ => self.operand(ty, depth),
        };
        self.binary(op, &a, &b)
    }

    fn conversion(&mut self, to: Type, depth: u32) -> Option<Known> {
        let from = self.beside(to, &Scalar::ALL)?;
        let (source, target) = (from.scalar, to.scalar);
        let integer = if source.is_float() { target } else { source };
        let is_mixed = source.is_float() != target.is_float();
        if is_mixed && to.is_vector() && (integer.size() < 4 || integer != Scalar::I32 && !self.converts_all_integers())
        {
            return None;
        }
        let a = self.operand(from, depth);
        let fits = !source.is_float() || a.lanes.iter().all(|&lane| scalar::cast(source, target, lane).is_ok());
        fits.then(|| {
            self.make(Op::Convert, to, &[&a], a.lanes.iter().map(|&lane| scalar::convert(source, target, lane)))
        })
    }

    /// Patterns that single instructions have, and any others.
    fn pattern(&mut self, ty: Type) -> Vec<u8> {
        let (count, by, kind) = (ty.lanes, self.rng.u8(..ty.lanes), self.rng.u8(..12));
        let (quarter, choices) = ((16 / ty.scalar.size()) as u8, [(); 4].map(|()| self.rng.u8(..)));
        let pick = |lane: u8| {
            let (start, within) = (lane - lane % quarter, lane % quarter);
            match kind {
                0 => by,
                1 => lane + by,
                2 => (lane + by) % count,
                3 => lane + count * self.rng.u8(..2),
                4 => 2 * lane + by % 2,
                5 => lane / 2 + lane % 2 * count + by % 2 * count / 2,
                6 => start + within / 2 + within % 2 * count + by % 2 * quarter / 2,
                7 => start + choices[usize::from(within)] % quarter + 2 * within / quarter * count * (by % 2),
                8 => choices[usize::from(lane / quarter)] % (2 * count / quarter) * quarter + within,
                9 => self.rng.u8(..count),
                10 => (3 * lane + by) % (2 * count),
                _ => self.rng.u8(..2 * count),
            }
        };
        (0..count).map(pick).collect()
    }

    fn among_lanes(&mut self, ty: Type, depth: u32) -> Option<Known> {
        let (scalar, count) = (Type::of(ty.scalar), usize::from(ty.lanes));
        let kind = self.rng.u8(..10);
        if kind == 0 {
            let a = self.operand(scalar, depth);
            return Some(self.make(Op::Splat, ty, &[&a], vec![a.lanes[0]; count]));
        }
        if kind > 5 && ty.scalar == Scalar::U8 && count >= 16 {
            let (table, indices) = (self.operand(ty, depth), self.below(ty, 16));
            let lanes = (0..count).map(|lane| table.lanes[lane / 16 * 16 + indices.lanes[lane] as usize]);
            return Some(self.make(Op::Permute, ty, &[&table, &indices], lanes));
        }
        if kind == 1 || ty.scalar.size() < 4 {
            let is_constant = ty.scalar.size() < 4 || self.rng.bool();
            let lane = |_| {
                let bits = self.bits(ty.scalar);
                if is_constant { self.constant(scalar, bits) } else { self.leaf(scalar) }
            };
            let lanes: Vec<Known> = (0..count).map(lane).collect();
            return Some(self.make(
                Op::Pack,
                ty,
                &lanes.iter().collect::<Vec<_>>(),
                lanes.iter().map(|lane| lane.lanes[0]),
            ));
        }
        let a = self.operand(ty, depth);
        match kind {
            2 => {
                let indices = self.below(ty.with(ty.scalar.unsigned()), count as u64);
                Some(self.make(
                    Op::Permute,
                    ty,
                    &[&a, &indices],
                    indices.lanes.iter().map(|&index| a.lanes[index as usize]),
                ))
            }
            3 if count >= 4 => {
                let mask = self.operand(ty.with(Scalar::Bool), depth);
                let chosen: Vec<Bits> =
                    (0..count).filter(|&lane| mask.lanes[lane] == 1).map(|lane| a.lanes[lane]).collect();
                let packed = self.make(Op::Compress, ty, &[&mask, &a], chosen);
                let pattern =
                    (0..count).map(|lane| if lane < packed.lanes.len() { lane } else { count + lane } as u8).collect();
                Some(self.shuffle(&packed, &a, pattern))
            }
            _ => {
                let (b, pattern) = (self.operand(ty, depth), self.pattern(ty));
                Some(self.shuffle(&a, &b, pattern))
            }
        }
    }

    fn shuffle(&mut self, a: &Known, b: &Known, pattern: Vec<u8>) -> Known {
        let (id, count) = (self.function.pattern(&pattern), a.ty.lanes);
        let lanes = pattern.iter().map(|&lane| if lane < count { a } else { b }.lanes[usize::from(lane % count)]);
        self.make(Op::Shuffle(id), a.ty, &[a, b], lanes)
    }
}

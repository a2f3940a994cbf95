//! Arithmetic on integers and bools.

use regalloc2::{Operand, OperandConstraint, OperandKind, OperandPos, VReg};

use super::forms::{Masking, RegOrMem, Selector};
use super::memory::MAX_SHIFT;
use crate::backend::select::Resizing;
use crate::l0::{Op, Value};
use crate::scalar::{BinaryOp, Fault, Scalar, UnaryOp};
use crate::target::Cpu;
use crate::x64::isa::integer::*;
use crate::x64::isa::register::{GENERAL, RAX, RCX, RDX};
use crate::x64::isa::{Base, Condition, Instruction, Memory, Opcode, Rm, Size};
use crate::x64::machine::{Form, Template};

/// The results of a wide multiplication.
struct Pair {
    rax: VReg,
    rdx: VReg,
}

impl Selector<'_> {
    pub(super) fn integer(&mut self, value: Value) -> VReg {
        let inst = self.inst(value);
        match (inst.op, &inst.args[..]) {
            (Op::Binary(op), &[a, b]) => self.integer_binary(value, op, a, b),
            (Op::Unary(UnaryOp::Not), &[a]) => self.not(value, a),
            (Op::Unary(op), &[a]) => self.count_bits(op, a),
            (Op::Select, &[condition, a, b]) => self.select_integer(value, condition, a, b),
            (Op::Convert | Op::Bitcast, &[a]) => self.resize(value, a),
            (Op::Within(_), &[index]) => self.register(index),
            (Op::Index(length), &[index]) => {
                // A negative index is too large when it is read as unsigned.
                let (size, register) = (self.register_size(index), self.register(index));
                self.consume(Form::Compare, Alu::Cmp.immediate().at(size).imm(length as i32), None, register);
                self.trap(Condition::ABOVE_OR_EQUAL, Fault::Index);
                register
            }
            _ => self.unsupported(),
        }
    }

    /// The size at which a register's contents are worked on.
    pub(super) fn register_size(&self, value: Value) -> Size {
        Size::of(self.ty(value).size().max(4))
    }

    /// An operand whose upper bits pass into those of `value`.
    pub(super) fn operand_of(&mut self, value: Value, operand: Value) -> VReg {
        if self.must_wrap(value) { self.register(operand) } else { self.low_bits(operand) }
    }

    /// An operand for an instruction of its register's size.
    fn source(&mut self, value: Value) -> RegOrMem {
        if self.ty(value).size() < 4 { self.low_bits(value).into() } else { self.exact_source(value) }
    }

    /// Extends a scalar to 32 bits, or with `wide` to 64.
    pub(super) fn extend(&mut self, source: RegOrMem, from: Scalar, wide: bool) -> VReg {
        let size = if wide && from.is_signed() { Size::Qword } else { Size::Dword };
        let operation = match (from.size(), from.is_signed()) {
            (1, false) => MOVZX_BYTE.at(size),
            (1, true) => MOVSX_BYTE.at(size),
            (2, false) => MOVZX_WORD.at(size),
            (2, true) => MOVSX_WORD.at(size),
            (4, true) if wide => MOVSXD.at(size),
            (bytes, _) => MOV.at(Size::of(bytes)),
        };
        self.produce(operation, GENERAL, source)
    }

    /// Puts right the bits above a result of 8 or 16 bits, if a user cares.
    pub(super) fn wrap(&mut self, value: Value, raw: VReg) -> VReg {
        if self.must_wrap(value) { self.extend(raw.into(), self.scalar(value), false) } else { raw }
    }

    fn resize(&mut self, value: Value, operand: Value) -> VReg {
        let (from, to) = (self.scalar(operand), self.scalar(value));
        match self.resizing(value, operand) {
            Resizing::Nothing => self.low_bits(operand),
            Resizing::ExtendedOperand => self.register(operand),
            Resizing::Instruction if to.size() == 8 => {
                let source = self.exact_source(operand);
                self.extend(source, from, true)
            }
            Resizing::Instruction => {
                let source =
                    if to.size() > from.size() { self.register(operand).into() } else { self.exact_source(operand) };
                self.extend(source, to, false)
            }
        }
    }

    fn integer_binary(&mut self, value: Value, op: BinaryOp, a: Value, b: Value) -> VReg {
        use BinaryOp::*;
        let scalar = self.scalar(value);
        self.avoid_wrapping(value, op, a, b);
        let raw = match op {
            Add | Sub => return self.checked_sum(value, op, a, b),
            Mul => return self.checked_product(scalar, a, b),
            And | Or | Xor => return self.logic(value, op, a, b),
            Min | Max => return self.min_or_max(op, scalar, a, b),
            Quotient | Remainder => return self.divide(op, scalar, a, b),
            MulHalves => {
                let [a, b] = [a, b].map(|operand| self.widened(operand, Scalar::integer(4, scalar.is_signed())));
                return self.combine(IMUL.at(Size::Qword), a, b);
            }
            ShiftRight => return self.shift(if scalar.is_signed() { Shift::Sar } else { Shift::Shr }, a, b),
            ShiftLeft => self.shift(Shift::Shl, a, b),
            Rotl => self.shift(Shift::Rol, a, b),
            Rotr => self.shift(Shift::Ror, a, b),
            AddWrap if let Some(count) = self.saturating_count(a, b) => return count,
            AddWrap | SubWrap => self.sum(value, op, a, b),
            MulWrap => self.product(a, b),
            MulHigh => self.high_product(scalar, a, b),
            Div | Rem | Shl | Shr | Lesser | Greater => self.unsupported(),
        };
        self.wrap(value, raw)
    }

    /// The low bits of a value that make up a `scalar`, extended to 64.
    pub(super) fn widened(&mut self, value: Value, scalar: Scalar) -> VReg {
        if let Some(bits) = self.constant(value) {
            return self.integer_constant(scalar.wrap(bits));
        }
        if scalar.size() == 8 || !scalar.is_signed() && scalar == self.scalar(value) {
            return self.register(value);
        }
        let source = self.exact_source(value);
        self.extend(source, scalar, true)
    }

    /// `first ∘ b` at a size that is `b`'s own or its register's.
    fn apply(&mut self, alu: Alu, size: Size, first: VReg, b: Value) -> VReg {
        if let Some(bits) = self.immediate(b) {
            return self.modify(alu.immediate().at(size).imm(bits), first);
        }
        let second = if size.bytes() == self.ty(b).size() { self.exact_source(b) } else { self.source(b) };
        self.combine(alu.into_register().at(size), first, second)
    }

    pub(super) fn apply_constant(&mut self, alu: Alu, size: Size, first: VReg, bits: u64) -> VReg {
        match i32::try_from(bits as i64) {
            Ok(bits) => self.modify(alu.immediate().at(size).imm(bits), first),
            Err(_) => {
                let constant = self.pooled(Scalar::U64, bits);
                self.combine(alu.into_register().at(size), first, constant)
            }
        }
    }

    /// The flags are those of the type's own size. Without a carry, the zeros above an unsigned result remain.
    fn checked_sum(&mut self, value: Value, op: BinaryOp, a: Value, b: Value) -> VReg {
        let scalar = self.scalar(value);
        let (alu, (a, b)) = if op == BinaryOp::Add { (Alu::Add, self.commuted(a, b)) } else { (Alu::Sub, (a, b)) };
        let is_last_copy = self.overwrites_field(a, b);
        let first = if scalar.is_signed() { self.low_bits(a) } else { self.operand_of(value, a) };
        let size = Size::of(scalar.size());
        let raw = if let Some(comparison) = self.carry_comparison(b).filter(|_| alu == Alu::Add) {
            let raw = self.add_carry(size, first, comparison);
            self.trap(Condition::overflow(scalar), Fault::Overflow);
            raw
        } else if is_last_copy {
            self.update_field(alu, first, b, scalar)
        } else {
            let raw = self.apply(alu, size, first, b);
            self.trap(Condition::overflow(scalar), Fault::Overflow);
            raw
        };
        if scalar.is_signed() { self.wrap(value, raw) } else { raw }
    }

    /// A checked sum that overwrites a field's last copy. A fault takes it back, so that a debugger shows the field.
    fn update_field(&mut self, alu: Alu, field: VReg, change: Value, scalar: Scalar) -> VReg {
        let (size, immediate) = (Size::of(scalar.size()), self.immediate(change));
        let source = immediate.is_none().then(|| self.exact_source(change));
        let operation =
            |alu: Alu| immediate.map_or(alu.into_register().at(size), |bits| alu.immediate().at(size).imm(bits));
        let sum = match source {
            Some(source) => self.combine(operation(alu), field, source),
            None => self.modify(operation(alu), field),
        };
        let (inverse, restored) = (operation(alu.inverse()), self.read(sum));
        let instruction = match source {
            Some(source) => Instruction::new(inverse, Some(restored), self.read_rm(inverse, source)),
            None => Instruction::new(inverse, None, Rm::Register(restored)),
        };
        let undo = Template { form: Form::Plain, instruction };
        self.leave_if(Some(Condition::overflow(scalar)), Fault::Overflow, Some(undo));
        sum
    }

    fn sum(&mut self, value: Value, op: BinaryOp, a: Value, b: Value) -> VReg {
        let size = self.register_size(value);
        let memory = Memory::at(Base::None, 0);
        let addend = match op {
            BinaryOp::SubWrap => self.immediate(b).and_then(i32::checked_neg).map(|addend| (a, addend)),
            _ => [(a, b), (b, a)].into_iter().find_map(|(a, b)| Some((a, self.immediate(b)?))),
        };
        if let Some((rest, addend)) = addend {
            let base = Base::Register(self.low_bits(rest));
            return self.lea(size, Memory::at(base, addend));
        }
        if op == BinaryOp::SubWrap {
            if self.constant(a) == Some(0) {
                let operand = self.low_bits(b);
                return self.modify(NEG.at(size), operand);
            }
            let first = self.low_bits(a);
            return self.apply(Alu::Sub, size, first, b);
        }
        for (a, b) in [(a, b), (b, a)] {
            if let Some(comparison) = self.carry_comparison(b) {
                let first = self.low_bits(a);
                return self.add_carry(size, first, comparison);
            }
            if let Some((index, shift)) = self.as_scaled(b, MAX_SHIFT).filter(|_| self.is_foldable(b)) {
                let (base, index) = (Base::Register(self.low_bits(a)), Some(self.low_bits(index)));
                return self.lea(size, Memory { base, index, shift, ..memory });
            }
        }
        let (a, b) = self.commuted(a, b);
        match (self.low_bits(a), self.source(b)) {
            (base, Rm::Register(index)) => {
                self.lea(size, Memory { base: Base::Register(base), index: Some(index), ..memory })
            }
            (first, second) => self.combine(Alu::Add.into_register().at(size), first, second),
        }
    }

    fn lea(&mut self, size: Size, memory: Memory<VReg>) -> VReg {
        let ((result, reg), rm) = (self.write(GENERAL), self.read_rm(LEA.at(size), memory.into()));
        self.push(Form::Sum { keeps_flags: false }, Instruction::new(LEA.at(size), Some(reg), rm));
        result
    }

    /// `operand + (operand << shift)`
    fn lea_multiple(&mut self, size: Size, operand: VReg, shift: u32) -> VReg {
        self.lea(size, Memory { index: Some(operand), shift: shift as u8, ..Memory::at(Base::Register(operand), 0) })
    }

    fn logic(&mut self, value: Value, op: BinaryOp, a: Value, b: Value) -> VReg {
        let (size, (a, b)) = (self.register_size(value), self.commuted(a, b));
        let alu = Alu::for_op(op).unwrap_or(Alu::Xor);
        if alu == Alu::And {
            // The sign bit alone, as a division by two needs it.
            if let Some((x, count)) = self.fold(a, Op::Binary(BinaryOp::ShiftRight))
                && (self.constant(b), self.constant(count)) == (Some(1), Some(8 * u64::from(size.bytes()) - 1))
                && size.bytes() == self.ty(x).size()
            {
                let operand = self.low_bits(x);
                return self.modify(Shift::Shr.immediate().at(size).imm(8 * size.bytes() as i32 - 1), operand);
            }
            if let Some(mask) = self.constant(b).filter(|&mask| mask <= u32::MAX.into()) {
                let mut narrow = [Scalar::U8, Scalar::U16, Scalar::U32].into_iter();
                if let Some(kept) = narrow.find(|kept| kept.greatest() == mask.into()) {
                    let source = self.field_in_memory(a, kept.size()).or_else(|| self.rotated(a, mask).map(Into::into));
                    let source = source.unwrap_or_else(|| self.exact_source(a));
                    return self.extend(source, kept, false);
                }
                let first = self.rotated(a, mask).unwrap_or_else(|| self.low_bits(a));
                return self.modify(alu.immediate().at(Size::Dword).imm(mask as i32), first);
            }
            // A bool's other operand clears all that the negation sets above its bit.
            let has_andn = self.has(Cpu::V3) && (size.bytes() == self.ty(a).size() || self.scalar(a) == Scalar::Bool);
            for (a, b) in [(a, b), (b, a)] {
                if has_andn && let Some((inverted, _)) = self.fold(a, Op::Unary(UnaryOp::Not)) {
                    if self.ty(b).size() < 4 {
                        self.operand_of(value, b);
                    }
                    let (first, second) = (self.low_bits(inverted), self.source(b));
                    return self.combine(ANDN.at(size), first, second);
                }
            }
        }
        let first = self.operand_of(value, a);
        if self.ty(b).size() < 4 && self.constant(b).is_none() {
            self.operand_of(value, b);
        }
        self.apply(alu, size, first, b)
    }

    fn not(&mut self, value: Value, a: Value) -> VReg {
        if self.is_foldable(a) && self.comparison(a).is_some() {
            return self.materialise(a, true, self.is_wanted_extended(value));
        }
        let (scalar, operand) = (self.scalar(value), self.operand_of(value, a));
        if scalar.size() < 4 && !scalar.is_signed() {
            self.apply_constant(Alu::Xor, Size::Dword, operand, scalar.greatest() as u64)
        } else {
            self.modify(NOT.at(self.register_size(value)), operand)
        }
    }

    fn product(&mut self, a: Value, b: Value) -> VReg {
        let (size, (a, b)) = (self.register_size(a), self.commuted(a, b));
        if self.constant(b).is_some_and(|factor| matches!(factor, 3 | 5 | 9) || factor.is_power_of_two()) {
            let operand = self.low_bits(a);
            return self.multiple(size, operand, b);
        }
        self.imul(size, a, b)
    }

    /// A register times a constant.
    fn multiple(&mut self, size: Size, operand: VReg, factor: Value) -> VReg {
        match (self.constant(factor), self.immediate(factor)) {
            (Some(factor @ (2 | 3 | 5 | 9)), _) => self.lea_multiple(size, operand, (factor - 1).ilog2()),
            (Some(factor), _) if factor.is_power_of_two() => {
                self.modify(Shift::Shl.immediate().at(size).imm(factor.ilog2() as i32), operand)
            }
            (_, Some(factor)) => self.produce(IMUL_IMMEDIATE.at(size).imm(factor), GENERAL, operand),
            _ => {
                let source = self.source(factor);
                self.combine(IMUL.at(size), operand, source)
            }
        }
    }

    fn imul(&mut self, size: Size, a: Value, b: Value) -> VReg {
        if let Some(factor) = self.immediate(b) {
            let source = self.source(a);
            return self.produce(IMUL_IMMEDIATE.at(size).imm(factor), GENERAL, source);
        }
        let (first, second) = (self.low_bits(a), self.source(b));
        self.combine(IMUL.at(size), first, second)
    }

    /// The whole product of integers below 64 bits, and the size of the register that holds it.
    fn double_product(&mut self, scalar: Scalar, a: Value, b: Value) -> (VReg, Size) {
        let (size, (a, b)) = (if scalar.size() == 4 { Size::Qword } else { Size::Dword }, self.commuted(a, b));
        let mut operand = |value| if size == Size::Qword { self.widened(value, scalar) } else { self.register(value) };
        let (first, second) = (operand(a), operand(b));
        (self.combine(IMUL.at(size), first, second), size)
    }

    fn checked_product(&mut self, scalar: Scalar, a: Value, b: Value) -> VReg {
        let (a, b) = self.commuted(a, b);
        let (result, overflowed) = match scalar {
            Scalar::I32 | Scalar::I64 | Scalar::U32 | Scalar::U64 if self.constant(b) == Some(2) => {
                let operand = self.register(a);
                (
                    self.combine(Alu::Add.into_register().at(Size::of(scalar.size())), operand, operand),
                    Condition::overflow(scalar),
                )
            }
            // A comparison with the greatest factor that fits needs no pair of registers.
            Scalar::U32 | Scalar::U64 if let Some(factor @ 1..) = self.constant(b) => {
                let (size, operand) = (Size::of(scalar.size()), self.register(a));
                let greatest = self.intern(&(scalar.greatest() as u64 / factor).to_le_bytes()[..size.bytes() as usize]);
                self.consume(Form::Compare, Alu::Cmp.into_register().at(size), Some(operand), greatest);
                self.trap(Condition::ABOVE, Fault::Overflow);
                return self.multiple(size, operand, b);
            }
            Scalar::I32 | Scalar::I64 => (self.imul(Size::of(scalar.size()), a, b), Condition::OVERFLOW),
            Scalar::U64 => (self.wide_product(MUL_WIDE, a, b).rax, Condition::OVERFLOW),
            _ => {
                let (whole, size) = self.double_product(scalar, a, b);
                let kept = self.extend(whole.into(), scalar, false);
                self.consume(Form::Compare, Alu::Cmp.into_register().at(size), Some(kept), whole);
                (whole, Condition::NOT_EQUAL)
            }
        };
        self.trap(overflowed, Fault::Overflow);
        result
    }

    fn high_product(&mut self, scalar: Scalar, a: Value, b: Value) -> VReg {
        if scalar.size() == 8 {
            return self.wide_product(if scalar.is_signed() { IMUL_WIDE } else { MUL_WIDE }, a, b).rdx;
        }
        let (whole, size) = self.double_product(scalar, a, b);
        self.modify(Shift::Shr.immediate().at(size).imm(scalar.bits() as i32), whole)
    }

    fn wide_product(&mut self, opcode: Opcode, a: Value, b: Value) -> Pair {
        let (a, b) = self.commuted(a, b);
        let (first, second) = (self.register(a), self.source(b));
        self.read_fixed(first, RAX);
        let results = Pair { rax: self.write_fixed(RAX), rdx: self.write_fixed(RDX) };
        self.consume(Form::Plain, opcode.at(Size::Qword), None, second);
        results
    }

    fn divide(&mut self, op: BinaryOp, scalar: Scalar, a: Value, b: Value) -> VReg {
        let (size, dividend, divisor) = (self.register_size(a), self.register(a), self.register(b));
        self.read_fixed(dividend, RAX);
        let (quotient, remainder) = (self.write_fixed(RAX), self.write_fixed(RDX));
        // The divisor is read when `rdx` has been overwritten.
        let divisor = self.operand(Operand::new(divisor, OperandConstraint::Any, OperandKind::Use, OperandPos::Late));
        let (is_signed, opcode) = if scalar.is_signed() { (true, IDIV) } else { (false, DIV) };
        self.push(Form::Divide { is_signed }, Instruction::new(opcode.at(size), None, Rm::Register(divisor)));
        if op == BinaryOp::Quotient { quotient } else { remainder }
    }

    fn shift(&mut self, shift: Shift, a: Value, count: Value) -> VReg {
        let (scalar, rotates) = (self.scalar(a), matches!(shift, Shift::Rol | Shift::Ror));
        let size = if rotates { Size::of(scalar.size()) } else { self.register_size(a) };
        let operand = if scalar.size() < 4 && matches!(shift, Shift::Shr | Shift::Sar) {
            self.register(a)
        } else {
            self.low_bits(a)
        };
        if let Some(count) = self.constant(count) {
            let count = (count % u64::from(scalar.bits())) as i32;
            return match shift {
                Shift::Shl if count == 1 => self.lea_multiple(size, operand, 0),
                _ if rotates && size >= Size::Dword && self.has(Cpu::V3) => {
                    let right = if shift == Shift::Ror { count } else { -count & (scalar.bits() as i32 - 1) };
                    self.produce(RORX.at(size).imm(right), GENERAL, operand)
                }
                _ => self.modify(shift.immediate().at(size).imm(count), operand),
            };
        }
        // The processor masks the count by itself.
        let is_implied = |mask| self.constant(mask).is_some_and(|mask| !mask & u64::from(8 * size.bytes() - 1) == 0);
        let masked = self.operands_of(count, Op::Binary(BinaryOp::And)).filter(|&(_, mask)| is_implied(mask));
        let count = self.low_bits(masked.map_or(count, |(count, _)| count));
        match shift.by_any_register().filter(|_| self.has(Cpu::V3)) {
            Some(opcode) => self.masked(opcode.at(size), GENERAL, Some(count), operand.into(), Masking::None),
            None => {
                self.read_fixed(count, RCX);
                self.modify(shift.by_cl().at(size), operand)
            }
        }
    }

    /// Each overwrites its operand, since some processors wait for the destination of these instructions.
    fn count_bits(&mut self, op: UnaryOp, a: Value) -> VReg {
        let (scalar, size) = (self.scalar(a), self.register_size(a));
        let (bits, spare) = (u64::from(scalar.bits()), u64::from(8 * size.bytes() - scalar.bits()));
        let operand = if spare == 0 { self.low_bits(a) } else { self.widened(a, scalar.unsigned()) };
        let scan = |this: &mut Self, opcode: Opcode, if_zero: u64| {
            let (if_zero, found) = (this.integer_constant(if_zero), this.combine(opcode.at(size), operand, operand));
            this.combine(cmov(Condition::EQUAL).at(Size::Dword), found, if_zero)
        };
        match op {
            UnaryOp::Popcount => self.combine(POPCNT.at(size), operand, operand),
            UnaryOp::LeadingZeros if self.has(Cpu::V3) => {
                let count = self.combine(LZCNT.at(size), operand, operand);
                if spare == 0 { count } else { self.apply_constant(Alu::Sub, size, count, spare) }
            }
            UnaryOp::LeadingZeros => {
                let highest = scan(self, BSR, 2 * bits - 1);
                self.apply_constant(Alu::Xor, Size::Dword, highest, bits - 1)
            }
            UnaryOp::TrailingZeros if self.has(Cpu::V3) && spare == 0 => self.combine(TZCNT.at(size), operand, operand),
            UnaryOp::TrailingZeros => scan(self, BSF, bits),
            _ => self.unsupported(),
        }
    }
}

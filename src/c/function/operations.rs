//! Values as expressions. Whatever may wrap is computed in an unsigned type that is not promoted to `int`.

use super::prepare::is_power_of_two;
use super::translator::Translator;
use crate::c::expression::{CType, Expression, finite_float};
use crate::l0::{Op, RegionKind, Value};
use crate::scalar::BinaryOp::{self, *};
use crate::scalar::{Bits, Comparison, Scalar, UnaryOp};

/// The type in which C computes with a scalar.
fn promoted(scalar: Scalar) -> Scalar {
    if scalar.size() < 4 { Scalar::I32 } else { scalar }
}

fn word(scalar: Scalar) -> Scalar {
    promoted(scalar).unsigned()
}

/// Two operands that C's usual conversions take to that type, or to `int` if it is narrower.
fn balanced([left, right]: [Expression; 2], ty: impl Into<CType>) -> [Expression; 2] {
    let ty = ty.into();
    let [left, right] = [left.fit(ty), right.fit(ty)];
    if left.ty == ty || right.ty == ty || matches!(ty, CType::Scalar(scalar) if scalar.size() < 4) {
        [left, right]
    } else if left.as_integer().is_some() {
        [left, right.cast(ty)]
    } else {
        [left.cast(ty), right]
    }
}

/// Computes in `within`, and gives a result of type `scalar`.
fn arithmetic(operands: [Expression; 2], operator: &str, within: Scalar, scalar: Scalar) -> Expression {
    let [left, right] = balanced(operands, within);
    Expression::infix(&left, operator, &right, promoted(within)).cast(scalar)
}

fn operator(comparison: Comparison) -> &'static str {
    match comparison {
        Comparison::Eq => "==",
        Comparison::Ne => "!=",
        Comparison::Lt => "<",
        Comparison::Le => "<=",
        Comparison::Gt => ">",
        Comparison::Ge => ">=",
    }
}

impl Translator<'_, '_, '_> {
    /// A value where it is used.
    pub fn operand(&mut self, value: Value) -> Expression {
        if self.is_written_in_place(value) {
            return self.compute(value);
        }
        self.reads.values.push(value);
        Expression::atom(self.name(value), self.ty(value))
    }

    fn operands(&mut self, values: [Value; 2]) -> [Expression; 2] {
        values.map(|value| self.operand(value))
    }

    /// Calls a helper whose parameters have the types of these values.
    pub fn helper(&mut self, name: &'static str, of: Scalar, arguments: &[Value], result: Scalar) -> Expression {
        let arguments = self.arguments(arguments);
        Expression::call(&self.context.file.helpers.typed(name, of), &arguments, result)
    }

    pub fn arguments(&mut self, values: &[Value]) -> Vec<Expression> {
        values.iter().map(|&value| self.operand(value).fit(self.parameter_type(value))).collect()
    }

    /// The type of a parameter that takes this value.
    pub fn parameter_type(&self, value: Value) -> CType {
        Some(self.ty(value)).filter(|ty| ty.is_pointer()).unwrap_or(self.function[value].ty.scalar.into())
    }

    /// The expression for an instruction without an effect.
    pub fn compute(&mut self, value: Value) -> Expression {
        let inst = &self.function[value];
        let scalar = inst.ty.scalar;
        match (inst.op, &inst.args[..]) {
            (Op::Const(bits), _) => self.constant(scalar, bits),
            (Op::Load(_), _) => self.load(value),
            (Op::Index(_) | Op::Within(_), &[index]) => self.operand(index),
            (Op::Convert, &[a]) if self.prepared.is_exact.contains(&value) => self.operand(a).fit(Scalar::I32),
            (Op::Compare(_) | Op::Select | Op::Binary(_) | Op::Unary(_), _) if scalar == Scalar::Bool => {
                self.logic(value, true)
            }
            (Op::Select, &[is_nan, b, other]) if let Some((name, a)) = self.extreme(is_nan, b, other) => {
                self.helper(name, scalar, &[a, b], scalar)
            }
            (Op::Select, &[condition, yes, no]) => {
                let (condition, ty) = (self.condition(condition, true), self.ty(value));
                Expression::conditional(&condition, &balanced(self.operands([yes, no]), ty), ty)
            }
            (Op::Binary(op), &[a, b]) if scalar.is_float() => self.float_binary(value, op, [a, b]),
            (Op::Binary(op), &[a, b]) if self.prepared.is_exact.contains(&value) => {
                let operator = if op == MulWrap {
                    "*"
                } else if op == AddWrap {
                    "+"
                } else {
                    "-"
                };
                arithmetic(self.operands([a, b]), operator, Scalar::I32, Scalar::I32)
            }
            (Op::Binary(op), &[a, b]) if self.ty(value) != scalar.into() => self.address_binary(value, op, [a, b]),
            (Op::Binary(op), &[a, b]) => self.integer_binary(op, scalar, [a, b]),
            (Op::Unary(op), &[a]) => self.unary(op, scalar, a),
            (Op::Convert | Op::Bitcast, &[a]) => self.convert(inst.op, a, scalar),
            (op, _) => unreachable!("{op:?} is no scalar operation of canonical code"),
        }
    }

    /// If a select has the form that `expand` gives L1's `min(a, b)` or `max(a, b)` of floats, that name and `a`.
    fn extreme(&self, is_nan: Value, b: Value, other: Value) -> Option<(&'static str, Value)> {
        let (Op::Binary(op @ (Lesser | Greater)), &[a, right]) =
            (self.function[other].op, &self.function[other].args[..])
        else {
            return None;
        };
        let is_whole = right == b && self.function.as_comparison(is_nan) == Some((Comparison::Ne, b, b));
        is_whole.then_some((if op == Lesser { "min" } else { "max" }, a))
    }

    fn constant(&mut self, scalar: Scalar, bits: Bits) -> Expression {
        if !scalar.is_float() {
            Expression::integer(scalar.to_integer(bits), scalar)
        } else if scalar.to_float(bits).is_finite() {
            Expression::atom(finite_float(scalar, bits), scalar)
        } else {
            let bits = Expression::integer(bits.into(), scalar.unsigned()).in_hexadecimal();
            Expression::call(&self.context.file.helpers.typed("from_bits", scalar), &[bits], scalar)
        }
    }

    fn convert(&mut self, op: Op, value: Value, to: Scalar) -> Expression {
        let from = self.function[value].ty.scalar;
        match (op, from.is_float(), to.is_float()) {
            (Op::Bitcast, true, false) => self.helper("to_bits", from, &[value], from.unsigned()).fit(to),
            (Op::Bitcast, false, true) => {
                let bits = self.operand(value).fit(from.unsigned());
                Expression::call(&self.context.file.helpers.typed("from_bits", to), &[bits], to)
            }
            (_, true, _) if from != to && to != Scalar::F64 => {
                self.helper(if from == Scalar::F32 { "from_f32" } else { "from_f64" }, to, &[value], to)
            }
            _ => self.operand(value).fit(to),
        }
    }

    fn unary(&mut self, op: UnaryOp, scalar: Scalar, a: Value) -> Expression {
        match op {
            UnaryOp::Neg => self.operand(a).negated(),
            // Even `~` is a call, as gcc warns of it on a narrow or boolean operand.
            _ => self.helper(op.name(), scalar, &[a], scalar),
        }
    }

    fn float_binary(&mut self, value: Value, op: BinaryOp, [a, b]: [Value; 2]) -> Expression {
        let (scalar, may_fuse) = (self.function[value].ty.scalar, self.prepared.may_be_summed[value]);
        let operator = match op {
            Add => "+",
            Sub => "-",
            Mul if !may_fuse => "*",
            Div if !may_fuse || !self.may_be_power_of_two(b) => "/",
            _ => return self.helper(op.name(), scalar, &[a, b], scalar),
        };
        let [left, right] = self.operands([a, b]);
        Expression::infix(&left, operator, &right, scalar)
    }

    /// Whether a C compiler might know that of a float.
    fn may_be_power_of_two(&self, value: Value) -> bool {
        match self.function[value].op {
            Op::Const(_) => is_power_of_two(self.function, value),
            Op::Load(address) => matches!(
                self.regions[address.region].kind,
                RegionKind::Local | RegionKind::Arguments | RegionKind::Constant
            ),
            op => matches!(op, Op::Param | Op::Select),
        }
    }

    fn integer_binary(&mut self, op: BinaryOp, scalar: Scalar, [a, b]: [Value; 2]) -> Expression {
        let constant = self.function.as_constant(b);
        let wrapping = if scalar.size() < 4 { scalar } else { word(scalar) };
        let is_all_ones = |value| scalar.size() < 4 && self.function.as_constant(value) == Some(scalar.wrap(!0));
        match op {
            // gcc takes these for `~` too.
            Xor | SubWrap if is_all_ones(a) => self.unary(UnaryOp::Not, scalar, b),
            Xor if is_all_ones(b) => self.unary(UnaryOp::Not, scalar, a),
            AddWrap => match constant.map(|bits| scalar.unsigned().wrap(bits.wrapping_neg())) {
                Some(negated) if negated < 1 << (scalar.bits() / 2) => {
                    let subtracted = Expression::integer(negated.into(), wrapping);
                    arithmetic([self.operand(a), subtracted], "-", wrapping, scalar)
                }
                _ => arithmetic(self.operands([a, b]), "+", wrapping, scalar),
            },
            SubWrap => arithmetic(self.operands([a, b]), "-", wrapping, scalar),
            MulWrap => arithmetic(self.operands([a, b]), "*", word(scalar), scalar),
            And | Or | Xor => {
                let [left, right] = balanced(self.operands([a, b]), scalar).map(Expression::in_hexadecimal);
                // Clang warns of a bitwise operator between two bools.
                let are_bools = [&left, &right].iter().all(|side| side.ty == Scalar::Bool.into());
                let operator = match (op, are_bools) {
                    (And, true) => "&&",
                    (And, false) => "&",
                    (Or, true) => "||",
                    (Or, false) => "|",
                    _ => "^",
                };
                Expression::infix(&left, operator, &right, promoted(scalar)).cast(scalar)
            }
            // Its check always fails, so it is never reached.
            Quotient | Remainder if constant == Some(0) => Expression::integer(0, scalar),
            Quotient => arithmetic(self.operands([a, b]), "/", scalar, scalar),
            Remainder => arithmetic(self.operands([a, b]), "%", scalar, scalar),
            ShiftLeft | ShiftRight => {
                let (operator, within) = if op == ShiftLeft { ("<<", word(scalar)) } else { (">>", scalar) };
                let (shifted, mask) = (self.operand(a).cast(within), scalar.bits() - 1);
                let count = match constant {
                    Some(count) => Expression::integer((count as u32 & mask).into(), Scalar::I32),
                    None => {
                        Expression::infix(&self.operand(b), "&", &Expression::integer(mask.into(), Scalar::I32), scalar)
                    }
                };
                Expression::infix(&shifted, operator, &count, promoted(within)).cast(scalar)
            }
            _ => self.helper(op.name(), scalar, &[a, b], scalar),
        }
    }

    /// An operation whose result is a pointer or a size.
    fn address_binary(&mut self, value: Value, op: BinaryOp, [a, b]: [Value; 2]) -> Expression {
        match (op, self.ty(value)) {
            (AddWrap | SubWrap, CType::Cursor(stream)) => {
                let (pointer, bytes) = if self.ty(a).is_pointer() { (a, b) } else { (b, a) };
                let (pointer, records) =
                    (self.operand(pointer), self.records(bytes, self.context.interface.streams[stream].size));
                Expression::infix(&pointer, if op == AddWrap { "+" } else { "-" }, &records, pointer.ty)
            }
            (SubWrap, _) => self.distance(b, a).cast(CType::Size),
            (Min, _) => {
                let operands = self.operands([a, b]);
                Expression::call(&self.context.file.helpers.untyped("min_size"), &operands, CType::Size)
            }
            _ => {
                let [left, right] = self.operands([a, b]);
                Expression::infix(&left, if op == Quotient { "/" } else { ">>" }, &right, CType::Size)
            }
        }
    }

    /// The signed number of bytes between two pointers.
    fn distance(&mut self, from: Value, to: Value) -> Expression {
        let pointers = self.operands([from, to]);
        Expression::call(&self.context.file.helpers.untyped("distance"), &pointers, Scalar::I64)
    }

    /// How many records of that size there are in a whole number of them, given in bytes.
    fn records(&mut self, bytes: Value, size: u32) -> Expression {
        let (function, size) = (self.function, i64::from(size));
        let number = |number: i64| Expression::integer(number.into(), Scalar::I64);
        let constant = |value| function.as_constant(value).map(|bits| bits as i64);
        let multiple = match (function[bytes].op, &function[bytes].args[..]) {
            (Op::Const(bits), _) => return number(bits as i64 / size),
            (Op::Binary(MulWrap), &[count, factor]) => constant(factor).map(|factor| (count, factor)),
            (Op::Binary(ShiftLeft), &[count, shift]) => constant(shift).map(|shift| (count, 1 << shift)),
            _ => Some((bytes, 1)),
        };
        match multiple {
            Some((count, factor)) if factor == size => self.operand(count),
            _ => {
                let bytes = self.operand(bytes).cast(CType::Size);
                Expression::infix(&bytes, "/", &number(size), CType::Size)
            }
        }
    }

    /// Tests whether a bool has that truth.
    pub fn condition(&mut self, value: Value, truth: bool) -> Expression {
        let is_logic = matches!(self.function[value].op, Op::Compare(_) | Op::Select | Op::Binary(_) | Op::Unary(_));
        if is_logic && self.is_written_in_place(value) {
            return self.logic(value, truth);
        }
        let operand = self.operand(value);
        match operand.as_integer() {
            _ if truth => operand,
            Some(number) => Expression::integer(1 - number, Scalar::Bool),
            None => operand.not(),
        }
    }

    fn logic(&mut self, value: Value, truth: bool) -> Expression {
        // Either both of these hold, or one does.
        let connect = |this: &mut Self, both: bool, parts: [(Value, bool); 2]| {
            let [left, right] = parts.map(|(part, holds)| this.condition(part, holds == truth));
            Expression::infix(&left, if both == truth { "&&" } else { "||" }, &right, Scalar::Bool)
        };
        let inst = &self.function[value];
        match (inst.op, &inst.args[..]) {
            (Op::Unary(_), &[a]) => self.condition(a, !truth),
            (Op::Compare(comparison), &[a, b]) => self.compare(comparison, [a, b], truth),
            (Op::Binary(Xor), &[a, b]) => self.compare(Comparison::Ne, [a, b], truth),
            (Op::Binary(op @ (And | Or)), &[a, b]) => connect(self, op == And, [(a, true), (b, true)]),
            (Op::Select, &[condition, yes, no]) => match [yes, no].map(|arm| self.function.as_constant(arm)) {
                [Some(yes), Some(no)] if yes != no => self.condition(condition, (yes == 1) == truth),
                [Some(yes), _] => connect(self, yes == 0, [(condition, yes == 1), (no, true)]),
                [_, Some(no)] => connect(self, no == 0, [(condition, no == 0), (yes, true)]),
                [None, None] => {
                    let condition = self.condition(condition, true);
                    Expression::conditional(
                        &condition,
                        &[yes, no].map(|arm| self.condition(arm, truth)),
                        Scalar::Bool.into(),
                    )
                }
            },
            (op, _) => unreachable!("{op:?} does not apply to bools"),
        }
    }

    fn compare(&mut self, comparison: Comparison, [a, b]: [Value; 2], truth: bool) -> Expression {
        let (scalar, is_equality) = (self.function[a].ty.scalar, matches!(comparison, Comparison::Eq | Comparison::Ne));
        if scalar.is_float() && !truth && !is_equality {
            return self.compare(comparison, [a, b], true).not();
        }
        let comparison = comparison.with_truth(truth);
        let [left, right] = if self.ty(a).is_pointer() && !is_equality {
            [self.distance(b, a), Expression::integer(0, Scalar::I32)]
        } else {
            self.operands([a, b])
        };
        let [left, right] = match (left.ty, right.as_integer()) {
            (CType::Scalar(Scalar::Bool), Some(number @ (0 | 1))) if is_equality => {
                return if (number == 1) == (comparison == Comparison::Eq) { left } else { left.not() };
            }
            (CType::Scalar(own), Some(number)) if own.is_integer() && own.holds(number) => [left, right.fit(own)],
            (CType::Size, Some(number)) if Scalar::U32.holds(number) => [left, right.fit(Scalar::U32)],
            (ty, _) if ty == right.ty || ty.is_pointer() => [left, right.fit(ty)],
            _ => balanced([left, right], scalar),
        };
        Expression::infix(&left, operator(comparison), &right, Scalar::Bool)
    }
}

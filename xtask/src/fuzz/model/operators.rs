//! Operations on numbers, times and durations, and comparisons. Those that the optimiser knows come from the compiler's
//! own table, which the conformance programs test. The others are worked out here.

use l1c::scalar::BinaryOp::{self, *};
use l1c::scalar::{self, Comparison, Fault, Scalar};

use super::code::Code;
use super::types::{BOOL, I64, Type, Value};
use super::writer::Writer;

pub type Operation = fn(&Value, &Value) -> Result<Value, Fault>;

fn apply(op: BinaryOp, a: &Value, b: &Value) -> Result<Value, Fault> {
    let (scalar, bits) = a.scalar();
    scalar::binary(op, scalar, bits, b.scalar().1).map(|bits| Value::new(scalar, bits))
}

fn nearest(scalar: Scalar, number: i128) -> Value {
    Value::integer(scalar, number.clamp(scalar.least(), scalar.greatest()))
}

fn since_multiple(time: &Value, period: &Value) -> Result<Value, Fault> {
    let period = Some(period.number()).filter(|&period| period > 0).ok_or(Fault::Divide)?;
    Ok(Value::integer(Scalar::I64, time.number().rem_euclid(period)))
}

const CHECKED: [(&str, Operation); 4] = [
    ("+", |a, b| apply(Add, a, b)),
    ("-", |a, b| apply(Sub, a, b)),
    ("*", |a, b| apply(Mul, a, b)),
    ("/", |a, b| apply(Div, a, b)),
];
const TOTAL: [(&str, Operation); 7] = [
    ("+|", |a, b| Ok(nearest(a.scalar().0, a.number() + b.number()))),
    ("-|", |a, b| Ok(nearest(a.scalar().0, a.number() - b.number()))),
    ("*|", |a, b| Ok(nearest(a.scalar().0, a.number().saturating_mul(b.number())))),
    ("+%", |a, b| apply(AddWrap, a, b)),
    ("-%", |a, b| apply(SubWrap, a, b)),
    ("*%", |a, b| apply(MulWrap, a, b)),
    ("^", |a, b| apply(Xor, a, b)),
];
const ORDERS: [(&str, Comparison); 4] =
    [("<", Comparison::Lt), ("<=", Comparison::Le), (">", Comparison::Gt), (">=", Comparison::Ge)];

impl Writer {
    /// An operator whose left operand and result are of this type, with the type of its right operand.
    pub fn operator(&mut self, ty: &Type) -> Option<(&'static str, Operation, Type)> {
        let ((text, operation), right) = match ty {
            &BOOL => {
                let logic: [(_, Operation); 2] = [("&", |a, b| apply(And, a, b)), ("|", |a, b| apply(Or, a, b))];
                (self.pick(&[logic[0], logic[1], TOTAL[6]]), BOOL)
            }
            Type::Scalar(scalar) if scalar.is_float() || self.dares() => (self.pick(&CHECKED), ty.clone()),
            Type::Scalar(_) => (self.pick(&TOTAL), ty.clone()),
            Type::Duration if self.chance(5 * self.risk) => (self.pick(&CHECKED[2..]), I64),
            Type::Time | Type::Duration => (self.pick(&CHECKED[..2]), Type::Duration),
            _ => return None,
        };
        Some((text, operation, right))
    }

    /// An expression of a number type, `time` or `duration`.
    pub fn arithmetic(&mut self, ty: &Type, depth: u32) -> Code {
        match (self.rng.u32(..100), ty) {
            (0..10, _) => {
                let (name, op) = self.pick(&[("min($)", Min), ("max($)", Max)]);
                let operands = vec![self.expression(ty, depth), self.beside(ty, depth)];
                Code::all(operands, ", ").map(name, move |both| apply(op, &both[0], &both[1]))
            }
            (10..18, _) => {
                let operands = vec![self.expression(ty, depth), self.beside(ty, depth), self.beside(ty, depth)];
                Code::all(operands, ", ").map("clamp($)", |all| apply(Min, &apply(Max, &all[0], &all[1])?, &all[2]))
            }
            (18..50, &Type::Scalar(scalar)) => self.cast(scalar, depth),
            (50..58, &I64) if self.palette.contains(&Type::Duration) => {
                self.expression(&Type::Duration, depth).infix("/", self.period(depth), CHECKED[3].1)
            }
            (18..30, _) => self.expression(&I64, depth).map(&format!("($ as {})", self.spell(ty)), Ok),
            (30..65, Type::Duration) => self.duration(depth),
            _ => {
                let (text, operation, right) = self.operator(ty).expect("each of these types has some");
                self.expression(ty, depth).infix(text, self.beside(&right, depth), operation)
            }
        }
    }

    /// A duration to divide by.
    fn period(&mut self, depth: u32) -> Code {
        let value = Value::integer(Scalar::I64, self.pick(&[1, 7, 16, 1000, 60_000_000_000]));
        match self.chance(4 * self.risk) {
            true => self.expression(&Type::Duration, depth),
            false => self.typed_literal(&Type::Duration, value),
        }
    }

    fn duration(&mut self, depth: u32) -> Code {
        let negated = |value: Value| apply(Sub, &Value::integer(Scalar::I64, 0), &value);
        let (time, duration) = (&Type::Time, &Type::Duration);
        match self.rng.u32(..6) {
            0 => self.expression(time, depth).infix("-", self.expression(time, depth), CHECKED[1].1),
            1 => self.expression(time, depth).infix("%", self.period(depth), since_multiple),
            2 => self.expression(duration, depth).infix("%", self.period(depth), |a, b| apply(Rem, a, b)),
            3 => self.literal(&I64).infix("*", self.expression(duration, depth), CHECKED[2].1),
            4 => self.expression(duration, depth).map("(-$)", negated),
            _ => self
                .expression(duration, depth)
                .map("abs($)", move |it| if it.number() < 0 { negated(it) } else { Ok(it) }),
        }
    }

    /// A number made of some other scalar, or of a byte of a text.
    fn cast(&mut self, to: Scalar, depth: u32) -> Code {
        let source = self.type_that(|ty| ty.scalar().is_some()).expect("every palette has an integer");
        let (value, from) = match self.byte(depth).filter(|_| self.chance(25)) {
            Some(byte) => (byte, Scalar::U8),
            None => {
                let (value, own) = (self.expression(&source, depth), source.scalar().unwrap_or(to));
                let own = if own == Scalar::Bool { Scalar::U8 } else { own };
                let pattern = if source.is_number() { "$".into() } else { format!("($ as {own})") };
                (value.map(&pattern, move |value| Ok(Value::new(own, value.scalar().1))), own)
            }
        };
        let pattern = |cast: &str| format!("($ {cast} {})", self.spell(&Type::Scalar(to)));
        let [exact, saturating, wrapping] = ["as", "as|", "as%"].map(pattern);
        if to.is_float() || self.dares() {
            value.map(&exact, move |value| Ok(Value::new(to, scalar::cast(from, to, value.scalar().1)?)))
        } else if from.is_float() {
            value.map(&saturating, move |value| {
                let number = Some(from.to_float(value.scalar().1)).filter(|number| !number.is_nan());
                Ok(nearest(to, number.ok_or(Fault::Cast)? as i128))
            })
        } else if self.chance(60) {
            value.map(&saturating, move |value| Ok(nearest(to, value.number())))
        } else {
            value.map(&wrapping, move |value| Ok(Value::integer(to, value.number())))
        }
    }

    pub fn condition(&mut self, depth: u32) -> Code {
        let (ty, inner) = (self.any_type(), depth.saturating_sub(1));
        match (self.rng.u32(..100), &ty) {
            (0..14, _) if depth > 0 => {
                let (left, stops_at) = (self.condition(inner), self.rng.bool());
                let right = self.without_mutation(|this| this.condition(inner));
                Code::new(format!("({left} {} {right})", if stops_at { "||" } else { "&&" }), move |machine| {
                    if left.run(machine)?.is_true() == stops_at { Ok(stops_at.into()) } else { right.run(machine) }
                })
            }
            (14..20, _) if depth > 0 => {
                let (text, operation, _) = self.operator(&BOOL).expect("bools have operators");
                self.expression(&BOOL, inner).infix(text, self.condition(inner), operation)
            }
            (20..24, _) => self.expression(&BOOL, inner).map("(!$)", |truth| Ok((!truth.is_true()).into())),
            // Unequal values that hash alike are too rare to meet.
            (24..32, _) if !ty.holds_float() => {
                let [a, b] = [(); 2].map(|()| self.expression(&ty, depth).map("hash($)", Ok));
                a.infix("==", b, |a, b| Ok(a.equals(b).into()))
            }
            (32..75, Type::Scalar(_) | Type::Time | Type::Duration) if ty != BOOL => {
                let (text, order) = self.pick(&ORDERS);
                self.expression(&ty, depth).infix(text, self.placed(&ty, depth), move |a, b| {
                    Ok(scalar::compare(order, a.scalar().0, a.scalar().1, b.scalar().1).into())
                })
            }
            _ => {
                let (left, is_equal) = (self.expression(&ty, depth), self.rng.bool());
                let right = match self.type_that(|ty| matches!(ty, Type::Text(_))) {
                    Some(other) if matches!(ty, Type::Text(_)) && self.chance(60) => self.expression(&other, depth),
                    _ => self.placed(&ty, depth),
                };
                left.infix(if is_equal { "==" } else { "!=" }, right, move |a, b| Ok((a.equals(b) == is_equal).into()))
            }
        }
    }
}

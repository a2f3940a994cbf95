//! The recurrences of a kernel that keep arrays.

use l1c::scalar::Scalar;

use super::kernel::State;
use super::{Generator, Type};

impl Generator {
    /// A small matrix times a vector of state.
    pub(super) fn matrix(&mut self, state: &mut State, scalar: Scalar, x: &str) {
        let (size, plus, next) = (self.rng.u32(2..=4), self.plus(scalar), self.name("v"));
        let (times, values) =
            (plus.replace('+', "*"), self.initial(&[size, size], &|this| this.literal(Type::Scalar(scalar))));
        let (matrix, vector) =
            (self.add_field(state, scalar, &[size, size], Some(values)), self.add_field(state, scalar, &[size], None));
        say!(self, "let {next}: [{scalar}; {size}] = [{x}; {size}]");
        self.block(&format!("for j in 0..{size}"), &[], |this| {
            this.block(&format!("for k in 0..{size}"), &[], |this| {
                say!(this, "{next}[j] {plus}= ({matrix}[j][k] {times} {vector}[k])");
                if this.chance(30) {
                    say!(this, "{matrix}[j][k] = (({matrix}[j][k] / 2) {plus} {x})");
                }
            });
        });
        self.block(&format!("for j in 0..{size}"), &[], |this| say!(this, "{vector}[j] = ({next}[j] / 8)"));
        self.share(scalar, &format!("{vector}[{}]", size - 1));
    }

    pub(super) fn ring(&mut self, state: &mut State, scalar: Scalar, x: &str) {
        let length = self.pick(&[1, 2, 3, 4, 7, 8, 16, 20, 32, 64, 100]);
        let ring = self.add_field(state, scalar, &[length], None);
        let (start, head_type) =
            (self.rng.u32(..length), self.pick(&[Scalar::U32, Scalar::U64, Scalar::I32, Scalar::U8]));
        let head = match self.chance(15) {
            true => format!("(step() % {length})"),
            false => self.add_field(state, head_type, &[], Some(start.to_string())),
        };
        let oldest = self.share(scalar, &format!("{ring}[{head}]"));
        say!(self, "{ring}[{head}] = {x}");
        let plus = self.plus(scalar);
        match self.rng.u32(..5) {
            0 => {
                let sum = self.add_field(state, scalar, &[], Some("0".into()));
                say!(self, "{sum} = (({sum} {plus} {x}) {} {oldest})", plus.replace('+', "-"));
                self.share(scalar, &sum);
            }
            1 => {
                let back = self.rng.u32(..=length);
                self.share(scalar, &format!("{ring}[((({head} + {length}) - {back}) % {length})]"));
            }
            3 => {
                let (total, extreme) = (self.share(scalar, x), self.pick(&["min", "max", ""]));
                self.block(&format!("for k in 0..{length}"), &[], |this| match extreme {
                    "" => say!(this, "{total} {plus}= {ring}[k]"),
                    _ => say!(this, "{total} = {extreme}({total}, {ring}[k])"),
                });
            }
            2 if length <= 20 => {
                let sum = self.share(scalar, "0");
                self.block(&format!("for k in 0..{length}"), &[], |this| {
                    say!(this, "{sum} {plus}= {ring}[(((({head} as i64) + {length}) - k) % {length})]");
                });
            }
            _ => {}
        }
        match self.rng.u32(..4) {
            _ if head.starts_with('(') => {}
            0 => say!(self, "{head} = (if ({head} == {}) {{ 0 }} else {{ ({head} + 1) }})", length - 1),
            1 if length.is_power_of_two() => say!(self, "{head} = (({head} + 1) & {})", length - 1),
            _ => self.perhaps(8, |this| say!(this, "{head} = (({head} + 1) % {length})")),
        }
    }

    pub(super) fn shift_register(&mut self, state: &mut State, scalar: Scalar, x: &str) {
        let length = self.pick(&[2, 3, 4, 5, 6, 8, 9, 16, 40]);
        let (register, is_upwards) = (self.add_field(state, scalar, &[length], None), self.rng.bool());
        self.perhaps(10, |this| {
            this.block(&format!("for k in 0..{}", length - 1), &[], |this| match is_upwards {
                true => say!(this, "{register}[({} - k)] = {register}[({} - k)]", length - 1, length - 2),
                false => say!(this, "{register}[k] = {register}[(k + 1)]"),
            });
            say!(this, "{register}[{}] = {x}", if is_upwards { 0 } else { length - 1 });
        });
        self.several(1..=2, |this| {
            let tap = this.rng.u32(..length);
            this.share(scalar, &format!("{register}[{tap}]"))
        });
    }

    pub(super) fn histogram(&mut self, state: &mut State, scalar: Scalar, x: &str) {
        let length = self.pick(&[2, 8, 10, 64, 256]);
        let (bins, bin, plus) =
            (self.add_field(state, scalar, &[length], None), self.index(length, 1), self.plus(scalar));
        self.perhaps(25, |this| say!(this, "{bins}[{bin}] {plus}= {}", this.pick(&["1", x])));
        if self.chance(50) {
            self.share(scalar, &format!("{bins}[{bin}]"));
        }
    }
}

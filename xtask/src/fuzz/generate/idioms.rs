//! Ways of writing things that the scalar passes look for, and that random expressions would hardly ever hit.

use l1c::scalar::Scalar;

use super::kernel::State;
use super::{BOOL, Generator, Type};

impl Generator {
    /// Leaves its result in a new field.
    pub(super) fn idiom(&mut self, state: &mut State) {
        let (word, float) = (self.pick(&[Scalar::U32, Scalar::U64]), self.pick(&[Scalar::F32, Scalar::F64]));
        let (scalar, value) = match self.rng.u32(..9) {
            0 | 1 => (word, self.status_word(word)),
            2 => (Scalar::Bool, self.cases()),
            3 => (word, self.bit_field(word)),
            4 => (word, self.slot_of_hash(word)),
            5 => (float, self.extreme_of_window(state, float)),
            6 => (Scalar::Bool, self.bit_test(word)),
            7 => {
                let result = self.pick(&[word, float, Scalar::Bool, Scalar::I16]);
                (result, self.ladder(result))
            }
            _ => (float, self.weighted_sums(float)),
        };
        let field = self.add_field(state, scalar, &[], None);
        say!(self, "{field} = {value}");
        self.share(scalar, &field);
    }

    fn named(&mut self, scalar: Scalar) -> String {
        let value = self.expression(Type::Scalar(scalar), 0);
        self.share(scalar, &value)
    }

    fn status_word(&mut self, word: Scalar) -> String {
        let bits = self.several(2..=6, |this| {
            let (holds, bit) = (this.expression(BOOL, 1), 1 << this.rng.u32(..12));
            let (value, limit) = (this.named(Scalar::F32), this.rng.u32(..100));
            this.share(word, &format!("(if ({holds} && ({value} > {limit}.0)) {{ {bit} }} else {{ 0 }})"))
        });
        bits.into_iter().reduce(|all, bit| format!("({all} | {bit})")).expect("there are several")
    }

    fn cases(&mut self) -> String {
        let (value, first) = (self.named(Scalar::U8), self.pick(&[0, 1, 2, 252]));
        let (asks, joint) = self.pick(&[("==", "||"), ("!=", "&&")]);
        let tests = (first..first + self.rng.u32(2..5)).map(|case| format!("({value} {asks} {case})"));
        tests.reduce(|all, test| format!("({all} {joint} {test})")).expect("there are several")
    }

    fn ladder(&mut self, result: Scalar) -> String {
        let (scalar, first) =
            self.pick(&[(Scalar::U8, 0), (Scalar::U8, 244), (Scalar::I8, -4), (Scalar::I64, -1), (Scalar::U32, 1)]);
        let key = self.named(scalar);
        let rungs = self.several(4..=8, |this| {
            format!("if ({key} == {}) {{ {} }} else ", first + this.rng.i32(0..12), this.literal(Type::Scalar(result)))
        });
        format!("({}{{ {} }})", rungs.concat(), self.literal(Type::Scalar(result)))
    }

    fn bit_test(&mut self, word: Scalar) -> String {
        let (value, count, mask) = (self.named(word), self.rng.u32(..word.bits()), self.pick(&[1, 1, 2, 8]));
        format!("((({value} >> {count}) & {mask}) {} {})", self.pick(&["==", "!="]), self.pick(&[0, 1, mask]))
    }

    fn bit_field(&mut self, word: Scalar) -> String {
        let (value, mask) = (self.named(word), self.pick(&[0x7, 0xff, 0xff, 0x3ff, 0xffff]));
        let count = self.pick(&[3, 8, 8, 16, 24, word.bits() - 8]);
        format!("((({value} >> {count}) & {mask}) ^ {value})")
    }

    fn slot_of_hash(&mut self, word: Scalar) -> String {
        let key = self.named(word);
        let hash = self.share(word, &format!("({key} *% 2654435761)"));
        let [mix, high, back] = [(); 3].map(|()| word.bits() / 2 + self.pick(&[0, 0, 0, 1, 2]) - self.pick(&[0, 0, 1]));
        format!("(((({hash} ^ ({hash} >> {mix})) >> {high}) << {}) >> {back})", self.rng.u32(..word.bits() * 3 / 4))
    }

    fn extreme_of_window(&mut self, state: &mut State, float: Scalar) -> String {
        let (newest, length) = (self.named(float), self.pick(&[4, 5, 8]));
        let window = self.add_field(state, float, &[length], None);
        say!(self, "{window}[(step() % {length})] = {newest}");
        let extremes = self.several(1..=3, |this| (this.pick(&["min", "max"]), this.named(float)));
        self.block(&format!("for k in 0..{length}"), &[], |this| {
            extremes.iter().for_each(|(extreme, so_far)| say!(this, "{so_far} = {extreme}({so_far}, {window}[k])"));
        });
        let results = extremes.into_iter().map(|(_, result)| result);
        results.reduce(|all, result| format!("({all} * {result})")).expect("there are several")
    }

    fn weighted_sums(&mut self, float: Scalar) -> String {
        let terms = self.several(3..=3, |this| this.named(float));
        let sums = self.several(2..=5, |this| {
            let weighted =
                (0..this.rng.usize(9..12)).map(|term| format!("({} * 0.{})", terms[term % 3], this.rng.u32(1..100)));
            let sum = weighted.reduce(|sum, term| format!("({sum} + {term})")).expect("there are several");
            this.share(float, &sum)
        });
        sums.into_iter().reduce(|all, sum| format!("({all} * {sum})")).expect("there are several")
    }
}

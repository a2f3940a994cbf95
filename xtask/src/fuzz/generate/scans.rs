//! Loops at the edge of what may be vectorised: half of them are legal, and the others differ from those by a detail.
//! Most are too long to unroll.

use l1c::scalar::Scalar;

use super::kernel::State;
use super::{Generator, Type};

/// What the statements of one loop work on.
struct Scan {
    scalar: Scalar,
    iterations: u32,
    arrays: Vec<String>,
    /// A value of this step.
    x: String,
    /// Two accumulators of the arrays' type, and one of the counter's.
    totals: [String; 2],
    at: String,
    is_downwards: bool,
}

/// How many more elements an array has than the loop has iterations.
const SPARE: u32 = 9;

impl Generator {
    pub(super) fn scan(&mut self, state: &mut State, scalar: Scalar, x: &str) {
        let (shape, counter) = (self.rng.u32(..12), self.pick(&[Scalar::I32, Scalar::U32, Scalar::I64]));
        let iterations = if shape < 10 { self.pick(&[200, 203, 256]) } else { self.pick(&[4, 8]) };
        let length = iterations + SPARE;
        let arrays = self.several(2..=2, |this| this.add_field(state, scalar, &[length], None));
        for (array, factor) in arrays.iter().zip([37, 11]) {
            say!(self, "{array}[((step() * {factor}) % {length})] = {x}");
        }
        let totals = [(); 2].map(|()| {
            let first = if self.chance(50) { x.into() } else { self.literal(Type::Scalar(scalar)) };
            self.share(scalar, &first)
        });
        let (at, is_downwards) = (self.share(counter, "0"), self.chance(20));
        let scan = Scan { scalar, iterations, arrays, x: x.into(), totals, at, is_downwards };
        self.block(&format!("for k: {counter} in 0..{iterations}"), &[], |this| match shape {
            0..4 => this.search(&scan),
            4..6 => this.accumulation(&scan),
            6 | 7 => this.store_then_search(&scan),
            10.. => this.checks_between_accesses(&scan),
            _ => _ = this.several(2..=3, |this| this.traffic(&scan)),
        });
        // The results are kept in the state, where a wrong one is always seen.
        for (result, ty) in scan.totals.iter().zip([scalar; 2]).chain([(&scan.at, counter)]) {
            say!(self, "{} {}= {result}", self.add_field(state, ty, &[], None), if ty.is_float() { "" } else { "+%" });
        }
    }

    fn neighbour(&mut self, scan: &Scan) -> String {
        let (array, offset) = (&scan.arrays[self.rng.usize(..4) / 3], self.pick(&[0, 0, 1, 2, 3, 4, 7, 8]));
        match (scan.is_downwards != self.chance(6), self.chance(88)) {
            (true, _) => format!("{array}[({} - k)]", scan.iterations - 1 + offset),
            (false, true) => format!("{array}[(k + {offset})]"),
            (false, false) => {
                // The larger shift can pass the array's end.
                format!("{array}[(((k as i64) + {offset}) + ((step() % {}) as i64))]", self.pick(&[2, 2, 12]))
            }
        }
    }

    /// Finds an extreme and where it is, or nearly that.
    fn search(&mut self, scan: &Scan) {
        let ([best, other], at, value) = (&scan.totals, &scan.at, self.neighbour(scan));
        let (order, extreme) = (self.pick(&["<", ">", "<", ">", "<=", ">="]), self.pick(&["min", "max"]));
        let rival = if self.chance(12) { self.pick(&[other.clone(), scan.x.clone()]) } else { best.clone() };
        let test =
            if self.rng.bool() { format!("({value} {order} {rival})") } else { format!("({rival} {order} {value})") };
        let (found, second) = (if self.chance(12) { self.neighbour(scan) } else { value }, self.neighbour(scan));
        match self.rng.u32(..8) {
            0..4 => self.block(&format!("if {test}"), &[], |this| {
                say!(this, "{at} {}", this.pick(&["= k", "= k", "= k", "= k", "+= 1"]));
                say!(this, "{best} = {found}");
                if this.chance(30) {
                    say!(this, "{other} = {}", this.pick(&[&second, &second, best]));
                }
            }),
            4..7 => {
                let (yes, no) = self.pick(&[("k", at.as_str()), (at, "k"), ("k", "0")]);
                say!(self, "{at} = (if {test} {{ {yes} }} else {{ {no} }})");
                let (left, right) = self.pick(&[(best, &found), (best, &found), (&found, best), (&found, &second)]);
                say!(self, "{best} = {extreme}({left}, {right})");
            }
            _ => say!(self, "{best} = (if {test} {{ {found} }} else {{ {} }})", self.pick(&[best, best, &second])),
        }
    }

    /// Folds values into totals, which may be checked, mix their operations, or feed each other.
    fn accumulation(&mut self, scan: &Scan) {
        let operators: &[_] = if scan.scalar.is_float() { &["+"] } else { &["+", "+", "-", "+%", "-%", "^", "*%"] };
        let mut operator = self.pick(operators);
        for _ in 0..self.rng.u32(1..=2) {
            let ([total, other], value) = (&scan.totals, self.neighbour(scan));
            match self.rng.u32(..12) {
                0 => say!(self, "{total} = ({value} {operator} {total})"),
                1 => say!(self, "{other} {operator}= {total}"),
                2 => say!(self, "{total} = ({other} {operator} {value})"),
                3 => say!(self, "{total} {operator}= ({value} * {})", scan.x),
                4..7 => {
                    let otherwise = self.pick(&[total, total, total, other, &value]);
                    say!(
                        self,
                        "{total} = (if ({value} > {}) {{ ({total} {operator} {value}) }} else {{ {otherwise} }})",
                        scan.x
                    );
                }
                _ => say!(self, "{total} {operator}= {value}"),
            }
            operator = if self.chance(30) { self.pick(operators) } else { operator };
        }
    }

    /// A vector loop that may stop does its stores last, so a later load must not need them.
    fn store_then_search(&mut self, scan: &Scan) {
        let [stored, loaded] = [(); 2].map(|()| format!("{}[(k + {})]", scan.arrays[0], self.pick(&[0, 0, 1, 4, 8])));
        say!(self, "{stored} = {}", scan.x);
        say!(self, "{}[k] = {loaded}", scan.arrays[1]);
        let head = format!("if ({loaded} == {})", self.literal(Type::Scalar(scan.scalar)));
        self.block(&head, &[], |this| this.line("break"));
    }

    /// In a short loop, packing must keep the first fault first, and each access behind the check of its index.
    fn checks_between_accesses(&mut self, scan: &Scan) {
        let base = self.convert(&scan.x, Type::Scalar(scan.scalar), Type::Scalar(Scalar::U8));
        let moving = format!("{}[((({base} & 15) as i64) + (k as i64))]", scan.arrays[0]);
        self.several(2..=4, |this| {
            let fixed = format!("{}[k]", this.pick(&scan.arrays));
            match this.rng.u32(..6) {
                0 => say!(this, "{}[k] = {moving}", scan.arrays[1]),
                1 => say!(this, "{moving} = {}", scan.x),
                2 | 3 => say!(this, "assert(({fixed} != {}))", this.pick(&[&scan.x, &scan.totals[0]])),
                4 => say!(this, "assert((((step() + (k as u64)) % 29) != 0))"),
                _ => say!(this, "{}[k] = {fixed}", scan.arrays[1]),
            }
        });
    }

    /// Loads and stores near each other, with or without something that may stop the loop.
    fn traffic(&mut self, scan: &Scan) {
        let (target, value, x) = (self.neighbour(scan), self.neighbour(scan), &scan.x);
        let plus = if scan.scalar.is_float() { "+" } else { "+%" };
        match self.rng.u32(..10) {
            0..3 => say!(self, "{target} = ({value} {plus} {x})"),
            3 | 4 => say!(self, "{target} = {}", self.pick(&[x, &value])),
            5 => say!(self, "{target} = ({value} {} {x})", self.pick(&["+", "-", "*"])),
            6 | 7 => self.block(&format!("if ({value} == ({x} {plus} 1))"), &[], |this| {
                say!(this, "{} = k", scan.at);
                this.line("break");
            }),
            _ => say!(self, "{} = max({0}, {value})", scan.totals[0]),
        }
    }
}

//! Runs parts of a step that depend on one value alone. Trying every value recognises a counter or a ring's index
//! however it is spelled.

use rustc_hash::FxHashMap;

use super::flat::{CarriedCell, FlatStep};
use crate::l0::{Function, Op, Value};
use crate::opt::edit::evaluate;
use crate::scalar::Bits;

/// No longer orbit is followed.
const MAX_ORBIT_LENGTH: usize = 4096;
const MAX_LEAPING_LENGTH: usize = 64;

/// The instructions that compute a value from a root and constants, in order.
pub struct Formula<'a> {
    function: &'a Function,
    root: Value,
    /// Each with the positions of its operands in `results`, where the root is first.
    insts: Vec<(Value, [usize; 3])>,
    results: Vec<Bits>,
}

impl<'a> Formula<'a> {
    pub fn new(function: &'a Function, value: Value, root: Value) -> Option<Self> {
        let mut formula = Formula { function, root, insts: Vec::new(), results: vec![0] };
        formula.add(value, &mut FxHashMap::default()).map(|_| formula)
    }

    fn add(&mut self, value: Value, positions: &mut FxHashMap<Value, usize>) -> Option<usize> {
        if let Some(position) = (value == self.root).then_some(0).or(positions.get(&value).copied()) {
            return Some(position);
        }
        let inst = &self.function[value];
        let (Op::Const(_) | Op::Binary(_) | Op::Compare(_) | Op::Select | Op::Convert | Op::Within(_) | Op::Index(_)) =
            inst.op
        else {
            return None;
        };
        if inst.has_precondition()
            && inst.args.get(1).is_some_and(|&divisor| self.function.as_constant(divisor).is_none())
        {
            return None;
        }
        let mut operands = [0; 3];
        for (operand, &arg) in operands.iter_mut().zip(&inst.args) {
            *operand = self.add(arg, positions)?;
        }
        self.insts.push((value, operands));
        self.results.push(0);
        positions.insert(value, self.insts.len());
        Some(self.insts.len())
    }

    /// The value where the root is `root`, unless computing it faults.
    pub fn at(&mut self, root: Bits) -> Option<Bits> {
        self.results[0] = root;
        for (position, &(value, operands)) in self.insts.iter().enumerate() {
            self.results[position + 1] = evaluate(self.function, value, operands.map(|operand| self.results[operand]))?;
        }
        self.results.last().copied()
    }
}

/// What a cell that follows only itself comes to.
pub enum Orbit {
    /// It goes round `0..modulus`, adding `stride` each step, which is 1 or one less than the modulus.
    Round { modulus: u32, stride: u32 },
    /// It stops changing.
    Steady,
}

pub fn orbit(flat: &FlatStep, cell: CarriedCell, initial: Bits) -> Option<Orbit> {
    let mut next = Formula::new(&flat.function, cell.after, cell.before)?;
    let mut seen = vec![initial];
    let leaps = |from: Bits, to: Bits| from.abs_diff(to) > 1;
    while seen.len() <= MAX_ORBIT_LENGTH {
        let last = seen[seen.len() - 1];
        match next.at(last)? {
            value if value == last => return Some(Orbit::Steady),
            value if value == initial => {
                let modulus = seen.len() as u64;
                let is_round = |&stride: &u64| {
                    (0..).zip(&seen).all(|(step, &value)| value == initial.wrapping_add(step * stride) % modulus)
                };
                let stride = [1, modulus - 1].into_iter().find(is_round)?;
                return Some(Orbit::Round { modulus: modulus as u32, stride: stride as u32 });
            }
            // What leaps about for long is no counter.
            value if seen.len() > MAX_LEAPING_LENGTH && leaps(last, value) && leaps(seen[seen.len() - 2], last) => {
                return None;
            }
            value => seen.push(value),
        }
    }
    None
}

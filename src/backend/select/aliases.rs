//! The virtual registers. Users ask for a value's register before it is defined, so many are only other names.

use regalloc2::{Operand, RegClass, VReg};

use crate::backend::mir::{Function, Isa, with_register};

/// For each register, another that holds the same value, or itself.
pub struct Aliases(Vec<VReg>);

impl Aliases {
    pub fn with_capacity(capacity: usize) -> Aliases {
        Aliases(Vec::with_capacity(capacity))
    }

    pub fn fresh(&mut self, class: RegClass) -> VReg {
        let register = VReg::new(self.0.len(), class);
        self.0.push(register);
        register
    }

    pub fn set(&mut self, name: VReg, register: VReg) {
        self.0[name.vreg()] = register;
    }

    /// The register that an instruction defines. The chain that leads there gets shorter for the next time.
    pub fn resolve(&mut self, mut register: VReg) -> VReg {
        while self.0[register.vreg()] != register {
            let next = self.0[self.0[register.vreg()].vreg()];
            (self.0[register.vreg()], register) = (next, next);
        }
        register
    }

    pub fn resolve_all(&mut self, operands: &mut [Operand]) {
        operands.iter_mut().for_each(|operand| *operand = with_register(*operand, self.resolve(operand.vreg())));
    }

    /// Leaves a function with only the registers that it defines, and numbers those from 0.
    pub fn apply<I: Isa>(mut self, function: &mut Function<I>) {
        let mut numbers = vec![VReg::invalid(); self.0.len()];
        let mut count = 0;
        let mut rename = |register: VReg| {
            let number = &mut numbers[self.resolve(register).vreg()];
            if *number == VReg::invalid() {
                (*number, count) = (VReg::new(count, register.class()), count + 1);
            }
            *number
        };
        function.operands.iter_mut().for_each(|operand| *operand = with_register(*operand, rename(operand.vreg())));
        function.lists.iter_mut().for_each(|register| *register = rename(*register));
        function.register_count = count;
    }
}

//! Register allocation.

use regalloc2::checker::Checker;
use regalloc2::{Algorithm, MachineEnv, Output, PReg, PRegSet, RegallocOptions};

use super::isa::register::{ARGUMENTS, CALLEE_SAVED, MASK, RBP, xmm};
use super::mir::Function;
use crate::target::{Cpu, OptLevel};

const HUGE: usize = 20_000;

fn environment(function: &Function) -> MachineEnv {
    let is_free = |&register: &PReg| register != function.state && !(register == RBP && function.is_wide());
    let set =
        |registers: &mut dyn Iterator<Item = PReg>| registers.filter(is_free).fold(PRegSet::empty(), PRegSet::with);
    let vector_count = if function.cpu == Cpu::V4 { 32 } else { 16 };
    MachineEnv {
        preferred_regs_by_class: [
            set(&mut ARGUMENTS.into_iter()),
            set(&mut (0..16).map(xmm)),
            set(&mut (1..8).map(|number| PReg::new(number, MASK))),
        ],
        non_preferred_regs_by_class: [
            set(&mut CALLEE_SAVED.into_iter()),
            set(&mut (16..vector_count).map(xmm)),
            PRegSet::empty(),
        ],
        scratch_by_class: [None; 3],
        fixed_stack_slots: Vec::new(),
    }
}

pub fn allocate(function: &Function, level: OptLevel, verify: bool) -> Result<Output, String> {
    let environment = environment(function);
    let is_quick = level == OptLevel::O0 || function.insts.len() > HUGE;
    let algorithm = if is_quick { Algorithm::Fastalloc } else { Algorithm::Ion };
    let options = RegallocOptions { verbose_log: false, validate_ssa: verify, algorithm };
    let output = regalloc2::run(function, &environment, &options).map_err(|error| error.to_string())?;
    if verify {
        let mut checker = Checker::new(function, &environment);
        checker.prepare(&output);
        checker.run().map_err(|errors| format!("{errors:?}"))?;
    }
    Ok(output)
}

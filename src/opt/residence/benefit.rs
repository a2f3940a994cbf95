//! Which cells a loop over steps should keep in registers.

use super::webs::Webs;
use crate::l0::analysis::Frequencies;
use crate::l0::{Function, Type, Value};
use crate::opt::cost;
use crate::opt::manager::Facts;

/// The integer registers that the loop itself needs: the state, the record, their end, and a cursor.
const LOOP_REGISTERS: usize = 4;
/// The registers of each kind that are left for the work of a step: at least, and one more for so many instructions.
const MIN_TEMPORARIES: usize = 2;
const INSTRUCTIONS_A_TEMPORARY: usize = 24;

/// For each cell, whether others gain more from the registers that there are.
pub fn left_in_memory(step: &Function, webs: &Webs, facts: &Facts) -> Vec<bool> {
    let (target, benefits) = (step.cpu.target(), benefits(step, webs, facts));
    let is_float = |ty: Type| ty.scalar.is_float() || ty.is_vector();
    let mut in_memory = vec![true; benefits.len()];
    for (floats, registers) in [(false, target.integer_registers - LOOP_REGISTERS), (true, target.float_registers)] {
        let is_of_kind = |value: Value| step[value].ty != Type::NONE && is_float(step[value].ty) == floats;
        let instructions = step.insts().filter(|&inst| is_of_kind(inst)).count();
        let temporaries = (MIN_TEMPORARIES + instructions / INSTRUCTIONS_A_TEMPORARY).min(registers);
        let mut cells: Vec<usize> =
            (0..benefits.len()).filter(|&cell| is_of_kind(step.carried_params()[cell])).collect();
        cells.sort_by(|&a, &b| benefits[b].total_cmp(&benefits[a]));
        cells.into_iter().take(registers - temporaries).for_each(|cell| in_memory[cell] = false);
    }
    in_memory
}

/// The work that a step saves if a cell is in a register.
fn benefits(step: &Function, webs: &Webs, facts: &Facts) -> Vec<f32> {
    let (weights, frequencies) = (cost::weights(step), Frequencies::new(step, facts.cfg(), facts.loops(), |_| None));
    let mut loads = vec![0.0f32; webs.afters.len()];
    for &block in &facts.cfg().order {
        let insts = step[block].insts.iter().map(|&inst| &step[inst]).filter(|inst| !inst.is_marker());
        let branch = step[block].terminator.operands().iter().filter(|_| !step[block].terminator.edges().is_empty());
        for cell in insts.flat_map(|inst| &inst.args).chain(branch).filter_map(|&used| webs.version_of[used]) {
            loads[cell as usize] += frequencies[block];
        }
    }
    let benefit = |(assigned, loads): (&Vec<_>, f32)| {
        let stores = assigned.iter().map(|&(_, block)| frequencies[block]).sum::<f32>().min(1.0);
        // A cell that is both read and written makes each step wait for the store of the one before.
        let waiting = stores * loads.min(1.0) * step.cpu.target().latencies.load;
        loads.min(2.0) * weights.fixed_load + stores * weights.store + waiting
    };
    webs.assigned.iter().zip(loads).map(benefit).collect()
}

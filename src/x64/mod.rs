//! The x86-64 back end: canonical L0 to machine code.
//!
//! Each function goes through three stages, each in time linear in its size. `select` turns it into machine IR
//! (`mir`), `allocate` finds a register or a spill slot for every operand, and `emit` writes the bytes together with
//! what a debugger needs. `isa` describes the instructions once for all three, and `listing` reads the result back.

mod allocate;
mod emit;
mod isa;
mod listing;
mod mir;
mod pool;
mod select;

pub use listing::{Line, disassemble, hex_dump, listing};

use self::pool::Pool;
use crate::code::{Architecture, Code, Support};
use crate::l0::Unit;
use crate::target::OptLevel;

/// The back end could not translate a function, or its own checks failed.
#[derive(Clone, Debug)]
pub struct Defect {
    pub message: String,
}

impl std::fmt::Display for Defect {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.message)
    }
}

/// Compiles a unit whose cores are canonical. With `verify`, every register allocation is checked.
pub fn compile(unit: &Unit, level: OptLevel, verify: bool) -> Result<Code, Defect> {
    let mut pool = Pool::default();
    let mut cores = Vec::new();
    for core in &unit.cores {
        let functions = core.functions.iter().map(|source| {
            let defect = |message| Defect { message: format!("in {:?}: {message}", source.role) };
            let mut function =
                select::select(core, source, level, !unit.interface.externs.is_empty(), &mut pool).map_err(defect)?;
            let assignment = allocate::allocate(&mut function);
            if verify {
                allocate::check(&function, &assignment).map_err(defect)?;
            }
            Ok(emit::emit(core, source, &function, &assignment, level))
        });
        cores.push(functions.collect::<Result<_, _>>()?);
    }
    let support = [Support::OnFault, Support::DetectCpu].map(|routine| (routine, emit::support_routine(routine)));
    Ok(Code { architecture: Architecture::X86_64, cores, support: support.into(), pool: pool.bytes })
}

//! What all targets share on the way from canonical L0 to machine code.
//!
//! Each function goes through three stages, each in time about linear in its size. [`select`] turns it into machine IR
//! ([`mir`]), `allocate` finds a register or a spill slot for every operand, and [`emit`] writes the bytes together
//! with what a debugger needs. A target supplies four traits, and a decoder for the [`listing`]:
//!
//! | Trait | What it gives |
//! |---|---|
//! | [`Isa`](mir::Isa) | Its instructions and conditions, its registers and its calling convention |
//! | [`Select`] | The instructions for each operation |
//! | [`Encode`](emit::Encode) | Their bytes, and those of jumps, moves and calls |
//! | [`Prologue`] | How registers are saved and restored |

mod allocate;
pub mod emit;
pub mod listing;
pub mod mir;
mod pool;
pub mod registers;
pub mod select;

use self::emit::Prologue;
use self::pool::Pool;
use self::select::Select;
use crate::code::Code;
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
pub fn compile<I: Select + Prologue>(unit: &Unit, level: OptLevel, verify: bool) -> Result<Code, Defect> {
    let (mut pool, has_externs) = (Pool::default(), !unit.interface.externs.is_empty());
    let mut cores = Vec::new();
    for core in &unit.cores {
        let functions = core.functions.iter().map(|source| {
            let defect = |message| Defect { message: format!("in {:?}: {message}", source.role) };
            let mut function = select::select::<I>(core, source, level, has_externs, &mut pool).map_err(defect)?;
            let assignment = allocate::allocate(&mut function);
            if verify {
                allocate::check(&function, &assignment).map_err(defect)?;
            }
            Ok(emit::emit(core, source, &function, &assignment, level))
        });
        cores.push(functions.collect::<Result<_, _>>()?);
    }
    Ok(Code { architecture: I::ARCHITECTURE, cores, support: I::support_routines(), pool: pool.bytes })
}

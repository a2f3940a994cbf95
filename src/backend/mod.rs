//! What all targets share on the way from canonical L0 to machine code.
//!
//! Each function goes through four stages, each in time about linear in its size. `sink` moves work to where it is
//! used, [`select`] turns the result into machine IR ([`mir`]), `allocate` finds a register or a spill slot for every
//! operand, and [`emit`] writes the bytes together with what a debugger needs. A target supplies four traits, and a
//! decoder for the [`listing`]:
//!
//! | Trait | What it gives |
//! |---|---|
//! | [`Isa`](mir::Isa) | Its instructions and conditions, its registers and its calling convention |
//! | [`Select`] | The instructions for each operation |
//! | [`Encode`](emit::Encode) | Their bytes, and those of jumps, moves and calls |
//! | [`Prologue`] | How registers are saved and restored |
//!
//! For a target whose instructions are words, [`risc`] gives the last three and the decoder from much less.

mod allocate;
pub mod emit;
mod flow;
pub mod listing;
pub mod mir;
mod pool;
pub mod registers;
pub mod risc;
pub mod select;
mod sink;

use self::emit::{Prologue, ScopeIndex};
use self::flow::ControlFlow;
use self::pool::Pool;
use self::select::Select;
use crate::code::{self, Code};
use crate::l0::{self, Unit};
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
    let has_externs = !unit.interface.externs.is_empty();
    let mut compiler = Compiler { level, verify, has_externs, pool: Pool::default() };
    let mut cores = Vec::new();
    for core in &unit.cores {
        let scopes = ScopeIndex::new(core);
        let functions = core.functions.iter().map(|source| {
            let defect = |message| Defect { message: format!("in {:?}: {message}", source.role) };
            compiler.function::<I>(core, &scopes, source).map_err(defect)
        });
        cores.push(functions.collect::<Result<_, _>>()?);
    }
    Ok(Code { architecture: I::ARCHITECTURE, cores, support: I::support_routines(), pool: compiler.pool.bytes })
}

struct Compiler {
    level: OptLevel,
    verify: bool,
    has_externs: bool,
    pool: Pool,
}

impl Compiler {
    fn function<I: Select + Prologue>(
        &mut self,
        core: &l0::Core,
        scopes: &ScopeIndex,
        source: &l0::Function,
    ) -> Result<code::Function, String> {
        let flow = ControlFlow::new(source);
        let sunk = (self.level.is_optimised() && source.blocks.len() > 1).then(|| sink::sink(core, source, &flow));
        let source = sunk.as_ref().map_or(source, |sunk| &sunk.function);
        let mut function = select::select::<I>(core, source, &flow, self.level, self.has_externs, &mut self.pool)?;
        let assignment = allocate::allocate(&mut function);
        if self.verify {
            allocate::check(&function, &assignment)?;
        }
        let mut code = emit::emit(core, scopes, source, &function, &assignment, self.level);
        if let Some(sunk) = &sunk {
            code.rows.iter_mut().for_each(|row| row.value = row.value.map(|value| sunk.original(value)));
        }
        Ok(code)
    }
}

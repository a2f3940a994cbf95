//! Chooses the target that compiles a unit, and the one that reads its code back.

pub use crate::backend::Defect;
use crate::backend::listing::Decode;
pub use crate::backend::listing::{Line, hex_dump};
use crate::code::{self, Architecture, Code};
use crate::l0::{FunctionId, Unit};
use crate::source::SourceMap;
use crate::target::OptLevel;
use crate::{backend, x64};

/// Compiles a unit whose cores are canonical. With `verify`, every register allocation is checked.
pub fn compile(unit: &Unit, level: OptLevel, verify: bool) -> Result<Code, Defect> {
    match code::architecture(unit) {
        Some(Architecture::X86_64) => backend::compile::<x64::X64>(unit, level, verify),
        _ => Err(Defect { message: "the unit is for no processor that has a back end".to_owned() }),
    }
}

fn decoder(code: &Code) -> Decode {
    match code.architecture {
        Architecture::X86_64 => x64::decode,
        other => unreachable!("there is no code for {other:?}"),
    }
}

/// The instructions of one function of the core with that index.
pub fn disassemble(unit: &Unit, code: &Code, core: usize, function: FunctionId) -> Vec<Line> {
    backend::listing::disassemble(decoder(code), unit, code, core, function)
}

/// Every function's instructions, under the lines of `sources` and beside the L0 operations that they come from.
pub fn listing(unit: &Unit, code: &Code, sources: Option<&SourceMap>) -> String {
    backend::listing::listing(decoder(code), unit, code, sources)
}

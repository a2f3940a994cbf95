//! Chooses the target that compiles a unit, and the one that reads its code back.

pub use crate::backend::Defect;
use crate::backend::listing::Decode;
pub use crate::backend::listing::{Line, hex_dump};
use crate::backend::risc::table::Table;
use crate::code::{self, Architecture, Code};
use crate::l0::{FunctionId, Unit};
use crate::source::SourceMap;
use crate::target::OptLevel;
use crate::{aarch64, backend, riscv64, x64};

/// Compiles a unit whose cores are canonical. With `verify`, every register allocation is checked.
pub fn compile(unit: &Unit, level: OptLevel, verify: bool) -> Result<Code, Defect> {
    match code::architecture(unit) {
        Some(Architecture::X86_64) => backend::compile::<x64::X64>(unit, level, verify),
        Some(Architecture::Aarch64) => backend::compile::<aarch64::Aarch64>(unit, level, verify),
        Some(Architecture::Riscv64) => backend::compile::<riscv64::Riscv64>(unit, level, verify),
        None => Err(Defect { message: "the unit is for no processor that has a back end".to_owned() }),
    }
}

fn decoder(code: &Code) -> Decode {
    match code.architecture {
        Architecture::X86_64 => x64::decode,
        Architecture::Aarch64 => |bytes, references| aarch64::TABLE.decode(bytes, references),
        Architecture::Riscv64 => |bytes, references| riscv64::TABLE.decode(bytes, references),
    }
}

/// The instructions of the targets that have them in a table.
pub const TABLES: [(Architecture, &Table); 2] =
    [(Architecture::Aarch64, &aarch64::TABLE), (Architecture::Riscv64, &riscv64::TABLE)];

/// The instructions of one function of the core with that index.
pub fn disassemble(unit: &Unit, code: &Code, core: usize, function: FunctionId) -> Vec<Line> {
    backend::listing::disassemble(decoder(code), unit, code, core, function)
}

/// Every function's instructions, under the lines of `sources` and beside the L0 operations that they come from.
pub fn listing(unit: &Unit, code: &Code, sources: Option<&SourceMap>) -> String {
    backend::listing::listing(decoder(code), unit, code, sources)
}

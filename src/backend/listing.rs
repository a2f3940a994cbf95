//! Machine code for people to read. It is decoded from the bytes, so it shows what the processor will see.

use std::collections::BTreeMap;
use std::fmt::{self, Formatter};
use std::ops::Range;

use crate::code::{self, Code, Relocation, Row, Support, Symbol};
use crate::l0::text::Printer;
use crate::l0::{FunctionId, Origin, Unit};
use crate::source::{FileId, Position, SourceMap};

/// One machine instruction.
#[derive(Clone, Debug, PartialEq)]
pub struct Line {
    pub offset: u32,
    pub bytes: Vec<u8>,
    /// With the names of symbols.
    pub text: String,
    /// The row that holds the instruction.
    pub row: Row,
}

/// A function's relocations by offset, each with the name of its symbol.
pub type References = BTreeMap<u32, (String, Relocation)>;

/// What a target's decoder says of one instruction.
pub struct Decoded {
    pub range: Range<u32>,
    pub text: String,
}

/// A target's decoder, which takes the bytes of a function.
pub type Decode = fn(&[u8], References) -> Vec<Decoded>;

fn lines(decode: Decode, unit: &Unit, printer: &Printer, function: &code::Function) -> Vec<Line> {
    let name = |symbol| match symbol {
        Symbol::Function(id) => printer.function_name(id).to_string(),
        Symbol::Region(id) => printer.region(id).to_string(),
        Symbol::Extern(id) => unit.interface.externs[id].declaration.name.clone(),
        Symbol::Support(Support::OnFault) => "l1_on_fault".to_owned(),
        Symbol::Support(Support::DetectCpu) => "detect_cpu".to_owned(),
        Symbol::Pool => "pool".to_owned(),
        Symbol::CpuLevel => "cpu_level".to_owned(),
    };
    let references = function.relocations.iter().map(|&entry| (entry.offset, (name(entry.symbol), entry)));
    let line = |Decoded { range: Range { start: offset, end }, text }| {
        let earlier = &function.rows[..function.rows.partition_point(|row| row.offset <= offset)];
        let row =
            earlier.last().copied().unwrap_or(Row { offset, origin: Origin::CORE, value: None, is_fault_stub: false });
        Line { offset, bytes: function.bytes[offset as usize..end as usize].to_vec(), text, row }
    };
    decode(&function.bytes, references.collect()).into_iter().map(line).collect()
}

/// The instructions of one function of the core with that index.
pub fn disassemble(decode: Decode, unit: &Unit, code: &Code, core: usize, function: FunctionId) -> Vec<Line> {
    lines(decode, unit, &Printer::new(&unit.cores[core], &unit.interface), &code.cores[core][function])
}

/// Writes each function under its name.
fn each_function(
    unit: &Unit,
    code: &Code,
    write: impl Fn(&mut Formatter, usize, &Printer, FunctionId) -> fmt::Result,
) -> String {
    let all = fmt::from_fn(|f| {
        for (index, (core, outside)) in unit.cores.iter().zip(&unit.interface.cores).enumerate() {
            let printer = Printer::new(core, &unit.interface);
            for (id, function) in code.cores[index].iter_enumerated() {
                let separator = if index == 0 && id == 0 { "" } else { "\n" };
                let (core, name) = (&outside.declaration.name, printer.function_name(id));
                writeln!(f, "{separator}; === {core}.{name}: {} bytes ===", function.bytes.len())?;
                write(f, index, &printer, id)?;
            }
        }
        Ok(())
    });
    all.to_string()
}

/// The bytes of every function.
pub fn hex_dump(unit: &Unit, code: &Code) -> String {
    let functions = each_function(unit, code, |f, core, _, id| {
        code.cores[core][id].bytes.chunks(16).try_for_each(|bytes| {
            writeln!(f, "{}", bytes.iter().map(|byte| format!("{byte:02x}")).collect::<Vec<_>>().join(" "))
        })
    });
    let total: usize = code.cores.iter().flatten().map(|function| function.bytes.len()).sum();
    format!("{functions}\n{total} bytes of {} machine code.\n", code.architecture.name())
}

/// Every function's instructions, under the lines of `sources` and beside the L0 operations that they come from.
pub fn listing(decode: Decode, unit: &Unit, code: &Code, sources: Option<&SourceMap>) -> String {
    each_function(unit, code, |f, core, printer, id| {
        let (operations, mut last) = (printer.function(id), None::<(Row, (FileId, u32))>);
        for Line { offset, text, row, .. } in lines(decode, unit, printer, &code.cores[core][id]) {
            let Position { file, line, .. } = unit.cores[core].origins[row.origin].position;
            let number = if row.origin == Origin::CORE { 0 } else { line };
            if row.is_fault_stub && last.is_none_or(|(last, _)| !last.is_fault_stub) {
                writeln!(f, "; --- faults ---")?;
            }
            if number != 0 && last.is_none_or(|(_, last)| last != (file, number)) {
                write!(f, "; line {number}")?;
                if !file.is_main() {
                    write!(f, " of {}", unit.interface.files[file].path)?;
                }
                match sources {
                    Some(sources) => writeln!(f, ": {}", sources.slice(sources[file].line(number)).trim())?,
                    None => writeln!(f)?,
                }
            }
            match row.value.filter(|_| last.is_none_or(|(last, _)| last.value != row.value)) {
                Some(value) => writeln!(f, "{offset:#06x}: {text:44} ; {}", operations.inst(value))?,
                None => writeln!(f, "{offset:#06x}: {text}")?,
            }
            last = Some((row, (file, number)));
        }
        Ok(())
    })
}

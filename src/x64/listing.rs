//! Machine code for people to read. It is decoded from the bytes, so it shows what the processor will see.

use std::collections::BTreeMap;
use std::fmt::{self, Formatter};

use iced_x86::{
    Decoder, DecoderOptions, Formatter as _, Instruction, IntelFormatter, OpKind, SymbolResolver, SymbolResult,
};

use crate::code::{self, Code, Row, Support, Symbol};
use crate::l0::text::Printer;
use crate::l0::{FunctionId, Origin, Unit};

/// One machine instruction.
#[derive(Clone, Debug, PartialEq)]
pub struct Line {
    pub offset: u32,
    pub bytes: Vec<u8>,
    /// In Intel syntax, with the names of symbols.
    pub text: String,
    /// The row that holds the instruction.
    pub row: Row,
}

/// The names of relocations' symbols and their addends, by offset.
struct Symbols(BTreeMap<u64, (String, i64)>);

impl SymbolResolver for Symbols {
    fn symbol(
        &mut self,
        instruction: &Instruction,
        _: u32,
        operand: Option<u32>,
        address: u64,
        _: u32,
    ) -> Option<SymbolResult<'_>> {
        let is_address = matches!(instruction.op_kind(operand?), OpKind::Memory | OpKind::NearBranch64);
        let (offset, (name, addend)) =
            self.0.range(instruction.ip()..instruction.next_ip()).next().filter(|_| is_address)?;
        let displacement = addend + (instruction.next_ip() - offset) as i64;
        Some(SymbolResult::with_str(address.wrapping_sub(displacement as u64), name))
    }
}

fn decode(unit: &Unit, printer: &Printer, function: &code::Function) -> Vec<Line> {
    let name = |symbol| match symbol {
        Symbol::Function(id) => printer.function_name(id).to_string(),
        Symbol::Region(id) => printer.region(id).to_string(),
        Symbol::Extern(id) => unit.interface.externs[id].declaration.name.clone(),
        Symbol::Support(Support::OnFault) => "l1_on_fault".to_owned(),
        Symbol::Support(Support::DetectCpu) => "detect_cpu".to_owned(),
        Symbol::Pool => "pool".to_owned(),
        Symbol::CpuLevel => "cpu_level".to_owned(),
    };
    let symbols = function.relocations.iter().map(|entry| (entry.offset.into(), (name(entry.symbol), entry.addend)));
    let mut formatter = IntelFormatter::with_options(Some(Box::new(Symbols(symbols.collect()))), None);
    let options = formatter.options_mut();
    options.set_hex_prefix("0x");
    options.set_hex_suffix("");
    options.set_uppercase_hex(false);
    options.set_branch_leading_zeros(false);
    options.set_show_branch_size(false);
    options.set_space_after_operand_separator(true);
    options.set_first_operand_char_index(7);

    let line = |instruction: Instruction| {
        let (offset, mut text) = (instruction.ip() as u32, String::new());
        // A lone byte is a pattern of bits.
        formatter
            .options_mut()
            .set_signed_immediate_operands(instruction.op_kinds().all(|kind| kind != OpKind::Immediate8));
        formatter.format(&instruction, &mut text);
        let earlier = &function.rows[..function.rows.partition_point(|row| row.offset <= offset)];
        let row =
            earlier.last().copied().unwrap_or(Row { offset, origin: Origin::CORE, value: None, is_fault_stub: false });
        Line { offset, bytes: function.bytes[offset as usize..][..instruction.len()].to_vec(), text, row }
    };
    Decoder::new(64, &function.bytes, DecoderOptions::NONE).into_iter().map(line).collect()
}

/// The instructions of one function of the core with that index.
pub fn disassemble(unit: &Unit, code: &Code, core: usize, function: FunctionId) -> Vec<Line> {
    decode(unit, &Printer::new(&unit.cores[core], &unit.interface), &code.cores[core][function])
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
    format!("{functions}\n{total} bytes of x86-64 machine code.\n")
}

/// Every function's instructions, under the lines of `source` and beside the L0 operations that they come from.
pub fn listing(unit: &Unit, code: &Code, source: Option<&str>) -> String {
    let source: Vec<&str> = source.map_or(Vec::new(), |text| text.lines().collect());
    each_function(unit, code, |f, core, printer, id| {
        let (operations, mut last) = (printer.function(id), None::<(Row, u32)>);
        for Line { offset, text, row, .. } in decode(unit, printer, &code.cores[core][id]) {
            let number =
                if row.origin == Origin::CORE { 0 } else { unit.cores[core].origins[row.origin].position.line };
            if row.is_fault_stub && last.is_none_or(|(last, _)| !last.is_fault_stub) {
                writeln!(f, "; --- faults ---")?;
            }
            if number != 0 && last.is_none_or(|(_, last)| last != number) {
                let text = source.get(number as usize - 1).map_or(String::new(), |text| format!(": {}", text.trim()));
                writeln!(f, "; line {number}{text}")?;
            }
            match row.value.filter(|_| last.is_none_or(|(last, _)| last.value != row.value)) {
                Some(value) => writeln!(f, "{offset:#06x}: {text:44} ; {}", operations.inst(value))?,
                None => writeln!(f, "{offset:#06x}: {text}")?,
            }
            last = Some((row, number));
        }
        Ok(())
    })
}

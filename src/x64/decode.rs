//! Bytes to instructions in Intel's syntax, by `iced-x86`.

use iced_x86::{Decoder, DecoderOptions, Formatter, Instruction, IntelFormatter, OpKind, SymbolResolver, SymbolResult};

use crate::backend::listing::{Decoded, References};

struct Resolver(References);

impl SymbolResolver for Resolver {
    fn symbol(
        &mut self,
        instruction: &Instruction,
        _: u32,
        operand: Option<u32>,
        address: u64,
        _: u32,
    ) -> Option<SymbolResult<'_>> {
        let is_address = matches!(instruction.op_kind(operand?), OpKind::Memory | OpKind::NearBranch64);
        let (start, end) = (instruction.ip32(), instruction.next_ip32());
        let (offset, (name, relocation)) = self.0.range(start..end).next().filter(|_| is_address)?;
        let displacement = relocation.addend + i64::from(end - offset);
        Some(SymbolResult::with_str(address.wrapping_sub(displacement as u64), name))
    }
}

/// The instructions in a function's bytes.
pub fn decode(bytes: &[u8], references: References) -> Vec<Decoded> {
    let mut formatter = IntelFormatter::with_options(Some(Box::new(Resolver(references))), None);
    let options = formatter.options_mut();
    options.set_hex_prefix("0x");
    options.set_hex_suffix("");
    options.set_uppercase_hex(false);
    options.set_branch_leading_zeros(false);
    options.set_show_branch_size(false);
    options.set_space_after_operand_separator(true);
    options.set_first_operand_char_index(7);

    let spell = |instruction: Instruction| {
        let mut text = String::new();
        // A lone byte is a pattern of bits.
        let is_signed = instruction.op_kinds().all(|kind| kind != OpKind::Immediate8);
        formatter.options_mut().set_signed_immediate_operands(is_signed);
        formatter.format(&instruction, &mut text);
        Decoded { range: instruction.ip32()..instruction.next_ip32(), text }
    };
    Decoder::new(64, bytes, DecoderOptions::NONE).into_iter().map(spell).collect()
}

//! How to find the caller from any instruction.

use gimli::write::{CallFrameInstruction, CommonInformationEntry, DebugFrame, EhFrame, Expression};
use gimli::write::{FrameDescriptionEntry, FrameTable, Result};
use gimli::{Encoding, Format, Register};

use super::image::Image;
use super::machine::Machine;
use super::section::{Section, SectionName, text_address};
use crate::code::Unwind;

/// The bits of a signed address that are not its signature.
const ADDRESS_BITS: u64 = (1 << 48) - 1;

/// `.eh_frame`, which every unwinder reads.
pub fn table(machine: &Machine, image: &Image) -> Result<Section> {
    let mut common = at_entry(machine);
    common.fde_address_encoding = gimli::DW_EH_PE_pcrel | gimli::DW_EH_PE_sdata4;
    let mut section = EhFrame(Section { alignment: 8, ..Section::new(SectionName::Unwind) });
    entries(common, image, instruction).write_eh_frame(&mut section)?;
    Ok(section.0)
}

/// `.debug_frame`, if any return address is signed. gdb prefers it, and it strips the signature by itself: not every
/// remote stub, such as qemu's before 8.1, tells gdb which bits those are.
pub fn table_for_debuggers(machine: &Machine, image: &Image) -> Result<Option<Section>> {
    let mut steps = image.functions().flat_map(|function| &function.code.unwind);
    if !steps.any(|(_, step)| matches!(step, Unwind::ReturnSigned(_))) {
        return Ok(None);
    }
    let link = machine.return_address;
    let stripped = |saved_at: Option<i32>| {
        let mut address = Expression::new();
        if let Some(offset) = saved_at {
            address.op_consts(offset.into());
            address.op(gimli::DW_OP_plus);
            address.op_deref();
        } else {
            address.op_breg(link, 0);
        }
        address.op_constu(ADDRESS_BITS);
        address.op(gimli::DW_OP_and);
        CallFrameInstruction::ValExpression(link, address)
    };
    let mut common = at_entry(machine);
    common.add_instruction(stripped(None));
    let translate = |step, signing: &mut Signing| match step {
        Unwind::ReturnSigned(_) => None,
        Unwind::Saved(register, offset) if register == link.0 => Some(stripped(Some(offset))),
        _ => instruction(step, signing),
    };
    let mut section = DebugFrame(Section { alignment: 8, ..Section::new(SectionName::DebugFrames) });
    entries(common, image, translate).write_debug_frame(&mut section)?;
    Ok(Some(section.0))
}

fn entries(
    common: CommonInformationEntry,
    image: &Image,
    translate: impl Fn(Unwind, &mut Signing) -> Option<CallFrameInstruction>,
) -> FrameTable {
    let mut table = FrameTable::default();
    let common = table.add_cie(common);
    for function in image.functions() {
        let mut entry = FrameDescriptionEntry::new(text_address(function.start), function.size());
        let mut signing = Signing::default();
        for &(offset, step) in function.code.unwind.iter().filter(|(offset, _)| *offset < function.size()) {
            translate(step, &mut signing).into_iter().for_each(|it| entry.add_instruction(offset, it));
        }
        table.add_fde(common, entry);
    }
    table
}

/// The frame just after a call: nothing is on the stack but perhaps the return address.
fn at_entry(machine: &Machine) -> CommonInformationEntry {
    let encoding = Encoding { address_size: 8, format: Format::Dwarf32, version: 1 };
    let mut entry = CommonInformationEntry::new(encoding, machine.instruction_alignment, -8, machine.return_address);
    entry.add_instruction(CallFrameInstruction::Cfa(machine.stack_pointer, machine.pushed_by_call));
    if machine.pushed_by_call > 0 {
        entry.add_instruction(CallFrameInstruction::Offset(machine.return_address, -machine.pushed_by_call));
    }
    entry
}

/// Whether the return address is signed. The tables can only say that this changes.
#[derive(Default)]
struct Signing {
    now: bool,
    remembered: bool,
}

fn instruction(step: Unwind, signing: &mut Signing) -> Option<CallFrameInstruction> {
    Some(match step {
        Unwind::FrameAddress(register, offset) => CallFrameInstruction::Cfa(Register(register), offset),
        Unwind::Saved(register, offset) => CallFrameInstruction::Offset(Register(register), offset),
        Unwind::Restored(register) => CallFrameInstruction::Restore(Register(register)),
        Unwind::ReturnSigned(is_signed) if std::mem::replace(&mut signing.now, is_signed) == is_signed => return None,
        Unwind::ReturnSigned(_) => CallFrameInstruction::NegateRaState,
        Unwind::RememberState => {
            signing.remembered = signing.now;
            CallFrameInstruction::RememberState
        }
        Unwind::RestoreState => {
            signing.now = signing.remembered;
            CallFrameInstruction::RestoreState
        }
    })
}

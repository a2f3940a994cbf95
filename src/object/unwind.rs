//! `.eh_frame`: how to find the caller from any instruction.

use gimli::write::{CallFrameInstruction, CommonInformationEntry, EhFrame, FrameDescriptionEntry, FrameTable, Result};
use gimli::{Encoding, Format, Register};

use super::image::Image;
use super::machine::Machine;
use super::section::{Section, SectionName, text_address};
use crate::code::Unwind;

pub fn table(machine: &Machine, image: &Image) -> Result<Section> {
    let mut table = FrameTable::default();
    let common = table.add_cie(at_entry(machine));
    for function in image.functions() {
        let mut entry = FrameDescriptionEntry::new(text_address(function.start), function.size());
        let mut signing = Signing::default();
        for &(offset, step) in function.code.unwind.iter().filter(|(offset, _)| *offset < function.size()) {
            instruction(step, &mut signing).into_iter().for_each(|it| entry.add_instruction(offset, it));
        }
        table.add_fde(common, entry);
    }
    let mut section = EhFrame(Section { alignment: 8, ..Section::new(SectionName::Unwind) });
    table.write_eh_frame(&mut section)?;
    Ok(section.0)
}

/// The frame just after a call: nothing is on the stack but perhaps the return address.
fn at_entry(machine: &Machine) -> CommonInformationEntry {
    let encoding = Encoding { address_size: 8, format: Format::Dwarf32, version: 1 };
    let mut entry = CommonInformationEntry::new(encoding, machine.instruction_alignment, -8, machine.return_address);
    entry.fde_address_encoding = gimli::DW_EH_PE_pcrel | gimli::DW_EH_PE_sdata4;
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

//! The description that an artifact carries of itself, and that `l1c inspect` shows.

use std::fmt::{self, Write};

use ::object::read::archive::ArchiveFile;
use ::object::{Object, ObjectSection};

use super::program::Program;
use super::provenance::Derivation;
use crate::interface::{Clock, Field, Interface, Member, Shape, StreamKind, TimeUnit};
use crate::l0::{self, Home};
use crate::object::ABOUT_SECTION;

pub fn describe(program: &Program, derivation: &Derivation) -> String {
    let mut text = String::new();
    let _ = write(&mut text, program, derivation);
    text
}

/// The descriptions in an ELF file or an archive. A linker puts those of several programs one after another.
pub fn find(artifact: &[u8]) -> Option<String> {
    let in_elf = |bytes| ::object::File::parse(bytes).ok()?.section_by_name(ABOUT_SECTION)?.data().ok();
    let sections: Vec<&[u8]> = match ArchiveFile::parse(artifact) {
        Ok(archive) => {
            archive.members().map_while(|member| member.ok()?.data(artifact).ok()).filter_map(in_elf).collect()
        }
        Err(_) => vec![in_elf(artifact)?],
    };
    let text = String::from_utf8_lossy(&sections.concat()).replace(|c: char| c.is_control() && c != '\n', "");
    (!text.is_empty()).then(|| format!("{}\n", text.trim_end()))
}

fn write(text: &mut String, program: &Program, derivation: &Derivation) -> fmt::Result {
    let Program { unit: l0::Unit { interface, cores }, provenance, .. } = program;
    let facts = [
        ("source", &provenance.path),
        ("source hash", &provenance.hash),
        ("derivation key", &derivation.key),
        ("compiler", &derivation.compiler),
        ("options", &derivation.options),
    ];
    for (name, value) in facts {
        writeln!(text, "{name:16}{}", value.escape_debug())?;
    }
    text.push('\n');

    let start = text.len();
    write_interface(text, interface)?;
    if text.len() > start {
        text.push('\n');
    }
    for (outside, core) in interface.cores.iter().zip(cores) {
        let steps = match outside.clock {
            Clock::Steps(steps) => steps.to_string(),
            _ => {
                let streams = outside.clock.streams().map(|merged| &*interface.streams[merged.stream].declaration.name);
                let order = outside.order.as_ref().map(|order| format!(" by {}", order.field)).unwrap_or_default();
                format!("per {}{order}", Vec::from_iter(streams).join(", "))
            }
        };
        writeln!(text, "core {} (steps: {steps}): {} bytes of state", outside.declaration.name, outside.size)?;
        text.push_str("    offset       size  region\n");
        for region in &core.regions {
            let (name, size) = (&region.name, region.size);
            match region.home {
                Home::State(offset) => writeln!(text, "{offset:10} {size:10}  {name}")?,
                Home::Data(_) => writeln!(text, "  constant {size:10}  {name}")?,
                Home::Frame(_) | Home::Stream(_) | Home::Io => {}
            }
        }
        text.push('\n');
    }
    Ok(())
}

/// A timer's period, in the largest unit that is exact.
fn every(nanoseconds: u64) -> String {
    let size = |unit: TimeUnit| unit.nanoseconds().unsigned_abs();
    let exact = TimeUnit::ALL.into_iter().find(|&unit| nanoseconds.is_multiple_of(size(unit)));
    let unit = exact.unwrap_or(TimeUnit::Nanoseconds);
    format!(" every {}{}", nanoseconds / size(unit), unit.name())
}

fn write_interface(text: &mut String, interface: &Interface) -> fmt::Result {
    let field = |field: &Field| {
        let header = field.header.as_ref().map(|header| format!(" {header:?}")).unwrap_or_default();
        let unit = field.unit.map(|unit| format!(" in {}", unit.name())).unwrap_or_default();
        format!("{}{header}: {}{unit}", field.declaration.name, interface.spell(&field.shape))
    };
    let fields = |fields: &[Field]| Vec::from_iter(fields.iter().map(field)).join(", ");
    for of in &interface.enums {
        let member = |member: &Member| format!("{} = {}", member.name, of.scalar.to_integer(member.number));
        let members = Vec::from_iter(of.members.iter().map(member)).join(", ");
        writeln!(text, "enum {}: {} {{ {members} }}", of.declaration.name, of.scalar)?;
    }
    for shape in interface.shown_types() {
        if let &Shape::Struct(id) = shape {
            writeln!(text, "struct {} {{ {} }}", interface.spell(shape), fields(&interface.structs[id].fields))?;
        }
    }
    for param in &interface.params {
        writeln!(text, "param {}", field(&param.field))?;
    }
    let clocks = || interface.cores.iter().flat_map(|core| core.clock.streams());
    for (id, stream) in interface.streams.iter_enumerated() {
        let keyword = match stream.kind {
            StreamKind::Input | StreamKind::Timer => "input",
            StreamKind::Output => "output",
            StreamKind::Channel => "channel",
        };
        let period = clocks().find_map(|merged| merged.period.filter(|_| merged.stream == id));
        let (fields, every) = (fields(&stream.fields), period.map(every).unwrap_or_default());
        writeln!(text, "{keyword} {}({fields}){every}, of size {}", stream.declaration.name, stream.size)?;
    }
    for function in &interface.externs {
        let parameters = function.parameters.iter().map(|scalar| scalar.name()).collect::<Vec<_>>().join(", ");
        let result = function.result.map(|scalar| format!(" -> {scalar}")).unwrap_or_default();
        writeln!(text, "extern fn {}({parameters}){result}", function.declaration.name)?;
    }
    Ok(())
}

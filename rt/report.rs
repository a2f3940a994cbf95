//! What is printed from the cores' final states: a closed program's report, `--state` and profiles.

use alloc::format;
use alloc::string::ToString;
use alloc::vec::Vec;

use crate::console::{Problem, printable};
use crate::descriptor::{BuiltInOutput, Counters, Field, Program, Shape};
use crate::instance::{Finished, Instance};
use crate::sys::{self, File, STDERR, STDOUT};
use crate::value::{show, show_items};
use crate::writer::Writer;

pub fn closed_program(program: &'static Program, cores: &[Finished]) -> Result<(), sys::Error> {
    let mut writer = Writer::new(STDOUT);
    let out = &mut |text: &str| writer.write(text);
    out("Execution complete.\n")?;
    for Finished { instance, .. } in cores {
        let Instance { core, .. } = instance;
        if cores.len() > 1 {
            out(&format!("core {}:\n", core.name))?;
        }
        out(&format!("  step_counter[0] = {}\n", instance.steps()))?;
        if let Some(output) = &core.output {
            out(&format!("  output[0] = {}\n", instance.word(output.count)))?;
        }
        for (actor, first) in core.actors.iter().filter_map(|actor| Some((actor, actor.fields.first()?))) {
            out(&format!("  {}_state[0] = ", actor.name))?;
            show(program, first_part(program, first), &instance.state()[first.offset..], out)?;
            out("\n")?;
        }
        for (actor, queue) in core.actors.iter().flat_map(|actor| actor.queues.iter().map(move |queue| (actor, queue)))
        {
            let message = queue.message.to_ascii_lowercase();
            out(&format!("  {}_{message}_queue[0] = {}\n", actor.name, instance.word(queue.count)))?;
        }
        if let Some(BuiltInOutput { count, values, item, stride }) = &core.output {
            out("  output values: ")?;
            show_items(
                program,
                item,
                &instance.state()[*values..][..instance.word(*count) as usize * stride],
                *stride,
                out,
            )?;
            out("\n")?;
        }
    }
    writer.flush()
}

/// The type of the scalar, text or optional with which a field begins.
fn first_part<'a>(program: &'a Program, field: &'a Field) -> &'a Shape {
    let mut shape = &field.shape;
    loop {
        shape = match shape {
            Shape::Array { item, .. } => item,
            &Shape::Struct(index) => &program.structs[index].fields[0].shape,
            _ => return shape,
        };
    }
}

pub fn state(program: &'static Program, cores: &[Finished]) -> Result<(), sys::Error> {
    let mut writer = Writer::new(STDERR);
    let out = &mut |text: &str| writer.write(text);
    for Finished { instance, has_state, .. } in cores {
        if !has_state {
            out(&format!("note: core {} has no final state to show\n", instance.core.name))?;
            continue;
        }
        for actor in &instance.core.actors {
            for field in &actor.fields {
                out(&format!("{}.{} = ", actor.name, field.name))?;
                show(program, &field.shape, &instance.state()[field.offset..], out)?;
                out("\n")?;
            }
        }
    }
    writer.flush()
}

/// Appends the counts of instrumented cores to the profile. One write for each keeps concurrent runs apart.
pub fn profile(cores: &[Finished]) {
    cores.iter().filter(|core| core.has_state).for_each(|core| profile_of(&core.instance));
}

pub fn profile_of(instance: &Instance) {
    let Some(Counters { offset, count, legend }) = &instance.core.counters else { return };
    let counts = Vec::from_iter((0..*count).map(|index| instance.word(offset + 8 * index).to_string()));
    let entry = format!("{legend}\n{}\n", counts.join(" "));
    let path = sys::environment(c"L1_PROFILE").unwrap_or_else(|| b"default.l1prof".into());
    if let Err(error) = File::append(&path).and_then(|file| file.write_all(entry.as_bytes())) {
        Problem::io("write", &printable(&path), error).report();
    }
}

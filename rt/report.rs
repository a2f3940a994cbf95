//! What is printed from the cores' final states: a closed program's report, `--state` and profiles.

use alloc::format;
use alloc::string::String;

use crate::console::{Problem, printable};
use crate::descriptor::{Counters, Field, Program};
use crate::instance::Instance;
use crate::memory;
use crate::run::Finished;
use crate::stream::Writer;
use crate::sys::{self, File, STDERR, STDOUT};
use crate::value::Type;

pub fn closed_program(program: &'static Program, cores: &[Finished]) -> Result<(), sys::Error> {
    let mut out = Writer::new(STDOUT);
    out.write(b"Execution complete.\n")?;
    for Finished { instance, .. } in cores {
        if cores.len() > 1 {
            out.write(format!("core {}:\n", instance.core.name).as_bytes())?;
        }
        out.write(counts(program, instance).as_bytes())?;
        if let Some(output) = &instance.core.output {
            out.write(b"  output values: ")?;
            let count = instance.word(output.count) as usize;
            values(&mut out, Type::of(&output.first, program), &[count], &mut at(instance, &output.first))?;
            out.write(b"\n")?;
        }
    }
    out.flush()
}

fn counts(program: &'static Program, instance: &Instance) -> String {
    let mut lines = format!("  step_counter[0] = {}\n", instance.steps());
    if let Some(output) = &instance.core.output {
        lines += &format!("  output[0] = {}\n", instance.word(output.count));
    }
    for actor in &instance.core.actors {
        if let Some(first) = actor.fields.first() {
            let value = Type::of(first, program).show(memory::load(instance.state(), first.offset, first.scalar));
            lines += &format!("  {}_state[0] = {value}\n", actor.name);
        }
    }
    for actor in &instance.core.actors {
        for queue in &actor.queues {
            let message = queue.message.to_ascii_lowercase();
            lines += &format!("  {}_{message}_queue[0] = {}\n", actor.name, instance.word(queue.count));
        }
    }
    lines
}

pub fn state(program: &'static Program, cores: &[Finished]) -> Result<(), sys::Error> {
    let mut out = Writer::new(STDERR);
    for Finished { instance, has_state } in cores {
        if !has_state {
            out.write(format!("note: core {} has no final state to show\n", instance.core.name).as_bytes())?;
            continue;
        }
        for actor in &instance.core.actors {
            for field in &actor.fields {
                out.write(format!("{}.{} = ", actor.name, field.name).as_bytes())?;
                values(&mut out, Type::of(field, program), &field.lengths, &mut at(instance, field))?;
                out.write(b"\n")?;
            }
        }
    }
    out.flush()
}

/// The state, from a field on.
fn at<'a>(instance: &'a Instance, field: &Field) -> &'a [u8] {
    &instance.state()[field.offset..]
}

/// Prints the scalar or the nested array at the start of `bytes`, and moves past it.
fn values(out: &mut Writer, element: Type, lengths: &[usize], bytes: &mut &[u8]) -> Result<(), sys::Error> {
    let Some((&length, inner)) = lengths.split_first() else {
        let bits = memory::load(bytes, 0, element.scalar);
        *bytes = &bytes[element.scalar.size()..];
        return out.fill(element.room(), |room| element.print(bits, room));
    };
    out.write(b"[")?;
    for index in 0..length {
        out.write(if index == 0 { b"" } else { b", " })?;
        values(out, element, inner, bytes)?;
    }
    out.write(b"]")
}

/// Appends the counts of instrumented cores to the profile. One write for each keeps concurrent runs apart.
pub fn profile(cores: &[Finished]) {
    for Finished { instance, .. } in cores.iter().filter(|core| core.has_state) {
        let Some(Counters { offset, count, legend }) = &instance.core.counters else { continue };
        let mut entry = format!("{legend}\n");
        for index in 0..*count {
            entry += &format!("{}{}", if index == 0 { "" } else { " " }, instance.word(offset + 8 * index));
        }
        entry += "\n";
        let path = sys::environment(c"L1_PROFILE").unwrap_or_else(|| b"default.l1prof".into());
        if let Err(error) = File::append(&path).and_then(|file| file.write_all(entry.as_bytes())) {
            return Problem::io("write", &printable(&path), error).report();
        }
    }
}

//! Programs of structs, methods, generics, optionals, text, time and `match`, each with a model of what it does.
//!
//! The interpreter runs what the emitter gave, so it cannot see a wrong lowering. Here each piece of a program is
//! written twice at once: as text, and as a closure that does what the manual says. The closures share nothing with the
//! compiler but the arithmetic of scalars.

mod actors;
mod calls;
mod choices;
mod code;
mod expressions;
mod items;
mod literals;
mod operators;
mod places;
mod program;
mod statements;
mod types;
mod writer;

use l1c::interface::Interface;
use program::Program;
use writer::Writer;

use super::expectation::{Example, Expectation};
use super::isolate::Finding;
use super::session::records_run;
use super::trace::first_difference;

pub const DISAGREES: &str = "a result that the model does not give";

pub struct Model {
    pub source: String,
    /// How many pieces could be cut. They are numbered from 1.
    pub pieces: u32,
    program: Program,
}

impl Model {
    /// The program for a seed, without some of its pieces. The compiler turns away the cuts that break it.
    pub fn new(seed: u64, cuts: &[u32]) -> Model {
        let mut writer = Writer::new(seed, cuts);
        let (text, program) = writer.program();
        let used = expressions::LIBRARY.into_iter().filter(|(call, _)| text.contains(call));
        let library: String = used.map(|(_, function)| function).collect();
        Model { source: indented(&(text + &library)), pieces: writer.pieces, program }
    }

    /// Compares what the compiler's code is expected to do with what the model does.
    pub fn check(&self, interface: &Interface, expectation: &Expectation) -> Result<(), Finding> {
        self.compare(interface, &expectation.plain, false)?;
        // Where steps are ordered, the language does not say what skipping one does.
        if self.program.is_ordered { Ok(()) } else { self.compare(interface, &expectation.recovered, true) }
    }

    fn compare(&self, interface: &Interface, (inputs, found): &Example, recovers: bool) -> Result<(), Finding> {
        let (program, core) = (&self.program, &interface.cores[0]);
        let last = records_run(&found.faults.iter().map(|&(_, record)| record).collect::<Vec<_>>());
        let expected = program.run(&found.params, inputs, last, recovers);
        let faults = found.faults.iter().map(|(report, _)| (report.kind, report.step));
        let outputs = core.writes.iter().zip(&found.outputs).filter_map(|(written, bytes)| {
            let name = &interface.streams[written.stream].declaration.name;
            let (output, records) = program.outputs.iter().zip(&expected.outputs).find(|it| it.0.name == *name)?;
            let read = bytes.chunks(output.ty.size()).map(|record| output.ty.read(record, true));
            first_difference(name, records.iter().cloned().map(Some), read)
        });
        let states =
            program.actors.iter().zip(&expected.states).zip(&core.actors).filter_map(|((actor, state), own)| {
                let read = actor.state.ty.read(&found.state.as_ref()?[own.offset as usize..], false);
                first_difference(
                    &actor.state.name,
                    state.clone().into_parts(),
                    read.map_or(Vec::new(), |it| it.into_parts()),
                )
            });
        let mut differences =
            first_difference("fault", expected.faults.clone(), faults).into_iter().chain(outputs).chain(states);
        differences.next().map_or(Ok(()), |difference| Err(Finding::new(DISAGREES, difference)))
    }
}

fn indented(text: &str) -> String {
    let mut depth = 0;
    let indent = |line: &str| {
        depth -= usize::from(line.starts_with('}'));
        let margin = "    ".repeat(depth);
        depth += usize::from(line.ends_with('{'));
        format!("{margin}{line}\n")
    };
    text.lines().map(indent).collect()
}

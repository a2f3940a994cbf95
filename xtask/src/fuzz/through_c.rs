//! Programs as C: a batch of them is compiled for one platform into one server, and compared with the interpreter.

use fastrand::Rng;
use l1c::driver::guarded;
use l1c::interface::{Entry, Extern, Interface, Status};
use l1c::l0::interpret::Io;
use l1c::l0::{Role, Unit};
use l1c::target::{Cpu, OptLevel};
use l1c::{c, header, opt};

use super::chain::{adapted, flags, optimise};
use super::differential::{Case, Tally, interpret_emitted};
use super::isolate::Finding;
use super::session::{Instance, answer, feeds};
use super::trace::Calls;
use crate::Outcome;
use crate::portable::{Client, Cursor, Platform, Server};

/// How many of a case's inputs to try. Each is interpreted.
const INPUTS: usize = 2;

struct Served {
    emitted: Unit,
    built: Unit,
    options: opt::Options,
    number: usize,
}

/// Gives the findings, each with its seed.
pub fn check(cases: &[Case], platform: &'static Platform, tally: &mut Tally) -> Outcome<Vec<(u64, Finding)>> {
    let mut server = Server::new(platform)?;
    let programs: Vec<_> = cases.iter().map(|case| add(case, &mut server)).collect();
    server.link()?;
    let findings = cases.iter().zip(programs).filter_map(|(case, program)| {
        let Finding { kind, detail } = program.and_then(|program| compare(case, &program, &server, tally)).err()?;
        let detail = format!("{detail}\non {} with {}", platform.name, flags(options(case.seed)));
        Some((case.seed, Finding { kind, detail }))
    });
    Ok(findings.collect())
}

fn options(seed: u64) -> opt::Options {
    let mut rng = Rng::with_seed(seed.rotate_left(16));
    let level = [OptLevel::O0, OptLevel::Os, OptLevel::O2, OptLevel::O2][rng.usize(..4)];
    opt::Options { level, cpu: Cpu::Portable, recoverable: rng.u32(..3) == 0, ..opt::Options::default() }
}

fn add(case: &Case, server: &mut Server) -> Result<Served, Finding> {
    let (emitted, options) = (case.unit()?, options(case.seed));
    let mut built = adapted(&emitted, options)?;
    optimise(&mut built, options, &mut |_, _, _| {})?;
    let number = server.add(&built.interface, options.recoverable, |prefix| {
        let header = header::Options { prefix, source_name: "fuzz.l1", recoverable: options.recoverable };
        let options = c::Options { header, source_path: None, has_tables: false };
        Ok(guarded(|| Ok(c::write(&built, &options)))??)
    });
    Ok(Served { number: number.map_err(|why| Finding::new("the C does not compile", why))?, emitted, built, options })
}

fn compare(case: &Case, program: &Served, server: &Server, tally: &mut Tally) -> Result<(), Finding> {
    let Served { emitted, built, options, number } = program;
    let client = &mut Client::start(&server.command(*number)).map_err(|why| Finding::new("no server", why))?;
    for expectation in case.expect(emitted, 0..INPUTS, |index, session| interpret_emitted(emitted, index, session))? {
        let (interface, index) = (&built.interface, expectation.index);
        let state = vec![0xA5; interface.cores[index].size as usize];
        let mut remote = Remote { client, interface, index, state, calls: Calls::default() };
        expectation.check(built, *options, Cpu::Portable, |session| session.run(&mut remote))?;
        tally.faults += expectation.recovered.1.faults.len() as u64;
        tally.steps += expectation.steps;
    }
    tally.programs += 1;
    Ok(())
}

struct Remote<'a> {
    client: &'a mut Client,
    interface: &'a Interface,
    index: usize,
    state: Vec<u8>,
    calls: Calls,
}

impl Instance for Remote<'_> {
    fn perform(&mut self, role: Role) -> Result<(), String> {
        let mut io = Io::new(&self.interface.cores[self.index], &[]);
        io.outputs.iter_mut().for_each(|sink| sink.room = 0);
        self.advance(role, &mut io).map(drop)
    }

    fn advance(&mut self, role: Role, io: &mut Io) -> Result<Status, String> {
        let entry = match role {
            Role::Init => Entry::Init,
            Role::Run => Entry::Run,
            Role::Finish => Entry::Finish,
            _ => Entry::Recover,
        };
        let (interface, core) = (self.interface, &self.interface.cores[self.index]);
        let sizes: Vec<_> = core.writes.iter().map(|written| interface.streams[written.stream].size as usize).collect();
        let mut written = vec![Vec::new(); sizes.len()];
        let rooms: Vec<_> = io.outputs.iter().zip(&sizes).map(|(sink, size)| sink.room as usize * size).collect();
        let inputs =
            feeds(core, io).into_iter().map(|(records, ended)| Cursor::Input { records, ended: ended == Some(true) });
        let outputs = written.iter_mut().zip(rooms).map(|(records, room)| Cursor::Output { records, room });
        let mut cursors: Vec<_> = inputs.chain(outputs).collect();
        let status = self.client.call((self.index, entry), &mut self.state, &mut cursors, |id, arguments| {
            let function: &Extern = &interface.externs[id];
            answer(&mut self.calls, function, arguments)
        });
        for ((sink, records), size) in io.outputs.iter_mut().zip(written).zip(sizes) {
            sink.room -= (records.len() / size) as u32;
            sink.records.extend(records);
        }
        let status = status.map_err(|why| why.to_string())?;
        [Status::Done, Status::Full, Status::Fault].get(status as usize).copied().ok_or("it returned no status".into())
    }

    fn state(&mut self) -> &mut [u8] {
        &mut self.state
    }

    fn calls(&self) -> Calls {
        self.calls
    }
}

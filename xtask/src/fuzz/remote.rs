//! Sessions with a core that a server runs.
//!
//! Waiting for each call would take longer than all else. But builds that agree get the same calls, so a session is
//! rehearsed on native code, and all its commands are sent at once. It goes call by call only if that fails.

use l1c::interface::{self, Entry, Extern, Interface, Status};
use l1c::l0::Role;
use l1c::l0::interpret::Io;
use l1c::scalar::Bits;
use l1c::target::Architecture;

use super::isolate::Finding;
use super::native::Native;
use super::registers;
use super::session::{Instance, Session, answer, feeds, status_of};
use super::trace::{Calls, Trace};
use crate::remote::{Client, Commands, Cursor, Return};

/// The roles of the API's functions, in the order of [`Entry::ALL`].
pub const ROLES: [Role; 4] = [Role::Init, Role::Run, Role::Finish, Role::Recover];

/// A server that is started when it is needed, and again after any failure.
pub struct Server {
    command: String,
    /// The ABI in whose registers it passes the calls of `extern fn`s on. Without one it passes their values.
    abi: Option<Architecture>,
    client: Option<Client>,
}

impl Server {
    pub fn new(command: String, abi: Option<Architecture>) -> Server {
        Server { command, abi, client: None }
    }

    /// Runs a session on the core that `choose` picks. `reference` is another build of that core.
    pub fn run(
        &mut self,
        session: Session,
        choose: &dyn Fn(&mut Commands),
        reference: Native,
    ) -> Result<Trace, Finding> {
        let mut rehearsal =
            Rehearsal { caller: Caller::new(session, self.abi), reference, commands: Commands::default() };
        choose(&mut rehearsal.commands);
        let expected = session.run(&mut rehearsal).is_ok().then_some(rehearsal.commands);
        self.attempt(session, choose, expected).or_else(|_| self.attempt(session, choose, None))
    }

    fn attempt(
        &mut self,
        session: Session,
        choose: &dyn Fn(&mut Commands),
        expected: Option<Commands>,
    ) -> Result<Trace, Finding> {
        let client = self.client.take().map_or_else(|| Client::start(&self.command), Ok);
        let mut client = client.map_err(|why| Finding::new("no server", why))?;
        expected.into_iter().for_each(|commands| client.send_ahead(commands));
        choose(&mut client.commands);
        let caller = Caller::new(session, self.abi);
        let trace =
            session.run(&mut Remote { caller, client: &mut client, state: Vec::new(), calls: Calls::default() })?;
        self.client = (!client.is_ahead()).then_some(client);
        Ok(trace)
    }
}

/// Puts the calls of one instance into commands.
struct Caller<'a> {
    interface: &'a Interface,
    core: &'a interface::Core,
    abi: Option<Architecture>,
    calls: u32,
}

impl<'a> Caller<'a> {
    fn new(Session { interface, core, .. }: Session<'a>, abi: Option<Architecture>) -> Caller<'a> {
        Caller { interface, core, abi, calls: 0 }
    }

    fn record_sizes(&self) -> impl Iterator<Item = usize> {
        self.core.writes.iter().map(|written| self.interface.streams[written.stream].size as usize)
    }

    /// For a function that takes no `io`.
    fn no_buffers(&self) -> Io<'static> {
        let mut io = Io::new(self.core, &[]);
        io.outputs.iter_mut().for_each(|sink| sink.room = 0);
        io
    }

    fn call<'r>(&mut self, role: Role, state: &[u8], io: &mut Io<'r>, commands: &mut Commands) -> Vec<Cursor<'r>> {
        let input = |(records, ended): (&mut &'r [u8], _)| Cursor::Input { records, has_ended: ended == Some(true) };
        let mut cursors: Vec<_> = feeds(self.core, io).into_iter().map(input).collect();
        let rooms = io.outputs.iter().zip(self.record_sizes()).map(|(sink, size)| sink.room as usize * size);
        cursors.extend(rooms.map(|room| Cursor::Output { room }));
        // The host writes the params once, after `init`.
        let size = self.interface.footprint_of_fields(self.interface.params.iter().map(|param| &param.field)).size;
        let params = if self.calls == 1 { &state[self.core.params as usize..][..size as usize] } else { &[] };
        let entry = Entry::ALL[ROLES.iter().position(|&known| known == role).expect("it is of the API")];
        commands.call(entry, (self.core.params, params), &cursors);
        self.calls += 1;
        cursors
    }

    fn encode(&self, function: &Extern, result: Bits) -> u64 {
        self.abi.zip(function.result).map_or(result, |(abi, scalar)| registers::holding(abi, scalar, result))
    }
}

/// Native code, and the commands that would have made a server do the same.
struct Rehearsal<'a> {
    caller: Caller<'a>,
    reference: Native<'a>,
    commands: Commands,
}

impl Rehearsal<'_> {
    fn note_answers(&mut self) {
        for (id, result) in self.reference.extern_results() {
            self.commands.answer(self.caller.encode(&self.caller.interface.externs[id], result));
        }
    }
}

impl Instance for Rehearsal<'_> {
    fn perform(&mut self, role: Role) -> Result<(), String> {
        self.caller.call(role, self.reference.state(), &mut self.caller.no_buffers(), &mut self.commands);
        self.reference.perform(role).inspect(|()| self.note_answers())
    }

    fn advance(&mut self, role: Role, io: &mut Io) -> Result<Status, String> {
        self.caller.call(role, self.reference.state(), io, &mut self.commands);
        self.reference.advance(role, io).inspect(|_| self.note_answers())
    }

    fn state(&mut self) -> &mut [u8] {
        self.reference.state()
    }

    fn calls(&self) -> Calls {
        self.reference.calls()
    }
}

struct Remote<'a> {
    caller: Caller<'a>,
    client: &'a mut Client,
    /// As the server last showed it, which it does whenever a session looks.
    state: Vec<u8>,
    calls: Calls,
}

impl Instance for Remote<'_> {
    fn perform(&mut self, role: Role) -> Result<(), String> {
        self.advance(role, &mut self.caller.no_buffers()).map(drop)
    }

    fn advance(&mut self, role: Role, io: &mut Io) -> Result<Status, String> {
        let cursors = self.caller.call(role, &self.state, io, &mut self.client.commands);
        let returned = self.client.wait(&cursors, |id, passed| {
            let function = &self.caller.interface.externs[id];
            let arguments =
                self.caller.abi.map_or_else(|| passed.to_vec(), |abi| registers::arguments(abi, function, passed));
            self.caller.encode(function, answer(&mut self.calls, function, &arguments))
        });
        let Return { status, read, written, state } = returned.map_err(|why| why.to_string())?;
        for ((records, _), read) in feeds(self.caller.core, io).into_iter().zip(read) {
            *records = &records[read..];
        }
        for ((sink, records), size) in io.outputs.iter_mut().zip(written).zip(self.caller.record_sizes()) {
            sink.room -= (records.len() / size) as u32;
            sink.records.extend(records);
        }
        state.into_iter().for_each(|state| self.state = state);
        status_of(status)
    }

    fn state(&mut self) -> &mut [u8] {
        &mut self.state
    }

    fn calls(&self) -> Calls {
        self.calls
    }
}

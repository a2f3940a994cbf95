//! One run of a core through the C API, cut into ragged calls.

use std::hash::{DefaultHasher, Hash, Hasher};

use fastrand::Rng;
use l1c::interface::{self, Extern, ExternId, Interface, Order, Status, Written};
use l1c::l0::Role;
use l1c::l0::interpret::{FaultReport, Feed, Host, Io, Machine};
use l1c::scalar::{Bits, Scalar};

use super::generate;
use super::isolate::Finding;
use super::trace::{Calls, Number, Trace};

/// A run drops the rest of its input after this many faults, each of which costs a call.
const MAX_FAULTS: usize = 40;

/// The interpreter, or machine code.
pub trait Instance {
    /// `init` or `recover`.
    fn perform(&mut self, role: Role) -> Result<(), String>;
    /// `run` or `finish`.
    fn advance(&mut self, role: Role, io: &mut Io) -> Result<Status, String>;
    fn state(&mut self) -> &mut [u8];
    fn calls(&self) -> Calls;
}

/// What a function of the API means by the number that it returns.
pub fn status_of(number: u64) -> Result<Status, String> {
    let status = [Status::Done, Status::Full, Status::Fault].get(number as usize).copied();
    status.ok_or_else(|| "it returned no status".into())
}

/// Notes a call of an `extern fn`, and makes up a small result from its arguments.
pub fn answer(calls: &mut Calls, function: &Extern, arguments: &[Bits]) -> Bits {
    let mut hasher = DefaultHasher::new();
    function.declaration.name.hash(&mut hasher);
    function
        .parameters
        .iter()
        .zip(arguments)
        .for_each(|(&scalar, &bits)| Number::new(scalar, bits).1.hash(&mut hasher));
    *calls = Calls { count: calls.count + 1, digest: calls.digest.wrapping_mul(31) ^ hasher.finish() };
    let least = if function.result.is_some_and(Scalar::is_signed) { -100 } else { 0 };
    let number = (hasher.finish() % 200).wrapping_add_signed(least);
    function.result.map_or(0, |scalar| l1c::scalar::convert(Scalar::I64, scalar, number))
}

/// The interpreter's side of the `extern fn`s.
pub struct Foreign<'a>(pub &'a Interface, pub Calls);

impl Host for Foreign<'_> {
    fn call(&mut self, function: ExternId, arguments: &[Bits]) -> Option<Bits> {
        Some(answer(&mut self.1, &self.0.externs[function], arguments))
    }
}

impl Instance for Machine<'_, Foreign<'_>> {
    fn perform(&mut self, role: Role) -> Result<(), String> {
        if role == Role::Init { self.init() } else { self.recover() }.map_err(|defect| defect.0)
    }

    fn advance(&mut self, role: Role, io: &mut Io) -> Result<Status, String> {
        if role == Role::Run { self.run(io) } else { self.finish(io) }.map_err(|defect| defect.0)
    }

    fn state(&mut self) -> &mut [u8] {
        self.state_mut()
    }

    fn calls(&self) -> Calls {
        self.host.1
    }
}

#[derive(Clone, Copy)]
pub struct Session<'a> {
    pub interface: &'a Interface,
    pub core: &'a interface::Core,
    /// The records of each input.
    pub inputs: &'a [Vec<u8>],
    /// Decides the params.
    pub seed: u64,
    /// Decides how the run is cut into calls.
    pub cuts: u64,
    /// Whether to skip each record that faults and go on.
    pub recovers: bool,
}

/// The records of each input in a call, and for those of a merge whether it has ended.
pub fn feeds<'i, 'a>(core: &interface::Core, io: &'i mut Io<'a>) -> Vec<(&'i mut &'a [u8], Option<bool>)> {
    let merged = io.merged.iter_mut().map(|feed| (&mut feed.records, Some(feed.has_ended)));
    core.input().map(|_| (&mut io.input, None)).into_iter().chain(merged).collect()
}

/// How many records a run of one input gets to, in which those with these numbers fault.
pub fn records_run(faulting: &[usize]) -> usize {
    faulting.get(MAX_FAULTS - 1).map_or(usize::MAX, |last| last + 1)
}

/// What is left of an input, and the size of its records.
type Rest<'a> = (&'a [u8], usize);

impl<'a> Session<'a> {
    pub fn run(&self, instance: &mut dyn Instance) -> Result<Trace, Finding> {
        self.trace(instance).map_err(|detail| Finding::new("a broken rule", detail))
    }

    fn trace(&self, instance: &mut dyn Instance) -> Result<Trace, String> {
        let (mut rng, mut trace, mut io) = (Rng::with_seed(self.cuts), Trace::default(), Io::new(self.core, &[]));
        instance.perform(Role::Init)?;
        let size = self.interface.footprint_of_fields(self.interface.params.iter().map(|param| &param.field)).size;
        let params = &mut instance.state()[self.core.params as usize..][..size as usize];
        generate::params(self.seed, self.interface, params);
        trace.params = params.to_vec();
        let sizes = self.core.inputs().map(|stream| self.interface.streams[stream].size as usize);
        let mut rests: Vec<Rest> = self.inputs.iter().map(Vec::as_slice).zip(sizes).collect();
        let (mut taken, mut role) = (0, Role::Run);
        loop {
            let offered = self.offer(&mut rng, &rests, &mut io);
            let status = instance.advance(role, &mut io)?;
            for (((rest, size), offered), (left, _)) in rests.iter_mut().zip(offered).zip(feeds(self.core, &mut io)) {
                (*rest, taken) = (&rest[offered - left.len()..], taken + (offered - left.len()) / *size);
            }
            self.check_status(role, status, &mut io)?;
            let is_used_up = rests.iter().all(|(rest, _)| rest.is_empty());
            match status {
                Status::Done if role == Role::Finish => break,
                Status::Done if is_used_up => role = Role::Finish,
                Status::Done | Status::Full => {}
                Status::Fault => {
                    trace.faults.push((FaultReport::in_state(instance.state()).ok_or("a fault has no kind")?, taken));
                    if !self.recovers || role == Role::Finish || is_used_up {
                        break;
                    }
                    if let Some((rest, size)) = self.faulting_input(instance.state()).map(|input| &mut rests[input]) {
                        (*rest, taken) = (rest.get(*size..).ok_or("an input without records faulted")?, taken + 1);
                    }
                    instance.perform(Role::Recover)?;
                    if trace.faults.len() == MAX_FAULTS {
                        rests.iter_mut().for_each(|(rest, _)| *rest = &[]);
                    }
                }
            }
        }
        if self.recovers || trace.faults.is_empty() {
            trace.state = Some(instance.state().to_vec());
        }
        if instance.advance(Role::Run, &mut io)? != Status::Fault {
            return Err("`run` did not fault after the end".into());
        }
        let outputs = io.outputs.into_iter().map(|sink| sink.records).collect();
        Ok(Trace { outputs, calls: instance.calls(), ..trace })
    }

    /// The input whose record has faulted, unless it was a timer's step.
    fn faulting_input(&self, state: &[u8]) -> Option<usize> {
        let Some(order) = self.core.order.as_ref().filter(|_| self.core.input().is_none()) else { return Some(0) };
        let source = Scalar::U32.read(&state[(order.offset + Order::SOURCE) as usize..]);
        let stream = self.core.clock.streams().nth(source as usize)?.stream;
        self.core.inputs().position(|input| input == stream)
    }

    /// Sets up the buffers of the next call, and says how many bytes of each input it gets.
    fn offer(&self, rng: &mut Rng, rests: &[Rest<'a>], io: &mut Io<'a>) -> Vec<usize> {
        let (mut lengths, mut records) = (Vec::new(), 0);
        for (number, &(rest, size)) in rests.iter().enumerate() {
            let most = [0, 1, 1, 20, 150, 300, 2500, usize::MAX][rng.usize(..8)];
            let count =
                if matches!(most, 0 | 1 | usize::MAX) { most } else { rng.usize(..most) }.min(rest.len() / size);
            let offered = &rest[..count * size];
            match io.merged.get_mut(number) {
                Some(feed) => *feed = Feed { records: offered, has_ended: offered.len() == rest.len() },
                None => io.input = offered,
            }
            lengths.push(offered.len());
            records += count;
        }
        for (sink, written) in io.outputs.iter_mut().zip(&self.core.writes) {
            let steps =
                if rng.u32(..4) == 0 { rng.usize(..=records + 1) } else { records.max(1) + rng.usize(..2) * 40 };
            sink.room = (steps as u32 * written.room()).min(written.room() + 10_000).saturating_sub(rng.u32(..8) / 7);
        }
        lengths
    }

    fn check_status(&self, role: Role, status: Status, io: &mut Io) -> Result<(), String> {
        let needs = |written: &Written| if role == Role::Run { written.per_step } else { written.in_finish };
        let is_short = self.core.writes.iter().zip(&io.outputs).any(|(written, sink)| sink.room < needs(written));
        let feeds = feeds(self.core, io);
        let must_wait = feeds.iter().all(|(left, _)| left.is_empty())
            || feeds.iter().any(|(left, has_ended)| left.is_empty() && *has_ended == Some(false));
        match status {
            Status::Done if !must_wait => Err("it is done with records left".into()),
            Status::Full if !is_short || role == Role::Run && !feeds.is_empty() && must_wait => {
                Err("it is full with room left, or with no record".into())
            }
            _ => Ok(()),
        }
    }
}

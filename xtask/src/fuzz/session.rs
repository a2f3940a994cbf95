//! One run of a core through the C API, cut into ragged calls.

use std::hash::{DefaultHasher, Hash, Hasher};

use fastrand::Rng;
use l1c::interface::{self, Extern, ExternId, Interface, Status, Written};
use l1c::l0::Role;
use l1c::l0::interpret::{FaultReport, Host, Io, Machine};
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
    pub input: &'a [u8],
    /// Decides the params.
    pub seed: u64,
    /// Decides how the run is cut into calls.
    pub cuts: u64,
    /// Whether to skip each record that faults and go on.
    pub recovers: bool,
}

impl Session<'_> {
    pub fn record_size(&self) -> usize {
        self.core.input().map_or(1, |stream| self.interface.streams[stream].size as usize)
    }

    /// How many records a run gets to, in which those with these numbers fault.
    pub fn records_run(&self, faulting: &[usize]) -> usize {
        faulting.get(MAX_FAULTS - 1).map_or(usize::MAX, |last| last + 1).min(self.input.len() / self.record_size())
    }

    pub fn run(&self, instance: &mut dyn Instance) -> Result<Trace, Finding> {
        self.trace(instance).map_err(|detail| Finding::new("a broken rule", detail))
    }

    fn trace(&self, instance: &mut dyn Instance) -> Result<Trace, String> {
        let (mut rng, size) = (Rng::with_seed(self.cuts), self.record_size());
        let (mut trace, mut io) = (Trace::default(), Io::new(self.core, &[]));
        instance.perform(Role::Init)?;
        generate::params(self.seed, self.interface, &mut instance.state()[self.core.params as usize..]);
        let (mut position, mut role, mut total) = (0, Role::Run, self.input.len() / size);
        loop {
            let offered = self.offer(&mut rng, position..total, &mut io);
            let status = instance.advance(role, &mut io)?;
            position += offered - io.input.len() / size;
            self.check_status(role, status, &io)?;
            match status {
                Status::Done if role == Role::Finish => break,
                Status::Done if position == total => role = Role::Finish,
                Status::Done | Status::Full => {}
                Status::Fault => {
                    trace
                        .faults
                        .push((FaultReport::in_state(instance.state()).ok_or("a fault has no kind")?, position));
                    if !self.recovers || role == Role::Finish || position == total {
                        break;
                    }
                    instance.perform(Role::Recover)?;
                    position += 1;
                    if trace.faults.len() == MAX_FAULTS {
                        total = position;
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

    /// Sets up the buffers of the next call, and says how many records it gets.
    fn offer<'s>(&'s self, rng: &mut Rng, left: std::ops::Range<usize>, io: &mut Io<'s>) -> usize {
        let mut draw = || {
            [0, 1, 1, rng.usize(..20), rng.usize(..150), rng.usize(..300), rng.usize(..2500), left.len()]
                [rng.usize(..8)]
        };
        let offered = draw().min(left.len());
        io.input = &self.input[left.start * self.record_size()..][..offered * self.record_size()];
        for (sink, written) in io.outputs.iter_mut().zip(&self.core.writes) {
            let steps =
                if rng.u32(..4) == 0 { rng.usize(..=offered + 1) } else { offered.max(1) + rng.usize(..2) * 40 };
            sink.room = (steps as u32 * written.room()).min(written.room() + 10_000).saturating_sub(rng.u32(..8) / 7);
        }
        offered
    }

    fn check_status(&self, role: Role, status: Status, io: &Io) -> Result<(), String> {
        let needs = |written: &Written| if role == Role::Run { written.per_step } else { written.in_finish };
        let is_short = self.core.writes.iter().zip(&io.outputs).any(|(written, sink)| sink.room < needs(written));
        let is_used_up = role == Role::Run && self.core.input().is_some() && io.input.is_empty();
        match status {
            Status::Done if !io.input.is_empty() => Err("it is done with records left".into()),
            Status::Full if !is_short || is_used_up => Err("it is full with room left, or with no record".into()),
            _ => Ok(()),
        }
    }
}

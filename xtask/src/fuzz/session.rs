//! One run of a core through the C API, cut into ragged calls, and what can be seen of it.

use std::fmt::Debug;
use std::hash::{DefaultHasher, Hash, Hasher};

use fastrand::Rng;
use l1c::interface::{self, Extern, ExternId, Field, Interface, QUEUE_HEADER, Status, Written, offset};
use l1c::l0::Role;
use l1c::l0::interpret::{FaultReport, Host, Io, Machine, Sink, read_scalar};
use l1c::scalar::{Bits, Scalar};

use super::generate;
use super::isolate::Finding;

/// The interpreter, or machine code.
pub trait Instance {
    /// `init` or `recover`.
    fn perform(&mut self, role: Role) -> Result<(), String>;
    /// `run` or `finish`.
    fn advance(&mut self, role: Role, io: &mut Io) -> Result<Status, String>;
    fn state(&mut self) -> &mut [u8];
    fn calls(&self) -> Calls;
}

/// How many calls of `extern fn`s there have been, and a digest of them in order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Calls(u64, u64);

impl Calls {
    /// Notes a call, and makes up a small result from its arguments.
    pub fn answer(&mut self, function: &Extern, arguments: &[Bits]) -> Bits {
        let mut hasher = DefaultHasher::new();
        function.declaration.name.hash(&mut hasher);
        function
            .parameters
            .iter()
            .zip(arguments)
            .for_each(|(&scalar, &bits)| Number::new(scalar, bits).1.hash(&mut hasher));
        *self = Calls(self.0 + 1, self.1.wrapping_mul(31) ^ hasher.finish());
        let number =
            (hasher.finish() % 200).wrapping_sub(if function.result.is_some_and(Scalar::is_signed) { 100 } else { 0 });
        function.result.map_or(0, |scalar| l1c::scalar::convert(Scalar::I64, scalar, number))
    }
}

/// The interpreter's side of the `extern fn`s.
pub struct Foreign<'a>(pub &'a Interface, pub Calls);

impl Host for Foreign<'_> {
    fn call(&mut self, function: ExternId, arguments: &[Bits]) -> Option<Bits> {
        Some(self.1.answer(&self.0.externs[function], arguments))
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

/// A scalar, of which any NaN equals any other.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Number(Scalar, Bits);

impl Number {
    fn new(scalar: Scalar, bits: Bits) -> Number {
        Number(scalar, if scalar.is_float() && scalar.to_float(bits).is_nan() { scalar.canonical_nan() } else { bits })
    }

    /// A bool is read as a byte, so that anything but 0 and 1 shows.
    fn read(bytes: &[u8], scalar: Scalar) -> Number {
        Number::new(scalar, read_scalar(bytes, if scalar == Scalar::Bool { Scalar::U8 } else { scalar }))
    }

    fn array(bytes: &[u8], scalar: Scalar, count: u64) -> Vec<Number> {
        bytes.chunks(scalar.size() as usize).take(count as usize).map(|bytes| Number::read(bytes, scalar)).collect()
    }
}

impl Debug for Number {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.0.is_float() { self.0.to_float(self.1).fmt(f) } else { self.0.to_integer(self.1).fmt(f) }
    }
}

/// The values of an output's field or a member of the state, under its name.
type Column = (String, Vec<Number>);

/// All that a host can see of a run.
#[derive(Clone, Default)]
pub struct Trace {
    /// Each with the number of records before the one that faulted.
    pub faults: Vec<(FaultReport, usize)>,
    pub outputs: Vec<Column>,
    /// Empty if a fault has left it unspecified.
    pub state: Vec<Column>,
    pub calls: Calls,
}

fn first_difference<T: PartialEq + Debug>(what: &str, expected: &[T], found: &[T]) -> Option<String> {
    let at = (0..expected.len().max(found.len())).find(|&at| expected.get(at) != found.get(at))?;
    let show = |items: &[T]| items.get(at).map_or("nothing".into(), |item| format!("{item:?}"));
    Some(format!("{what}[{at}] should be {}, and is {}", show(expected), show(found)))
}

impl Trace {
    pub fn compare(&self, found: &Trace) -> Result<(), Finding> {
        let columns = |expected: &[Column], found: &[Column]| {
            expected
                .iter()
                .zip(found)
                .find_map(|((name, expected), (_, found))| first_difference(name, expected, found))
        };
        let difference = first_difference("fault", &self.faults, &found.faults)
            .or_else(|| columns(&self.outputs, &found.outputs))
            .or_else(|| columns(&self.state, &found.state))
            .or_else(|| first_difference("extern calls", &[self.calls], &[found.calls]));
        difference.map_or(Ok(()), |difference| Err(Finding::new("a different result", difference)))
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

    pub fn run(&self, instance: &mut dyn Instance) -> Result<Trace, Finding> {
        self.trace(instance).map_err(|detail| Finding::new("a broken rule", detail))
    }

    fn trace(&self, instance: &mut dyn Instance) -> Result<Trace, String> {
        let (mut rng, size) = (Rng::with_seed(self.cuts), self.record_size());
        let (mut trace, mut io) = (Trace::default(), Io::new(self.core, &[]));
        instance.perform(Role::Init)?;
        generate::params(self.seed, self.interface, &mut instance.state()[self.core.params as usize..]);
        let (mut position, mut role, total) = (0, Role::Run, self.input.len() / size);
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
                }
            }
        }
        if self.recovers || trace.faults.is_empty() {
            trace.state = self.public_state(instance.state());
        }
        if instance.advance(Role::Run, &mut io)? != Status::Fault {
            return Err("`run` did not fault after the end".into());
        }
        Ok(Trace { outputs: self.outputs(&io.outputs), calls: instance.calls(), ..trace })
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

    fn outputs(&self, sinks: &[Sink]) -> Vec<Column> {
        let streams = self.core.writes.iter().map(|written| &self.interface.streams[written.stream]);
        let fields =
            streams.zip(sinks).flat_map(|(stream, sink)| stream.fields.iter().map(move |field| (stream, field, sink)));
        let column = |(stream, field, sink): (&interface::Stream, &Field, &Sink)| {
            let value = |record: &[u8]| Number::read(&record[field.offset as usize..], field.shape.element.scalar());
            let values = sink.records.chunks(stream.size as usize).map(value).collect();
            (format!("{}.{}", stream.declaration.name, field.declaration.name), values)
        };
        fields.map(column).collect()
    }

    fn public_state(&self, state: &[u8]) -> Vec<Column> {
        let column = |name: &str, offset: u32, scalar, count| {
            (name.to_owned(), Number::array(&state[offset as usize..], scalar, count))
        };
        let field = |base: u32, Field { declaration, shape, offset }: &Field| {
            let scalar = shape.element.scalar();
            column(&declaration.name, base + offset, scalar, shape.size() / u64::from(scalar.size()))
        };
        let mut columns = vec![column("step_counter", offset::STEP_COUNTER, Scalar::U64, 1)];
        columns.extend(self.interface.params.iter().map(|param| field(self.core.params, &param.field)));
        for actor in &self.core.actors {
            columns.extend(actor.fields.iter().map(|member| field(actor.offset, member)));
            columns.extend(actor.queues.iter().map(|queue| column(&queue.message, queue.count, Scalar::U64, 1)));
        }
        columns.extend(self.core.output.map(|output| {
            let count = read_scalar(&state[output.offset as usize..], Scalar::U64);
            column("output", output.offset + QUEUE_HEADER, output.element.scalar(), count)
        }));
        columns
    }
}

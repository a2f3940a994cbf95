//! What a host can see of a run, and how two runs differ.

use std::fmt::Debug;

use l1c::interface::{self, Content, Field, Interface, QUEUE_HEADER, offset};
use l1c::l0::interpret::{FaultReport, read_scalar};
use l1c::scalar::{Bits, Scalar};

use super::isolate::Finding;

/// How many calls of `extern fn`s there have been, and a digest of them in order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Calls {
    pub count: u64,
    pub digest: u64,
}

#[derive(Clone, Default)]
pub struct Trace {
    /// Each with the number of records before the one that faulted.
    pub faults: Vec<(FaultReport, usize)>,
    /// The records of each stream that the core writes.
    pub outputs: Vec<Vec<u8>>,
    /// None if a fault has left it unspecified.
    pub state: Option<Vec<u8>>,
    pub calls: Calls,
    /// The bytes that the host left in the params.
    pub params: Vec<u8>,
}

/// A scalar, of which any NaN equals any other.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Number(pub Scalar, pub Bits);

impl Number {
    pub fn new(scalar: Scalar, bits: Bits) -> Number {
        Number(scalar, if scalar.is_float() && scalar.to_float(bits).is_nan() { scalar.canonical_nan() } else { bits })
    }

    /// A bool is read as a byte, so that anything but 0 and 1 shows.
    fn read(bytes: &[u8], scalar: Scalar) -> Number {
        Number::new(scalar, (if scalar == Scalar::Bool { Scalar::U8 } else { scalar }).read(bytes))
    }
}

impl Debug for Number {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.0.is_float() { self.0.to_float(self.1).fmt(f) } else { self.0.to_integer(self.1).fmt(f) }
    }
}

/// Scalars at equal distances: a cell of each record, or an array in the state.
struct Series {
    name: String,
    scalar: Scalar,
    offset: u32,
    stride: u32,
    count: usize,
}

impl Series {
    fn array(name: &str, scalar: Scalar, offset: u32, count: usize) -> Series {
        Series { name: name.into(), scalar, offset, stride: scalar.size(), count }
    }

    /// One for each scalar and each byte of text in some fields.
    fn of<'a>(fields: impl IntoIterator<Item = &'a Field>, interface: &Interface) -> Vec<Series> {
        let mut all = Vec::new();
        for column in interface.columns(fields) {
            let (scalar, count) = match column.content {
                Content::Element(element) => (element.scalar(), 1),
                Content::Text(capacity) => (Scalar::U8, capacity),
            };
            all.extend((0..count).map(|byte| Series::array(&column.path, scalar, column.offset + byte, 1)));
            all.extend(column.presence.map(|offset| Series::array(&column.path, Scalar::Bool, offset, 1)));
        }
        all
    }

    fn difference(&self, expected: &[u8], found: &[u8]) -> Option<String> {
        let numbers = |bytes| {
            let starts = (self.offset as usize..<[u8]>::len(bytes)).step_by(self.stride as usize);
            starts.take(self.count).map(move |start| Number::read(&bytes[start..], self.scalar))
        };
        first_difference(&self.name, numbers(expected), numbers(found))
    }
}

pub fn first_difference<T: PartialEq + Debug>(
    what: &str,
    expected: impl IntoIterator<Item = T>,
    found: impl IntoIterator<Item = T>,
) -> Option<String> {
    let (mut expected, mut found) = (expected.into_iter(), found.into_iter());
    let mut pairs = std::iter::repeat_with(|| (expected.next(), found.next())).enumerate();
    let (at, (expected, found)) = pairs.find(|(_, (expected, found))| expected.is_none() || expected != found)?;
    let show = |item: Option<T>| item.map_or("nothing".into(), |item| format!("{item:?}"));
    (expected != found).then(|| format!("{what}[{at}] should be {}, and is {}", show(expected), show(found)))
}

impl Trace {
    pub fn compare(&self, found: &Trace, interface: &Interface, core: &interface::Core) -> Result<(), Finding> {
        let difference = first_difference("fault", &self.faults, &found.faults)
            .or_else(|| self.output_difference(found, interface, core))
            .or_else(|| state_difference(self.state.as_ref()?, found.state.as_ref()?, interface, core))
            .or_else(|| first_difference("extern calls", [self.calls], [found.calls]));
        difference.map_or(Ok(()), |difference| Err(Finding::new("a different result", difference)))
    }

    fn output_difference(&self, found: &Trace, interface: &Interface, core: &interface::Core) -> Option<String> {
        let outputs = core.writes.iter().zip(self.outputs.iter().zip(&found.outputs));
        outputs.filter(|(_, (expected, found))| expected != found).find_map(|(written, (expected, found))| {
            let stream = &interface.streams[written.stream];
            let column = |cell| Series { stride: stream.size, count: usize::MAX, ..cell };
            let mut cells = Series::of(&stream.fields, interface).into_iter();
            let difference = cells.find_map(|cell| column(cell).difference(expected, found))?;
            Some(format!("{}.{difference}", stream.declaration.name))
        })
    }
}

/// Only the members that the header shows count.
fn state_difference(expected: &[u8], found: &[u8], interface: &Interface, core: &interface::Core) -> Option<String> {
    let mut members = vec![Series::array("step_counter", Scalar::U64, offset::STEP_COUNTER, 1)];
    let params = interface.params.iter().map(|param| (core.params, &param.field));
    let fields = core.actors.iter().flat_map(|actor| actor.fields.iter().map(|field| (actor.offset, field)));
    for (base, field) in params.chain(fields) {
        let bytes = (base + field.offset) as usize..(base + field.offset + interface.size_of(&field.shape)) as usize;
        if expected[bytes.clone()] != found[bytes] {
            members
                .extend(Series::of([field], interface).into_iter().map(|it| Series { offset: base + it.offset, ..it }));
        }
    }
    for actor in &core.actors {
        members.extend(actor.queues.iter().map(|queue| Series::array(&queue.message, Scalar::U64, queue.count, 1)));
    }
    if let Some(output) = core.output {
        let count = read_scalar(&expected[output.offset as usize..], Scalar::U64) as usize;
        members.push(Series::array("output.count", Scalar::U64, output.offset, 1));
        members.push(Series::array("output", output.element.scalar(), output.offset + QUEUE_HEADER, count));
    }
    members.iter().find_map(|member| member.difference(expected, found))
}

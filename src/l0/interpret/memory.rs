//! The state, the host's buffers and the queues. Pointers are made-up numbers that say which buffer they are in.

use std::collections::VecDeque;
use std::ops::Range;

use index_vec::{IndexVec, index_vec};

use super::Defect;
use crate::interface::{self, CURSOR_SIZE, Clock, Interface, Order, QUEUE_HEADER, Stream, StreamId, StreamKind};
use crate::l0::{Address, Core, Home, RegionId, RegionKind, Regions};
use crate::scalar::{Bits, Scalar};

/// The distance between the buffers, of which `io` itself is the first.
const SPAN: u64 = 1 << 44;
pub const IO_POINTER: u64 = SPAN;

/// What memory holds before anything has written it.
pub const JUNK: u8 = 0xA5;

/// The buffers of a call.
#[derive(Clone, Debug, Default)]
pub struct Io<'a> {
    /// The records of the core's clock. A call takes those that it has handled off the front.
    pub input: &'a [u8],
    /// In place of that, one for each input of a merge.
    pub merged: Vec<Feed<'a>>,
    /// One for each stream that the core writes.
    pub outputs: Vec<Sink>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Feed<'a> {
    pub records: &'a [u8],
    pub has_ended: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Sink {
    /// A call appends to these.
    pub records: Vec<u8>,
    /// How many more records fit. A call counts it down.
    pub room: u32,
}

impl<'a> Io<'a> {
    /// With all the room that the core can want.
    pub fn new(core: &interface::Core, input: &'a [u8]) -> Io<'a> {
        let merged = if let Clock::Merge(_) = core.clock { core.inputs().count() } else { 0 };
        Io {
            input,
            merged: vec![Feed::default(); merged],
            outputs: vec![Sink { records: Vec::new(), room: 1 << 28 }; core.writes.len()],
        }
    }
}

/// The scalar at the start of some bytes.
pub fn read_scalar(bytes: &[u8], scalar: Scalar) -> Bits {
    scalar.wrap(bytes[..scalar.size() as usize].iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte)))
}

pub fn write_scalar(bytes: &mut [u8], scalar: Scalar, bits: Bits) {
    let size = scalar.size() as usize;
    bytes[..size].copy_from_slice(&bits.to_le_bytes()[..size]);
}

/// One member of `io`, during a call.
struct Port<'a> {
    stream: &'a Stream,
    /// Where its `next` is in `io`. Its `end` follows, and in a merge its `ended`.
    cursor: usize,
    /// An output's bytes grow as they are written.
    bytes: Vec<u8>,
    length: u64,
    /// What the running step may write, before there are pointers.
    reserved: Range<u64>,
}

pub struct Memory<'a> {
    pub state: Vec<u8>,
    regions: &'a Regions,
    interface: &'a Interface,
    outside: &'a interface::Core,
    /// The stream whose step is running, before there are pointers.
    pub clock: Option<StreamId>,
    /// How many of the ports are inputs.
    inputs: usize,
    io: Vec<u8>,
    ports: Vec<Port<'a>>,
    port_of: IndexVec<StreamId, usize>,
    queues: IndexVec<RegionId, VecDeque<Bits>>,
}

fn base(port: usize) -> u64 {
    SPAN * (port as u64 + 2)
}

impl<'a> Memory<'a> {
    pub fn new(core: &'a Core, interface: &'a Interface, outside: &'a interface::Core) -> Memory<'a> {
        let mut port_of = index_vec![0; interface.streams.len()];
        outside.io().enumerate().for_each(|(port, stream)| port_of[stream] = port);
        let port = |(stream, cursor): (StreamId, u32)| Port {
            stream: &interface.streams[stream],
            cursor: cursor as usize,
            bytes: Vec::new(),
            length: 0,
            reserved: 0..0,
        };
        Memory {
            state: vec![JUNK; outside.size as usize],
            regions: &core.regions,
            interface,
            outside,
            clock: outside.input(),
            inputs: outside.inputs().count(),
            io: vec![0; outside.io_size() as usize],
            ports: outside.cursors().map(port).collect(),
            port_of,
            queues: index_vec![VecDeque::new(); core.regions.len()],
        }
    }

    pub fn word(&self, offset: u32) -> u64 {
        read_scalar(&self.state[offset as usize..], Scalar::U64)
    }

    pub fn set(&mut self, offset: u32, scalar: Scalar, bits: Bits) {
        write_scalar(&mut self.state[offset as usize..], scalar, bits);
    }

    /// How far a port's `next` is from the start of its buffer.
    fn next(&self, port: usize) -> u64 {
        read_scalar(&self.io[self.ports[port].cursor..], Scalar::U64).wrapping_sub(base(port))
    }

    fn set_next(&mut self, port: usize, next: u64) {
        write_scalar(&mut self.io[self.ports[port].cursor..], Scalar::U64, base(port) + next);
    }

    fn outputs(&self) -> Range<usize> {
        self.inputs..self.ports.len()
    }

    pub fn open(&mut self, io: &Io) {
        for (port, sink) in self.outputs().zip(&io.outputs) {
            let port = &mut self.ports[port];
            port.bytes.clear();
            port.length = (u64::from(sink.room) * u64::from(port.stream.size)).min(SPAN / 2);
        }
        for (index, port) in self.ports[..self.inputs].iter_mut().enumerate() {
            let records = io.merged.get(index).map_or(io.input, |feed| feed.records);
            (port.bytes, port.length) = (records.to_vec(), records.len() as u64);
        }
        for (port, feed) in self.ports.iter().zip(&io.merged) {
            self.io[port.cursor + CURSOR_SIZE as usize] = feed.has_ended.into();
        }
        for port in 0..self.ports.len() {
            self.set_next(port, 0);
            write_scalar(
                &mut self.io[self.ports[port].cursor + 8..],
                Scalar::U64,
                base(port) + self.ports[port].length,
            );
        }
    }

    pub fn close(&mut self, io: &mut Io) -> Result<(), Defect> {
        for (index, port) in self.ports.iter().enumerate() {
            let (next, end) = (self.next(index), read_scalar(&self.io[port.cursor + 8..], Scalar::U64));
            if next > port.bytes.len().next_multiple_of(port.stream.size as usize) as u64
                || !next.is_multiple_of(port.stream.size.into())
                || end != base(index) + port.length
            {
                return Err(Defect(format!("the pointers of `{}` are out of place", port.stream.declaration.name)));
            }
        }
        for (index, sink) in self.outputs().zip(&mut io.outputs) {
            let (next, port) = (self.next(index), &mut self.ports[index]);
            port.bytes.resize(next as usize, 0);
            sink.records.append(&mut port.bytes);
            sink.room -= (next / u64::from(port.stream.size)) as u32;
        }
        for port in 0..self.inputs {
            let records = io.merged.get_mut(port).map_or(&mut io.input, |feed| &mut feed.records);
            *records = &records[self.next(port) as usize..];
        }
        Ok(())
    }

    /// The record that an input has waiting.
    pub fn record(&self, input: StreamId) -> Option<&[u8]> {
        let port = &self.ports[self.port_of[input]];
        port.bytes.get(self.next(self.port_of[input]) as usize..)?.get(..port.stream.size as usize)
    }

    pub fn has_ended(&self, input: StreamId) -> bool {
        self.io[self.ports[self.port_of[input]].cursor + CURSOR_SIZE as usize] != 0
    }

    pub fn pass_record(&mut self, input: StreamId) {
        let port = self.port_of[input];
        self.set_next(port, self.next(port) + u64::from(self.ports[port].stream.size));
    }

    /// Begins a step, if each output has room for that many records.
    pub fn reserve(&mut self, records: impl Iterator<Item = u32>) -> bool {
        self.queues.iter_mut().for_each(VecDeque::clear);
        self.outputs().zip(records).all(|(index, records)| {
            let (next, port) = (self.next(index), &mut self.ports[index]);
            port.reserved = next..next + u64::from(records) * u64::from(port.stream.size);
            port.reserved.end <= port.length
        })
    }

    /// Forgets the records of the running step, and its writes too if there is a `state` to go back to.
    pub fn take_back(&mut self, state: Option<Vec<u8>>) {
        self.outputs().for_each(|port| self.set_next(port, self.ports[port].reserved.start));
        if let Some(state) = state {
            self.state = state;
        }
    }

    pub fn emit(&mut self, region: RegionId, fields: impl Iterator<Item = Bits>) -> Result<(), Defect> {
        let Home::Stream(stream) = self.regions[region].home else { unreachable!("the verifier has seen a stream") };
        let index = self.port_of[stream];
        let (next, stream) = (self.next(index), self.ports[index].stream);
        if next >= self.ports[index].reserved.end {
            return Err(Defect("there are more records than the interface allows".into()));
        }
        for (slot, bits) in self.interface.slots(stream).into_iter().zip(fields) {
            self.store(region.at(slot.offset), base(index) + next, slot.scalar, bits, &mut [])?;
        }
        self.set_next(index, next + u64::from(stream.size));
        Ok(())
    }

    pub fn push(&mut self, region: RegionId, scalar: Scalar, bits: Bits) -> Result<(), Defect> {
        let count = self.load(region.at(0), 0, Scalar::U64, &[])?;
        if self.regions[region].kind == RegionKind::Output {
            self.store(region.at(QUEUE_HEADER), count.saturating_mul(scalar.size().into()), scalar, bits, &mut [])?;
        } else if self.queues[region].len() < (self.regions[region].size - QUEUE_HEADER) as usize / 8 {
            self.queues[region].push_back(bits);
        } else {
            return Err(Defect("the queue is full".into()));
        }
        self.store(region.at(0), 0, Scalar::U64, count.wrapping_add(self.interface.is_closed().into()), &mut [])
    }

    pub fn pop(&mut self, region: RegionId) -> Option<Bits> {
        self.queues[region].pop_front()
    }

    /// All of a region that needs no pointer. For the input that is the current record.
    pub fn region<'s>(&'s self, id: RegionId, frame: &'s [u8]) -> Option<&'s [u8]> {
        let region = &self.regions[id];
        let from_start = match &region.home {
            Home::State(start) => self.state.get(*start as usize..),
            Home::Frame(start) => frame.get(*start as usize..),
            Home::Data(bytes) => Some(&bytes[..]),
            &Home::Stream(stream) if self.clock == Some(stream) => match &self.outside.order {
                Some(order) if self.interface.streams[stream].kind == StreamKind::Timer => {
                    self.state.get((order.offset + Order::LATEST) as usize..)
                }
                _ => self.record(stream),
            },
            Home::Stream(_) | Home::Io => None,
        };
        from_start?.get(..region.size as usize)
    }

    /// The bytes of an access within its region, or within its buffer if `place` is a pointer.
    fn locate(&self, address: Address, place: u64, scalar: Scalar) -> Result<Range<usize>, Defect> {
        let region = &self.regions[address.region];
        let (origin, length) = match region.home {
            Home::Io => (IO_POINTER, self.io.len() as u64),
            Home::Stream(stream) if place >= SPAN => {
                (base(self.port_of[stream]), self.ports[self.port_of[stream]].length)
            }
            _ => (0, region.size.into()),
        };
        let start = place.wrapping_add(address.offset.into()).wrapping_sub(origin);
        match start.checked_add(scalar.size().into()) {
            Some(end) if end <= length => Ok(start as usize..end as usize),
            _ => Err(Defect(format!("byte {} is outside the {length} bytes of `{}`", start as i64, region.name))),
        }
    }

    /// `place` is a pointer, or a number of bytes past the address.
    pub fn load(&self, address: Address, place: u64, scalar: Scalar, frame: &[u8]) -> Result<Bits, Defect> {
        let range = self.locate(address, place, scalar)?;
        let bytes = match self.regions[address.region].home {
            Home::Io => Some(&self.io[..]),
            Home::Stream(stream) if place >= SPAN => Some(&self.ports[self.port_of[stream]].bytes[..]),
            Home::Stream(stream) if self.clock.is_some_and(|clock| clock != stream) => return Ok(0),
            _ => self.region(address.region, frame),
        };
        let bytes =
            bytes.and_then(|bytes| bytes.get(range)).ok_or_else(|| Defect("there is nothing to read there".into()))?;
        Ok(read_scalar(bytes, scalar))
    }

    pub fn store(
        &mut self,
        address: Address,
        place: u64,
        scalar: Scalar,
        bits: Bits,
        frame: &mut [u8],
    ) -> Result<(), Defect> {
        let range = self.locate(address, place, scalar)?;
        let bytes = match self.regions[address.region].home {
            Home::State(start) => &mut self.state[start as usize..],
            Home::Frame(start) => &mut frame[start as usize..],
            Home::Io => &mut self.io[..],
            Home::Stream(stream) if place >= SPAN => {
                let bytes = &mut self.ports[self.port_of[stream]].bytes;
                bytes.resize(range.end.max(bytes.len()), 0);
                bytes
            }
            Home::Stream(_) | Home::Data(_) => return Err(Defect("there is nothing to write there".into())),
        };
        write_scalar(&mut bytes[range], scalar, bits);
        Ok(())
    }
}

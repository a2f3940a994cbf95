//! The C API in terms of L0: the state's header, the host's `io`, and records behind pointers.

use rustc_hash::FxHashMap;

use super::edit::Builder;
use super::manager::Context;
pub use crate::interface::Lifecycle;
use crate::interface::{CURSOR_SIZE, Interface, Slot, Status, Stream, StreamId, offset};
use crate::l0::{
    Address, Args, Bias, Block, Edge, FaultExit, FaultWrite, Function, FunctionId, Home, Op, RegionId, Role,
    Terminator, Type, Value,
};
use crate::scalar::{BinaryOp, Comparison, Scalar};
use crate::target::Cpu;

/// One stream of `io`.
#[derive(Clone, Copy)]
pub struct Port<'a> {
    interface: &'a Interface,
    pub stream: &'a Stream,
    pub region: RegionId,
    pub next: Address,
    pub end: Address,
    /// The local that stands for `next` while a function runs.
    pub cursor: Address,
    pub per_step: u32,
    pub in_finish: u32,
}

#[derive(Clone)]
pub struct Abi<'a> {
    pub header: RegionId,
    pub step_counter: Address,
    /// In a merge there is none, but for the code of one stream: see [`Abi::reading`].
    pub input: Option<Port<'a>>,
    pub inputs: Vec<Port<'a>>,
    pub outputs: Vec<Port<'a>>,
    /// Where writes are logged: the function that takes them back, and the log's count.
    pub undo: Option<(FunctionId, Address)>,
    cpu: Cpu,
    tag: u64,
    output_of: FxHashMap<RegionId, usize>,
}

/// Where a function stands between two steps. The outputs' cursors are in their locals.
#[derive(Clone, Copy)]
pub struct Progress {
    pub number: Value,
    pub record: Option<Value>,
}

impl<'a> Abi<'a> {
    pub fn new(context: &mut Context<'a>) -> Abi<'a> {
        let (interface, core) = (context.interface, context.core);
        let mut streams = FxHashMap::default();
        let mut counter = None;
        for (id, region) in context.regions.iter_enumerated() {
            match region.home {
                Home::Stream(stream) => _ = streams.insert(stream, id),
                Home::State(offset::STEP_COUNTER) => counter = Some(id),
                _ => {}
            }
        }
        let regions = context.api_regions();
        let mut cursors = core.cursors().zip(&regions.cursors);
        let mut port = |stream: StreamId, per_step, in_finish| {
            let ((_, offset), cursor) = cursors.next().expect("each stream has a cursor");
            let (next, cursor) = (regions.io.at(offset), cursor.at(0));
            Port {
                interface,
                stream: &interface.streams[stream],
                region: streams[&stream],
                next,
                end: next.plus(8),
                cursor,
                per_step,
                in_finish,
            }
        };
        // A step has one record, which a debugger finds through one cell.
        let inputs: Vec<Port> =
            core.inputs().map(|stream| Port { cursor: regions.cursors[0].at(0), ..port(stream, 1, 0) }).collect();
        let outputs: Vec<Port> =
            core.writes.iter().map(|written| port(written.stream, written.per_step, written.in_finish)).collect();
        Abi {
            header: regions.header,
            step_counter: counter.expect("a core has a step counter").at(0),
            output_of: outputs.iter().enumerate().map(|(index, port)| (port.region, index)).collect(),
            input: core.input().map(|_| inputs[0]),
            inputs,
            outputs,
            undo: None,
            cpu: context.options.cpu,
            tag: core.tag,
        }
    }

    /// The same, as if that region's stream were the only clock. A timer has no port.
    pub fn reading(&self, region: RegionId) -> Abi<'a> {
        Abi { input: self.inputs.iter().copied().find(|port| port.region == region), ..self.clone() }
    }

    /// A function that takes `io`.
    pub fn function(&self, role: Role) -> (Function, Value) {
        let mut function = self.plain_function(role);
        let io = function.add_param(Block::ENTRY, Type::U64);
        (function, io)
    }

    /// A function for one level of processor, and its two parameters: `io` and a number of steps.
    pub fn wide_function(&self, cpu: Cpu) -> (Function, Value, Value) {
        let name = cpu.target().vectors.as_ref().map_or("wide", |vectors| vectors.name);
        let (mut function, io) = self.function(Role::Helper(name));
        let steps = function.add_param(Block::ENTRY, Type::U64);
        function.cpu = cpu;
        (function, io, steps)
    }

    pub fn plain_function(&self, role: Role) -> Function {
        let mut function = Function::new(role);
        function.cpu = self.cpu;
        function
    }

    pub fn output(&self, region: RegionId) -> &Port<'a> {
        &self.outputs[self.output_of[&region]]
    }

    /// What the state's header holds in that phase.
    fn phase_code(&self, phase: Lifecycle) -> u64 {
        self.tag + phase as u64
    }

    pub fn compare_phase(&self, b: &mut Builder, comparison: Comparison, phase: Lifecycle) -> Value {
        let current = b.load(Type::U32, self.header.at(offset::PHASE), None);
        b.compare_with(comparison, current, self.phase_code(phase))
    }

    pub fn set_phase(&self, b: &mut Builder, phase: Lifecycle) {
        let value = b.integer(Type::U32, self.phase_code(phase));
        b.store(self.header.at(offset::PHASE), None, value);
    }

    /// Reads from the state and `io` where the last call stopped.
    pub fn resume(&self, b: &mut Builder, io: Value) -> Progress {
        for port in &self.outputs {
            let next = b.load(Type::U64, port.next, Some(io));
            b.store(port.cursor, None, next);
        }
        let record = self.input.map(|port| b.load(Type::U64, port.next, Some(io)));
        Progress { number: b.load(Type::U64, self.step_counter, None), record }
    }

    /// Where a function stands after that many more steps.
    pub fn advance(&self, b: &mut Builder, from: Progress, steps: Value) -> Progress {
        let record = self.input.zip(from.record).map(|(port, record)| port.skip(b, record, steps));
        Progress { number: b.binary(BinaryOp::AddWrap, from.number, steps), record }
    }

    /// The places in `io` that say how far the streams have come, with their values.
    pub fn cursors(&self, b: &mut Builder, record: Option<Value>) -> Vec<(Address, Value)> {
        let written = self.outputs.iter().filter(|port| port.per_step > 0);
        let written = written.map(|port| (port.next, b.load(Type::U64, port.cursor, None)));
        self.input.map(|port| port.next).zip(record).into_iter().chain(written).collect()
    }

    pub fn commit_cursors(&self, b: &mut Builder, io: Value, record: Option<Value>) {
        self.cursors(b, record).into_iter().for_each(|(address, value)| _ = b.store(address, Some(io), value));
    }

    pub fn commit(&self, b: &mut Builder, io: Value, progress: Progress) {
        b.store(self.step_counter, None, progress.number);
        self.commit_cursors(b, io, progress.record);
    }

    /// From here on a fault makes these writes, is reported, and leaves the state in that phase. Logged writes are
    /// taken back as far as here.
    pub fn report_faults(&self, b: &mut Builder, io: Value, phase: Lifecycle, mut writes: Vec<(Address, Value)>) {
        writes.push((self.header.at(offset::PHASE), b.integer(Type::U32, self.phase_code(phase))));
        let then = self.undo.filter(|_| matches!(phase, Lifecycle::Faulted)).map(|(undo, count)| {
            let zero = b.constant(Type::U64, 0);
            b.store(count, None, zero);
            undo
        });
        let args: Args = [io].into_iter().chain(writes.iter().map(|&(_, value)| value)).collect();
        let writes = writes.into_iter().map(|(address, _)| FaultWrite { address, addend: 0 }).collect();
        let exit = b.function.fault_exits.push(FaultExit { writes, reports: true, then });
        b.push(Op::OnFault(exit), Type::NONE, &args);
    }
}

impl Port<'_> {
    /// In a merge, the `bool` that says that no record follows `end`.
    pub fn ended(&self) -> Address {
        self.next.plus(CURSOR_SIZE)
    }

    /// The scalars of a record.
    pub fn slots(&self) -> Vec<Slot> {
        self.interface.slots(self.stream)
    }

    pub fn skip(&self, b: &mut Builder, pointer: Value, records: Value) -> Value {
        let bytes = b.binary_with(BinaryOp::MulWrap, records, self.stream.size);
        b.binary(BinaryOp::AddWrap, pointer, bytes)
    }

    /// The bytes between `next` and `end`.
    pub fn remaining(&self, b: &mut Builder, io: Value) -> Value {
        let (next, end) = (b.load(Type::U64, self.next, Some(io)), b.load(Type::U64, self.end, Some(io)));
        b.binary(BinaryOp::SubWrap, end, next)
    }

    /// Sets an output's cursor. Gives whether there is no room for that many records.
    pub fn open(&self, b: &mut Builder, io: Value, records: u32) -> Value {
        let (next, end) = (b.load(Type::U64, self.next, Some(io)), b.load(Type::U64, self.end, Some(io)));
        b.store(self.cursor, None, next);
        if records == 1 {
            return b.compare(Comparison::Ge, next, end);
        }
        let room = b.binary(BinaryOp::SubWrap, end, next);
        b.compare_with(Comparison::Lt, room, u64::from(records) * u64::from(self.stream.size))
    }

    /// Stores some scalars of the next record, and gives the cursor.
    pub fn write(&self, b: &mut Builder, slots: &[Slot], values: &[Value]) -> Value {
        let cursor = b.load(Type::U64, self.cursor, None);
        for (slot, &value) in slots.iter().zip(values) {
            b.store(self.region.at(slot.offset), Some(cursor), value);
        }
        cursor
    }

    /// Appends a record if the condition holds. With `has_room` even where it does not, the record is always
    /// written, and only the cursor depends on the condition.
    pub fn emit(&self, b: &mut Builder, condition: Value, fields: &[Value], has_room: bool) {
        let write = |b: &mut Builder, count: Value| {
            let cursor = self.write(b, &self.slots(), fields);
            let count = b.convert(count, Scalar::U64);
            let next = self.skip(b, cursor, count);
            b.store(self.cursor, None, next);
            Args::new()
        };
        let always = b.boolean(true);
        if has_room || condition == always {
            write(b, condition);
        } else {
            b.when(condition, Bias::Unknown, &[], |b| write(b, always));
        }
    }
}

impl Builder<'_> {
    pub fn return_status(&mut self, status: Status) {
        let status = self.constant(Type::U32, status as u64);
        self.terminate(Terminator::Return([status].into_iter().collect()));
    }

    /// Leaves the rest of a wide loop's steps to the scalar one if the condition holds. To its caller that looks like
    /// a fault that nobody has reported, which is also how a wide loop's own checks end.
    pub fn give_up_if(&mut self, condition: Value) {
        self.return_if(condition, Status::Fault, Bias::Unlikely);
    }

    /// From here on a fault only ends the function.
    pub fn return_on_faults(&mut self, io: Value) {
        let exit = self.function.fault_exits.push(FaultExit { writes: Vec::new(), reports: false, then: None });
        self.push(Op::OnFault(exit), Type::NONE, &[io]);
    }

    /// Returns a status if the condition holds, and goes on building.
    pub fn return_if(&mut self, condition: Value, status: Status, bias: Bias) {
        let (here, exit) = (self.block, self.add_block("return"));
        self.block = exit;
        self.return_status(status);
        self.block = here;
        self.leave_if(condition, Edge::to(exit), bias);
    }
}

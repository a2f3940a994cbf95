//! An interpreter for every checkpoint: the oracle that passes and machine code are compared with.
//!
//! A [`Machine`] has the shape of the C API and a state of the same layout. Before the canonical checkpoint it plays
//! the API's part itself; from then on it only calls the core's functions. It checks every bound, pointer and
//! precondition, and reports a broken one as a [`Defect`]. The core must have passed the verifier.

mod execute;
mod lanes;
mod memory;
mod merge;

use execute::{Activation, Raised, Stop};
use index_vec::IndexVec;
pub use memory::{Feed, Io, Sink, read_scalar, write_scalar};
use memory::{IO_POINTER, Memory};

use super::{Address, Block, Checkpoint, Core, FunctionId, Inst, Origin, Role, Value};
use crate::interface::{self, Clock, ExternId, FaultSiteId, Interface, Merged, Order, Status, StreamId, offset};
use crate::scalar::{Bits, Fault, Scalar};
use crate::source::Position;
use crate::target::Cpu;

/// The world around a machine.
pub trait Host {
    /// The result of an `extern fn` (anything, if it has none), or `None` if there is no such function.
    fn call(&mut self, _function: ExternId, _arguments: &[Bits]) -> Option<Bits> {
        None
    }

    /// Called before each instruction.
    fn observe(&mut self, _moment: Moment) {}
}

impl Host for () {}

/// A machine that is about to run an instruction.
pub struct Moment<'a> {
    pub value: Value,
    pub inst: &'a Inst,
    memory: &'a Memory<'a>,
    frame: &'a [u8],
}

impl Moment<'_> {
    /// The bytes from an address to the end of its region. At the emitted checkpoint that shows any variable,
    /// bound ones and the current record included.
    pub fn read(&self, address: Address) -> Option<&[u8]> {
        self.memory.region(address.region, self.frame)?.get(address.offset as usize..)
    }
}

/// The code did something that well-formed L0 never does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Defect(pub String);

impl std::fmt::Display for Defect {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Defect {}

/// The `fault` member of a state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FaultReport {
    pub kind: Fault,
    pub line: u32,
    pub column: u32,
    pub site: FaultSiteId,
    pub step: u64,
}

impl FaultReport {
    pub fn in_state(state: &[u8]) -> Option<FaultReport> {
        let word = |offset: u32| read_scalar(&state[offset as usize..], Scalar::U32) as u32;
        Some(FaultReport {
            kind: Fault::ALL.into_iter().find(|&kind| kind as u32 == word(offset::FAULT_KIND))?,
            line: word(offset::FAULT_LINE),
            column: word(offset::FAULT_COLUMN),
            site: FaultSiteId::from_raw_unchecked(word(offset::FAULT_SITE)),
            step: read_scalar(&state[offset::FAULT_STEP as usize..], Scalar::U64),
        })
    }
}

/// What the state's phase word holds beside the core's tag.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Running,
    Finished,
    Faulted,
    Misused,
}

/// One instance of a core.
pub struct Machine<'a, H = ()> {
    pub host: H,
    /// What `CpuLevel` gives.
    pub cpu: Cpu,
    /// Whether a step that faults is taken back. At the canonical checkpoint the code decides that.
    pub recoverable: bool,
    /// How many more blocks may run before the code is taken to be endless.
    pub fuel: u64,
    /// The most [`operations`](super::verify::operations) that any step, and that `finally`, has run, before the
    /// canonical checkpoint.
    pub most_operations: [u64; 2],
    /// All that have run.
    pub operations: u64,
    core: &'a Core,
    interface: &'a Interface,
    outside: &'a interface::Core,
    memory: Memory<'a>,
    activations: IndexVec<FunctionId, Option<Activation>>,
}

impl<'a, H: Host> Machine<'a, H> {
    /// An instance of the core with that index, whose state is not yet set up.
    pub fn new(core: &'a Core, interface: &'a Interface, index: usize, host: H) -> Self {
        let outside = &interface.cores[index];
        Machine {
            host,
            cpu: Cpu::V4,
            recoverable: false,
            fuel: u64::MAX,
            most_operations: [0; 2],
            operations: 0,
            core,
            interface,
            outside,
            memory: Memory::new(core, interface, outside),
            activations: core.functions.iter().map(|function| Some(Activation::new(function, &core.regions))).collect(),
        }
    }

    pub fn state(&self) -> &[u8] {
        &self.memory.state
    }

    /// For setting params.
    pub fn state_mut(&mut self) -> &mut [u8] {
        &mut self.memory.state
    }

    pub fn fault(&self) -> Option<FaultReport> {
        FaultReport::in_state(self.state())
    }

    pub fn init(&mut self) -> Result<(), Defect> {
        if self.core.checkpoint == Checkpoint::Canonical {
            return self.call_role(Role::Init, &[]).map(drop);
        }
        self.memory.state.fill(0);
        match self.run_part(Role::Setup) {
            Ok(()) => self.set_phase(Phase::Running),
            Err(Stop::Fault(..)) => {}
            Err(Stop::Defect(defect)) => return Err(defect),
        }
        Ok(())
    }

    pub fn run(&mut self, io: &mut Io) -> Result<Status, Defect> {
        self.enter(io, Role::Run, Self::run_steps)
    }

    pub fn finish(&mut self, io: &mut Io) -> Result<Status, Defect> {
        self.enter(io, Role::Finish, Self::run_finally)
    }

    /// Clears the fault of a step or of `finally`.
    pub fn recover(&mut self) -> Result<(), Defect> {
        if self.core.checkpoint == Checkpoint::Canonical {
            return self.call_role(Role::Recover, &[]).map(drop);
        }
        if self.is_in(Phase::Faulted) {
            self.memory.state[..offset::PHASE as usize].fill(0);
            self.set_phase(Phase::Running);
        }
        Ok(())
    }

    /// Makes a call with `io`: of the function in that role if there is one yet, or else of its stand-in.
    fn enter(
        &mut self,
        io: &mut Io,
        role: Role,
        stand_in: fn(&mut Self) -> Result<Status, Defect>,
    ) -> Result<Status, Defect> {
        self.memory.open(io);
        let status = if self.core.checkpoint == Checkpoint::Canonical {
            let code = self.call_role(role, &[IO_POINTER])?;
            let status =
                [Status::Done, Status::Full, Status::Fault].into_iter().find(|&status| code == [status as Bits]);
            status.ok_or_else(|| Defect(format!("{role:?} returned {code:?}")))?
        } else {
            stand_in(self)?
        };
        self.memory.close(io).map(|()| status)
    }

    fn call_role(&mut self, role: Role, arguments: &[Bits]) -> Result<Vec<Bits>, Defect> {
        let function = self.core.function(role).ok_or_else(|| Defect(format!("the core has no {role:?}")))?;
        self.call(function, arguments).map_err(|stop| match stop {
            Stop::Defect(defect) => defect,
            Stop::Fault(Raised { kind, .. }) => Defect(format!("a {} fault has no exit", kind.name())),
        })
    }

    fn run_steps(&mut self) -> Result<Status, Defect> {
        if !self.is_in(Phase::Running) {
            return Ok(self.refuse());
        }
        loop {
            let outside = self.outside;
            let status = match (&outside.clock, &outside.order) {
                (&Clock::Steps(steps), _) if self.memory.word(offset::STEP_COUNTER) < steps => self.step(None)?,
                (&Clock::Per(input), _) if self.memory.record(input).is_some() => self.step(Some(input))?,
                (Clock::Merge(streams), Some(order))
                    if let Some(next) = merge::next(streams, order, self.interface, &self.memory) =>
                {
                    self.merged_step(next, streams[next.source], order)?
                }
                _ => return Ok(Status::Done),
            };
            if status != Status::Done {
                return Ok(status);
            }
        }
    }

    /// Runs a step, and takes its record if it has one from the host.
    fn step(&mut self, input: Option<StreamId>) -> Result<Status, Defect> {
        let status = self.attempt(Role::Step, |written| written.per_step)?;
        if let (Status::Done, Some(input)) = (status, input) {
            self.memory.pass_record(input);
        }
        Ok(status)
    }

    fn merged_step(
        &mut self,
        next: merge::Next,
        Merged { stream, .. }: Merged,
        order: &Order,
    ) -> Result<Status, Defect> {
        if !self.memory.reserve(self.outside.writes.iter().map(|written| written.per_step)) {
            return Ok(Status::Full);
        }
        self.memory.clock = Some(stream);
        self.memory.set(order.offset + Order::SOURCE, Scalar::U32, next.source as Bits);
        if next.is_record {
            return self.step(Some(stream));
        }
        // This is not taken back, so a tick that faults does not come again.
        self.memory.set(order.offset + Order::LATEST, order.key.scalar(), next.key as Bits);
        let pauses = read_scalar(&self.state()[(order.offset + Order::PAUSES) as usize..], Scalar::U32) != 0;
        self.step(None).map(|status| if pauses && status == Status::Done { Status::Full } else { status })
    }

    fn run_finally(&mut self) -> Result<Status, Defect> {
        if !self.is_in(Phase::Running) {
            return Ok(if self.is_in(Phase::Finished) { Status::Done } else { self.refuse() });
        }
        let status = self.attempt(Role::Finally, |written| written.in_finish)?;
        if status == Status::Done {
            self.set_phase(Phase::Finished);
        }
        Ok(status)
    }

    /// Runs a step or `finally` if the outputs have the room that it `needs`. A fault takes its records back.
    fn attempt(&mut self, part: Role, needs: fn(&interface::Written) -> u32) -> Result<Status, Defect> {
        if !self.memory.reserve(self.outside.writes.iter().map(needs)) {
            return Ok(Status::Full);
        }
        let (state, operations) = (self.recoverable.then(|| self.memory.state.clone()), self.operations);
        let outcome = self.run_part(part);
        let most = &mut self.most_operations[usize::from(part == Role::Finally)];
        *most = (self.operations - operations).max(*most);
        match outcome {
            Ok(()) => Ok(Status::Done),
            Err(Stop::Defect(defect)) => Err(defect),
            Err(Stop::Fault(raised)) => {
                self.memory.take_back(state);
                self.report(raised);
                self.set_phase(Phase::Faulted);
                Ok(Status::Fault)
            }
        }
    }

    /// Runs one of the three bodies, or the part of the graph that will become it.
    fn run_part(&mut self, part: Role) -> Result<(), Stop> {
        let core = self.core;
        let Some(id) = core.function(part) else {
            let id = FunctionId::GRAPH;
            let edges = core.functions[id][Block::LOOP_CHECK].terminator.edges();
            let start =
                if part == Role::Setup { Block::ENTRY } else { edges[usize::from(part == Role::Finally)].target };
            return self.run_from(id, start, &[]).map(drop);
        };
        if part != Role::Step {
            return self.call(id, &[]).map(drop);
        }
        let (step, number) = (&core.functions[id], self.memory.word(offset::STEP_COUNTER));
        let cells = step
            .carried
            .iter()
            .zip(&step[Block::ENTRY].params[1..])
            .map(|(&cell, &param)| (cell, step[param].ty.scalar));
        let mut arguments = vec![number];
        for (cell, scalar) in cells.clone() {
            arguments.push(self.memory.load(cell, 0, scalar, &[])?);
        }
        for ((cell, scalar), value) in cells.zip(self.call(id, &arguments)?) {
            self.memory.store(cell, 0, scalar, value, &mut [])?;
        }
        self.memory.set(offset::STEP_COUNTER, Scalar::U64, number + 1);
        Ok(())
    }

    /// An earlier fault stands, and any other call out of turn is a `state` fault.
    fn refuse(&mut self) -> Status {
        if !self.is_in(Phase::Faulted) && !self.is_in(Phase::Misused) {
            self.report(Raised { kind: Fault::State, origin: Origin::CORE, addend: 0 });
            self.set_phase(Phase::Misused);
        }
        Status::Fault
    }

    fn report(&mut self, Raised { kind, origin, addend }: Raised) {
        let (Position { line, column, .. }, site) = self.core.origins.fault(origin);
        for (offset, value) in [
            (offset::FAULT_KIND, kind as u32),
            (offset::FAULT_LINE, line),
            (offset::FAULT_COLUMN, column),
            (offset::FAULT_SITE, site.plus(addend).raw()),
        ] {
            self.memory.set(offset, Scalar::U32, value.into());
        }
        self.memory.set(offset::FAULT_STEP, Scalar::U64, self.memory.word(offset::STEP_COUNTER));
    }

    fn is_in(&self, phase: Phase) -> bool {
        self.memory.word(offset::PHASE) == self.outside.tag + phase as u64
    }

    fn set_phase(&mut self, phase: Phase) {
        self.memory.set(offset::PHASE, Scalar::U64, self.outside.tag + phase as u64);
    }
}

//! An interpreter for every checkpoint: the oracle that passes and machine code are compared with.
//!
//! A [`Machine`] has the shape of the C API and a state of the same layout. Before the canonical checkpoint it plays
//! the API's part itself; from then on it only calls the core's functions. It checks every bound, pointer and
//! precondition, and reports a broken one as a [`Defect`]. The core must have passed the verifier.

mod execute;
mod lanes;
mod memory;
mod merge;
mod stand_in;
mod stop;

use execute::Activation;
use index_vec::IndexVec;
pub use memory::{Feed, Io, Sink, read_scalar, write_scalar};
use memory::{IO_POINTER, Memory};
pub use stop::Defect;
use stop::{Raised, Stop};

use super::{Address, Checkpoint, Core, FunctionId, Inst, Role, Value};
use crate::interface::{self, ExternId, FaultSiteId, Interface, Lifecycle, Status, offset};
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
            Ok(()) => self.set_phase(Lifecycle::Running),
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
        if self.is_in(Lifecycle::Faulted) {
            self.memory.state[..offset::PHASE as usize].fill(0);
            self.set_phase(Lifecycle::Running);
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
}

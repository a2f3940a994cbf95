//! Plays the part of the C API for a core that is not yet canonical.

use super::memory::read_scalar;
use super::stop::{Defect, Raised, Stop};
use super::{Host, Machine, merge};
use crate::interface::{self, Clock, Lifecycle, Merged, Order, Status, StreamId, offset};
use crate::l0::{Block, FunctionId, Origin, Role};
use crate::scalar::{Bits, Fault, Scalar};

impl<H: Host> Machine<'_, H> {
    pub(super) fn run_steps(&mut self) -> Result<Status, Defect> {
        if !self.is_in(Lifecycle::Running) {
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

    pub(super) fn run_finally(&mut self) -> Result<Status, Defect> {
        if !self.is_in(Lifecycle::Running) {
            return Ok(if self.is_in(Lifecycle::Finished) { Status::Done } else { self.refuse() });
        }
        let status = self.attempt(Role::Finally, |written| written.in_finish)?;
        if status == Status::Done {
            self.set_phase(Lifecycle::Finished);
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
                self.set_phase(Lifecycle::Faulted);
                Ok(Status::Fault)
            }
        }
    }

    /// Runs one of the three bodies, or the part of the graph that will become it.
    pub(super) fn run_part(&mut self, part: Role) -> Result<(), Stop> {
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
        if !self.is_in(Lifecycle::Faulted) && !self.is_in(Lifecycle::Misused) {
            self.report(Raised { kind: Fault::State, origin: Origin::CORE, addend: 0 });
            self.set_phase(Lifecycle::Misused);
        }
        Status::Fault
    }

    pub(super) fn is_in(&self, phase: Lifecycle) -> bool {
        self.memory.word(offset::PHASE) == self.outside.tag + phase as u64
    }

    pub(super) fn set_phase(&mut self, phase: Lifecycle) {
        self.memory.set(offset::PHASE, Scalar::U64, self.outside.tag + phase as u64);
    }
}

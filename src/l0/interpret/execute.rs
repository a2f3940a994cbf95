//! Runs functions: control flow, memory, calls, and the exits of faults.

use super::lanes::Registers;
use super::memory::JUNK;
use super::stop::{Defect, Raised, Stop};
use super::{Host, Machine, Moment};
use crate::interface::Status;
use crate::l0::analysis::{Cfg, Dominators};
use crate::l0::text::Printer;
use crate::l0::verify::operations;
use crate::l0::{Block, Checkpoint, Function, FunctionId, Home, Inst, Op, Origin, Regions, Role, Terminator, Value};
use crate::scalar::{Bits, Fault, Scalar};

/// The values and frame of a function. Nothing is recursive, so each function has one.
pub struct Activation {
    registers: Registers,
    frame: Vec<u8>,
}

impl Activation {
    pub fn new(function: &Function, regions: &Regions) -> Activation {
        let end = |home: &Home, size| if let Home::Frame(start) = home { start + size } else { 0 };
        let size = regions.iter().map(|region| end(&region.home, region.size)).max().unwrap_or(0);
        Activation { registers: Registers::new(function), frame: vec![JUNK; size as usize] }
    }
}

/// The `OnFault` that governs an instruction: the nearest that dominates it.
fn governor(function: &Function, block: Block, value: Value) -> Option<&Inst> {
    let dominators = Dominators::new(&Cfg::new(function));
    let above = std::iter::successors(dominators.parent(block), |&block| dominators.parent(block));
    let before = function[block].insts.iter().rev().skip_while(|&&other| other != value);
    let earlier = before.chain(above.flat_map(|block| function[block].insts.iter().rev()));
    earlier.map(|&value| &function[value]).find(|inst| matches!(inst.op, Op::OnFault(_)))
}

impl<H: Host> Machine<'_, H> {
    pub(super) fn call(&mut self, id: FunctionId, arguments: &[Bits]) -> Result<Vec<Bits>, Stop> {
        self.run_from(id, Block::ENTRY, arguments)
    }

    /// Runs until the function returns, or until a graph comes to `loop_check`.
    pub(super) fn run_from(&mut self, id: FunctionId, start: Block, arguments: &[Bits]) -> Result<Vec<Bits>, Stop> {
        let mut activation = self.activations[id].take().ok_or_else(|| Defect("a function calls itself".into()))?;
        activation.frame.fill(JUNK);
        activation.registers.scatter(&self.core.functions[id][start].params, arguments);
        let results = self.run_blocks(id, start, &mut activation);
        self.activations[id] = Some(activation);
        results
    }

    fn run_blocks(&mut self, id: FunctionId, mut block: Block, activation: &mut Activation) -> Result<Vec<Bits>, Stop> {
        let function = &self.core.functions[id];
        while function.role != Role::Graph || block != Block::LOOP_CHECK {
            self.fuel = self.fuel.checked_sub(1).ok_or_else(|| Defect("the code does not end".into()))?;
            for &value in &function[block].insts {
                match self.execute(function, value, activation) {
                    Ok(()) => {}
                    Err(Stop::Fault(raised)) if self.core.checkpoint == Checkpoint::Canonical => {
                        let on_fault = governor(function, block, value).expect("the verifier has seen an exit");
                        return self.take_exit(function, on_fault, raised, activation);
                    }
                    Err(Stop::Defect(Defect(cause))) => {
                        let printer = Printer::new(self.core, self.interface);
                        let (name, inst) = (printer.function_name(id), printer.function(id).inst(value));
                        return Err(Defect(format!("{cause}, in `{name}`: {inst}")).into());
                    }
                    Err(fault) => return Err(fault),
                }
            }
            let registers = &mut activation.registers;
            let edge = match &function[block].terminator {
                Terminator::Jump(edge) => edge,
                Terminator::Branch { condition, edges, .. } => &edges[usize::from(registers.scalar(*condition) == 0)],
                Terminator::Return(results) => return Ok(registers.gather(results).to_vec()),
                Terminator::TailCall(callee, arguments) => return self.call(*callee, &registers.gather(arguments)),
            };
            registers.scatter(&function[edge.target].params, &registers.gather(&edge.args));
            block = edge.target;
        }
        Ok(Vec::new())
    }

    fn take_exit(
        &mut self,
        function: &Function,
        on_fault: &Inst,
        raised: Raised,
        Activation { registers, frame }: &mut Activation,
    ) -> Result<Vec<Bits>, Stop> {
        let Op::OnFault(exit) = on_fault.op else { unreachable!("it governs faults") };
        let exit = &function.fault_exits[exit];
        for (write, &value) in exit.writes.iter().zip(&on_fault.args[1..]) {
            let is_io = self.core.regions[write.address.region].home == Home::Io;
            let place = if is_io { registers.scalar(on_fault.args[0]) } else { 0 };
            let bits = registers.scalar(value).wrapping_add_signed(write.addend.into());
            self.memory.store(write.address, place, function[value].ty.scalar, bits, frame)?;
        }
        if exit.reports {
            self.report(raised);
        }
        if let Some(then) = exit.then {
            self.call(then, &[])?;
        }
        Ok(vec![Status::Fault as Bits])
    }

    fn execute(&mut self, function: &Function, value: Value, activation: &mut Activation) -> Result<(), Stop> {
        let (inst, Activation { registers, frame }) = (&function[value], activation);
        self.host.observe(Moment { value, inst, memory: &self.memory, frame });
        self.operations += operations(inst.op);
        let first = inst.args.first().map(|&first| (function[first].ty.scalar, registers.scalar(first)));
        match (inst.op, first) {
            (Op::Load(address), _) => {
                for lane in 0..inst.ty.lanes.into() {
                    let place = self.place(inst, registers, inst.ty.scalar, lane);
                    registers.set(value, lane, self.memory.load(address, place, inst.ty.scalar, frame)?);
                }
            }
            (Op::Store(address), Some((scalar, _))) => {
                for (lane, &bits) in registers.get(inst.args[0]).iter().enumerate() {
                    self.memory.store(address, self.place(inst, registers, scalar, lane), scalar, bits, frame)?;
                }
            }
            (Op::Fill(address, count), Some((scalar, bits))) => {
                for index in 0..count {
                    self.memory.store(address, (index * scalar.size()).into(), scalar, bits, frame)?;
                }
            }
            // As at -O0, where a bound local has its memory.
            (Op::Bind(cell), Some((scalar, bits))) if self.core.checkpoint == Checkpoint::Emitted => {
                self.memory.store(cell, 0, scalar, bits, frame)?;
            }
            (Op::Guard(kind), Some((_, 0))) => return Err(Stop::fault(kind, inst.origin)),
            (Op::QueuePush(queue), Some((scalar, bits))) => self.memory.push(queue, scalar, bits)?,
            (Op::QueuePop(queue), _) => {
                let word = self.memory.pop(queue).ok_or(Stop::fault(Fault::State, inst.origin))?;
                registers.set(value, 0, inst.ty.scalar.wrap(word));
            }
            (Op::Emit(stream), Some((_, 1))) => {
                self.memory.emit(stream, inst.args[1..].iter().map(|&field| registers.scalar(field)))?;
            }
            (Op::CallExtern(callee), _) => {
                let result = self.host.call(callee, &registers.gather(&inst.args));
                let result = result.ok_or_else(|| Defect("the host has no such function".into()))?;
                registers.scatter(&[value], &[inst.ty.scalar.wrap(result)]);
            }
            (Op::Call(callee), _) => {
                let results = self.call(callee.id, &registers.gather(&inst.args));
                registers.scatter(&[value], &results.map_err(|stop| self.unwound(stop, callee.id, inst.origin))?);
            }
            (Op::HasRecord(region), _) => {
                let is_clock =
                    self.memory.clock.is_some_and(|clock| self.core.regions[region].home == Home::Stream(clock));
                registers.set(value, 0, is_clock.into());
            }
            (Op::CpuLevel, _) => registers.set(value, 0, self.cpu as Bits),
            (Op::Bind(_) | Op::Nop | Op::Guard(_) | Op::Emit(_) | Op::OnFault(_), _) => {}
            _ => registers.compute(function, value)?,
        }
        Ok(())
    }

    /// A callee's fault as its caller's. One in the standard library moves to the call.
    fn unwound(&self, stop: Stop, callee: FunctionId, call: Origin) -> Stop {
        let (Stop::Fault(Raised { kind, origin, addend }), origins) = (&stop, &self.core.origins) else { return stop };
        let is_standard = origins.routine_of(self.core.functions[callee].role).is_some_and(|own| own.is_standard);
        let (origin, other) = if is_standard { (call, *origin) } else { (*origin, call) };
        Stop::Fault(Raised { kind: *kind, origin, addend: origins[other].fault_site.plus(*addend).raw() })
    }

    /// Where a lane of an access is: at a pointer, or some bytes past the access's address.
    fn place(&self, inst: &Inst, registers: &Registers, scalar: Scalar, lane: usize) -> u64 {
        let size = u64::from(scalar.size());
        let is_hosts = inst.op.address().is_some_and(|address| self.core.regions[address.region].home.is_hosts());
        let has_pointer = is_hosts && self.core.checkpoint == Checkpoint::Canonical;
        match inst.place() {
            None => lane as u64 * size,
            Some(pointer) if has_pointer => registers.scalar(pointer).wrapping_add(lane as u64 * size),
            Some(index) => (registers.scalar(index) + lane as u64) * size,
        }
    }
}

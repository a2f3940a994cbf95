//! Allocated machine IR to bytes, with their rows and unwind steps.

mod assembler;
mod cells;
mod fault;
mod frame;
mod holding;
mod layout;
mod moves;
mod support;
mod tails;

use regalloc2::{Allocation, Inst, PReg, ProgPoint};
pub use support::support_routine;

use self::assembler::{Assembler, Label};
use self::cells::Trail;
use self::fault::{Faults, STACK_FOR_FAULTS};
use self::frame::Frame;
use self::layout::Layout;
use super::allocate::Assignment;
use super::isa::integer::{Alu, RET, TEST};
use super::isa::register::{GENERAL, RAX, RDI, RSP, dwarf_number};
use super::isa::vector::VZEROUPPER;
use super::isa::{Base, Condition, Instruction, Memory, Rm, Size};
use super::mir::{self, Kind, OperandIndex, Source, indices};
use crate::code::{self, Row, Support, Symbol};
use crate::l0::{self, Origin, Role, Value};
use crate::target::OptLevel;

struct Emitter<'a> {
    core: &'a l0::Core,
    source: &'a l0::Function,
    function: &'a mir::Function,
    assignment: &'a Assignment,
    frame: &'a Frame,
    layout: &'a Layout,
    /// Whether each block may be copied.
    tails: &'a [bool],
    asm: Assembler,
    faults: Faults,
    /// Only if there are cells to follow.
    trail: Option<Trail>,
    /// Whether the code now being written runs with the frame.
    is_framed: bool,
}

pub fn emit(
    core: &l0::Core,
    source: &l0::Function,
    function: &mir::Function,
    assignment: &Assignment,
    level: OptLevel,
) -> code::Function {
    let tails = &tails::find(function, assignment, level);
    let frame = &Frame::new(function, assignment, tails, level);
    let layout = &Layout::new(function, assignment, level, frame);
    let asm = Assembler::new(function.has_avx(), function.blocks.len(), function.insts.len());
    let has_cells = function.insts.iter().any(|inst| matches!(inst.kind, Kind::Bind(_)));
    let trail = has_cells.then(|| Trail {
        blocks: vec![0..0; function.blocks.len()],
        insts: vec![0..0; function.insts.len()],
        move_ends: vec![0; assignment.moves.len()],
        stubs: Vec::new(),
    });
    let mut emitter = Emitter {
        core,
        source,
        function,
        assignment,
        frame,
        layout,
        tails,
        asm,
        faults: Faults::default(),
        trail,
        is_framed: false,
    };
    if !matches!(source.role, Role::Helper(_)) {
        emitter.row(Origin::CORE, None, false);
        emitter.asm.landing_pad();
        emitter.asm.code.prologue_end = emitter.asm.offset();
    }
    emitter.blocks();
    emitter.fault_code();
    let (mut code, offsets) = emitter.asm.finish();
    if let Some(mut trail) = emitter.trail {
        trail.stubs.sort_unstable_by_key(|&(trap, _)| trap);
        code.cells = cells::ranges(&core.origins, source, function, assignment, &trail);
        code.cells.iter_mut().for_each(|cell| cell.range = offsets.of(cell.range.start)..offsets.of(cell.range.end));
    }
    if source.role == Role::Run {
        code.alignment = assembler::CACHE_LINE;
    }
    code.state_base = dwarf_number(function.state);
    code.frame_base = (dwarf_number(RSP), frame.locals);
    code.stack_size = frame.stack_size() + STACK_FOR_FAULTS;
    code
}

impl<'a> Emitter<'a> {
    fn blocks(&mut self) {
        let layout = self.layout;
        let mut loops = layout.tight_loops.iter().peekable();
        let mut loop_end = None;
        for (position, &block) in layout.order.iter().enumerate() {
            if let Some(&(_, last)) = loops.next_if(|&&(first, _)| first == position) {
                let end = self.asm.label();
                self.asm.align_loop(end);
                loop_end = Some((last, end));
            }
            self.block(block, layout.order.get(position + 1).copied());
            if let Some((_, end)) = loop_end.filter(|&(last, _)| last == position) {
                self.asm.bind(end);
            }
        }
    }

    fn block(&mut self, block: usize, next: Option<usize>) {
        let (function, start) = (self.function, self.asm.offset());
        let insts = &function.blocks[block].insts;
        let makes_frame = self.frame.is_made_in[block];
        self.assume_frame(self.frame.is_framed[block] && !makes_frame);
        self.asm.bind(Label::new(block));
        if makes_frame {
            if block == 0 {
                self.row(Origin::CORE, None, false);
            } else {
                self.row_for(function.insts[insts.start as usize].source, false);
            }
            self.frame.enter(&mut self.asm);
            self.is_framed = true;
            if block == 0 {
                self.asm.code.prologue_end = self.asm.offset();
            }
        }
        self.body(block, next);
        if let Some(trail) = &mut self.trail {
            trail.blocks[block] = start..self.asm.offset();
        }
        if let Some(tail) = self.copied_tail(block, next) {
            // No variable is followed through a copy.
            let trail = self.trail.take();
            self.body(tail, next);
            self.trail = trail;
        }
    }

    /// The block that is written again at the end of this one, rather than jumped to.
    fn copied_tail(&self, block: usize, next: Option<usize>) -> Option<usize> {
        let data = &self.function.blocks[block];
        let &[successor] = &data.successors[..] else { return None };
        let tail = self.layout.targets[successor.index()];
        let saves_jump = self.tails[tail] && next != Some(tail) && !data.is_cold && !self.frame.is_made_in[tail];
        (saves_jump || self.frame.is_skipped(block, tail)).then_some(tail)
    }

    fn body(&mut self, block: usize, next: Option<usize>) {
        let (function, assignment) = (self.function, self.assignment);
        let insts = &function.blocks[block].insts;
        let mut next_move = assignment.moves.len() - assignment.moves_from(insts.start).len();
        for index in indices(insts) {
            self.row_for(function.insts[index].source, false);
            self.moves(&mut next_move, ProgPoint::before(Inst::new(index)));
            let start = self.asm.offset();
            self.inst(block, index, next);
            if let Some(trail) = &mut self.trail {
                trail.insts[index] = start..self.asm.offset();
            }
            self.moves(&mut next_move, ProgPoint::after(Inst::new(index)));
        }
    }

    /// Makes the moves at a point, which begin with the `next` if there are any.
    fn moves(&mut self, next: &mut usize, point: ProgPoint) {
        while let Some(step) = self.assignment.moves.get(*next).filter(|step| step.at == point) {
            self.transfer(step.from, step.to);
            if let Some(trail) = &mut self.trail {
                trail.move_ends[*next] = self.asm.offset();
            }
            *next += 1;
        }
    }

    fn assume_frame(&mut self, is_framed: bool) {
        if std::mem::replace(&mut self.is_framed, is_framed) != is_framed {
            self.frame.describe(&mut self.asm, is_framed);
        }
    }

    fn row_for(&mut self, source: Source, is_fault_stub: bool) -> Origin {
        match source {
            Source::Value(value) => self.row(self.source[value].origin, Some(value), is_fault_stub),
            Source::Terminator(block) => self.row(self.source[block].origin, None, is_fault_stub),
        }
    }

    /// Begins a row, in place of one that got no code.
    fn row(&mut self, origin: Origin, value: Option<Value>, is_fault_stub: bool) -> Origin {
        let (offset, rows) = (self.asm.offset(), &mut self.asm.code.rows);
        rows.pop_if(|last| last.offset == offset);
        let row = Row { offset, origin, value, is_fault_stub };
        if rows.last().is_none_or(|last| Row { offset, ..*last } != row) {
            rows.push(row);
        }
        origin
    }

    fn allocations(&self, inst: usize) -> &'a [Allocation] {
        self.assignment.places(&self.function.insts[inst])
    }

    fn transfer(&mut self, from: Allocation, to: Allocation) {
        let size = |register: PReg| if register.class() == GENERAL { Size::Qword } else { self.function.widest };
        match (from.as_reg(), to.as_reg(), from.as_stack().or(to.as_stack())) {
            (Some(from), Some(to), _) => self.asm.copy(to, from, size(to)),
            (Some(from), _, Some(slot)) => self.asm.store(self.frame.slot(slot), from, size(from)),
            (_, Some(to), Some(slot)) => self.asm.load(to, self.frame.slot(slot), size(to)),
            _ => unreachable!("the allocator moves nothing from memory to memory"),
        }
    }

    /// An instruction with its real registers.
    fn allocated(&self, index: usize) -> Instruction<PReg> {
        let (allocations, template) = (self.allocations(index), &self.function.insts[index].instruction);
        let register = |operand: OperandIndex| PReg::from_index(allocations[usize::from(operand)].index());
        let rm = match template.rm {
            Rm::None => Rm::None,
            Rm::Register(operand) => match allocations[usize::from(operand)].as_stack() {
                Some(slot) => self.frame.slot(slot).into(),
                None => Rm::Register(register(operand)),
            },
            Rm::Memory(memory) => Rm::Memory(match memory.map(register) {
                memory @ Memory { base: Base::State, .. } => {
                    Memory { base: Base::Register(self.function.state), ..memory }
                }
                memory @ Memory { base: Base::Frame, .. } => {
                    Memory { base: Base::Register(RSP), ..memory.plus(self.frame.locals) }
                }
                memory => memory,
            }),
        };
        let [reg, extra, mask] = [template.reg, template.extra, template.mask].map(|operand| operand.map(register));
        Instruction { operation: template.operation, reg, extra, rm, mask, zeroing: template.zeroing }
    }

    fn inst(&mut self, block: usize, index: usize, next: Option<usize>) {
        let successor = |number: usize| self.layout.targets[self.function.blocks[block].successors[number].index()];
        let result = || PReg::from_index(self.allocations(index)[0].index());
        match self.function.insts[index].kind {
            Kind::Plain | Kind::Compare | Kind::ZeroTest | Kind::Sum { keeps_flags: true } => {
                self.asm.put(self.allocated(index))
            }
            Kind::Sum { keeps_flags: false } => self.asm.put(as_addition(self.allocated(index))),
            Kind::Constant { bytes: [0, 0, 0, 0, 0, 0, 0, 0], keeps_flags: false } => self.asm.clear(result()),
            Kind::Constant { bytes, .. } => self.asm.constant(result(), u64::from_le_bytes(bytes)),
            Kind::Repeat => {
                let (store, counter, again) = (self.allocated(index), result(), self.asm.label());
                self.asm.bind(again);
                self.asm.put(store);
                self.asm.unary(Alu::Add.immediate().at(Size::Qword).imm(store.operation.size.bytes() as i32), counter);
                self.asm.branch(Condition::NOT_EQUAL, again);
            }
            Kind::CpuLevel => self.cpu_level(result()),
            Kind::Trap { condition, fault, exit, undoes } => {
                let stub = self.stub(index, exit, fault, undoes);
                match condition {
                    Some(condition) => self.asm.branch(condition, stub),
                    None => self.asm.jump(stub),
                }
            }
            Kind::Call(callee) => {
                if let Symbol::Function(_) = callee {
                    self.asm.copy(RDI, self.function.state, Size::Qword);
                } else {
                    // A variadic callee saves this many vector registers.
                    let inst = &self.function.insts[index];
                    let floats = self.function.uses(inst).filter(|value| value.class() != GENERAL).count();
                    self.asm.constant(RAX, floats as u64);
                }
                self.leave_wide_vectors();
                self.asm.call_symbol(callee);
            }
            Kind::Bind(_) | Kind::Entry => {}
            Kind::Jump if self.copied_tail(block, next).is_some() => {}
            Kind::Jump => self.go_to(successor(0), next),
            Kind::Branch(condition) => {
                let (first, second) = (successor(0), successor(1));
                // Where neither follows, the conditional jump is the one that is taken more often.
                let heat = |to: usize| (!self.function.blocks[to].is_cold, self.function.loops_around(to).count());
                let swap = next == Some(first) || next != Some(second) && heat(second) > heat(first);
                let (taken, other) = if swap { (second, first) } else { (first, second) };
                self.asm.branch(condition.negated_if(swap), Label::new(taken));
                self.go_to(other, next);
            }
            Kind::Return => self.ret(),
            Kind::TailCall(callee) => {
                self.asm.copy(RDI, self.function.state, Size::Qword);
                self.leave_wide_vectors();
                self.frame.leave(&mut self.asm, self.is_framed, |asm| asm.tail_call(Symbol::Function(callee)));
            }
        }
    }

    fn go_to(&mut self, block: usize, next: Option<usize>) {
        if next != Some(block) {
            self.asm.jump(Label::new(block));
        }
    }

    fn cpu_level(&mut self, result: PReg) {
        let (word, known) = (Memory::at(Base::Symbol(Symbol::CpuLevel), 0), self.asm.label());
        self.asm.load(result, word, Size::Dword);
        self.asm.binary(TEST.at(Size::Dword), result, result);
        self.asm.branch(Condition::NOT_EQUAL, known);
        self.asm.call_symbol(Symbol::Support(Support::DetectCpu));
        self.asm.load(result, word, Size::Dword);
        self.asm.bind(known);
    }

    /// Legacy vector instructions elsewhere would be slow while the upper halves are in use.
    fn leave_wide_vectors(&mut self) {
        if self.function.is_wide() {
            self.asm.bare(VZEROUPPER);
        }
    }

    fn ret(&mut self) {
        self.leave_wide_vectors();
        self.frame.leave(&mut self.asm, self.is_framed, |asm| asm.bare(RET));
    }
}

/// A `lea` as an `add`, which is shorter and has more ports, if it adds one thing to its own destination.
fn as_addition(lea: Instruction<PReg>) -> Instruction<PReg> {
    let (Some(sum), Rm::Memory(Memory { base: Base::Register(base), index, shift: 0, displacement, .. })) =
        (lea.reg, lea.rm)
    else {
        return lea;
    };
    let size = lea.operation.size;
    let add = |other: PReg| Instruction::new(Alu::Add.into_register().at(size), Some(sum), other.into());
    match (index, displacement) {
        // Only the negative of 128 fits in a byte.
        (None, 128) if base == sum => Instruction::new(Alu::Sub.immediate().at(size).imm(-128), None, sum.into()),
        (None, _) if base == sum => Instruction::new(Alu::Add.immediate().at(size).imm(displacement), None, sum.into()),
        (Some(index), 0) if base == sum => add(index),
        (Some(index), 0) if index == sum => add(base),
        _ => lea,
    }
}

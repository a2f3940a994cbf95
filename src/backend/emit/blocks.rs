//! Writes a function's blocks in their order, and then its faults' ways out.

use regalloc2::{PReg, ProgPoint};

use super::assembler::{Assembler, CACHE_LINE, Destination, Jump, Label, Operands};
use super::cells::{self, Trail};
use super::fault::{self, Faults};
use super::frame::{Frame, Prologue};
use super::layout::BlockOrder;
use super::scopes::ScopeIndex;
use super::tails;
use super::writer::Writer;
use crate::backend::allocate::Assignment;
use crate::backend::mir::{self, Inst, Kind, indices};
use crate::backend::registers::GENERAL;
use crate::code::{self, Symbol};
use crate::l0::{self, Origin, Role};
use crate::target::OptLevel;

struct Emitter<'a, I: Prologue> {
    out: Writer<'a, I>,
    layout: &'a BlockOrder,
    /// Whether each block may be copied.
    tails: &'a [bool],
    faults: Faults,
}

/// The code of a function whose registers have been allocated.
pub fn emit<I: Prologue>(
    core: &l0::Core,
    scopes: &ScopeIndex,
    source: &l0::Function,
    function: &mir::Function<I>,
    assignment: &Assignment,
    level: OptLevel,
) -> code::Function {
    let tails = &tails::find(function, assignment, level);
    let frame = &Frame::new(function, assignment, tails, level);
    let layout = &BlockOrder::new(function, assignment, level, frame);
    let asm = Assembler::new(function.cpu, function.widest, function.blocks.len(), function.insts.len());
    let trail = Trail::new(function, assignment);
    let mut out = Writer { core, source, function, assignment, frame, asm, trail, is_framed: false };
    if !matches!(source.role, Role::Helper(_)) {
        out.row(Origin::CORE, None, false);
        I::landing_pad(&mut out.asm);
        out.asm.code.prologue_end = out.asm.offset();
    }
    let mut emitter = Emitter { out, layout, tails, faults: Faults::default() };
    emitter.blocks();
    let Emitter { mut out, faults, .. } = emitter;
    faults.write(&mut out);

    let (mut code, offsets) = out.asm.finish();
    if let Some(mut trail) = out.trail {
        trail.stubs.sort_unstable_by_key(|&(trap, _)| trap);
        code.cells = cells::ranges(&core.origins, scopes, source, function, assignment, &trail);
        code.cells.iter_mut().for_each(|cell| cell.range = offsets.of(cell.range.start)..offsets.of(cell.range.end));
    }
    if source.role == Role::Run {
        code.alignment = CACHE_LINE;
    }
    code.state_base = I::dwarf_number(function.state);
    code.frame_base = (I::dwarf_number(I::CONVENTION.stack_pointer), frame.locals);
    code.stack_size = frame.stack_size() + fault::stack_size::<I>();
    code
}

impl<I: Prologue> Emitter<'_, I> {
    fn blocks(&mut self) {
        let layout = self.layout;
        let mut loops = layout.tight_loops.iter().filter(|_| I::ALIGNS_LOOPS).peekable();
        let mut loop_end = None;
        for (position, &block) in layout.order.iter().enumerate() {
            if let Some(&(_, last)) = loops.next_if(|&&(first, _)| first == position) {
                let end = self.out.asm.label();
                self.out.asm.align_loop(end);
                loop_end = Some((last, end));
            }
            self.block(block, layout.order.get(position + 1).copied());
            if let Some((_, end)) = loop_end.filter(|&(last, _)| last == position) {
                self.out.asm.bind(end);
            }
        }
    }

    fn block(&mut self, block: usize, next: Option<usize>) {
        let out = &mut self.out;
        let (function, start, makes_frame) = (out.function, out.asm.offset(), out.frame.is_made_in[block]);
        out.assume_frame(out.frame.is_framed[block] && !makes_frame);
        out.asm.bind(Label::new(block));
        if makes_frame {
            if block == 0 {
                out.row(Origin::CORE, None, false);
            } else {
                out.row_for(function.insts[function.blocks[block].insts.start as usize].site, false);
            }
            out.frame.enter(&mut out.asm);
            out.is_framed = true;
            if block == 0 {
                out.asm.code.prologue_end = out.asm.offset();
            }
        }
        self.body(block, next);
        if let Some(trail) = &mut self.out.trail {
            trail.blocks[block] = start..self.out.asm.offset();
        }
        if let Some(tail) = self.copied_tail(block, next) {
            // No variable is followed through a copy.
            let trail = self.out.trail.take();
            self.body(tail, next);
            self.out.trail = trail;
        }
    }

    /// The block that is written again at the end of this one, rather than jumped to.
    fn copied_tail(&self, block: usize, next: Option<usize>) -> Option<usize> {
        let (data, frame) = (&self.out.function.blocks[block], self.out.frame);
        let &[successor] = &data.successors[..] else { return None };
        let tail = self.layout.targets[successor.index()];
        let saves_jump = self.tails[tail] && next != Some(tail) && !data.is_cold && !frame.is_made_in[tail];
        (saves_jump || frame.is_skipped(block, tail)).then_some(tail)
    }

    fn body(&mut self, block: usize, next: Option<usize>) {
        let (function, assignment) = (self.out.function, self.out.assignment);
        let insts = &function.blocks[block].insts;
        let mut next_move = assignment.moves.len() - assignment.moves_from(insts.start).len();
        for index in indices(insts) {
            self.out.row_for(function.insts[index].site, false);
            self.moves(&mut next_move, ProgPoint::before(regalloc2::Inst::new(index)));
            let start = self.out.asm.offset();
            self.inst(block, index, next);
            if let Some(trail) = &mut self.out.trail {
                trail.insts[index] = start..self.out.asm.offset();
            }
            self.moves(&mut next_move, ProgPoint::after(regalloc2::Inst::new(index)));
        }
    }

    /// Makes the moves at a point, which begin with the `next` if there are any.
    fn moves(&mut self, next: &mut usize, point: ProgPoint) {
        while let Some(step) = self.out.assignment.moves.get(*next).filter(|step| step.at == point) {
            self.out.transfer(step.from, step.to);
            if let Some(trail) = &mut self.out.trail {
                trail.move_ends[*next] = self.out.asm.offset();
            }
            *next += 1;
        }
    }

    fn inst(&mut self, block: usize, index: usize, next: Option<usize>) {
        let function = self.out.function;
        let inst = &function.insts[index];
        let successor = |number: usize| self.layout.targets[function.blocks[block].successors[number].index()];
        match inst.kind {
            Kind::Machine(ref instruction) => {
                let operands = self.out.operands(inst);
                I::instruction(&mut self.out.asm, instruction, operands);
            }
            Kind::Trap(ref trap) => {
                let stub = self.faults.stub(&mut self.out, index, trap);
                let jump = trap.condition.map_or(Jump::Always, |condition| self.branch(inst, condition));
                self.out.asm.jump(jump, stub);
            }
            Kind::Call(callee) => {
                if let Symbol::Function(_) = callee {
                    self.pass_state();
                }
                let floats = function.uses(inst).filter(|value| value.class() != GENERAL).count();
                self.out.asm.call(callee, floats);
            }
            Kind::Argument(Some(bits)) => {
                let place = self.out.assignment.places(inst)[0];
                let slot = || place.as_stack().map(|slot| Destination::Slot(Operands::slot_offset(slot)));
                if let Some(to) = place.as_reg().map(Destination::Register).or_else(slot) {
                    I::set(&mut self.out.asm, to, bits);
                }
            }
            Kind::Bind(_) | Kind::Entry | Kind::Argument(None) => {}
            Kind::Jump if self.copied_tail(block, next).is_some() => {}
            Kind::Jump => self.go_to(successor(0), next),
            Kind::Branch(condition) => {
                let (first, second) = (successor(0), successor(1));
                // Where neither follows, the conditional jump is the one that is taken more often.
                let heat = |to: usize| (!function.blocks[to].is_cold, function.loops_around(to).count());
                let swap = next == Some(first) || next != Some(second) && heat(second) > heat(first);
                let (condition, taken, other) =
                    if swap { (!condition, second, first) } else { (condition, first, second) };
                let jump = self.branch(inst, condition);
                self.out.asm.jump(jump, Label::new(taken));
                self.go_to(other, next);
            }
            Kind::Return => self.out.ret(),
            Kind::TailCall(callee) => {
                self.pass_state();
                self.out
                    .frame
                    .leave(&mut self.out.asm, self.out.is_framed, |asm| asm.tail_call(Symbol::Function(callee)));
            }
        }
    }

    fn branch(&self, inst: &Inst<I>, condition: I::Condition) -> Jump<I> {
        let places = self.out.assignment.places(inst);
        let register = |index: usize| places.get(index).and_then(|place| place.as_reg()).unwrap_or(PReg::invalid());
        Jump::If(condition, [register(0), register(1)])
    }

    fn pass_state(&mut self) {
        self.out.asm.copy(I::CONVENTION.state_argument(), self.out.function.state);
    }

    fn go_to(&mut self, block: usize, next: Option<usize>) {
        if next != Some(block) {
            self.out.asm.jump(Jump::Always, Label::new(block));
        }
    }
}

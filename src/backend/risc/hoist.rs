//! Moves constants out of loops: those that save most, into the registers that each loop has to spare.

use std::ops::Range;

use regalloc2::{OperandConstraint, OperandKind, RegClass, VReg};
use rustc_hash::FxHashMap;

use super::encode::RiscEncode;
use super::instruction::{Base, Constant, Instruction};
use crate::backend::mir::{Function, Inst, Kind};
use crate::backend::registers::{GENERAL, RegisterSet, VECTOR};
use crate::backend::select::{Aliases, Effect};

/// A loop may run far more often than it is taken to, so this share of the runs of its entry is enough.
const MIN_SHARE: f32 = 0.1;
/// The instructions in each iteration that a constant must save if there is no room for it.
const MIN_GAIN_IF_SPILLED: f32 = 0.25;
/// The registers that are left for the constants that stay in a loop.
const MARGIN: isize = 1;

/// A constant that a loop makes, in one place or several.
struct Candidate<I: RiscEncode> {
    inst: Inst<I>,
    register: VReg,
    /// The instructions that make it.
    cost: f32,
    /// How often that happens.
    frequency: f32,
}

/// If an instruction makes a constant: it, and about how many words that takes.
fn as_constant<I: RiscEncode>(inst: &Inst<I>) -> Option<(Instruction, usize)> {
    let Kind::Machine(instruction) = inst.kind else { return None };
    let cost = match instruction {
        Instruction::Constant(Constant::Integer(bits)) => I::integer(I::TEMPORARY, bits).len(),
        Instruction::Constant(Constant::Address(_, offset)) => I::sum(I::TEMPORARY, I::ZERO, offset).len(),
        Instruction::Constant(_) => 2,
        Instruction::Word(_, Effect::None) if inst.operand_count == 1 => 1,
        _ => return None,
    };
    Some((instruction, cost))
}

fn as_candidate<I: RiscEncode>(function: &Function<I>, inst: &Inst<I>) -> Option<(Instruction, Candidate<I>)> {
    let ((constant, cost), register) = as_constant(inst).zip(function.result(inst))?;
    Some((constant, Candidate { inst: *inst, register, cost: cost as f32, frequency: 0.0 }))
}

pub fn constants<I: RiscEncode>(function: &mut Function<I>, blocks: &mut [Vec<Inst<I>>], aliases: &mut Aliases) {
    let dominators = function.dominators();
    for id in 0..function.loops.len() {
        let body = function.loops[id].blocks.clone();
        let preheader = dominators[body.start];
        let chosen = choose(function, body.clone(), blocks, function.blocks[preheader].frequency, aliases);
        for insts in &mut blocks[body] {
            insts.retain(|inst| {
                let hoisted = as_candidate(function, inst).and_then(|(it, own)| Some((chosen.get(&it)?, own)));
                hoisted.inspect(|(hoisted, own)| aliases.set(own.register, hoisted.register)).is_none()
            });
        }
        let mut hoisted: Vec<Inst<I>> = chosen.into_values().map(|candidate| candidate.inst).collect();
        let is_local = |inst: &Inst<I>| {
            matches!(as_constant(inst), Some((Instruction::Constant(Constant::Address(Base::Frame, _)), _)))
        };
        function.blocks[preheader].uses_locals |= hoisted.iter().any(is_local);
        hoisted.sort_unstable_by_key(|inst| inst.first_operand);
        let insts = &mut blocks[preheader];
        let (last, earlier) = insts.split_last().expect("a block ends in a jump");
        let site = last.site;
        let end = earlier.iter().rposition(|inst| !matches!(inst.kind, Kind::Argument(_))).map_or(0, |it| it + 1);
        insts.splice(end..end, hoisted.into_iter().map(|inst| Inst { site, ..inst }));
    }
}

/// The constants to make before a loop that is entered that often.
fn choose<I: RiscEncode>(
    function: &Function<I>,
    body: Range<usize>,
    blocks: &[Vec<Inst<I>>],
    entries: f32,
    aliases: &mut Aliases,
) -> FxHashMap<Instruction, Candidate<I>> {
    let mut found = FxHashMap::<Instruction, Candidate<I>>::default();
    for block in body.clone().filter(|&block| !function.blocks[block].is_cold) {
        for inst in &blocks[block] {
            if let Some((constant, first)) = as_candidate(function, inst) {
                found.entry(constant).or_insert(first).frequency += function.blocks[block].frequency;
            }
        }
    }
    let mut ranked: Vec<_> = found.into_iter().filter(|(_, it)| it.frequency > entries * MIN_SHARE).collect();
    let saving = |it: &Candidate<I>| it.frequency * it.cost;
    ranked.sort_unstable_by(|(_, a), (_, b)| saving(b).total_cmp(&saving(a)).then(a.register.cmp(&b.register)));
    let mut room = [GENERAL, VECTOR].map(|class| spare_registers(function, body.clone(), blocks, class, aliases));
    let iterations = function.blocks[body.start].frequency;
    let has_room = |(_, it): &(Instruction, Candidate<I>)| {
        let room = &mut room[usize::from(it.register.class() == VECTOR)];
        *room -= 1;
        // At worst it is spilled, and each use is one load.
        *room >= 0 || it.frequency * (it.cost - 1.0) >= MIN_GAIN_IF_SPILLED * iterations
    };
    ranked.into_iter().filter(has_room).collect()
}

/// How many registers of a class are free throughout the hot blocks of a loop, whose own constants do not count.
fn spare_registers<I: RiscEncode>(
    function: &Function<I>,
    body: Range<usize>,
    blocks: &[Vec<Inst<I>>],
    class: RegClass,
    aliases: &mut Aliases,
) -> isize {
    let registers = function.registers();
    let mut usable = registers.allocatable & RegisterSet::of_class(class);
    // Where each of the loop's values is defined and last read. One from outside has no such place, nor a constant.
    let (mut spans, mut invariants) = (FxHashMap::<VReg, Option<Range<usize>>>::default(), 0);
    let mut position = 0;
    let mut note = |value: VReg, kind: OperandKind, position: Option<usize>| match kind {
        _ if value.class() != class => {}
        OperandKind::Def => _ = spans.insert(value, position.map(|at| at..at)),
        OperandKind::Use => {
            let span = spans.entry(aliases.resolve(value)).or_insert_with(|| {
                invariants += 1;
                None
            });
            span.iter_mut().zip(position).for_each(|(span, at)| span.end = at);
        }
    };
    for block in body {
        let is_hot = !function.blocks[block].is_cold;
        function
            .params(block)
            .iter()
            .for_each(|&param| note(param, OperandKind::Def, Some(position).filter(|_| is_hot)));
        for inst in &blocks[block] {
            position += 1;
            let at = Some(position).filter(|_| is_hot && as_constant(inst).is_none());
            for operand in function.real_operands(inst) {
                if operand.kind() == OperandKind::Def || is_hot && operand.constraint() != OperandConstraint::Any {
                    note(operand.vreg(), operand.kind(), at);
                }
            }
            if is_hot && matches!(inst.kind, Kind::Call(_)) {
                usable -= registers.clobbered;
            }
        }
        function.args(block).iter().filter(|_| is_hot).for_each(|&arg| note(arg, OperandKind::Use, Some(position)));
    }
    let mut changes = vec![0; position + 1];
    for span in spans.into_values().flatten() {
        changes[span.start] += 1;
        changes[span.end] -= 1;
    }
    let alive = changes.into_iter().scan(0, |alive, change| Some(std::mem::replace(alive, *alive + change)));
    usable.iter().count() as isize - invariants - alive.max().unwrap_or(0) - MARGIN
}

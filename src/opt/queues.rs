//! Turns queues into plain values where pushes and pops pair up, and into loads and stores where they do not.

use std::collections::VecDeque;

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;

use super::edit::{Builder, rewrite};
use super::manager::{CONTROL_FLOW, Context, Facts, Pass};
use crate::interface::{QUEUE_HEADER, QUEUE_WORD};
use crate::l0::{Address, Block, Function, Inst, Op, RegionId, RegionKind, Terminator, Type, Value};
use crate::scalar::{BinaryOp, Comparison, Fault, Scalar};

pub const PASS: Pass = Pass { name: "queues", requires: CONTROL_FLOW, preserves: CONTROL_FLOW, run };

/// Offsets in a queue, and in a closed program's output.
const COUNT: u32 = 0;
const PUSHED: u32 = 8;
const POPPED: u32 = 12;
const CONTENTS: u32 = QUEUE_HEADER;

fn run(function: &mut Function, facts: &Facts, context: &mut Context) -> bool {
    let in_memory = unpaired_queues(function, facts);
    let mut builder = Builder::new(function);
    let body = std::mem::take(&mut builder.function[Block::ENTRY].insts);
    let zero = builder.constant(Type::U32, 0);
    for &queue in in_memory.iter().filter(|&&queue| context.regions[queue].kind == RegionKind::Queue) {
        builder.store(queue.at(PUSHED), None, zero);
        builder.store(queue.at(POPPED), None, zero);
    }
    function[Block::ENTRY].insts.extend(body);

    let is_closed = context.interface.is_closed();
    let mut waiting = FxHashMap::<RegionId, VecDeque<Value>>::default();
    let wants = |inst: &Inst| matches!(inst.op, Op::QueuePush(_) | Op::QueuePop(_));
    rewrite(function, facts.cfg().order.iter().copied(), wants, |b, inst| {
        let Inst { op, ty, .. } = b.function[inst];
        let (Op::QueuePush(queue) | Op::QueuePop(queue)) = op else { return None };
        let (region, pushed) = (&context.regions[queue], b.function[inst].args.first().copied());
        let capacity = |size: u32| (region.size - CONTENTS) / size;
        if let (RegionKind::Output, Some(value)) = (region.kind, pushed) {
            let index = advance(b, queue.at(COUNT), Scalar::U64);
            let index = slot(b, index, capacity(b.ty(value).size()), 1);
            return Some(b.store(queue.at(CONTENTS), Some(index), value));
        }
        // The report of a closed program shows how many words each queue has had.
        if is_closed && pushed.is_some() {
            advance(b, queue.at(COUNT), Scalar::U64);
        }
        match (in_memory.binary_search(&queue).is_ok(), pushed) {
            (false, Some(value)) => {
                waiting.entry(queue).or_default().push_back(value);
                Some(value)
            }
            (false, None) => waiting.entry(queue).or_default().pop_front(),
            (true, Some(value)) => {
                let index = advance(b, queue.at(PUSHED), Scalar::U32);
                let index = slot(b, index, capacity(QUEUE_WORD), QUEUE_WORD / b.ty(value).size());
                Some(b.store(queue.at(CONTENTS), Some(index), value))
            }
            (true, None) => {
                // A loop that pops is bounded only if the queue runs dry, which a unit cannot be trusted to check.
                let [popped, pushed] = [POPPED, PUSHED].map(|offset| b.load(Type::U32, queue.at(offset), None));
                let has_word = b.compare(Comparison::Lt, popped, pushed);
                b.guard(has_word, Fault::State);
                let index = advance(b, queue.at(POPPED), Scalar::U32);
                let index = slot(b, index, capacity(QUEUE_WORD), QUEUE_WORD / ty.size());
                Some(b.load(ty, queue.at(CONTENTS), Some(index)))
            }
        }
    })
}

/// Adds one to a counter, and gives what it was.
fn advance(b: &mut Builder, counter: Address, ty: Scalar) -> Value {
    let old = b.load(ty, counter, None);
    let new = b.binary_with(BinaryOp::AddWrap, old, 1);
    b.store(counter, None, new);
    b.convert(old, Scalar::U64)
}

/// The index of an entry that is `stride` scalars wide. The schedule keeps `position` below the capacity, and the
/// clamp keeps memory safe in a unit that only claims so.
fn slot(b: &mut Builder, position: Value, capacity: u32, stride: u32) -> Value {
    let position = b.binary_with(BinaryOp::Min, position, capacity - 1);
    let index = b.binary_with(BinaryOp::MulWrap, position, stride);
    b.within(index, (capacity - 1) * stride + 1)
}

/// The queues, in order, in which a pop cannot be matched with one push of the same type.
fn unpaired_queues(function: &Function, facts: &Facts) -> Vec<RegionId> {
    let runs_once = blocks_that_run_once(function, facts);
    let mut waiting = FxHashMap::<RegionId, VecDeque<Type>>::default();
    let mut unpaired = Vec::new();
    for &block in &facts.cfg().order {
        for inst in function[block].insts.iter().map(|&inst| &function[inst]) {
            match inst.op {
                Op::QueuePush(queue) if runs_once[block] => {
                    waiting.entry(queue).or_default().push_back(function[inst.args[0]].ty);
                }
                Op::QueuePop(queue)
                    if runs_once[block] && waiting.entry(queue).or_default().pop_front() == Some(inst.ty) => {}
                Op::QueuePush(queue) | Op::QueuePop(queue) => unpaired.push(queue),
                _ => {}
            }
        }
    }
    unpaired.sort_unstable();
    unpaired.dedup();
    unpaired
}

fn blocks_that_run_once(function: &Function, facts: &Facts) -> IndexVec<Block, bool> {
    let mut runs_once = index_vec![false; function.blocks.len()];
    let mut exits =
        function.blocks.indices().filter(|&block| matches!(function[block].terminator, Terminator::Return(_)));
    if let (Some(exit), None) = (exits.next(), exits.next()) {
        for block in facts.dominators().from(exit) {
            runs_once[block] = facts.loops().innermost[block].is_none();
        }
    }
    runs_once
}

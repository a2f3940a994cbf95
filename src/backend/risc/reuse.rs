//! Drops instructions whose result is at hand. L0 repeats nothing, but the words for different operations may: parts
//! of addresses, constants, and comparisons whose answer is still in the flags.

use regalloc2::{Operand, OperandKind, VReg};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::encode::RiscEncode;
use super::instruction::{Effect, Instruction};
use crate::backend::mir::{Function, Inst, Kind};
use crate::backend::select::Aliases;

/// How many instructions back a result is looked for. An older one would tie up its register for too long.
const WINDOW: u32 = 40;

/// An instruction with the registers that it reads.
type Work = (Instruction, SmallVec<[VReg; 3]>);

#[derive(Clone, Copy)]
struct Done {
    result: VReg,
    block: usize,
    /// When it was last used, in hot instructions.
    time: u32,
}

/// For each block, the last other one that every path to it passes.
pub fn dominators<I: RiscEncode>(function: &Function<I>) -> Vec<usize> {
    let mut parents: Vec<usize> = Vec::with_capacity(function.blocks.len());
    for (block, data) in function.blocks.iter().enumerate() {
        let meet = |mut a: usize, mut b: usize| {
            while a != b {
                (a, b) = (a.min(b), parents[a.max(b)]);
            }
            a
        };
        let earlier = data.predecessors.iter().map(|from| from.index()).filter(|&from| from < block);
        parents.push(earlier.reduce(meet).unwrap_or(0));
    }
    parents
}

pub fn result<I: RiscEncode>(inst: &Inst<I>, operands: &[Operand]) -> Option<VReg> {
    operands[inst.operand_range()].iter().find(|it| it.kind() == OperandKind::Def).map(|it| it.vreg())
}

/// `aliases` gets the register that stands for each result that is dropped.
pub fn drop_repeats<I: RiscEncode>(
    function: &mut Function<I>,
    dominators: &[usize],
    blocks: &mut [Vec<Inst<I>>],
    aliases: &mut Aliases,
) {
    let (mut done, mut time) = (FxHashMap::<Work, Done>::default(), 0);
    // By block, the comparison whose answer is in the flags at its end.
    let mut last_flags: Vec<Option<Work>> = Vec::with_capacity(blocks.len());
    for (block, insts) in blocks.iter_mut().enumerate() {
        let data = &function.blocks[block];
        let mut flags = if let [only] = data.predecessors[..] { last_flags[only.index()].clone() } else { None };
        let is_in_reach = |earlier: usize| {
            let mut above = std::iter::successors(Some(block), |&it| (it > earlier).then(|| dominators[it]));
            earlier == block
                || !data.is_cold && function.blocks[earlier].in_loop == data.in_loop && above.any(|it| it == earlier)
        };
        insts.retain(|inst| {
            aliases.resolve_all(&mut function.operands[inst.operand_range()]);
            let instruction = match inst.kind {
                Kind::Machine(instruction) => instruction,
                Kind::Call(_) => {
                    (flags, time) = (None, time + WINDOW);
                    return true;
                }
                _ => return true,
            };
            time += u32::from(!data.is_cold);
            let read = function.operands[inst.operand_range()].iter().filter(|it| it.kind() == OperandKind::Use);
            let work = (instruction, read.map(|it| it.vreg()).collect());
            match (instruction, result(inst, &function.operands)) {
                (Instruction::Word(_, Effect::SetsFlags), None) => return flags.replace(work.clone()) != Some(work),
                (Instruction::Word(_, Effect::SetsFlags | Effect::UpdatesFlags), _) => flags = None,
                (Instruction::Word(_, Effect::None) | Instruction::Constant(_), Some(result)) => {
                    let is_usable = |it: &&mut Done| time - it.time < WINDOW && is_in_reach(it.block);
                    if let Some(earlier) = done.get_mut(&work).filter(is_usable) {
                        aliases.set(result, earlier.result);
                        earlier.time = time;
                        return false;
                    }
                    done.insert(work, Done { result, block, time });
                }
                _ => {}
            }
            true
        });
        last_flags.push(flags);
    }
}

//! Common subexpression elimination on machine IR. L0 repeats nothing, but the instructions for different operations
//! may: parts of addresses, constants, and comparisons whose answer is still in the flags.

use std::hash::Hash;

use regalloc2::{OperandKind, VReg};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::aliases::Aliases;
use crate::backend::mir::{Function, Inst, Isa, Kind, indices};

/// What an instruction does besides computing its result from its sources.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Effect {
    None,
    SetsFlags,
    /// It reads them too.
    UpdatesFlags,
    /// Anything else that makes it more than its sources say, such as reading flags or memory.
    Other,
}

/// An instruction with the registers that it reads.
type Computation<I> = (<I as Isa>::Instruction, SmallVec<[VReg; 3]>);

#[derive(Clone, Copy)]
struct Done {
    result: VReg,
    block: usize,
    /// When it was last used, in hot instructions.
    time: u32,
}

impl<I: Isa> Function<I> {
    /// For each block, the last other one that every path to it passes.
    pub fn dominators(&self) -> Vec<usize> {
        let mut parents: Vec<usize> = Vec::with_capacity(self.blocks.len());
        for (block, data) in self.blocks.iter().enumerate() {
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

    pub fn result(&self, inst: &Inst<I>) -> Option<VReg> {
        self.operands[inst.operand_range()].iter().find(|it| it.kind() == OperandKind::Def).map(|it| it.vreg())
    }
}

/// Drops instructions whose result was used at most `window` instructions before: an older one would tie up its
/// register for too long. `aliases` gets the register that stands for each result that is dropped.
pub fn drop_repeats<I: Isa<Instruction: Eq + Hash>>(
    function: &mut Function<I>,
    aliases: &mut Aliases,
    window: u32,
    effect: impl Fn(&I::Instruction) -> Effect,
) {
    let dominators = function.dominators();
    let (mut done, mut time) = (FxHashMap::<Computation<I>, Done>::default(), 0);
    let mut is_repeat = vec![false; function.insts.len()];
    // By block, the comparison whose answer is in the flags at its end.
    let mut last_flags: Vec<Option<Computation<I>>> = Vec::with_capacity(function.blocks.len());
    for (block, data) in function.blocks.iter().enumerate() {
        let mut flags = if let [only] = data.predecessors[..] { last_flags[only.index()].clone() } else { None };
        let is_in_reach = |earlier: usize| {
            let mut above = std::iter::successors(Some(block), |&it| (it > earlier).then(|| dominators[it]));
            earlier == block
                || !data.is_cold && function.blocks[earlier].in_loop == data.in_loop && above.any(|it| it == earlier)
        };
        for index in indices(&data.insts) {
            let inst = &function.insts[index];
            if let Kind::Call(_) = inst.kind {
                (flags, time) = (None, time + window);
            }
            let Kind::Machine(instruction) = inst.kind else { continue };
            time += u32::from(!data.is_cold);
            let mut work =
                || -> Computation<I> { (instruction, function.uses(inst).map(|it| aliases.resolve(it)).collect()) };
            match (effect(&instruction), function.result(inst)) {
                (Effect::SetsFlags, None) => is_repeat[index] = flags.replace(work()) == flags,
                (Effect::SetsFlags | Effect::UpdatesFlags, _) => flags = None,
                (Effect::None, Some(result)) => {
                    let here = Done { result, block, time };
                    let known = done.entry(work()).or_insert(here);
                    is_repeat[index] = known.result != result && time - known.time < window && is_in_reach(known.block);
                    *known = if is_repeat[index] { Done { time, ..*known } } else { here };
                    aliases.set(result, known.result);
                }
                _ => {}
            }
        }
        last_flags.push(flags);
    }
    let mut verdicts = is_repeat.into_iter();
    function.retain(|_, _, _| verdicts.next() == Some(false));
}

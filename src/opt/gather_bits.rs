//! Sets the bits of a status word on the ways that set them. `word | (if c { 4 } else { 0 })` becomes
//! `if c { word | 4 } else { word }`, which costs a quiet step nothing but the test. LLVM's `InstCombine` calls this
//! folding an operation into a phi.
//!
//! `Or` cannot fault, and its operands may come in any order. They all dominate the result, so they dominate each other
//! in turn, and the word can take in each as soon as it is known.

use index_vec::{IndexVec, index_vec};

use super::edit::{Replacements, defining_blocks};
use super::manager::{CONTROL_FLOW, Context, Facts, Pass};
use crate::l0::{Block, Edge, Function, Op, Origin, Role, Terminator, Value};
use crate::scalar::BinaryOp;

pub const PASS: Pass = Pass { name: "gather-bits", requires: CONTROL_FLOW, preserves: &[], run };

const OR: Op = Op::Binary(BinaryOp::Or);

fn run(function: &mut Function, facts: &Facts, _: &mut Context) -> bool {
    let is_word = |function: &Function, inst: Value| function[inst].op == OR && function[inst].ty.scalar.is_integer();
    let takes_join = |inst: Value| function[inst].args.iter().any(|&arg| function[arg].op == Op::Param);
    if function.role != Role::Step || !function.insts().any(|inst| is_word(function, inst) && takes_join(inst)) {
        return false;
    }
    let mut gatherer = Gatherer::new(function, facts);
    let roots: Vec<Value> =
        gatherer.function.insts_in(&facts.cfg().order).filter(|&inst| is_word(gatherer.function, inst)).collect();
    let trees: Vec<_> = roots.into_iter().rev().filter_map(|root| Some((root, gatherer.operands(root)?))).collect();
    // From the first, since a later tree may have an earlier one's result among its operands.
    trees.iter().rev().for_each(|(root, operands)| gatherer.gather(*root, operands));
    gatherer.finish();
    !trees.is_empty()
}

struct Gatherer<'a> {
    function: &'a mut Function,
    facts: &'a Facts,
    homes: IndexVec<Value, Option<Block>>,
    uses: IndexVec<Value, u32>,
    can_be_zero: IndexVec<Value, bool>,
    /// Whether an instruction is part of a later one's tree.
    is_taken: IndexVec<Value, bool>,
    /// The parameters that now hold a whole word, and what stands for each tree.
    widened: Vec<Value>,
    replacements: Replacements,
}

impl<'a> Gatherer<'a> {
    fn new(function: &'a mut Function, facts: &'a Facts) -> Self {
        let (mut uses, is_taken) = (index_vec![0; function.values.len()], index_vec![false; function.values.len()]);
        let mut can_be_zero = is_taken.clone();
        let operands = function
            .insts()
            .filter(|&inst| !function[inst].is_marker())
            .flat_map(|inst| function[inst].args.iter().copied());
        operands
            .chain(function.blocks.iter().flat_map(|block| block.terminator.values()))
            .for_each(|used| uses[used] += 1);
        for edge in function.blocks.iter().flat_map(|block| block.terminator.edges()) {
            for (&param, &arg) in function[edge.target].params.iter().zip(&edge.args) {
                can_be_zero[param] |= function.as_constant(arg) == Some(0);
            }
        }
        let (homes, widened, replacements) = (defining_blocks(function), Vec::new(), Replacements::default());
        Gatherer { function, facts, homes, uses, can_be_zero, is_taken, widened, replacements }
    }

    fn home(&self, value: Value) -> Block {
        self.homes[value].unwrap_or(Block::ENTRY)
    }

    fn is_outside_loops(&self, value: Value) -> bool {
        self.facts.loops().innermost[self.home(value)].is_none()
    }

    /// Whether a value is a join's choice of some bits or none, which only its tree uses.
    fn is_choice(&self, value: Value) -> bool {
        self.can_be_zero[value] && self.uses[value] == 1
    }

    /// The operands of the tree that ends in `root`, by their blocks, if it is worth rebuilding.
    fn operands(&mut self, root: Value) -> Option<Vec<Value>> {
        if self.is_taken[root] || !self.is_outside_loops(root) {
            return None;
        }
        let (mut operands, mut pending) = (Vec::new(), self.function[root].args.to_vec());
        while let Some(value) = pending.pop() {
            if self.function[value].op == OR && self.uses[value] == 1 && self.is_outside_loops(value) {
                self.is_taken[value] = true;
                pending.extend(&self.function[value].args);
            } else {
                operands.push(value);
            }
        }
        operands.sort_by_key(|&operand| (self.facts.cfg().rank(self.home(operand)), !self.is_choice(operand)));
        let pays = operands[1..].iter().any(|&operand| self.is_choice(operand));
        (pays && operands.iter().all(|&operand| self.is_outside_loops(operand))).then_some(operands)
    }

    fn gather(&mut self, root: Value, operands: &[Value]) {
        let (origin, last) = (self.function[root].origin, self.home(root));
        let (mut word, mut block) = (operands[0], self.home(operands[0]));
        for &operand in &operands[1..] {
            let home = self.home(operand);
            if home != block && self.is_choice(operand) {
                self.fold_into(operand, word, origin);
                word = operand;
            } else {
                let ty = self.function[root].ty;
                word = self.function.create(OR, ty, &[word, operand], origin);
                let insts = &mut self.function[home].insts;
                let before_root = insts.iter().rposition(|&inst| inst == root).filter(|_| home == last);
                insts.insert(before_root.unwrap_or(insts.len()), word);
            }
            block = home;
        }
        self.replacements.set(root, word);
    }

    /// Makes a parameter hold the word too.
    fn fold_into(&mut self, param: Value, word: Value, origin: Origin) {
        let join = self.home(param);
        let position = self.function[join].params.iter().position(|&own| own == param).expect("it is its block's");
        self.widened.push(param);
        let mut predecessors = self.facts.cfg().predecessors[join].clone();
        predecessors.dedup();
        for from in predecessors {
            for side in 0..self.function[from].terminator.edges().len() {
                let Some((block, side)) = self.last_edge(from, side, join) else { continue };
                let bits = self.function[block].terminator.edges()[side].args[position];
                if self.function.as_constant(bits) == Some(0) {
                    self.function[block].terminator.edges_mut()[side].args[position] = word;
                    continue;
                }
                let arm = self.own_block(block, side, origin);
                let both = self.function.append(arm, OR, self.function[param].ty, &[word, bits], origin);
                self.function[arm].terminator.edges_mut()[0].args[position] = both;
            }
        }
    }

    /// The edge into `join` that an edge is, or has been split into.
    fn last_edge(&self, from: Block, side: usize, join: Block) -> Option<(Block, usize)> {
        let target = self.function[from].terminator.edges()[side].target;
        let is_new = target.index() >= self.facts.cfg().predecessors.len();
        if is_new { self.last_edge(target, 0, join) } else { (target == join).then_some((from, side)) }
    }

    /// A block that runs just when an edge is taken.
    fn own_block(&mut self, from: Block, side: usize, origin: Origin) -> Block {
        if let Terminator::Jump(_) = self.function[from].terminator {
            return from;
        }
        let arm = self.function.add_block("set", origin);
        let edge = std::mem::replace(&mut self.function[from].terminator.edges_mut()[side], Edge::to(arm));
        self.function[arm].terminator = Terminator::Jump(edge);
        arm
    }

    /// A variable that held only a parameter's own bits is lost to a debugger.
    fn finish(mut self) {
        self.widened.sort_unstable();
        let Function { blocks, values, .. } = &mut *self.function;
        for &inst in blocks.iter().flat_map(|block| &block.insts) {
            if values[inst].is_marker() {
                values[inst].args.retain(|arg| self.widened.binary_search(arg).is_err());
            }
        }
        self.replacements.apply(self.function);
    }
}
